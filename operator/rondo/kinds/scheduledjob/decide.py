"""One pass over a ScheduledJob, as the list of its steps: no I/O, no clock, and bounded work."""

from collections.abc import Sequence
from dataclasses import replace

from rondo.api.backfill import Backfill
from rondo.api.conditions import SETTLING_SECONDS, Finding
from rondo.api.limits import MAX_INSTANCES
from rondo.api.names import Key
from rondo.api.scheduledjob_status import StoredHistory
from rondo.kinds.healthy import with_health
from rondo.kinds.readiness import readiness
from rondo.kinds.scheduledjob.admission.gate import Gate
from rondo.kinds.scheduledjob.admission.situation import LIVE, Lane, Situation
from rondo.kinds.scheduledjob.changes import RecordFirst, Wake
from rondo.kinds.scheduledjob.dependencies.upstreams import Links
from rondo.kinds.scheduledjob.health import assess_scheduled_job
from rondo.kinds.scheduledjob.history import lifetime_of
from rondo.kinds.scheduledjob.inheritance import inherit_runs, inherited_history
from rondo.kinds.scheduledjob.journal import Journal
from rondo.kinds.scheduledjob.own_reruns import own_backfills
from rondo.kinds.scheduledjob.runs.order_waits import foretold_until, with_wait_foretold
from rondo.kinds.scheduledjob.runs.results import make_room, without_shown
from rondo.kinds.scheduledjob.snapshot import Decision, Snapshot
from rondo.kinds.scheduledjob.spec_checks import lifetime_problem, spec_problem
from rondo.kinds.scheduledjob.state import JobState, first_history
from rondo.kinds.scheduledjob.status import compose
from rondo.kinds.scheduledjob.steps.accept_backfills import accept_backfills, close_ledgers
from rondo.kinds.scheduledjob.steps.advance_schedule import advance_schedule, announce_catch_up
from rondo.kinds.scheduledjob.steps.answer_request import answer_request
from rondo.kinds.scheduledjob.steps.carry_out import carry_out
from rondo.kinds.scheduledjob.steps.check_references import check_references
from rondo.kinds.scheduledjob.steps.check_template import check_template
from rondo.kinds.scheduledjob.steps.claim_turns import claim_turns
from rondo.kinds.scheduledjob.steps.clean_up import clean_up
from rondo.kinds.scheduledjob.steps.follow_calendar import follow_calendar
from rondo.kinds.scheduledjob.steps.follow_child_runs import follow_child_runs, follow_ended_child_runs
from rondo.kinds.scheduledjob.steps.follow_items import follow_items, put_off_until
from rondo.kinds.scheduledjob.steps.follow_jobs import adopt_jobs, follow_jobs, release_jobs
from rondo.kinds.scheduledjob.steps.follow_runs import (
    end_with_runs,
    join_manual_runs,
    skip_with_runs,
    withdraw_from_manual_runs,
)
from rondo.kinds.scheduledjob.steps.mark_stale import follow_previous, inherit_staleness, read_revisions
from rondo.kinds.scheduledjob.steps.mend_stale import report_stale, rerun_stale
from rondo.kinds.scheduledjob.steps.note_parameters import note_parameters
from rondo.kinds.scheduledjob.steps.record_edit import record_edit
from rondo.kinds.scheduledjob.steps.record_suspension import record_suspension
from rondo.kinds.scheduledjob.steps.report_awaited_marks import report_awaited_marks
from rondo.kinds.scheduledjob.steps.report_backfill import report_backfill
from rondo.kinds.scheduledjob.steps.report_backlog import report_backlog
from rondo.kinds.scheduledjob.steps.report_conditions import report_lateness, report_readiness
from rondo.kinds.scheduledjob.steps.report_troubles import report_troubles
from rondo.kinds.scheduledjob.steps.review_retries import hand_retries_to_reruns, report_retries, review_retries
from rondo.kinds.scheduledjob.steps.start_in_two_steps import (
    discard_leftovers,
    held_starts,
    let_held_jobs_run,
    without_leftovers,
)
from rondo.kinds.scheduledjob.steps.start_items import start_items
from rondo.kinds.scheduledjob.steps.steer_child_runs import release_child_runs, start_child_runs
from rondo.kinds.scheduledjob.steps.take_run_now import take_run_now
from rondo.workloads.instances.questions import Inquiry, Topic


