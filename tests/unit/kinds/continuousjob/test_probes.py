"""A task that the kubelet kills for a probe has failed, and one that ends by itself has not."""

import pytest

from rondo.kube.errors import Forbidden
from tests.unit.kinds.continuousjob.world import running, template

STARTED = ("Started", "Started container main")
LIVENESS = ("Unhealthy", "Liveness probe failed: stuck")
STARTUP = ("Unhealthy", "Startup probe failed: stuck")
READINESS = ("Unhealthy", "Readiness probe failed: busy")
STOPPING = ("Killing", "Stopping container main")
NAMED = ("Killing", "Container main failed liveness probe")


def probed(*events, tasks=("main",)):
    pod = template(*tasks)
    pod["spec"]["containers"][0]["livenessProbe"] = {"exec": {"command": ["check"]}}
    world = running(template=pod, taskRetry={"limit": 0})
    for event in events:
        world.record(*event)
    return world


def reasons(world):
    return [run.reason for run in world.status.recent_runs]


@pytest.mark.parametrize(
    ("events", "code", "at_once", "reason"),
    [
        ([STARTED], 0, True, "Completed"),
        ([STARTED, READINESS], 0, True, "Completed"),
        ([STARTED, LIVENESS], 0, False, "Completed"),
        ([], 0, False, "Completed"),
        ([STARTED, (*STOPPING, "sidecar")], 0, True, "Completed"),
        ([STARTED, LIVENESS], 1, True, "Error"),
        ([STARTED, LIVENESS, STOPPING], 0, True, "LivenessProbeFailed"),
        ([STARTED, LIVENESS, STOPPING], 137, True, "LivenessProbeFailed"),
        ([STARTED, STARTUP, STOPPING], 0, True, "StartupProbeFailed"),
        ([STARTUP, LIVENESS, STOPPING], 0, True, "LivenessProbeFailed"),
        ([NAMED], 0, True, "LivenessProbeFailed"),
        ([STARTED, STOPPING], 0, True, "StoppedByKubelet"),
    ],
)
def test_the_verdict(events, code, at_once, reason):
    world = probed(*events)
    world.exit(code)
    assert bool(reasons(world)) == at_once
    world.wait(5)
    assert reasons(world) == [reason]
    assert world.status.consecutive_failures == (reason != "Completed")


def test_an_event_that_comes_after_the_pods_status_still_counts():
    world = probed(STARTED, LIVENESS)
    pod = world.pod
    world.exit(0)
    world.record(*STOPPING, pod=pod)
    world.wait(5)
    assert world.status.last_failure.message == (
        "container main was killed for failing its liveness probe, and exited with code 0. The probe said: stuck"
    )


def test_the_other_tasks_are_stopped():
    world = probed(STARTED, LIVENESS, NAMED, tasks=("main", "side"))
    world.exit(0, "main")
    assert (world.status.stopping.reason, world.pod["spec"]["activeDeadlineSeconds"]) == ("LivenessProbeFailed", 1)


def test_an_eviction_is_no_failure():
    world = probed(STARTED, LIVENESS, STOPPING, tasks=("main", "side"))
    world.exit(0, "main")
    world.paused = True
    pod = world.pod
    world.exit(0)
    world.report(pod, phase="Failed", reason="Evicted")
    world.resume_operator()
    assert reasons(world) == ["Evicted"]


def test_the_job_goes_on_when_events_cannot_be_read():
    world = probed()
    world.server.refuse = {"list events": Forbidden(403, "forbidden")}
    world.exit(0)
    assert world.wait_for_pod() == 5


def test_a_task_with_no_probe_costs_no_listing():
    world = running()
    world.exit(0)
    assert "list events" not in world.server.calls
