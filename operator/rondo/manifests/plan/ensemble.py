"""Rehearses together the jobs that affect each other: those of a loop, and a Pipeline's tasks, which share turns."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush

from rondo.api.names import Key
from rondo.manifests.plan.foreseen import NEVER, TICKS, Present
from rondo.manifests.plan.rehearsal import News, Rehearsal
from rondo.manifests.plan.runs import RunsRehearsal

_NO_TIME = -NEVER


class _Readers:
    """The instances of a job that pick a time by one of its links. The picks of later instances lie no earlier."""

    def __init__(self, own: Rehearsal, index: int) -> None:
        picks = {time: spans[index] for time, spans in own.picks.items() if spans[index].start < spans[index].end}
        self.own, self._times = own, list(picks)
        self._starts, self._ends = [span.start for span in picks.values()], [span.end for span in picks.values()]

    def of(self, picked: int) -> list[int]:
        return self._times[bisect_right(self._ends, picked) : bisect_right(self._starts, picked)]


class Ensemble:
    """Within one moment the jobs come first, upstream first, and then the Pipelines, which answer what they asked."""

    def __init__(self, jobs: Sequence[Rehearsal], pipelines: Sequence[RunsRehearsal], present: Present) -> None:
        self._cast: list[Rehearsal | RunsRehearsal] = [*jobs, *pipelines]
        self._jobs, self._present = jobs, present
        self._places = {each: place for place, each in enumerate(self._cast)}
        self._pipeline_of = {task: pipeline for pipeline in pipelines for task in pipeline.tasks.values()}
        self._readers: dict[Key, list[_Readers]] = {job.key: [] for job in jobs}
        for job in jobs:
            for index, link in enumerate(job.links.links):
                if link.key in self._readers:
                    self._readers[link.key].append(_Readers(job, index))
        looks = ((job, time, moment) for job in jobs for time in job.picks for moment in job.looks(time))
        self._agenda = [(moment, self._places[job], time) for job, time, moment in looks]
        heapify(self._agenda)

    def run(self) -> None:
        agenda = self._agenda
        while agenda:
            (moment, place, _), offered = agenda[0], set[int]()
            while agenda and agenda[0][:2] == (moment, place):
                offered.add(heappop(agenda)[2])
            offered.discard(_NO_TIME)
            self._present.moment, member = moment, self._cast[place]
            if isinstance(member, Rehearsal):
                self._look(member, offered, moment)
            else:
                self._settle(member, offered, moment)
        self._present.moment = NEVER - 1
        for job in self._jobs:
            job.finish()

    def _look(self, job: Rehearsal, offered: set[int], moment: int) -> None:
        self._tell(job, list(job.look(offered)))
        if job.has_queue:
            self._offer(job, moment + 1)
        for time in offered if job in self._pipeline_of else ():
            self._offer(self._pipeline_of[job], moment, time)

    def _settle(self, pipeline: RunsRehearsal, offered: set[int], moment: int) -> None:
        ruling = pipeline.settle(offered)
        for task, news in ruling.ended:
            self._tell(task, news)
        for task, time in ruling.released:
            self._offer(task, moment, time)
        for second, time in ruling.alarms:
            self._offer(pipeline, second * TICKS, time)

    def _tell(self, job: Rehearsal, news: Iterable[News]) -> None:
        for moment, time in news:
            for other, planned in self._concerned(job, time):
                if planned * TICKS <= moment:
                    self._offer(other, moment, planned)

    def _concerned(self, job: Rehearsal, time: int) -> Iterator[tuple[Rehearsal | RunsRehearsal, int]]:
        yield from ((readers.own, each) for readers in self._readers[job.key] for each in readers.of(time))
        if job.job.spec.depends_on_previous and (after := job.next_after(time)) is not None:
            yield job, after
        if pipeline := self._pipeline_of.get(job):
            yield from ((task, time) for task in pipeline.far_sighted(time))
            yield pipeline, time

    def _offer(self, member: Rehearsal | RunsRehearsal, moment: int, time: int = _NO_TIME) -> None:
        heappush(self._agenda, (moment, self._places[member], time))
