"""How soon a change of a Job or pod needs a pass. Most are steps of a healthy run, which one pass can take together."""

from enum import Enum, auto

from rondo.api.base import Json
from rondo.api.names import ITEMS_ANNOTATION
from rondo.workloads.jobs import Job
from rondo.workloads.pod_logs import item_of
from rondo.workloads.pods import ORDINARY_WAITS


class Urgency(Enum):
    NEVER = auto()
    SOON = auto()
    NOW = auto()


def of_job_change(before: Json | None, job: Json | None) -> Urgency:
    if before is None or job is None or "deletionTimestamp" in job["metadata"] or job["spec"].get("suspend"):
        return Urgency.NOW
    if _but_for_its_version(job) == _but_for_its_version(before) and job["status"].get("active"):
        return Urgency.NEVER  # such as its count of ready pods, which is not cached
    has_news = (job["status"].get("failed") and ITEMS_ANNOTATION not in job["metadata"].get("annotations", ())) or any(
        each["status"] == "True" for each in job["status"].get("conditions", ())
    )
    return Urgency.NOW if has_news else Urgency.SOON


def has_just_ended(before: Json | None, job: Json | None) -> bool:
    return bool(before and job and job["status"].get("conditions") and Job(job).finished and not Job(before).finished)


def of_pod_change(before: Json | None, pod: Json | None) -> Urgency:
    if before and before["status"].get("phase") == "Succeeded":
        return Urgency.NEVER  # it is being cleaned up
    if not (pod and _is_doing_well(pod)):
        return Urgency.NOW
    # An item counts as running from when it is handed out, so only its trouble and its end are news.
    is_item = item_of(pod) is not None and before and _is_doing_well(before, but="SchedulingGated")
    has_exited = any("terminated" in each.get("state", ()) for each in _containers(pod))
    return Urgency.NEVER if is_item and not has_exited else Urgency.SOON


def is_running(pod: Json) -> bool:
    """With every container of its work."""
    states = [each.get("state", ()) for each in pod["status"].get("containerStatuses", ())]
    return pod["status"].get("phase") == "Running" and bool(states) and all("running" in each for each in states)


def _but_for_its_version(job: Json) -> Json:
    return job | {"metadata": job["metadata"] | {"resourceVersion": None}}


def _is_doing_well(pod: Json, but: str = "") -> bool:
    status, phase = pod["status"], pod["status"].get("phase", "Pending")
    if "deletionTimestamp" in pod["metadata"] or phase not in ("Pending", "Running", "Succeeded"):
        return False
    unmet = (each for each in status.get("conditions", ()) if each["status"] == "False" and each.get("reason") != but)
    if any(each["type"] == "PodScheduled" for each in unmet):
        return False
    return not any(each.get("lastState") or _is_in_trouble(each.get("state", {})) for each in _containers(pod))


def _containers(pod: Json) -> list[Json]:
    return [*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ())]


def _is_in_trouble(state: Json) -> bool:
    waits_for = state.get("waiting", {}).get("reason", "")
    return waits_for not in ORDINARY_WAITS or bool(state.get("terminated", {}).get("exitCode"))
