"""What a Notifier remembers of each job that has had news, and its compact form in status."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from rondo.api.notifier import MAX_TRACKED_JOBS
from rondo.history.packing import DamagedHistory, pack, unpack

NEVER = -(2**40)
ID_BYTES = 5

# The job's id, and then the fields of a Cursor.
_ROW = struct.Struct(f"<{ID_BYTES}s3q4I5?4IH")
# The text begins with the width of its rows, unless it is this one. Fields that a narrower row lacks are 0.
_FIRST_WIDTH = 50


class Cursor(NamedTuple):
    # How far the job's news has been taken in.
    run: int = 0
    late_through: int = NEVER
    told_at: int = NEVER
    # Events that have been taken in, and are in no notice yet. They are counted here, since a job's record moves on.
    failed: int = 0
    unhealthy: int = 0
    late: int = 0
    succeeded: int = 0
    # How the job was when last seen.
    is_unhealthy: bool = False
    is_late: bool = False
    # The trouble that has been told, and that a Recovered has yet to follow.
    told_failed: bool = False
    told_unhealthy: bool = False
    told_late: bool = False
    # The job's own tallies when last seen.
    failed_total: int = 0
    succeeded_total: int = 0
    awaited_total: int = 0
    awaiting_mark: int = 0  # taken in, and in no notice yet
    root: int = 0  # marks the root cause for which it is unhealthy

    @property
    def untold_trouble(self) -> int:
        return self.failed + self.unhealthy + self.late

    @property
    def untold(self) -> int:
        return self.untold_trouble + self.awaiting_mark + self.succeeded

    @property
    def is_good_news(self) -> bool:
        return self.untold == self.succeeded

    @property
    def awaits_recovery(self) -> bool:
        return self.told_failed or self.told_unhealthy or self.told_late


def pack_cursors(cursors: Mapping[str, Cursor]) -> str | None:
    """Stored column by column, in which order most bytes repeat."""
    rows = b"".join(_ROW.pack(bytes.fromhex(job), *cursors[job]) for job in sorted(cursors))
    columns = b"".join(rows[column :: _ROW.size] for column in range(_ROW.size))
    return f"{_ROW.size}:{pack(columns)}" if rows else None


def unpack_cursors(text: str | None) -> dict[str, Cursor]:
    """Raises DamagedHistory."""
    given, _, packed = (text or "").rpartition(":")
    width = {"": _FIRST_WIDTH, str(_ROW.size): _ROW.size}.get(given)
    columns = unpack(packed, MAX_TRACKED_JOBS * _ROW.size) if text else b""
    if width is None or len(columns) % width:
        raise DamagedHistory("is not a table of cursors")
    count = len(columns) // width
    rows = (_ROW.unpack(columns[row::count].ljust(_ROW.size, b"\0")) for row in range(count))
    return {row[0].hex(): Cursor._make(row[1:]) for row in rows}
