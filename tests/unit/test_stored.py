"""What each release stored in a real cluster still opens whole, means the same, and sets nothing off."""

import json
from pathlib import Path

import pytest

from rondo.api.backfill import Backfill
from rondo.api.base import format_instant, parse_instant
from rondo.api.calendar import Calendar
from rondo.api.continuousjob import ContinuousJob
from rondo.api.notifier import Notifier
from rondo.api.pipeline import Pipeline
from rondo.api.pool import Pool
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    PODS,
    POOLS,
    RUNS,
    SCHEDULED_JOBS,
    key_of,
)
from rondo.api.run import Run, child_run_name, run_name
from rondo.api.scheduledjob_status import HISTORY_VERSION
from rondo.api.schema.crds import KINDS, schema_of
from rondo.client.cluster.finding import find
from rondo.client.cluster.session import Session
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.errors import Failure
from rondo.history.outcomes import Outcome, Staleness
from rondo.history.packing import unpack_times
from rondo.history.record import runs_in
from rondo.history.revisions import RevisionKind, unread
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from rondo.kube.api import Listing
from rondo.manifests.admission import schema_flaws
from rondo.runtime.cache import Cache
from rondo.workloads.instances.items.tally import ItemTally
from tests.unit.kinds.pipeline.support import merged

RELEASES = sorted((Path(__file__).parents[1] / "stored").glob("*.json"))
READERS = {
    SCHEDULED_JOBS: read_job,
    CONTINUOUS_JOBS: ContinuousJob.model_validate,
    BACKFILLS: Backfill.model_validate,
    PIPELINES: Pipeline.model_validate,
    NOTIFIERS: Notifier.model_validate,
    POOLS: Pool.model_validate,
    CALENDARS: Calendar.model_validate,
    RUNS: Run.model_validate,
}


class Stored:
    """A release's objects, and an API that has them and takes down whatever is written."""

    def __init__(self, path):
        stored = json.loads(path.read_text())
        self.now = parse_instant(stored["capturedAt"])
        self.objects = {resource: stored["objects"].get(resource.plural, []) for resource in (*READERS, JOBS, PODS)}
        self.release, self.writes = path.stem, []

    def named(self, resource, name):
        return READERS[resource](next(body for body in self.objects[resource] if body["metadata"]["name"] == name))

    async def list(self, resource, namespace, labels="", fields=""):
        def is_selected(metadata):
            has = {f"{name}={value}" for name, value in metadata.get("labels", {}).items()}
            return has >= set(filter(None, labels.split(","))) and fields in ("", f"metadata.name={metadata['name']}")

        return Listing([body for body in self.objects[resource] if is_selected(body["metadata"])], "0")

    async def create(self, resource, body, *, dry_run=False):
        if not (
            dry_run and body["metadata"]["name"].startswith("sales-")
        ):  # a Pipeline checks the jobs that it rewrites
            self.writes.append(("create", resource.plural, body["metadata"].get("name")))
        return {**body, "metadata": body["metadata"] | {"uid": "new", "resourceVersion": "999999"}}

    async def put_status(self, resource, key, resource_version, status, _metadata):
        self.writes.append(("status", resource.plural, key.name))
        return self._change(resource, key, "status", lambda _: status)

    async def patch(self, resource, key, patch):
        """A Pipeline may add to the specs of its jobs."""
        self.writes.append(("patch", resource.plural, key.name))
        return self._change(resource, key, "spec", lambda spec: spec | merged(spec, patch["spec"]))

    def _change(self, resource, key, part, change):
        body = next(body for body in self.objects[resource] if key_of(body) == key)
        body[part] = change(body[part])
        body["metadata"]["resourceVersion"] = str(int(body["metadata"]["resourceVersion"]) + 1)
        return body

    async def delete(self, resource, key, uid, *, foreground=False):
        self.writes.append(("delete", resource.plural, key.name))

    async def passes(self):
        """One pass of the real reconcilers over each object, as after an upgrade."""

        async def defer():
            pass

        cache = Cache()
        dispatcher = Dispatcher(Context(self, cache, lambda: self.now, defer, Observer()), lambda item: None)
        cache.listeners.append(dispatcher.changed)
        for resource, bodies in self.objects.items():
            for body in bodies:
                cache.put(resource, body)
        # Pipelines come first, or a task would report that it waits for one. Their passes look after the Runs.
        for resource in dict.fromkeys((PIPELINES, *(kind for kind in READERS if kind != RUNS))):
            for key in cache.keys(resource):
                await dispatcher.reconcile(Item(resource, key))
        return self.writes


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def stored(request):
    return Stored(request.param)


