"""Where the time of a run went: what each task did when, and the chain of tasks that decided its length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle, pairwise
from typing import NamedTuple

from rondo.client.explain.instances import UNFINISHED, Status

SUSPENDED = "Suspended"


class GanttBar(NamedTuple):
    state: str
    start: int
    end: int
    number: int | None = None  # of a try
    is_retried: bool = False


class TaskTimes(NamedTuple):
    """What is known of one task."""

    state: Status
    tries: Sequence[GanttBar]  # oldest first
    ended_at: int | None
    before: Sequence[str]  # tasks
    other_ends: Sequence[int] = ()  # of the jobs outside the run that it waited for
    is_external: bool = False
    suspensions: Sequence[tuple[int, int]] = ()  # those that held it, oldest first

    @property
    def ends(self) -> list[int]:
        return [*(each.end for each in self.tries), *filter(None, [self.ended_at])]


def spans(task: TaskTimes, tasks: Mapping[str, TaskTimes], start: int, end: int) -> Iterator[GanttBar]:
    """Before a try, a task waits until the last thing that it follows has ended, and is queued from then on."""
    ends = [*task.other_ends, *(time for name in task.before if name in tasks for time in tasks[name].ends)]

    def pause(since: int, until: int, last: GanttBar | None, could_start: bool) -> Iterable[GanttBar]:
        ready = max([since, *(time for time in ends if time <= until)]) if could_start else until
        # After a try that is not retried, it is for a person to ask for another.
        ready = until if last and not last.is_retried else ready
        edges = [ready, *(min(max(time, ready), until) for each in task.suspensions for time in each), until]
        held = (GanttBar(state, *ends) for state, ends in zip(cycle((Status.QUEUED, SUSPENDED)), pairwise(edges)))
        return (each for each in (GanttBar(Status.WAITING, since, ready), *held) if each.end > each.start)

    since, last = start, None
    for each in task.tries:
        yield from pause(since, each.start, last, not task.is_external)
        yield each
        since, last = each.end, each
    if task.state in (Status.WAITING, Status.QUEUED):
        yield from pause(since, end, last, task.state == Status.QUEUED)
    elif task.ended_at is not None and (last is None or last.state != task.state):
        # It was skipped, cancelled or marked.
        yield from pause(since, task.ended_at, last, False)
        yield GanttBar(task.state, task.ended_at, task.ended_at)


def deciding_chain(tasks: Mapping[str, TaskTimes]) -> list[str]:
    """From the task that ended last or is at work, back through the one that each waited for longest.

    `tasks` are upstream first.
    """
    places = {name: place for place, name in enumerate(tasks)}

    def latest(names: Iterable[str], until: float) -> str | None:
        ends = ((end, places[name], name) for name in names for end in tasks[name].ends if end <= until)
        return max(ends, default=(0, 0, None))[2]

    chain, name = [], latest(tasks, float("inf"))
    while name:
        chain.append(name)
        task = tasks[name]
        began = task.tries[-1].start if task.tries else task.ended_at if task.state not in UNFINISHED else None
        before = (each for each in task.before if places.get(each, len(places)) < places[name])
        name = latest(before, began or float("inf"))
    return chain[::-1]
