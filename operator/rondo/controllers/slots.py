"""Keeps every pool's holders and queue, from the cache's changes and the jobs' decisions, and wakes who is next.

One event loop makes all decisions, and a decision is entered here before anything is awaited. So two jobs never take
the same free slot. After a restart the holders come from the listing, and the queue from each job's first pass.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from rondo.api.base import Json
from rondo.api.names import ITEM_INDEX_LABEL, POOL_LABEL, Key
from rondo.api.pool import Claim, Holder, Offer
from rondo.api.resources import JOBS, PODS, POOLS, SCHEDULED_JOBS, controller_of
from rondo.controllers.context import Change, Context, Item
from rondo.kinds.pool.book import Book
from rondo.workloads.instances.children import Try
from rondo.workloads.instances.items.gate import awaits_item
from rondo.workloads.jobs import Job
from rondo.workloads.pods import has_ended

_CREATING = "its create has not been answered"
_UNSEEN = "it may have pods that the watch has not delivered"

_Slot = tuple[Key, Holder]  # with its pool


class Slots:
    def __init__(self, context: Context, wake: Callable[[Item], None]) -> None:
        self._context, self._wake = context, wake
        self._books: defaultdict[Key, Book] = defaultdict(Book)
        self._pools: dict[Key, Key] = {}  # of each job that has one
        # By the ground for which they are held: a Job or pod, or one of the two presumptions about a ScheduledJob.
        self._held: dict[Hashable, list[_Slot]] = {}

    def book(self, pool: Key) -> Book:
        return self._books.get(pool) or Book()

    def offer(self, job: Key, pool: str | None) -> Offer | None:
        """The job's own unanswered creates are settled by now, since a pass that dies is followed by a live read."""
        # The job is about to decide. Woken for the slot that its refused create gives back, it would try without pause.
        self._hold((_CREATING, job), [], but=job.name)
        return None if pool is None else self.book(Key(job.namespace, pool)).offer(job.name)

    def decided(self, job: Key, pool: str | None, claims: Sequence[Claim] = (), starts: Sequence[Json] = ()) -> None:
        new, old = Key(job.namespace, pool) if pool else None, self._pools.pop(job, None)
        if old and old != new:
            self._books[old].line_up(job.name, ())
            del self._books[old].members[job.name]
            self._tell(old)
        if new:
            self._pools[job] = new
            self._presume((_CREATING, job), [(new, _holder(job, body["metadata"]["name"], body)) for body in starts])
            if self._books[new].line_up(job.name, claims) or starts:
                self._tell(new, but=job.name)

    def created(self, job: Key) -> None:
        """Every Job that the pass has created is in the cache."""
        self._hold((_CREATING, job), [])

    def leave(self, job: Key) -> None:
        self.created(job)
        self.decided(job, None)

    def step_aside(self, job: Key) -> None:
        """A job whose pass has failed must not hold up the queue."""
        if (pool := self._pools.get(job)) and self._books[pool].line_up(job.name, ()):
            self._tell(pool)

    async def look_for_pods(self, job: Key) -> None:
        if unseen := self._held.get((_UNSEEN, job)):
            await self._context.refresh_children(PODS, Item(SCHEDULED_JOBS, job))
            self._hold((_UNSEEN, job), self._held.get((_UNSEEN, job), [])[len(unseen) :])

    def forget_unseen_pods(self) -> None:
        """For a standby, whose catching up will bring them."""
        for ground in [each for each in self._held if isinstance(each, tuple) and each[0] == _UNSEEN]:
            self._hold(ground, [])

    def pool_changed(self, change: Change) -> None:
        book, slots = self._books[change.key], change.body["spec"].get("slots", 0) if change.body else None
        was, book.slots = book.slots, slots
        if (was is None) != (slots is None):
            for name in sorted(book.members):
                self._wake(Item(SCHEDULED_JOBS, Key(change.key.namespace, name)))
        if was != slots or slots is None:
            self._tell(change.key)

    def child_changed(self, change: Change) -> None:
        item, body, owner = Item(change.resource, change.key), change.body, change.owner
        old, new = self._held.get(item, []), _held_by(change)
        if old == new or owner is None:
            return
        if old and change.resource == JOBS and not (body and Job(body).succeeded):
            self._presume((_UNSEEN, owner.key), old)
            self._wake(owner)
        self._hold(item, new)
        for pool, _ in new:
            self._report(pool)

    def _presume(self, ground: Hashable, more: list[_Slot]) -> None:
        self._hold(ground, self._held.get(ground, []) + more)

    def _hold(self, ground: Hashable, slots: list[_Slot], but: str | None = None) -> None:
        """Makes these the slots that are held on a ground, in place of those before."""
        old = self._held.pop(ground, [])
        if slots:
            self._held[ground] = slots
        for pool, holder in slots:
            self._books[pool].hold(holder)
        for pool, holder in old:
            if self._books[pool].release(holder):
                self._tell(pool, but)

    def _tell(self, pool: Key, but: str | None = None) -> None:
        """Wakes the jobs whose turn it is."""
        book = self._books[pool]
        for name in dict.fromkeys(claim.job for claim in book.claims[: book.free] if claim.job != but):
            self._wake(Item(SCHEDULED_JOBS, Key(pool.namespace, name)))
        self._report(pool)

    def _report(self, pool: Key) -> None:
        book = self._books[pool]
        if book.slots is not None:
            self._wake(Item(POOLS, pool))
        elif not (book.members or book.holders):
            del self._books[pool]


def _held_by(change: Change) -> list[_Slot]:
    """The label says which pool, and not the spec, so a Job keeps its slot when its job moves to another."""
    body, owner = change.body, change.owner
    if body is None or owner is None or not (pool := body["metadata"]["labels"].get(POOL_LABEL)):
        return []
    is_job = change.resource == JOBS
    if Job(body).finished if is_job else has_ended(body):
        return []
    # Each item's pod has a slot of its own. Their Job has one only until it can have pods.
    if Job(body).has_items and Job(body).started_at if is_job else awaits_item(body):
        return []
    controller = None if is_job or ITEM_INDEX_LABEL in body["metadata"]["labels"] else controller_of(body)
    name = controller["name"] if controller else change.key.name
    return [(Key(change.key.namespace, pool), _holder(owner.key, name, body))]


def _holder(job: Key, name: str, body: Json) -> Holder:
    run = Try.stamped_on(body)
    return Holder(scheduled_job=job.name, planned_time=run.planned if run else None, job=name)
