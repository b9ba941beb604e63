"""What follows from the end of a notice's Job: another try, or the notice's result."""

from collections.abc import Sequence

from rondo.api.conditions import clip
from rondo.api.notifier import KEPT_NOTICES, TEST, Delivery, NotifierStatus, OutgoingNotice
from rondo.api.scheduledjob_status import State

FIRST_DELAY_SECONDS = 10
LONGEST_DELAY_SECONDS = 900
RESEND_SECONDS = 24 * 3600
_LISTED_CAUSE_BYTES = 120


def another_try(notice: OutgoingNotice, delivery: Delivery, now: int) -> OutgoingNotice | None:
    """A test gets none, since somebody waits for its result."""
    since = notice.failing_since or now
    if delivery.state != State.FAILED or notice.event == TEST or now >= since + RESEND_SECONDS:
        return None
    delay = min(FIRST_DELAY_SECONDS * 2 ** min(notice.failed_tries, 10), LONGEST_DELAY_SECONDS)
    changes = {
        "started": False,
        "problem": clip(delivery.message or "", 200),
        "failed_tries": notice.failed_tries + 1,
        "failing_since": since,
        "next_try_time": min(now + delay, since + RESEND_SECONDS),
    }
    return notice.model_copy(update=changes)


def without_delays(outbox: Sequence[OutgoingNotice], now: int) -> list[OutgoingNotice]:
    """For when somebody has probably removed the cause."""
    return [
        each.model_copy(update={"next_try_time": min(each.next_try_time, now)}) if each.next_try_time else each
        for each in outbox
    ]


def with_result(status: NotifierStatus, notice: OutgoingNotice, delivery: Delivery, is_last: bool) -> NotifierStatus:
    failed, is_test = delivery.state == State.FAILED, notice.event == TEST
    listed = delivery.model_copy(update={"message": delivery.message and clip(delivery.message, _LISTED_CAUSE_BYTES)})
    changes = {
        "delivered_count": status.delivered_count + (not failed),
        "failed_count": status.failed_count + failed,
        "last_delivery": delivery,
        "last_test": delivery if is_test else status.last_test,
        "notices": (listed, *(each for each in status.last_notices if each.id != delivery.id))[:KEPT_NOTICES],
    }
    if is_test != failed and is_last:
        changes["given_up"] = listed if failed else None
    return status.model_copy(update=changes)
