"""A standby whose watches have missed a whole instance takes over, and runs nothing again."""

import signal

import pytest

from rondo.runtime.catching_up import CAUGHT_UP_ANNOTATION
from tests.chaos.proxy import Proxy
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.instances import NEVER_SOON, outcome, past_day, started
from tests.e2e.support.operator_process import OperatorProcess

_MORE_THAN_A_PAGE = 101


@pytest.mark.parametrize(
    "end",
    [signal.SIGTERM, *(pytest.param(each, marks=pytest.mark.long) for each in (signal.SIGKILL, signal.SIGSTOP))],
    ids=lambda end: end.name,
)
def test_a_standby_that_lags_catches_up_before_it_decides(request, cluster, new_namespace, volume, end):
    team, calls, stalled = new_namespace(), [], []
    with Proxy(cluster.api) as proxy:
        leader = OperatorProcess(request, proxy.admit()[1], team)
        leader.wait_until_ready()
        # The first of the listing is of Rondo's making, and the job that matters is not on the first page.
        template = scheduled_job("any", NEVER_SOON)["spec"]["jobTemplate"]
        spec = {"schedule": NEVER_SOON, "jobTemplate": template, "tasks": [{"name": "task"}]}
        team.create({"apiVersion": "rondo.dev/v1alpha1", "kind": "Pipeline", "metadata": {"name": "a"}, "spec": spec})
        for number in range(_MORE_THAN_A_PAGE):
            team.create(scheduled_job(f"idle-{number}", NEVER_SOON))
        team.apply(past_day("report", "0 2 * * *", volume, successfulJobsHistoryLimit=0, suspend=True))
        eventually(lambda: team.status("sj", "report")["history"])

        token, kubeconfig = proxy.admit()
        proxy.refuse = lambda call: calls.append(call) if call.client == token else None
        standby = OperatorProcess(request, kubeconfig, team, log_name="standby")
        eventually(lambda: "the cache is warm" in standby.logs())
        assert (standby.series("rondo_scheduledjob_ready"), standby.series("rondo_queue_depth")) == ([], [0])

        # The last that it hears of `report` is that it may start.
        def its_watches():
            return [one for one in list(proxy.watches) if (one.client, one.plural) == (token, "scheduledjobs")]

        def stall_before_the_first_write(call):
            if call.client == token:
                calls.append(call)
            elif (call.method, call.plural) == ("POST", "jobs") and not stalled:
                stalled.extend(its_watches())
                stalled[0].is_held = True

        eventually(its_watches)
        proxy.refuse = stall_before_the_first_write
        team.patch("sj", "report", {"spec": {"suspend": False}})
        eventually(lambda: outcome(team, "report", "02:00") == "Succeeded" and not team.jobs("report"))
        team.apply(past_day("due", "0 2 * * *", volume, suspend=True))
        assert stalled[0].held_events
        assert {call.method for call in calls} == {"GET"}

        leader.process.send_signal(end)
        team.patch("sj", "due", {"spec": {"suspend": False}})
        standby.wait_until_ready()
        assert CAUGHT_UP_ANNOTATION in team.get("sj", "a-task")["metadata"]["annotations"]
        assert standby.series("rondo_scheduledjob_ready", name="report") == [1]
        eventually(lambda: started(volume, "due"))
        stalled[0].is_held = False
        eventually(lambda: outcome(team, "due", "02:00"), equals="Succeeded")
        assert [proxy.jobs_created[job] for job in ("report", "due")] == [1, 1]
        for each in (leader, standby):
            each.process.kill()
