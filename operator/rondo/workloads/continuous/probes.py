"""Tells a task that the kubelet killed for a failed probe from one that ended by itself.

A program that handles SIGTERM exits 0 either way, and the pod's status then looks the same. Only the kubelet's Events
differ: it records `Killing` just before it signals a container, and never for one that has already exited.
"""

import re
from collections.abc import Sequence

from rondo.api.base import Json
from rondo.api.conditions import Finding, clip
from rondo.api.continuousjob import ContinuousJob
from rondo.api.reasons import Reason
from rondo.workloads.continuous import child
from rondo.workloads.pods import Exit, Pod, Terminated

EVENT_DELAY_SECONDS = 5
"""How long after a task's end its Events may still arrive. The kubelet sends them apart from the pod's status."""

# Not anchored, since the kubelet puts a prefix before the message of Events that it has combined.
_PROBE_FAILED = re.compile(r"(Liveness|Startup) probe failed:?(.*)", re.DOTALL)
_KILLED_FOR = re.compile(r"failed (liveness|startup) probe")


def needs_events(job: ContinuousJob, pod: Pod) -> bool:
    """Whether a task with a probe has ended, in a pod of this job that has no verdict yet."""
    owner, status = job.metadata, job.status
    is_current = pod.metadata.name == status.pod_name and not status.stopping
    if not child.is_owned(pod, owner) or not (is_current or child.number_of(pod, owner) > status.pod_counter):
        return False
    probed = (each for each in pod.spec.containers if (each.liveness_probe, each.startup_probe) != (None, None))
    return not pod.deleting and any(each.name in pod.ends for each in probed)


def first_kill(pod: Pod, events: Sequence[Json]) -> tuple[Exit, Finding] | None:
    """Call once a deletion, an eviction and a deadline are ruled out: the kubelet kills for those too."""
    for name, end in sorted(pod.ends.items(), key=lambda each: each[1].finished_at or 0):
        if cause := _cause(pod, name, end, events):
            return Exit(name, end), cause
    return None


def in_doubt_until(pod: Pod, events: Sequence[Json], now: float) -> int | None:
    """Until when a `Killing` may be on its way for a task that has exited 0."""
    if pod.failure() or first_kill(pod, events):
        return None
    ends = (end.finished_at or 0 for name, end in pod.ends.items() if _is_suspect(name, events))
    # The bound on the other side keeps a node whose clock is ahead from holding the job up.
    return max((end + EVENT_DELAY_SECONDS for end in ends if abs(now - end) < EVENT_DELAY_SECONDS), default=None)


def _is_suspect(task: str, events: Sequence[Json]) -> bool:
    """Its probe has failed before, or the kubelet is so far behind that even its start is not recorded."""
    return bool(_probe_failures(task, events)) or not _messages(task, "Started", events)


def _cause(pod: Pod, task: str, end: Terminated, events: Sequence[Json]) -> Finding | None:
    killings = _messages(task, "Killing", events)
    named = _KILLED_FOR.search(" ".join(killings))
    # With no other task left running, the kubelet stops the whole pod and says only "Stopping container". An eviction
    # begins with the same words, and shows for what it is only when the pod has ended.
    if not named and not (killings and pod.ended):
        return None
    failures = _probe_failures(task, events)
    # The liveness probe runs only once the startup probe has passed.
    probe = named[1] if named else next((each for each in ("liveness", "startup") if each in failures), None)
    exited = f"and exited with code {end.exit_code}"
    if probe is None:
        return Finding(Reason.STOPPED_BY_KUBELET, f"container {task} was stopped by the kubelet, {exited}")
    detail = f". The probe said: {clip(failures[probe], 200)}" if failures.get(probe) else ""
    message = f"container {task} was killed for failing its {probe} probe, {exited}{detail}"
    return Finding(Reason.LIVENESS_PROBE_FAILED if probe == "liveness" else Reason.STARTUP_PROBE_FAILED, message)


def _probe_failures(task: str, events: Sequence[Json]) -> dict[str, str]:
    """The last output of each probe that has failed."""
    matches = map(_PROBE_FAILED.search, _messages(task, "Unhealthy", events))
    return {match[1].lower(): match[2].strip() for match in matches if match}


def _messages(task: str, reason: str, events: Sequence[Json]) -> list[str]:
    path = f"spec.containers{{{task}}}"
    its_own = (event for event in events if event["involvedObject"].get("fieldPath") == path)
    return [event.get("message", "") for event in its_own if event.get("reason") == reason]
