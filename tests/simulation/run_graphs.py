"""A Pipeline whose tasks use all that orders a run, with the job and the Pool that it needs."""

from rondo.api.base import format_instant
from rondo.api.names import Key
from tests.simulation.authors import PIPELINE, job_of
from tests.simulation.scenario import DAY, HOUR, SKIP_CODE
from tests.simulation.values import add_values

SIDE = Key(PIPELINE.namespace, "side")
POOL = Key(PIPELINE.namespace, "warehouse")
# By tick: a schedule, and a window that reaches one of its later times.
_TIMING = {
    180: (
        "*/3 * * * *",
        {
            "unit": "Hour",
        },
    ),
    2 * HOUR: ("0 */2 * * *", {"unit": "Hour", "shiftMinutes": 120}),
    DAY: ("30 2 * * *", {"unit": "Day", "shiftMinutes": 720}),
}


def follows(task):
    return [*task["after"], *filter(None, [task.get("teardownOf")])]


def waits_outside(task):
    return bool(task.get("dependsOn") or task.get("dependsOnPrevious") or task.get("run"))


class Graph:
    def __init__(self, scenario, now):
        self._rng = rng = scenario.dice("graph")
        self._tick, (schedule, self._ahead) = scenario.tick, _TIMING[scenario.tick]
        self.tasks, self.side = {}, None
        start = format_instant(int(now - rng.uniform(0, 3) * scenario.tick))
        self._shared = {"schedule": schedule, "timeZone": "UTC", "startAt": start, "catchUp": True}
        self._shared["jobTemplate"] = scenario.job_template()
        if given := scenario.pipeline_spec:
            self.tasks = {task["name"]: {"args": [task["name"]], "after": [], **task} for task in given["tasks"]}
            for task in (task for task in self.tasks.values() if "external" in task):
                del task["args"]
            self.side = scenario.side_spec and self._shared | scenario.side_spec
        else:
            self._add_tasks(scenario)
        if scenario.has_values:
            add_values(self, scenario.dice("values of tasks"))
        policies = scenario.dice("onRerun of tasks")
        for task in self.tasks.values() if scenario.reruns_tasks_often else ():
            task |= {"onRerun": policies.choice(("Report", "Report", "Rerun", "Ignore"))} if task["after"] else {}
        self.pipeline = scenario.pipeline(now) | self._shared | (given or self._options(scenario))
        self.pipeline |= scenario.on_working_days(1) if not given else {}
        self.pipeline["tasks"] = list(self.tasks.values())

    def before(self, name):
        return {each for above in follows(self.tasks[name]) for each in (above, *self.before(above))}

    def users(self, teardown):
        """Its setup, and the tasks between the two."""
        setup = self.tasks[teardown]["teardownOf"]
        between = (name for name in self.before(teardown) if setup in self.before(name))
        return {setup, *(name for name in between if "teardownOf" not in self.tasks[name])}

    @property
    def teardowns(self):
        return [name for name, task in self.tasks.items() if "teardownOf" in task]

    def _add_tasks(self, scenario):
        rng = self._rng
        for _ in range(rng.randint(2, 4)):
            self._add_work()
        if scenario.has_approval:
            task = rng.choice(list(self.tasks.values()))
            task["external"] = True
            del task["args"]
        work = [name for name, task in self.tasks.items() if "external" not in task]
        for name in work if scenario.has_pools else ():
            self.tasks[name] |= {"pool": POOL.name} if rng.random() < 0.6 else {}
        if scenario.has_outside_waits:
            self._add_outside_waits(work)
        for setup in rng.sample(work, min(rng.choice((0, 1, 1, 1, 2)), len(work))):
            self._add(teardownOf=setup)
        if self.teardowns and rng.random() < 0.4:
            self._add_work()

    def _add(self, **fields):
        name, earlier = f"t{len(self.tasks)}", list(self.tasks)
        after = [each for each in earlier if self._rng.random() < (0.8 if each == earlier[-1] else 0.4)]
        self.tasks[name] = {"name": name, "args": [name], "after": after, **fields}

    def _add_work(self):
        rules = {"onFailure": "Continue"} if self._rng.random() < 0.2 else {}
        rules |= {"onSkip": self._rng.choice(("Skip", "Join", "Continue"))} if self._rng.random() < 0.3 else {}
        self._add(**rules)

    def _add_outside_waits(self, work):
        rng = self._rng
        if len(work) < 2 or rng.random() < 0.5:
            self.tasks[rng.choice(work)]["dependsOnPrevious"] = True
        if len(work) > 1 and rng.random() < 0.8:
            first, second = sorted(rng.sample(work, 2))
            lenient = {"rule": "Nearest", "onMissing": "Ignore", "onFailure": rng.choice(("Wait", "Continue"))}
            self.side = self._shared | {"dependsOn": [{"name": job_of(self.tasks[first]).name, **lenient}]}
            ahead = {"rule": "Window", "window": self._ahead} if rng.random() < 0.6 else {}
            self.tasks[second]["dependsOn"] = [{"name": SIDE.name, **lenient, **ahead}]

    def _options(self, scenario):
        rng = self._rng
        too_short = None if scenario.is_year else 20  # or every run would fail, and be repaired in vain
        options = {
            "maxActiveRuns": rng.choice((None, 1, 1, 2)),
            "skipExitCode": SKIP_CODE,
            "runTimeoutSeconds": rng.choice((None, None, too_short, self._tick)),
            "runsHistoryLimit": rng.choice((0, 2, 30, 30)),
            "startingDeadlineSeconds": rng.choice((None,) * 5 + (self._tick,)),
        }
        may_skip = not any(task.get("dependsOnPrevious") for task in self.tasks.values())
        return options | ({"concurrencyPolicy": "Forbid"} if may_skip and rng.random() < 0.15 else {})
