"""One notice for one piece of trouble, with the real reconcilers of every kind, in whatever order they run."""

import json

import pytest

from rondo.api.base import format_instant
from rondo.api.names import NOTIFIER_LABEL, REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, Key
from rondo.api.resources import BACKFILLS, CALENDARS, JOBS, NOTIFIERS, PIPELINES, POOLS, SCHEDULED_JOBS
from rondo.api.run import run_name
from tests.unit.kinds.notifier.world import variables
from tests.unit.kinds.pipeline.support import World, manifest, task
from tests.unit.kinds.scheduledjob.support import TEMPLATE, at

HOURLY, TYPO = "0 * * * *", "61 * * * *"
EIGHT = [f"report-{index}" for index in range(8)]


class Team(World):
    """A namespace with a Notifier, whose Jobs succeed at once."""

    def __init__(self, seed):
        self.notices, self._read = [], 0
        super().__init__(task("unused"), seed=seed)
        self.remove(PIPELINES, Key("default", "p"))

    async def notifier(self, **spec):
        self.add(NOTIFIERS, "on-call", **{"groupSeconds": 0, "jobTemplate": TEMPLATE} | spec)
        await self.settle()

    def add(self, resource, name, labels=None, **spec):
        self.create(
            resource, {"metadata": {"namespace": "default", "name": name, "labels": labels or {}}, "spec": spec}
        )

    def jobs(self, *names, after=None, **spec):
        needs = {"dependsOn": [after if isinstance(after, dict) else {"name": after}]} if after else {}
        for name in names:
            self.add(SCHEDULED_JOBS, name, **{"schedule": HOURLY, "jobTemplate": TEMPLATE} | needs | spec)

    def pipeline(self, *tasks, **spec):
        self.create(PIPELINES, manifest(*tasks, **spec))

    def backfill(self, name, job, start, end, **spec):
        times = {"from": format_instant(at(start)), "to": format_instant(at(end))}
        self.add(BACKFILLS, name, scheduledJob=job, **times, **spec)

    def ask(self, name, action, clock):
        request = {"id": str(self.version), "action": action, "plannedTime": format_instant(at(clock))}
        self.patch(SCHEDULED_JOBS, name, {"metadata": {"annotations": {REQUEST_ANNOTATION: json.dumps(request)}}})

    def create(self, resource, body):
        created = super().create(resource, body)
        if resource == JOBS and NOTIFIER_LABEL in body["metadata"]["labels"]:
            self.notices.append(json.loads(variables(body)["RONDO_NOTICE"])["data"])
            done = {"type": "Complete", "status": "True", "lastTransitionTime": format_instant(self.now)}
            self.store(JOBS, created | {"status": {"conditions": [done]}})
        return created

    async def titles(self, seconds=90):
        await self.settle(seconds)
        news, self._read = self.notices[self._read :], len(self.notices)
        return [each["title"].replace("default/", "") for each in news]


@pytest.fixture(params=range(3))
def team(request):
    return Team(request.param)


def cancelled(team):
    team.ask("ingest", "Cancel", "01:00")


def created_again(team):
    team.remove(SCHEDULED_JOBS, Key("default", "ingest"))
    team.jobs("ingest")


@pytest.mark.parametrize(
    ("ingest", "then", "words"),
    [
        ({}, cancelled, "did not succeed"),
        ({}, created_again, "no longer on record"),
        ({"suspend": True, "startingDeadlineSeconds": 5}, None, "default/ingest at"),
        ({"startAt": format_instant(at("05:00"))}, None, "never scheduled"),
    ],
    ids=["cancelled", "created again", "skipped", "never scheduled"],
)
async def test_jobs_blocked_behind_what_was_not_told_get_one_notice(team, ingest, then, words):
    await team.notifier()
    team.jobs("ingest", **ingest)
    team.jobs(*EIGHT, after={"name": "ingest", "onMissing": "Wait"})
    team.jobs("last", after="report-7")
    await team.until("01:00")
    await team.settle(2)
    if then:
        then(team)
    assert await team.titles() == ["report-0 is not healthy"]
    assert words in team.notices[0]["message"]
    assert "The same cause affects 8 others: ScheduledJob report-1, " in team.notices[0]["message"]
    team.restart()
    assert await team.titles() == []
    team.ask("ingest", "MarkSucceeded", "01:00")
    assert await team.titles() == ["report-0 has recovered"]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, ["ingest failed", "ingest has recovered"]),
        ({"events": ["Unhealthy", "Recovered"]}, ["report-0 is not healthy", "report-0 has recovered"]),
        ({"selector": {"matchLabels": {"a": "b"}}}, ["report-0 is not healthy", "report-0 has recovered"]),
    ],
    ids=["told", "event not listed", "not selected"],
)
async def test_jobs_behind_a_failure_are_told_unless_it_was(team, spec, expected):
    await team.notifier(**spec)
    team.jobs("ingest")
    team.jobs(*EIGHT, after="ingest", labels={"a": "b"})
    team.jobs("last", after="report-7", labels={"a": "b"})
    await team.until("01:00")
    await team.finish("ingest", failed=True)
    assert await team.titles() == expected[:1]
    team.ask("ingest", "MarkSucceeded", "01:00")
    assert await team.titles() == expected[1:]


