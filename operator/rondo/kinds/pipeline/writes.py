"""The writes that bring a Pipeline's jobs into step with it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson

from rondo.api.base import Json, ObjectMeta
from rondo.api.names import SUSPEND_DETAILS_ANNOTATION
from rondo.api.packed_template import with_packed_template
from rondo.api.resources import controller_of
from rondo.kinds.pipeline.expansion import first_container
from rondo.kinds.pipeline.task_job import JobShape, TaskJob


class JobWrite(NamedTuple):
    """Makes the job of a task `body` altogether, or sets only `fields` of its spec."""

    task: str
    job: TaskJob | None  # None if it is to be created
    body: Json | None = None
    fields: Json | None = None  # each replaces the stored one, and None removes it
    shape: JobShape | None = None  # that the write is meant to give it


def creation(body: Json, pipeline: ObjectMeta) -> Json:
    details = _suspend_details(pipeline) if body["spec"].get("suspend") else {}
    return body | {"metadata": body["metadata"] | details, "spec": with_packed_template(body["spec"])}


def merge_patch(write: JobWrite, stored: Json, pipeline: ObjectMeta) -> Json:
    """It applies only to that version of the job, and leaves people's annotations alone."""
    was = stored["metadata"]
    metadata = {"uid": was["uid"], "resourceVersion": was["resourceVersion"]}
    if write.body is None:
        spec = {name: value for name, value in (stored["spec"] | (write.fields or {})).items() if value is not None}
        return {"metadata": metadata, "spec": _difference(stored["spec"], spec)}
    wanted = write.body["metadata"]
    metadata["labels"] = _difference(was.get("labels", {}), wanted["labels"])
    if controller_of(stored) is None:
        metadata["ownerReferences"] = [*was.get("ownerReferences", ()), *wanted["ownerReferences"]]
    if stored["spec"].get("suspend", False) != write.body["spec"].get("suspend", False):
        metadata |= _suspend_details(pipeline)
    return {"metadata": metadata, "spec": _difference(stored["spec"], with_packed_template(write.body["spec"]))}


def _suspend_details(pipeline: ObjectMeta) -> Json:
    details = pipeline.annotations.get(SUSPEND_DETAILS_ANNOTATION)
    return {"annotations": {SUSPEND_DETAILS_ANNOTATION: details}} if details else {}


def _difference(old: Json, new: Json) -> Json:
    patch: Json = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if old.get(key) != value:
            is_nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = _difference(old[key], value) if is_nested else value
    return patch


def samples(bodies: Mapping[str, Json]) -> Iterator[tuple[str, Json]]:
    """The jobs worth a dry run: of those that differ only in their place and in free text, one is enough."""
    seen = set()
    for task, body in bodies.items():
        spec = orjson.loads(orjson.dumps({**body["spec"], "task": None, "dependsOn": None}))
        if container := first_container(spec.get("jobTemplate", {})):
            for field in ("command", "args"):
                if isinstance(words := container.get(field), list) and all(isinstance(word, str) for word in words):
                    del container[field]
            for variable in container["env"] if isinstance(container.get("env"), list) else ():
                if isinstance(variable, dict) and isinstance(variable.get("value"), str):
                    variable["value"] = bool(variable["value"]), None
        if (form := orjson.dumps(spec, option=orjson.OPT_SORT_KEYS)) not in seen:
            seen.add(form)
            yield task, body
