"""What people do to Calendars and to the `calendar` of their jobs. Such a job keeps its schedule and its zone."""

from datetime import UTC, date, datetime, timedelta

from rondo.api.names import Key
from rondo.api.resources import CALENDARS, PIPELINES, SCHEDULED_JOBS
from tests.simulation.scenario import CALENDAR, DAY

_WEEKS = (["Mon", "Tue", "Wed", "Thu", "Fri"],) * 3 + (["Sun", "Mon", "Tue", "Wed", "Thu"], ["Mon", "Wed", "Sat"])


def _end_of_month(day):
    return (day.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)


class CalendarKeepers:
    def __init__(self, world):
        self._world, self._cluster, self._rng = world, world.cluster, world.scenario.dice("calendar keepers")
        namespaces = sorted({job.namespace for job in world.users.jobs}) if world.scenario.has_calendar else ()
        self._specs = {Key(namespace, CALENDAR): self._new() for namespace in namespaces}

    def create_missing(self):
        for key, spec in self._specs.items():
            if not self._cluster.get(CALENDARS, key):
                self._world.users.create(CALENDARS, key, spec)

    def begin(self):
        self._world.loop.call_later(self._rng.choice((0, 0, 0, 30, 2 * DAY)), self.create_missing)

    def mend(self):
        self.create_missing()
        for key in self._specs:
            self._save(key, validThrough="2035-12-31")

    def catch_up(self):
        for key, spec in self._specs.items():
            if spec["validThrough"] < str(self._in(0)):
                self._save(key, validThrough=self._end())

    def act(self):
        rng, key = self._rng, self._rng.choice(list(self._specs))
        spec = self._specs[key]
        match rng.choice(("holidays",) * 5 + ("extraWorkdays", "workdays", "use", "use", "delete")):
            case "use":
                self._edit_use()
            case "delete":
                self._world.figures["Calendars deleted"] += 1
                self._world.users.delete(CALENDARS, key)
                self._world.loop.call_later(rng.choice((0.01, 30, 3 * DAY)), self.create_missing)
            case "workdays":
                self._save(key, workdays=rng.choice(_WEEKS))
            case field:
                kept = {day for day in spec[field] if day >= str(self._in(-60))}
                toggled = {str(self._in(rng.randint(-3, rng.choice((2, 10, 40))))) for _ in range(rng.randint(1, 3))}
                self._save(key, **{field: sorted(kept ^ toggled)}, validThrough=max(spec["validThrough"], self._end()))

    def _new(self):
        holidays = [str(self._in(days)) for days in range(-20, 400) if self._rng.random() < 0.1]
        dates = {"holidays": holidays, "extraWorkdays": [], "validFrom": str(date(2025, 1, 1))}
        return {"workdays": self._rng.choice(_WEEKS), **dates, "validThrough": self._end()}

    def _in(self, days):
        return datetime.fromtimestamp(self._world.now(), UTC).date() + timedelta(days)

    def _end(self):
        return str(_end_of_month(self._in(self._rng.choice((0, 30, 60, 60)))))

    def _save(self, key, **fields):
        self._world.figures["Calendar edits"] += 1
        self._specs[key] = self._specs[key] | fields
        self._world.users.edit(CALENDARS, key, **fields)

    def _edit_use(self):
        for resource in (PIPELINES, SCHEDULED_JOBS):
            for key, body in list(self._cluster.objects[resource].items()):
                if "calendar" in (spec := body["spec"]) and "task" not in spec and self._rng.random() < 0.6:
                    use = self._world.scenario.calendar_use(spec["schedule"], "businessDay" in spec["calendar"])
                    self._world.figures["edits of businessDay or ifClosed"] += use != spec["calendar"]
                    self._world.users.edit(resource, key, calendar=use)
