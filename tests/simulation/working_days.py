"""Judges the times that jobs plan by a Calendar, with none of the operator's rules. Other checks see that those run.

Each run is *written* for a day that the schedule names, or under `businessDay` for a month. It has one place, which is
that of the present Calendar unless an edit came too late to move it.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, product
from zoneinfo import ZoneInfo

from rondo.api.base import format_instant
from rondo.api.resources import CALENDARS, SCHEDULED_JOBS
from tests.simulation.cluster import condition_of, deleting, uid_of
from tests.simulation.evidence import Violation
from tests.simulation.scenario import CALENDAR, DAY

_BEHIND, _AHEAD = 45, 75  # the days around today that are judged
_LONGEST_MOVE = 14


def _is_worked(calendar, day):
    is_usual = f"{day:%a}" in calendar["workdays"]
    return str(day) not in calendar["holidays"] and (is_usual or str(day) in calendar["extraWorkdays"])


def _place(calendar, use, written):
    if nth := use.get("businessDay"):
        month = (written + timedelta(days) for days in range(31))
        worked = [day for day in month if day.month == written.month and _is_worked(calendar, day)]
        return worked[nth - (nth > 0)] if abs(nth) <= len(worked) else None
    if not (step := {"Next": 1, "Previous": -1}.get(use.get("ifClosed"))):
        return written if _is_worked(calendar, written) else None
    return next(day for days in count(0, step) if _is_worked(calendar, day := written + timedelta(days)))


def _is_written(spec, day):
    _, _, of_month, _, of_week = spec["schedule"].split()
    if "businessDay" in spec["calendar"]:
        return day.day == 1
    return of_month in ("*", str(day.day)) and of_week in ("*", f"{day:%w}")


def _date_of(instant):
    return datetime.fromtimestamp(instant, UTC).date()


@dataclass
class _Known:
    """Of one job, since it was last judged."""

    calendars: list = field(default_factory=list)
    uses: list = field(default_factory=list)
    places: dict = field(default_factory=dict)  # by written day: the times that its run can have, or None for no run
    unjudged: dict = field(default_factory=dict)  # likewise, for the runs that are too near the Calendar's end
    fixed_before: float = 0
    judged: tuple = ()


class WorkingDays:
    def __init__(self, world, evidence):
        self._world, self._cluster, self._evidence = world, world.cluster, evidence
        self._known = defaultdict(_Known)  # by the namespace and UID of a job
        self._calendars = defaultdict(list)  # by namespace: those that a new job can have read

    def note(self, write):
        if write.resource == CALENDARS and write.new and (not write.old or write.old["spec"] != write.new["spec"]):
            self._calendars[write.key.namespace].append(write.new["spec"])
            for (namespace, _), known in self._known.items():
                known.calendars += [write.new["spec"]] * (namespace == write.key.namespace)
        elif write.resource == SCHEDULED_JOBS and write.new is None:
            self._known.pop((write.key.namespace, uid_of(write.old)), None)
        elif write.resource == SCHEDULED_JOBS and (use := write.new["spec"].get("calendar")):
            known = self._known[write.key.namespace, uid_of(write.new)]
            known.calendars = known.calendars or list(self._calendars[write.key.namespace])
            known.uses += [use] * (use not in known.uses)

    def check_start(self, run, by):
        """A task hears of its Calendar through its Pipeline, so it is judged at rest."""
        spec = (view := self._evidence.view(run.key)) and view.uid == run.owner and view.spec
        if spec and "calendar" in spec and run.trigger == "schedule":
            self._world.figures["Jobs on working days"] += 1
            versions = self._evidence.versions(CALENDARS, run.key._replace(name=CALENDAR), by.watched)
            if "task" not in spec and not any(versions):
                raise Violation("calendar", f"{run} started without its Calendar")

    def check_at_rest(self):
        today = _date_of(self._world.now())
        for key, calendar in self._cluster.objects[CALENDARS].items():
            self._calendars[key.namespace] = [calendar["spec"]]
            left = (date.fromisoformat(calendar["spec"]["validThrough"]) - today).days
            is_clear = self._world.now() % DAY > 2 or left != 29
            if is_clear and not deleting(calendar) and condition_of(calendar, "Healthy")["status"] != str(left >= 30):
                raise Violation("calendar", f"{key} has {left} days left, and says {calendar['status']}")
        for key, body in self._cluster.objects[SCHEDULED_JOBS].items():
            if "calendar" in body["spec"] and not deleting(body) and "removal" not in body["spec"].get("task", {}):
                self._check_job(self._evidence.view(key), self._cluster.get(CALENDARS, key._replace(name=CALENDAR)))

    def _check_job(self, view, calendar):
        ready, now = view.condition("Ready"), self._world.now()
        if calendar is None or deleting(calendar):
            self._world.figures["checks that met a missing Calendar"] += 1
            if ready["status"] == "True":
                raise Violation("calendar", f"{view.key} is Ready without its Calendar")
            return
        left = (date.fromisoformat(calendar["spec"]["validThrough"]) - _date_of(now)).days
        is_held = view.lacks_calendar
        if is_held and (left > _LONGEST_MOVE or ready["reason"] != "CalendarExpired"):
            raise Violation("calendar", f"{view.key} is held by a Calendar that has {left} days left: {ready}")
        if ready["status"] == "True" and left < -1 and "endAt" not in view.spec:
            raise Violation("calendar", f"{view.key} is Ready, though its Calendar has run out")
        self._world.figures["checks that met a Calendar that had run out"] += is_held
        if ready["status"] == "True" or is_held:
            known = self._known[view.key.namespace, view.uid]
            state = view.history["schedules"], known.calendars, known.uses, now // (10 * DAY)
            if state != known.judged:
                self._check_times(view, known, calendar["spec"], min(left - _LONGEST_MOVE, _AHEAD))
            known.calendars, known.uses, known.fixed_before = [calendar["spec"]], [view.spec["calendar"]], now
            known.judged = view.history["schedules"], list(known.calendars), list(known.uses), state[-1]

    def _check_times(self, view, known, calendar, days_ahead):
        spec, now = view.spec, self._world.now()
        at = time(int(spec["schedule"].split()[1]), tzinfo=ZoneInfo(spec.get("timeZone", "UTC")))

        def instant(day):
            return day and int(datetime.combine(day, at).timestamp())

        first = _date_of(max(now - _BEHIND * DAY, view.forgotten.stop + 31 * DAY))
        last = _date_of(now + days_ahead * DAY)
        days = (first + timedelta(days) for days in range((_date_of(now) - first).days + _AHEAD + 1))
        planned, places = set(view.timeline.times(instant(first) - 31 * DAY, instant(last) + 31 * DAY)), {}
        for written in (day for day in days if _is_written(spec, day)):
            possible = {instant(_place(*each, written)) for each in product(known.calendars, known.uses)}
            possible |= known.unjudged.pop(written, set())
            if written > last:
                known.unjudged[written] = possible | known.places.get(written, set())
                continue
            if written in known.places:
                is_open = max(filter(None, known.places[written]), default=instant(written)) >= known.fixed_before
                ahead = {each for each in possible if each is None or each >= known.fixed_before}
                possible = known.places[written] | (ahead if is_open or None in known.places[written] else set())
            right = instant(_place(calendar, spec["calendar"], written))
            if all((each or instant(written)) > now for each in (right, *possible)):
                possible = {right}
            places[written] = possible & planned or possible & {None}
            if not places[written]:
                wanted = ", ".join(map(format_instant, sorted(possible)))
                raise Violation("working days", f"{view.key} has not planned the run of {written}, at {wanted}")
        owners = Counter(each for times in places.values() for each in times)
        for written, times in places.items():
            if len(own := [each for each in times if owners[each] == 1]) > 1:
                both = ", ".join(map(format_instant, sorted(own)))
                raise Violation("working days", f"{view.key} has planned the run of {written} twice: {both}")
        low = instant(first) + (31 if "businessDay" in spec["calendar"] else _LONGEST_MOVE) * DAY
        for each in sorted(planned - owners.keys()):
            if low <= each <= instant(last) - _LONGEST_MOVE * DAY:
                raise Violation("working days", f"{view.key} has planned {format_instant(each)}, where no run belongs")
        known.places = places
        self._world.figures["runs placed by a Calendar"] += len(places)
