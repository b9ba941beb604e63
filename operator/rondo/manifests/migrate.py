"""Turns a CronJob into a ScheduledJob that behaves the same, and says where it still cannot."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from rondo.api.base import Json
from rondo.api.limits import MAX_RUNNING
from rondo.api.names import API_VERSION, PLANNED_TIME_ANNOTATION
from rondo.api.resources import SCHEDULED_JOBS
from rondo.api.scheduledjob import ScheduledJobSpec
from rondo.errors import InputError
from rondo.manifests.documents import read_documents
from rondo.manifests.read import Manifest
from rondo.manifests.validate import validate
from rondo.planning.zoned_schedule import schedule_for
from rondo.planning.zones import DAY, HOUR, MINUTE
from rondo.workloads.tracking import LAST_APPLIED, tracking_marks

_SCHEDULED_TIMESTAMP = "batch.kubernetes.io/cronjob-scheduled-timestamp"
_ZONE_PREFIX = re.compile(r"(?:CRON_)?TZ=(\S+)\s+(.*)", re.DOTALL)
_EVERY = re.compile(r"@every (?:([0-9]{1,4})h)?(?:([0-9]{1,4})m)?(?:([0-9]{1,6})s)?")
_ALIGNED = {
    **{minutes * MINUTE: f"*/{minutes} * * * *" for minutes in range(1, 60) if 60 % minutes == 0},
    **{hours * HOUR: f"0 */{hours} * * *" for hours in range(1, 24) if 24 % hours == 0},
    DAY: "0 0 * * *",
}
_YEARS_AHEAD = 10


class Migration(NamedTuple):
    manifest: Json
    differences: tuple[str, ...]


def migrate(cron_job: Json, now: int) -> Migration:
    """Takes a CronJob from a file or a cluster. Raises InputError, naming the fields, if it cannot be converted."""
    # Reading it as a file would be read drops the nulls that some API servers put in templates.
    body = read_documents(json.dumps(cron_job).encode(), "CronJob")[0].value
    metadata, spec = body.get("metadata", {}), body.get("spec")
    if not isinstance(metadata, dict) or not isinstance(spec, dict):
        raise InputError("metadata, spec: a CronJob needs both, each an object of fields")
    differences: list[str] = []
    timing = {name: spec[name] for name in ("schedule", "timeZone") if name in spec}
    if isinstance(timing.get("schedule"), str):
        if prefixed := _ZONE_PREFIX.fullmatch(timing["schedule"]):
            # The controller, too, lets the prefix win over the field.
            timing = {"schedule": prefixed[2], "timeZone": prefixed[1]}
        if aligned := _aligned(timing["schedule"]):
            differences.append(
                f"{timing['schedule']} became '{aligned}', which runs at fixed times counted from midnight, whereas "
                "@every counts from when it was started"
            )
            timing["schedule"] = aligned

    # A CronJob treats an empty policy as unset.
    decided = timing | {"concurrencyPolicy": spec.get("concurrencyPolicy") or "Allow"}
    manifest = {
        "apiVersion": API_VERSION,
        "kind": SCHEDULED_JOBS.kind,
        "metadata": _portable(metadata),
        "spec": decided | {name: value for name, value in spec.items() if name not in decided},
    }
    report = validate([Manifest("", manifest)], partial=True)
    if report.errors:
        raise InputError("; ".join(f"{problem.flaw.field}: {problem.flaw.message}" for problem in report.errors))
    (job,) = report.jobs.values()
    differences += (f"{problem.flaw.field}: {problem.flaw.message}" for problem in report.problems)
    differences += _differences(metadata, job.spec, "timeZone" in timing, now)
    return Migration(manifest, tuple(differences))


def _aligned(schedule: str) -> str | None:
    """The cron expression for an @every whose interval divides an hour or a day."""
    every = _EVERY.fullmatch(schedule)
    if not every:
        return None
    hours, minutes, seconds = (int(part or 0) for part in every.groups())
    return _ALIGNED.get(hours * HOUR + minutes * MINUTE + seconds)


def _portable(metadata: Json) -> Json:
    """What the author wrote, without what the cluster added."""
    kept = {name: metadata.get(name) for name in ("name", "generateName", "namespace", "labels", "annotations")}
    dropped = {("annotations", LAST_APPLIED), *((mark.field, mark.key) for mark in tracking_marks(metadata))}
    for field in ("labels", "annotations"):
        if isinstance(given := kept[field], dict):
            kept[field] = {key: value for key, value in given.items() if (field, key) not in dropped}
    return {name: value for name, value in kept.items() if value not in (None, "", {})}


def _differences(metadata: Json, spec: ScheduledJobSpec, has_zone: bool, now: int) -> Iterator[str]:
    yield (
        f"a pod that cannot start fails its run after {spec.pending_timeout_seconds} s instead of waiting for ever: "
        "see pendingTimeoutSeconds"
    )
    if spec.concurrency_policy == "Allow":
        yield f"at most {MAX_RUNNING} runs overlap"
    if not has_zone:
        yield "the schedule is now in UTC: set timeZone if kube-controller-manager runs in another zone"
    if _meets_a_clock_change(spec, now):
        yield (
            "when daylight saving time starts or ends, it runs exactly once. The CronJob ran twice in the repeated "
            "hour, and not at all in the skipped hour"
        )
    if _SCHEDULED_TIMESTAMP in json.dumps(spec.job_template):
        yield f"{_SCHEDULED_TIMESTAMP} is not set: use {PLANNED_TIME_ANNOTATION} or $RONDO_PLANNED_TIME"
    marks = tracking_marks(metadata)
    if marks:
        dropped = ", ".join(f"the {mark.field.removesuffix('s')} {mark.key}" for mark in marks)
        yield f"left out {dropped}: with that, a deployment tool could treat the ScheduledJob as its own and prune it"
    managers = [mark.tool for mark in marks if mark.tool]
    if managers or metadata.get("ownerReferences"):
        yield (
            f"{managers[0] if managers else 'another object'} manages the CronJob: "
            "remove or suspend it there, or it will be restored"
        )


def _meets_a_clock_change(spec: ScheduledJobSpec, now: int) -> bool:
    zoned, written = schedule_for(spec.schedule, spec.time_zone), schedule_for(spec.schedule, "UTC")
    instant = now
    while not zoned.follows_real_clock and instant < now + _YEARS_AHEAD * 366 * DAY:
        start, instant, offset, reached = zoned.clock.stretch_at(instant)
        if written.first(min(reached, start + offset), max(reached, start + offset)) is not None:
            return True
    return False
