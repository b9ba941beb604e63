import pytest

from rondo.api.names import Key
from rondo.api.packed_template import unpacked
from rondo.api.resources import BACKFILLS, JOBS, NOTIFIERS, PIPELINES, SCHEDULED_JOBS
from rondo.history.record import runs_in
from rondo.kinds.pipeline import decide
from rondo.kinds.pipeline.task_job import TaskJob
from rondo.kinds.scheduledjob.reading import read_job
from rondo.kube.errors import Forbidden, Invalid
from tests.unit.kinds.pipeline.support import TEMPLATE, World, task
from tests.unit.kinds.scheduledjob.support import at

CHAIN = task("a"), task("b", "a"), task("c", "b")


def plain_job(name, **spec):
    return {
        "metadata": {"namespace": "default", "name": name},
        "spec": {"schedule": "0 * * * *", "jobTemplate": TEMPLATE, **spec},
    }


async def test_tasks_run_in_order_and_status_counts_them():
    world = await World(*CHAIN).until("01:01")
    assert world.job_writes() == [("create", "p-a"), ("create", "p-b"), ("create", "p-c")]
    assert (world.condition("Ready")[0], world.condition("Healthy")[0]) == ("True", "True")
    assert "UpstreamNotFound" not in [reason for _, reason, _ in world.events]
    await world.finish("a")
    assert world.status["lastRunTasks"] == "running"
    await world.settle(300)
    assert world.status["lastRunTasks"] == "running, at least 1/3 succeeded"
    await world.finish("b", failed=True)
    assert (world.status["runs"][0]["state"], world.started) == ("Failed", ["a 01:00", "b 01:00"])
    _, reason, message = world.condition("Healthy")
    assert reason == "Failed"
    assert message.startswith("task b (and 1 other): 2026-03-03T01:00:00Z failed")
    assert message.endswith("Run: rondo why sj/p-b 2026-03-03T01:00:00Z -n default")

    world.writes.clear()
    world.restart()
    await world.settle()
    assert world.writes == []


async def test_a_task_s_change_reads_only_that_task_and_expands_nothing(monkeypatch):
    world = await World(task("a"), *(task(f"t{number}", external=True) for number in range(20))).until("01:01")
    read, real = [], TaskJob.of
    monkeypatch.setattr(TaskJob, "of", lambda body, times: read.append(body["metadata"]["name"]) or real(body, times))
    monkeypatch.setattr(decide, "expand", None)
    await world.finish("a")
    await world.settle(6)
    assert (set(read), world.status["lastRunTasks"]) == ({"p-a"}, "1/21 succeeded, 20 waiting")


async def test_a_direct_edit_is_put_back_and_annotations_stay():
    world = await World(*CHAIN).settle()
    before = world.job("b")
    edit = {"labels": {"rondo.dev/pipeline": None, "x": "y"}, "annotations": {"rondo.dev/details": "{}"}}
    world.patch(
        SCHEDULED_JOBS, "p-b", {"metadata": edit, "spec": {"suspend": True, "retry": {"limit": 1}, "task": None}}
    )
    await world.settle()
    after = world.job("b")
    assert (after["spec"], after["metadata"]["labels"]) == (before["spec"], before["metadata"]["labels"])
    assert after["metadata"]["annotations"] == {"rondo.dev/details": "{}"}


async def test_what_a_webhook_adds_is_not_fought_over():
    world = World(task("a"))
    store = world.store
    world.store = lambda resource, body: store(
        resource, body | {"spec": body["spec"] | {"dueAfterSeconds": 9}} if resource == SCHEDULED_JOBS else body
    )
    await world.settle()
    assert (world.job_writes(), world.condition("Ready")[0]) == ([("create", "p-a")], "True")


async def test_suspend_passes_its_details_on():
    world = await World(*CHAIN).settle()
    world.annotate(PIPELINES, "p", suspend_details='{"id":"1","by":"ops"}')
    world.edit(suspend=True)
    await world.until("01:01")
    assert world.job("c")["metadata"]["annotations"] == {"rondo.dev/suspend-details": '{"id":"1","by":"ops"}'}
    assert (world.started, world.status["lastRunTasks"]) == ([], "0/3 succeeded, 1 queued, 2 waiting")


