"""What people ask for by annotation: run now, cancel, mark succeeded. Each value acts once."""

from pydantic import ValidationError

from rondo.api.base import format_instant
from rondo.api.conditions import Event, Finding, clip
from rondo.api.limits import MAX_DAYS_AHEAD, MAX_QUEUED_MANUAL
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, digest, echo
from rondo.api.scheduledjob_status import Action, HandledRequest, Instance, Request, State, Trigger
from rondo.history.outcomes import Outcome
from rondo.scheduled.draft import Draft
from rondo.scheduled.reading import first_error

_KEPT_ANSWERS = 5


def run_now_prefix(value: str) -> str:
    """How the attempt of the manual instance that a run-now value asks for begins."""
    return digest(value, length=6)


def take_run_now(draft: Draft) -> None:
    metadata = draft.job.metadata
    value = metadata.annotations.get(RUN_NOW_ANNOTATION)
    if not value or echo(value) == draft.before.last_handled_run_now:
        return
    if len(draft.runs(State.QUEUED, Trigger.MANUAL)) >= MAX_QUEUED_MANUAL:
        return  # left unhandled, it is taken up when one of those has started
    # A value may come round again, even within a second; the resource version cannot.
    attempt = run_now_prefix(value) + digest(metadata.resource_version, length=4)
    draft.active[draft.second, attempt] = Instance(
        planned_time=draft.second, state=State.QUEUED, reason="RunNow", trigger=Trigger.MANUAL, attempt=attempt
    )
    draft.fields["last_handled_run_now"] = echo(value)
    draft.record_first()


def take_request(draft: Draft) -> None:
    value = draft.job.metadata.annotations.get(REQUEST_ANNOTATION)
    if not value or echo(value) == draft.before.last_handled_request:
        return
    try:
        request = Request.model_validate_json(value)
    except ValidationError as error:
        message = f"{REQUEST_ANNOTATION} is not a request ({first_error(error)}): use rondo cancel or mark-succeeded"
        answer = HandledRequest(id="", accepted=False, message=clip(message, 250))
    else:
        refusal = _carry_out(draft, request)
        done = "cancelled" if request.action == Action.CANCEL else "marked succeeded"
        message = f"{format_instant(request.planned_time)} {refusal or f'is {done}'}"
        answer = HandledRequest(id=clip(request.id, 64), accepted=refusal is None, message=message)
    if not answer.accepted:
        draft.events.append(Event("RequestRefused", answer.message, warning=True))
    draft.fields["last_handled_request"] = echo(value)
    draft.fields["requests"] = (answer, *draft.before.requests)[:_KEPT_ANSWERS]
    draft.record_first()


def _carry_out(draft: Draft, request: Request) -> str | None:
    planned, cancel = request.planned_time, request.action == Action.CANCEL
    state = State.CANCELLED if cancel else State.SUCCEEDED
    finding = Finding("CancelledByUser", "on request") if cancel else Finding("MarkedSucceeded", "on request")
    triggers = (Trigger.MANUAL,) if request.manual else (Trigger.SCHEDULE, Trigger.BACKFILL)
    unfinished = draft.runs(State.RUNNING, *triggers) + draft.runs(State.QUEUED, *triggers)
    if runs := [run for run in unfinished if run[0] == planned]:
        for run in runs:
            draft.end_active(run, state, finding, draft.second, overrule=True)
        return None
    if request.manual:
        return "is not an unfinished manual instance"
    if not draft.timeline.contains(planned):
        return "is not a planned time of this job"
    if planned > draft.now + MAX_DAYS_AHEAD * 86400:
        return f"is more than {MAX_DAYS_AHEAD} days ahead"
    standing = draft.record().standings([planned])[0]
    if cancel and standing != Outcome.NONE:
        return "is outside the job's lifetime" if standing == Outcome.OUTSIDE else "has already ended"
    if standing != Outcome.SUCCEEDED:
        draft.end_unstarted([planned], state, lambda _: finding, overrule=True)
    return None
