"""One entry of a ScheduledJob's `dependsOn`."""

from enum import StrEnum

from pydantic import ConfigDict, Field

from rondo.api.base import Instant, Model, cel
from rondo.api.limits import MAX_NAME_LENGTH, MAX_SHIFT_MINUTES, MAX_WINDOW_UNITS
from rondo.api.markers import names

NAME_PATTERN = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"
NAMESPACE_PATTERN = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"


class Rule(StrEnum):
    NATURAL = "Natural"
    NEAREST = "Nearest"
    TRADITIONAL = "Traditional"
    WINDOW = "Window"
    SAME_TIME = "SameTime"


class Unit(StrEnum):
    HOUR = "Hour"
    DAY = "Day"
    WEEK = "Week"
    MONTH = "Month"


class Require(StrEnum):
    ALL = "All"
    ANY = "Any"
    LAST = "Last"


class OnFailure(StrEnum):
    WAIT = "Wait"
    CONTINUE = "Continue"
    CANCEL = "Cancel"


class OnMissing(StrEnum):
    SKIP = "Skip"
    WAIT = "Wait"
    IGNORE = "Ignore"


class OnRerun(StrEnum):
    REPORT = "Report"
    RERUN = "Rerun"
    IGNORE = "Ignore"


class Window(Model):
    unit: Unit
    """The calendar unit. Weeks begin on Monday."""
    offset: int = Field(0, le=0, ge=-MAX_WINDOW_UNITS)
    """Where the window ends: 0 is the instance's own unit, -1 the one before."""
    count: int = Field(1, ge=1, le=MAX_WINDOW_UNITS)
    """How many consecutive units the window covers."""
    shift_minutes: int = Field(0, ge=-MAX_SHIFT_MINUTES, le=MAX_SHIFT_MINUTES)
    """Moves both ends of the window later by this many minutes."""
    time_zone: str | None = Field(None, max_length=64)
    """The IANA zone of the units. Defaults to this job's."""


class Dependency(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            (
                "!has(self.rule) || self.rule != 'Window' || has(self.window)",
                "rule Window needs a window, like {unit: Day, offset: -1}",
            ),
            ("(has(self.rule) && self.rule == 'Window') || !has(self.window)", "a window needs rule: Window"),
        )
    )

    name: str = Field(max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN, json_schema_extra=names("ScheduledJob"))
    """The upstream ScheduledJob."""
    namespace: str | None = Field(None, max_length=MAX_NAME_LENGTH, pattern=NAMESPACE_PATTERN)
    """Its namespace, if not this job's. The upstream must list this job's namespace in `allowDependentsFrom`."""
    rule: Rule = Rule.NATURAL
    """Which of the upstream's instances each instance of this job waits for."""
    window: Window | None = None
    """The calendar range that the Window rule picks."""
    require: Require = Require.ALL
    """Which of the picked instances must succeed: all, any one, or only the last."""
    on_failure: OnFailure = OnFailure.WAIT
    """What to do when failed, cancelled or skipped instances make `require` unreachable: wait for their repair, start
    once all picked have ended, or cancel this instance."""
    on_missing: OnMissing = OnMissing.SKIP
    """What to do about a picked time outside the upstream's lifetime that was never backfilled: skip this instance,
    wait until that time is backfilled or marked, or leave it out."""
    on_rerun: OnRerun = OnRerun.REPORT
    """What to do about an instance that is stale because a picked one has succeeded again since it started: make the
    job unhealthy for 24 hours, run the instance again, or nothing."""
    optional_before: Instant | None = None
    """A Pipeline writes this when the upstream task was added later than this one. For earlier planned times, an
    upstream instance that was never scheduled is not waited for."""
    only_before: Instant | None = None
    """A Pipeline writes this when a task was inserted between the two. It keeps their order for earlier planned times,
    and the dependency does not apply to later ones."""
