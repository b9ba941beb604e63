"""How notices reach their Jobs: through kills, refusals and failures, and within the limits."""

import json
import random
from collections import Counter
from itertools import pairwise

import pytest

from rondo.api.limits import MAX_STATUS_BYTES
from rondo.api.names import SEND_TEST_ANNOTATION
from rondo.api.notifier import MAX_DELIVERIES, MAX_TRACKED_JOBS
from rondo.api.resources import JOBS, NOTIFIERS
from rondo.api.scheduledjob_status import StoredRecord
from rondo.client.catalog import Catalog
from rondo.client.explain.health.summaries import listing
from rondo.kinds.notifier import intake
from rondo.kinds.notifier.cursors import Cursor, pack_cursors, unpack_cursors
from rondo.kube.errors import ApiError, Forbidden, Invalid
from rondo.manifests.validate import validate
from tests.unit.kinds.notifier.world import START, TEMPLATE, World, variables
from tests.unit.manifests.builders import parsed

FAILED = ("Failed", "report", 1)


def failing(**spec):
    world = World().notifier(**spec)
    world.job().ends("Failed")
    return world


def ask_for_a_test(world, value="1"):
    world.body["metadata"]["annotations"] = {SEND_TEST_ANNOTATION: value}
    world.touch(NOTIFIERS, world.body)


def listed(world, seconds=0):
    catalog = Catalog()
    catalog.put(NOTIFIERS, world.body)
    return [each.health.trouble.reason for each in listing(catalog, world.now + seconds, 30) if each.kind == "Notifier"]


@pytest.mark.parametrize("seed", range(8))
def test_a_kill_before_or_after_any_write_loses_and_repeats_nothing(seed):
    rng, failures = random.Random(seed), Counter()
    world = World().notifier(groupSeconds=rng.choice((0, 30, 300)))
    jobs = {f"job-{index}": world.job(f"job-{index}") for index in range(rng.choice((2, 15)))}
    world.kills = lambda: rng.random() < 0.15
    for _ in range(40):
        for name in rng.choices(list(jobs), k=rng.choice((1, 1, 12))):
            jobs[name].ends(state := rng.choice(("Failed", "Succeeded")))
            failures[name] += state == "Failed"
        world.finish([job for job in world.running if rng.random() < 0.4])
        world.settle(rng.choice((0, 1, 40)))
        assert len(world.running) <= MAX_DELIVERIES
    for job in jobs.values():
        job.ends("Succeeded")
    for _ in range(3):
        world.told(300)

    notices = [json.loads(variables(job)["RONDO_NOTICE"]) for job in world.created]
    assert len({each["id"] for each in notices}) == len(notices) == world.status["deliveredCount"]
    for name, count in failures.items():
        mine = [each["data"] for each in notices if each["subject"] == name]
        assert sum(each["count"] for each in mine if each["event"] == "Failed") == count
        order = "".join(each["event"][0] for each in mine)
        assert not count or (order[0], order[-1], "RR" in order) == ("F", "R", False)


def test_a_thousand_failures_at_once_run_ten_jobs_at_a_time_and_all_are_told():
    world = World().notifier()
    for index in range(1000):
        world.job(f"job-{index}").ends("Failed")
    assert (len(world.settle()), world.status["waitingCount"]) == (10, 990)
    told = []
    while world.running:
        assert len(world.running) == MAX_DELIVERIES
        world.finish()
        told += world.settle(1)
    assert (len({each["job"] for each in told}), world.status["deliveredCount"]) == (990, 1000)
    assert len(world.objects[JOBS]) == 10


def test_past_the_limit_on_jobs_the_notifier_says_so_and_the_news_waits(monkeypatch):
    monkeypatch.setattr(intake, "MAX_TRACKED_JOBS", 1)
    world = World().notifier()
    first, second = world.job(), world.job("second")
    first.ends("Failed")
    second.ends("Failed")
    assert (world.told(), world.condition("Ready")[:2], listed(world)) == (
        [FAILED],
        ("False", "TooManyJobs"),
        ["NotReady"],
    )
    monkeypatch.undo()
    world.restart()
    assert (world.told(), world.condition("Healthy")[0]) == ([("Failed", "second", 1)], "True")


@pytest.mark.parametrize("count", [100, MAX_TRACKED_JOBS])
def test_the_status_stays_within_its_limit_while_no_notice_arrives(count):
    rng, world = random.Random(0), World().notifier()
    for index in range(count):
        job = world.job(f"{index:063}")
        job._record = StoredRecord(run_count=rng.randrange(10**6))
        job.ends("Failed", message="é" * 700, exit_code=255, try_number=1000)
    ask_for_a_test(world, "x" * 256)
    for _ in range(8):
        world.settle(rng.randrange(30))
        for job in world.running:
            world.pod(job, {"terminated": {"exitCode": 1, "message": "é" * 700}})
        world.finish(result="Failed")
        world.settle()
        status = json.dumps(world.status, ensure_ascii=False, separators=(",", ":"))
        assert len(status.encode()) < MAX_STATUS_BYTES
    assert len(world.status["outbox"]) + world.status["waitingCount"] == count


