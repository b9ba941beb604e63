"""A job starts nothing beside what a deleted job of the same name has left running."""

from rondo.api.conditions import Finding
from rondo.kinds.scheduledjob.admission.situation import Lane, Situation
from rondo.workloads.instances.predecessors import still_running


def predecessor(situation: Situation, _: Lane) -> Finding | None:
    return still_running(situation.job, situation.children) if situation.children else None
