"""One bug for each invariant, to show that the oracle can see it broken.

Each is a wrapper around a public seam of the real code, so that the code behind the seam can be rearranged freely.
Each has a scenario so small that most seeds meet it, since any change to the code changes what a seed does.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from rondo.api.backfill import Backfill
from rondo.api.dependency import Require
from rondo.api.names import RUN_NOW_ANNOTATION
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS, PODS, controller_of
from rondo.api.scheduledjob_status import Request
from rondo.controllers import backfill_index, clearances, continuousjob, notifier, reconcilers, scheduledjob
from rondo.controllers.child_runs import ChildRunKeeper
from rondo.controllers.context import Context
from rondo.controllers.slots import Slots
from rondo.controllers.two_steps import TwoSteps
from rondo.kinds.backfill import plan
from rondo.kinds.run import decide as runs
from rondo.kinds.run import requests as run_requests
from rondo.kinds.run.turns import Yields
from rondo.kinds.scheduledjob.admission.approval import Objection
from rondo.kinds.scheduledjob.kept_parameters import Keeper
from rondo.kinds.scheduledjob.runs import parts
from rondo.kinds.scheduledjob.steps import answer_request, check_references, follow_calendar, mark_stale
from rondo.kube.errors import Unreachable
from rondo.kube.fence import Fence
from rondo.planning.replanning import calendar_source
from rondo.planning.run_order import Cause, RunOrder, Stage, Step, TaskVerdict
from rondo.planning.working_days import WorkingDays
from rondo.runtime import cached_fields
from rondo.runtime.cache import Cache
from rondo.workloads.instances.items.tally import ItemState, ItemTally
from tests.simulation.cluster import result_of, uid_of
from tests.simulation.small_scenarios import (
    A_CHAIN,
    A_FLAKY_JOB,
    A_RETRIED_JOB,
    A_TOLD_JOB,
    APPROVED_MANUAL_RUNS,
    APPROVED_RUNS,
    BEHIND,
    HANDS_ON_A_VALUE,
    LATE_WRITES,
    ON_WORKING_DAYS,
    QUIET,
    READS_AN_HOUR,
    REPLACED_IN_A_POOL,
    REPLACED_JOBS,
    RETRY,
    SLOW_EDITS,
    WAITS_FOR_A_LATER_RUN,
    edits,
    job,
    reads,
    runs_of,
)
from tests.simulation.standby import Standby
from tests.simulation.world import simulate

BUGS = {}


class Bug(NamedTuple):
    invariant: str
    owner: object
    attribute: str
    wrapper: Callable
    ticks: int
    fixed: dict  # its scenario

    def simulate(self, seed):
        real = getattr(self.owner, self.attribute)
        with patch.object(self.owner, self.attribute, lambda *given, **named: self.wrapper(real, *given, **named)):
            return simulate(seed, self.ticks, **self.fixed)


def breaks(invariant, owner, attribute, scenario=None, ticks=6, **fixed):
    def register(wrapper):
        BUGS[wrapper.__name__] = Bug(invariant, owner, attribute, wrapper, ticks, QUIET | (scenario or {}) | fixed)

    return register


def _with(model, **changes):
    return model.model_copy(update=changes)


def _given_spec(snapshot, **changes):
    return replace(snapshot, job=_with(snapshot.job, spec=_with(snapshot.job.spec, **changes)))


def _given_status(snapshot, **changes):
    return replace(snapshot, job=_with(snapshot.job, status=_with(snapshot.job.status, **changes)))


def _writing(decision, **changes):
    return replace(decision, status=_with(decision.status, **changes))


@breaks("lost", reconcilers.DependencyGraph, "dependents", A_CHAIN)
def an_upstream_wakes_no_dependent(real, graph, key):
    return ()


@breaks("outcome", Cache, "children", A_FLAKY_JOB)
def a_failed_job_counts_as_succeeded(real, cache, resource, owner):
    complete = {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}
    return [body | complete if resource == JOBS and result_of(body) else body for body in real(cache, resource, owner)]


@breaks("outcome", Context, "refresh_children", REPLACED_JOBS, lags=(300,), slow_pod_rate=0)
async def the_cache_is_trusted_about_jobs(real, context, resource, owner):
    return context.cache.children(resource, owner)


@breaks("twice", Context, "create", chances={"lost reply": 0.3})
async def an_unanswered_create_is_repeated_under_another_name(real, context, resource, body):
    try:
        return await real(context, resource, body)
    except Unreachable:
        renamed = body["metadata"] | {"name": body["metadata"]["name"] + "-again"}
        return await real(context, resource, body | {"metadata": renamed})


@breaks("twice", Standby, "catch_up", LATE_WRITES, 12, has_standby=True, chances={}, timed_faults=["crash at rest"])
async def a_standby_trusts_its_cache(real, standby):
    return None


@breaks("held", scheduledjob, "decide", LATE_WRITES, two_step_start=True)
def every_held_job_is_resumed(real, snapshot, now):
    return replace(real(snapshot, now), resumes=[one for one in snapshot.children.jobs.values() if one.held])


@breaks("late", Fence, "begin_term", LATE_WRITES)
async def a_create_that_has_timed_out_ends_no_term(real, fence):
    if not fence.holds:
        await real(fence)


@breaks("late", Fence, "starts_in_two_steps", LATE_WRITES, two_step_start=True)
def a_missing_fence_goes_unnoticed(real, fence):
    return False


@breaks("late", scheduledjob, "decide", LATE_WRITES, two_step_start=True, most_seconds_late=1, ticks=12)
def any_held_job_is_taken_for_one_just_created(real, snapshot, now):
    return real(replace(snapshot, created=[one.name for one in snapshot.children.jobs.values()]), now)


@breaks("early", scheduledjob, "decide", habits=["touch"], ticks=20)
def the_clock_is_read_a_second_fast(real, snapshot, now):
    return real(snapshot, now + 1)


@breaks("dependencies", scheduledjob, "decide", READS_AN_HOUR)
def one_upstream_success_always_suffices(real, snapshot, now):
    lenient = tuple(_with(one, require=Require.ANY) for one in snapshot.job.spec.depends_on)
    return real(_given_spec(snapshot, depends_on=lenient), now)


@breaks("deadline", scheduledjob, "decide", jobs=[job(**BEHIND, startingDeadlineSeconds=30)])
def the_deadline_is_not_applied(real, snapshot, now):
    return real(_given_spec(snapshot, starting_deadline_seconds=None), now)


@breaks("order", scheduledjob, "decide", jobs=[job(**BEHIND)])
def the_oldest_of_a_backlog_is_passed_over(real, snapshot, now):
    history = snapshot.job.status.history
    if snapshot.job.status.queued_count > 1:
        snapshot = _given_status(snapshot, history=_with(history, settled_before=history.settled_before + 1))
    return real(snapshot, now)


@breaks("concurrency", scheduledjob, "decide", REPLACED_JOBS)
def pods_that_are_stopping_take_no_place(real, snapshot, now):
    unended = tuple(one for one in snapshot.job.status.active if one.finished_at is None)
    return real(_given_status(snapshot, active=unended), now)


@breaks("tries", scheduledjob, "decide", A_RETRIED_JOB)
def a_retry_keeps_the_first_delay(real, snapshot, now):
    retry = snapshot.job.spec.retry
    return real(_given_spec(snapshot, retry=retry and _with(retry, factor=1)), now)


@breaks("tries", scheduledjob, "decide", A_RETRIED_JOB)
def the_last_try_is_left_out(real, snapshot, now):
    retry = snapshot.job.spec.retry
    return real(_given_spec(snapshot, retry=retry and _with(retry, limit=max(retry.limit - 1, 0))), now)


@breaks("pool", Slots, "child_changed", REPLACED_IN_A_POOL)
def a_slot_is_free_while_its_pod_is_stopping(real, slots, change):
    is_stopping = change.body and "deletionTimestamp" in change.body["metadata"]
    return real(slots, change._replace(body=None) if is_stopping else change)


@breaks("slots", Slots, "child_changed", REPLACED_IN_A_POOL)
def a_deleted_job_keeps_its_slot(real, slots, change):
    return real(slots, change) if change.body else None


@breaks("notices", notifier, "decide", A_TOLD_JOB)
def what_was_told_is_forgotten_once_delivered(real, snapshot, now):
    status = snapshot.notifier.status
    if snapshot.children.jobs and not status.outbox:
        snapshot = snapshot._replace(notifier=_with(snapshot.notifier, status=_with(status, cursors=None)))
    return real(snapshot, now)


@breaks("notices", notifier, "decide", A_TOLD_JOB)
def a_notice_whose_job_has_failed_is_dropped(real, snapshot, now):
    decision = real(snapshot, now)
    outbox = tuple(each for each in decision.status.outbox if not each.failed_tries)
    return decision._replace(status=_with(decision.status, outbox=outbox))


@breaks("notices", notifier, "decide", has_notifier=True, jobs=[job(), job(**BEHIND, **reads("a"))])
def a_blocked_job_is_never_told(real, snapshot, now):
    objects = [each._replace(is_unhealthy=False) if each.cause else each for each in snapshot.objects]
    return real(snapshot._replace(objects=objects), now)


@breaks("tasks", scheduledjob, "decide", edits("rename"), ticks=3)
def a_renamed_task_begins_with_no_history(real, snapshot, now):
    return real(_given_spec(snapshot, history_from=None), now)


@breaks(
    "edits", clearances, "hold_on", edits("change_arguments", **BEHIND), ticks=1, chances=SLOW_EDITS, races_a_tick=100
)
def a_task_does_not_wait_for_its_pipeline(real, job, pipeline, clearance):
    return real(job, pipeline, clearance) if job.spec.task.frozen or not job.status.history else None


@breaks("edits", cached_fields, "edited_at", edits("add"), ticks=3, lags=(40,))
def an_edit_counts_from_when_it_is_seen(real, metadata):
    return None


@breaks("active runs", runs, "share_turns", runs_of({}, retry=RETRY), failure_rate=0.6)
def a_run_without_a_job_gives_up_its_turn(real, limit, holders, *rest):
    return real(limit, [one._replace(yields=Yields.TO_ANY) if one.age else one for one in holders], *rest)


@breaks("deadlock", runs, "share_turns", WAITS_FOR_A_LATER_RUN, ticks=2)
def a_run_that_waits_for_a_later_one_keeps_its_turn(real, limit, holders, claims, leads_back):
    return real(limit, holders, claims, lambda _: False)


@breaks("outputs", parts, "_outputs", HANDS_ON_A_VALUE, ticks=4, habits=["repair_run"])
def a_run_keeps_the_value_of_an_earlier_try(real, detail, results, entry):
    return (entry and entry.outputs) or real(detail, results, entry)


@breaks("teardown", RunOrder, "verdict", runs_of({}, {"teardownOf": "t0", "after": ["t0"]}), ticks=2, failure_rate=0.7)
def a_teardown_waits_behind_a_failure(real, order, task, **options):
    rules = order.rules(task)
    for name in rules.after if rules.teardown_of else ():
        if (standing := order.standing(name)) and standing.stage == Stage.FAILED:
            return TaskVerdict(Step.WAIT, (Cause(Step.WAIT, Reason.UPSTREAM_FAILED, name),))
    return real(order, task, **options)


@breaks("two pods", continuousjob, "decide", has_stream=True, habits=["steer_stream"])
def a_terminating_pod_is_taken_for_gone(real, snapshot, now):
    return real(replace(snapshot, pods=tuple(pod for pod in snapshot.pods if not pod.metadata.deletion_timestamp)), now)


@breaks("no pod", continuousjob, "decide", has_stream=True, failure_rate=0.8)
def no_timer_ends_a_backoff(real, snapshot, now):
    decision = real(snapshot, now)
    return replace(decision, wake_at=None) if decision.status.next_start_time else decision


@breaks("stray", scheduledjob, "decide", REPLACED_JOBS)
def a_job_with_a_verdict_is_not_stopped(real, snapshot, now):
    return replace(real(snapshot, now), stops=())


@breaks("counts", scheduledjob, "decide", A_FLAKY_JOB, habits=["backfill"])
def a_backfill_counts_failures_as_successes(real, snapshot, now):
    def flattering(progress):
        return _with(progress, succeeded=progress.succeeded + progress.failed, failed=0)

    decision = real(snapshot, now)
    ledgers = tuple(_with(one, progress=flattering(one.progress)) for one in decision.status.backfills)
    return _writing(decision, backfills=ledgers)


@breaks("health", scheduledjob, "decide", A_FLAKY_JOB)
def a_later_success_hides_a_failure(real, snapshot, now):
    decision = real(snapshot, now)
    if decision.status.last_result != "Succeeded":
        return decision
    well = {"status": "True", "reason": "Healthy", "message": ""}
    conditions = tuple(_with(one, **well) if one.reason == "Failed" else one for one in decision.status.conditions)
    return _writing(decision, conditions=conditions)


@breaks("health", scheduledjob, "decide", A_FLAKY_JOB, habits=["ask"], ticks=10)
def a_repaired_failure_still_counts(real, snapshot, now):
    decision = real(snapshot, now)
    stale = {one.type: one for one in snapshot.job.status.conditions if one.reason == "Failed"}
    return _writing(decision, conditions=tuple(stale.get(one.type, one) for one in decision.status.conditions))


@breaks("stale", plan, "readers_of", A_CHAIN, habits=["rerun_downstream"])
def a_rerun_misses_each_dependents_newest_reader(real, *arguments):
    return real(*arguments)[:-1]


@breaks("whole", backfill_index, "as_directed", A_CHAIN, habits=["rerun_downstream"])
def each_job_of_a_repair_starts_as_soon_as_it_has_accepted(real, *arguments):
    return (share := real(*arguments)) and Backfill(**dict(share))


@breaks("old data", mark_stale, "readers_of", A_CHAIN, habits=["correct"])
def the_newest_reader_of_a_rerun_is_not_marked(real, *given, **named):
    return real(*given, **named)[:-1]


@breaks("fresh", mark_stale, "readers_of", A_CHAIN, habits=["correct"])
def a_rerun_marks_all_that_came_later(real, history, link, times, limit, until):
    return history.timeline.times(times[0], until)


@breaks("evicted", scheduledjob, "decide", A_FLAKY_JOB, ticks=20)
def a_complete_job_is_taken_at_its_word(real, snapshot, now):
    for child in snapshot.children.jobs.values():
        child.body["status"].pop("succeeded", None)
    return real(snapshot, now)


@breaks("approval", answer_request, "objection", has_approval=True, habits=["approve"])
def an_approval_may_come_at_any_time(real, *given):
    return None


@breaks("refusal", answer_request, "objection", has_approval=True, habits=["approve"])
def every_approval_takes_force(real, gate, times, *given):
    return Objection(times[0], "it is too early")


@breaks(
    "approval",
    answer_request,
    "manual_objection",
    APPROVED_MANUAL_RUNS,
    ticks=1,
    habits=["create_run", "mark_out_of_turn"],
    failure_rate=1,
)
def a_manual_run_may_be_approved_at_any_time(real, *given):
    return None


@breaks("withdrawn", mark_stale, "_withdraw", APPROVED_RUNS, ticks=2, habits=["approve_all", "rerun_task"])
def an_approval_outlasts_a_rerun(real, *given):
    return ()


@breaks(
    "withdrawn",
    run_requests,
    "approvals_after",
    APPROVED_MANUAL_RUNS,
    ticks=2,
    habits=["create_run", "approve_all", "rerun_task"],
)
def a_manual_run_keeps_its_approval_through_a_rerun(real, *given):
    return ()


@breaks("working days", WorkingDays, "is_worked", ON_WORKING_DAYS, ticks=2)
def holidays_are_worked(real, worked, day):
    return real(worked._replace(exceptions=frozenset()), day)


@breaks("working days", follow_calendar, "follows", ON_WORKING_DAYS)
def an_edit_of_a_calendar_is_not_taken_in(real, epochs, calendar):
    return bool(calendar and calendar_source(epochs)) or real(epochs, calendar)


@breaks("calendar", check_references, "calendar_problem", ON_WORKING_DAYS, ticks=2)
def a_job_keeps_quiet_about_its_calendar(real, *given):
    return None


@breaks("meant", answer_request, "read_request", habits=["ask"], only_typos=True)
def an_unknown_key_is_ignored(real, text):
    return Request.model_validate_json(text)


@breaks("values", Keeper, "kept", A_FLAKY_JOB, has_parameters=True, habits=["backfill"])
def a_repair_goes_back_to_the_defaults(real, *given):
    return {}


@breaks("items", ItemTally, "reopen", ticks=2, has_pipeline=True, has_items=True, habits=None, failure_rate=0.4)
def a_retry_runs_every_item_again(real, tally, states, outputs):
    return real(tally, tuple(ItemState), outputs)


@breaks("size", scheduledjob, "decide", habits=["run_now"], huge_run_now_rate=1)
def a_run_now_value_is_echoed_whole(real, snapshot, now):
    decision = real(snapshot, now)
    if decision.status.last_handled_run_now == snapshot.job.status.last_handled_run_now:
        return decision
    return _writing(decision, last_handled_run_now=snapshot.job.metadata.annotations[RUN_NOW_ANNOTATION])


@breaks("quiet", scheduledjob, "decide", A_CHAIN)
def a_waiting_instance_is_polled_without_pause(real, snapshot, now):
    decision = real(snapshot, now)
    return replace(decision, wake_at=now) if decision.status.waiting_count else decision


@breaks("exception", Cache, "children", failure_rate=1, jobs=[job(failedJobsHistoryLimit=3)], habits=["delete_child"])
def a_failed_jobs_pod_is_expected_in_the_cache(real, cache, resource, owner):
    bodies = real(cache, resource, owner)
    if resource != JOBS:
        return bodies
    pods = {controller_of(pod)["uid"]: pod for pod in real(cache, PODS, owner)}
    return [one | {"lastPod": pods[uid_of(one)]} if result_of(one) == "Failed" else one for one in bodies]


@breaks("child runs", ChildRunKeeper, "of", runs_of({}), ticks=2, has_child_runs=True)
def a_task_does_not_wait_for_its_run(real, keeper, job):
    found = real(keeper, job)
    return found and found._replace(start=found.start.model_copy(update={"wait": False}))


@breaks("settles", TwoSteps, "withdraw_leftovers", edits(), ticks=1, two_step_start=True, chances={"lost reply": 0.4})
async def a_held_job_of_a_task_is_never_withdrawn(real, steps, owner):
    return None
