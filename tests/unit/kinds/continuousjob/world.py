"""A small stand-in for the API server and a kubelet, around the real reconciler and cache, on virtual time.

The reconciler runs only when a watch event or its own wake-up time asks for it, so a missing wake-up fails a test.
"""

import copy
from collections import deque

from rondo.api.base import format_instant
from rondo.api.continuousjob import ContinuousJob
from rondo.api.names import CONTINUOUS_JOB_LABEL, MANAGED_LABEL, RUN_NOW_ANNOTATION, Key
from rondo.api.resources import CONTINUOUS_JOBS, EVENTS, PODS
from rondo.controllers.context import Context
from rondo.controllers.continuousjob import ContinuousJobReconciler
from rondo.controllers.observer import Observer
from rondo.kube.api import Listing
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, NotFound
from rondo.runtime.cache import Cache

START = 1_800_000_000
KEY = Key("team", "stream")


def template(*tasks, image="v1", **spec):
    return {"spec": {"containers": [{"name": name, "image": image} for name in tasks or ("main",)], **spec}}


def has_ended(pod):
    return pod["status"]["phase"] in ("Succeeded", "Failed")


class Crash(BaseException):
    """The operator dies."""


class Server:
    """Implements `rondo.kube.api.Api`, and checks the promise at every creation."""

    def __init__(self, world):
        self.world = world
        self.objects = {CONTINUOUS_JOBS: {}, PODS: {}}
        self.version = 0
        self.watch = deque()
        self.events = []
        self.pod_events = []  # the kubelet's
        self.calls = []
        self.created = []
        self.refuse = {}  # "dry run", "create", "patch" or "list events" -> the error to answer with
        self.crash_in = None  # writes until the operator dies, just after the last has taken effect

    def store(self, resource, body):
        self.version += 1
        body["metadata"]["resourceVersion"] = str(self.version)
        self.objects[resource][body["metadata"]["name"]] = body
        watched = resource != PODS or MANAGED_LABEL in body["metadata"]["labels"]
        self.watch.append((resource, body["metadata"]["name"], copy.deepcopy(body) if watched else None, self.version))
        return copy.deepcopy(body)

    def erase(self, resource, name):
        self.version += 1
        del self.objects[resource][name]
        self.watch.append((resource, name, None, self.version))

    def add_pod(self, body):
        body = copy.deepcopy(body)
        body["metadata"] |= {"uid": f"pod-{self.version}", "creationTimestamp": self.world.timestamp}
        return self.store(PODS, body | {"status": {"phase": "Pending"}})

    def delete_pod(self, name):
        pod = self.objects[PODS][name]
        if has_ended(pod) or "nodeName" not in pod["spec"]:
            self.erase(PODS, name)
        elif "deletionTimestamp" not in pod["metadata"]:
            pod["metadata"]["deletionTimestamp"] = format_instant(int(self.world.now) + 30)
            self.store(PODS, pod)

    async def get(self, resource, key):
        self.calls.append("get")
        return copy.deepcopy(self.objects[resource].get(key.name))

    async def list(self, resource, namespace, labels="", fields=""):
        if resource == EVENTS:
            self._begin("list events")
            found = [
                each for each in self.pod_events if fields == f"involvedObject.uid={each['involvedObject']['uid']}"
            ]
            return Listing(found, str(self.version))
        self.calls.append("list")
        wanted = dict(pair.split("=") for pair in labels.split(",") if pair)
        found = [
            body for body in self.objects[resource].values() if wanted.items() <= body["metadata"]["labels"].items()
        ]
        return Listing(copy.deepcopy(found), str(self.version))

    async def create(self, resource, body, *, dry_run=False):
        if resource == EVENTS:
            self.events.append(body)
            return body
        self._begin("dry run" if dry_run else "create")
        if body["metadata"]["name"] in self.objects[PODS]:
            raise AlreadyExists(409, "already exists")
        if dry_run:
            return body
        assert not self.world.unended, "a second pod was created"
        self.created.append((self.world.now, body))
        return self._written(self.add_pod(body))

    async def put_status(self, resource, key, resource_version, status, _metadata):
        self._begin("status")
        body = self._existing(resource, key)
        if body["metadata"]["resourceVersion"] != resource_version:
            raise Conflict(409, "the object has been modified")
        return self._written(self.store(resource, body | {"status": copy.deepcopy(status)}))

    async def patch(self, resource, key, patch):
        self._begin("patch")
        pod = self._existing(resource, key)
        pod["metadata"]["labels"] |= patch["metadata"].get("labels", {})
        pod["spec"] |= patch["spec"]
        return self._written(self.store(resource, pod))

    async def delete(self, resource, key, uid, *, foreground=False):
        self._begin("delete")
        if self.objects[resource].get(key.name, {}).get("metadata", {}).get("uid") == uid:
            self._written(self.delete_pod(key.name))

    def _existing(self, resource, key):
        if key.name not in self.objects[resource]:
            raise NotFound(404, "not found")
        return self.objects[resource][key.name]

    def _begin(self, call):
        self.calls.append(call)
        if call in self.refuse:
            raise self.refuse[call]

    def _written(self, reply):
        if self.crash_in is not None:
            self.crash_in -= 1
            if not self.crash_in:
                self.crash_in = None
                raise Crash
        return reply


