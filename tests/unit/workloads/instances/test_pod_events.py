import pytest

from rondo.workloads.instances.pod_events import wait_in


def event(reason, clock, message=""):
    return {"metadata": {"creationTimestamp": f"2026-03-03T02:{clock}Z"}, "reason": reason, "message": message}


NO_NODE = event("FailedScheduling", "00:00", "no cpu")
PULL = [event("Failed", "00:20", "Failed to pull image x"), event("Failed", "00:30", "Error: BackOff")]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([], None),
        ([NO_NODE], "no cpu"),
        ([NO_NODE, event("Started", "00:05")], None),
        ([NO_NODE, event("Started", "09:00")], "no cpu"),
        ([NO_NODE, *PULL], "Failed to pull image x"),
        ([event("Started", "00:05"), *PULL], "Failed to pull image x"),
    ],
)
def test_only_a_wait_that_lasted_is_a_cause(events, message):
    assert getattr(wait_in(events), "message", None) == message
