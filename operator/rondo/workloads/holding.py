"""How a child is created so that it runs nothing until a second request releases it.

A Job is suspended, a pod has a scheduling gate, and a task's job has only the annotation, for which it is passed over.
"""

from rondo.api.base import Json
from rondo.api.names import API_VERSION, HELD_ANNOTATION
from rondo.api.resources import JOBS, PODS, SCHEDULED_JOBS, Resource, controller_of

KUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_GATE = {"name": HELD_ANNOTATION}


def held(resource: Resource, body: Json, ticket: str) -> Json:
    """Unchanged for a Job that another is to resume, and for a pod that names its node, which may have no gate."""
    metadata, spec = body["metadata"], body["spec"]
    if resource == JOBS:
        if spec.get("suspend") or KUEUE_LABEL in metadata["labels"]:
            return body
        spec = {**spec, "suspend": True}
    elif resource == PODS:
        if spec.get("nodeName"):
            return body
        spec = {**spec, "schedulingGates": [*(spec.get("schedulingGates") or ()), _GATE]}
    annotations = {**metadata.get("annotations", {}), HELD_ANNOTATION: ticket}
    return {**body, "metadata": {**metadata, "annotations": annotations}, "spec": spec}


def unheld_job(job: Json) -> Json:
    annotations = {name: value for name, value in job["metadata"]["annotations"].items() if name != HELD_ANNOTATION}
    return {"metadata": {**job["metadata"], "annotations": annotations}, "spec": {**job["spec"], "suspend": False}}


def ticket_of(body: Json) -> str | None:
    ticket: str | None = (body["metadata"].get("annotations") or {}).get(HELD_ANNOTATION)
    return ticket


def is_of_instance(body: Json) -> bool:
    """Such a Job is released by its ScheduledJob's passes, once its start is on record."""
    return (controller_of(body) or {}).get("kind") == SCHEDULED_JOBS.kind


def is_unreleased(resource: Resource, body: Json) -> bool:
    """Whether this is a held pod, notice's Job or task's job. To the reconcilers, it does not exist."""
    if ticket_of(body) is None or is_of_instance(body) or (controller_of(body) or {}).get("apiVersion") != API_VERSION:
        return False
    if resource == PODS:
        return _GATE in body["spec"].get("schedulingGates", ())
    return resource == SCHEDULED_JOBS or bool(body["spec"].get("suspend"))


def with_ticket(body: Json, ticket: str | None) -> Json:
    """With these preconditions, a patch that comes late touches neither a namesake nor what has changed since."""
    metadata = {field: body["metadata"][field] for field in ("uid", "resourceVersion")}
    return {"metadata": {**metadata, "annotations": {HELD_ANNOTATION: ticket}}}


def release(resource: Resource, body: Json) -> Json:
    patch = with_ticket(body, None)
    if resource == PODS:
        gates = [gate for gate in body["spec"].get("schedulingGates", ()) if gate != _GATE]
        return patch | {"spec": {"schedulingGates": gates or None}}
    # Kueue adds its label at admission in a namespace with a default queue, and then it resumes the Job itself.
    if resource == JOBS and KUEUE_LABEL not in body["metadata"].get("labels", {}):
        return patch | {"spec": {"suspend": False}}
    return patch
