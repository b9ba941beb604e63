"""Which finished Jobs the history limits keep. The operator deletes by this rule, and `rondo logs` explains by it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from rondo.api.scheduledjob import ScheduledJobSpec
from rondo.api.scheduledjob_status import Instance, Trigger
from rondo.history.outcomes import Outcome, Outcomes
from rondo.workloads.instances.children import Try

UNREPAIRED_SECONDS = 7 * 86400
_MOST_UNREPAIRED = 10
_LAST_TRIES = 4

_InstanceId = tuple[int, str | None]


class Finished(NamedTuple):
    at: int
    run: Try
    trigger: Trigger
    has_failed: bool


class Kept(NamedTuple):
    runs: Collection[Try]
    until: int | None  # when the first of those that are kept beyond the limit gets too old


def kept(
    finished: Iterable[Finished], spec: ScheduledJobSpec, outcomes: Outcomes, active: Iterable[Instance], now: float
) -> Kept:
    newest_first = sorted(finished, key=lambda job: (job.at, job.run.planned, job.run.try_number), reverse=True)
    successes = [job for job in newest_first if not job.has_failed]
    runs = {job.run for job in successes[: spec.successful_jobs_history_limit]}
    if not (limit := spec.failed_jobs_history_limit):
        return Kept(runs, None)

    tries: dict[_InstanceId, list[Finished]] = defaultdict(list)
    for job in newest_first:
        if job.has_failed:
            tries[_instance(job.run, job.trigger)].append(job)
    under_way = {_instance(Try.of(each), each.trigger) for each in active}
    older = [jobs for instance, jobs in list(tries.items())[limit:] if instance not in under_way]
    recent = [jobs for jobs in older if now < jobs[0].at + UNREPAIRED_SECONDS]
    spared = [jobs for jobs in recent if _is_unrepaired(jobs[0], outcomes, successes)][:_MOST_UNREPAIRED]
    for jobs in (*list(tries.values())[:limit], *(tries[each] for each in under_way & tries.keys()), *spared):
        runs |= {job.run for job in (*jobs[:_LAST_TRIES], jobs[-1])}
    return Kept(runs, min((jobs[0].at + UNREPAIRED_SECONDS for jobs in spared), default=None))


def _instance(run: Try, trigger: Trigger) -> _InstanceId:
    """A rerun is more tries of the same instance."""
    return run.planned, run.origin if trigger == Trigger.MANUAL else None


def _is_unrepaired(failure: Finished, outcomes: Outcomes, successes: Sequence[Finished]) -> bool:
    if failure.trigger != Trigger.MANUAL:
        return outcomes.at(failure.run.planned) == Outcome.FAILED
    # A manual run has no outcome, and the next one stands for its rerun.
    return not any(job.trigger == Trigger.MANUAL and job.at >= failure.at for job in successes)
