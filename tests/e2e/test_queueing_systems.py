"""A start in two steps resumes no Job that admission has handed to a queueing system.

The stand-in does what Kueue's webhook does to a new Job: it suspends it, and with a default queue labels it too.
"""

import json

from rondo.api.names import HELD_ANNOTATION
from rondo.workloads.holding import KUEUE_LABEL
from tests.chaos.proxy import Proxy
from tests.e2e.support import eventually
from tests.e2e.support.instances import first, outcome, past_day
from tests.e2e.support.operator_process import OperatorProcess


def test_a_job_that_kueue_takes_at_admission_is_left_to_it(request, cluster, new_namespace, volume):
    early, late = new_namespace(), new_namespace()
    # With no labels, as under manageJobsWithoutQueueName.
    labels_in = {early.namespace: {}}

    def admit(call):
        if (call.method, call.plural) != ("POST", "jobs"):
            return call.body
        job = json.loads(call.body)
        if (labels := labels_in.get(job["metadata"]["namespace"])) is not None:
            job["metadata"]["labels"] |= labels
            job["spec"]["suspend"] = True
        return json.dumps(job).encode()

    with Proxy(cluster.api) as proxy:
        proxy.mutate = admit
        operator = OperatorProcess(request, proxy.admit()[1], early, flags=[f"--namespace={late.namespace}"])
        operator.wait_until_ready()
        # The default queue comes when the operator has just found that there is none.
        late.apply(past_day("before", "0 2 * * *", volume))
        eventually(lambda: late.jobs("before"))
        labels_in[late.namespace] = {KUEUE_LABEL: "default"}

        for team in (early, late):
            team.apply(past_day("report", "0 2 * * *", volume))
            eventually(lambda team=team: first(team, "report", "active"), equals=("Running", "JobSuspended"))
            (job,) = team.jobs("report")
            assert (job["spec"]["suspend"], HELD_ANNOTATION in job["metadata"]["annotations"]) == (True, False)
            team.patch("job", job["metadata"]["name"], {"spec": {"suspend": False}})
        eventually(lambda: [outcome(team, "report", "02:00") for team in (early, late)], equals=["Succeeded"] * 2)
        operator.process.kill()
