"""What a seed decides before anything runs: the pace, the date, which faults can strike, and the specs."""

import random
from typing import NamedTuple

from rondo.api.base import format_instant, parse_instant
from rondo.api.resources import CALENDARS, NOTIFIERS, PIPELINES, POOLS, RUNS
from tests.simulation.cluster import KINDS
from tests.simulation.requests import PARAMETERS

HOUR, DAY = 3600, 86400
YEAR = 366  # in ticks of a day
CALENDAR = "bank"
NEVER = "0 0 31 2 *"
SKIP_CODE = 3
POOL_NAMES = ("warehouse", "api")


class Pace(NamedTuple):
    tick: int  # the usual gap between planned times
    schedules: tuple[str, ...]
    units: tuple[str, ...]


PACES = (
    Pace(180, ("*/2 * * * *", "*/3 * * * *", "*/7 * * * *", "5,35 * * * *", "0 * * * *"), ("Hour",)),
    Pace(
        2 * HOUR,
        ("0 * * * *", "30 */2 * * *", "0 */8 * * *", "0 2,5,15 * * *", "30 1,2,22 * * *", "30 2 * * *", "@daily"),
        ("Hour", "Day"),
    ),
    Pace(
        DAY,
        ("30 2 * * *", "@daily", "45 23 * * *", "0 3,15 * * *", "0 1 * * 1-5", "0 6 * * 0,3", "0 0 1,L * *"),
        ("Day", "Week", "Month"),
    ),
)

# Each run takes in one of these clock changes. Lord Howe moves by half an hour, and Santiago at midnight.
CLOCK_CHANGES = (
    ("Europe/Berlin", "2026-03-29T01:00:00Z"),
    ("Europe/Berlin", "2026-10-25T01:00:00Z"),
    ("America/New_York", "2026-03-08T07:00:00Z"),
    ("America/New_York", "2026-11-01T06:00:00Z"),
    ("Australia/Lord_Howe", "2026-10-03T15:30:00Z"),
    ("America/Santiago", "2026-09-06T04:00:00Z"),
    ("America/Santiago", "2026-04-05T03:00:00Z"),
)

# The chance at each call that could meet it.
CALL_FAULTS = {
    "crash before a write": 0.006,
    "crash after a write": 0.01,
    "lost reply": 0.03,
    "refused write": 0.03,
    "refused read": 0.05,
    "slow call": 0.01,
    "racing user": 0.03,
    "frozen leader": 0.006,
    "write after its timeout": 0.006,
}
TIMED_FAULTS = ("stalled watch", "expired watch", "API server down", "full quota", "webhook down", "crash at rest")

_VALUES = ({}, {}, {}, {"defaultParameters": True}, *({"parameters": {"TARGET": name}} for name in ("staging", "test")))
_APPROVAL = {"concurrencyPolicy": "Queue", "maxConcurrent": 1, "dependsOnPrevious": False, "allowDependentsFrom": []}
_POLICIES = ("Queue", "Queue", "Queue", "Allow", "Forbid", "Replace")
_DAILY = "0 9 * * *"
_ON_WORKING_DAYS = (_DAILY, _DAILY, _DAILY, _DAILY, "0 9 * * 3", "0 9 * * 0", "0 9 15 * *")

# Years take these in turn, so that any ten in a row have them all.
_RUNS = {"has_pipeline": True, "steers_runs": True, "has_items": False}
_YEARS = (
    *({"has_pipeline": False}, _RUNS | {"has_values": True, "has_child_runs": False}),
    *({"has_pipeline": False, "has_calendar": True}, {"has_pipeline": True, "has_items": True}),
    *(_RUNS | {"has_approval": True}, {"has_pipeline": False, "has_approval": True}),
    *(_RUNS | {"has_values": True, "has_child_runs": False, "has_calendar": True}, {"has_pipeline": False}),
    *(_RUNS | {"steers_runs": False}, _RUNS | {"has_values": False, "has_child_runs": True}),
)


