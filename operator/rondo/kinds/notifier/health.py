"""When a Notifier needs a person."""

from rondo.api.commands import ask_why, rondo
from rondo.api.notifier import Notifier
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import State
from rondo.errors import count
from rondo.kinds.trouble import Assessment, trouble

HELD_UP_SECONDS = 60
"""A Job tries again for many minutes before it fails, and meanwhile nobody is told anything."""


def assess_notifier(notifier: Notifier, now: float) -> Assessment:
    key, status = notifier.metadata.key, notifier.status

    def failed(cause: str) -> Assessment:
        return Assessment(trouble(Reason.FAILED, cause, rondo("Send a sample", "notify", key, "--test")))

    if resent := [each for each in status.outbox if each.failed_tries]:
        first = min(resent, key=lambda each: (each.time, each.id))
        why = first.problem or next((each.message for each in status.last_notices if each.id == first.id), None)
        more = f" (and {count(len(resent) - 1, 'other notice')})" if resent[1:] else ""
        return failed(f'"{first.title}"{more} has not arrived, and is being sent again' + (f": {why}" if why else ""))
    if lost := status.given_up:
        return failed(f'"{lost.title}" did not arrive in 24 hours, and is no longer sent: {lost.message}')
    if (last := status.last_delivery) and last.state == State.FAILED:
        return failed(f'Job {last.job} did not deliver "{last.title}": {last.message}')
    held = next((each for each in status.outbox if each.problem), None)
    if held is None:
        return Assessment()
    if now < held.time + HELD_UP_SECONDS:
        return Assessment(None, held.time + HELD_UP_SECONDS)
    cause = f'"{held.title}" has not been delivered yet: {held.problem}'
    return Assessment(trouble(Reason.FAILED, cause, ask_why(key, "notifier/")))
