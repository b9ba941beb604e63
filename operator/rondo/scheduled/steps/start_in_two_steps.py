"""Starting in two steps: a Job is created suspended, and let run only once the stored status names it.

Kubernetes cannot refuse a create for being late. A Job that is created this way has no pod, however late it comes.
"""

from collections.abc import Iterator

from rondo.api.base import Json
from rondo.api.names import HELD_ANNOTATION
from rondo.api.scheduledjob_status import State, Trigger
from rondo.scheduled.changes import LetRun, Wake
from rondo.scheduled.jobs.children import Child, Children, Run
from rondo.scheduled.state import JobState

_KUEUE_LABEL = "kueue.x-k8s.io/queue-name"


def held(job: Json) -> Json:
    """A Job that a queueing system or a person is to resume is left to them."""
    metadata, spec = job["metadata"], job["spec"]
    if spec.get("suspend") or _KUEUE_LABEL in metadata["labels"]:
        return job
    annotations = {**metadata["annotations"], HELD_ANNOTATION: "true"}
    return {"metadata": {**metadata, "annotations": annotations}, "spec": {**spec, "suspend": True}}


def resumption(child: Child) -> Json:
    """With these preconditions, a patch that comes late can resume neither a namesake nor a Job suspended since."""
    version = child.body["metadata"]["resourceVersion"]
    metadata = {"uid": child.uid, "resourceVersion": version, "annotations": {HELD_ANNOTATION: None}}
    return {"metadata": metadata, "spec": {"suspend": False}}


def let_held_jobs_run(state: JobState, children: Children, is_holding_new: bool) -> Iterator[LetRun | Wake]:
    """It runs whatever the operator's setting is, since the last leader's may have been another."""
    waiting = [
        child
        for run in state.runs(State.RUNNING, *Trigger)
        if (child := children.jobs.get(run)) and child.held and not child.deleting
    ]
    stored = {Run.of(each) for each in state.job.status.active if each.state == State.RUNNING} if waiting else ()
    yield from (LetRun(child) for child in waiting if child.run in stored)
    if is_holding_new or any(child.run not in stored for child in waiting):
        yield Wake(state.now)
