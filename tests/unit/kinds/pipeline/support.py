"""The real reconcilers and cache over an API server on paper, whose operator can be killed at any write."""

import random
from copy import deepcopy

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import PLANNED_TIME_ANNOTATION, SCHEDULED_JOB_LABEL, TRIGGER_ANNOTATION, Key
from rondo.api.resources import BACKFILLS, EVENTS, JOBS, PIPELINES, RUNS, SCHEDULED_JOBS, controller_of, key_of
from rondo.api.run import run_name
from rondo.controllers.context import Context
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.kube.api import Listing
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, NotFound
from rondo.runtime.cache import Cache
from tests.simulation.cluster import managed_fields
from tests.unit.kinds.scheduledjob.support import TEMPLATE, at, short

# Some of what the API server fills in.
DEFAULTS = {"timeZone": "UTC", "suspend": False, "catchUp": False, "maxConcurrent": 1, "concurrencyPolicy": "Queue"}


class Killed(Exception):
    pass


def task(name, *after, **fields):
    return {"name": name, "after": list(after), **fields}


def manifest(*tasks, name="p", **spec):
    spec = {"schedule": "0 * * * *", "jobTemplate": TEMPLATE, "tasks": list(tasks), **spec}
    return {
        "apiVersion": "rondo.dev/v1alpha1",
        "kind": "Pipeline",
        "metadata": {"name": name, "namespace": "default"},
        "spec": {field: value for field, value in spec.items() if value is not None},
    }


def merged(old, patch):
    if not isinstance(patch, dict):
        return patch
    old = old if isinstance(old, dict) else {}
    return {
        key: merged(old.get(key), patch[key]) if key in patch else old[key]
        for key in old | patch
        if patch.get(key, 0) is not None
    }


class Server:
    """Implements the operator's Api for one life of the operator."""

    def __init__(self, world):
        self.world, self.writes_left = world, None

    async def get(self, resource, key):
        self._check()
        return deepcopy(self.world.objects.get((resource, key)))

    async def list(self, resource, namespace, labels="", fields=""):
        self._check()
        labels, fields = (dict(term.split("=") for term in text.split(",") if term) for text in (labels, fields))
        found = [
            deepcopy(body)
            for (kind, key), body in self.world.objects.items()
            if kind == resource
            and fields.get("metadata.name") in (None, key.name)
            and labels.items() <= body["metadata"].get("labels", {}).items()
        ]
        return Listing(found, str(self.world.version))

    async def create(self, resource, body, *, dry_run=False):
        self._check()
        world = self.world
        if resource == EVENTS:
            world.events.append((body["involvedObject"]["name"], body["reason"], body["message"]))
            return body
        world.admit(resource, body)
        if (resource, key_of(body)) in world.objects:
            raise AlreadyExists(409, "it exists")
        world.dry_runs += dry_run
        return body if dry_run else self._write("create", resource, key_of(body), lambda: world.create(resource, body))

    async def put_status(self, resource, key, resource_version, status, _metadata):
        old = self._existing(resource, key, {"resourceVersion": resource_version})
        return self._write("status", resource, key, lambda: self.world.store(resource, old | {"status": status}))

    async def patch(self, resource, key, patch):
        new = merged(self._existing(resource, key, patch["metadata"]), patch)
        self.world.admit(resource, new)
        return self._write("patch", resource, key, lambda: self.world.store(resource, new))

    async def delete(self, resource, key, uid, *, foreground=False):
        if self.world.objects.get((resource, key), {}).get("metadata", {}).get("uid") == uid:
            self._write("delete", resource, key, lambda: self.world.remove(resource, key))

    def _existing(self, resource, key, expected):
        self._check()
        if (old := self.world.objects.get((resource, key))) is None:
            raise NotFound(404, "it has gone")
        if any(expected.get(field) not in (None, old["metadata"][field]) for field in ("uid", "resourceVersion")):
            raise Conflict(409, "it has changed")
        return old

    def _check(self):
        if self.writes_left == 0:
            raise Killed

    def _write(self, verb, resource, key, action):
        self._check()
        self.world.writes.append((verb, resource.kind, key.name))
        reply = action()
        if self.writes_left:
            self.writes_left -= 1
        self._check()
        return deepcopy(reply)