def decide(snapshot: Snapshot, now: float) -> Decision:
    children, leftovers = without_leftovers(snapshot.job, snapshot.children, snapshot.created)
    snapshot = replace(snapshot, children=children) if leftovers else snapshot
    job, orders, inquiry = snapshot.job, snapshot.orders, Inquiry(snapshot.answers)
    if (mistake := spec_problem(job.spec)) and not job.status.history:
        return _not_begun(snapshot, now, stall=mistake)
    stored_history = job.status.history or _first_history(snapshot, int(now), inquiry)
    if isinstance(stored_history, Finding):
        return _not_begun(snapshot, now, problem=stored_history)
    if (too_long := lifetime_problem(job.spec, stored_history)) and not job.status.history:
        return _not_begun(snapshot, now, stall=too_long)
    # After a mistake, the last valid schedule and lifetime go on planning. Their instances are counted, not started.
    start, end = lifetime_of(job.spec, stored_history.created_at or 0)
    if too_long:
        mistake, start = mistake or too_long, stored_history.settled_from or stored_history.created_at or 0
    journal = Journal(JobState.of(job, stored_history, (start, end), now)._replace(stall=mistake), snapshot, inquiry)
    run, decision, ancestry = journal.run, journal.decision, snapshot.ancestry()

    # What has happened comes first, so that every later step sees true outcomes and free slots.
    run(inherit_runs, snapshot.source)
    run(discard_leftovers, leftovers)
    run(adopt_jobs, children)
    run(note_parameters, children)
    is_current = not snapshot.awaits_its_spec(now)
    if is_current and snapshot.child_runs:
        run(follow_child_runs, snapshot.child_runs, inquiry)
        run(follow_ended_child_runs, snapshot.child_runs, orders)
    elif is_current:
        run(follow_jobs, children, inquiry)
        run(follow_items, children, orders.siblings, inquiry)
    _release(journal, snapshot, inquiry)
    run(close_ledgers, snapshot.backfills)
    run(read_revisions, ancestry)
    snapshot = _with_own_backfill(snapshot, journal.state)

    # Then what people ask for and have edited, so that nothing starts against their wish.
    if is_current:
        run(answer_request, snapshot, inquiry)
        run(take_run_now)
    run(record_suspension)
    if not mistake:
        run(record_edit, snapshot.calendar)
        if journal.state.stored_history.schedules[-1].calendar:
            run(follow_calendar, snapshot.calendar)
        run(check_template, snapshot.refusal, orders, inquiry)
    if is_current and not mistake:
        run(accept_backfills, snapshot.backfills)
    if is_current and orders.siblings:
        run(end_with_runs, orders.siblings)
    if orders.siblings and not orders.hold:
        run(withdraw_from_manual_runs, orders)
        run(join_manual_runs, orders)
    run(hand_retries_to_reruns, snapshot.backfills)
    run(review_retries)
    run(follow_previous)
    snapshot = _with_own_backfill(snapshot, journal.state)
    links = snapshot.links(journal.state.stored_history, ancestry)
    run(check_references, snapshot, links)

    # Then what may start: the items of what has begun, and then live work before Backfills.
    if is_current:
        run(start_items, snapshot)
    if snapshot.offer and (taken := sum(each.takes_slot for each in decision.handouts)):
        snapshot = replace(snapshot, offer=snapshot.offer._replace(free=snapshot.offer.free - taken))
    due = list(_own(journal.state, journal.state.history().unsettled(int(now), MAX_INSTANCES)))
    run(announce_catch_up, due)
    run(skip_with_runs, orders, due)
    unskipped = journal.state.outcomes.lacking(due) if decision.ended else due
    _start_live(journal, _gate(journal.state, snapshot, links), unskipped, inquiry)
    if journal.state.ledgers:
        _start_backfills(journal, _gate(journal.state, snapshot, links), snapshot.backfills, inquiry)
    unfinished = journal.state.outcomes.lacking(due) if decision.ended else due
    run(inherit_staleness, ancestry)
    run(rerun_stale, ancestry)
    run(advance_schedule, due, unfinished, is_planning=not mistake)
    if snapshot.child_runs and not orders.hold:
        run(start_child_runs, snapshot.child_runs, orders.siblings, snapshot.refusal)
    _release(journal, snapshot, inquiry)
    if snapshot.two_step_start:
        decision.starts = held_starts(journal.state, decision.starts)
    run(let_held_jobs_run, children, decision.starts)
    run(clean_up, children)
    if orders.siblings:
        run(make_room, orders.siblings)

    # Last, what to tell about it all.
    run(report_readiness, snapshot.refusal)
    run(report_lateness, unfinished)
    run(report_stale, ancestry)
    run(report_troubles, snapshot.refusal, orders)
    status, losses = compose(journal.state, unfinished[0] if unfinished else int(now))
    status, reassess_at = with_health(assess_scheduled_job, job, with_wait_foretold(job, status), now)
    if not decision.events and (save_at := foretold_until(job, status, now)):
        status, reassess_at = job.status, min(save_at, reassess_at or save_at)
    if job.spec.task and orders.siblings:
        status = without_shown(status, job.status, job.spec.task.name, orders.siblings)
    if status.active and not decision.pod_deletes and (save_at := put_off_until(job.status, status, now)):
        status, reassess_at = job.status, min(save_at, reassess_at or save_at)
    if losses:
        reassess_at = now  # the reports above still count the instances that a full history has just dropped
    if reassess_at:
        journal.apply(Wake(reassess_at))
    decision.events += losses
    return replace(decision, status=status, questions=frozenset(inquiry.open), sample=inquiry.sample)


