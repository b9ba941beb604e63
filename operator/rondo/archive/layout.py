"""Where each file of an archive lies. This is a stored format, which docs/archive.md describes.

The paths of jobs, Pipelines and Runs are relative to the `home` of their namespace.
"""

import re

from rondo.api.base import Json, format_instant, parse_instant
from rondo.api.dependency import NAME_PATTERN
from rondo.api.names import digest
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS, Resource
from rondo.errors import InputError, shown

ROOT = "v1"
MARKER = f"{ROOT}/archive.json"
# Only such files ever expire, whatever else someone keeps in the same place.
OWN_FILE = re.compile(
    rf"{ROOT}/[^/]+/[^/]+/(runs/[^/]+\.json|[a-z]+/[^/]+/((tries|runs)/[0-9-]+\.jsonl|logs/[0-9T]+Z/.+\.(json|log)))"
)
# A name may have 253 characters, and that of a file no more than 255.
_LONGEST_NAME = 200


def _segment(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{shown(name)} is not a valid name")
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}_{digest(name)}"


def namespace_folder(namespace: str) -> str:
    return f"{ROOT}/{_segment(namespace)}"


def home(namespace: Json) -> str:
    return f"{namespace_folder(namespace['metadata']['name'])}/{_segment(namespace['metadata']['uid'])}"


def tries_folder(job: str) -> str:
    return f"{SCHEDULED_JOBS.plural}/{_segment(job)}/tries"


def runs_folder(pipeline: str) -> str:
    return f"{PIPELINES.plural}/{_segment(pipeline)}/runs"


def day_file(planned: int) -> str:
    return f"{format_instant(planned)[:10]}.jsonl"


def run_pointer(run: str) -> str:
    return f"runs/{_segment(run)}.json"


def logs_folder(kind: Resource, owner: str, time: int | None = None) -> str:
    """`time` is an instance's planned time, or else when the pod was created."""
    folder = f"{kind.plural}/{_segment(owner)}/logs"
    return folder if time is None else f"{folder}/{re.sub('[-:]', '', format_instant(time))}"


def logs_times(folders: list[str]) -> list[int]:
    return sorted(
        {parse_instant(found[1]) for each in folders if (found := re.search(r"/([0-9]{8}T[0-9]{6}Z)$", each))}
    )


def pod_folder(logs: str, name: str, uid: str) -> str:
    """With the UID in it, no later pod can write here."""
    return f"{logs}/{_segment(name[:_LONGEST_NAME].rstrip('-.'))}_{_segment(uid)}"


def pod_file(pod: str) -> str:
    return f"{pod}.json"


def container_folder(pod: str, container: str) -> str:
    return f"{pod}/{_segment(container)}"


def part_file(container: str, offset: int) -> str:
    return f"{container}/{offset:015}.log"


def part_offsets(paths: list[str]) -> list[int]:
    return sorted(int(found[1]) for path in paths if (found := re.search(r"/([0-9]{15})\.log$", path)))