class World:
    def __init__(self, *tasks, seed=0, **spec):
        self.now, self.version, self.dry_runs, self.kills = at("00:30"), 1, 0, 0
        self.objects, self.writes, self.events, self.news = {}, [], [], []
        self.started, self.succeeded = [], []
        self.lagging = None  # the kind whose watch delivers nothing
        self.admit = lambda resource, body: None
        self.on_start = lambda name, planned: None
        self.random = random.Random(seed)
        self.restart()
        self.create(PIPELINES, manifest(*tasks, **spec))

    def restart(self):
        async def defer():
            pass

        self.lagging = None
        self.server, self.cache, self.queue, self.timers = Server(self), Cache(), {}, {}
        context = Context(self.server, self.cache, lambda: self.now, defer, Observer())
        self.dispatcher = Dispatcher(context, self.queue.setdefault)
        self.cache.listeners.append(self.dispatcher.changed)
        self.news = [(resource, key, body, self.version) for (resource, key), body in self.objects.items()]

    def create(self, resource, body):
        new = {"uid": f"uid-{self.version}", "generation": 1, "creationTimestamp": format_instant(self.now)}
        if resource == JOBS and SCHEDULED_JOB_LABEL in body["metadata"]["labels"]:
            name, planned = self._instance(body)
            self.on_start(name, planned)
            self.started.append(f"{name} {planned}")
        return self.store(resource, body | {"metadata": body["metadata"] | new, "status": {}})

    def store(self, resource, body):
        body, old = deepcopy(body), self.objects.get((resource, key_of(body)))
        if resource == SCHEDULED_JOBS:
            body["spec"] = DEFAULTS | body["spec"]
        if body == old:
            return old
        body["metadata"] |= managed_fields(old, body, format_instant(self.now))
        self.version += 1
        body["metadata"]["resourceVersion"] = str(self.version)
        body["metadata"]["generation"] += old is not None and old["spec"] != body["spec"]
        self.objects[resource, key_of(body)] = body
        self.news.append((resource, key_of(body), body, self.version))
        return body

    def remove(self, resource, key):
        uid = self.objects.pop((resource, key))["metadata"]["uid"]
        self.version += 1
        self.news.append((resource, key, None, self.version))
        for child in [child for child, body in self.objects.items() if (controller_of(body) or {}).get("uid") == uid]:
            self.remove(*child)

    async def settle(self, seconds=2):
        """Works until nothing is left to do within so many seconds."""
        end = self.now + seconds
        for _ in range(20_000):
            news = [each for each in self.news if each[0] != self.lagging]
            self.news = [each for each in self.news if each[0] == self.lagging]
            for resource, key, body, version in news:
                self.cache.put(resource, deepcopy(body)) if body else self.cache.remove(resource, key, version)
            if not self.queue:
                soonest = min(self.timers.values(), default=end + 1)
                if soonest > end:
                    self.now = end
                    return self
                self.now = max(self.now, -int(-soonest // 1))
                self.queue.update(dict.fromkeys(item for item, when in self.timers.items() if when <= self.now))
            await self._pass(self.random.choice(list(self.queue)))
        raise AssertionError("the operator does not come to rest")

    async def _pass(self, item):
        del self.queue[item]
        self.timers.pop(item, None)
        try:
            if (wake_at := await self.dispatcher.reconcile(item)) is not None:
                self.timers[item] = wake_at
        except ApiError:
            self.timers[item] = self.now + 1
        except Killed:
            self.kills += 1
            self.restart()

    async def until(self, clock):
        return await self.settle(at(clock) - self.now)

    async def finish(self, *names, failed=False):
        """Ends the running Jobs of these tasks."""
        for body in self.running():
            name, planned = self._instance(body)
            if name in names:
                ended = {"type": "Failed" if failed else "Complete", "status": "True", "reason": "BackoffLimitExceeded"}
                ended["lastTransitionTime"] = format_instant(self.now)
                self.store(JOBS, body | {"status": {"conditions": [ended]}})
                self.succeeded += [] if failed else [f"{name} {planned}"]
        await self.settle()

    async def finish_all(self):
        await self.settle()
        while running := self.running():
            await self.finish(*(self._instance(body)[0] for body in running))

    def running(self):
        return [body for (resource, _), body in self.objects.items() if resource == JOBS and not body["status"]]

    def _instance(self, job):
        annotations = job["metadata"]["annotations"]
        planned = parse_instant(annotations[PLANNED_TIME_ANNOTATION])
        when = (
            f"manual@{format_instant(planned)[11:19]}"
            if annotations[TRIGGER_ANNOTATION] == "manual"
            else short(planned)
        )
        return job["metadata"]["labels"][SCHEDULED_JOB_LABEL].removeprefix("p-"), when

    def patch(self, resource, name, patch):
        self.store(resource, merged(self.objects[resource, Key("default", name)], patch))

    def edit(self, *tasks, **spec):
        self.patch(PIPELINES, "p", {"spec": spec | ({"tasks": list(tasks)} if tasks else {})})

    def annotate(self, resource, name, **annotations):
        named = {f"rondo.dev/{key.replace('_', '-')}": value for key, value in annotations.items()}
        self.patch(resource, name, {"metadata": {"annotations": named}})

    def job(self, name):
        return self.objects.get((SCHEDULED_JOBS, Key("default", f"p-{name}")))

    def run(self, name):
        """By its name, or by the clock time of a planned one."""
        return self.objects.get((RUNS, Key("default", run_name("p", at(name)) if ":" in name else name)))

    def runs(self):
        return [body for (resource, _), body in self.objects.items() if resource == RUNS]

    def manual_runs(self):
        return [body for body in self.runs() if body["status"].get("trigger") == "manual"]

    def entry(self, run, task):
        return next(each for each in run["status"]["tasks"] if each["name"] == task)

    def phase(self, name):
        return self.run(name)["status"].get("phase")

    def create_run(self, name, **spec):
        self.create(RUNS, {"metadata": {"namespace": "default", "name": name}, "spec": {"pipeline": "p", **spec}})

    def backfill(self, tasks, start, end=None, **spec):
        span = {"from": format_instant(at(start)), "to": format_instant(at(end) if end else at(start) + 60)}
        for name in tasks:
            metadata = {"namespace": "default", "name": f"{name}-{self.version}"}
            self.create(BACKFILLS, {"metadata": metadata, "spec": {"scheduledJob": f"p-{name}", **span, **spec}})

    def job_writes(self):
        return [(verb, name) for verb, kind, name in self.writes if kind == "ScheduledJob" and verb != "status"]

    @property
    def status(self):
        return self.objects[PIPELINES, Key("default", "p")]["status"]

    def condition(self, type_):
        found = next((each for each in self.status["conditions"] if each["type"] == type_), None)
        return found and (found["status"], found["reason"], found["message"])