class World:
    def __init__(self, *, paused=False, **spec):
        self.now = float(START)
        self.server = Server(self)
        self.paused = paused  # the operator is down
        self.restart_operator()
        self.create_job(**spec)

    # The operator

    def restart_operator(self):
        async def defer():
            pass

        self.cache = Cache()
        self.server.watch.clear()
        for resource, objects in self.server.objects.items():
            for body in objects.values():
                if resource != PODS or MANAGED_LABEL in body["metadata"]["labels"]:
                    self.cache.put(resource, copy.deepcopy(body))
        self.cache.listeners.append(self._notice)
        self.reconciler = ContinuousJobReconciler(Context(self.server, self.cache, lambda: self.now, defer, Observer()))
        self.wake_at = self.now

    def resume_operator(self):
        self.paused = False
        self.restart_operator()
        self.settle()

    def one_pass(self):
        """Reconcile once, from whatever the cache holds."""
        self.wake_at, self._stirred = None, False
        try:
            self.reconciler.reconcile(KEY).send(None)
        except StopIteration as done:
            self.wake_at = self.now if self._stirred else done.value
        except Crash:
            self.restart_operator()
        except ApiError:
            self.wake_at = self.now

    def deliver(self, count=None):
        """Pass watch events on to the cache."""
        for _ in range(min(count or len(self.server.watch), len(self.server.watch))):
            resource, name, body, version = self.server.watch.popleft()
            if body:
                self.cache.put(resource, body)
            else:
                self.cache.remove(resource, Key(KEY.namespace, name), version)

    def settle(self):
        if self.paused:
            return
        for _ in range(30):
            self.deliver()
            if self.wake_at is None or self.wake_at > self.now:
                return
            self.one_pass()
        raise AssertionError("the reconciler does not come to rest")

    def wait(self, seconds):
        end = self.now + seconds
        self.settle()
        while not self.paused and self.wake_at is not None and self.wake_at <= end:
            self.now = self.wake_at
            self.settle()
        self.now = end

    def wait_for_pod(self):
        """The seconds until there is an unended pod."""
        began = self.now
        for _ in range(10):
            if self.unended:
                return self.now - began
            assert self.wake_at is not None, "no pod, and no time to start one"
            self.wait(self.wake_at - self.now)
        raise AssertionError("no pod was created")

    def _notice(self, change):
        if not change.own:
            self.wake_at, self._stirred = self.now, True

    # What there is to see

    @property
    def timestamp(self):
        return format_instant(int(self.now))

    @property
    def job(self):
        return self.server.objects[CONTINUOUS_JOBS][KEY.name]

    @property
    def status(self):
        return ContinuousJob.model_validate(self.job).status

    @property
    def pods(self):
        return self.server.objects[PODS]

    @property
    def unended(self):
        labelled = (pod for pod in self.pods.values() if CONTINUOUS_JOB_LABEL in pod["metadata"]["labels"])
        return [pod for pod in labelled if not has_ended(pod)]

    @property
    def pod(self):
        [pod] = self.unended
        return pod

    @property
    def terminating(self):
        return "deletionTimestamp" in self.pod["metadata"]

    @property
    def position(self):
        return self.status.phase, self.status.run, self.status.attempt

    def condition(self, type_):
        return next((each for each in self.status.conditions if each.type == type_), None)

    def events(self, reason):
        return [event["message"] for event in self.server.events if event["reason"] == reason]

    # The user

    def create_job(self, status=None, **spec):
        metadata = {**KEY._asdict(), "uid": f"job-{self.server.version}", "generation": 1, "labels": {}}
        body = {"metadata": metadata, "spec": {"template": template(), **spec}, "status": status or {}}
        self.server.store(CONTINUOUS_JOBS, body)
        self.settle()

    def delete_job(self, orphan=False):
        self.server.erase(CONTINUOUS_JOBS, KEY.name)
        for name, pod in list(self.pods.items()):
            if orphan:
                pod["metadata"]["ownerReferences"] = []
                self.server.store(PODS, pod)
            else:
                self.server.delete_pod(name)
        self.settle()

    def edit(self, **spec):
        self.job["spec"] |= spec
        self.job["metadata"]["generation"] += 1
        self.save_job()

    def run_now(self, value="1"):
        self.job["metadata"]["annotations"] = {RUN_NOW_ANNOTATION: value}
        self.save_job()

    def save_job(self):
        self.server.store(CONTINUOUS_JOBS, self.job)
        self.settle()

    def delete_pod(self):
        self.server.delete_pod(self.pod["metadata"]["name"])
        self.settle()

    # The kubelet

    def report(self, pod=None, **status):
        pod = pod or self.pod
        pod["spec"].setdefault("nodeName", "node-1")
        pod["status"] |= status
        if has_ended(pod) and "deletionTimestamp" in pod["metadata"]:
            self.server.store(PODS, pod)
            self.server.erase(PODS, pod["metadata"]["name"])
        else:
            self.server.store(PODS, pod)
        self.settle()

    def start(self):
        self._report_all("Running", {"running": {"startedAt": self.timestamp}})

    def record(self, reason, message="", task="main", pod=None):
        subject = {"uid": (pod or self.pod)["metadata"]["uid"], "fieldPath": f"spec.containers{{{task}}}"}
        self.server.pod_events.append({"involvedObject": subject, "reason": reason, "message": message})

    def set_ready(self, ready, **details):
        status = {"type": "Ready", "status": str(ready), "lastTransitionTime": self.timestamp}
        self.report(conditions=[status | details])

    def fail_to_pull(self):
        self._report_all("Pending", {"waiting": {"reason": "ImagePullBackOff", "message": 'cannot pull "v1"'}})

    def exit(self, code, *tasks, reason="", **status):
        """End these tasks, or all that have not ended."""
        statuses = self.pod["status"].get("containerStatuses", [])
        for each in statuses:
            if "terminated" not in each["state"] and (not tasks or each["name"] in tasks):
                end = {"exitCode": code, "reason": reason, "finishedAt": self.timestamp}
                each["state"] = {"terminated": each["state"].get("running", {}) | end}
        ends = [each["state"].get("terminated") for each in statuses]
        if all(ends):
            status.setdefault("phase", "Succeeded" if ends and not any(end["exitCode"] for end in ends) else "Failed")
        self.report(**status)

    def crash(self, after=3):
        """Wait for the next pod, and have it fail. Returns how long the pod was waited for."""
        waited = self.wait_for_pod()
        self.start()
        self.wait(after)
        self.exit(1)
        return waited

    def _report_all(self, phase, state):
        statuses = [{"name": each["name"], "state": dict(state)} for each in self.pod["spec"]["containers"]]
        self.report(phase=phase, startTime=self.timestamp, containerStatuses=statuses)


def running(**spec):
    """A world whose first pod has run for a few seconds."""
    world = World(**spec)
    world.start()
    world.wait(5)
    return world


def in_backoff(**spec):
    """A world whose second run has just failed, so that it waits 10 s."""
    world = World(taskRetry={"limit": 0}, **spec)
    world.crash()
    world.crash()
    assert (world.status.phase, world.status.backoff_seconds) == ("Backoff", 10)
    return world
