"""The kinds that Rondo reads and writes, and where the API serves them."""

import sys
from typing import NamedTuple

from rondo.api.base import Json, ObjectMeta, parse_instant
from rondo.api.names import API_VERSION, CONTINUOUS_JOB_LABEL, NOTIFIER_LABEL, SCHEDULED_JOB_LABEL, Key


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str


class Column(NamedTuple):
    """A column of `kubectl get`; a wide one shows only with `-o wide`."""

    name: str
    json_path: str
    type: str = "string"
    wide: bool = False


def condition_column(type_: str) -> Column:
    return Column(type_, f'.status.conditions[?(@.type=="{type_}")].status')


SCHEDULED_JOBS = Resource(API_VERSION, "ScheduledJob", "scheduledjobs")
CONTINUOUS_JOBS = Resource(API_VERSION, "ContinuousJob", "continuousjobs")
BACKFILLS = Resource(API_VERSION, "Backfill", "backfills")
NOTIFIERS = Resource(API_VERSION, "Notifier", "notifiers")
POOLS = Resource(API_VERSION, "Pool", "pools")
CALENDARS = Resource(API_VERSION, "Calendar", "calendars")
PIPELINES = Resource(API_VERSION, "Pipeline", "pipelines")
RUNS = Resource(API_VERSION, "Run", "runs")
OWN_KINDS = (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS, NOTIFIERS, POOLS, PIPELINES, CALENDARS, RUNS)
JOBS = Resource("batch/v1", "Job", "jobs")
CRON_JOBS = Resource("batch/v1", "CronJob", "cronjobs")
PODS = Resource("v1", "Pod", "pods")
NAMESPACES = Resource("v1", "Namespace", "namespaces")
EVENTS = Resource("v1", "Event", "events")
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases")


# The label that names the owner of a Job or a pod.
OWNER_LABELS = {SCHEDULED_JOBS: SCHEDULED_JOB_LABEL, CONTINUOUS_JOBS: CONTINUOUS_JOB_LABEL, NOTIFIERS: NOTIFIER_LABEL}


def key_of(body: Json) -> Key:
    # Thousands of keys name one namespace.
    return Key(sys.intern(body["metadata"]["namespace"]), body["metadata"]["name"])


def created_at(body: Json) -> int:
    return parse_instant(body["metadata"]["creationTimestamp"])


def controller_of(body: Json) -> Json | None:
    """The reference to the owner that controls an object."""
    return next((owner for owner in body["metadata"].get("ownerReferences", ()) if owner.get("controller")), None)


def owner_reference(resource: Resource, owner: ObjectMeta) -> Json:
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "name": owner.name,
        "uid": owner.uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }
