"""A job whose Pool does not exist has no slot to start into."""

from rondo.api.conditions import Finding
from rondo.api.pool import Offer
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJobSpec
from rondo.kinds.scheduledjob.admission.situation import Lane, Situation


def absent_pool(situation: Situation, _: Lane) -> Finding | None:
    return pool_problem(situation.job.spec, situation.offer)


def pool_problem(spec: ScheduledJobSpec, offer: Offer | None) -> Finding | None:
    if offer is None or offer.exists:
        return None
    return Finding(Reason.POOL_NOT_FOUND, f"spec.pool: there is no Pool {spec.pool}: create it, or fix the name")
