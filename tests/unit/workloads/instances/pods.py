"""Jobs on paper whose pods end as Kubernetes reports it."""

from rondo.api.base import format_instant
from rondo.workloads.pods import INDEX_ANNOTATION
from tests.unit.kinds.scheduledjob.support import Paper, at

TIME = "02:00"
DRAINED = {"reason": "EvictionByEvictionAPI", "message": "Eviction API: evicting"}


def started(job_spec=None, pod_spec=None, schedule="0 2 * * *", **spec):
    pod = {"restartPolicy": "Never", "containers": [{"name": "c0", "image": "busybox"}], **(pod_spec or {})}
    job = Paper(schedule, jobTemplate={"spec": {"template": {"spec": pod}, **(job_spec or {})}}, **spec)
    job.settle(TIME)
    job.now = at("02:10")
    return job


def add_pod(job, *codes, index=None, init=None, time=TIME, **spec):
    """A code of None is a container that still runs."""

    def status(name, code):
        ended = {"terminated": {"exitCode": code, "finishedAt": int(job.now)}}
        return {"name": name, "state": {"running": {}} if code is None else ended}

    phase = "Running" if None in codes else "Failed" if any(codes) or init else "Succeeded"
    statuses = {"phase": phase, "containerStatuses": [status(f"c{n}", code) for n, code in enumerate(codes)]}
    statuses["initContainerStatuses"] = [status("init", init)] if init else []
    pod = job.add_pod(time, statuses, settle=False, **spec)
    metadata = pod["metadata"]
    metadata["name"] = f"{job.job(time)['metadata']['name']}-{len(job.pods)}"
    metadata["annotations"] = metadata["annotations"] | ({} if index is None else {INDEX_ANNOTATION: str(index)})
    return pod


def take_away(job, pod, cause=DRAINED, seconds_ago=0):
    asked_at = int(job.now) - seconds_ago
    pod["metadata"] |= {"deletionTimestamp": asked_at + 30, "deletionGracePeriodSeconds": 30}
    if cause:
        pod["status"]["conditions"] = [
            {"type": "DisruptionTarget", "status": "True", "lastTransitionTime": asked_at, **cause}
        ]
    return pod


def report(job, ending=None, reason="BackoffLimitExceeded", time=TIME, **counts):
    """The Job controller counts the pods, and may end the Job."""
    condition = {"type": ending, "status": "True", "lastTransitionTime": format_instant(int(job.now))}
    condition["reason"] = reason if ending != "Complete" else "CompletionsReached"
    job.job(time)["status"] = {
        "startTime": format_instant(at(time)),
        "conditions": [condition] if ending else [],
        **counts,
    }
    return job.settle()


def ends(job):
    return [(run.state, run.reason, run.retried) for run in reversed(job.runs)]
