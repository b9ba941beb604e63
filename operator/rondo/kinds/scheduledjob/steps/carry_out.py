"""Does what the Gate has ruled for one lane: ends the instances that will never run, and starts those that may."""

from collections.abc import Iterator, Mapping

from rondo.api.conditions import Finding
from rondo.api.pool import Claim
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Instance, State, Trigger
from rondo.kinds.scheduledjob.admission.condition import outside_a_run, values_read
from rondo.kinds.scheduledjob.admission.gate import Admission, Gate
from rondo.kinds.scheduledjob.admission.situation import Lane
from rondo.kinds.scheduledjob.changes import (
    Ended,
    HistoryChange,
    RecordFirst,
    RunBegan,
    RunEnded,
    Start,
    TimesEnded,
    Wake,
    ended,
    started,
)
from rondo.kinds.scheduledjob.dependencies.verdicts import Verdict, may_leave_out
from rondo.kinds.scheduledjob.item_batches import batch_for
from rondo.kinds.scheduledjob.kept_parameters import unknown_values
from rondo.kinds.scheduledjob.retries import dropped, is_queued_retry, times_past_first_try
from rondo.kinds.scheduledjob.runs.parts import run_id_of
from rondo.kinds.scheduledjob.state import JobState
from rondo.kinds.scheduledjob.steps.note_parameters import noted, overrides_for
from rondo.workloads.instances.building import build_job
from rondo.workloads.instances.children import Try
from rondo.workloads.instances.questions import Inquiry, Topic


def carry_out(
    state: JobState, gate: Gate, lane: Lane, admission: Admission, inquiry: Inquiry
) -> Iterator[Ended | HistoryChange | Claim | Start | RunBegan | RecordFirst | Wake]:
    backlog, (starts, superseded, _, replaced), overdue, overdue_manual, next_deadline, *_ = admission
    spec, now = state.spec, state.second
    if overdue or overdue_manual:
        words = f"not started within startingDeadlineSeconds ({spec.starting_deadline_seconds})"
        late = Finding(Reason.DEADLINE_EXCEEDED, words)
        yield TimesEnded(overdue, State.SKIPPED, lambda _: late)
        yield from (ended(state.active[run], State.SKIPPED, late, now) for run in overdue_manual)
    if next_deadline is not None:
        yield Wake(next_deadline)
    retries = {run.planned: state.active[run] for run in admission.retries if run.origin == lane.origin}
    yield from _end_by_verdict(backlog.ended, retries, lane, now, inquiry)
    # An instance that has just ended changes the verdict on one that depends on its previous.
    if backlog.unjudged or backlog.ended or (overdue and spec.depends_on_previous):
        yield Wake(state.now)

    # Neither a start nor its displacing of others can be undone, so an upstream whose times it leaves out is read live.
    decisive = [run.planned for run in starts if run.origin == lane.origin]
    decisive += backlog.ready[-1:] if superseded or replaced else []
    for link in gate.backlog(lane).links if decisive else ():
        if any(may_leave_out(gate.situation.history, planned, link) for planned in decisive):
            inquiry.ask(Topic.UPSTREAM, link.key)

    # While the stored status has another run's retry of an instance, a new Job for it would pass for a late creation.
    new_times = (run.planned for run in starts if run not in state.active)
    follows_a_retry = bool(starts) and not times_past_first_try(state.job.status.active).isdisjoint(new_times)
    is_starting = not (superseded or replaced or follows_a_retry or state.unsaved)
    begun = [run.planned for run in starts if is_starting and run.origin == lane.origin]
    if values := overrides_for(state, lane, [*begun, *(backlog.ended if lane.backfill else ())]):
        yield noted(state, values)
    yield from (claim for run, claim in admission.pooling.claims.items() if not (is_starting and run in starts))
    if admission.pooling.lining_up:
        yield Wake(state.now)
    if superseded or replaced:
        passed = Finding(
            Reason.SUPERSEDED, f"a later instance was ready, and concurrencyPolicy is {spec.concurrency_policy}"
        )
        yield TimesEnded([planned for planned in superseded if planned not in retries], State.SKIPPED, lambda _: passed)
        for instance in (*filter(None, map(retries.get, superseded)), *(state.active[run] for run in replaced)):
            if is_queued_retry(instance):
                yield RunEnded(dropped(instance, passed.message, now))
            elif instance.state == State.RUNNING:
                yield ended(instance, State.CANCELLED, Finding(Reason.REPLACED, "a later instance replaced it"), now)
            else:
                yield ended(instance, State.SKIPPED, passed, now)
        yield RecordFirst()
    elif follows_a_retry:
        yield RecordFirst()
    elif is_starting:
        first_due = None if state.job.status.foretold_wait(now) else state.job.status.next_schedule_time
        for run in starts:
            queued = state.active.get(run)
            trigger = queued.trigger if queued else lane.trigger
            overrides = values.get(run.planned) if lane.backfill else queued.parameters if queued else None
            if lane.backfill and overrides is None:
                unknown = unknown_values(run.planned)
                lost = TimesEnded([run.planned], State.FAILED, unknown_values, lane.origin)
                yield from (RunEnded(dropped(queued, unknown.message, now)) if queued else lost, RecordFirst())
                continue
            read = values_read(spec, gate.situation.orders.siblings, run_id_of(run.planned, trigger, run.origin))
            if spec.task and len(read) < len(spec.task.sources):
                # It was asked for by itself, before an edit gave it inputs.
                refusal = outside_a_run(spec, overrides)
                yield from [ended(queued, State.CANCELLED, refusal, now)] if queued and refusal else []
                continue
            if spec.child_pipeline:
                yield RunBegan(run, trigger, now)  # its Run is created once that is saved
                continue
            batch = batch_for(state, lane, run, gate.situation.orders.siblings, overrides, read)
            if isinstance(batch, Finding):
                yield from (_without_job(run, queued, lane, batch, now), RecordFirst())
                continue
            if batch and not batch.texts:
                yield from (_with_nothing_to_remove(state, run, trigger), RecordFirst())
                continue
            on_time = trigger == Trigger.SCHEDULE and not queued and first_due is not None and run.planned >= first_due
            yield Start(
                build_job(state.job, state.timeline, run, trigger, overrides, read, batch),
                run.planned if on_time else None,
            )
            yield RunBegan(run, trigger, now, batch.before if batch else None)


