"""The last valid spec of a Pipeline, which its status keeps so that the tasks go on by it after a mistake."""

import orjson
from pydantic import ValidationError

from rondo.api.base import Json
from rondo.api.pipeline import PipelineSpec
from rondo.history.packing import DamagedHistory, pack, unpack

# Status and spec share etcd's 1.5 MiB. Two hundred ordinary tasks pack into a few kilobytes.
_MOST_PACKED_BYTES = 256 * 1024
_MOST_BYTES = 4 * 1024 * 1024


def packed_spec(spec: PipelineSpec) -> str | None:
    text = pack(orjson.dumps(spec.to_json(), option=orjson.OPT_SORT_KEYS), is_text=True)
    return text if len(text) <= _MOST_PACKED_BYTES else None


def last_valid_spec(packed: str | None, written: Json) -> PipelineSpec | None:
    """With `suspend`, of the Pipeline and of each task, as it is written now."""
    try:
        spec = PipelineSpec.model_validate_json(unpack(packed or "", _MOST_BYTES))
    except (DamagedHistory, ValidationError):
        return None
    own = {task["name"]: bool(task.get("suspend")) for task in written["tasks"]}
    tasks = tuple(task.model_copy(update={"suspend": own.get(task.name, task.suspend)}) for task in spec.tasks)
    return spec.model_copy(update={"suspend": bool(written.get("suspend")), "tasks": tasks})
