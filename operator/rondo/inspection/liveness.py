"""Signs that no operator is working on an object. Few users may read its Lease, and a Lease proves less."""

from collections.abc import Iterable

from rondo.api.base import Json, parse_instant
from rondo.api.scheduledjob_status import State
from rondo.inspection.times import span

_FINISHED = ("Complete", "Failed")


def neglect(body: Json, now: float, patience: float, jobs: Iterable[Json] = ()) -> str | None:
    """What the operator should have done more than `patience` seconds ago. `jobs` are a ScheduledJob's Jobs."""
    metadata, status = body["metadata"], body.get("status") or {}
    conditions = {each.get("type") for each in status.get("conditions") or () if each.get("status") == "True"}
    duties: list[tuple[str | None, str]] = []
    if status.get("observedGeneration", -1) != metadata.get("generation"):
        writes = [each.get("time", "") for each in metadata.get("managedFields", ())]
        duties.append((max([metadata["creationTimestamp"], *writes]), "taken in its spec"))
    elif "Ready" in conditions and "Blocked" not in conditions:
        duties.append((status.get("nextScheduleTime"), "acted on its planned time"))
        duties.append((status.get("nextStartTime"), "started its next pod"))
    running = {each.get("job") for each in status.get("active") or () if each.get("state") == State.RUNNING}
    for job in jobs:
        for each in job.get("status", {}).get("conditions") or ():
            if job["metadata"]["name"] in running and each["type"] in _FINISHED and each["status"] == "True":
                duties.append((each.get("lastTransitionTime"), "recorded the end of its Job"))
    for since, duty in duties:
        if since and (waited := int(now) - parse_instant(since)) > patience:
            return f"{metadata['name']}: the operator has not {duty} for {span(waited)}"
    return None