def _without_job(run: Try, queued: Instance | None, lane: Lane, why: Finding, now: int) -> Ended:
    if queued:
        return ended(queued, State.FAILED, why, now)
    return TimesEnded([run.planned], State.FAILED, lambda _: why, lane.origin)


def _with_nothing_to_remove(state: JobState, run: Try, trigger: Trigger) -> RunEnded:
    """Any other task without items is skipped. A teardown must count as having run, or it would still be owed."""
    outputs = dict.fromkeys(state.spec.task.outputs if state.spec.task else (), "[]") or None
    begun = started(run, trigger, state.second, outputs=outputs)
    return ended(begun, State.SUCCEEDED, Finding(Reason.COMPLETED, "it had no items to remove"), state.second)


def _end_by_verdict(
    verdicts: Mapping[int, Verdict], retries: Mapping[int, Instance], lane: Lane, now: int, inquiry: Inquiry
) -> Iterator[Ended]:
    """Cancels or skips instances because of their upstreams, which are read live first."""
    groups: dict[tuple[State, str, str, bool], dict[int, Finding]] = {}
    for planned in sorted(verdicts):
        wait = verdicts[planned].waits[0]
        inquiry.ask(Topic.UPSTREAM, wait.upstream)
        if planned in retries:
            yield RunEnded(dropped(retries[planned], f"of {wait.finding.message}", now))
        else:
            group = wait.state, wait.reason, str(wait.upstream), verdicts[planned].no_work
            groups.setdefault(group, {})[planned] = wait.finding
    for (end, _, _, no_work), findings in groups.items():
        yield TimesEnded(list(findings), end, findings.__getitem__, lane.origin, no_work=no_work)