@pytest.mark.parametrize(
    ("tasks", "reason", "words"),
    [
        ((task("a"), task("d", "e")), "UnknownTask", "spec.tasks[d].after[0]"),
        ((task("a", external=True),), "InvalidSpec", "spec.tasks[a].external: cannot change"),
        ((task("a"), task("taken")), "NameTaken", "ScheduledJob p-taken exists"),
        ((task("a"), task("d", "a", historyFrom="bb")), "InvalidSpec", "there is no task or ScheduledJob bb"),
        ((task("a"), task("d", historyFrom="p-a")), "InvalidSpec", "p-a is still a task"),
        ((task("a", args=["new"]), task("d", image="bad job")), "InvalidTemplate", "spec.tasks[d]: jobTemplate: image"),
        ((task("a", args=["new"]), task("d", image="bad sj")), "InvalidSpec", "spec.tasks[d]: its ScheduledJob"),
    ],
)
async def test_a_mistake_stalls_and_changes_no_task(tasks, reason, words):
    def admit(resource, body):
        if ("bad job" if resource == JOBS else "bad sj") in str([body, unpacked(body["spec"].get("jobTemplate", {}))]):
            raise Invalid(422, "it is invalid: image")

    world = await World(*CHAIN).settle()
    world.create(SCHEDULED_JOBS, plain_job("p-taken", suspend=True))
    world.admit, world.writes = admit, []
    world.edit(*tasks, schedule="5 * * * *")
    await world.until("01:06")
    assert world.condition("Stalled")[:2] == ("True", reason)
    assert words in world.condition("Stalled")[2]
    assert (world.job_writes(), world.started, world.condition("Healthy")[1]) == ([], ["a 01:00"], "NotReady")
    world.edit(*CHAIN)
    await world.settle()
    assert (world.condition("Stalled"), world.condition("Ready")[0]) == (None, "True")


async def test_a_taken_name_is_used_once_it_is_free_and_nothing_past_fires():
    world = World(task("a"))
    world.create(SCHEDULED_JOBS, plain_job("p-a", suspend=True))
    await world.until("01:30")
    world.remove(SCHEDULED_JOBS, Key("default", "p-a"))
    await world.until("02:01")
    assert world.started == ["a 02:00"]


async def test_a_policy_s_refusal_is_shown_and_tried_again():
    def admit(resource, body):
        if resource == SCHEDULED_JOBS and body["metadata"]["name"] == "p-c":
            raise Forbidden(403, "admission webhook denied it")

    world = World(*CHAIN)
    world.admit = admit
    await world.settle()
    assert world.condition("Ready")[:2] == ("False", "CreateRefused")
    assert world.condition("Stalled") is None
    world.admit = lambda resource, body: None
    await world.settle()
    assert world.condition("Ready")[0] == "True"


async def test_a_task_inserted_in_a_run_lets_none_overtake():
    world = await World(task("a"), task("c", "a")).until("01:01")
    world.edit(*CHAIN)
    await world.settle()
    assert world.started == ["a 01:00"]
    await world.finish_all()
    await world.until("02:01")
    await world.finish_all()
    assert world.started == ["a 01:00", "c 01:00", "a 02:00", "b 02:00", "c 02:00"]


async def test_a_rename_waits_for_the_old_job_and_keeps_its_history():
    world = await World(*CHAIN).until("01:01")
    await world.finish("a")
    world.edit(task("a"), task("new", "a", historyFrom="b"), task("c", "new"))
    await world.settle()
    assert (world.job("b")["spec"]["suspend"], world.job("new")["spec"]["historyFrom"]) == (True, "p-b")
    assert (world.condition("Ready")[:2], world.condition("Healthy")[0]) == (("Unknown", "Updating"), "True")
    await world.until("02:01")
    assert world.condition("Ready")[:2] == ("False", "Updating")
    await world.finish_all()
    assert sorted(world.started) == ["a 01:00", "a 02:00", "b 01:00", "c 01:00", "c 02:00", "new 02:00"]
    assert (world.job("b"), world.job("new")["spec"]["historyFrom"], world.condition("Ready")[0]) == (
        None,
        "p-b",
        "True",
    )
    assert "HistoryLost" not in [reason for _, reason, _ in world.events]


