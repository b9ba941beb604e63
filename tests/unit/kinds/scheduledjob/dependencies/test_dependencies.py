import random

import pytest

from rondo.api.names import Key
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph, permits
from rondo.workloads.instances.questions import Question, Topic
from tests.unit.kinds.scheduledjob.support import Paper, at, short

THRICE = ("02:00", "05:00", "15:00")


def thrice(outcomes):
    """An upstream whose three instances of the day are as spelled: S, F, - for unfinished, m for before its start."""
    job = Paper("0 2,5,15 * * *", name="up", created=f"{[0, 3, 6, 16][outcomes.count('m')]:02}:00", maxConcurrent=3)
    job.settle("16:00")
    for time, outcome in zip(THRICE, outcomes, strict=True):
        if outcome in "SF":
            job.finish(time, ok=outcome == "S")
    return job


def fate(job):
    job.settle("16:00")
    instance = (job.status.active or job.status.unstarted or job.status.recent)[0]
    return "runs" if instance.state == "Running" else f"{instance.state} {instance.reason}"


@pytest.mark.parametrize(
    ("outcomes", "fields", "expected"),
    [
        ("SSS", {}, "runs"),
        ("SS-", {}, "Waiting UpstreamUnfinished"),
        ("SFS", {}, "Waiting UpstreamFailed"),
        ("F--", {"onFailure": "Cancel"}, "Cancelled UpstreamFailed"),
        ("FS-", {"onFailure": "Continue"}, "Waiting UpstreamUnfinished"),
        ("FSF", {"onFailure": "Continue"}, "runs"),
        ("-S-", {"require": "Any"}, "runs"),
        ("FF-", {"require": "Any", "onFailure": "Cancel"}, "Waiting UpstreamUnfinished"),
        ("FFF", {"require": "Any", "onFailure": "Cancel"}, "Cancelled UpstreamFailed"),
        ("FFF", {"require": "Any"}, "Waiting UpstreamFailed"),
        ("F-S", {"require": "Last"}, "runs"),
        ("SSF", {"require": "Last"}, "Waiting UpstreamFailed"),
        ("mmS", {"require": "Last"}, "runs"),
        ("mSS", {}, "Skipped UpstreamNotScheduled"),
        ("mSS", {"onMissing": "Wait"}, "Waiting UpstreamMissing"),
        ("mSS", {"onMissing": "Ignore"}, "runs"),
        ("mS-", {"onMissing": "Ignore"}, "Waiting UpstreamUnfinished"),
        ("mmm", {"onMissing": "Ignore"}, "runs"),
        ("SSS", {"rule": "Traditional"}, "Waiting InvalidDependency"),
    ],
)
def test_require_on_failure_and_on_missing(outcomes, fields, expected):
    assert fate(Paper("0 12 * * *", on=(thrice(outcomes), fields))) == expected


def test_last_is_chosen_after_the_missing_are_left_out():
    upstream = Paper("0 2,5,15 * * *", name="up", endAt=at("10:00"))
    upstream.drain("16:00", failing=["05:00"])
    job = Paper("0 12 * * *", on=(upstream, {"require": "Last", "onMissing": "Ignore"}))
    assert fate(job) == "Waiting UpstreamFailed"


def test_a_waiting_instance_names_what_it_waits_for():
    job = Paper("0 12 * * *", on=thrice("S--"))
    job.settle("16:00")
    (blocker,) = job.status.unstarted[0].waiting_for
    assert (blocker.job, [short(time) for time in blocker.planned_times]) == ("default/up", ["05:00", "15:00"])
    assert (job.status.waiting_count, job.status.oldest_waiting_time) == (1, at("12:00"))


def test_a_skip_for_missing_data_is_inherited_and_first_confirmed_live():
    middle = Paper("0 12 * * *", name="middle", on=thrice("mSS"))
    middle.settle("16:00")
    assert Question(Topic.UPSTREAM, Key("default", "up")) in middle.asked
    assert fate(Paper("0 13 * * *", on=(middle, {"onFailure": "Continue"}))) == "Skipped UpstreamNotScheduled"


def test_an_empty_pick_starts_except_under_traditional():
    weekly = Paper("0 12 * * MON", name="up")
    assert fate(Paper("0 12 * * *", on=weekly)) == "runs"
    office_hours = Paper("*/30 9-17 * * *", name="up")
    assert fate(Paper("0 3-4 * * *", on=(office_hours, {"rule": "Traditional"}))) == "Skipped NoUpstreamInstance"


