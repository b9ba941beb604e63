"""Writes as many notices as there is room for, and says when one that has failed is sent again."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rondo.api.notifier import MAX_DELIVERIES, TEST, Notifier, Occasion, OutgoingNotice
from rondo.kinds.notifier.cursors import Cursor
from rondo.kinds.notifier.intake import TakenNews
from rondo.kinds.notifier.news import has_notice, next_notice, told
from rondo.kinds.notifier.roots import SETTLING_SECONDS
from rondo.kinds.notifier.wording import notice_about, relapsed

_NAMED = 20


class Dispatch(NamedTuple):
    cursors: dict[str, Cursor]
    outbox: list[OutgoingNotice]
    waiting: int
    names: dict[str, str]
    wake_at: float | None


def dispatch(
    notifier: Notifier, intake: TakenNews, outbox: Sequence[OutgoingNotice], serial: int, room: int, now: float
) -> Dispatch:
    """`serial` is the number of notices so far, and `room` the bytes that the outbox may take. With none, all waits."""
    group_seconds = notifier.spec.group_seconds
    outbox = _with_retries(_up_to_date(notifier, outbox, intake), now) if room else list(outbox)
    # One at a time for each object, so that a Recovered never overtakes its Failed.
    busy = {(each.kind, each.job) for each in outbox if each.event != TEST}
    due, waiting = [], []
    wakes = [each.next_try_time for each in outbox if each.next_try_time and each.next_try_time > now]
    for job in intake.tracked:
        cursor = intake.cursors[job.id]
        if not has_notice(cursor, job):
            continue
        waiting.append(job)
        not_before = cursor.told_at + group_seconds
        if job.name in intake.renamed:
            # A rename waits for that very run, and the notice's commands must name the job that remains.
            not_before = max(not_before, job.failures.last_at + SETTLING_SECONDS)
        if now < not_before and not job.is_gone:
            wakes.append(not_before)
        elif (job.kind, job.name) not in busy:
            due.append(((cursor.is_good_news, cursor.told_at, not job.is_gone, job.name), job))

    cursors, written = dict(intake.cursors), set[str]()
    for _, job in sorted(due, key=lambda each: each[0]):
        if not _places(outbox) or _size_of(outbox) >= room:
            break
        if job.name and (job.kind, job.name) in busy:
            continue  # a namesake of one that was deleted
        events = next_notice(cursors[job.id], job, grouped=group_seconds > 0)
        followers = intake.speakers.followers.get(job.id, ())
        outbox.append(notice_about(notifier.metadata, serial + len(written), job, events, followers, int(now)))
        cursors[job.id] = told(cursors[job.id], events, int(now))
        written.add(job.id)
        busy.add((job.kind, job.name))
    left = [job for job in waiting if job.id not in written or cursors[job.id].untold]
    names = {job.id: f"{job.kind}/{job.name}" for job in sorted(left, key=lambda job: job.name)[:_NAMED]}
    return Dispatch(cursors, outbox, len(left) + intake.untracked, names, min(wakes, default=None))


def _size_of(outbox: Iterable[OutgoingNotice]) -> int:
    return sum(len(each.model_dump_json(by_alias=True, exclude_none=True).encode()) + 1 for each in outbox)


def _places(outbox: Iterable[OutgoingNotice]) -> int:
    """A notice that waits to be sent again takes none, so that a receiver that refuses it holds up no other job's."""
    return max(MAX_DELIVERIES - sum(each.event != TEST and each.next_try_time is None for each in outbox), 0)


def _with_retries(outbox: Sequence[OutgoingNotice], now: float) -> list[OutgoingNotice]:
    due = sorted((each.next_try_time, each.id) for each in outbox if each.next_try_time and each.next_try_time <= now)
    chosen = {id_ for _, id_ in due[: _places(outbox)]}
    return [each.model_copy(update={"next_try_time": None}) if each.id in chosen else each for each in outbox]


def _up_to_date(notifier: Notifier, outbox: Sequence[OutgoingNotice], intake: TakenNews) -> list[OutgoingNotice]:
    """A Recovered that has no Job yet must not announce the end of trouble that has come back."""
    troubled = {(job.kind, job.name) for job in intake.tracked if intake.cursors[job.id].untold_trouble}
    unsent = (each for each in outbox if each.event == Occasion.RECOVERED and not each.started)
    outdated = {each.id for each in unsent if (each.kind, each.job) in troubled}
    return [relapsed(notifier.metadata.namespace, each) if each.id in outdated else each for each in outbox]