@pytest.mark.parametrize(
    "tasks", [(task("a2", historyFrom="a"), task("b2", "a2", historyFrom="b")), (task("b2", historyFrom="b"),)]
)
async def test_a_rename_during_a_backfill_lets_it_finish_and_goes_on(tasks):
    world = await World(task("a"), task("b", "a")).settle()
    span = {"from": "2026-03-01T00:00:00Z", "to": "2026-03-01T03:00:00Z"}
    for name in "ab":
        metadata = {"namespace": "default", "name": name}
        world.create(BACKFILLS, {"metadata": metadata, "spec": {"scheduledJob": f"p-{name}", **span}})
    await world.settle()
    world.edit(*tasks)
    await world.settle()
    for _ in range(3):
        await world.finish("a")
    await world.finish_all()
    await world.until("01:00")
    await world.finish_all()
    assert [each for each in world.started if each.startswith("b")] == [
        *(f"b 03-01 0{hour}:00" for hour in range(3)),
        "b2 01:00",
    ]
    assert (world.job("a"), world.job("b"), world.condition("Ready")[0]) == (None, None, "True")


@pytest.mark.parametrize("seed", range(12))
async def test_a_failure_during_a_rename_reaches_a_notifier(seed):
    world = World(task("a"), seed=seed)
    spec = {"selector": {}, "events": ["Failed"], "jobTemplate": TEMPLATE}
    world.create(NOTIFIERS, {"metadata": {"namespace": "default", "name": "on-call"}, "spec": spec})
    await world.until("01:00")
    world.edit(task("new", historyFrom="a"))
    await world.until("01:10")
    await world.finish("a", failed=True)
    await world.settle()
    assert world.job("a") is None
    assert [run.state for run in runs_in(read_job(world.job("new")).status.record)] == ["Failed"]
    assert "default/p-new failed" in str(world.objects[NOTIFIERS, Key("default", "on-call")]["status"]["outbox"])


async def test_a_rename_that_is_given_up_does_not_run_the_past():
    world = await World(task("a")).until("01:01")
    world.edit(task("new", historyFrom="a"))
    await world.settle()
    world.edit(task("new"))
    await world.finish_all()
    await world.until("02:01")
    assert world.started == ["a 01:00", "new 02:00"]


async def test_a_plain_job_moves_in_with_the_times_that_it_missed():
    world = World(task("other", external=True), schedule="0 * * * *")
    world.create(SCHEDULED_JOBS, plain_job("load", suspend=True, catchUp=True, startAt="2026-03-03T00:00:00Z"))
    await world.settle()
    world.edit(task("other", external=True), task("load", historyFrom="load"))
    await world.settle()
    assert world.started == ["load 00:00"]


async def test_a_rename_without_history_from_warns_once():
    world = await World(*CHAIN).settle()
    world.edit(task("a"), task("new", "a"), task("c", "new"))
    await world.settle()
    (warning,) = [message for _, reason, message in world.events if reason == "HistoryLost"]
    assert "removes b, whose history is lost, and adds new" in warning
    assert world.job_writes()[3:] == [("create", "p-new"), ("patch", "p-c"), ("delete", "p-b")]


async def test_a_job_deleted_by_hand_begins_anew():
    world = await World(task("a")).until("01:01")
    await world.finish_all()
    world.remove(SCHEDULED_JOBS, Key("default", "p-a"))
    await world.until("02:01")
    assert world.started == ["a 01:00", "a 02:00"]


async def test_orphaned_jobs_are_taken_back_as_they_are():
    world = await World(task("a")).until("01:01")
    world.edit(task("a"), task("b", "a"), schedule="5 * * * *")
    await world.until("01:03")
    before = {name: world.job(name)["spec"] for name in "ab"}
    for name in "ab":
        world.patch(SCHEDULED_JOBS, f"p-{name}", {"metadata": {"ownerReferences": None}})
    old = world.objects[PIPELINES, Key("default", "p")]
    world.remove(PIPELINES, Key("default", "p"))
    new = world.create(PIPELINES, old)
    await world.settle()
    assert {name: world.job(name)["spec"] for name in "ab"} == before
    assert world.job("b")["metadata"]["ownerReferences"][0]["uid"] == new["metadata"]["uid"]


@pytest.mark.parametrize("kill_after", range(1, 16))
async def test_a_schedule_edit_holds_from_one_instant_wherever_the_operator_is_killed(kill_after):
    world = await World(*CHAIN).until("00:59")
    world.edit(schedule="10 * * * *")
    world.server.writes_left, restart = kill_after, world.restart

    def after_an_outage():
        world.now = at("01:20")
        restart()

    world.restart = after_an_outage
    await world.settle()
    await world.until("01:25")
    await world.finish_all()
    assert world.kills == 1
    assert world.started in ([f"{name} {clock}" for name in "abc"] for clock in ("01:00", "01:10"))
    assert all(world.job(name)["status"]["history"]["schedules"] == world.status["schedules"] for name in "abc")