def test_an_instance_that_finishes_the_next_day_counts_for_its_own_day():
    upstream = Paper("0 23 * * *", name="up", created="03-01 00:00")
    upstream.settle("03-01 23:00")
    upstream.settle("03-02 05:00")
    upstream.finish("03-01 23:00")
    assert Paper("0 4 * * *", created="03-01 00:00", on=upstream).drain("03-02 06:00") == ["03-01 04:00"]


@pytest.mark.parametrize(("day", "hours"), [("03-29", 23), ("10-25", 25)])
def test_a_day_of_a_clock_change(day, hours):
    zone = {"timeZone": "Europe/Berlin"}
    upstream = Paper("0 * * * *", name="up", created="03-01 00:00", **zone)
    job = Paper("0 12 * * *", created=f"{day} 00:00", on=upstream, **zone)
    job.settle(f"{day} 13:00")
    assert job.status.unstarted[0].waiting_for[0].count == hours


def test_a_forgotten_outcome_is_neither_success_nor_failure():
    upstream = thrice("SSS")
    forgotten = {"forgottenFrom": "2026-03-02T00:00:00Z", "forgottenBefore": "2026-03-09T00:00:00Z"}
    upstream.stored["history"] |= {"weeks": {}, **forgotten}
    assert fate(Paper("0 12 * * *", on=(upstream, {"onFailure": "Cancel"}))) == "Waiting UpstreamUnknown"


def test_nothing_is_decided_while_the_upstreams_status_lags():
    upstream = thrice("SSS")
    upstream.metadata["generation"] += 1
    job = Paper("0 12 * * *", on=upstream)
    assert (fate(job), job.condition("Ready").status) == ("Waiting UpstreamUpdating", "True")
    upstream.settle()
    assert fate(job) == "runs"


def test_an_invalid_upstream_holds_until_it_is_mended():
    upstream = thrice("SSS")
    upstream.edit(timeZone="Nowhere")
    job = Paper("0 12 * * *", on=upstream)
    assert (fate(job), job.condition("Ready").status) == ("Waiting UpstreamInvalid", "False")
    upstream.edit(timeZone="UTC")
    assert fate(job) == "runs"


def test_another_namespaces_job_looks_absent_until_it_allows_dependents():
    upstream = thrice("SSS")
    refused = Paper("0 12 * * *", namespace="tenant", on=upstream)
    absent = Paper("0 12 * * *", namespace="tenant", dependsOn=refused.spec["dependsOn"])
    assert fate(refused) == fate(absent) == "Waiting UpstreamNotFound"
    assert refused.stored == absent.stored
    upstream.edit(allowDependentsFrom=["tenant"])
    assert fate(refused) == "runs"


def test_a_suspended_job_is_not_cancelled_by_its_upstream():
    upstream = thrice("FSS")
    job = Paper("0 12 * * *", on=(upstream, {"onFailure": "Cancel"}), suspend=True)
    assert fate(job) == "Waiting UpstreamFailed"
    upstream.request("MarkSucceeded", "02:00")
    assert job.edit(suspend=False) == ["12:00"]


def test_a_suspended_job_with_a_long_doomed_backlog_comes_to_rest():
    upstream = Paper("* * * * *", name="up", startAt="2027-01-01T00:00:00Z")
    job = Paper("* * * * *", created="00:00:30", on=upstream, suspend=True)
    job.settle("10:00")
    assert (job.wake_at, job.status.waiting_count, job.outcome("00:01")) == (at("10:01"), 600, Outcome.NONE)
    job.edit(suspend=False)
    assert (job.status.waiting_count, job.outcome("00:01"), job.outcome("10:00")) == (0, *[Outcome.MISSING] * 2)


def test_backfills_that_wait_for_much_do_not_keep_another_from_being_judged():
    upstream = Paper("* * * * *", name="up")
    window = {"rule": "Window", "window": {"unit": "Month", "offset": -1, "count": 3}}
    job = Paper("0 12 * * *", on=(upstream, window))
    job.backfill("03-01 00:00", "03-02 00:00")
    job.backfill("03-02 00:00", "03-03 00:00", name="second")
    assert job.wake_at == at("12:00")
    assert ["waits for default/up" in ledger.message for ledger in job.status.backfills] == [True, True]


def test_depends_on_previous():
    job = Paper("0 * * * *", created="00:30", dependsOnPrevious=True, maxConcurrent=5)
    assert job.drain("04:00", failing=["02:00"]) == ["01:00", "02:00"]
    assert [instance.reason for instance in job.status.unstarted] == ["PreviousFailed", "PreviousUnfinished"]
    job.request("MarkSucceeded", "02:00")
    assert job.started[2:] == ["03:00"]


