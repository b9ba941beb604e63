"""One pass over a ScheduledJob, as the list of its steps: no I/O, no clock, and bounded work."""

from dataclasses import replace

from rondo.api.backfill import Backfill
from rondo.api.conditions import Finding
from rondo.api.limits import MAX_INSTANCES
from rondo.api.names import Key
from rondo.api.scheduledjob_status import StoredHistory
from rondo.kinds.healthy import with_health
from rondo.kinds.readiness import readiness
from rondo.kinds.scheduledjob.admission.gate import Gate
from rondo.kinds.scheduledjob.admission.situation import LIVE, Lane, Situation
from rondo.kinds.scheduledjob.dependencies.backlog import Memory
from rondo.kinds.scheduledjob.dependencies.upstreams import Links, links_of
from rondo.kinds.scheduledjob.health import assess_scheduled_job
from rondo.kinds.scheduledjob.history import lifetime_of
from rondo.kinds.scheduledjob.inheritance import inherit_runs, inherited_history, while_settling
from rondo.kinds.scheduledjob.journal import Journal
from rondo.kinds.scheduledjob.runs.results import without_shown
from rondo.kinds.scheduledjob.snapshot import Decision, Snapshot
from rondo.kinds.scheduledjob.spec_checks import lifetime_problem, spec_problem
from rondo.kinds.scheduledjob.state import JobState, first_history
from rondo.kinds.scheduledjob.status import compose
from rondo.kinds.scheduledjob.steps.accept_backfills import accept_backfills, close_ledgers
from rondo.kinds.scheduledjob.steps.advance_schedule import advance_schedule, announce_catch_up
from rondo.kinds.scheduledjob.steps.answer_request import answer_request
from rondo.kinds.scheduledjob.steps.carry_out import carry_out
from rondo.kinds.scheduledjob.steps.check_pool import check_pool
from rondo.kinds.scheduledjob.steps.check_template import check_template
from rondo.kinds.scheduledjob.steps.check_upstreams import check_upstreams
from rondo.kinds.scheduledjob.steps.claim_turns import claim_turns
from rondo.kinds.scheduledjob.steps.clean_up import clean_up
from rondo.kinds.scheduledjob.steps.follow_calendar import check_calendar, follow_calendar
from rondo.kinds.scheduledjob.steps.follow_jobs import adopt_jobs, follow_jobs, release_jobs
from rondo.kinds.scheduledjob.steps.follow_pipeline import awaits_its_spec, follow_pipeline
from rondo.kinds.scheduledjob.steps.follow_runs import (
    end_with_runs,
    join_manual_runs,
    skip_with_runs,
    withdraw_from_manual_runs,
)
from rondo.kinds.scheduledjob.steps.note_parameters import note_parameters
from rondo.kinds.scheduledjob.steps.record_edit import record_edit
from rondo.kinds.scheduledjob.steps.record_suspension import record_suspension
from rondo.kinds.scheduledjob.steps.report_awaited_marks import report_awaited_marks
from rondo.kinds.scheduledjob.steps.report_backfill import report_backfill
from rondo.kinds.scheduledjob.steps.report_backlog import report_backlog
from rondo.kinds.scheduledjob.steps.report_lateness import report_lateness
from rondo.kinds.scheduledjob.steps.report_readiness import report_readiness
from rondo.kinds.scheduledjob.steps.report_retries import report_retries
from rondo.kinds.scheduledjob.steps.report_troubles import report_troubles
from rondo.kinds.scheduledjob.steps.review_retries import hand_retries_to_reruns, review_retries
from rondo.kinds.scheduledjob.steps.start_in_two_steps import (
    discard_leftovers,
    held_starts,
    let_held_jobs_run,
    without_leftovers,
)
from rondo.kinds.scheduledjob.steps.take_run_now import take_run_now
from rondo.workloads.instances.questions import Inquiry, Topic