def test_cursors_that_would_not_fit_wait_outside(monkeypatch):
    monkeypatch.setattr(intake, "_CURSOR_BYTES", 300)
    world = World().notifier()
    for index in range(100):
        world.job(f"job-{index}").ends("Failed")
    world.settle()
    assert (world.condition("Ready")[1], world.status["waitingCount"]) == ("TooManyJobs", 100 - MAX_DELIVERIES)
    monkeypatch.undo()
    world.restart()
    assert len(set(world.told())) == 100 - MAX_DELIVERIES


def test_cursors_open_as_they_were_packed_and_as_the_second_release_packed_them():
    cursors = {"0011223344": Cursor(7, START, START, 1, 2, 3, 4, True, False, True, False, True, 5, 6, 7, 8, 9)}
    assert unpack_cursors(pack_cursors(cursors)) == cursors
    (old,) = unpack_cursors("eJyLyT947RwjAxL4//9/3E/jbAasAKgSACrqCCU=").values()
    assert old == Cursor(run=1, told_at=old.told_at, told_failed=True)


def fail(world):
    world.finish(result="Failed", exit_code=22)
    return world.settle()


def test_a_failed_notice_is_sent_again_with_backoff_for_a_day_and_stays_trouble_until_a_test():
    world, times = failing(), []
    world.settle()
    while world.status["outbox"]:
        times.append(world.now)
        assert (len(world.running), fail(world), world.condition("Healthy")[1]) == (1, [], "Failed")
        world.restart()
        world.settle()
        world.settle(world.wake_at - world.now if world.wake_at else 0)
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert (gaps[:9], max(gaps), times[-1] - times[0]) == ([10, 20, 40, 80, 160, 320, 640, 900, 900], 900, 86400)
    assert len({variables(job)["RONDO_NOTICE"] for job in world.created}) == 1
    assert (len(world.objects[JOBS]), world.status["failedCount"]) == (3, len(times))
    assert [(each["state"], each["tries"]) for each in world.status["notices"]] == [("Failed", len(times))]

    world.job("other").ends("Failed")
    assert (world.told(), listed(world)) == ([("Failed", "other", 1)], ["Failed"])
    assert world.condition("Healthy")[2] == (
        '"team/report failed" did not arrive in 24 hours, and is no longer sent: container send exited with code 22 '
        "(Error). Run: rondo notify on-call --test -n team"
    )
    ask_for_a_test(world)
    assert (listed(world, 31), world.told(), world.told(60)) == (["OperatorBehind"], [("Test", "on-call", 1)], [])
    assert (world.status["lastTest"]["state"], world.events[-1][0], listed(world)) == ("Succeeded", "Delivered", [])


def test_other_notices_go_out_meanwhile_and_do_not_make_the_notifier_healthy():
    world = World().notifier()
    for index in range(MAX_DELIVERIES):
        world.job(f"refused-{index}").ends("Failed")
    world.settle()
    fail(world)
    for index in range(25):
        world.job(f"job-{index}").ends("Failed")
    assert (len(world.told()), world.condition("Healthy")[0], len(world.status["notices"])) == (25, "False", 20)
    assert (listed(world, 39), listed(world, 41)) == (["Failed"], ["OperatorBehind"])
    assert (len(world.settle(10)), world.condition("Healthy")[0]) == (MAX_DELIVERIES, "False")
    assert (world.told(), world.condition("Healthy")[0], world.status["notices"][0]["tries"]) == ([], "True", 2)


@pytest.mark.parametrize("mend", [ask_for_a_test, lambda world: world.edit(jobTemplate=TEMPLATE | {"metadata": {}})])
def test_a_successful_test_or_a_new_template_ends_the_delay(mend):
    world = failing()
    world.settle()
    fail(world)
    mend(world)
    assert (world.told()[-1], world.condition("Healthy")[0]) == (FAILED, "True")


def test_a_failed_test_is_not_sent_again():
    world = World().notifier()
    ask_for_a_test(world)
    world.settle()
    assert (fail(world), world.told(86400), world.condition("Healthy")[1]) == ([], [], "Failed")


def test_a_recovery_that_is_sent_again_after_a_new_failure_does_not_say_recovered():
    world = World().notifier(groupSeconds=0)
    job = world.job()
    job.ends("Failed")
    world.told()
    job.ends("Succeeded")
    job.health()
    assert world.settle()[0]["title"] == "team/report has recovered"
    fail(world)
    job.ends("Failed")
    assert world.settle(10)[0]["title"] == "ScheduledJob team/report was well for a while, and is in trouble again"
    assert world.told() == [FAILED]


@pytest.mark.parametrize(
    ("state", "words"),
    [({"waiting": {"reason": "CreateContainerConfigError", "message": "no secret"}}, "no secret"), (None, "no pod")],
)
def test_a_delivery_that_cannot_start_is_trouble_after_a_minute_and_has_a_deadline(state, words):
    world = failing()
    world.settle()
    (job,) = world.running
    assert (job["spec"]["activeDeadlineSeconds"], listed(world), listed(world, 61)) == (900, [], ["OperatorBehind"])
    if state:
        world.pod(job, state)
    world.settle(59)
    assert world.condition("Healthy")[0] == "True"
    world.settle(1)
    assert (world.condition("Healthy")[1], words in world.condition("Healthy")[2]) == ("Failed", True)


