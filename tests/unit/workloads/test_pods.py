"""Pods as container runtimes report them."""

import pytest

from rondo.workloads.pods import Pod


@pytest.mark.parametrize("unset", [None, "1754-08-30T22:43:41Z", "0001-01-01T00:00:00Z"])
def test_a_time_that_the_runtime_never_set_does_not_hide_a_failure(unset):
    state = {"terminated": {"exitCode": 128, "reason": "StartError", "startedAt": unset, "finishedAt": unset}}
    status = {"phase": "Failed", "containerStatuses": [{"name": "main", "state": state}]}
    pod = Pod.model_validate({"metadata": {"name": "pod"}, "status": status})
    assert (pod.failure().reason, pod.failed_container()[1].finished_at) == ("StartError", None)
