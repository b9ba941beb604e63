"""What the pods of a chaos run do, and the form in which a workload says what it expects of them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from rondo.api.names import API_VERSION
from tests.e2e.support import container, pod_template, rfc3339

MINUTE, HOUR, DAY = 60, 3600, 86400
POOL, SLOTS = "database", 2
UNTOLD = "untold"
"""The label of what the Notifier leaves out."""

# While /shared/hold-JOB exists, a job's pods do not end, and one's name is in /shared/held-JOB.
_HOLD = "while [ -e /shared/hold-$RONDO_JOB ]; do echo $HOSTNAME > /shared/held-$RONDO_JOB; sleep 0.5; done"
# One short append is atomic, so the order of the lines is the order of events. The first sources of a day take
# longer, so that a pool that lets too many in has them overlap.
_INSTANCE = """
me="$RONDO_JOB $RONDO_PLANNED_TIME $HOSTNAME" try=${RONDO_TRY:-1}
note() { echo "$1 $me $(date +%s) $try $JOB_UID" >> /shared/log; }
note start
case "$me" in "source "*T0[01]:*) sleep 4;; *) sleep 1;; esac
HOLD
case "$RONDO_PLANNED_TIME $try" in FAILING) note fail; exit 3;; esac
note end
""".replace("HOLD", _HOLD)
# Its first try works until it is told to stop, takes its time over that, and then exits with 0 in even hours.
_EVICTED = """
note() { echo "$1 $RONDO_JOB $RONDO_PLANNED_TIME $HOSTNAME $(date +%s) $RONDO_TRY $JOB_UID" >> /shared/log; }
trap 'sleep 2; note evicted; case $RONDO_PLANNED_TIME in *[02468]:00:00Z) exit 0;; esac; exit 143' TERM
note start
if [ $RONDO_TRY = 1 ]; then sleep 3600 & wait; fi
note end
"""
# The receiver refuses each notice once, so every one has to be sent again.
_NOTICE = """
refused=/shared/refused-$(printf %s "$RONDO_NOTICE" | md5sum | cut -c1-32)
test -e "$refused" -o -e /shared/accept-notices || { touch "$refused"; exit 22; }
printf '%s %s\\n' "$JOB_UID" "$RONDO_NOTICE" >> /shared/notices
"""
# Slow to stop, which is when a second pod would be tempting.
_STREAM = """
note() { echo "$1 $RONDO_JOB - $HOSTNAME $(date +%s)" >> /shared/log; }
trap 'sleep 3; note end; exit 0' TERM
note start
sleep 6 & wait
HOLD
trap '' TERM
note end
""".replace("HOLD", _HOLD)
JOB_UID = {
    "name": "JOB_UID",
    "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['batch.kubernetes.io/controller-uid']"}},
}


class Expected(NamedTuple):
    limit: int
    """How many may run at a time."""
    instances: dict[int, list[tuple[str, int]]]
    """For each planned time, the instances that must have succeeded first."""
    tries: Mapping[int, int] = MappingProxyType({})
    """How many tries a planned time takes, if more than one."""
    delay: int = 0
    """The seconds from a failed try to the next."""
    is_pooled: bool = False
    closed_days: frozenset[int] = frozenset()
    """The midnights that begin the days on which its Calendar lets nothing be planned."""


def instance_template(volume, failing=None):
    """`failing` is a shell pattern for the planned time, a space and the try."""
    return pod_template(container(_INSTANCE.replace("FAILING", failing or "never"), env=[JOB_UID]), volume=volume)


def evicted_template(volume):
    return pod_template(container(_EVICTED, env=[JOB_UID]), volume=volume, terminationGracePeriodSeconds=120)


def notice_template(volume):
    return pod_template(container(_NOTICE, env=[JOB_UID]), volume=volume)


def stream_template(volume):
    return pod_template(container(_STREAM), volume=volume, terminationGracePeriodSeconds=120)


def manifest(kind, name, **spec):
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def lifetime(start, end):
    return {"catchUp": True, "startAt": rfc3339(start), "endAt": rfc3339(end)}
