"""What an instance waits for."""

from collections.abc import Sequence
from typing import NamedTuple

from rondo.api.base import format_instant
from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.scheduledjob_status import State
from rondo.kinds.scheduledjob.dependencies.upstreams import Link


class Wait(NamedTuple):
    """What one dependency has against starting."""

    state: State  # Waiting, or what the instance becomes: Cancelled or Skipped
    reason: str
    upstream: Key
    times: Sequence[int]  # the upstream instances at fault
    what: str  # what is the matter with them
    link: Link | None = None  # None for dependsOnPrevious
    no_work: bool = False  # a skip, for upstream instances that all had no work
    is_in_run: bool = False  # for another task of the same run

    @property
    def finding(self) -> Finding:
        if not self.times:
            return Finding(self.reason, f"{self.upstream}: {self.what}")
        more = f" and {len(self.times) - 1} more" if len(self.times) > 1 else ""
        return Finding(self.reason, f"{self.upstream} at {format_instant(self.times[0])}{more}: {self.what}")
