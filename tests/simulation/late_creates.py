"""A create that comes late runs nothing: the fence refuses it, or it is held and nobody releases it.

The other checks hear of a held child only once it may run, which for an instance's Job is when its start is recorded.
"""

from rondo.api.names import FENCE_LABEL, HELD_ANNOTATION
from rondo.api.resources import BACKFILLS, JOBS, PODS, RUNS, SCHEDULED_JOBS, controller_of
from rondo.kube.errors import Forbidden
from rondo.kube.lease import TERM_ANNOTATION
from tests.simulation.cluster import Pass, deleting, is_gated, uid_of
from tests.simulation.evidence import Violation
from tests.simulation.run_limit import is_manual

_POLICY_LAG = 0.1


def _ticket(body):
    return body and body["metadata"].get("annotations", {}).get(HELD_ANNOTATION)


def _is_of_instance(body):
    return controller_of(body)["kind"] == SCHEDULED_JOBS.kind


def is_held(resource, body):
    if resource == PODS:
        return is_gated(body)
    return bool(_ticket(body) and (resource == SCHEDULED_JOBS or body["spec"].get("suspend")))


class Policy:
    """The Lease, and the chart's admission policy, which hears of each change a moment later."""

    def __init__(self, world):
        self._world = world
        self._version = 0
        self._seen = "nobody", 0

    def write_lease(self, holder, term):
        self._version += 1
        self._world.loop.call_later(_POLICY_LAG, setattr, self, "_seen", (f"{holder}/{term}", self._version))
        metadata = {"resourceVersion": str(self._version), "annotations": {TERM_ANNOTATION: str(term)}}
        return {"metadata": metadata, "spec": {"holderIdentity": holder}}

    def admit(self, body):
        if self._world.scenario.is_fenced and FENCE_LABEL in body["metadata"].get("labels", {}):
            term, version = body["metadata"]["annotations"][TERM_ANNOTATION].split("@")
            if term != self._seen[0] and int(version) <= self._seen[1]:
                raise Forbidden(403, "this request comes late")


class LateCreates:
    def __init__(self, world):
        self._world, self._cluster = world, world.cluster
        self._hidden = {}  # by UID: every write to a held child that may not run yet
        self._names = set()

    def in_effect(self, write):
        """The writes that the other checks are to hear of now."""
        body = write.new or write.old
        if write.old is None and isinstance(write.by, Pass):
            if is_held(write.resource, body):
                self._world.figures["late creates that were held"] += write.by.late
                self._hidden[uid_of(body)] = []
            elif self._would_run(write):
                self._check_in_time(write)
        self._names.add((write.resource, write.key))
        if (earlier := self._hidden.get(uid_of(body))) is None:
            return [write]
        if write.new is None or is_held(write.resource, write.new):
            earlier.append(write)
            if write.new is None and isinstance(write.by, Pass):
                del self._hidden[uid_of(body)]
            return []
        del self._hidden[uid_of(body)]
        if write.resource == JOBS and _is_of_instance(body):
            self._world.fail(Violation("held", f"Job {write.key} was resumed before it was on record"))
        self._check_in_time(earlier[0])
        self._world.figures[f"other {write.resource.plural} started in two steps"] += 1
        return [write._replace(old=None, by=earlier[0].by)]

    def _would_run(self, creation):
        """A planned or cancelled Run starts nothing. Another, or a Backfill, was asked for, unless it is back."""
        if creation.resource == RUNS and (creation.new["spec"].get("cancel") or not is_manual(creation.new)):
            return False
        return creation.resource not in (RUNS, BACKFILLS) or (creation.resource, creation.key) in self._names

    def recorded_by(self, write):
        """For each held Job that this write is the first to record, its writes so far. It is that pass's start."""
        if write.resource != SCHEDULED_JOBS or not write.new or not self._hidden:
            return []
        named = {(one.get("job"), one.get("ticket")) for one in write.new["status"].get("active", ())}
        found = [uid for uid, (first, *_) in self._hidden.items() if (first.key.name, _ticket(first.new)) in named]
        lives = [self._hidden.pop(uid) for uid in found]
        for first, *_ in lives:
            self._check_in_time(first)
            self._world.figures["Jobs started in two steps"] += 1
        return [[first._replace(by=write.by._replace(late=False)), *rest] for first, *rest in lives]

    def _check_in_time(self, creation):
        if creation.by.late:
            what = f"{creation.resource.kind} {creation.key}"
            self._world.fail(Violation("late", f"{what} may run, though its create came late"))

    def check_at_rest(self):
        for resource in (JOBS, PODS, SCHEDULED_JOBS):
            for key, body in self._cluster.objects[resource].items():
                if is_held(resource, body) and not deleting(body):
                    owner = self._cluster.by_uid(controller_of(body)["uid"])
                    if owner and not deleting(owner):
                        raise Violation("held", f"{resource.kind} {key} is neither released nor being deleted")