since_the_third = pytest.mark.parametrize("stored", RELEASES[2:], ids=lambda path: path.stem, indirect=True)


def dropped(old, new, path=""):
    """Where `new` lacks or has changed something of `old`. A later release may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [place for name in old for place in dropped(old[name], new.get(name), f"{path}.{name}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for pair in zip(old, new, strict=True) for place in dropped(*pair, f"{path}[]")]
    return [] if old == new else [path]


def without_retired(status):
    """`laterFields` only repeated names from the spec."""
    if "history" not in status:
        return status
    return status | {"history": {name: value for name, value in status["history"].items() if name != "laterFields"}}


def outcomes(job, start, end):
    record = History.of(job)
    times = record.timeline.times(parse_instant(start), parse_instant(end))
    return {format_instant(t)[8:16]: Outcome(code).name for t, code in zip(times, record.stored(times), strict=True)}


def test_every_release_is_there():
    assert {"0.1.0", "0.2.0"} <= {path.stem for path in RELEASES}


def test_neither_the_models_nor_the_crds_drop_anything(stored):
    for kind in (KINDS[resource.kind] for resource in READERS):
        for body in stored.objects[kind.resource]:
            again = READERS[kind.resource](body).to_json()
            if "packed" in body["spec"].get("jobTemplate", {}):  # a test below opens one
                again["spec"]["jobTemplate"] = body["spec"]["jobTemplate"]
            for part in ("spec", "status"):
                assert dropped(without_retired(body[part]), again[part], part) == [], key_of(body)
                assert schema_flaws(without_retired(body[part]), schema_of(kind)["properties"][part], part) == []


def test_outcomes_mean_what_they_did(stored):
    march = ("2026-03-01T00:00:00Z", "2026-03-16T00:00:00Z")
    ingest, report, missed = (outcomes(stored.named(SCHEDULED_JOBS, n), *march) for n in ("ingest", "report", "missed"))
    assert {time: outcome for time, outcome in ingest.items() if outcome != "OUTSIDE"} == {
        "01T00:00": "SUCCEEDED",
        "01T06:00": "FAILED",
        "02T12:00": "SUCCEEDED",
        "03T00:00": "SUCCEEDED",
        "03T06:00": "FAILED",
        "03T12:00": "SUCCEEDED",
        "03T18:00": "NONE",
        "04T00:00": "NONE",
        "04T06:00": "CANCELLED",
    }
    assert [report[f"0{day}T12:00"] for day in (3, 4, 5, 6)] == ["MISSING", "NONE", "SUCCEEDED", "OUTSIDE"]
    assert list(missed.values()) == ["SKIPPED"] * 15 * 1440


def test_an_edit_a_wait_and_a_ledger_mean_what_they_did(stored):
    timeline = History.of(stored.named(SCHEDULED_JOBS, "edited")).timeline
    before, after = (format_instant(t) for t in (timeline.before(stored.now), timeline.after(stored.now)))
    assert (before[4:], after[4:]) == ("-02-28T23:00:00Z", "-02-28T20:30:00Z")

    (waiting,) = stored.named(SCHEDULED_JOBS, "report").status.unstarted
    assert list(map(format_instant, waiting.waiting_for[0].planned_times)) == [
        "2026-03-03T06:00:00Z",
        "2026-03-03T18:00:00Z",
    ]
    (ledger,) = stored.named(SCHEDULED_JOBS, "ingest").status.backfills
    assert list(map(format_instant, unpack_times(ledger.pending))) == ["2026-03-02T18:00:00Z", "2026-03-03T06:00:00Z"]
    phases = [stored.named(BACKFILLS, name).status.phase for name in ("complete", "failed", "running")]
    assert phases == ["Complete", "Failed", "Running"]


@pytest.mark.parametrize("stored", RELEASES[1:], ids=lambda path: path.stem, indirect=True)
def test_what_came_with_the_second_release_means_what_it_did(stored):
    retried = stored.named(SCHEDULED_JOBS, "retried").status
    (failed,), (waiting,) = runs_in(retried.record), retried.active
    assert (failed.exit_code, failed.retried) == (3, True)
    assert (waiting.try_number, waiting.next_try_time) == (2, failed.finished_at + 86400)
    versions = retried.history.version, stored.named(SCHEDULED_JOBS, "ingest").status.history.version
    assert versions == {"0.2.0": (2, 1), "0.3.0": (3, 3)}[stored.release]

    week = ("2026-03-02T00:00:00Z", "2026-03-09T00:00:00Z")
    assert outcomes(stored.named(SCHEDULED_JOBS, "payroll"), *week) == {"05T09:00": "SUCCEEDED"}
    assert [holder.scheduled_job for holder in stored.named(POOLS, "warehouse").status.holders] == ["holder"]
    tasks = stored.named(PIPELINES, "sales").status.runs[0].tasks
    assert (tasks.succeeded, tasks.waiting) == (1, 2)
    notifier = stored.named(NOTIFIERS, "chat").status
    assert (notifier.delivered_count, notifier.last_delivery.state) == (1, "Succeeded")


@since_the_third
def test_runs_of_each_trigger_mean_what_they_did(stored):
    for day, trigger in ((3, "schedule"), (2, "backfill")):
        run = stored.named(RUNS, run_name("orders", parse_instant(f"2026-03-0{day}T12:00:00Z")))
        rent, copy, *_ = run.status.tasks
        assert (run.is_manual, run.status.trigger, run.status.phase) == (False, trigger, "Succeeded")
        assert (rent.outputs, copy.outputs) == ({"TABLES": '["users","orders"]'}, {"ROWS": "[5,6]"})
    ticket = stored.named(RUNS, "ticket")
    assert (ticket.is_manual, ticket.status.phase, ticket.overrides) == (True, "Failed", {"LOCKED": "orders"})
    states = {each.name: each.state for each in ticket.status.tasks}
    assert states == {"rent": "Succeeded", "copy": "Failed", "check": "Waiting", "free": "Succeeded"}
    items = ticket.status.tasks[1].items
    assert (ItemTally(items).states, [each.item for each in items.failures]) == (["S", "F"], ["orders"])
    assert ItemTally(items)._outputs == {"ROWS": ["5", ""]}
    assert stored.named(SCHEDULED_JOBS, "orders-free").spec.task.teardown_of == "rent"
    assert stored.named(RUNS, run_name("sales", parse_instant("2026-03-03T12:00:00Z"))).status.has_turn


@since_the_third
def test_a_task_finds_its_template_and_its_child_runs(stored):
    template = stored.named(PIPELINES, "checks").spec.job_template
    assert stored.named(SCHEDULED_JOBS, "checks-sums").spec.job_template == template
    parent = stored.named(SCHEDULED_JOBS, "orders-check").metadata
    for planned in map(parse_instant, ("2026-03-02T12:00:00Z", "2026-03-03T12:00:00Z")):
        child = stored.named(RUNS, child_run_name(parent, planned, planned))
        assert (child.spec.pipeline, child.parent_job, child.status.phase) == ("checks", parent.key, "Succeeded")


@since_the_third
def test_stale_marks_revisions_and_a_repair_mean_what_they_did(stored):
    source, reader = (stored.named(SCHEDULED_JOBS, name) for name in ("source", "reader"))
    third, fourth = (parse_instant(f"2026-03-0{day}T12:00:00Z") for day in (3, 4))
    assert unread(source.status.history.revisions, 0)[0] == [
        (third, RevisionKind.BEGAN_AGAIN),
        (third, RevisionKind.SUCCEEDED_AGAIN),
        (fourth, RevisionKind.BEGAN_AGAIN),
    ]
    assert History.of(reader).outcomes.stale_times(Staleness.REPORT) == [third + 3600]
    assert [list(History.of(job).claimed) for job in (source, reader)] == [[fourth], [fourth + 3600]]
    repair = stored.named(BACKFILLS, "repair").status
    assert (repair.phase, repair.total, repair.own.running) == ("Running", 2, 1)
    backfills = list(map(Backfill.model_validate, stored.objects[BACKFILLS]))
    assert [each.job.name for each in backfills if each.part_of == "repair"] == ["reader"]
    assert [each.status.phase for each in backfills if each.part_of == "earlier-orders"] == ["Complete"] * 4


@since_the_third
def test_an_outbox_means_what_it_did(stored):
    (notice,) = stored.named(NOTIFIERS, "pager").status.outbox
    assert (notice.event, notice.job, notice.exit_code, notice.failed_tries, notice.started) == (
        "Failed",
        "paged",
        3,
        1,
        True,
    )


async def test_a_pass_starts_and_stops_nothing_and_only_adds_to_the_status(stored):
    bodies = [body for resource in READERS for body in stored.objects[resource]]
    before = [body["status"] for body in bodies]
    others = {write for write in await stored.passes() if write[0] != "status"}
    assert others <= {("patch", "scheduledjobs", "sales-approve"), ("patch", "scheduledjobs", "sales-publish")}
    for old, body in zip(before, bodies, strict=True):
        old, new = (
            status | {"conditions": {each["type"]: each for each in status["conditions"]}, "summary": None}
            for status in (old, body["status"])
        )
        if "history" in old:
            old = without_retired(old | {"history": old["history"] | {"version": HISTORY_VERSION}})
        moved = []
        if stored.release == "0.2.0" and "tasks" in body["spec"]:
            # Its Ready is Unknown for the moment in which it tells its jobs their places in a run.
            moved = [".conditions.Ready.lastTransitionTime"]
        elif stored.release == "0.2.0" and body["metadata"]["name"] == "sales-publish":
            moved = [".checkedTemplate"]  # its Pipeline has packed the template, which gets a seal
        assert dropped(old, new) == moved, key_of(body)
    stored.writes.clear()
    assert await stored.passes() == []


async def test_a_backoff_resumes_and_nothing_else_follows(stored):
    failing = stored.named(CONTINUOUS_JOBS, "failing").status
    assert (failing.consecutive_failures, failing.last_failure.exit_code) == (2, 7)
    stored.now = failing.next_start_time
    created = [name for verb, plural, name in await stored.passes() if verb == "create" and plural != "events"]
    assert created == [failing.last_failure.pod_name.removesuffix("4") + "5"]


@pytest.mark.parametrize("stored", RELEASES[:2], ids=lambda path: path.stem, indirect=True)
async def test_a_command_asks_for_an_upgrade_until_this_operator_has_passed_over_the_jobs(stored):
    session = Session(stored, key_of(stored.objects[SCHEDULED_JOBS][0]).namespace, 1, (), print)
    for read in (find(session, "ingest", SCHEDULED_JOBS), session.load(SCHEDULED_JOBS, None)):
        with pytest.raises(Failure, match="the operator is older than this command: upgrade it"):
            await read
    await stored.passes()
    assert (await find(session, "ingest", SCHEDULED_JOBS))[1].name == "ingest"
