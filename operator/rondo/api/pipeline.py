"""Pipeline: many tasks on one schedule, each of which becomes a ScheduledJob.

The fields that it shares with a ScheduledJob are derived from that model, so a new one there appears here by itself.
"""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field, create_model

from rondo.api.base import Json, Model, ObjectMeta, Template, cel
from rondo.api.conditions import HEALTHY, READY
from rondo.api.dependency import NAME_PATTERN, NAMESPACE_PATTERN, Dependency
from rondo.api.limits import MAX_DEPENDENCIES, MAX_NAME_LENGTH, MAX_TASKS
from rondo.api.markers import embeds, image, names
from rondo.api.pipeline_status import PipelineStatus
from rondo.api.resources import Column, condition_column
from rondo.api.scheduledjob import ScheduledJobSpec

_NOT_SHARED = ("depends_on", "history_from", "external", "concurrency_policy", "task")
_DECIDE_PLANNED_TIMES = ("schedule", "time_zone", "period", "start_at", "end_at", "catch_up", "calendar")

SHARED_FIELDS = tuple(name for name in ScheduledJobSpec.model_fields if name not in _NOT_SHARED)
OVERRIDABLE_FIELDS = tuple(name for name in SHARED_FIELDS if name not in _DECIDE_PLANNED_TIMES)
CONTAINER_FIELDS = ("image", "command", "args", "env", "resources")


def _shared(name: str) -> Any:
    field = ScheduledJobSpec.model_fields[name]
    return field.annotation, field


def _override(name: str) -> Any:
    """Without a default, which would hide the Pipeline's value."""
    field: Any = ScheduledJobSpec.model_fields[name]
    description = f"Replaces the Pipeline's `{field.alias}` for this task."
    if name == "suspend":
        description = "Suspends this task alone. A suspended Pipeline suspends every task, whatever this says."
    optional = Field(None, description=description, json_schema_extra=field.json_schema_extra)
    return Annotated[(field.annotation | None, *field.metadata, optional)], None


def _shared_rules() -> Json:
    """Those of a ScheduledJob's rules that read only shared fields."""
    shared = {ScheduledJobSpec.model_fields[name].alias for name in SHARED_FIELDS}
    extra: Any = ScheduledJobSpec.model_config["json_schema_extra"]
    return {
        key: [each for each in rules if shared.issuperset(re.findall(r"self\.(\w+)", each["rule"]))]
        for key, rules in extra.items()
    }


if TYPE_CHECKING:
    _Shared = ScheduledJobSpec

    class _Overrides(Model):
        job_template: Json | None = None
        suspend: bool | None = None
else:
    _Shared = create_model("_Shared", __base__=Model, **{name: _shared(name) for name in SHARED_FIELDS})
    _Overrides = create_model("_Overrides", __base__=Model, **{name: _override(name) for name in OVERRIDABLE_FIELDS})


class _TaskFields(Model):
    name: str = Field(max_length=MAX_NAME_LENGTH, pattern=NAMESPACE_PATTERN)
    """The task. Its ScheduledJob is named `<pipeline>-<task>`, in at most 63 characters."""
    after: tuple[Annotated[str, Field(max_length=MAX_NAME_LENGTH)], ...] = Field((), max_length=MAX_TASKS)
    """The tasks whose instances of the same planned time must succeed first. If one is skipped, so is this task."""
    on_failure: Literal["Wait", "Continue"] | None = None
    """`Wait`, the default, waits until a failed task in `after` is repaired. `Continue` runs this task once they have
    all ended, whatever their outcomes."""
    depends_on: tuple[Dependency, ...] = Field((), max_length=MAX_DEPENDENCIES)
    """ScheduledJobs outside the Pipeline whose instances this task waits for."""
    external: bool | None = None
    """The task is an approval, or is done elsewhere: each instance waits until it is marked. It cannot change."""
    history_from: str | None = Field(
        None, max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN, json_schema_extra=names("ScheduledJob")
    )
    """For a rename: the task that this one replaces, or any ScheduledJob, whose history it takes over."""
    image: str | None = Field(None, min_length=1, json_schema_extra=image())
    """Replaces the image of the template's first container."""
    command: tuple[str, ...] | None = None
    """Replaces that container's command."""
    args: tuple[str, ...] | None = None
    """Replaces its arguments."""
    env: tuple[Template, ...] | None = Field(None, json_schema_extra=embeds("io.k8s.api.core.v1.EnvVar"))
    """Adds to its variables, and replaces those of the same name."""
    resources: Template | None = Field(None, json_schema_extra=embeds("io.k8s.api.core.v1.ResourceRequirements"))
    """Replaces its requests and limits."""

    @property
    def ignores_outcomes(self) -> bool:
        return self.on_failure == "Continue"


class Task(_Overrides, _TaskFields):
    model_config = ConfigDict(
        json_schema_extra=cel(
            (
                "!has(self.external) || !self.external || !("
                + " || ".join(f"has(self.{name})" for name in ("jobTemplate", *CONTAINER_FIELDS))
                + ")",
                "an external task runs no pod: remove its jobTemplate, image, command, args, env and resources",
            )
        )
    )


class PipelineSpec(_Shared):
    model_config = ConfigDict(json_schema_extra=_shared_rules())

    tasks: tuple[Task, ...] = Field(
        min_length=1,
        max_length=MAX_TASKS,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    """The tasks, in any order. Each becomes a ScheduledJob."""


class Pipeline(Model):
    """Tasks that share a schedule and run in order. Each becomes a ScheduledJob."""

    metadata: ObjectMeta
    spec: PipelineSpec
    """The schedule, the tasks, and what they have in common."""
    status: PipelineStatus = Field(default_factory=PipelineStatus)
    """The latest runs, and what the operator needs to keep the tasks in step."""


def job_name(pipeline: str, task: str) -> str:
    return f"{pipeline}-{task}"


SHORT_NAMES = ("rp",)
COLUMNS = (
    Column("Schedule", ".spec.schedule"),
    Column("Zone", ".spec.timeZone"),
    Column("Suspend", ".spec.suspend", "boolean"),
    Column("Last", ".status.runs[0].plannedTime"),
    Column("Tasks", ".status.lastRunTasks"),
    Column("Next", ".status.nextScheduleTime", wide=True),
    condition_column(READY),
    condition_column(HEALTHY),
    Column("Age", ".metadata.creationTimestamp", "date"),
    Column("Message", '.status.conditions[?(@.type=="Healthy")].message', wide=True),
)
