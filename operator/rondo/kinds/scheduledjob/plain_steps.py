"""Most of what a task saves is a step of a run that goes well, which its Pipeline can take in a moment later."""

from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.scheduledjob.snapshot import Decision

_FOR_THE_PIPELINE = ("observed_generation", "conditions", "blocked", "stale", "backfills", "last_handled_request")


def is_plain_step(job: ScheduledJob, decision: Decision, is_followed: bool) -> bool:
    """The start of a scheduled instance, or its success if that does not end the run."""
    old, new, ended = job.status, decision.status, decision.finished_jobs
    if ended and not (is_followed and job.spec.task and not job.spec.task.teardown_of):
        return False
    return (
        bool(ended or new.running_count > old.running_count)
        and decision.ended.total() == len(ended)
        and all((each.trigger, each.state) == (Trigger.SCHEDULE, State.SUCCEEDED) for each in ended)
        and all((each.trigger, each.reason) == (Trigger.SCHEDULE, Reason.STARTED) for each in new.active)
        and all(getattr(old, name) == getattr(new, name) for name in _FOR_THE_PIPELINE)
    )
