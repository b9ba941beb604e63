"""The words of a notice."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from rondo.api.base import ObjectMeta, format_instant
from rondo.api.conditions import clip
from rondo.api.names import PIPELINE_LABEL, digest
from rondo.api.notifier import TEST, Occasion, OutgoingNotice
from rondo.api.reasons import Reason
from rondo.api.resources import NOTIFIERS, SCHEDULED_JOBS
from rondo.api.scheduledjob_status import Trigger
from rondo.history.runs import RunEntry, same_values
from rondo.notifier.facts import Facts

_ID_LENGTH = 20
_CAUSE_BYTES = 400
_VERBS = {
    Occasion.FAILED: "failed",
    Occasion.UNHEALTHY: "is not healthy",
    Occasion.LATE: "is late",
    Occasion.RECOVERED: "has recovered",
    Occasion.SUCCEEDED: "succeeded",
}


class _Story(NamedTuple):
    text: str
    reason: str | None = None
    planned_time: int | None = None
    exit_code: int | None = None


def notice_about(
    owner: ObjectMeta, serial: int, job: Facts, events: Mapping[Occasion, int], now: int
) -> OutgoingNotice:
    """`serial` counts the Notifier's notices. The first of `events` names this one."""
    occasion, total = next(iter(events)), sum(events.values())
    story = _story(occasion, job, owner.namespace)
    lines = [f"{job.kind} {owner.namespace}/{job.name}: {story.text}"]
    if total > 1:
        counts = ", ".join(f"{count:,} {each}" for each, count in events.items())
        lines.append(f"This notice stands for {total:,} events: {counts}.")
    return OutgoingNotice(
        id=digest(owner.uid, serial, job.id, now, length=_ID_LENGTH),
        event=occasion,
        time=now,
        kind=job.kind,
        job=job.name,
        title=f"{owner.namespace}/{job.name} {_VERBS[occasion]}" + (f" ({total:,} events)" if total > 1 else ""),
        # No variable can hold a NUL.
        message="\n".join(lines).replace("\0", "\ufffd"),
        count=total,
        reason=story.reason and clip(story.reason, 60),
        planned_time=story.planned_time,
        exit_code=story.exit_code,
    )


def sample_prefix(owner_uid: str, request: str) -> str:
    """How the id of the sample that answers this value of the annotation begins."""
    return digest(owner_uid, request, length=_ID_LENGTH // 2)


def sample_notice(owner: ObjectMeta, serial: int, request: str, now: int) -> OutgoingNotice:
    return OutgoingNotice(
        id=sample_prefix(owner.uid, request) + digest(serial, length=_ID_LENGTH // 2),
        event=TEST,
        time=now,
        kind=NOTIFIERS.kind,
        job=owner.name,
        title=f"Test of Notifier {owner.key}",
        message="This is a test, and no job needs attention.\n"
        """Special characters should arrive unchanged: "double", 'single', `back`, \\n, $HOME, $$ and $(RONDO_JOB).""",
    )


def _story(occasion: Occasion, job: Facts, namespace: str) -> _Story:
    def command(verb: str, *words: str) -> str:
        prefix = "sj" if job.kind == SCHEDULED_JOBS.kind else "conj"
        return shlex.join(["rondo", verb, f"{prefix}/{job.name}", *words, "-n", namespace])

    trouble = job.healthy if job.healthy and job.healthy.status == "False" else None
    match occasion:
        case Occasion.FAILED if (run := job.failures.last) and run.reason == Reason.MARKED_FAILED:
            text = f"{_which(run)} was marked failed. To see by whom and why: {command('history')}"
            return _Story(text, run.reason, run.planned_time)
        case Occasion.FAILED if run := job.failures.last:
            when, is_manual = format_instant(run.planned_time), run.trigger == Trigger.MANUAL
            code = "" if run.exit_code is None else f" with exit code {run.exit_code}"
            cause = f": {clip(run.message, _CAUSE_BYTES)}" if run.message else "."
            text = f"{_which(run)} failed{_on_try(run)}{code} ({clip(run.reason, 60)}){cause}\n"
            text += f"To read its output: {command('logs', when, *['--manual'] * is_manual)}\n"
            values = same_values(run.parameters or {})
            again = command("run-now", *values) if is_manual else command("rerun", when, *values)
            if is_manual and (pipeline := job.labels.get(PIPELINE_LABEL)):
                whole = shlex.join(["rondo", "run-now", f"pipeline/{pipeline}", *values, "-n", namespace])
                again += f"\nThat runs this task alone. To run the whole Pipeline again: {whole}"
            text += "It has been repaired since, or a later instance has succeeded. " * job.repaired
            return _Story(f"{text}To run it again: {again}", run.reason, run.planned_time, run.exit_code)
        case Occasion.SUCCEEDED if run := job.successes.last:
            seconds = max(run.finished_at - run.started_at, 0)
            return _Story(f"{_which(run)} succeeded{_on_try(run)} in {seconds:,} s.", None, run.planned_time)
        case Occasion.FAILED | Occasion.SUCCEEDED:
            return _Story(f"an instance {_VERBS[occasion]}, and many have run since. Run: {command('instances')}")
        case Occasion.LATE:
            cause = job.late.message if job.late else "an instance was not finished within dueAfterSeconds"
            text = f"{clip(cause, _CAUSE_BYTES)}. Run: {command('why' if job.late else 'instances')}"
            return _Story(text, Reason.LATE, job.late_through)
        case Occasion.UNHEALTHY if trouble:
            return _Story(clip(trouble.message), trouble.reason)
        case Occasion.UNHEALTHY:
            return _Story(f"it was not healthy for a while, and is healthy again. Run: {command('why')}")
        case Occasion.RECOVERED:
            rest = f"\nThis still needs attention: {clip(trouble.message)}" if trouble else ""
            return _Story(f"it has recovered from the trouble that was last reported.{rest}")


def _which(run: RunEntry) -> str:
    return f"the {'manual run' if run.trigger == Trigger.MANUAL else 'instance'} of {format_instant(run.planned_time)}"


def _on_try(run: RunEntry) -> str:
    return f" on try {run.try_number}" if run.try_number > 1 else ""