def _release(journal: Journal, snapshot: Snapshot, inquiry: Inquiry) -> None:
    if snapshot.child_runs:
        journal.run(release_child_runs, snapshot.child_runs, inquiry)
    else:
        journal.run(release_jobs, snapshot.children)


def _first_history(snapshot: Snapshot, now: int, inquiry: Inquiry) -> StoredHistory | Finding:
    job = snapshot.job
    if job.spec.history_from is None:
        return first_history(job, now, snapshot.calendar)
    if snapshot.orders.hold:
        return snapshot.orders.hold
    # The copy is made once, so its source is read live.
    inquiry.ask(Topic.UPSTREAM, Key(job.metadata.namespace, job.spec.history_from))
    return inherited_history(job, snapshot.source, now)


def _with_own_backfill(snapshot: Snapshot, state: JobState) -> Snapshot:
    known = {each.metadata.uid for each in snapshot.backfills}
    new = own_backfills(state.job, [each.stored for each in state.ledgers if each.stored.uid not in known])
    return replace(snapshot, backfills=[*snapshot.backfills, *new]) if new else snapshot


def _own(state: JobState, times: Sequence[int]) -> Sequence[int]:
    """A task that its Pipeline is removing has only some of its planned times."""
    task = state.spec.task
    return list(filter(task.belongs_to, times)) if task and task.removal else times


def _gate(state: JobState, snapshot: Snapshot, links: Links) -> Gate:
    refusal, children, seen = snapshot.refusal, snapshot.children, state.stored_history.seen_through
    situation = Situation(
        state.job, state.history(), links, state.second, seen, state.stall, refusal, children, snapshot.offer
    )
    return Gate(situation._replace(orders=snapshot.orders), snapshot.memory)


def _start_live(journal: Journal, gate: Gate, due: list[int], inquiry: Inquiry) -> None:
    claimed = gate.situation.history.claimed.among(due)
    _start(journal, gate, LIVE, [planned for planned in due if planned not in claimed] if claimed else due, inquiry)
    journal.decision.memory = gate.memory(LIVE)


def _start_backfills(journal: Journal, gate: Gate, backfills: Sequence[Backfill], inquiry: Inquiry) -> None:
    by_uid = {each.metadata.uid: each for each in backfills}
    lanes = [Lane.of(by_uid[ledger.stored.uid]) for ledger in journal.state.ledgers]
    until = min(journal.state.second, journal.state.timeline.known_before - 1)
    for index, lane in enumerate(lanes):
        _start(journal, gate, lane, _own(journal.state, journal.state.ledgers[index].due(until)), inquiry)
    journal.decision.memory = {**journal.decision.memory, **gate.memory(*lanes)}


def _start(journal: Journal, gate: Gate, lane: Lane, due: Sequence[int], inquiry: Inquiry) -> None:
    admission = gate.admit(lane, due, journal.state.active)
    if journal.saves_lag and journal.decision.finished_jobs and admission.ruling.start:
        journal.apply(RecordFirst())
    journal.run(carry_out, gate, lane, admission, inquiry)
    report = report_backfill if lane.backfill else report_backlog
    for step in (claim_turns, report_retries, report, report_awaited_marks):
        journal.run(step, gate, lane, admission)


def _not_begun(
    snapshot: Snapshot, now: float, stall: Finding | None = None, problem: Finding | None = None
) -> Decision:
    job, created_at, wake_at = snapshot.job, snapshot.job.metadata.creation_timestamp, None
    conditions, events = readiness(job, now, stall, problem)
    if problem and now < (until := (created_at or 0) + SETTLING_SECONDS):
        # A rename takes a few steps, so a new job that waits for its history is no trouble in its first minute.
        unknown = conditions[0].model_copy(update={"status": "Unknown", "last_transition_time": created_at})
        conditions, events, wake_at = (unknown,), [], until
    told = {"observed_generation": job.metadata.generation, "conditions": conditions, "summary": conditions[0].message}
    status, _ = with_health(assess_scheduled_job, job, job.with_status(waiting_count=0, **told).status, now)
    return Decision(status=status, events=list(events), wake_at=wake_at)