@pytest.mark.parametrize("seed", range(4))
async def test_a_task_does_not_skip_a_time_that_its_upstream_has_yet_to_hear_of(seed):
    def admit(resource, body):
        if body["metadata"]["name"] == "p-a" and "uid" in body["metadata"]:
            raise Forbidden(403, "not now")

    world = await World(*CHAIN, endAt="2026-03-03T00:45:00Z", seed=seed).until("01:05")
    world.admit = admit
    world.edit(endAt=None)
    world.patch(SCHEDULED_JOBS, "p-b", {"spec": {"endAt": None}})
    await world.settle(10)
    assert "endAt" in world.job("a")["spec"]
    world.admit = lambda resource, body: None
    await world.finish_all()
    assert world.started == ["a 01:00", "b 01:00", "c 01:00"]


async def test_the_schedule_is_removed_only_once_the_run_has_ended():
    world = await World(*CHAIN).until("01:01")
    world.edit(schedule=None)
    await world.settle()
    assert (world.started, world.condition("Ready")[1]) == (["a 01:00"], "Updating")
    await world.finish_all()
    await world.until("02:01")
    assert (world.started, world.condition("Ready")[0]) == (["a 01:00", "b 01:00", "c 01:00"], "True")


async def test_a_damaged_status_is_left_alone():
    world = await World(*CHAIN).settle()
    world.patch(PIPELINES, "p", {"status": {"createdAt": "yesterday"}})
    await world.settle()
    assert (world.condition("Stalled")[1], world.status["createdAt"]) == ("StatusDamaged", "yesterday")


@pytest.mark.parametrize("seed", range(12))
async def test_random_edits_and_kills_run_nothing_twice_early_or_never(seed):
    """A chain grows, shrinks, is renamed and changes its schedule. A task is known by its letter, whatever its name."""
    world = await World(task("a"), task("z", "a"), seed=seed).settle()
    chain, spare, sources, dice = ["a", "z"], list("bcdefghijklmnopq"), {}, world.random
    began = {"a": "00:00", "z": "00:00"}

    def check_order(name, planned):
        letters, done = [each[0] for each in chain], {(one[0], one[-5:]) for one in world.succeeded}
        for letter in letters[: letters.index(name[0])] if name[0] in letters else ():
            assert began[letter] > planned or (letter, planned) in done, f"{name} {planned} started before {letter}"

    world.on_start = check_order
    for step in range(14):
        await world.settle(dice.choice([5, 5, 1800]))
        if world.now % 300 > 270 or world.now % 300 < 2:
            await world.settle(40)  # keeps edits clear of planned times, where either spec may be obeyed
        world.server.writes_left = dice.choice([None, dice.randint(1, 12)])
        index, change = dice.randrange(len(chain)), dice.choice(["add", "rename", "remove", "schedule", "none"])
        if change == "add":
            chain.insert(index, spare.pop())
            began[chain[index]] = f"{world.now % 86400 // 3600:02}:{world.now % 3600 // 60:02}:30"
        elif change == "rename":
            sources[f"{chain[index][0]}{step}"], chain[index] = chain[index], f"{chain[index][0]}{step}"
        elif change == "remove" and chain[index][0] not in "az":
            del chain[index]
        tasks = [
            task(name, *chain[:place][-1:]) | ({"historyFrom": sources[name]} if name in sources else {})
            for place, name in enumerate(chain)
        ]
        world.edit(*tasks, **({"schedule": f"{dice.randrange(0, 60, 5)} * * * *"} if change == "schedule" else {}))
        await world.settle()
        await world.finish(*dice.sample([*chain, *sources.values()], 2))
    await world.finish_all()

    runs = [(one[0], one[-5:]) for one in world.started]
    assert len(runs) == len(set(runs))
    planned = {clock for letter, clock in runs if letter == "a"}
    for name in chain:
        assert {clock for letter, clock in runs if letter == name[0]} == {
            one for one in planned if one > began[name[0]]
        }
    assert world.condition("Ready")[0] == "True"