def test_a_job_that_is_only_missing_from_the_cache_is_not_written_off_and_a_deleted_one_is_sent_again():
    world = failing()
    world.settle()
    (job,) = world.running
    world.cache._drop(JOBS, next(iter(world.objects[JOBS])), own=False)
    assert (world.settle(), world.status["failedCount"]) == ([], 0)
    world.remove(JOBS, job)
    assert (world.settle(), world.status["lastDelivery"]["message"]) == ([], "the Job was deleted before it finished")
    assert world.told(10) == [FAILED]


def test_the_time_to_live_is_applied_after_the_end_is_recorded():
    world = failing(jobTemplate={"spec": TEMPLATE["spec"] | {"ttlSecondsAfterFinished": 10}})
    assert (world.told(), "ttlSecondsAfterFinished" in world.created[0]["spec"]) == ([FAILED], False)
    assert (world.told(9), len(world.objects[JOBS]), world.told(1), len(world.objects[JOBS])) == ([], 1, [], 0)


@pytest.mark.parametrize("error", [Forbidden(403, "exceeded quota: count/jobs"), ApiError(500, "webhook is down")])
def test_a_refused_job_is_tried_again_and_is_trouble_after_a_minute(error):
    world = failing()
    world.refusal = error
    assert (world.told(), world.condition("Healthy")[0], world.told(60)) == ([], "True", [])
    assert error.message in world.condition("Healthy")[2]
    world.refusal = None
    assert (world.told(60), world.condition("Healthy")[0]) == ([FAILED], "True")


def test_a_dry_run_that_is_refused_for_a_while_is_repeated():
    world = World()
    world.dry_run_refusal = ApiError(500, "webhook is down")
    world.notifier().job().ends("Failed")
    assert (world.told(), world.condition("Ready")[1], world.condition("Stalled")[0]) == ([], "CreateRefused", None)
    world.dry_run_refusal = None
    assert world.told(60) == [FAILED]


WRONG_SELECTOR = {"selector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}
NO_CONTAINER = {"jobTemplate": {"spec": {"template": {"spec": {"restartPolicy": "Never"}}}}}


@pytest.mark.parametrize(
    ("spec", "refusal", "reason", "words"),
    [
        (WRONG_SELECTOR, None, "InvalidSpec", "spec.selector.matchExpressions[0].values: In needs at least one"),
        (NO_CONTAINER, None, "InvalidTemplate", "spec.jobTemplate.spec.template.spec.containers needs"),
        ({}, Invalid(422, 'Job "x" is invalid: no image'), "InvalidTemplate", "spec.jobTemplate: no image"),
    ],
)
def test_a_mistake_stalls_it_and_the_notices_wait_for_the_edit(spec, refusal, reason, words):
    world = World()
    world.dry_run_refusal = refusal
    world.notifier(**spec).job().ends("Failed")
    world.dry_run_refusal = None
    assert (world.told(), world.told(3600), world.condition("Healthy")[1]) == ([], [], "NotReady")
    assert (world.condition("Stalled")[1], words in world.condition("Stalled")[2]) == (reason, True)
    assert [each for each, _ in world.events] == [reason]
    world.edit(selector={}, jobTemplate=TEMPLATE)
    assert (world.told(), world.condition("Stalled")[0]) == ([FAILED], None)


@pytest.mark.parametrize("damage", [{"cursors": "AAAA"}, {"outbox": [{"id": 1}]}])
def test_a_damaged_status_is_reported_and_nothing_is_repeated(damage):
    world = failing()
    world.told()
    world.touch(NOTIFIERS, world.body | {"status": world.status | damage})
    assert (world.told(), world.condition("Stalled")[1], len(listed(world))) == ([], "StatusDamaged", 1)
    assert damage.items() <= world.status.items()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, []),
        (WRONG_SELECTOR, [("spec.selector.matchExpressions[0].values", False)]),
        ({"selector": {"team": "sales"}}, [("spec.selector.team", False)]),
        (NO_CONTAINER, [("spec.jobTemplate.spec.template.spec.containers", False)]),
        ({"events": ["Failure"]}, [("spec.events[0]", False)]),
        ({"events": ["Recovered"]}, [("spec.events", True)]),
        ({"events": []}, [("spec.events", True)]),
    ],
)
def test_validate_finds_the_mistakes_without_a_cluster(spec, expected):
    head = {"apiVersion": "rondo.dev/v1alpha1", "kind": "Notifier", "metadata": {"name": "on-call"}}
    report = validate(parsed(head | {"spec": {"jobTemplate": TEMPLATE, **spec}}))
    assert ([(each.flaw.field, each.flaw.warning) for each in report.problems], report.checked) == (expected, 1)
