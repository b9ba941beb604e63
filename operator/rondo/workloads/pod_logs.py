"""What a reader of logs needs to know of pods: whose they are, their order, and which containers have output."""

from collections.abc import Iterable

from rondo.api.base import Json, format_instant
from rondo.api.names import ATTEMPT_ANNOTATION, PLANNED_TIME_ANNOTATION, TRIGGER_ANNOTATION
from rondo.api.resources import controller_of
from rondo.api.scheduledjob_status import Trigger


def container_names(pod: Json) -> list[str]:
    return [each["name"] for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])]


def started_containers(pod: Json) -> dict[str, str]:
    """Names and IDs. A container that is restarted in its pod gets another ID."""
    statuses = (*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ()))
    return {each["name"]: each["containerID"] for each in statuses if each.get("containerID")}


def created_at(pod: Json) -> str:
    return str(pod["metadata"]["creationTimestamp"])


def oldest_first(pods: Iterable[Json]) -> list[Json]:
    # Within a second, a ContinuousJob's pods are in the order of the number that ends their names.
    return sorted(pods, key=lambda pod: (created_at(pod), len(pod["metadata"]["name"]), pod["metadata"]["name"]))


def of_last_owner(pods: list[Json]) -> list[Json]:
    return [pod for pod in pods if controller_of(pod) == controller_of(pods[-1])]


def is_for_instance(pod: Json, planned: int, trigger: Trigger | None, origin: str | None) -> bool:
    annotations = pod["metadata"].get("annotations", {})
    if annotations.get(PLANNED_TIME_ANNOTATION) != format_instant(planned):
        return False
    if trigger == Trigger.MANUAL:
        return bool(annotations.get(ATTEMPT_ANNOTATION) == origin)
    return bool(annotations.get(TRIGGER_ANNOTATION) != Trigger.MANUAL)
