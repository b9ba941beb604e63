"""Pods that are taken away, orphaned or refused."""

import copy

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import JOBS, PODS
from rondo.controllers.removed_pods import RemovedPods
from rondo.history.outcomes import Outcome
from rondo.runtime.cache import Cache
from rondo.workloads.instances.evictions import evicted
from rondo.workloads.instances.pod_events import last_refusal, stop_in, stopped_pods
from rondo.workloads.instances.questions import GonePods, Topic
from rondo.workloads.refusals import pod_refusal
from tests.unit.kinds.scheduledjob.support import at
from tests.unit.workloads.instances.pods import DRAINED, TIME, add_pod, ends, report, started, take_away

REPEATED, SUCCEEDED = ("Failed", "Evicted", True), ("Succeeded", "Completed", False)
RETRY = {"limit": 1, "initialSeconds": 600}
INDEXED = {"completionMode": "Indexed", "completions": 3, "parallelism": 3, "backoffLimit": 0}
PREEMPTED = {"reason": "PreemptionByScheduler", "message": "preempting"}


def evict(job, code=143, cause=DRAINED):
    take_away(job, add_pod(job, code), cause)
    return report(job, "Failed", failed=1) if code else report(job, "Complete", succeeded=1)


@pytest.mark.parametrize("code", [0, 99, 143])
@pytest.mark.parametrize(("cause", "words"), [(DRAINED, "Eviction API"), (PREEMPTED, "Preemption"), (None, "deleted")])
def test_a_pod_that_is_taken_away_runs_again_at_once_whatever_its_exit_code(code, cause, words):
    job = started(retry=RETRY, skipExitCode=99)
    assert (evict(job, code, cause), ends(job), job.outcome(TIME)) == ([TIME], [REPEATED], Outcome.NONE)
    assert words in job.runs[0].message


@pytest.mark.parametrize("code", [0, 137])
def test_a_kubelet_evicts_a_pod_without_deleting_it(code):
    job = started(retry=RETRY)
    add_pod(job, code)["status"] |= {"reason": "Evicted", "message": "The node was low on resource: memory"}
    report(job, "Failed", failed=1) if code else report(job, "Complete", succeeded=1)
    assert (ends(job), "low on resource" in job.runs[0].message) == ([REPEATED], True)


@pytest.mark.parametrize("trigger", ["manual", "backfill"])
def test_every_trigger_is_repeated_with_its_parameters(trigger):
    job = started(retry=RETRY, parameters=[{"name": "MODE", "default": "a"}])
    job.finish(TIME)
    job.now = at("03:00")
    if trigger == "manual":
        (time,) = job.run_now("1", parameters={"MODE": "b"})
    else:
        (time,) = job.backfill(TIME, "02:01", reprocess="All", parameters={"MODE": "b"})
    take_away(job, add_pod(job, 0, time=time))
    assert report(job, "Complete", time=time, succeeded=1) == [time]
    assert job.variables(time).items() >= {"MODE": "b", "RONDO_TRIGGER": trigger, "RONDO_TRY": "2"}.items()


def test_ten_repeats_are_free_and_then_the_retries_are_used_with_their_first_delay():
    job = started(retry=RETRY)
    assert [evict(job) for _ in range(11)] == [[TIME]] * 10 + [[]]
    assert job.status.active[0].message.startswith("try 11 of 12 failed (Evicted)")
    assert (job.settle("02:19:59"), job.settle("02:20"), evict(job)) == ([], [TIME], [])
    assert (job.outcome(TIME), job.status.recent[0].reason) == (Outcome.FAILED, "Evicted")


@pytest.mark.parametrize(
    ("job_spec", "retry", "is_repeated"),
    [
        ({"backoffLimit": 0}, None, False),
        ({}, {"limit": 0}, False),
        ({"backoffLimit": 1}, {"limit": 0}, True),
        ({}, None, True),
        ({"backoffLimit": 0}, RETRY, True),
    ],
)
def test_only_a_job_that_allows_no_repeat_at_all_fails(job_spec, retry, is_repeated):
    job = started(job_spec, retry=retry)
    assert (bool(evict(job, 0)), ends(job)) == (is_repeated, [("Failed", "Evicted", is_repeated)])


@pytest.mark.parametrize(
    ("given", "policy"),
    [
        ({}, "Failed"),
        ({"backoffLimit": 0}, None),
        ({"podReplacementPolicy": "TerminatingOrFailed"}, "TerminatingOrFailed"),
    ],
)
def test_kubernetes_replaces_only_a_pod_that_has_ended(given, policy):
    assert started(given).job(TIME)["spec"].get("podReplacementPolicy") == policy


def test_the_repeat_waits_for_a_pod_that_is_slow_to_stop():
    job = started(retry=RETRY)
    pod = take_away(job, add_pod(job, None))
    assert (report(job), job.status.active[0].reason) == ([], "Evicted")
    assert (report(job, "Failed", failed=1), ends(job)) == ([], [REPEATED])
    job.pods.remove(pod)
    assert job.settle() == [TIME]


