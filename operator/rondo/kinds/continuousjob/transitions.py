"""The steps of the state machine: each takes a status to the next, and notes the Events that the step deserves."""

import math

from rondo.api.conditions import Event
from rondo.api.continuousjob import CRASH_LOOP_FAILURES, AttemptEnding, ContinuousJob, EndedRun, RunOutcome
from rondo.api.reasons import Reason
from rondo.kinds.continuousjob.backoff import retry_delay, run_delay
from rondo.workloads.continuous.child import Identity, template_digest

RECENT_RUNS = 10

# Status holds whole seconds, so only the second after next is sure to be a full second away.
_RUN_SPACING = 2


class Machine:
    """A status in the making. It lives for one decision."""

    def __init__(self, job: ContinuousJob, now: float) -> None:
        self.owner, self.spec, self.now = job.metadata, job.spec, now
        self.template = template_digest(job)
        self.stored = self.status = job.status
        self.events: list[Event] = []
        self.ended_attempts: list[RunOutcome] = []
        self.alarms: list[float] = []

    def update(self, **changes: object) -> None:
        self.status = self.status.model_copy(update=changes)

    def wake_at(self, when: float | None) -> None:
        if when is not None and when > self.now:
            self.alarms.append(when)

    @property
    def in_run(self) -> bool:
        return self.status.run_started_at is not None

    @property
    def at_rest(self) -> bool:
        """Suspended, with no run to finish or to begin."""
        return self.spec.suspend and not self.in_run and not self.status.one_off_requested

    def begin_attempt(self, pod_name: str, identity: Identity, created_at: int) -> None:
        """Record a pod that exists."""
        if not self.in_run or identity.run != self.status.run:
            self.update(run_started_at=min(created_at, int(self.now)), retries=0, one_off=identity.one_off)
        self.update(
            pod_name=pod_name,
            pod_template=identity.template,
            run=identity.run,
            attempt=identity.attempt,
            pending_since=created_at,
            stopping=None,
            one_off_requested=self.status.one_off_requested and not identity.one_off,
        )
        self.drop_delay()
        message = f"Run {identity.run}, attempt {identity.attempt}: created pod {pod_name}"
        self.events.append(Event(Reason.STARTED, message))

    def become_healthy(self) -> None:
        self.update(retries=0, consecutive_failures=0)
        seconds = self.spec.backoff.healthy_after_seconds
        message = f"Pod {self.status.pod_name} has run for {seconds}s: the backoff is reset"
        self.events.append(Event(Reason.HEALTHY, message))

    def pronounce(self, verdict: AttemptEnding) -> None:
        """Fix how the attempt ends, whatever its pod does while it is being stopped."""
        self.update(stopping=verdict)
        if verdict.outcome is RunOutcome.FAILED:
            times = (verdict.time, *self.status.recent_failure_times)[:CRASH_LOOP_FAILURES]
            self.update(last_failure=verdict, recent_failure_times=times)
            attempt = f"Run {self.status.run}, attempt {self.status.attempt}, pod {verdict.pod_name}"
            self.events.append(Event(Reason.ATTEMPT_FAILED, f"{attempt}: {verdict.describe()}", warning=True))

    def cancel(self, reason: Reason, message: str) -> None:
        """Cancel whatever is under way: a pod, the wait between two attempts, or the wait between two runs."""
        pod_name = self.status.pod_name
        verdict = AttemptEnding(
            outcome=RunOutcome.CANCELLED, reason=reason, message=message, pod_name=pod_name, time=int(self.now)
        )
        if pod_name:
            self.pronounce(verdict)
        elif self.in_run:
            self._end_run(verdict)
        else:
            self.drop_delay()

    def end_attempt(self) -> None:
        """Count the verdict on a pod that has ended or is gone."""
        verdict = self.status.stopping
        assert verdict is not None
        self.ended_attempts.append(verdict.outcome)
        self.update(pod_name=None, stopping=None, pending_since=None)
        if verdict.outcome is RunOutcome.FAILED and self.status.retries < self.spec.task_retry.limit:
            self.update(retries=self.status.retries + 1)
            self._delay(retry_delay(self.spec, self.status.retries))
        else:
            self._end_run(verdict)

    def drop_delay(self) -> None:
        self.update(backoff_seconds=0, next_start_time=None)

    def sit_out_delay(self) -> bool:
        """Whether the next pod has to wait. If so, status says until when."""
        start, seconds = self.status.next_start_time, self.status.backoff_seconds
        if start is not None and seconds:
            # The cap may have been lowered, or the clock set back, since the delay began.
            capped = min(seconds, self.spec.backoff.max_seconds)
            start, seconds = min(start - (seconds - capped), math.ceil(self.now) + capped), capped
        if start is None or start <= self.now or not seconds:
            start, seconds = self._spaced_start(), 0
        self.update(next_start_time=start, backoff_seconds=seconds)
        self.wake_at(start)
        return start is not None

    def _spaced_start(self) -> int | None:
        if self.in_run or not self.status.recent_runs:
            return None
        last = self.status.recent_runs[0].started_at
        return last + _RUN_SPACING if last <= self.now < last + _RUN_SPACING else None

    def _end_run(self, verdict: AttemptEnding) -> None:
        status = self.status
        started_at = int(self.now) if status.run_started_at is None else status.run_started_at
        ended = EndedRun(**dict(verdict), run=status.run, attempts=status.attempt, started_at=started_at)
        earlier = [run for run in status.recent_runs if run.run != ended.run]
        self.update(recent_runs=(ended, *earlier[: RECENT_RUNS - 1]), run_started_at=None, retries=0, one_off=False)
        self.drop_delay()
        if verdict.outcome is RunOutcome.SUCCEEDED:
            self.update(consecutive_failures=0)
        elif verdict.outcome is RunOutcome.CANCELLED:
            self.events.append(Event(Reason.RUN_CANCELLED, f"Run {ended.run}: {verdict.describe()}"))
        else:
            self._fail_run()

    def _fail_run(self) -> None:
        failures = self.status.consecutive_failures + 1
        self.update(consecutive_failures=failures)
        message = f"Run {self.status.run} failed, which makes {failures} in a row"
        if (delay := run_delay(self.spec, failures)) and not self.spec.suspend:
            self._delay(delay)
            message += f": backing off for {delay}s"
        self.events.append(Event(Reason.RUN_FAILED, message, warning=True))

    def _delay(self, seconds: int) -> None:
        # From the operator's clock, not the container's end: a node whose clock is behind must not cancel the wait.
        self.update(backoff_seconds=seconds, next_start_time=math.ceil(self.now) + seconds)