def test_a_week_of_waiting_is_judged_over_several_passes_and_then_remembered():
    upstream = Paper("* * * * *", name="up", created="02-24 00:00", suspend=True)
    job = Paper("* * * * *", created="02-24 00:00", on=upstream)
    job.settle("00:00")
    assert (job.passes > 10, job.status.waiting_count) == (True, 10081)
    upstream.request("MarkSucceeded", "03-01 07:00")
    passes = job.passes
    assert (job.settle(), job.passes - passes) == (["03-01 07:00"], 1)


@pytest.mark.parametrize("seed", range(6))
def test_remembered_verdicts_never_differ_from_fresh_ones(seed):
    rng = random.Random(seed)
    upstream = Paper("*/20 * * * *", name="up", maxConcurrent=4)
    rule = rng.choice([{}, {"rule": "Nearest"}, {"rule": "Window", "window": {"unit": "Hour", "count": 3}}])
    fields = rule | {"require": rng.choice(["All", "Any", "Last"]), "onMissing": "Wait"}
    job = Paper("*/30 * * * *", on=(upstream, fields), dependsOnPrevious=rng.random() < 0.3)
    for step in range(40):
        upstream.now = job.now = job.now + rng.choice([0, 600, 1800])
        upstream.settle()
        past = short(at("00:00") + 1200 * rng.randrange(-6, (job.now - at("00:00")) // 1200 + 1))
        for paper in (upstream, job):
            if running := [one for one in paper.status.active if one.state == "Running" and rng.random() < 0.6]:
                paper.finish(short(rng.choice(running).planned_time), ok=rng.random() < 0.7)
        if rng.random() < 0.2:
            upstream.backfill(past, short(at(past) + 1), name=f"fill{step}", reprocess="All")
        remembered, job.memory = job.decide(), {}
        assert remembered.status == job.decide().status
        job.settle()
    assert Outcome.SUCCEEDED in {upstream.outcome(time) for time in upstream.started}


def graph_of(edges, allowed=()):
    graph = DependencyGraph()
    for name, upstreams in edges.items():
        graph.update(
            Key(*name.split("/")), [Key(*one.split("/")) for one in upstreams], {"allowDependentsFrom": allowed}
        )
    return graph


@pytest.mark.parametrize(
    ("edges", "allowed", "in_cycles"),
    [
        ({"n/a": ["n/b"], "n/b": ["n/c"]}, (), ""),
        ({"n/a": ["n/a"]}, (), "a"),
        ({"n/a": ["n/b"], "n/b": ["n/c"], "n/c": ["n/a"], "n/d": ["n/a"]}, (), "abc"),
        ({"n/a": ["n/b", "n/c"], "n/b": ["n/d"], "n/c": ["n/d"], "n/d": ["n/e"]}, (), ""),
        ({"n/a": ["m/b"], "m/b": ["n/a"]}, (), ""),
        ({"n/a": ["m/b"], "m/b": ["n/a"]}, ("*",), "ab"),
    ],
)
def test_cycles(edges, allowed, in_cycles):
    assert "".join(sorted(key.name for key in graph_of(edges, allowed).refresh())) == in_cycles


def test_a_ring_of_thousands_is_found_and_forgotten_when_it_is_broken():
    graph = graph_of({f"n/{index}": [f"n/{(index + 1) % 3000}"] for index in range(3000)})
    assert len(graph.refresh()) == len(graph.cycle(Key("n", "7"))) == 3000
    graph.update(Key("n", "0"), [])
    assert (len(graph.refresh()), graph.cycle(Key("n", "7"))) == (3000, frozenset())


@pytest.mark.parametrize("seed", range(10))
def test_cycles_kept_up_through_edits_are_those_of_the_final_edges(seed):
    rng, graph, edges, allowed = random.Random(seed), DependencyGraph(), {}, {}
    keys = [Key(namespace, name) for namespace in "mn" for name in "abcd"]

    def reached_from(start):
        found = {start}
        for _ in keys:
            found |= {up for key in found for up in edges.get(key, ()) if permits(up, allowed.get(up, ()), key)}
        return found

    for _ in range(200):
        edited = rng.choice(keys)
        edges[edited], allowed[edited] = rng.sample(keys, rng.randrange(3)), rng.choice([(), ("*",), ("m",)])
        graph.update(edited, edges[edited], {"allowDependentsFrom": allowed[edited]})
        if rng.random() < 0.7:
            graph.refresh()
            for key in keys:
                mutual = {other for other in reached_from(key) if key in reached_from(other)}
                assert graph.cycle(key) == (mutual if len(mutual) > 1 or key in edges.get(key, ()) else set())
