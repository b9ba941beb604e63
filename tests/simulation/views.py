"""The oracle's own reading of a ScheduledJob and of the dependency rules.

Of the operator it uses only `rondo.planning`, for planned times and picks, which has oracles of its own.
"""

import base64
import json
import re
import struct
import zlib
from functools import cached_property, lru_cache
from itertools import accumulate, product
from typing import NamedTuple

import orjson

from rondo.api.base import parse_instant
from rondo.api.dependency import Dependency
from rondo.api.names import REQUEST_ANNOTATION, Key, digest
from rondo.api.scheduledjob_status import ScheduleEpoch
from rondo.planning.errors import ScheduleError
from rondo.planning.rules import is_pick_known, pick
from rondo.planning.timeline import timeline_for
from tests.simulation.cluster import condition_of, deleting, uid_of

STORED = ("None", "Succeeded", "Failed", "Cancelled", "Skipped", "Missing", "Unknown")
# Code 8 is a skip for having no work, which the oracle tells from a gap by its causes.
_CODES = dict(enumerate(STORED[1:], 1)) | {8: "Missing"}
_OUTCOME_BITS = bytes(byte % 16 for byte in range(256))
_POLICIES = {1: "Ignore", 2: "Report", 3: "Rerun"}
NEVER_RAN = {"None", "Outside", "Skipped", "Missing"}
RERUN_BY = {"Missing": NEVER_RAN, "Failed": NEVER_RAN | {"Failed", "Cancelled"}, "All": {*STORED, "Outside"}}
OWN = "stale-"  # begins the UID of the ledger in which a job asks reruns of itself
_NO_OUTCOME = ("None", "Outside")
UNSUCCESSFUL = {"Failed", "Cancelled", "Skipped"}
ABSENT = {"Missing", "Outside"}


@lru_cache(maxsize=512)
def _page(monday, text):
    start = parse_instant(f"{monday}T00:00:00Z")
    slots = zlib.decompress(base64.b64decode(text)).translate(_OUTCOME_BITS)
    found = {}
    for code, outcome in _CODES.items():
        minute = -1
        while (minute := slots.find(code, minute + 1)) >= 0:
            found[start + 60 * minute] = outcome
    return found


