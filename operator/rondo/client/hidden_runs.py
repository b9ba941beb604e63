"""What a user who may read a Pipeline and its jobs, but no Runs, can still know of its manual runs."""

from collections.abc import Iterator, Sequence

from rondo.api.base import ObjectMeta
from rondo.api.pipeline import Pipeline
from rondo.api.run import ATTEMPT_LENGTH, Run, RunSpec, RunStatus, RunTask, round_of
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Trigger


def runs_told_by(pipeline: Pipeline, jobs: Sequence[ScheduledJob]) -> Iterator[Run]:
    """Those that are under way, and the latest few others. They have no uid."""
    status, key = pipeline.status, pipeline.metadata.key
    latest = {each.name: each for each in status.runs if each.trigger == Trigger.MANUAL}
    attempts = {each.name: each.attempt for each in status.manual_runs}
    times = {name: each.planned_time for name, each in latest.items() if name}
    times |= {each.name: each.planned_time for each in status.manual_runs if each.name}
    for name, planned in times.items():
        origins = {job.spec.task.name: _origins(job, planned) for job in jobs if job.spec.task}
        seen = (origin[:ATTEMPT_LENGTH] for each in origins.values() for origin in each)
        attempt, told = attempts.get(name) or next(seen, name), latest.get(name)
        tasks = tuple(
            RunTask(name=task, round=max((round_of(one) for one in each if one.startswith(attempt)), default=None))
            for task, each in origins.items()
        )
        yield Run(
            metadata=ObjectMeta(name=name, namespace=key.namespace),
            spec=RunSpec(pipeline=key.name),
            status=RunStatus(
                phase=told.state if told else None,
                counts=told.tasks if told else None,
                trigger=Trigger.MANUAL,
                planned_time=planned,
                attempt=attempt,
                tasks=tasks,
            ),
        )


def _origins(job: ScheduledJob, planned: int) -> list[str]:
    listed = (*job.status.active, *job.status.results, *job.status.recent)
    return [each.origin or "" for each in listed if (each.trigger, each.planned_time) == (Trigger.MANUAL, planned)]
