"""Repairs that are asked for twice, or that compete with others for a job's room."""

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS, controller_of
from rondo.kinds.scheduledjob import ledger
from tests.unit.cli.paper_cluster import Interrupted, PaperCluster
from tests.unit.cli.test_repair_as_one_write import ACROSS, TIME, add_job, apply, backfills, status
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.scheduledjob.support import at


@pytest.fixture
def rondo(monkeypatch):
    """source -> report, which have run at 01:00. A job has room for two Backfills."""
    monkeypatch.setattr(ledger, "MAX_OPEN_BACKFILLS", 2)
    rondo = PaperCluster(monkeypatch, task("a"), suspend=True)
    add_job(rondo, "source")
    add_job(rondo, "report", "source")
    rondo.until("01:01")
    rondo.finish()
    rondo.new_starts()
    return rondo


@pytest.fixture
def two_teams(rondo):
    add_job(rondo, "theirs", "default/source", namespace="other", startAt=TIME, catchUp=True)
    rondo.finish()
    assert rondo.new_starts() == ["theirs 01:00"]
    return rondo


def firsts(rondo):
    return [body for body in backfills(rondo).values() if not controller_of(body)]


def run_out(rondo):
    for minute in range(2, 7):
        rondo.finish()
        rondo.until(f"01:0{minute}")


def test_a_repair_claims_nothing_that_those_ahead_of_it_need(rondo):
    for name in ("one", "two"):
        apply(rondo, name, scheduledJob="report", suspend=True)
    rondo.settle()
    apply(rondo, scheduledJob="source", downstream=True)
    rondo.settle()
    assert "report has no room" in status(rondo)["message"]
    rondo("resume backfill/one backfill/two")
    run_out(rondo)
    assert rondo.new_starts() == ["report 01:00", "report 01:00", "source 01:00", "report 01:00"]


@pytest.mark.parametrize("seed", range(3))
def test_simultaneous_repairs_all_end_and_keep_to_the_limit(rondo, seed):
    rondo.world.random.seed(seed)
    for number in range(3):
        apply(rondo, f"down-{number}", scheduledJob="source", downstream=True)
        apply(rondo, f"up-{number}", scheduledJob="report", upstream=True)
    rondo.settle()
    assert len(rondo.world.objects[SCHEDULED_JOBS, Key("default", "source")]["status"]["backfills"]) == 2
    run_out(rondo)
    assert {body["status"]["phase"] for body in firsts(rondo)} == {"Complete"}


def test_a_teardown_is_repeated_though_backfills_that_wait_for_its_run_fill_its_job(monkeypatch):
    monkeypatch.setattr(ledger, "MAX_OPEN_BACKFILLS", 2)
    rondo = PaperCluster(monkeypatch, task("rent"), task("load", "rent"), task("free", "load", teardownOf="rent"))
    rondo.until("01:01")
    rondo.finish()
    rondo.new_starts()
    rondo(f"rerun p-load {TIME}")
    rondo.finish("rent")
    for day in (1, 2):
        rondo.world.backfill(["rent", "load", "free"], f"03-0{day} 01:00")
    rondo.finish()
    assert [each.split()[0] for each in rondo.new_starts()] == ["rent", "load", "free"] * 3


@pytest.mark.parametrize(
    "command",
    [f"rerun source {TIME} --downstream", f"backfill source --from {TIME} --reprocess All --downstream"],
)
def test_repeating_a_command_that_was_killed_between_two_namespaces_finishes_its_repair(two_teams, command):
    two_teams.writes_left = 1
    with pytest.raises(Interrupted):
        two_teams(command)
    two_teams.writes_left = -1
    two_teams.until("01:05")
    assert "joins it" in two_teams(command)
    two_teams.finish()
    assert sorted(two_teams.new_starts()) == ["report 01:00", "source 01:00", "theirs 01:00"]
    assert (len(firsts(two_teams)), two_teams.json("list --trouble")) == (2, [])


@pytest.mark.parametrize(("flags", "code", "words"), [("", 5, "is saved"), ("--max-concurrent 2", 1, "twice")])
def test_repeating_a_command_that_no_operator_has_answered_runs_it_once(rondo, flags, code, words):
    rondo.world.lagging = BACKFILLS
    assert "is saved" in rondo(f"rerun report {TIME}", code=5)
    assert words in rondo(f"rerun report {TIME} {flags}", code=code)
    rondo.world.restart()
    rondo.finish()
    assert rondo.new_starts() == ["report 01:00"]


@pytest.mark.parametrize("meanwhile", ["nothing", "source ends", "source fails", "suspended", "the range grows"])
def test_repeating_one_that_is_under_way_is_refused(rondo, meanwhile):
    command = f"backfill source --from {TIME} --reprocess All --downstream"
    rondo(command)
    repair = f"repair/{firsts(rondo)[0]['metadata']['name']}"
    if meanwhile == "suspended":
        rondo(f"suspend {repair}")
    if meanwhile == "the range grows":
        rondo.until("02:01")
    elif meanwhile != "nothing":
        rondo.finish("source", failed=meanwhile == "source fails")
    said = rondo(command, code=1)
    assert len(firsts(rondo)) == 1
    rondo(said.partition("first run rondo ")[2])
    rondo(command)


def test_a_copy_has_not_failed_because_the_first_was_deleted_when_it_ended(two_teams):
    apply(two_teams, **ACROSS)
    apply(two_teams, namespace="other", **ACROSS)
    two_teams.settle()
    two_teams.finish("source")
    two_teams.finish("theirs")
    two_teams.world.remove(BACKFILLS, Key("default", "fix"))
    two_teams.settle()
    assert status(two_teams, namespace="other")["phase"] == "Complete"


def test_the_first_does_not_quote_the_spec_of_a_job_in_another_namespace(two_teams):
    world = two_teams.world
    body = world.objects[SCHEDULED_JOBS, Key("other", "theirs")]
    world.store(SCHEDULED_JOBS, body | {"spec": body["spec"] | {"schedule": "secret"}})
    for namespace in ("default", "other"):
        apply(two_teams, namespace=namespace, **ACROSS)
    two_teams.settle()
    assert status(two_teams)["message"] == "a job in namespace other is not valid: see rondo list --trouble -n other"


def test_rerunning_the_failure_of_a_repair_leaves_nothing_stale_that_the_repair_still_owes(rondo):
    rondo(f"rerun source {TIME} --downstream")
    rondo.finish("source", failed=True)
    assert "stale" not in rondo(f"rerun source {TIME}")
    rondo.finish()
    assert (rondo.new_starts()[1:], rondo.json("list --trouble")) == (["source 01:00", "report 01:00"], [])


def test_downstream_is_not_advised_where_it_would_not_help(rondo):
    add_job(rondo, "sums", dependsOnPrevious=True, startAt=format_instant(at("00:00")), catchUp=True)
    rondo.finish()
    rondo.new_starts()
    said = rondo(f"rerun sums {format_instant(at('00:00'))}")
    assert "leaves 1 instance of sums stale. Afterwards, rondo why sums" in said
    rondo.finish()
    rondo(next(line for line in rondo("why sums").splitlines() if "--reprocess Stale" in line).partition("rondo ")[2])
    rondo.finish()
    assert rondo.new_starts() == ["sums 00:00", "sums 01:00"]
