"""One ScheduledJob as a client reads it, whether or not the operator has seen it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zoneinfo import ZoneInfo

from rondo.api.base import Json
from rondo.api.conditions import Finding
from rondo.api.dependency import Dependency
from rondo.api.names import Key
from rondo.api.resources import (
    key_of,
)
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import ScheduledJobStatus
from rondo.client.packing import is_packed, slim, unpacked
from rondo.kinds.scheduledjob.dependencies.upstreams import Upstream
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import Unreadable, read_job
from rondo.kinds.scheduledjob.spec_checks import spec_problem
from rondo.kinds.scheduledjob.state import first_history
from rondo.planning.zones import clock_for


@dataclass(frozen=True, eq=False)
class JobView:
    """A ScheduledJob. `job` is None if it is unreadable and `record` if it has no valid schedule; `fault` says why."""

    key: Key
    body: Json
    job: ScheduledJob | None
    history: History | None
    fault: Finding | None

    @classmethod
    def of(cls, body: Json) -> Self:
        try:
            job = read_job(unpacked(body))
        except Unreadable as error:
            return cls(key_of(body), body, None, None, error.finding)
        if is_packed(body):
            slim(job)
            _drop_pod_template(job)
        fault = spec_problem(job.spec)
        # Until the operator has seen a job, its record is the one that the operator will begin.
        history = History.of(
            job if job.status.history or fault else as_begun(job, job.metadata.creation_timestamp or 0)
        )
        return cls(key_of(body), body, job, history, fault)

    @property
    def zone(self) -> ZoneInfo:
        return clock_for(self.history.timeline.epochs[-1].time_zone if self.history else "UTC").zone

    @property
    def dependencies(self) -> tuple[Dependency, ...]:
        return self.job.spec.depends_on if self.job else ()

    @cached_property
    def upstream(self) -> Upstream | None:
        return Upstream.of(self.body, self.job) if self.job else Upstream.of(unpacked(self.body))


def _drop_pod_template(job: ScheduledJob) -> None:
    """The largest part of a job. Pages read only this one policy, which explains why a pod has gone."""
    if isinstance(job_spec := job.spec.job_template.get("spec"), dict):
        match job_spec.pop("template", None):
            case {"spec": {"restartPolicy": "OnFailure"}}:
                job_spec["template"] = {"spec": {"restartPolicy": "OnFailure"}}


def as_begun(job: ScheduledJob, created_at: int) -> ScheduledJob:
    stored_history = first_history(job, created_at).model_copy(update={"created_at": created_at})
    if job.status.history:  # from a file, with its Calendar's working days
        stored_history = stored_history.model_copy(update={"schedules": job.status.history.schedules})
    period = stored_history.schedules[-1].period
    status = ScheduledJobStatus(observed_generation=job.metadata.generation, period=period, history=stored_history)
    return job.model_copy(update={"status": status})
