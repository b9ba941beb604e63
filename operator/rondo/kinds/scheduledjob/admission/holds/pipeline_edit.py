"""A task starts nothing until its Pipeline has confirmed that the job's spec is the latest."""

from rondo.api.conditions import Finding
from rondo.kinds.scheduledjob.admission.situation import Lane, Situation


def pipeline_edit(situation: Situation, _: Lane) -> Finding | None:
    return situation.orders.hold