async def test_a_failure_from_before_the_notifier_covers_nobody(team):
    team.jobs("ingest")
    team.jobs("report", after="ingest", schedule="30 * * * *")
    await team.until("01:00")
    await team.finish("ingest", failed=True)
    await team.settle(60)
    await team.notifier()
    await team.until("01:30")
    assert await team.titles() == ["report is not healthy"]


async def test_a_told_failure_does_not_cover_a_cancelled_instance_of_the_same_job(team):
    await team.notifier()
    team.jobs("ingest")
    await team.until("01:00")
    await team.finish("ingest", failed=True)
    team.jobs("report", after="ingest")
    await team.until("02:00")
    team.ask("ingest", "Cancel", "02:00")
    assert await team.titles() == ["ingest failed", "report is not healthy"]


async def test_a_typo_upstream_of_eight_jobs_is_one_notice_and_one_recovery(team):
    await team.notifier()
    team.jobs("ingest", schedule=TYPO)
    team.jobs(*EIGHT, after="ingest")
    assert (await team.titles(1), await team.titles()) == (["ingest is not healthy"], [])
    team.patch(SCHEDULED_JOBS, "ingest", {"spec": {"schedule": HOURLY}})
    assert await team.titles() == ["ingest has recovered"]


ABSENT = {
    "upstream": ({"after": "it"}, lambda team: team.jobs("it")),
    "pool": ({"pool": "it"}, lambda team: team.add(POOLS, "it", slots=1)),
    "calendar": ({"calendar": {"name": "it"}}, lambda team: team.add(CALENDARS, "it", validThrough="2099-01-01")),
}


@pytest.mark.parametrize("what", ABSENT)
@pytest.mark.parametrize(
    ("seconds", "expected"), [(59, []), (600, ["report-0 is not healthy", "report-0 has recovered"])]
)
async def test_what_is_absent_is_no_trouble_for_a_minute_and_then_one_notice(team, what, seconds, expected):
    spec, create = ABSENT[what]
    await team.notifier()
    team.jobs(*EIGHT, **spec)
    await team.settle(seconds)
    create(team)
    assert await team.titles() == expected


async def test_a_cycle_is_one_notice(team):
    await team.notifier()
    for name, upstream in ("ab", "bc", "cb"):
        team.jobs(name, after=upstream)
    assert await team.titles() == ["b is not healthy"]


async def test_a_pipeline_is_told_for_its_own_trouble_and_not_for_that_of_its_tasks(team):
    await team.notifier()
    team.pipeline(task("a"), task("b", "a"))
    await team.until("01:00")
    await team.finish("a", failed=True)
    assert await team.titles() == ["p-a failed"]
    team.ask("p-a", "MarkSucceeded", "01:00")
    assert await team.titles() == ["p-a has recovered"]
    team.edit(task("a"), task("b", "typo"))
    assert await team.titles() == ["Pipeline p is not healthy"]
    team.edit(task("a"), task("b", "a"))
    assert await team.titles() == ["Pipeline p has recovered"]
    team.patch(PIPELINES, "p", {"spec": {"pool": "absent"}})
    assert await team.titles() == ["p-a is not healthy"]


async def test_an_expiring_calendar_is_told_and_so_are_the_jobs_that_it_stops(team):
    await team.notifier()
    team.add(CALENDARS, "bank", validThrough=format_instant(team.now)[:10])
    team.jobs(*EIGHT, calendar={"name": "bank"}, schedule="0 0 * * *")
    assert (await team.titles(1), await team.titles(2 * 86400)) == (
        ["Calendar bank is not healthy"],
        ["report-0 is not healthy"],
    )


