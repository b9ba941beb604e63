"""ScheduledJobs over a day in the past, whose pods write down what they did."""

from rondo.api.base import parse_instant
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from tests.e2e.support.manifests import scheduled_job

DAY = "2026-03-03"
NEVER_SOON = "0 0 29 2 *"

# /shared/hold-JOB keeps a job's pods running, and /shared/fail-JOB makes them fail.
SCRIPT = """
me="$RONDO_JOB $(echo $RONDO_PLANNED_TIME | cut -c12-16)"
echo "start $me" >> /shared/log
while [ -e /shared/hold-$RONDO_JOB ]; do sleep 0.5; done
[ -e /shared/fail-$RONDO_JOB ] && exit 3
echo "end $me" >> /shared/log
"""


def time_of(clock):
    return f"{DAY}T{clock}:00Z"


def past_day(name, schedule, volume, start="00:00", end="23:59", **spec):
    lifetime = {"catchUp": True, "startAt": time_of(start), "endAt": time_of(end)}
    return scheduled_job(name, schedule, SCRIPT, volume=volume, **lifetime | spec)


def started(volume, job):
    return [line.split()[2] for line in volume.lines() if line.startswith(f"start {job} ")]


def outcome(kube, job, clock):
    record = History.of(read_job(kube.get("sj", job)))
    return record and Outcome(record.standings([parse_instant(time_of(clock))])[0]).name.title()


def first(kube, job, field):
    """State and reason of the first instance in one of the lists of a status."""
    instance = kube.status("sj", job)[field][0]
    return instance["state"], instance["reason"]