def decide(snapshot: Snapshot, now: float) -> Decision:
    children, leftovers = without_leftovers(snapshot.job, snapshot.children, snapshot.created)
    snapshot = replace(snapshot, children=children) if leftovers else snapshot
    job, orders, inquiry = snapshot.job, snapshot.orders, Inquiry(snapshot.answers)
    if (mistake := spec_problem(job.spec)) and not job.status.history:
        return _not_begun(snapshot, now, stall=mistake)
    history = job.status.history or _first_history(snapshot, int(now), inquiry)
    if isinstance(history, Finding):
        return _not_begun(snapshot, now, problem=history)
    if (too_long := lifetime_problem(job.spec, history)) and not job.status.history:
        return _not_begun(snapshot, now, stall=too_long)
    # After a mistake, the last valid schedule and lifetime go on planning. Their instances are counted, not started.
    start, end = lifetime_of(job.spec, history.created_at or 0)
    if too_long:
        mistake, start = mistake or too_long, history.settled_from or history.created_at or 0
    journal = Journal(
        JobState.of(job, history, (start, end), now)._replace(stall=mistake), children, inquiry, orders.runs
    )
    run = journal.run

    # What has happened comes first, so that every later step sees true outcomes and free slots.
    run(inherit_runs, snapshot.source)
    run(discard_leftovers, leftovers)
    run(adopt_jobs, children)
    run(note_parameters, children)
    is_current = not awaits_its_spec(job, orders, now)
    if is_current:
        run(follow_jobs, children, inquiry)
    run(release_jobs, children)
    run(close_ledgers, snapshot.backfills)

    # Then what people ask for and have edited, so that nothing starts against their wish.
    if is_current:
        run(answer_request, snapshot, inquiry)
        run(take_run_now)
    run(record_suspension)
    if not mistake:
        run(record_edit, snapshot.calendar)
        if journal.state.history.schedules[-1].calendar:
            run(follow_calendar, snapshot.calendar)
        run(check_template, snapshot.refusal, inquiry)
    if is_current and not mistake:
        run(accept_backfills, snapshot.backfills)
    if is_current and orders.siblings:
        run(end_with_runs, orders.siblings)
    if orders.siblings and not orders.hold:
        run(withdraw_from_manual_runs, orders)
        run(join_manual_runs, orders)
    run(hand_retries_to_reruns)
    run(review_retries)
    links = links_of(
        job, journal.state.history, snapshot.upstreams, snapshot.cycle, snapshot.continuous, siblings=orders.siblings
    )
    links = Links(hold=orders.hold) if orders.hold else links
    run(check_pool, snapshot.offer)
    if job.spec.calendar:
        run(check_calendar)
    run(check_upstreams, snapshot.upstreams, links)
    run(follow_pipeline, orders)

    # Then what may start: live work before Backfills.
    due = journal.state.record().unsettled(int(now), MAX_INSTANCES)
    if job.spec.task and job.spec.task.removal:
        due = list(filter(job.spec.task.belongs_to, due))
    run(announce_catch_up, due)
    run(skip_with_runs, orders, due)
    unskipped = journal.state.outcomes.lacking(due) if journal.ended else due
    memory = _start_live(journal, _gate(journal, snapshot, links), unskipped, inquiry)
    if journal.state.ledgers:
        backfills = {each.metadata.uid: each for each in snapshot.backfills}
        memory = {**memory, **_start_backfills(journal, _gate(journal, snapshot, links), backfills, inquiry)}
    unfinished = journal.state.outcomes.lacking(due) if journal.ended else due
    run(advance_schedule, due, unfinished, is_planning=not mistake)
    run(release_jobs, children)
    starts = held_starts(journal.state, journal.starts) if snapshot.two_step_start else journal.starts
    run(let_held_jobs_run, children, starts)
    run(clean_up, children)

    # Last, what to tell about it all.
    run(report_readiness, snapshot.refusal)
    run(report_lateness, unfinished)
    run(report_troubles, snapshot.refusal, orders)
    status, losses = compose(journal.state, unfinished[0] if unfinished else int(now))
    status, reassess_at = with_health(assess_scheduled_job, job, status, now)
    if job.spec.task and orders.siblings:
        status = without_shown(status, job.status, job.spec.task.name, orders.siblings, orders.runs)
    if losses:
        reassess_at = now  # the reports above still count the instances that a full history has just dropped
    return Decision(
        questions=frozenset(inquiry.open),
        sample=inquiry.sample,
        starts=starts,
        status=status,
        stops=journal.stops,
        deletes=journal.deletes,
        events=[*journal.events, *losses],
        ended=journal.ended,
        wake_at=min([*journal.wakes, *filter(None, [reassess_at])], default=None),
        memory=memory,
        finished_jobs=journal.finished_jobs,
        claims=journal.claims,
        resumes=journal.resumes,
        expiries=journal.expiries,
        turns_wanted=journal.turns_wanted,
    )