class Scenario:
    """Each seed leaves out some faults and options, so that the rest meet each other more often."""

    def __init__(self, seed, ticks, **fixed):
        """`fixed` overrides some of the seed's choices."""
        self._seed = seed
        self._rng = rng = self.dice("specs")
        self._pace = PACES[fixed.get("pace", seed % len(PACES))]
        self.tick = self._pace.tick
        self.span = ticks * self.tick
        zone, change = rng.choice(CLOCK_CHANGES)
        self._zones = (zone, zone, zone, "UTC", "Asia/Kathmandu")
        self.start = parse_instant(change) - rng.uniform(0.2, 0.7) * self.span
        harshness = rng.choice((0.3, 1, 2))
        self.chances = {name: chance * harshness for name, chance in CALL_FAULTS.items() if rng.random() < 0.7}
        self.timed_faults = [name for name in TIMED_FAULTS if rng.random() < 0.7]
        self.lags = rng.choice(((0.02,), (0.02, 0.02, 2), (0.02, 3, 40), (0.02, 0.02, min(self.tick / 2, 300))))
        self.failure_rate = rng.choice((0.03, 0.15, 0.4))
        # Shrunk at times, so that a small run meets what otherwise takes thousands of instances.
        self.judging_budget = rng.choice((1, 1500, 100_000))
        self.history_bytes = rng.choice((1200, 32_000))
        self.most_kept_parsed = self.dice("kept parsed").choice((0, 50, 50, 50))
        self.most_idle_records = self.dice("idle records").choice((0, 1, 1000, 1000))
        self.most_memories = self.dice("memories").choice((0, 1000, 1000, 1000))
        self.concurrency = rng.choice((_POLICIES, _POLICIES, (rng.choice(_POLICIES),)))
        self.has_stream = rng.random() < 0.5
        # Most other things that users do would release a downstream rerun from its promise.
        self.only_reruns = rng.random() < 0.2
        self.huge_run_now_rate = 0.1
        self._extras = extras = self.dice("extras")
        self.has_retries, self.has_pools, self.has_notifier = (extras.random() < chance for chance in (0.6, 0.5, 0.4))
        self.has_pipeline = self.dice("pipeline").random() < 0.2  # in place of all other objects
        # Then people either edit its tasks, or steer its runs.
        self.steers_runs, self.has_outside_waits = (self.dice(each).random() < 0.6 for each in ("runs", "outside"))
        self.has_items = self.dice("items").random() < 0.15  # or its tasks fan out
        self.has_values = self.dice("values").random() < 0.5
        self.two_step_start = self.dice("two steps").random() < 0.4
        self.has_standby = self.dice("standby").random() < 0.4
        self.prepares_starts = self.dice("bursts").random() < 0.6
        self.has_child_runs = not self.has_values and self.dice("callee").random() < 0.4  # where people steer runs
        self.most_seconds_late = 60  # of a write after its timeout
        self.has_many_late_writes = self.only_typos = False
        # Where people steer runs. Each task then has an `onRerun` of its own.
        self.reruns_tasks_often = self.dice("reruns of tasks").random() < 0.25
        self._days = self.dice("working days")
        self.has_calendar = self.tick == DAY and self._days.random() < 0.5
        self._policies = self.dice("onRerun")
        self.only_corrections = self.dice("corrections").random() < 0.15
        self._wishes = wishes = self.dice("requests")
        self.has_parameters, self.has_approval = wishes.random() < 0.5, wishes.random() < 0.3
        self.slow_pod_rate, self.races_a_tick = 0.06, 4
        # For a scenario that is made by hand: all that users do, and fields of each job or of the Pipeline.
        self.habits, self.jobs, self.pipeline_spec, self.side_spec = None, (), {}, None
        # A year is for what only time brings. People act less often in it and leave less undone, and less fails.
        self.ticks_a_visit, self.most_open_backfills, self.most_ended, self.most_items = 1, 12, 200, 6
        self.is_year = ticks >= YEAR
        if self.is_year:
            self.ticks_a_visit, self.most_open_backfills, self.most_ended, self.most_items = 6, 3, 8, 3
            self.races_a_tick, self.failure_rate, self.slow_pod_rate = 0.1, min(self.failure_rate, 0.1), 0.02
            self.chances = {name: min(chance, CALL_FAULTS[name] / 2) for name, chance in self.chances.items()}
            vars(self).update(_YEARS[seed // len(PACES) % len(_YEARS)])
        vars(self).update(fixed)
        self.has_calendar &= self.subject in ("jobs", "runs")
        if self.has_many_late_writes:
            self.chances = {"write after its timeout": 0.1, "frozen leader": 0.01}
        # Two steps without the fence are a bare operator's `auto`. With it, they are `twoStepStart: true`.
        self.is_fenced = not self.two_step_start or self.dice("fence").random() < 0.2
        used = {POOLS: self.has_pools, NOTIFIERS: self.has_notifier, PIPELINES: self.has_pipeline}
        used |= {RUNS: self.has_pipeline, CALENDARS: self.has_calendar}
        self.kinds = [kind for kind in KINDS if used.get(kind, True)]

    @property
    def subject(self):
        if not self.has_pipeline:
            return "jobs"
        return "items" if self.has_items else "runs" if self.steers_runs else "edits"

    def dice(self, purpose):
        """Each party has its own, so that one more call by the operator changes little of the others' choices."""
        return random.Random(f"{self._seed} {purpose}")

    def _some(self, chance, **options):
        """Each of the fields with this chance, set to one of its options."""
        return {name: self._rng.choice(values) for name, values in options.items() if self._rng.random() < chance}

    def timing(self):
        period = self._some(0.08, period=("Minute", "Hour", "DiscreteHours", "Day"))
        schedule, zone = self._rng.choice(self._pace.schedules), self._rng.choice(self._zones)
        return {"schedule": schedule, "timeZone": zone, "period": None} | period

    def on_working_days(self, chance):
        if not self.has_calendar or self._days.random() >= chance:
            return {}
        is_busy = self.has_pipeline and self._days.random() < 0.6  # it has no other job to fill the time
        schedule = _DAILY if is_busy else self._days.choice(_ON_WORKING_DAYS)
        use = self.calendar_use(schedule, schedule == _DAILY and not is_busy and self._days.random() < 0.4)
        return {"schedule": schedule, "timeZone": self._days.choice(self._zones), "period": None, "calendar": use}

    def calendar_use(self, schedule, is_monthly):
        if is_monthly:
            return {"name": CALENDAR, "businessDay": self._days.choice((1, 3, 10, 20, -1, -2))}
        moves = self._days.choice(("Skip", "Next", "Next", "Previous", "Previous"))
        return {"name": CALENDAR, "ifClosed": "Skip" if schedule == _DAILY else moves}

    def policies(self):
        policy = self._rng.choice(self.concurrency)
        return {
            "concurrencyPolicy": policy,
            "maxConcurrent": self._rng.choice((1, 1, 2, 3)),
            "dependsOnPrevious": policy == "Queue" and self._rng.random() < 0.2,
            "startingDeadlineSeconds": self._rng.choice((None,) * 9 + (0, 30, 3 * self.tick)),
            "dueAfterSeconds": self._rng.choice((None, None, None, self.tick)),
            "pendingTimeoutSeconds": self._rng.choice((20, 120, 900)),
            "successfulJobsHistoryLimit": self._rng.choice((0, 1, 3)),
            "failedJobsHistoryLimit": self._rng.choice((0, 1)),
        }

    def retries(self):
        rng = self._extras
        retry = {
            "limit": rng.choice((0, 1, 2, 2, 4)),
            "initialSeconds": rng.choice((0, 5, 60, self.tick // 2, self.tick)),
            "factor": rng.choice((1, 2)),
            "maxSeconds": rng.choice((10, 2 * self.tick)),
        }
        return {"retry": rng.choice((retry,) * 5 + (None,)), "skipExitCode": rng.choice((SKIP_CODE, None))}

    def membership(self):
        pool = self._extras.choice((*POOL_NAMES, *POOL_NAMES[:1] * 3, None))
        return {"pool": pool, "priority": self._extras.choice((None, None, 5, -1))}

    def pool(self):
        return {"slots": self._extras.choice((1, 1, 2, 3))}

    def notifier(self):
        events = ["Failed", *self._extras.sample(("Succeeded", "Recovered", "Late", "Unhealthy"), 3)]
        template = {"spec": {"backoffLimit": 1, "template": self.pod_template()}}
        return {"events": events, "groupSeconds": self._extras.choice((0, 300, self.tick)), "jobTemplate": template}

    def lifetime(self, now):
        start = int(now + self._rng.uniform(-8, 3) * self.tick) if self._rng.random() < 0.5 else None
        end = int(now + self._rng.uniform(4, 30) * self.tick) if self._rng.random() < 0.15 else None
        return {
            "startAt": start and format_instant(start),
            "endAt": end and format_instant(end),
            "catchUp": start is not None and self._rng.random() < 0.7,
        }

    def dependencies(self, candidates):
        count = min(
            self._rng.choice((1, 1, 2) if self.only_reruns or self.only_corrections else (0, 1, 1, 1, 2, 3)),
            len(candidates),
        )
        return [self._dependency(key) for key in self._rng.sample(candidates, count)]

    def _dependency(self, key):
        rng = self._rng
        rule = rng.choice(("Natural", "Natural", "Natural", "Nearest", "Nearest", "Window", "Window", "Traditional"))
        dependency = {
            "name": key.name,
            "namespace": key.namespace,
            "rule": rule,
            "require": rng.choice(("All", "All", "Any", "Last")),
            "onFailure": rng.choice(("Wait", "Continue", "Cancel")),
            "onMissing": rng.choice(("Skip", "Wait", "Ignore", "Ignore")),
            "onRerun": self._policies.choice(("Report", "Report", "Rerun", "Ignore")),
        }
        if rule == "Window":
            extras = self._some(0.25, count=(2, 3), shiftMinutes=(1, -30), timeZone=self._zones)
            dependency["window"] = {"unit": rng.choice(self._pace.units), "offset": rng.choice((0, -1, -1)), **extras}
        return dependency

    def pod_template(self, tasks=1):
        image = f"busybox:{self._rng.randrange(1000)}"
        return {"spec": {"containers": [{"name": f"task-{index}", "image": image} for index in range(tasks)]}}

    def job_template(self):
        ttl = self._some(0.3, ttlSecondsAfterFinished=(0, 0, 100))
        return {"spec": {"backoffLimit": self._rng.choice((0, 0, 1)), "template": self.pod_template(), **ttl}}

    def scheduled_job(self, now, candidates):
        return {
            **self.timing(),
            **self.on_working_days(0.6),
            **self.policies(),
            **self.lifetime(now),
            "dependsOn": self.dependencies(candidates),
            "allowDependentsFrom": self._rng.choice((["*"], ["*"], ["*"], ["north", "south"], [])),
            "jobTemplate": self.job_template(),
            **({"parameters": PARAMETERS} if self.has_parameters else {}),
            **(self.retries() if self.has_retries else {}),
            **(self.membership() if self.has_pools else {}),
        }

    def approval(self, now, candidates):
        dependencies = [self._dependency(self._rng.choice(candidates))]
        return {**self.timing(), **self.lifetime(now), "dependsOn": dependencies, "external": True} | _APPROVAL

    def pipeline(self, now):
        rng = self._extras
        return {
            **self.timing(),
            "startAt": format_instant(int(now - rng.uniform(0, 3) * self.tick)),
            "catchUp": True,
            "maxConcurrent": rng.choice((1, 2)),
            "retry": {"limit": rng.choice((0, 2)), "initialSeconds": self.tick // 2, "factor": 1, "maxSeconds": 0},
            "successfulJobsHistoryLimit": rng.choice((0, 3)),
            "jobTemplate": self.job_template(),
            **self.pipeline_spec,
        }

    def continuous_job(self):
        return {
            "template": self.pod_template(tasks=self._rng.choice((1, 2))),
            "updatePolicy": self._rng.choice(("NextPod", "Restart")),
            "suspendPolicy": self._rng.choice(("Stop", "Finish")),
            "taskRetry": {"limit": self._rng.choice((0, 1, 3))},
            "pendingTimeoutSeconds": self._rng.choice((20, 900)),
        }

    def backfill(self, now, job):
        start = int(now - self._rng.uniform(-1, 12) * self.tick)
        return {
            "scheduledJob": job,
            "from": format_instant(start),
            "to": format_instant(start + int(self._rng.uniform(1, 8) * self.tick)),
            "reprocess": self._rng.choice(("Missing", "Failed", "All")),
            "maxConcurrent": self._rng.choice((1, 1, 3)),
            "order": self._rng.choice(("OldestFirst", "OldestFirst", "NewestFirst")),
            "ignoreDependencies": self._rng.random() < 0.3,
            "suspend": self._rng.random() < 0.1,
            **(self._wishes.choice(_VALUES) if self.has_parameters else {}),
        }
