"""The Backfills that a rerun or a backfill needs, over exactly the instances that the rules connect."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rondo.api.backfill import BackfillSpec, Order, Reprocess
from rondo.api.base import Json, format_instant
from rondo.api.limits import MAX_INSTANCES
from rondo.api.names import API_VERSION, GROUP, SCHEDULED_JOB_LABEL, Key, child_name
from rondo.api.resources import BACKFILLS
from rondo.history.outcomes import Outcome
from rondo.inspection.errors import InputError
from rondo.inspection.holdups import holdups
from rondo.inspection.instances import Instances, InstanceView, Status
from rondo.inspection.jobgraph import reachable
from rondo.inspection.ordering import describe_cycle, upstream_first
from rondo.inspection.picks import links_to, read_by, readers_of
from rondo.inspection.world import World
from rondo.schedule.zones import MINUTE
from rondo.scheduled.backfills import backfill_problem, backfill_times
from rondo.scheduled.ledger import REPROCESSED

REPAIR_LABEL = f"{GROUP}/repair"
MAX_BACKFILLS = 500

_ENDS = 3


class Scope(NamedTuple):
    upstream: bool = False
    downstream: bool = False
    reprocess: Reprocess = Reprocess.ALL
    """Which of the connected instances run."""
    before_lifetime: bool = False
    """Whether dependents also run for times before their lifetimes began."""


class Piece(NamedTuple):
    key: Key
    spec: BackfillSpec
    size: int


class Repair(NamedTuple):
    pieces: list[Piece]  # upstream first
    unstarted: int
    """Connected instances that have yet to run for the first time, and so need no Backfill."""


def plan_repair(world: World, key: Key, spec: BackfillSpec, scope: Scope, now: float) -> Repair:
    """`spec` is the Backfill of the job that was named."""
    root = Instances(world, key, now)
    if problem := backfill_problem(spec, root.job.spec, root.record):
        raise InputError(problem.message.partition(": ")[2])
    times = backfill_times(spec, root.record)
    if not times:
        return Repair([], 0)
    planner = _Planner(world, spec, scope, now)
    above = planner.spread(key, times, upstream=True) if scope.upstream else []
    below = planner.spread(key, times, upstream=False) if scope.downstream else []
    pieces = [*above, Piece(key, spec, len(times)), *below]
    if len(pieces) > MAX_BACKFILLS:
        raise InputError(f"this takes {len(pieces):,} Backfills, and the limit is {MAX_BACKFILLS}: repair less at once")
    return Repair(pieces, planner.unstarted)


def unmet_need(world: World, repair: Repair, now: float) -> tuple[InstanceView, InstanceView] | None:
    """An instance of the repair, and one that it needs which has ended badly or never ran, and which is left out.

    Only the ends of each range are looked at: they are what reaches beyond it.
    """
    jobs = {piece.key: Instances(world, piece.key, now) for piece in repair.pieces}
    taken = [(piece, backfill_times(piece.spec, jobs[piece.key].record)) for piece in repair.pieces]
    covered = {(piece.key, time) for piece, times in taken for time in times}
    for (key, spec, _), times in taken:
        for time in () if spec.ignore_dependencies else dict.fromkeys([*times[:_ENDS], *times[-_ENDS:]]):
            for upstream, needed, _ in holdups(jobs[key], time, rerun=True):
                theirs = jobs[upstream] = jobs.get(upstream) or Instances(world, upstream, now)
                for other, code in zip(needed, theirs.record.standings(needed), strict=True):
                    if code != Outcome.NONE and (upstream, other) not in covered:
                        return jobs[key].at(time), theirs.at(other)
    return None


def manifests(repair: Repair, verb: str, repair_id: str) -> list[Json]:
    bodies: list[Json] = []
    for key, spec, _ in repair.pieces:
        stamp = format_instant(spec.from_).replace("-", "").replace(":", "").replace("T", "-")[:13]
        name = child_name(key.name, f"{verb}-{stamp}-{repair_id}")
        if any(body["metadata"]["name"] == name for body in bodies):
            # Long names of two jobs can be alike once shortened.
            name = child_name(key.name, f"{verb}-{stamp}-{repair_id}-{len(bodies)}")
        labels = {SCHEDULED_JOB_LABEL: key.name, REPAIR_LABEL: repair_id}
        metadata = {"name": name, "namespace": key.namespace, "labels": labels}
        bodies.append({"apiVersion": API_VERSION, "kind": BACKFILLS.kind, "metadata": metadata, "spec": spec.to_json()})
    return bodies


class _Planner:
    def __init__(self, world: World, spec: BackfillSpec, scope: Scope, now: float) -> None:
        self._world, self._spec, self._scope, self._now = world, spec, scope, int(now)
        self.unstarted = 0

    def spread(self, root: Key, times: list[int], upstream: bool) -> list[Piece]:
        """Each job is visited once, after all that lead to it."""
        world = self._world
        neighbours: Callable[[Key], list[Key]] = world.upstreams if upstream else world.dependents
        order, cycles = upstream_first({key: world.upstreams(key) for key in sorted(reachable(root, neighbours))})
        if cycles:
            raise InputError(f"the jobs form a cycle, which must be mended first: {describe_cycle(cycles[0])}")
        reached: dict[Key, set[int]] = {root: set(times)}
        pieces: dict[Key, list[Piece]] = {}
        for key in order[::-1] if upstream else order:
            if not reached.get(key):
                continue
            instances, onward = Instances(world, key, self._now), sorted(reached[key])
            if key != root:
                chosen, onward = self._choose(instances, onward, upstream)
                pieces[key] = list(self._pieces(instances, chosen))
            for other, found in self._read(instances, onward) if upstream else self._readers(key, onward):
                reached.setdefault(other, set()).update(found)
                if len(reached[other]) > MAX_INSTANCES:
                    raise InputError(f"this reaches more than {MAX_INSTANCES:,} instances of {other}: repair less")
        return [piece for key in order for piece in pieces.get(key, ())]

    def _read(self, instances: Instances, times: list[int]) -> Iterator[tuple[Key, list[int]]]:
        for dependency in instances.job.spec.depends_on:
            if link := self._world.link(instances.key, dependency):
                yield from ((link.key, read_by(instances.record, time, link, MAX_INSTANCES + 1)) for time in times)

    def _readers(self, key: Key, times: list[int]) -> Iterator[tuple[Key, list[int]]]:
        for dependent, record, link in links_to(self._world, key):
            yield dependent, readers_of(record, link, times, MAX_INSTANCES + 1, until=self._now + 1)

    def _choose(self, instances: Instances, times: list[int], upstream: bool) -> tuple[list[int], list[int]]:
        """Those to run, and those from which the search goes on."""
        reprocess, chosen, onward = self._scope.reprocess, [], []
        running = {each.planned_time for each in instances.job.status.active if each.started_at is not None}
        for time, code in zip(times, instances.record.stored(times), strict=True):
            if code == Outcome.NONE:
                onward.append(time)
                if time in running and reprocess == Reprocess.ALL and instances.at(time).state == Status.RUNNING:
                    chosen.append(time)
                else:
                    self.unstarted += 1
                continue
            # An upstream is needed whatever its lifetime is, but a dependent that has been retired stays so.
            early = self._scope.before_lifetime and time < instances.record.lifetime[0]
            if code in REPROCESSED[reprocess] and (code != Outcome.OUTSIDE or upstream or early):
                chosen.append(time)
                onward.append(time)
        return chosen, onward

    def _pieces(self, instances: Instances, times: Sequence[int]) -> Iterator[Piece]:
        """As few ranges as can be, of which the operator will take on these times and no others."""
        record, reprocess = instances.record, self._scope.reprocess

        def is_bridgeable(low: int, high: int) -> bool:
            between = record.timeline.times(low + 1, high, MAX_BACKFILLS + 1)
            return len(between) <= MAX_BACKFILLS and REPROCESSED[reprocess].isdisjoint(record.stored(between))

        breaks = [index for index, pair in enumerate(pairwise(times), 1) if not is_bridgeable(*pair)]
        for first, beyond in pairwise([0, *breaks, len(times)] if times else []):
            changes = {
                "scheduled_job": instances.key.name,
                "from_": times[first],
                "to": times[beyond - 1] + MINUTE,
                "reprocess": reprocess,
                "order": Order.OLDEST_FIRST if instances.job.spec.depends_on_previous else self._spec.order,
                "ignore_dependencies": False,
            }
            spec = self._spec.model_copy(update=changes)
            if problem := backfill_problem(spec, instances.job.spec, record):
                raise InputError(f"{instances.key}: {problem.message.partition(': ')[2]}")
            yield Piece(instances.key, spec, beyond - first)