def _first_history(snapshot: Snapshot, now: int, inquiry: Inquiry) -> StoredHistory | Finding:
    job = snapshot.job
    if job.spec.history_from is None:
        return first_history(job, now, snapshot.calendar)
    if snapshot.orders.hold:
        return snapshot.orders.hold
    # The copy is made once, so its source is read live.
    inquiry.ask(Topic.UPSTREAM, Key(job.metadata.namespace, job.spec.history_from))
    return inherited_history(job, snapshot.source, now)


def _gate(journal: Journal, snapshot: Snapshot, links: Links) -> Gate:
    state, refusal, children = journal.state, snapshot.refusal, snapshot.children
    seen = state.history.seen_through
    situation = Situation(
        state.job, state.record(), links, state.second, seen, state.stall, refusal, children, snapshot.offer
    )
    return Gate(situation._replace(orders=snapshot.orders), snapshot.memory)


def _start_live(journal: Journal, gate: Gate, due: list[int], inquiry: Inquiry) -> Memory:
    claimed = gate.situation.record.claimed.among(due)
    unclaimed = [planned for planned in due if planned not in claimed] if claimed else due
    admission = gate.admit(LIVE, unclaimed, journal.state.active)
    journal.run(carry_out, gate, LIVE, admission, inquiry)
    journal.run(claim_turns, gate, LIVE, admission)
    journal.run(report_retries, gate, LIVE, admission)
    journal.run(report_backlog, gate, admission)
    journal.run(report_awaited_marks, gate, LIVE, admission.backlog)
    return gate.memory(LIVE)


def _start_backfills(journal: Journal, gate: Gate, backfills: dict[str, Backfill], inquiry: Inquiry) -> Memory:
    lanes = [Lane.of(backfills[ledger.stored.uid]) for ledger in journal.state.ledgers]
    until = min(journal.state.second, journal.state.timeline.known_before - 1)
    for index, lane in enumerate(lanes):
        due, task = journal.state.ledgers[index].due(until), journal.state.spec.task
        due = list(filter(task.belongs_to, due)) if task and task.removal else due
        admission = gate.admit(lane, due, journal.state.active)
        journal.run(carry_out, gate, lane, admission, inquiry)
        journal.run(claim_turns, gate, lane, admission)
        journal.run(report_retries, gate, lane, admission)
        journal.run(report_backfill, gate, lane, admission, index)
        journal.run(report_awaited_marks, gate, lane, admission.backlog)
    return gate.memory(*lanes)


def _not_begun(
    snapshot: Snapshot, now: float, stall: Finding | None = None, problem: Finding | None = None
) -> Decision:
    job = snapshot.job
    conditions, events = readiness(job, now, stall, problem)
    wake_at = None
    if problem and (settling := while_settling(job, conditions[0], now)):
        (conditions, wake_at), events = settling, []
    told = {"observed_generation": job.metadata.generation, "conditions": conditions, "summary": conditions[0].message}
    status, _ = with_health(assess_scheduled_job, job, job.status.model_copy(update=told), now)
    return Decision(frozenset(), None, (), status, (), (), events, {}, wake_at, {})
