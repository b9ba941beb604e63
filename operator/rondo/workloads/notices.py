"""The Kubernetes Job that delivers a notice."""

import orjson

from rondo.api.base import Json, ObjectMeta
from rondo.api.names import NOTICE_ANNOTATION, NOTIFIER_LABEL, child_name
from rondo.api.notifier import Notifier, OutgoingNotice
from rondo.api.resources import NOTIFIERS
from rondo.workloads.templates import TemplateError, child_metadata, mapping_at, pod_spec_with, stamped_metadata

TEMPLATE_PATH = "spec.jobTemplate"
# Without one, a pod that hangs or never starts would hold its place for ever.
DEFAULT_DEADLINE_SECONDS = 900

_TTL = "ttlSecondsAfterFinished"
# Leaves room for the index that an indexed Job adds to its pods' host names.
_JOB_NAME_LENGTH = 56
_DATA = {"event", "kind", "job", "title", "message", "count", "reason", "planned_time", "exit_code"}


def job_name(owner: ObjectMeta, notice: OutgoingNotice) -> str:
    """Of the notice's present try."""
    suffix = f"{notice.id}-{notice.failed_tries + 1}" if notice.failed_tries else notice.id
    return child_name(owner.name, suffix, _JOB_NAME_LENGTH)


def time_to_live(template: Json) -> int | None:
    """Raises TemplateError."""
    ttl = mapping_at(template, "spec", TEMPLATE_PATH).get(_TTL)
    if ttl is not None and (type(ttl) is not int or not 0 <= ttl < 2**31):
        raise TemplateError(f"{TEMPLATE_PATH}.spec.{_TTL} must be a whole number of seconds, 0 or more")
    return ttl


def build_job(owner: Notifier, notice: OutgoingNotice) -> Json:
    """Raises TemplateError. Unknown fields are passed on, for the API server to name."""
    template, metadata = owner.spec.job_template, owner.metadata
    labels, annotations = {NOTIFIER_LABEL: metadata.name}, {NOTICE_ANNOTATION: notice.id}
    time_to_live(template)
    # Left on the Job, a time to live could erase it before its end is recorded. The operator applies it instead.
    given = mapping_at(template, "spec", TEMPLATE_PATH)
    spec = {name: value for name, value in given.items() if name != _TTL and value is not None}
    spec.setdefault("activeDeadlineSeconds", DEFAULT_DEADLINE_SECONDS)
    pod, pod_path = mapping_at(spec, "template", f"{TEMPLATE_PATH}.spec"), f"{TEMPLATE_PATH}.spec.template"
    spec["template"] = {
        **pod,
        "metadata": stamped_metadata(pod, pod_path, labels, annotations),
        "spec": pod_spec_with(pod, pod_path, _variables(metadata, notice)),
    }
    stamped = stamped_metadata(template, TEMPLATE_PATH, labels, annotations)
    return {"metadata": child_metadata(job_name(metadata, notice), NOTIFIERS, metadata, stamped), "spec": spec}


def cloud_event(owner: ObjectMeta, notice: OutgoingNotice) -> Json:
    data = notice.model_dump(mode="json", by_alias=True, exclude_none=True, include=_DATA)
    return {
        "specversion": "1.0",
        "id": notice.id,
        "source": f"/apis/{NOTIFIERS.api_version}/namespaces/{owner.namespace}/{NOTIFIERS.plural}/{owner.name}",
        "type": f"dev.rondo.notice.{notice.event}",
        "subject": notice.job,
        "time": notice.to_json()["time"],
        "datacontenttype": "application/json",
        "data": {"namespace": owner.namespace, **data},
    }


def _variables(owner: ObjectMeta, notice: OutgoingNotice) -> dict[str, str]:
    values = {
        "RONDO_EVENT": notice.event,
        "RONDO_JOB": notice.job,
        "RONDO_TITLE": notice.title,
        "RONDO_MESSAGE": notice.message,
        "RONDO_NOTICE": orjson.dumps(cloud_event(owner, notice)).decode(),
    }
    # The kubelet would put a variable, perhaps a Secret's, in the place of $(NAME). It turns $$ back into $.
    return {name: value.replace("$", "$$") for name, value in values.items()}
