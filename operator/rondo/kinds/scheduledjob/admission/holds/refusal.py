"""No Job can be created while the spec has a mistake, or Kubernetes has just refused one."""

from rondo.api.conditions import Finding
from rondo.kinds.scheduledjob.admission.situation import Lane, Situation


def refusal(situation: Situation, _: Lane) -> Finding | None:
    return situation.stall or situation.refusal
