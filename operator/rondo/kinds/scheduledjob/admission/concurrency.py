"""The four concurrency policies. They see only instances that are ready."""

from collections.abc import Sequence
from typing import NamedTuple

from rondo.api.conditions import Finding
from rondo.api.limits import MAX_RUNNING
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ConcurrencyPolicy, ScheduledJobSpec
from rondo.workloads.instances.children import Try


class Contenders(NamedTuple):
    scheduled: Sequence[int]  # ready planned times, ascending
    manual: Sequence[Try]  # queued manual instances, ascending
    running: Sequence[Try]
    stopping: int  # instances that have ended and whose pods have not
    seen_through: int | None


class Ruling(NamedTuple):
    start: Sequence[Try]
    superseded: Sequence[int] = ()
    queued: Finding = Finding("")
    """Why the rest must wait."""
    replaced: Sequence[Try] = ()


def most_at_once(spec: ScheduledJobSpec) -> int:
    limits = {ConcurrencyPolicy.QUEUE: spec.max_concurrent, ConcurrencyPolicy.ALLOW: MAX_RUNNING}
    return limits.get(spec.concurrency_policy, 1)


def rule(spec: ScheduledJobSpec, contenders: Contenders) -> Ruling:
    match spec.concurrency_policy:
        case ConcurrencyPolicy.QUEUE:
            full = Finding(Reason.CONCURRENCY_LIMIT, f"waits its turn: maxConcurrent is {spec.max_concurrent}")
            return Ruling(_oldest(contenders, contenders.scheduled, spec.max_concurrent), (), full)
        case ConcurrencyPolicy.ALLOW:
            return _allow(contenders)
        case ConcurrencyPolicy.FORBID:
            # A manual run counts for no dependent, so it takes its turn and displaces no scheduled instance.
            busy = Finding(Reason.CONCURRENCY_FORBIDDEN, "another instance is running, and concurrencyPolicy is Forbid")
            return Ruling(_oldest(contenders, contenders.scheduled[-1:], 1), contenders.scheduled[:-1], busy)
        case ConcurrencyPolicy.REPLACE:
            return _replace(contenders)


def _oldest(contenders: Contenders, scheduled: Sequence[int], limit: int) -> list[Try]:
    room = max(limit - len(contenders.running) - contenders.stopping, 0)
    candidates = [*(Try(planned) for planned in scheduled[:room]), *contenders.manual]
    return sorted(candidates, key=lambda run: run.planned)[:room]


def _allow(contenders: Contenders) -> Ruling:
    # An instance that was seen before has been waiting for its dependencies; one that was not, was missed.
    seen = [
        time for time in contenders.scheduled if contenders.seen_through is not None and time <= contenders.seen_through
    ]
    missed = contenders.scheduled[len(seen) :]
    full = Finding(Reason.CONCURRENCY_LIMIT, f"{MAX_RUNNING} instances are running, the most that one job may have")
    return Ruling(_oldest(contenders, [*seen, *missed[-1:]], MAX_RUNNING), missed[:-1], full)


def _replace(contenders: Contenders) -> Ruling:
    waiting = Finding(Reason.REPLACING, "waits until the pods of the instance before it have gone")
    candidates = [*(Try(planned) for planned in contenders.scheduled[-1:]), *contenders.manual]
    if not candidates:
        return Ruling((), (), waiting)
    # Of two in one second, the manual one is later: it was asked for after that second began.
    newest = max(reversed(candidates), key=lambda run: run.planned)
    superseded = [planned for planned in contenders.scheduled if Try(planned) != newest]
    # An old instance that its dependencies release late does not stop a newer one.
    replaced = [run for run in contenders.running if run.planned <= newest.planned]
    if len(replaced) < len(contenders.running):
        waiting = Finding(Reason.CONCURRENCY_LIMIT, "a later instance is running")
    start = [] if contenders.running or contenders.stopping else [newest]
    return Ruling(start, superseded, waiting, [*replaced, *(run for run in contenders.manual if run != newest)])
