"""The pod to create, and how to recognise it again."""

import json
import re
from typing import NamedTuple

from rondo.api.base import Json, ObjectMeta
from rondo.api.continuousjob import ContinuousJob
from rondo.api.names import ATTEMPT_ANNOTATION, CONTINUOUS_JOB_LABEL, GROUP, MANAGED_LABEL, child_name, digest
from rondo.api.resources import CONTINUOUS_JOBS
from rondo.workloads.pods import Pod
from rondo.workloads.templates import child_metadata, pod_from

RUN_ANNOTATION = f"{GROUP}/run"
TEMPLATE_ANNOTATION = f"{GROUP}/template"
ONE_OFF_ANNOTATION = f"{GROUP}/one-off"
TEMPLATE_PATH = "spec.template"

_COUNT = re.compile(r"[1-9][0-9]{0,14}")


class Identity(NamedTuple):
    """What a pod stands for. The pod carries all of it, so that it can be adopted if its record was never written."""

    number: int
    run: int
    attempt: int
    template: str
    one_off: bool = False


def template_digest(job: ContinuousJob) -> str:
    return digest(json.dumps(job.spec.template, sort_keys=True))


def pod_name(owner: ObjectMeta, number: int) -> str:
    """Nothing but the counter varies, so two operators that each want the next pod ask for the same one."""
    return child_name(owner.name, f"{digest(owner.uid, length=8)}-{number}")


def pod_labels(owner: ObjectMeta) -> dict[str, str]:
    return {CONTINUOUS_JOB_LABEL: owner.name, MANAGED_LABEL: "true"}


def build_pod(job: ContinuousJob, identity: Identity) -> Json:
    """Raises TemplateError if the template is misshapen."""
    owner = job.metadata
    annotations = {
        RUN_ANNOTATION: str(identity.run),
        ATTEMPT_ANNOTATION: str(identity.attempt),
        TEMPLATE_ANNOTATION: identity.template,
        **({ONE_OFF_ANNOTATION: "true"} if identity.one_off else {}),
    }
    variables = {"RONDO_JOB": owner.name, "RONDO_RUN": str(identity.run), "RONDO_ATTEMPT": str(identity.attempt)}
    ours = child_metadata(pod_name(owner, identity.number), CONTINUOUS_JOBS, owner, pod_labels(owner), annotations)
    pod = pod_from(job.spec.template, TEMPLATE_PATH, ours, variables)
    spec = pod["spec"] | {"restartPolicy": "Never"}
    # With 0, the API server forgets a deleted pod at once, while its containers are still running.
    if spec.get("terminationGracePeriodSeconds") == 0:
        spec["terminationGracePeriodSeconds"] = 1
    return pod | {"spec": spec}


def is_owned(pod: Pod, owner: ObjectMeta) -> bool:
    """Anyone can copy a label, so only the owner reference counts."""
    return any(reference.controller and reference.uid == owner.uid for reference in pod.metadata.owner_references)


def number_of(pod: Pod, owner: ObjectMeta) -> int:
    """The counter in a pod's name, or 0 if this owner's counter did not name it."""
    number = _count(pod.metadata.name.rpartition("-")[2])
    return number if pod.metadata.name == pod_name(owner, number) else 0


def identity_of(pod: Pod, owner: ObjectMeta, last_run: int) -> Identity:
    annotations = pod.metadata.annotations
    return Identity(
        number=number_of(pod, owner),
        run=_count(annotations.get(RUN_ANNOTATION, "")) or last_run + 1,
        attempt=_count(annotations.get(ATTEMPT_ANNOTATION, "")) or 1,
        template=annotations.get(TEMPLATE_ANNOTATION, "")[:64],
        one_off=ONE_OFF_ANNOTATION in annotations,
    )


def _count(text: str) -> int:
    return int(text) if _COUNT.fullmatch(text) else 0
