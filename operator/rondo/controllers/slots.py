"""Keeps every pool's holders and queue, from the cache's changes and the jobs' decisions, and wakes who is next.

One event loop makes all decisions, and a decision is entered here before anything is awaited. So two jobs never take
the same free slot. After a restart the holders come from the listing, and the queue from each job's first pass.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from rondo.api.base import Json
from rondo.api.names import POOL_LABEL, Key
from rondo.api.pool import Claim, Holder, Offer
from rondo.api.resources import JOBS, PODS, POOLS, SCHEDULED_JOBS, controller_of
from rondo.controllers.context import Change, Context, Item
from rondo.kinds.pool.line import Line
from rondo.kinds.pool.occupancy import Occupancy
from rondo.workloads.instances.children import Try
from rondo.workloads.jobs import Job
from rondo.workloads.pods import has_ended

_CREATING = "its create has not been answered"
_UNSEEN = "it may have pods that the watch has not delivered"


@dataclass
class Book:
    slots: int | None = None  # None while there is no such Pool
    occupancy: Occupancy = field(default_factory=Occupancy)
    line: Line = field(default_factory=Line)
    members: set[str] = field(default_factory=set)

    @property
    def free(self) -> int:
        return max((self.slots or 0) - len(self.occupancy.holders), 0)


class Slots:
    def __init__(self, context: Context, wake: Callable[[Item], None]) -> None:
        self._context, self._wake = context, wake
        self._books: defaultdict[Key, Book] = defaultdict(Book)
        self._pools: dict[Key, Key] = {}  # of each job that has one
        self._objects: dict[Item, tuple[Key, Holder]] = {}  # the Jobs and pods that hold a slot
        self._presumed: dict[tuple[str, Key], list[tuple[Key, str]]] = {}  # by the ground and the ScheduledJob

    def book(self, pool: Key) -> Book:
        return self._books.get(pool) or Book()

    def offer(self, job: Key, pool: str | None) -> Offer | None:
        """The job's own unanswered creates are settled by now, since a pass that dies is followed by a live read."""
        # The job is about to decide. Woken for the slot that its refused create gives back, it would try without pause.
        self._stop_presuming(_CREATING, job, but=job.name)
        if pool is None:
            return None
        book = self.book(Key(job.namespace, pool))
        return Offer(exists=False) if book.slots is None else book.line.offer(job.name, book.free)

    def decided(self, job: Key, pool: str | None, claims: Sequence[Claim] = (), starts: Sequence[Json] = ()) -> None:
        new, old = Key(job.namespace, pool) if pool else None, self._pools.pop(job, None)
        if old and old != new:
            self._books[old].members.remove(job.name)
            self._books[old].line.set(job.name, ())
            self._tell(old)
        if new:
            book, self._pools[job] = self._books[new], new
            book.members.add(job.name)
            for body in starts:
                self._presume(_CREATING, job, new, _holder(job, body["metadata"]["name"], body))
            if book.line.set(job.name, claims) or starts:
                self._tell(new, but=job.name)

    def created(self, job: Key) -> None:
        """Every Job that the pass has created is in the cache."""
        self._stop_presuming(_CREATING, job)

    def leave(self, job: Key) -> None:
        self.created(job)
        self.decided(job, None)

    def step_aside(self, job: Key) -> None:
        """A job whose pass has failed must not hold up the queue."""
        if (pool := self._pools.get(job)) and self._books[pool].line.set(job.name, ()):
            self._tell(pool)

    async def look_for_pods(self, job: Key) -> None:
        if unseen := list(self._presumed.get((_UNSEEN, job), ())):
            await self._context.refresh_children(PODS, Item(SCHEDULED_JOBS, job))
            self._stop_presuming(_UNSEEN, job, len(unseen))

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
        old, new = self._objects.get(item), _held_by(change)
        if old == new or owner is None:
            return
        if new:
            self._books[new[0]].occupancy.hold(new[1], item)
            self._objects[item] = new
        if old:
            if change.resource == JOBS and not (body and Job(body).succeeded):
                self._presume(_UNSEEN, owner.key, *old)
                self._wake(owner)
            if not new:
                del self._objects[item]
            if not new or (new[0], new[1].job) != (old[0], old[1].job):
                self._release(old[0], old[1].job, item)
        if new:
            self._tell(new[0], only_status=True)

    def _presume(self, ground: str, job: Key, pool: Key, holder: Holder) -> None:
        held = self._presumed.setdefault((ground, job), [])
        if (pool, holder.job) not in held:
            held.append((pool, holder.job))
            self._books[pool].occupancy.hold(holder, ground)

    def _stop_presuming(self, ground: str, job: Key, first: int | None = None, but: str | None = None) -> None:
        held = self._presumed.pop((ground, job), [])
        if first is not None and held[first:]:
            self._presumed[ground, job] = held[first:]
        for pool, name in held[:first]:
            self._release(pool, name, ground, but)

    def _release(self, pool: Key, name: str, ground: Hashable, but: str | None = None) -> None:
        occupancy = self._books[pool].occupancy
        occupancy.release(name, ground)
        if name not in occupancy.holders:
            self._tell(pool, but)

    def _tell(self, pool: Key, but: str | None = None, only_status: bool = False) -> None:
        book = self._books[pool]
        for name in () if only_status else book.line.heads(book.free):
            if name != but:
                self._wake(Item(SCHEDULED_JOBS, Key(pool.namespace, name)))
        if book.slots is not None:
            self._wake(Item(POOLS, pool))
        elif not (book.members or book.occupancy.holders):
            del self._books[pool]


def _held_by(change: Change) -> tuple[Key, Holder] | None:
    """The label says which pool, and not the spec, so a Job keeps its slot when its job moves to another."""
    body, owner = change.body, change.owner
    if body is None or owner is None or not (pool := body["metadata"]["labels"].get(POOL_LABEL)):
        return None
    is_job = change.resource == JOBS
    if Job(body).finished if is_job else has_ended(body):
        return None
    controller = None if is_job else controller_of(body)
    return Key(change.key.namespace, pool), _holder(
        owner.key, controller["name"] if controller else change.key.name, body
    )


def _holder(job: Key, name: str, body: Json) -> Holder:
    run = Try.stamped_on(body)
    return Holder(scheduled_job=job.name, planned_time=run.planned if run else None, job=name)
