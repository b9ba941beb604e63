"""One Notifier behind the real cache, dispatcher and reconciler. The test plays the jobs and the Job controller."""

import json

import orjson

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, EVENTS, JOBS, NOTIFIERS, PODS, SCHEDULED_JOBS, key_of
from rondo.api.scheduledjob_status import StoredRecord
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.history.record import RecordedTry, with_run
from rondo.kube.api import Listing
from rondo.kube.errors import AlreadyExists, Conflict
from rondo.runtime.cache import Cache

START = 1_772_409_600  # 2026-03-02T00:00:00Z
KEY = Key("team", "on-call")
TEMPLATE = {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "send", "image": "a"}]}}}}


class Killed(BaseException):
    pass


def copied(body):
    return orjson.loads(orjson.dumps(body))


def variables(job):
    """As the kubelet hands them to the container."""
    env = job["spec"]["template"]["spec"]["containers"][0]["env"]
    assert not any("$" in each["value"].replace("$$", "") for each in env)
    return {each["name"]: each["value"].replace("$$", "$") for each in env}


class World:
    def __init__(self, dashboard_url=""):
        self.now, self.version, self.dashboard_url = START, 0, dashboard_url
        self.objects = {kind: {} for kind in (SCHEDULED_JOBS, CONTINUOUS_JOBS, NOTIFIERS, JOBS, PODS)}
        self.created, self.events, self.writes = [], [], 0
        self.refusal = self.dry_run_refusal = self.wake_at = None
        self.kills = lambda: False
        self.restart()

    def restart(self):
        self.cache, self.woken = Cache(), set()
        context = Context(self, self.cache, lambda: self.now, self._defer, Observer(), self.dashboard_url)
        self._dispatcher = Dispatcher(context, self.woken.add)
        self.cache.listeners.append(self._dispatcher.changed)
        for resource, bodies in self.objects.items():
            for body in bodies.values():
                self.cache.put(resource, copied(body))

    def settle(self, seconds=0):
        """Runs the passes that are asked for or due, and no others. Returns the notices that got a Job."""
        before, item = len(self.created), Item(NOTIFIERS, KEY)
        self.now += seconds
        while item in self.woken or (self.wake_at is not None and self.wake_at <= self.now):
            self.woken.discard(item)
            try:
                work = self._dispatcher.reconcile(item)
                while work.send(None) is None:  # it only lets others in, and there are none
                    pass
            except StopIteration as end:
                self.wake_at = end.value
            except Killed:
                self.restart()
        return [json.loads(variables(job)["RONDO_NOTICE"])["data"] for job in self.created[before:]]

    def told(self, seconds=0):
        """Settles, and lets every delivery succeed."""
        notices = self.settle(seconds)
        while self.running:
            self.finish()
            notices += self.settle()
        return [(each["event"], each["job"], each["count"]) for each in notices]

    # What people and other controllers do

    def notifier(self, **spec):
        self._new(NOTIFIERS, KEY.name, {"jobTemplate": TEMPLATE, **spec})
        self.settle()
        self.now += 1
        return self

    def edit(self, **spec):
        self.body["spec"] |= spec
        self.body["metadata"]["generation"] += 1
        self.touch(NOTIFIERS, self.body)

    def job(self, name="report", resource=SCHEDULED_JOBS, **labels):
        return Job(self, resource, self._new(resource, name, {}, labels=labels))

    def finish(self, jobs=None, result="Complete", exit_code=None):
        for job in self.running if jobs is None else jobs:
            if exit_code:
                self.pod(job, {"terminated": {"exitCode": exit_code}})
            ending = {"type": result, "status": "True", "lastTransitionTime": format_instant(self.now)}
            self.touch(JOBS, job | {"status": {"conditions": [ending]}})

    def pod(self, job, state):
        metadata = job["metadata"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": metadata["name"], "uid": metadata["uid"]}
        pod = self._new(
            PODS, metadata["name"], {}, labels=metadata["labels"], ownerReferences=[owner | {"controller": True}]
        )
        self.touch(PODS, pod | {"status": {"containerStatuses": [{"name": "send", "state": state}]}})

    def touch(self, resource, body, seen=True):
        self.version += 1
        body["metadata"]["resourceVersion"] = str(self.version)
        self.objects[resource][key_of(body)] = body
        if seen:
            self.cache.put(resource, copied(body))
        return body

    def remove(self, resource, body):
        self.version += 1
        del self.objects[resource][key_of(body)]
        self.cache.remove(resource, key_of(body), self.version)

    @property
    def body(self):
        return self.objects[NOTIFIERS][KEY]

    @property
    def status(self):
        return self.body["status"]

    @property
    def running(self):
        return [job for job in self.objects[JOBS].values() if not job["status"]]

    def condition(self, type_):
        found = next((each for each in self.status["conditions"] if each["type"] == type_), {})
        return found.get("status"), found.get("reason"), found.get("message")

    def _new(self, resource, name, spec, **metadata):
        return self.touch(resource, self._stamped({"metadata": {"name": name, **metadata}, "spec": spec}))

    def _stamped(self, body):
        stamps = {"uid": f"uid-{self.version}", "generation": 1, "creationTimestamp": format_instant(self.now)}
        return body | {"metadata": {"namespace": KEY.namespace, **body["metadata"], **stamps}, "status": {}}

    # The API, as the operator calls it

    async def _defer(self):
        pass

    def _maybe_die(self):
        if self.kills():
            raise Killed

    async def get(self, resource, key):
        return copied(self.objects[resource].get(key))

    async def list(self, resource, namespace, labels="", fields=""):
        return Listing(copied(list(self.objects[resource].values())), str(self.version))

    async def create(self, resource, body, dry_run=False):
        if resource == EVENTS:
            return self.events.append((body["reason"], body["message"]))
        if refusal := self.dry_run_refusal if dry_run else self.refusal:
            raise refusal
        if dry_run:
            return body
        if key_of(body) in self.objects[JOBS]:
            raise AlreadyExists(409, "already exists")
        self._maybe_die()
        self.created.append(self.touch(JOBS, self._stamped(body), seen=False))
        self._maybe_die()
        return copied(self.created[-1])

    async def put_status(self, resource, key, resource_version, status, _metadata):
        if resource_version != self.body["metadata"]["resourceVersion"]:
            raise Conflict(409, "modified")
        self._maybe_die()
        self.writes += 1
        self.touch(resource, self.body | {"status": status}, seen=False)
        self._maybe_die()
        return copied(self.body)

    async def delete(self, resource, key, uid):
        self._maybe_die()
        del self.objects[resource][key]


class Job:
    def __init__(self, world, resource, body):
        self._world, self._resource, self.body = world, resource, body
        self._record, self._planned = StoredRecord(), START
        self.health()

    def ends(self, state, planned=None, **fields):
        """A run of the next planned time ends, unless another time is given. Returns that time."""
        if planned is None:
            planned = self._planned = self._planned + 60
        times = {"planned_time": planned, "started_at": self._world.now - 5, "finished_at": self._world.now}
        reason = "BackoffLimitExceeded" if state == "Failed" else "Completed"
        run = RecordedTry(number=self._record.run_count + 1, state=state, **{"reason": reason} | times | fields)
        self._record = with_run(self._record, run)
        if state == "Failed" and not run.retried:
            self._set("Healthy", False, "Failed", "an instance failed")
        self.write(record=self._record.to_json())
        return planned

    def health(self, reason=None, message="", blocker=None):
        self._set("Healthy", reason is None, reason or "Healthy", message)
        blocked = {"plannedTime": format_instant(START), "state": "Waiting", "reason": "UpstreamFailed"}
        self.write(blocked=blocker and blocked | {"waitingFor": [{"job": blocker}]})

    def late(self, is_late=True):
        """An instance becomes late at this moment, or none is late any more."""
        self.body["spec"]["dueAfterSeconds"] = 60
        self._set("Late", is_late, "InstanceLate" if is_late else "OnTime", "not succeeded within dueAfterSeconds")
        if is_late:
            self.body["status"]["history"] = {"lateThrough": format_instant(self._world.now - 60)}
        self.health("Late" if is_late else None)

    def write(self, **status):
        self.body["status"] |= status
        self._world.touch(self._resource, self.body)

    def _set(self, type_, holds, reason, message):
        conditions = {each["type"]: each for each in self.body["status"].get("conditions", ())}
        old = conditions.get(type_, {})
        since = old["lastTransitionTime"] if old.get("status") == str(holds) else format_instant(self._world.now)
        new = {"type": type_, "status": str(holds), "reason": reason, "message": message, "lastTransitionTime": since}
        self.body["status"]["conditions"] = list((conditions | {type_: new}).values())
