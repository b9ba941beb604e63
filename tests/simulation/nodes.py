"""The Job controller and the kubelet. Pods take time to start and to stop, and some never start."""

import asyncio

from rondo.api.resources import JOBS, PODS, controller_of, key_of
from tests.simulation.cluster import DENIED, deleting, ended, exit_code_of, is_gated, result_of, uid_of
from tests.simulation.scenario import SKIP_CODE

_NO_IMAGE = {"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}


def _is_suspended(job):
    return job is None or job["spec"].get("suspend")


class Nodes:
    def __init__(self, cluster, scenario):
        self.healthy = False  # once set, every new pod starts and succeeds
        self._cluster, self._rng, self._scenario = cluster, scenario.dice("nodes"), scenario
        self._later = asyncio.get_running_loop().call_later
        cluster.listeners.append(self._written)

    def _written(self, write):
        old, new, rng = write.old, write.new, self._rng
        if write.resource == JOBS and new and _is_suspended(old) and not _is_suspended(new):
            self._later(rng.uniform(0.01, 0.5), self._take_up, uid_of(new))
            if "activeDeadlineSeconds" in new["spec"]:
                self._later(new["spec"]["activeDeadlineSeconds"], self._expire, uid_of(new))
        elif write.resource != PODS or new is None or is_gated(new):
            return
        elif old is None or is_gated(old):
            self._admit(uid_of(new))
        elif ended(new):
            if not ended(old) and controller_of(new)["kind"] == "Job":
                self._later(rng.uniform(0.01, 1), self._count, controller_of(new)["uid"], new)
        elif deleting(new) != deleting(old) or new["spec"] != old["spec"]:
            # The longest stands for a node that has gone silent.
            delay = rng.choice((0.5, 2, 2, 30, 30, 400))
            self._later(delay, self._finish, uid_of(new), rng.choice((137, 143, 143, 0)))

    def _unlucky(self, chance):
        return not self.healthy and self._rng.random() < chance

    def _take_up(self, uid):
        if (job := self._cluster.by_uid(uid)) is None:
            return
        self._cluster.update(JOBS, key_of(job), status={"startTime": self._cluster.stamp()})
        if self._unlucky(self._scenario.failure_rate / 8):
            self._cluster.pod_refusals[uid] = "Error creating: pods is forbidden: exceeded quota: compute"
            self._cluster.met_quota.add(uid)
            self._later(self._rng.uniform(1, 1200), self._rng.choice((self._add_pod, self._add_pod, self._deny)), uid)
        elif self._unlucky(self._scenario.failure_rate / 16):
            self._deny(uid)
        else:
            self._add_pod(uid)

    def _deny(self, uid):
        """For good, and with no write to the Job: only its Events tell."""
        self._cluster.pod_refusals[uid] = DENIED

    def _add_pod(self, uid):
        cluster = self._cluster
        if (job := cluster.by_uid(uid)) is None or deleting(job) or result_of(job):
            return
        key, template = key_of(job), job["spec"]["template"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": key.name, "uid": uid, "controller": True}
        metadata = {"namespace": key.namespace, "name": f"{key.name}-{cluster.version}", "ownerReferences": [owner]}
        cluster.create(PODS, {"metadata": template["metadata"] | metadata, "spec": template["spec"]})
        cluster.update(JOBS, key, status=job["status"] | {"active": 1})

    def _expire(self, uid):
        cluster = self._cluster
        if (job := cluster.by_uid(uid)) is None or result_of(job):
            return
        ending = {
            "type": "Failed",
            "status": "True",
            "reason": "DeadlineExceeded",
            "lastTransitionTime": cluster.stamp(),
        }
        cluster.update(JOBS, key_of(job), status=job["status"] | {"active": 0, "conditions": [ending]})
        for key, pod in list(cluster.objects[PODS].items()):
            if controller_of(pod)["uid"] == uid and not ended(pod):
                cluster.delete(PODS, key, uid_of(pod))

    def _count(self, uid, pod):
        if (job := self._cluster.by_uid(uid)) is None or result_of(job):
            return
        phase, code = pod["status"]["phase"], exit_code_of(pod)
        column, rules = phase.lower(), job["spec"].get("podFailurePolicy", {}).get("rules", ())
        gives_up = any(code in rule["onExitCodes"]["values"] for rule in rules)
        status = job["status"] | {"active": 0, column: job["status"].get(column, 0) + 1}
        if phase == "Succeeded" or gives_up or status["failed"] > job["spec"]["backoffLimit"]:
            ending = {"type": "Complete" if phase == "Succeeded" else "Failed", "status": "True"}
            if gives_up:
                message = f"Container task-0 failed with exit code {code} matching FailJob rule at index 0"
                ending |= {"reason": "PodFailurePolicy", "message": message}
            status["conditions"] = [ending | {"lastTransitionTime": self._cluster.stamp()}]
        else:
            self._later(10, self._add_pod, uid)
        self._cluster.update(JOBS, key_of(job), status=status)

    def _admit(self, uid):
        if not self._unlucky(self._scenario.failure_rate / 4):
            self._later(self._rng.uniform(0.2, 3), self._start, uid)
            return
        self._later(1, self._report, uid, "Pending", _NO_IMAGE)
        if self._rng.random() < 0.5:
            self._later(self._rng.uniform(2, 200), self._start, uid)

    def _start(self, uid):
        pod, rng = self._cluster.by_uid(uid), self._rng
        if pod is None or ended(pod) or deleting(pod):
            return
        running = {"running": {"startedAt": self._cluster.stamp()}}
        self._report(uid, "Running", running)
        code = int(self._unlucky(self._scenario.failure_rate))
        if code and self._scenario.has_retries and rng.random() < 0.2:
            code = SKIP_CODE
        if controller_of(pod)["kind"] == "Job":
            seconds = 1 if self.healthy else rng.choice((0.3, 2, 10, 20, 0.2 * self._scenario.tick))
            seconds = 2.5 * self._scenario.tick if self._unlucky(0.06) else seconds
        else:
            seconds = rng.choice((0.3, 5, 15 * self._scenario.tick))
        seconds *= rng.uniform(0.5, 1.5)
        if code and len(pod["spec"]["containers"]) > 1:
            # One task fails, and the other goes on until someone stops it.
            self._later(seconds, self._report, uid, "Running", {"terminated": {"exitCode": code}}, running)
        else:
            self._later(seconds, self._finish, uid, code)

    def _finish(self, uid, code):
        if (pod := self._cluster.by_uid(uid)) is None or ended(pod):
            return
        if pod["status"]["phase"] == "Pending" or "activeDeadlineSeconds" in pod["spec"]:
            code = 137
        state = {"terminated": {"exitCode": code, "finishedAt": self._cluster.stamp()}}
        self._report(uid, "Failed" if code else "Succeeded", state)
        if deleting(pod):
            self._later(0.2, self._cluster.remove, PODS, key_of(pod))

    def _report(self, uid, phase, first, others=None):
        if (pod := self._cluster.by_uid(uid)) is None or ended(pod):
            return
        statuses = [
            {"name": container["name"], "state": (index and others) or first}
            for index, container in enumerate(pod["spec"]["containers"])
        ]
        ready = {"type": "Ready", "status": str(all("running" in one["state"] for one in statuses))}
        kept = [one for one in pod["status"].get("conditions", ()) if one["status"] == ready["status"]]
        conditions = kept or [ready | {"lastTransitionTime": self._cluster.stamp()}]
        status = {"phase": phase, "containerStatuses": statuses, "conditions": conditions}
        self._cluster.update(PODS, key_of(pod), status=status)