@lru_cache(maxsize=512)
def _stale_on(monday, text):
    start, slots = parse_instant(f"{monday}T00:00:00Z"), zlib.decompress(base64.b64decode(text))
    return {start + 60 * found.start(): _POLICIES[found[0][0] // 16] for found in re.finditer(b"[\x10-\xff]", slots)}


def _times(text):
    data = zlib.decompress(base64.b64decode(text)) if text else b""
    return frozenset(accumulate(gap for (gap,) in struct.iter_unpack("<q", data)))


def timeline_of(schedules):
    return _timeline(json.dumps(schedules))


@lru_cache(maxsize=256)
def _timeline(epochs):
    return timeline_for(tuple(map(ScheduleEpoch.model_validate, json.loads(epochs))))


@lru_cache(maxsize=32)
def _planned(timeline, start, end):
    return frozenset(timeline.times(start, end))


class View:
    """One version of a ScheduledJob."""

    def __init__(self, body):
        self.body, self.spec, self.status, self.uid = body, body["spec"], body["status"], uid_of(body)
        self.key = Key(body["metadata"]["namespace"], body["metadata"]["name"])
        self.history = self.status.get("history", {})
        self.ledgers = {ledger["uid"]: ledger for ledger in self.status.get("backfills", ())}
        self.policy = self.spec.get("concurrencyPolicy", "Queue")

    @cached_property
    def timeline(self):
        return timeline_of(self.history["schedules"]) if self.history else None

    @cached_property
    def lifetime(self):
        start = parse_instant(self.spec["startAt"]) if "startAt" in self.spec else self.created
        end = parse_instant(self.spec["endAt"]) if "endAt" in self.spec else 2**40
        return start if self.spec["catchUp"] else max(start, self.created), end

    @cached_property
    def outcomes(self):
        found = {}
        for monday, text in self.history.get("weeks", {}).items():
            found |= _page(monday, text)
        return found

    @cached_property
    def stale(self):
        """The stale instances, each with its `onRerun`."""
        weeks = self.history.get("weeks", {}).items()
        return {time: policy for week in weeks for time, policy in _stale_on(*week).items()}

    @cached_property
    def forgotten(self):
        ends = [parse_instant(self.history[end]) for end in ("forgottenFrom", "forgottenBefore") if end in self.history]
        return range(*ends or [0])

    @cached_property
    def never_recorded(self):
        """The stretches of the forgotten time in which nothing had an outcome."""
        gaps = self.history.get("neverRecorded", ())
        return [range(parse_instant(gap["start"]), parse_instant(gap["end"])) for gap in gaps]

    @cached_property
    def created(self):
        return parse_instant(self.history["createdAt"])

    @cached_property
    def owed(self):
        """The planned times that each Backfill has yet to finish."""
        return {uid: _times(ledger["pending"]) for uid, ledger in self.ledgers.items()}

    @cached_property
    def active(self):
        return {(parse_instant(one["plannedTime"]), one.get("attempt")): one for one in self.status.get("active", ())}

    @cached_property
    def claimed(self):
        running = (
            run[0] for run, one in self.active.items() if one["state"] == "Running" and one["trigger"] != "manual"
        )
        return self.retrying.union(running, *self.owed.values())

    @cached_property
    def next_tries(self):
        """The number of the try that each instance between two tries is to get."""
        between = {run: one for run, one in self.active.items() if "nextTryTime" in one}
        return {run: one.get("try", 1) + (one["state"] != "Queued") for run, one in between.items()}

    @cached_property
    def retrying(self):
        return frozenset(run[0] for run in self.next_tries if self.active[run]["trigger"] != "manual")

    def entry(self, run):
        """What `active` says of this very try."""
        one = self.active.get(run.id, {})
        return one if one.get("try", 1) == run.number else {}

    def ended_since(self, old):
        """The runs that the record has gained, oldest first."""
        count = self.status.get("record", {}).get("runCount", 0) - old.status.get("record", {}).get("runCount", 0)
        lines = zlib.decompress(base64.b64decode(self.status["record"]["runs"])).split(b"\n") if count > 0 else []
        return [json.loads(line) for line in reversed(lines[:count])]

    @property
    def observed(self):
        return self.status.get("observedGeneration") == self.body["metadata"]["generation"] and not deleting(self.body)

    @cached_property
    def lacks_calendar(self):
        """Its dependents wait until the Calendar is there again."""
        return "calendar" in self.spec and self.condition("Ready").get("reason", "").startswith("Calendar")

    @property
    def request(self):
        return self.body["metadata"].get("annotations", {}).get(REQUEST_ANNOTATION)

    def condition(self, type_):
        return condition_of(self.body, type_)

    def outcome(self, planned):
        if planned in self.outcomes:
            return self.outcomes[planned]
        if planned in self.forgotten and not any(planned in gap for gap in self.never_recorded):
            return "Unknown"
        return "None" if self.lifetime[0] <= planned < self.lifetime[1] else "Outside"

    def standing(self, planned):
        return "None" if planned in self.claimed else self.outcome(planned)

    def memory_of(self, upstream):
        """When the upstream of that key was created, followed by where it and its earlier lives began."""
        return self.history.get("upstreamLives", {}).get(digest(*upstream, length=8), ())

    def earlier_life(self, upstream):
        """The times that this job has known to belong to deleted jobs of an upstream's name."""
        created, *beginnings = self.memory_of(upstream.key) or [upstream.created]
        earlier = beginnings[1:] if created == upstream.created else beginnings
        return range(min(earlier, default=upstream.created), upstream.created)

    def may_read(self, upstream):
        if upstream is None or not upstream.observed or upstream.condition("Stalled") or upstream.lacks_calendar:
            return False
        return self.key.namespace == upstream.key.namespace or bool(
            {"*", self.key.namespace} & {*upstream.spec["allowDependentsFrom"]}
        )

    def unfinished(self, now):
        """The lifetime's instances that are due, have no outcome, and are neither running nor a Backfill's."""
        times = _planned(self.timeline, self.lifetime[0], min(self.lifetime[1], (int(now) // 3600 + 1) * 3600))
        open_ = sorted(each for each in times.difference(self.outcomes, self.claimed) if each <= now)
        return [planned for planned in open_ if self.outcome(planned) == "None"]

    def unstarted(self, now, origin=None):
        """The planned times that a Backfill, or else the schedule, has yet to start a Job for, first or not."""
        due = [
            planned
            for (planned, theirs), one in self.active.items()
            if theirs == origin and one["state"] == "Queued" and parse_instant(one["nextTryTime"]) <= now
        ]
        return due if origin else sorted([*due, *self.unfinished(now)])

    def previous(self, planned, upstreams, just_skipped=lambda _: False):
        """The instance that `dependsOnPrevious` holds this one back for. `upstreams` gives a key's possible views."""
        if self.spec["dependsOnPrevious"]:
            before = self.timeline.before(planned)
            while (self.standing(before) == "Missing" or just_skipped(before)) and self._had_no_work(before, upstreams):
                before = self.timeline.before(before)
            return None if self.standing(before) in ("Succeeded", "Outside") else before
        return None

    def _had_no_work(self, planned, upstreams):
        def causes(dependency, upstream):
            ruling = rule_on(self, planned, dependency, upstream, backfill=False)
            return frozenset(map(upstream.standing, ruling.to_repair) if ruling.word == "Missing" else ())

        possible = [{causes(one, view) for view in upstreams(upstream_of(one))} for one in self.spec["dependsOn"]]
        wanted = [{"Missing"}, set()] if "skipExitCode" in self.spec else [{"Missing"}]
        return any(set().union(*each) in wanted for each in product(*possible))


class Ruling(NamedTuple):
    word: str  # Start, Wait, Hold for a mistake in the configuration, or the outcome that the instance gets
    to_repair: tuple[int, ...] = ()
    stuck: bool = False  # it waits, and nothing but a repair can end that
    awaited: tuple[int, ...] = ()  # the unfinished upstream instances that it waits for
    reads: tuple[int, ...] = ()


def upstream_of(dependency):
    return Key(dependency["namespace"], dependency["name"])


@lru_cache(maxsize=8192)
def _picks(ours, planned, theirs, dependency):
    """The times that a dependency picks, and whether they are all that it ever will."""
    rule = Dependency.model_validate(orjson.loads(dependency) | {"require": "All"})
    try:
        return theirs.times(*pick(ours, planned, theirs, rule)), is_pick_known(ours, planned, theirs, rule)
    except ScheduleError:
        return [], False


def picks_of(view, planned, dependency, upstream):
    return _picks(view.timeline, planned, upstream.timeline, orjson.dumps(dependency))[0] if upstream.history else []


def rule_on(view, planned, dependency, upstream, backfill):
    """What one dependency says about one instance."""
    if not view.may_read(upstream):
        return Ruling("Hold")
    times, is_known = _picks(view.timeline, planned, upstream.timeline, orjson.dumps(dependency))
    if not is_known:
        return Ruling("Hold")
    if not times and dependency["rule"] == "Traditional":
        return Ruling("Skipped")
    standings = {time: upstream.standing(time) for time in times}
    erased = view.earlier_life(upstream)
    standings |= {time: "Unknown" for time in times if time in erased and standings[time] == "Outside"}
    if dependency["onMissing"] == "Ignore":
        times = [time for time in times if standings[time] not in ABSENT]
    counted = times[-1:] if dependency["require"] == "Last" else times
    ruling = _weigh({time: standings[time] for time in counted}, dependency, backfill)._replace(reads=tuple(counted))
    if ruling.word == "Start" and dependency["require"] == "Any":
        reruns = [time for time in counted if time in upstream.claimed and upstream.outcome(time) not in _NO_OUTCOME]
        return ruling._replace(word="Wait") if reruns else ruling
    return ruling


def _weigh(standings, dependency, backfill):
    def among(kinds):
        return tuple(time for time, standing in standings.items() if standing in kinds)

    if among(ABSENT):
        waits = dependency["onMissing"] != "Skip" or backfill
        return Ruling("Wait" if waits else "Missing", among(ABSENT), stuck=waits)
    good, open_, bad = among({"Succeeded"}), among({"None"}), among(UNSUCCESSFUL)
    any_will_do = dependency["require"] == "Any"
    if len(good) == len(standings) or (any_will_do and good) or (dependency["onFailure"] == "Continue" and not open_):
        return Ruling("Start")
    if dependency["onFailure"] == "Cancel" and bad and not (any_will_do and open_):
        return Ruling("Cancelled")
    to_repair = () if dependency["onFailure"] == "Continue" else bad + among({"Unknown"})
    return Ruling("Wait", to_repair, bool(to_repair) and not (any_will_do and open_), open_)
