"""Turns a Pipeline in a file into the ScheduledJobs that the operator would write, so that they are judged alike."""

import re
from functools import partial

from rondo.api.base import ObjectMeta
from rondo.api.names import Key
from rondo.api.pipeline import Pipeline, PipelineSpec, Task
from rondo.errors import Flaw
from rondo.kinds.pipeline.checks import field_in, mistakes, path_of
from rondo.kinds.pipeline.expansion import expand
from rondo.manifests.read import Manifest, Problem
from rondo.manifests.runs import pipeline_warnings


def pipeline_in(manifest: Manifest, key: Key) -> Pipeline:
    """For one that its schema accepts."""
    metadata = ObjectMeta(name=key.name, namespace=key.namespace, labels=manifest.metadata.get("labels", {}))
    return Pipeline(metadata=metadata, spec=PipelineSpec.model_validate(manifest.body["spec"]))


def expand_manifest(manifest: Manifest, pipeline: Pipeline) -> tuple[list[Manifest], list[Flaw]]:
    """Its jobs and warnings, or else its mistakes."""
    if flaws := [Flaw(mistake.field, mistake.message) for mistake in mistakes(pipeline)]:
        return [], flaws
    tasks = {task.name: task for task in pipeline.spec.tasks}
    return [
        Manifest(
            f"{manifest.source}, {path_of(name)}",
            body,
            as_written=partial(_as_written, manifest, pipeline, tasks[name]),
        )
        for name, body in expand(pipeline).items()
    ], list(pipeline_warnings(pipeline))


def with_task_name(manifest: Manifest, flaw: Flaw) -> Flaw:
    """The schema counts a Pipeline's tasks, and nobody wants to count to the 27th."""
    if place := re.match(r"spec\.tasks\[(\d+)\]", flaw.field):
        match manifest.body["spec"]["tasks"][int(place[1])]:
            case {"name": str(name)} if name:
                return flaw._replace(field=path_of(name) + flaw.field[place.end() :])
    return flaw


def _as_written(manifest: Manifest, pipeline: Pipeline, task: Task, flaw: Flaw) -> Problem:
    return Problem(manifest, flaw._replace(field=field_in(pipeline, task, flaw.field)))
