"""What a dialog is told, and what its confirmation does, against the real reconcilers."""

import asyncio
import re
from functools import partial

import pytest

from rondo.api.resources import BACKFILLS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.errors import NoOperator
from rondo.ui.acting import rights, tickets
from rondo.ui.acting.orders import ActionOrder, Confirmation
from rondo.ui.acting.steps import Steps
from tests.unit.cli.paper_cluster import PaperCluster, _Client, _Session
from tests.unit.cli.test_runs import CHAIN, MODE, ONE, RENTAL, create_run, let_pods_stop, modes, started
from tests.unit.kinds.pipeline.support import manifest, task

PLANNED, MANUAL = {"time": ONE}, {"time": "2026-03-03T00:30:00Z", "run": "ticket", "manual": True}


class Desk(PaperCluster):
    def __init__(self, monkeypatch, *tasks, **spec):
        super().__init__(monkeypatch, *tasks, **spec)
        spent = set()

        async def refusal(_kube, _namespace, _verb, kind, _name):
            return "You lack the right." if kind in self.read_only else None

        async def spend(ticket):
            return ticket not in spent and not spent.add(ticket)

        monkeypatch.setattr(tickets, "Session", _Session)
        monkeypatch.setattr(rights, "_refusal", refusal)
        # Each call reaches another replica.
        self._replica = lambda: tickets.TicketedActions(_Client(self), 1, (), spend)

    def begin(self, run):
        create_run(self) if run is MANUAL else self.until("01:00:05")

    def preview(self, verb, name, *instances, **options):
        subject = {"kind": "Pipeline" if name == "p" else "ScheduledJob", "namespace": "default", "name": name}
        order = ActionOrder.model_validate(subject | {"verb": verb, "instances": instances, **options})
        return asyncio.run(self._replica().preview(order))

    def confirm(self, preview):
        self.watches.clear()
        return asyncio.run(self._replica().confirm(Confirmation(ticket=preview["ticket"])))


@pytest.fixture
def desk(monkeypatch):
    return partial(Desk, monkeypatch)


def hints(answer):
    return [each["hint"]["option"] for each in (answer["problem"], *answer["remarks"]) if each and each["hint"]]


def released(answer):
    told = [each["text"] for each in answer["remarks"] if "releases" in each["text"]]
    assert not answer["problem"]
    return sorted(re.findall(r"p-(\w+)", "".join(told)))


BRANCHES = (
    task("a"),
    task("z"),
    task("b", "a"),
    task("both", "a", "z"),
    task("far", "b"),
    task("on", "a", onFailure="Continue"),
)


@pytest.mark.parametrize("run", [PLANNED, MANUAL])
@pytest.mark.parametrize(
    ("tasks", "verb", "name", "expected"),
    [
        (BRANCHES, "mark-succeeded", "p-a", ["b", "on"]),
        (BRANCHES, "mark-failed", "p-a", ["on"]),
        (BRANCHES, "mark-failed", "p-z", []),
        (BRANCHES, "mark-succeeded", "p", []),
        ((task("a", outputs=["ID"]), task("b", "a", inputs=["ID"]), task("c", "a")), "mark-succeeded", "p-a", ["c"]),
    ],
)
def test_a_preview_names_exactly_what_then_starts(desk, run, tasks, verb, name, expected):
    rondo = desk(*tasks)
    rondo.begin(run)
    started(rondo)
    preview = rondo.preview(verb, name, run)
    assert released(preview) == expected
    assert rondo.confirm(preview)["outcome"] == "done"
    let_pods_stop(rondo)
    assert sorted(started(rondo)) == expected


@pytest.mark.parametrize("run", [PLANNED, MANUAL])
def test_a_rerun_names_what_waits_for_it_and_a_cancel_its_teardown(desk, run):
    rondo = desk(*CHAIN)
    rondo.begin(run)
    rondo.finish("a", failed=True)
    assert released(rondo.preview("rerun", "p-a", run)) == ["b"]
    rondo = desk(*RENTAL)
    rondo.begin(run)
    rondo.finish("rent")
    assert released(rondo.preview("cancel", "p", run)) == ["give"]


@pytest.mark.parametrize("run", [PLANNED, MANUAL])
@pytest.mark.parametrize(
    ("verb", "name", "had_failed"),
    [("rerun", "p", True), ("rerun", "p", False), ("rerun", "p-a", False), ("mark-failed", "p-a", False)],
)
def test_a_colleagues_rerun_voids_an_open_preview(desk, run, name, had_failed, verb):
    rondo = desk(task("a"))
    rondo.begin(run)
    rondo.finish("a", failed=had_failed)
    mine = rondo.preview(verb, name, run)
    rondo.confirm(rondo.preview("rerun", name, run))
    rondo.finish("a")
    started(rondo)
    again = rondo.confirm(mine)
    assert (again["outcome"], started(rondo), rondo.states()) == ("changed", [], "Succeeded")
    assert rondo.confirm(again)["outcome"] == "done"