def test_a_job_that_would_replace_its_only_pod_after_a_delay_is_repeated_instead():
    job = started()
    take_away(job, add_pod(job, 143))
    report(job, failed=1)
    assert (ends(job), job.stopped) == ([REPEATED], [TIME])


@pytest.mark.parametrize(
    ("is_stop_told", "end"), [(False, SUCCEEDED), (True, REPEATED)], ids=["after", "clocks differ"]
)
@pytest.mark.parametrize(
    ("counted", "phase"), [("succeeded", "Succeeded"), ("failed", "Succeeded"), ("failed", "Running")]
)
def test_a_pod_that_is_deleted_after_its_work_has_succeeded(is_stop_told, end, counted, phase):
    job = started(retry=RETRY)
    job.answers[Topic.POD_STOP] = evicted("pod", "") if is_stop_told else None
    pod = take_away(job, add_pod(job, 0), seconds_ago=-5)
    pod["status"]["phase"] = phase  # its sidecar may still be stopping
    report(job, "Complete" if counted == "succeeded" else "Failed", **{counted: 1})
    assert ends(job) == [end]


@pytest.mark.parametrize(("ending", "counted"), [("Complete", "succeeded"), ("Failed", "failed")])
@pytest.mark.parametrize("is_stop_told", [False, True])
def test_events_tell_of_a_pod_that_went_unseen(ending, counted, is_stop_told):
    job = started(retry=RETRY)
    job.answers[Topic.POD_STOP] = evicted("pod", "") if is_stop_told else None
    report(job, ending, **{counted: 1})
    assert (job.runs[0].reason == "Evicted") == is_stop_told


def test_a_healthy_job_costs_no_question():
    job = started()
    add_pod(job, 0)
    job.asked.clear()
    report(job, "Complete", succeeded=1)
    assert (ends(job), job.asked) == ([SUCCEEDED], [])


@pytest.mark.parametrize(
    ("pod_spec", "ending", "reason", "counts", "after"),
    [
        ({}, "Failed", "DeadlineExceeded", {"succeeded": 1}, [("Failed", "DeadlineExceeded", False)]),
        ({}, "FailureTarget", "DeadlineExceeded", {"succeeded": 1}, []),
        (
            {"restartPolicy": "OnFailure"},
            "Failed",
            "BackoffLimitExceeded",
            {"failed": 1},
            [("Failed", "BackoffLimitExceeded", False)],
        ),
        ({}, None, "", {}, []),
    ],
    ids=["deadline", "deadline under way", "restarted too often", "suspended and resumed"],
)
def test_what_the_job_controller_deletes_itself_is_no_eviction(pod_spec, ending, reason, counts, after):
    job = started(pod_spec=pod_spec)
    take_away(job, add_pod(job, 0, **pod_spec), cause=None)
    report(job, ending, reason, **counts)
    assert ends(job) == after


def test_a_job_that_someone_deletes_is_not_repeated_for_the_pod_that_goes_with_it():
    job = started(retry=RETRY)
    job.job(TIME)["metadata"]["deletionTimestamp"] = format_instant(int(job.now))
    take_away(job, add_pod(job, 0), cause=None)
    report(job, succeeded=1)
    assert (report(job, "Complete", succeeded=1), ends(job)) == ([], [("Failed", "JobLost", False)])


def test_an_index_that_is_stopped_half_way_spoils_its_job_at_once():
    job = started(INDEXED, retry=RETRY)
    take_away(job, add_pod(job, 0, index=0))
    add_pod(job, None, index=1)
    report(job, succeeded=1, active=1)
    assert (ends(job), job.stopped) == ([REPEATED], [TIME])


def test_an_index_that_kubernetes_runs_again_disturbs_no_other():
    job = started(INDEXED | {"backoffLimit": 3})
    take_away(job, add_pod(job, 143, index=0))
    add_pod(job, None, index=1)
    report(job, failed=1, active=1)
    assert (ends(job), job.stopped) == ([], [])


@pytest.mark.parametrize(("has_own_failure", "reason"), [(False, "Evicted"), (True, "BackoffLimitExceeded")])
def test_an_indexed_job_is_evicted_only_if_no_index_had_failed_it_before(has_own_failure, reason):
    job = started(INDEXED, retry=RETRY)
    take_away(job, add_pod(job, 143, index=0), cause=None)
    second = add_pod(job, 1, index=1)
    if not has_own_failure:
        take_away(job, second)
    report(job, "Failed", failed=2)
    assert (job.runs[0].reason, "Eviction API" in job.runs[0].message) == (reason, not has_own_failure)


def test_the_events_of_a_running_job_are_read_once_for_each_pod_that_has_gone():
    job = started(INDEXED)
    add_pod(job, None, index=1)
    for succeeded in (1, 1, 2, 2):
        report(job, succeeded=succeeded, active=1)
    assert sum(each.topic == Topic.POD_STOP for each in job.asked) == 2


