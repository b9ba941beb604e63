"""One notice for one piece of trouble: of the unhealthy objects that share a root cause, one speaks for all."""

import zlib
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from rondo.api.notifier import Occasion
from rondo.kinds.notifier.cursors import Cursor
from rondo.kinds.notifier.facts import Facts
from rondo.kinds.notifier.since import NOT_REPORTED, Since, floor

SETTLING_SECONDS = 10
"""When a cause ends, the objects that it held up turn healthy one by one, and the last must not pass for a new root."""
ORDINARY_STEP_SECONDS = 60
"""A rename, or a folder that is applied in any order, leaves objects not Ready for a while."""

Suspects = Mapping[tuple[str, int], float]
"""Since when each object has been the one to speak for a piece of trouble. A restart loses this, which only delays."""


class _Root(NamedTuple):
    kind: str
    name: str
    planned_time: int | None = None  # None for the object's own trouble, or its absence

    @property
    def mark(self) -> int:
        """Never 0. It leaves out the time, or repairing a range one instance at a time would send a notice for each."""
        return zlib.crc32(f"{self.kind}/{self.name}".encode()) % 0xFFFF + 1


class Speakers(NamedTuple):
    news: Mapping[str, int]  # by id, the objects that have trouble to tell now, with its mark
    followers: Mapping[str, Sequence[Facts]]  # by id, the others that one speaks for
    suspects: Suspects
    wake_at: float | None


def speakers(
    objects: Sequence[Facts],
    selected: Sequence[Facts],
    cursors: Mapping[str, Cursor],
    since: Since,
    suspects: Suspects,
    now: float,
) -> Speakers:
    unhealthy = (each for each in selected if each.is_unhealthy)
    troubled = [each for each in unhealthy if each.trouble_since > floor(since, Occasion.UNHEALTHY, each)]
    named = {(each.kind, each.name): each for each in objects if not each.is_gone} if troubled else {}
    covered = {each.id for each in selected} if troubled else set()
    pieces = defaultdict[_Root, list[tuple[int, Facts]]](list)
    for each in troubled:
        if found := _root_of(each, named, covered, since):
            pieces[found[0]].append((found[1], each))

    news, followers, still_suspect, waits = {}, {}, {}, []
    for root, pairs in pieces.items():
        members = [each for _, each in sorted(pairs, key=lambda pair: (pair[0], pair[1].kind, pair[1].name))]
        counted = next((each for each in members if _has_counted(cursors.get(each.id), root)), None)
        speaker = counted or members[0]
        followers[speaker.id] = [each for each in members if each is not speaker]
        if counted:
            continue
        first_seen = still_suspect[speaker.id, root.mark] = suspects.get((speaker.id, root.mark), now)
        due = max(
            first_seen + SETTLING_SECONDS if speaker.cause else now,
            speaker.trouble_since + ORDINARY_STEP_SECONDS if speaker.may_pass else now,
        )
        if due <= now:
            news[speaker.id] = root.mark
        else:
            waits.append(due)
    return Speakers(news, followers, still_suspect, min(waits, default=None))


def _has_counted(cursor: Cursor | None, root: _Root) -> bool:
    return cursor is not None and cursor.is_unhealthy and cursor.root in (0, root.mark)


def _root_of(
    start: Facts, named: Mapping[tuple[str, str], Facts], covered: Container[str], since: Since
) -> tuple[_Root, int] | None:
    """The root and how far away it is. None if it has notices of another kind."""
    path, here = {(start.kind, start.name): 0}, start
    while cause := here.cause:
        other = named.get(key := (cause.kind, cause.name))
        if other and other.id in covered:
            told_after = min(floor(since, Occasion.FAILED, other), since.get(Occasion.FAILED, NOT_REPORTED))
            if cause.is_echo or (cause.failed_at is not None and cause.failed_at > told_after):
                return None
        if not cause.is_inherited:
            return _Root(*key, cause.planned_time or 0), len(path)
        if not (other and other.is_unhealthy):
            return _Root(*key), len(path)
        if key in path:
            return _Root(*min(each for each, depth in path.items() if depth >= path[key])), path[key]
        path[key], here = len(path), other
    return _Root(here.kind, here.name), len(path) - 1
