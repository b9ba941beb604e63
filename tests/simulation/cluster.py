"""The API server and the garbage collector. A stored object is never changed in place."""

import asyncio
from collections import defaultdict
from typing import NamedTuple

from rondo.api.base import format_instant
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    EVENTS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    PODS,
    POOLS,
    RUNS,
    SCHEDULED_JOBS,
    controller_of,
    key_of,
)
from rondo.kube.api import Listing
from rondo.kube.errors import AlreadyExists, Conflict, Invalid, NotFound

KINDS = (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS, JOBS, PODS, POOLS, NOTIFIERS, PIPELINES, RUNS, CALENDARS)
MISSPELT_FIELD = "restartPolicyy"
USER = "user"
COMMAND = "rondo rerun"
DENIED = 'Error creating: pods is forbidden: serviceaccount "absent" not found'


class Pass(NamedTuple):
    """The pass that a write comes from, and the least that it can have known."""

    started: float
    version: int  # the cluster's, when the pass began
    watched: int  # how far the watches of Rondo's own kinds had come by then
    late: bool = False  # the write landed after its pass was over, or after another leader had begun to list


class Write(NamedTuple):
    resource: object
    key: object
    old: dict | None
    new: dict | None
    version: int
    by: Pass | str | None  # an operator's pass, USER, COMMAND, or None for Kubernetes itself


def ended(pod):
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def exit_code_of(pod):
    return pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"]


def is_gated(pod):
    return bool(pod["spec"].get("schedulingGates"))


def deleting(body):
    return "deletionTimestamp" in body["metadata"]


def condition_of(body, type_):
    return next((one for one in body["status"].get("conditions", ()) if one["type"] == type_), {})


def result_of(job):
    return next((condition["type"] for condition in job["status"].get("conditions", ())), None)


def is_taken(pod):
    return deleting(pod) or bool(condition_of(pod, "DisruptionTarget"))


def is_expired(job):
    return job["spec"].get("activeDeadlineSeconds") == 1


def uid_of(body):
    return body["metadata"]["uid"]


def _merged(old, patch):
    if not (isinstance(old, dict) and isinstance(patch, dict)):
        return patch
    changed = {name: _merged(old.get(name, {}), value) for name, value in patch.items()}
    return {name: value for name, value in (old | changed).items() if value is not None}


def managed_fields(old, new, time):
    """As if one manager wrote the spec, and another the status."""
    entries = {one["manager"]: one for one in (old["metadata"].get("managedFields", ()) if old else ())}
    if old is None or old["spec"] != new["spec"]:
        entries["author"] = {"manager": "author", "time": time, "fieldsV1": {"f:spec": {}}}
    if old and old["status"] != new["status"]:
        entries["rondo"] = {"manager": "rondo", "time": time, "subresource": "status"}
    return {"managedFields": list(entries.values())}


