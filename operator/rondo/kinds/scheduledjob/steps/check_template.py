"""Has the template judged by a dry run when it changes, and not first when an instance is due."""

from collections.abc import Iterator

import orjson

from rondo.api.conditions import Finding
from rondo.api.markers import JOB_TEMPLATE
from rondo.api.names import digest
from rondo.api.packed_template import Unpacked, seal
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Trigger
from rondo.kinds.readiness import known_invalid_template
from rondo.kinds.scheduledjob.admission.situation import PipelineOrders
from rondo.kinds.scheduledjob.changes import StatusChange, Unready
from rondo.kinds.scheduledjob.state import JobState
from rondo.workloads.instances.building import build_job
from rondo.workloads.instances.children import Try
from rondo.workloads.instances.questions import Inquiry
from rondo.workloads.templates import TemplateError, refuse_stray_fields

_UNSEALED = Finding(
    Reason.INVALID_SPEC,
    "no Pipeline has given this job that template: write the template out in its place",
    "spec.jobTemplate.packed",
)


def check_template(
    state: JobState, refusal: Finding | None, orders: PipelineOrders, inquiry: Inquiry
) -> Iterator[Unready | StatusChange]:
    if known := known_invalid_template(state.job):
        yield Unready(known, stalls=True)
        return
    if not state.spec.has_pods:
        return
    added_rules = filter(None, [state.spec.skip_exit_code, state.spec.has_items])
    own: str | None = None
    if isinstance(template := state.spec.job_template, Unpacked):
        # The status keeps the seal, even through a refusal, so that an orphan goes on.
        own = seal(state.job.metadata.name, template)
        if own not in orders.seals and own not in (state.status.checked_template or ""):
            yield from [] if orders.hold else [Unready(_UNSEALED, stalls=True)]  # one that is held starts nothing
            return
        fingerprint = f"{own} {digest(*added_rules)}"
    else:
        fingerprint = digest(orjson.dumps(template, option=orjson.OPT_SORT_KEYS), *added_rules)
    if refusal is None or refusal.reason != Reason.INVALID_TEMPLATE:
        if fingerprint == state.status.checked_template:
            return
        refusal = _dry_run(state, inquiry)
    yield StatusChange(checked_template=own if refusal else fingerprint)
    if refusal:
        yield Unready(refusal, stalls=refusal.reason == Reason.INVALID_TEMPLATE)


def _dry_run(state: JobState, inquiry: Inquiry) -> Finding | None:
    try:
        refuse_stray_fields(state.spec.job_template, JOB_TEMPLATE, "spec.jobTemplate")
        return inquiry.dry_run(build_job(state.job, state.timeline, Try(state.second, "dry-run"), Trigger.MANUAL))
    except TemplateError as error:
        return Finding(Reason.INVALID_TEMPLATE, str(error))
