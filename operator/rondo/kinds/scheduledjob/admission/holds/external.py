"""An external job starts nothing: its instances wait for a mark."""

from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.kinds.scheduledjob.admission.situation import Lane, Situation


def external(situation: Situation, _: Lane) -> Finding | None:
    if not situation.job.spec.external:
        return None
    return Finding(Reason.AWAITING_MARK, "waits until someone runs rondo mark-succeeded or rondo mark-failed")
