"""The Pipelines on which the stories are played, and the one script of all their pods."""

from tests.chaos.pods import JOB_UID, UNTOLD, lifetime, manifest
from tests.chaos.stories import CHILD_PIPELINE, MOST_RUNS, PARALLELISM, PIPELINE, READS
from tests.e2e.support import container, pod_template

LOG, RELAY_PIPELINE = "stories", "relay"
_HOURLY = "0 * * * *"
_KEPT_RUNS = 6
_POD = {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}  # an item's host has another name

# A pod finds its number by the last pod that has ended, and its order by that number. Each try writes values of its
# own, whether it succeeds or not, with what a shell, JSON or Kubernetes might mistake for theirs.
_SCRIPT = r"""
run=$WHO@$RONDO_PLANNED_TIME task=${RONDO_TASK:-bill}
work=$task${RONDO_ITEM_INDEX:+/$RONDO_ITEM_INDEX}
number=$(awk -v r=$run -v w=$work '$1 != "start" && $2 == r && $3 == w {n = $4} END {print n + 1}' /shared/stories)
set -- $(grep "^$work $number " /shared/orders-$run)
ending=${3:-end} code=${4:-0} mode=$5
case $task in
  rent) values='"LEASE": "\u0024(WHO) \u0024\u0024 \"é\" \\ '$JOB_UID'\n", "MODE": "'$mode'"'
        values="$values, \"PARTS\": [\"$run 0\", \"$run 1\", \"$run 2\"]";;
  copy) values="\"ROWS\": \"$number $RONDO_ITEM_INDEX ${JOB_UID%%-*}\"";;
esac
note() { echo "$1 $run $work $number $POD $JOB_UID $2" >> /shared/stories; }
finish() { note $ending $(printf '{%s}' "$values" | tee $RONDO_OUTPUT | base64 -w0); exit $code; }
[ $ending != evicted ] || trap 'sleep 1; finish' TERM
note start $(printf 'LEASE=%s\0MODE=%s\0ROWS=%s\0RONDO_ITEM=%s' "$LEASE" "$MODE" "$ROWS" "$RONDO_ITEM" | base64 -w0)
[ $ending != evicted ] || { sleep 3600 & wait; }
sleep 1
finish
"""


def _common(volume):
    template = pod_template(container(_SCRIPT, env=[JOB_UID, _POD]), volume=volume, terminationGracePeriodSeconds=120)
    return {
        "jobTemplate": {"spec": {"backoffLimit": 0, "template": template}},
        "parameters": [{"name": "WHO", "default": "planned"}],
        "retry": {"limit": 1, "initialSeconds": 1},
        "maxConcurrent": MOST_RUNS + 1,
        "successfulJobsHistoryLimit": 0,
    }


def _untold(kind, name, **spec):
    return manifest(kind, name, **spec) | {"metadata": {"name": name, "labels": {UNTOLD: "true"}}}


def scheduled(volume, start, end):
    """The Pipeline, and the job that depends on it."""
    tasks = [
        {"name": "rent", "outputs": ["LEASE", "MODE", "PARTS"]},
        {"name": "full", "after": ["rent"], "inputs": READS["full"], "onlyIf": {"name": "MODE", "in": ["full"]}},
        {"name": "patch", "after": ["rent"], "inputs": READS["patch"], "onlyIf": {"name": "MODE", "notIn": ["full"]}},
        {
            "name": "copy",
            "after": ["full", "patch"],
            "onSkip": "Join",
            "forEach": {"in": "PARTS", "parallelism": PARALLELISM},
            "inputs": ["LEASE"],
            "outputs": ["ROWS"],
        },
        {
            "name": "check",
            "after": ["copy"],
            "inputs": READS["verify"],
            "run": {"pipeline": CHILD_PIPELINE},
            "retry": {"limit": 0},
        },
        {"name": "free", "after": ["check"], "teardownOf": "rent", "inputs": READS["free"]},
    ]
    spec = _common(volume) | lifetime(start, end) | {"schedule": _HOURLY}
    return (
        _untold("Pipeline", PIPELINE, tasks=tasks, maxActiveRuns=MOST_RUNS, runsHistoryLimit=_KEPT_RUNS, **spec),
        _untold("ScheduledJob", "bill", dependsOn=[{"name": f"{PIPELINE}-copy"}], **spec),
    )


def child(volume):
    spec = _common(volume)
    spec["parameters"] += [{"name": name, "default": ""} for name in READS["verify"]]
    return _untold("Pipeline", CHILD_PIPELINE, tasks=[{"name": "verify"}], runsHistoryLimit=_KEPT_RUNS, **spec)


def relay(start, end):
    task = {"name": "start", "run": {"pipeline": CHILD_PIPELINE, "parameters": {"WHO": RELAY_PIPELINE}}}
    return _untold("Pipeline", RELAY_PIPELINE, schedule=_HOURLY, tasks=[task], **lifetime(start, end))