@pytest.mark.parametrize("name", ["p", "p-a"])
def test_a_run_is_started_once_whichever_replica_hears_and_whoever_else_asks(desk, name):
    rondo = desk(task("a"))
    mine, theirs = (rondo.preview("run-now", name) for _ in range(2))
    assert [rondo.confirm(each)["outcome"] for each in (mine, mine, theirs)] == ["done", "repeated", "changed"]
    rondo.finish()
    assert started(rondo) == ["a"]


def test_a_preview_refuses_the_same_rerun_under_way(desk):
    rondo = desk(task("a"))
    rondo.begin(PLANNED)
    rondo.finish("a")
    rondo.confirm(rondo.preview("rerun", "p-a", PLANNED))
    rondo.settle()
    assert "would run them twice" in rondo.preview("rerun", "p-a", PLANNED)["problem"]["text"]


def test_a_silent_operator_leaves_the_outcome_in_doubt(desk, monkeypatch):
    async def unanswered(_):
        raise NoOperator("no answer")

    rondo = desk(task("a"))
    monkeypatch.setattr(Steps, "_run_now", unanswered)
    assert rondo.confirm(rondo.preview("run-now", "p"))["outcome"] == "inDoubt"


@pytest.mark.parametrize(
    ("run", "verb", "denied"),
    [
        (PLANNED, "rerun", BACKFILLS),
        (MANUAL, "rerun", RUNS),
        (PLANNED, "mark-succeeded", SCHEDULED_JOBS),
        (MANUAL, "cancel", RUNS),
    ],
)
def test_a_missing_right_shows_in_the_preview(desk, run, verb, denied):
    rondo = desk(task("a"))
    rondo.begin(run)
    rondo.finish("a", failed=True)
    assert "ticket" in rondo.preview(verb, "p", run)
    rondo.read_only.append(denied)
    assert rondo.preview(verb, "p", run)["outcome"] == "refused"


@pytest.mark.parametrize("run", [PLANNED, MANUAL])
def test_kept_parameters_that_no_longer_fit_are_dropped_as_the_preview_advises(desk, run):
    rondo = desk(task("a"), parameters=MODE)
    rondo.begin(run)
    rondo.finish("a", failed=True)
    rondo.confirm(rondo.preview("rerun", "p", run, parameters={"MODE": "full"}))
    rondo.finish("a", failed=True)
    assert hints(rondo.preview("rerun", "p", run)) == ["defaultParameters"]
    stored = next(body for (kind, _), body in rondo.world.objects.items() if kind == PIPELINES)
    rondo.world.store(PIPELINES, stored | {"spec": stored["spec"] | {"parameters": [MODE[0] | {"allowed": ["quick"]}]}})
    rondo.settle()
    refused = rondo.preview("rerun", "p", run)
    assert (refused["outcome"], hints(refused)[0]) == ("refused", "defaultParameters")
    rondo.confirm(rondo.preview("rerun", "p", run, defaultParameters=True))
    rondo.finish("a")
    assert modes(rondo, "a") == [None, "full", None]


@pytest.mark.parametrize("run", [PLANNED, MANUAL])
def test_an_approval_out_of_turn_hands_on_its_outputs(desk, run):
    rondo = desk(task("a"), task("ok", "a", external=True, outputs=["ID"]), task("b", "ok", inputs=["ID"]))
    rondo.begin(run)
    started(rondo)
    assert hints(rondo.preview("mark-succeeded", "p-ok", run)) == ["force"]
    assert hints(rondo.preview("mark-succeeded", "p-ok", run, force=True)) == ["outputs"]
    preview = rondo.preview("mark-succeeded", "p-ok", run, force=True, outputs={"ID": "7"})
    assert (released(preview), rondo.confirm(preview)["outcome"]) == (["b"], "done")
    rondo.settle()
    assert started(rondo) == ["b"]
    assert hints(rondo.preview("mark-succeeded", "p-ok", run, outputs={"ID": "8"})) == ["force"]


@pytest.mark.parametrize(("connected", "jobs"), [("All", ["p-a", "q-r"]), ("Failed", ["p-a"])])
def test_a_dependent_that_has_succeeded_runs_again_or_is_remarked_on(desk, connected, jobs):
    rondo = desk(task("a"))
    rondo.world.create(PIPELINES, manifest(task("r", dependsOn=[{"name": "p-a", "onFailure": "Continue"}]), name="q"))
    rondo.begin(PLANNED)
    rondo.finish("a", failed=True)
    rondo.finish()
    preview = rondo.preview("rerun", "p", PLANNED, reprocess="Failed", downstream=True, reprocessConnected=connected)
    assert re.findall(r"of (\S+),", "".join(preview["lines"])) == jobs
    assert hints(preview) == ["reprocessConnected"] * (connected == "Failed")


def test_a_cancel_leaves_out_the_instance_that_has_ended(desk):
    rondo = desk(task("a"))
    rondo.until("02:00:05")
    rondo.finish("a")
    preview = rondo.preview("cancel", "p-a", PLANNED, {"time": "2026-03-03T02:00:00Z"})
    assert "01:00 is left out, since it is Succeeded" in preview["remarks"][0]["text"]
    rondo.confirm(preview)
    assert rondo.states("p-a") == "Succeeded Cancelled"
