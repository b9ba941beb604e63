"""The little that a Pipeline needs to know of a ScheduledJob, so that only one that has changed is read again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import orjson
from pydantic.alias_generators import to_camel

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import HEALTHY, READY, Finding, finding_in_json
from rondo.api.names import FENCE_LABEL, PIPELINE_LABEL, Key, digest
from rondo.api.packed_template import seal
from rondo.api.pipeline import OVERRIDABLE_FIELDS
from rondo.api.resources import controller_of
from rondo.api.scheduledjob import ScheduledJob, ScheduledJobSpec
from rondo.api.scheduledjob_status import ScheduleEpoch, State, Trigger
from rondo.api.task_rules import Membership
from rondo.history.outcomes import Outcome
from rondo.kinds.pipeline.expansion import without_defaults
from rondo.kinds.scheduledjob.history import STATES, History, begun_times
from rondo.kinds.scheduledjob.reading import job_if_readable
from rondo.kinds.scheduledjob.runs.parts import TaskFacts

UNKNOWN = "Unknown"
WORK_FIELDS = tuple(to_camel(name) for name in OVERRIDABLE_FIELDS if name != "suspend")
"""What says how an instance runs, and not when."""


class JobShape(NamedTuple):
    """Digests of what a Pipeline writes on a job."""

    whole: str
    work: str  # of WORK_FIELDS
    seal: str  # of the template

    @classmethod
    def of(cls, metadata: Json, spec: Json) -> Self:
        owner = (controller_of({"metadata": metadata}) or {}).get("uid")
        labels = {name: value for name, value in metadata.get("labels", {}).items() if name != FENCE_LABEL}
        whole = orjson.dumps([owner, labels, spec], option=orjson.OPT_SORT_KEYS)
        work = orjson.dumps([spec.get(field) for field in WORK_FIELDS], option=orjson.OPT_SORT_KEYS)
        return cls(digest(whole, length=20), digest(work, length=20), seal(metadata["name"], spec.get("jobTemplate")))


class TaskJob(NamedTuple):
    name: str
    uid: str
    version: int
    generation: int
    controller: tuple[str, str, str] | None  # its kind, name and UID
    member_of: str | None  # the Pipeline that both its spec and its label name
    task_name: str | None
    is_deleted: bool
    shape: JobShape
    is_observed: bool
    upstreams: tuple[Key, ...]
    is_external: bool
    starts_runs: bool
    is_frozen: bool
    is_suspended: bool
    history_from: str | None
    has_history: bool
    not_ready: Finding | None
    unhealthy: Finding | None
    depends_on: Sequence[Json]
    # The rest is empty if the job cannot be read.
    created_at: int = 0
    start: int | None = None
    earliest: int = 0  # of its instances, backfilled ones included
    schedules: tuple[ScheduleEpoch, ...] = ()
    settled_before: int | None = None
    last_schedule_time: int = 0
    states: Mapping[int, str] = {}
    """Its state at each of the latest planned times that are its own."""
    facts: TaskFacts | None = None

    @property
    def task(self) -> Membership | None:
        return self.facts.rules if self.facts else None

    @classmethod
    def of(cls, body: Json, times: Sequence[int]) -> Self:
        metadata, spec, status = body["metadata"], body["spec"], body.get("status") or {}
        job = job_if_readable(body)
        if parsed := job.spec if job else ScheduledJobSpec.if_readable(spec):
            spec = without_defaults(parsed)
        owner, task = controller_of(body), spec.get("task", {})
        label = metadata.get("labels", {}).get(PIPELINE_LABEL)
        known = cls(
            name=metadata["name"],
            uid=metadata["uid"],
            version=int(metadata["resourceVersion"]),
            generation=metadata["generation"],
            controller=(owner["kind"], owner["name"], owner["uid"]) if owner else None,
            member_of=label if label == task.get("pipeline") else None,
            task_name=task.get("name"),
            is_deleted="deletionTimestamp" in metadata,
            shape=JobShape.of(metadata, spec),
            is_observed=status.get("observedGeneration") == metadata["generation"],
            upstreams=tuple(
                Key(one.get("namespace") or metadata["namespace"], one["name"]) for one in spec.get("dependsOn") or ()
            ),
            is_external=not (spec.get("jobTemplate") or "run" in task),
            starts_runs="run" in task,
            is_frozen=bool(task.get("frozen")),
            is_suspended=bool(spec.get("suspend")),
            history_from=spec.get("historyFrom"),
            has_history="history" in status,
            not_ready=finding_in_json(body, READY, generation=metadata["generation"]),
            unhealthy=finding_in_json(body, HEALTHY),
            depends_on=spec.get("dependsOn") or (),
        )
        return known._with_instances(job, times) if job else known._replace(states=dict.fromkeys(times, UNKNOWN))

    def _with_instances(self, job: ScheduledJob, times: Sequence[int]) -> Self:
        history, status = History.of(job), job.status
        start = history.lifetime[0] if history else job.spec.start_at
        waiting: dict[int, str] = {time: State.WAITING for time in times if start is not None and time >= start}
        return self._replace(
            created_at=job.metadata.creation_timestamp or 0,
            start=start,
            earliest=history.earliest if history else start or 0,
            schedules=job.spec.task.schedules if job.spec.task else (),
            settled_before=history.settled_before if history else start,
            last_schedule_time=max([status.last_schedule_time or 0, *begun_times(status.active)]),
            states=_states(job, history, times) if history else waiting,
            facts=TaskFacts.of(job, history),
        )

    def belongs_to(self, pipeline: ObjectMeta) -> bool:
        """A job that has lost its owner, to a restore or to an orphaning delete, is taken back."""
        return self.controller[2] == pipeline.uid if self.controller else self.member_of == pipeline.name


def _states(job: ScheduledJob, history: History, times: Sequence[int]) -> dict[int, str]:
    status = job.status
    listed = {
        one.planned_time: one.state for one in (*status.unstarted, *status.active) if one.trigger != Trigger.MANUAL
    }
    # Status lists only the oldest unstarted instances.
    unlisted = State.QUEUED if status.queued_count and not status.waiting_count else State.WAITING
    return {
        time: listed.get(time, unlisted) if code == Outcome.NONE else STATES.get(Outcome(code), UNKNOWN)
        for time, code in zip(times, history.standings(times), strict=True)
        if code != Outcome.OUTSIDE
    }
