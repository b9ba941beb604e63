"""The reconcilers, and what they share. A new kind registers here, and says in `wakeups` whom its changes concern."""

from collections.abc import Awaitable, Callable
from functools import partial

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
from rondo.controllers.backfill_index import BackfillIndex
from rondo.controllers.calendar import Calendars, reconcile_calendar
from rondo.controllers.child_runs import ChildRunKeeper
from rondo.controllers.clearances import Clearances
from rondo.controllers.context import Context, Item
from rondo.controllers.continuousjob import ContinuousJobReconciler
from rondo.controllers.job_facts import JobFacts
from rondo.controllers.lulls import Lulls
from rondo.controllers.notifier import NotifierReconciler
from rondo.controllers.pipeline import PipelineReconciler
from rondo.controllers.pool import reconcile_pool
from rondo.controllers.prepared import PreparedStarts
from rondo.controllers.removed_pods import RemovedPods
from rondo.controllers.repairs import Repairs
from rondo.controllers.scheduledjob import ScheduledJobReconciler
from rondo.controllers.slots import Slots
from rondo.controllers.turns import Turns
from rondo.controllers.upstreams import Upstreams
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph

CHILDREN = {SCHEDULED_JOBS: JOBS, CONTINUOUS_JOBS: PODS, NOTIFIERS: JOBS}
"""What is listed live after a pass that has failed."""


class Reconcilers:
    def __init__(
        self, context: Context, wake: Callable[[Item], None], soon: Callable[[Item], None], prepared: PreparedStarts
    ) -> None:
        self.prepared = prepared
        self.lulls = Lulls()
        self.graph = DependencyGraph()
        self.slots = Slots(context, wake)
        self.calendars = Calendars(context)
        self.turns = Turns(context, wake, soon, self.lulls)
        self.backfills = BackfillIndex(context, soon)
        upstreams = Upstreams(context, self.turns, self.backfills)
        self.clearances = Clearances(context, self.turns, upstreams)
        self.removed_pods = RemovedPods(context.cache)
        self.facts = JobFacts(context)
        self.child_runs = ChildRunKeeper(context, wake)
        self.scheduled = ScheduledJobReconciler(
            context,
            self.graph,
            self.slots,
            self.calendars,
            self.clearances,
            self.turns,
            upstreams,
            self.removed_pods,
            self.child_runs,
            prepared,
            self.lulls,
        )
        self.pipelines = PipelineReconciler(context, self.calendars, self.turns, upstreams, prepared)
        repairs = Repairs(context, self.backfills, self.graph, upstreams, self.scheduled.recorded)
        # Each runs one pass, and returns when the next is due.
        self.others: dict[Resource, Callable[[Key], Awaitable[float | None]]] = {
            PIPELINES: self.pipelines.reconcile,
            BACKFILLS: BackfillReconciler(context, self.backfills, repairs).reconcile,
            CONTINUOUS_JOBS: ContinuousJobReconciler(context).reconcile,
            NOTIFIERS: NotifierReconciler(context, self.facts, self.removed_pods).reconcile,
            POOLS: partial(reconcile_pool, context, self.slots),
            CALENDARS: partial(reconcile_calendar, context),
        }
