"""`--two-step-start` with the real Job controller: a Job has no pod until the operator has recorded and resumed it."""

import json

from tests.chaos.proxy import Proxy
from tests.e2e.support import eventually
from tests.e2e.support.instances import outcome, past_day, started
from tests.e2e.support.operator_process import OperatorProcess


def test_a_job_runs_once_it_is_resumed_and_a_late_copy_of_it_never_does(request, cluster, new_namespace, volume):
    team, sent = new_namespace(), []

    def refuse_patches(call):
        sent.extend([call.body] if (call.method, call.plural) == ("POST", "jobs") else [])
        return 500 if (call.method, call.plural) == ("PATCH", "jobs") else None

    with Proxy(cluster.api) as proxy:
        proxy.refuse = refuse_patches
        operator = OperatorProcess(request, proxy.admit()[1], team, flags=["--two-step-start"])
        operator.wait_until_ready()
        team.apply(past_day("report", "0 2 * * *", volume, successfulJobsHistoryLimit=0))
        eventually(lambda: "cannot resume Job report-" in team.status("sj", "report")["refusal"]["message"])
        eventually(lambda: team.jobs("report")[0]["status"]["conditions"][0]["type"], equals="Suspended")
        assert team.list("pods") == []

        proxy.refuse = lambda call: None
        eventually(lambda: outcome(team, "report", "02:00"), equals="Succeeded")
        assert "refusal" not in team.status("sj", "report")
        eventually(lambda: team.jobs("report"), equals=[])

        late = team.create(json.loads(sent[-1]))
        eventually(lambda: team.events("sj", "report", "StrayJob"))
        eventually(lambda: team.jobs("report"), equals=[])
        assert team.list("events", fields=f"involvedObject.uid={late['metadata']['uid']},reason=SuccessfulCreate") == []
        assert (started(volume, "report"), outcome(team, "report", "02:00")) == (["02:00"], "Succeeded")
        operator.process.kill()
