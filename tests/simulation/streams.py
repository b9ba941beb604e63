"""Judges the pods of ContinuousJobs."""

from rondo.api.base import parse_instant
from rondo.api.names import CONTINUOUS_JOB_LABEL, RUN_NOW_ANNOTATION
from rondo.api.resources import CONTINUOUS_JOBS, PODS, controller_of
from tests.simulation.cluster import deleting, ended, is_gated, uid_of
from tests.simulation.evidence import Violation


class Streams:
    def __init__(self, world):
        self._world, self._cluster = world, world.cluster
        self._last_run = {}  # by owner: its number, and when it began
        self._free_at = {}  # by owner: the last version at which a pod was allowed
        world.cluster.listeners.append(self._written)

    def _written(self, write):
        if write.resource == CONTINUOUS_JOBS:
            for body in filter(None, (write.old, write.new)):
                if not _at_rest(body):
                    self._free_at[uid_of(body)] = write.version

    def check_pod(self, write, key):
        """Call for each pod as it is created."""
        pods = self._unended_pods(key)
        if len(pods) > 1:
            raise Violation("two pods", ", ".join(pod["metadata"]["name"] for pod in pods))
        self._check_time(write, key)

    def _check_time(self, write, key):
        owner, now = controller_of(write.new)["uid"], self._world.now()
        body = self._cluster.by_uid(owner)
        if body and _at_rest(body) and self._free_at.get(owner, 0) <= write.by.version:
            raise Violation("early", f"pod {write.key.name} was created while {key} was suspended")
        run = int(write.new["metadata"]["annotations"]["rondo.dev/run"])
        last, began = self._last_run.get(owner, (0, 0))
        if run > last:
            self._last_run[owner] = run, now
            if now - began < 1:
                raise Violation("early", f"run {run} of {key} began {now - began:.2f} s after the one before")

    def check_at_rest(self, key, body):
        pods, status = self._unended_pods(key), body["status"]
        waits = "nextStartTime" in status and parse_instant(status["nextStartTime"]) > self._world.now() - 1
        refused = any(one["type"] == "Blocked" for one in status["conditions"])
        if not (pods or waits or refused or body["spec"].get("suspend")):
            raise Violation("no pod", f"{key} has no pod and no reason: {status}")
        owned = [pod for pod in pods if controller_of(pod)["uid"] == uid_of(body)]
        if sum(not deleting(pod) for pod in owned) > 1:
            raise Violation("stray", f"{key} has two pods, and neither is being deleted")
        must_stop = body["spec"].get("suspend") and body["spec"]["suspendPolicy"] == "Stop"
        for pod in owned if must_stop else ():
            stopping = deleting(pod) or "activeDeadlineSeconds" in pod["spec"]
            if not stopping and "rondo.dev/one-off" not in pod["metadata"]["annotations"]:
                raise Violation("stray", f"{key} is suspended, and its pod is not being stopped")

    def _unended_pods(self, key):
        pods = self._cluster.list(PODS, key.namespace, f"{CONTINUOUS_JOB_LABEL}={key.name}").items
        return [pod for pod in pods if not (ended(pod) or is_gated(pod))]


def _at_rest(body):
    """Suspended, with no run to finish, and never asked for one."""
    asked = RUN_NOW_ANNOTATION in body["metadata"].get("annotations", {})
    return body["spec"].get("suspend") and not asked and "runStartedAt" not in body["status"]
