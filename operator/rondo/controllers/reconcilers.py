"""The reconcilers, and what they share. A new kind registers here, and says in `wakeups` whom its changes concern."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from rondo.api.names import Key
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    PODS,
    POOLS,
    SCHEDULED_JOBS,
    Resource,
)
from rondo.controllers.backfill import BackfillReconciler
from rondo.controllers.calendar import Calendars, reconcile_calendar
from rondo.controllers.clearances import Clearances
from rondo.controllers.context import Context, Item
from rondo.controllers.continuousjob import ContinuousJobReconciler
from rondo.controllers.job_facts import JobFacts
from rondo.controllers.notifier import NotifierReconciler
from rondo.controllers.pipeline import PipelineReconciler
from rondo.controllers.pool import reconcile_pool
from rondo.controllers.scheduledjob import ScheduledJobReconciler
from rondo.controllers.slots import Slots
from rondo.controllers.turns import Turns
from rondo.controllers.upstreams import Upstreams
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph


class Reconciler(NamedTuple):
    reconcile: Callable[[Key], Awaitable[float | None]]  # runs one pass, and returns when the next is due
    children: Resource | None = None  # what is listed live after a pass that has failed


class Reconcilers:
    def __init__(self, context: Context, wake: Callable[[Item], None]) -> None:
        self.graph = DependencyGraph()
        self.slots = Slots(context, wake)
        self.calendars = Calendars(context)
        self.turns = Turns(context, wake)
        upstreams = Upstreams(context, self.turns)
        self.clearances = Clearances(context, self.turns, upstreams)
        self.facts = JobFacts(context)
        self.scheduled = ScheduledJobReconciler(
            context, self.graph, self.slots, self.calendars, self.clearances, self.turns, upstreams
        )
        self.pipelines = PipelineReconciler(context, self.calendars, self.turns, upstreams)
        self.by_kind = {
            SCHEDULED_JOBS: Reconciler(self.scheduled.reconcile, JOBS),
            PIPELINES: Reconciler(self.pipelines.reconcile),
            BACKFILLS: Reconciler(BackfillReconciler(context).reconcile),
            CONTINUOUS_JOBS: Reconciler(ContinuousJobReconciler(context).reconcile, PODS),
            NOTIFIERS: Reconciler(NotifierReconciler(context, self.facts, self.scheduled.removed_pods).reconcile, JOBS),
            POOLS: Reconciler(partial(reconcile_pool, context, self.slots)),
            CALENDARS: Reconciler(partial(reconcile_calendar, context)),
        }