@pytest.mark.parametrize("had_ended", [False, True])
def test_a_pod_that_comes_and_goes_between_two_passes_is_remembered(had_ended):
    job, cache = started(), Cache()
    removed = RemovedPods(cache)
    cache.listeners.append(removed.child_changed)
    body, pod = job.job(TIME), add_pod(job, 0 if had_ended else None)
    pod["metadata"] |= {"namespace": "default", "labels": body["metadata"]["labels"]}
    stopped = copy.deepcopy(take_away(job, copy.deepcopy(pod), cause=None))
    last = {"metadata": stopped["metadata"] | {"deletionGracePeriodSeconds": 0}, "status": add_pod(job, 0)["status"]}
    for version, (kind, each) in enumerate([(JOBS, body), (PODS, pod), (PODS, stopped), (PODS, last)], 1):
        cache.put(kind, each | {"metadata": each["metadata"] | {"resourceVersion": str(version)}})
    cache.remove(PODS, Key("default", pod["metadata"]["name"]), 5)
    (removal,) = removed.of("default", [body])[body["metadata"]["name"]].values()
    assert (removal.is_harmless, removal.asked_at, removal.pod.ended) == (had_ended, job.now, True)
    cache.remove(JOBS, Key("default", body["metadata"]["name"]), 6)
    assert not removed.of("default", [body])


def event(reason, message="", pod="", path="spec.containers{main}", time="02:00"):
    involved = {"name": pod, "fieldPath": path}
    return {"reason": reason, "message": message, "involvedObject": involved, "lastTimestamp": format_instant(at(time))}


@pytest.mark.parametrize(
    ("kill", "of_job", "found"),
    [
        (event("Killing", "Stopping container main", "job-a"), [], ["job-a"]),
        (event("Killing", "Stopping container main", "other-a"), [], []),
        (event("Killing", "Stopping container proxy", "job-a", "spec.initContainers{proxy}"), [], []),
        (event("Killing", "Container main failed liveness probe, will be restarted", "job-a"), [], []),
        (event("Killing", "Stopping container main", "job-a"), [event("SuccessfulDelete", "Deleted pod: job-a")], []),
        (event("Killing", "Stopping container main", "job-a"), [event("SuccessfulCreate", "Created pod: job-b")], []),
    ],
)
def test_which_events_show_a_pod_that_was_stopped_at_its_work(kill, of_job, found):
    assert stopped_pods(GonePods("uid", "job", only_last=True), of_job, [kill]) == found


def test_a_pods_events_give_the_cause_or_show_that_it_was_its_own():
    assert "Preempted: by pod 7" in stop_in("pod", [event("Killing"), event("Preempted", "by pod 7")]).message
    assert stop_in("pod", [event("Killing"), event("DeadlineExceeded")]) is None


@pytest.mark.parametrize("is_recorded", [True, False])
def test_an_orphaned_pod_keeps_its_place(is_recorded):
    job = started(schedule="0 2,3 * * *")
    pod = add_pod(job, None)
    del pod["metadata"]["ownerReferences"]
    job.jobs.clear()
    if not is_recorded:
        job.stored["active"] = []
    assert job.settle("03:00") == []
    pod["status"]["phase"] = "Succeeded"
    assert job.settle() == ["03:00" if is_recorded else TIME]


def test_an_orphaned_pod_counts_against_its_backfills_limit():
    job = started(schedule="0 2,3 * * *")
    job.drain("04:00")
    assert job.backfill(TIME, "04:00", reprocess="All") == [TIME]
    del add_pod(job, None)["metadata"]["ownerReferences"]
    assert (job.remove(TIME), "It left pod" in job.runs[0].message) == ([], True)
    job.pods.clear()
    assert job.settle() == ["03:00"]


@pytest.mark.parametrize("has_pod", [True, False])
def test_a_refused_replacement_is_shown_and_times_out_and_the_failed_pod_stays(has_pod):
    job = started()
    if has_pod:
        add_pod(job, 1)
    report(job, failed=1)
    job.answers[Topic.NEXT_POD_REFUSAL] = pod_refusal('Error creating: serviceaccount "etl" not found')
    assert job.wake_at <= at("02:15")
    job.settle("02:15")
    assert (job.status.active[0].reason, job.status.refusal.reason) == (
        "PodRefused",
        "PodRefused",
    )
    job.settle("02:29:59")
    assert (job.runs, job.condition("Healthy").status) == ([], "False")
    job.settle("02:30")
    assert (ends(job), len(job.decide().expiries), job.stopped) == (
        [("Failed", "PendingTimeout", False)],
        has_pod,
        [] if has_pod else [TIME],
    )


def test_a_refusal_from_before_the_last_pod_says_nothing_about_the_next():
    events = [event("FailedCreate", "no"), event("SuccessfulCreate", "Created pod: a", time="02:01")]
    assert (last_refusal(events, since_last_pod=False), last_refusal(events, since_last_pod=True)) == ("no", None)
