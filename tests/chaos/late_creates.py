"""The fault that delivers requests for Jobs and Runs long after their sender gave up, with the fence or without."""

import json
from collections import Counter

from rondo.api.base import parse_instant
from rondo.api.names import PLANNED_TIME_ANNOTATION, SCHEDULED_JOB_LABEL, Key
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from tests.chaos.checker import Violation
from tests.chaos.story_manifests import RELAY_PIPELINE
from tests.chaos.workload import SOURCE
from tests.cluster import ApiError
from tests.cluster.fence import set_fence
from tests.e2e.support import eventually

_RECOVERY = 180
_REFUSED, _HARMLESS = "refused by the fence", "harmless without it"
_FAULTS = {True: "faults under the fence", False: "faults without it"}
FATES = (*_FAULTS.values(), *(f"late {kind}s {fate}" for kind in ("Job", "Run") for fate in (_REFUSED, _HARMLESS)))


def source_job_in(call):
    is_create = (call.method, call.plural) == ("POST", "jobs") and SOURCE.encode() in call.body
    job = json.loads(call.body) if is_create else None
    return job if job and job["metadata"]["labels"].get(SCHEDULED_JOB_LABEL) == SOURCE else None


class LateCreates:
    def __init__(self, kube, proxy, replicas, workload, player, watches):
        self._kube, self._proxy, self._replicas = kube, proxy, replicas
        self._workload, self._player, self._watches = workload, player, watches
        self.violations, self.fates, self._is_fenced = [], Counter(), False

    def count_a_fault(self):
        self.fates[_FAULTS[self._is_fenced]] += 1

    def strike(self, is_fenced):
        """Half of the creates are a killed leader's, and half the present leader's. The fence then stays as it is."""
        set_fence(self._kube.cluster, Key(self._kube.namespace, "rondo"), is_fenced)
        self._is_fenced = is_fenced
        if not is_fenced:  # a leader would take up to a minute to notice, and rely on the fence until then
            self._replace_leader(lambda leader: leader.stop())
        late = self._hold_up_creates(but=())
        self._replace_leader(lambda leader: leader.kill())
        late += self._hold_up_creates(but=[body["metadata"]["name"] for body in late])
        jobs, runs = ([body for body in late if body["kind"] == kind] for kind in ("Job", "Run"))
        fates = Counter(f"late Jobs {self._deliver_job(job, is_fenced)}" for job in jobs)
        fates.update(f"late Runs {fate}" for fate in self._deliver_runs(runs, is_fenced))
        self.fates += fates
        return ", ".join(f"{count} {fate}" for fate, count in fates.items())

    def _replace_leader(self, end):
        end(leader := eventually(self._replicas.leader, timeout=_RECOVERY))
        eventually(lambda: self._replicas.leader(other_than=leader), timeout=_RECOVERY)

    def _hold_up_creates(self, but):
        """Those of a Job, of a planned Run and of its child Run."""
        found = {}

        def is_wanted(call):
            is_relayed = call.plural == "runs" and RELAY_PIPELINE.encode() in call.body
            body = json.loads(call.body) if is_relayed else source_job_in(call)
            is_new = body and body["metadata"]["name"] not in but
            return is_new and found.setdefault(body["spec"].get("pipeline"), body) is body

        self._proxy.hold_up = is_wanted
        self._workload.release_a_source()
        self._player.relay()
        eventually(lambda: len(found), equals=3, timeout=_RECOVERY)
        return list(found.values())

    def _create(self, body, is_fenced):
        """Returns the object, or None if the fence has refused it."""
        try:
            created = self._kube.create(body)
        except ApiError as error:
            if is_fenced and "comes late" in error.message:
                return None
            raise
        if is_fenced:
            self.violations.append(Violation("late", f"the fence let {body['kind']} {body['metadata']['name']} in"))
        return created

    def _deliver_runs(self, runs, is_fenced):
        """A pod that one of them starts is in the stories' log, where nobody has asked for it."""
        kube, names = self._kube, [run["metadata"]["name"] for run in runs]

        def have_ended(names):
            return all("finishedAt" in kube.status("run", name) for name in names)

        eventually(lambda: have_ended(names), timeout=_RECOVERY)
        fates = []
        for run, name in zip(runs, names, strict=True):
            kube.delete("run", name)
            fates.append(_HARMLESS if self._create(run, is_fenced) else _REFUSED)
        eventually(lambda: have_ended(name for name in names if kube.find("run", name)), timeout=_RECOVERY)
        return fates

    def _deliver_job(self, job, is_fenced):
        kube, name = self._kube, job["metadata"]["name"]
        planned = parse_instant(job["metadata"]["annotations"][PLANNED_TIME_ANNOTATION])

        def is_over():
            (outcome,) = History.of(read_job(kube.get("sj", SOURCE))).standings([planned])
            return outcome == Outcome.SUCCEEDED and not kube.find("job", name)

        eventually(is_over, timeout=_RECOVERY)
        # It is not enough that the operator usually deletes the Job before the Job controller gets to it.
        (watch,) = eventually(lambda: self._watches("jobs"), timeout=_RECOVERY)
        watch.is_held = True
        try:
            if not (created := self._create(job, is_fenced)):
                return _REFUSED
            eventually(lambda: (kube.find("job", name) or {"status": "gone"})["status"], timeout=_RECOVERY)
        finally:
            watch.is_held = False
        uid = created["metadata"]["uid"]
        had_pod = (kube.find("job", name) or {"status": {}})["status"].get("active")
        eventually(lambda: not kube.find("job", name), timeout=_RECOVERY)
        if had_pod or kube.list("events", fields=f"involvedObject.uid={uid},reason=SuccessfulCreate"):
            self.violations.append(Violation("late", f"Job {name} was created late, and got a pod"))
            return "given a pod"
        return _HARMLESS
