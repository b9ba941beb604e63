"""What people do to a Pipeline, at any moment, and how they mend it in the end."""

from itertools import count

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS
from tests.simulation.repair import come_to_rest
from tests.simulation.users import Users

PIPELINE = Key("west", "flow")
_MOST_TASKS = 5
TYPO = {"name": "typo", "args": ["typo"], "after": ["no-such-task"]}


def job_of(task):
    return Key(PIPELINE.namespace, f"{PIPELINE.name}-{task['name']}")


class Authors(Users):
    """A task's first argument names its work, and stays through a rename. No name is used twice."""

    def __init__(self, world):
        super().__init__(world)
        self.jobs, self.streams, self._names = [PIPELINE], [], (f"t{number}" for number in count())
        self._habits = {
            self._add: 3,
            self._remove: 2,
            self._rename: 3,
            self._reorder: 3,
            self._reschedule: 2,
            self._start_by_hand: 2,
            self._pause: 1,
            self._change_arguments: 2,
            self._mistype: 1,
            self._mark_failures: 2,
        }

    def create_missing(self):
        first, second, third = (self._new_task() for _ in range(3))
        tasks = [first, second | {"after": [first["name"]]}, third | {"after": [second["name"]]}]
        self.create(PIPELINES, PIPELINE, self._scenario.pipeline(self._world.now()) | {"tasks": tasks})

    def act(self, _=None):
        (habit,) = self._rng.choices(list(self._habits), list(self._habits.values()))
        self._world.figures["user actions"] += 1
        habit(self._tasks())

    def act_between_leaders(self):
        if self._world.stormy and self._rng.random() < 0.5:
            self._world.figures["edits of a Pipeline between leaders"] += 1
            self._rng.choice((self._pause, self._change_arguments, self._reorder, self._add))(self._tasks())

    async def repair(self):
        self._mend()
        self.edit(PIPELINES, PIPELINE, suspend=False, endAt=format_instant(int(self._world.now())))
        version = None
        while version != self._cluster.version:
            await come_to_rest(self._world)
            version = self._cluster.version
            self._mark_failures(self._tasks())
            self._dismiss_failed_manual_runs()

    def catch_up(self):
        self._mark_failures(None)

    def _tasks(self):
        """Upstreams first."""
        return [task for task in self._written() if task != TYPO]

    def _written(self):
        return self._cluster.get(PIPELINES, PIPELINE)["spec"]["tasks"]

    def _set(self, tasks):
        self._world.figures["edits of a Pipeline's tasks"] += 1
        self.edit(PIPELINES, PIPELINE, tasks=tasks + [TYPO] * (TYPO in self._written()))

    def _mistype(self, tasks):
        if TYPO not in self._written():
            self.edit(PIPELINES, PIPELINE, tasks=[*tasks, TYPO])
            self._world.loop.call_later(self._rng.uniform(0, 2 * self._scenario.tick), self._mend)

    def _mend(self):
        self.edit(PIPELINES, PIPELINE, tasks=self._tasks())

    def _change_arguments(self, tasks):
        changed = self._rng.choice(tasks)
        args = [changed["args"][0], str(self._cluster.version)]
        self._set([one | {"args": args} if one is changed else one for one in tasks])

    def _new_task(self):
        name = next(self._names)
        return {"name": name, "args": [name], "after": []}

    def _some_of(self, tasks):
        return [task["name"] for task in tasks if self._rng.random() < 0.6]

    def _add(self, tasks):
        if len(tasks) < _MOST_TASKS:
            place = self._rng.randint(0, len(tasks))
            new, below = self._new_task() | {"after": self._some_of(tasks[:place])}, self._some_of(tasks[place:])
            later = [one | {"after": one["after"] + [new["name"]] * (one["name"] in below)} for one in tasks[place:]]
            self._set([*tasks[:place], new, *later])

    def _remove(self, tasks):
        if len(tasks) > 2:
            self._without(self._rng.choice(tasks), tasks)

    def _without(self, gone, tasks):
        self._set([_replacing(one, gone["name"], gone["after"]) for one in tasks if one is not gone])

    def _rename(self, tasks):
        old, name = self._rng.choice(tasks), next(self._names)
        if self._cluster.get(SCHEDULED_JOBS, job_of(old)):
            new = old | {"name": name, "historyFrom": old["name"]}
            self._set([new if one is old else _replacing(one, old["name"], [name]) for one in tasks])

    def _reorder(self, tasks):
        tasks = self._rng.sample(tasks, len(tasks))
        self._set([task | {"after": self._some_of(tasks[:place])} for place, task in enumerate(tasks)])

    def _reschedule(self, _):
        self.edit(PIPELINES, PIPELINE, **self._scenario.timing())

    def _start_by_hand(self, _):
        self._run_now(PIPELINE, PIPELINES)

    def _pause(self, _):
        if not self._cluster.get(PIPELINES, PIPELINE)["spec"].get("suspend"):
            self._for_a_while(PIPELINES, PIPELINE, suspend=True)

    def _mark_failures(self, _):
        """Those of removed tasks too, which hold up the runs that began with them."""
        for view in filter(None, map(self._world.oracle.view, sorted(self._cluster.objects[SCHEDULED_JOBS]))):
            if failed := [planned for planned, outcome in view.outcomes.items() if outcome == "Failed"]:
                self.request(view.key, "MarkSucceeded", min(failed))

    def _dismiss_failed_manual_runs(self):
        for key, run in list(self._cluster.objects[RUNS].items()):
            if (run["status"].get("trigger"), run["status"].get("phase")) == ("manual", "Failed"):
                self.edit(RUNS, key, cancel=True)


def _replacing(task, name, others):
    after = (each for one in task["after"] for each in (others if one == name else [one]))
    return task | {"after": list(dict.fromkeys(after))}