async def test_a_backfill_is_told_for_its_own_trouble_and_goes_with_its_job(team):
    await team.notifier(selector={"matchLabels": {"a": "b"}})
    team.jobs("ingest", labels={"a": "b"})
    team.jobs("report", after="ingest", labels={"a": "b"})
    await team.settle()
    team.backfill("first", "ingest", "00:00", "00:01")
    await team.settle()
    team.backfill("second", "report", "00:00", "00:01")
    await team.finish("ingest", failed=True)
    assert await team.titles() == ["ingest failed"]
    team.remove(BACKFILLS, Key("default", "second"))
    times = {"from": format_instant(at("00:00") - 3600), "to": format_instant(at("00:00"))}
    team.add(BACKFILLS, "third", scheduledJob="report", **times)
    assert await team.titles() == ["Backfill third is not healthy"]


async def test_a_rename_is_no_notice_and_repeats_none(team):
    await team.notifier()
    team.pipeline(task("a"), task("b", "a"), dueAfterSeconds=120)
    await team.until("01:00")
    await team.finish("a", failed=True)
    assert await team.titles(200) == ["p-a failed", "p-b is late"]
    team.edit(task("new", historyFrom="a"), task("next", "new", historyFrom="b"))
    assert await team.titles() == []
    team.restart()
    assert await team.titles() == []
    team.ask("p-new", "MarkSucceeded", "01:00")
    assert await team.titles() == ["p-new has recovered"]


@pytest.mark.parametrize("writes", [None, *range(1, 14)])
async def test_a_failure_that_waits_while_its_task_is_renamed_is_told_once(writes):
    team = Team(writes or 0)
    await team.notifier(groupSeconds=7200, events=["Failed"])
    team.pipeline(task("a"))
    await team.until("01:00")
    await team.finish("a", failed=True)
    await team.until("02:00")
    team.edit(task("new", historyFrom="a"))
    await team.settle()
    team.server.writes_left = writes
    await team.finish("a", failed=True)
    await team.until("03:01")
    assert (await team.titles(), team.notices[1]["count"]) == (["p-a failed", "p-new failed"], 1)
    assert f"rondo logs sj/p-new {format_instant(at('02:00'))}" in team.notices[1]["message"]
    assert f"rondo rerun run/{run_name('p', at('02:00'))} --reprocess Failed" in team.notices[1]["message"]


@pytest.mark.parametrize("is_down", [False, True])
async def test_the_waiting_failure_of_a_deleted_job_is_told(team, is_down):
    await team.notifier(groupSeconds=7200)
    team.jobs("ingest")
    for clock in ("01:00", "02:00"):
        await team.until(clock)
        await team.finish("ingest", failed=True)
    team.remove(SCHEDULED_JOBS, Key("default", "ingest"))
    if is_down:
        team.restart()
    assert (await team.titles(1), await team.titles(86400)) == (["ingest failed"] * 2, [])
    assert team.notices[1]["message"].endswith("has been deleted since.")
    assert "rondo " not in team.notices[1]["message"]


async def test_no_title_says_recovered_while_a_failure_stands(team):
    await team.notifier()
    team.jobs("ingest")
    for clock in ("01:00", "02:00"):
        await team.until(clock)
        await team.finish("ingest", failed=clock == "01:00")
    assert await team.titles() == ["ingest failed", "ingest succeeded again, but a failure is not repaired"]
    assert team.notices[1]["event"] == "Recovered"


@pytest.mark.parametrize("is_listed", [True, False])
async def test_each_instance_is_told_once_when_only_its_mark_is_missing(team, is_listed):
    once = ["p-approve waits for a mark"] * is_listed
    await team.notifier(**{"events": ["AwaitingMark"]} if is_listed else {})
    team.pipeline(task("a"), task("approve", "a", external=True), maxActiveRuns=10)
    # More than status lists.
    for hour in range(1, 8):
        await team.until(f"0{hour}:00")
        assert await team.titles() == []
        await team.finish("a")
        assert await team.titles() == once
        team.restart()
    assert (
        not is_listed or f"mark-succeeded sj/p-approve {format_instant(at('07:00'))} -n" in team.notices[-1]["message"]
    )
    team.ask("p-approve", "MarkSucceeded", "01:00")
    assert await team.titles() == []

    team.backfill("again", "p-approve", "01:00", "01:01", reprocess="All")
    assert await team.titles() == once
    team.patch(PIPELINES, "p", {"metadata": {"annotations": {RUN_NOW_ANNOTATION: "1"}}})
    assert await team.titles() == []
    await team.finish("a")
    assert await team.titles() == once
    assert not is_listed or team.notices[-1]["message"].endswith(" --manual -n default")
