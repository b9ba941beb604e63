"""The fault that delivers a request for a Job long after its sender has given up, with the fence or without it."""

import json

from rondo.api.base import parse_instant
from rondo.api.names import PLANNED_TIME_ANNOTATION, SCHEDULED_JOB_LABEL, Key
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from tests.chaos.checker import Violation
from tests.cluster import ApiError
from tests.cluster.fence import set_fence
from tests.e2e.support import eventually

# It keeps no finished Job, so no name stands in the way of a repeat.
_JOB = "source"
_RECOVERY = 180


class LateCreates:
    def __init__(self, kube, proxy, replicas, release, watches):
        self._kube, self._proxy, self._replicas = kube, proxy, replicas
        self._release, self._watches = release, watches
        self.violations = []

    def strike(self, is_fenced):
        """One create is a killed leader's, and one the present leader's. The fence stays so for the next faults."""
        set_fence(self._kube.cluster, Key(self._kube.namespace, "rondo"), is_fenced)
        # A leader would take up to a minute to notice.
        self._replace_leader(lambda leader: leader.stop())
        former = self._hold_up_a_create()
        self._replace_leader(lambda leader: leader.kill())
        fates = [self._deliver(former), self._deliver(self._hold_up_a_create())]
        return all(fates) and f"a killed leader's {fates[0]}, and the leader's own {fates[1]}"

    def _replace_leader(self, end):
        end(leader := eventually(self._replicas.leader, timeout=_RECOVERY))
        eventually(lambda: self._replicas.leader(other_than=leader), timeout=_RECOVERY)

    def _hold_up_a_create(self):
        found = []

        def is_wanted(call):
            is_job = not found and call.plural == "jobs"
            if is_job and (job := json.loads(call.body))["metadata"]["labels"].get(SCHEDULED_JOB_LABEL) == _JOB:
                found.append(job)
                return True
            return False

        self._proxy.hold_up = is_wanted
        self._release()
        return eventually(lambda: found, timeout=_RECOVERY)[0]

    def _deliver(self, job):
        kube, name = self._kube, job["metadata"]["name"]
        planned = parse_instant(job["metadata"]["annotations"][PLANNED_TIME_ANNOTATION])

        def is_over():
            (outcome,) = History.of(read_job(kube.get("sj", _JOB))).standings([planned])
            return outcome == Outcome.SUCCEEDED and not kube.find("job", name)

        eventually(is_over, timeout=_RECOVERY)
        # It is not enough that the operator usually deletes the Job before the Job controller gets to it.
        (watch,) = eventually(lambda: self._watches("jobs"), timeout=_RECOVERY)
        watch.is_held = True
        try:
            uid = kube.create(job)["metadata"]["uid"]
            eventually(lambda: (kube.find("job", name) or {"status": "gone"})["status"], timeout=_RECOVERY)
        except ApiError as error:
            return "comes late" in error.message and "was refused"
        finally:
            watch.is_held = False
        had_pod = (kube.find("job", name) or {"status": {}})["status"].get("active")
        eventually(lambda: not kube.find("job", name), timeout=_RECOVERY)
        if had_pod or kube.list("events", fields=f"involvedObject.uid={uid},reason=SuccessfulCreate"):
            self.violations.append(Violation("late", f"Job {name} was created late, and got a pod"))
            return "got a pod"
        return "was deleted without a pod"
