"""When a Pipeline needs a person: when one of its tasks does."""

from rondo.api.conditions import Finding, clip
from rondo.api.limits import MAX_MESSAGE_BYTES
from rondo.api.pipeline import Pipeline
from rondo.errors import count
from rondo.kinds.trouble import Assessment


def assess_pipeline(pipeline: Pipeline, now: float) -> Assessment:
    task = pipeline.status.unhealthy
    if task is None:
        return Assessment()
    others = f" (and {count(task.others, 'other')})" if task.others else ""
    # The task's message ends in the next command, which must survive.
    cause, run, command = task.message.rpartition(" Run: ")
    room = max(MAX_MESSAGE_BYTES - len(f"{run}{command}".encode()), 100)
    return Assessment(Finding(task.reason, clip(f"task {task.name}{others}: {cause}", room) + run + command))
