"""What there is to say of a Pipeline's run as a whole, beside what its tasks say."""

from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.api.run import Ending
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.times import local, span


def run_words(runs: PipelineRuns, run: RunView, lacks_turn: bool) -> Finding:
    tally = ("a manual run: " if run.manual else "") + run.tally
    if lacks_turn:
        return Finding(Reason.EARLIER_RUN, f"{tally}; it waits for its turn")
    if (stored := run.stored) is None:
        return Finding("", tally)
    status, seconds = stored.status, runs.pipeline.spec.run_timeout_seconds
    if run.manual and not status.tasks:
        return Finding(status.reason or "", status.message or "the operator has not processed it yet")
    if stored.ending:
        why = "been cancelled" if stored.ending == Ending.CANCEL else "timed out"
        return Finding(
            Reason.RUN_ENDING, f"{tally}; it has {why}, and ends once its tasks have stopped and its teardowns have run"
        )
    if status.reason in (Reason.RUN_TIMEOUT, Reason.CANCELLED_BY_USER):
        return Finding(status.reason, f"{tally}; {status.message}")
    if seconds and status.opened_at is not None:
        deadline = local(status.opened_at + seconds, runs.zone)
        return Finding("", f"{tally}; it times out at {deadline}, {span(seconds)} after it got its turn")
    return Finding("", tally)