class Cluster:
    def __init__(self, rng):
        self.version = 1
        self.objects = {resource: {} for resource in KINDS}
        self.listeners = []
        self.pod_refusals = {}  # by Job: its latest Event
        self.met_quota = set()  # the Jobs whose pods a quota has refused
        self._rng = rng
        self._loop = asyncio.get_running_loop()
        self._present = {}
        self._told = defaultdict(list)

    def stamp(self, ahead=0):
        return format_instant(int(self._loop.time()) + ahead)

    def get(self, resource, key):
        return self.objects[resource].get(key)

    def by_uid(self, uid):
        return self.get(*self._present[uid]) if uid in self._present else None

    def list(self, resource, namespace=None, labels="", fields=""):
        labels, fields = (dict(term.split("=") for term in text.split(",") if term) for text in (labels, fields))
        if resource == EVENTS:
            return Listing(self._events(fields), str(self.version))
        items = [
            body
            for key, body in sorted(self.objects[resource].items())
            if namespace in (None, key.namespace)
            and fields.get("metadata.name") in (None, key.name)
            and labels.items() <= body["metadata"].get("labels", {}).items()
        ]
        return Listing(items, str(self.version))

    def tell(self, about, kind, reason, message, **where):
        """Events are kept for ever here, so an eviction of a running pod always leaves evidence."""
        involved = {"kind": kind, "name": about["metadata"]["name"], "uid": uid_of(about), **where}
        event = {"involvedObject": involved, "reason": reason, "message": message, "lastTimestamp": self.stamp()}
        for index in (involved["uid"], involved["name"], reason):
            self._told[index].append(event)

    def _events(self, fields):
        uid = fields.get("involvedObject.uid")
        told = self._told.get(uid or fields.get("involvedObject.name") or fields["reason"], [])
        if uid not in self.pod_refusals or not (job := self.by_uid(uid)):
            return told
        since = job["metadata"]["creationTimestamp"]
        return [*told, {"reason": "FailedCreate", "message": self.pod_refusals[uid], "lastTimestamp": since}]

    def create(self, resource, body, by=None, dry_run=False):
        if resource == EVENTS:
            return body
        key = key_of(body)
        if resource in (JOBS, PODS) and MISSPELT_FIELD in body["spec"].get("template", body)["spec"]:
            raise Invalid(400, f'strict decoding error: unknown field "{MISSPELT_FIELD}"')
        if self.get(resource, key):
            raise AlreadyExists(409, f"{key} already exists")
        if dry_run:
            return body
        uid = f"uid-{self.version + 1}"
        self._present[uid] = resource, key
        metadata = body["metadata"] | {"uid": uid, "generation": 1, "creationTimestamp": self.stamp()}
        status = {"phase": "Pending"} if resource == PODS else {}
        if resource == PODS and is_gated(body):
            status["conditions"] = [{"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}]
        owner = controller_of(body)
        if owner and (not (found := self.by_uid(owner["uid"])) or deleting(found)):
            self._soon(self._collect, owner["uid"])
        return self._commit(resource, key, {"metadata": metadata, "spec": body["spec"], "status": status}, by)

    def update(self, resource, key, by=None, *, metadata=None, spec=None, status=None):
        """Replace the spec or the status, or merge into the metadata. As in Kubernetes, no change is no write."""
        old = self.get(resource, key)
        new = {
            "metadata": old["metadata"] | (metadata or {}),
            "spec": old["spec"] if spec is None else spec,
            "status": old["status"] if status is None else status,
        }
        if new == old:
            return old
        if new["spec"] != old["spec"] or deleting(new) != deleting(old):
            new["metadata"]["generation"] += 1
        if resource in (PIPELINES, SCHEDULED_JOBS):
            new["metadata"] |= managed_fields(old, new, self.stamp())
        return self._commit(resource, key, new, by)

    def put_status(self, resource, key, version, status, by):
        if self._existing(resource, key)["metadata"]["resourceVersion"] != version:
            raise Conflict(409, f"{key} has been modified")
        return self.update(resource, key, by, status=status)

    def patch(self, resource, key, patch, by):
        old = self._existing(resource, key)
        if patch["metadata"]["uid"] != uid_of(old):
            raise Conflict(409, f"{key} has another UID")
        if patch["metadata"].get("resourceVersion") not in (None, old["metadata"]["resourceVersion"]):
            raise Conflict(409, f"{key} has been modified")
        new = _merged(old, patch)
        return self.update(resource, key, by, metadata=new["metadata"], spec=new["spec"])

    def delete(self, resource, key, uid, by=None, foreground=False):
        body = self.get(resource, key)
        if body is None or uid_of(body) != uid or deleting(body):
            return
        if resource == PODS and not (ended(body) or is_gated(body)):
            self.update(
                resource, key, by, metadata={"deletionTimestamp": self.stamp(30), "deletionGracePeriodSeconds": 30}
            )
        elif foreground:
            self.update(resource, key, by, metadata={"deletionTimestamp": self.stamp()})
            self._soon(self._collect, uid)
        else:
            self.remove(resource, key, by)

    def remove(self, resource, key, by=None):
        body = self.get(resource, key)
        del self._present[uid_of(body)]
        self._commit(resource, key, None, by)
        if resource != PODS:
            self._soon(self._collect, uid_of(body))
        if (owner := controller_of(body)) and (found := self.by_uid(owner["uid"])) and deleting(found):
            self._soon(self._collect, owner["uid"])

    def _collect(self, uid):
        """Delete the dependents of an owner that has gone or is going, and the owner once it has none."""
        dependents = [
            (resource, key, uid_of(body))
            for resource in (JOBS, PODS, RUNS, BACKFILLS)
            for key, body in self.objects[resource].items()
            if (owner := controller_of(body)) and owner["uid"] == uid
        ]
        going = self.by_uid(uid) is not None
        for dependent in dependents:
            self.delete(*dependent, foreground=going)
        if going and not dependents:
            self.remove(*self._present[uid])

    def _existing(self, resource, key):
        if (body := self.get(resource, key)) is None:
            raise NotFound(404, f"{key} not found")
        return body

    def _soon(self, action, *arguments):
        self._loop.call_later(self._rng.choice((0.02, 0.1, 0.5, 5)), action, *arguments)

    def _commit(self, resource, key, new, by):
        self.version += 1
        old = self.objects[resource].pop(key, None)
        if new is not None:
            new["metadata"]["resourceVersion"] = str(self.version)
            self.objects[resource][key] = new
        write = Write(resource, key, old, new, self.version, by)
        for listener in self.listeners:
            listener(write)
        return new
