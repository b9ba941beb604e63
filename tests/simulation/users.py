"""What people do to their objects, at any moment."""

import json
from collections import defaultdict
from itertools import count

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, Key
from rondo.api.resources import (
    BACKFILLS,
    CONTINUOUS_JOBS,
    JOBS,
    NOTIFIERS,
    PODS,
    POOLS,
    RUNS,
    SCHEDULED_JOBS,
    controller_of,
)
from tests.simulation.cluster import MISSPELT_FIELD, USER, deleting, uid_of
from tests.simulation.requests import TYPO
from tests.simulation.reruns import Reruns
from tests.simulation.scenario import NEVER, POOL_NAMES
from tests.simulation.views import upstream_of

APPROVAL, APPROVED = "gate", "publish"


class Users:
    def __init__(self, world):
        self._world, self._cluster, self._scenario = world, world.cluster, world.scenario
        self._rng = rng = world.scenario.dice("users")
        self.jobs = [Key(rng.choice(("north", "north", "south")), name) for name in "abcde"[: rng.randint(2, 5)]]
        self.jobs = [Key("north", name) for name in "abcde"[: len(world.scenario.jobs)]] or self.jobs
        self._given = dict(zip(self.jobs, world.scenario.jobs, strict=False))
        self.streams = [Key("north", "stream")] if world.scenario.has_stream else []
        pools = sorted({Key(job.namespace, name) for job in self.jobs for name in POOL_NAMES})
        self.pools = pools if world.scenario.has_pools else []
        self.reruns = Reruns(world)
        self._serial = count(1)
        self._requests = defaultdict(list)
        weights = {
            self._edit_timing: 2,
            self._edit_policies: 2,
            self._edit_lifetime: 1,
            self._edit_dependencies: 1,
            self._edit_template: 1,
            self._make_a_mistake: 1,
            self._suspend: 2,
            self._run_now: 3,
            self._backfill: 5,
            self._steer_backfill: 2,
            self._rerun_downstream: 2,
            self._ask: 4,
            self._apply_saved_request: 1,
            self._delete_child: 2,
            self._recreate: 0.5,
            self._steer_stream: 6 * len(self.streams),
        }
        self._habits = {self._touch: 1} | {habit: weight for habit, weight in weights.items() if rng.random() < 0.75}
        if world.scenario.has_retries:
            self._habits |= {self._edit_retries: 1, self._step_in: 5}
        if world.scenario.has_pools:
            self._habits |= {self._move: 2, self._steer_pool: 2}
        if world.scenario.has_approval:
            self._habits[self._approve] = 10
        if world.scenario.only_reruns:
            self._habits = {self._rerun_downstream: 6, self._suspend: 1, self._run_now: 1, self._delete_child: 1}
        if world.scenario.only_corrections:
            self._habits = {self._correct: 8, self._rerun_downstream: 1, self._ask: 2, self._suspend: 1}
            self._habits |= {self._approve: 10} if world.scenario.has_approval else {}

    def keep_to(self, habits):
        self._habits = {getattr(self, f"_{name}"): 1 for name in habits} or {lambda _: None: 1}

    def create_missing(self):
        if self._scenario.has_notifier and not self._cluster.objects[NOTIFIERS]:
            self.create(NOTIFIERS, Key(self.jobs[0].namespace, "on-call"), self._scenario.notifier())
        for key in self.pools:
            if not self._cluster.get(POOLS, key):
                self.create(POOLS, key, self._scenario.pool())
        for key in self._rng.sample(self.jobs, len(self.jobs)):
            if not self._cluster.get(SCHEDULED_JOBS, key):
                earlier = self.jobs[: self.jobs.index(key)]
                spec = self._scenario.scheduled_job(self._world.now(), earlier)
                self.create(SCHEDULED_JOBS, key, spec | self._given.get(key, {}))
        for key in self.streams:
            if not self._cluster.get(CONTINUOUS_JOBS, key):
                self.create(CONTINUOUS_JOBS, key, self._scenario.continuous_job())

    def act(self, key=None):
        (habit,) = self._rng.choices(list(self._habits), list(self._habits.values()))
        self._world.figures["user actions"] += 1
        key = key or self._rng.choice(self.jobs)
        if self._cluster.get(SCHEDULED_JOBS, key):
            habit(key)
        else:
            self.create_missing()

    def tidy_up(self):
        """Every change of a job gives each of its open Backfills a pass, so a pile of them would take all the time."""
        open_, ended = [], []
        for resource in (BACKFILLS, RUNS):
            for key, body in self._cluster.objects[resource].items():
                if key.name.startswith(("backfill-", "rerun-", "ticket-")) and not controller_of(body):
                    has_ended = body["status"].get("phase") not in (None, "Pending", "Queued", "Waiting", "Running")
                    (ended if has_ended else open_).append((int(uid_of(body)[4:]), resource, key))
        open_ = [each for each in open_ if each[1] == BACKFILLS]
        for found, kept in (open_, self._scenario.most_open_backfills), (ended, self._scenario.most_ended):
            for _, resource, key in sorted(found)[:-kept]:
                self.delete(resource, key)

    def catch_up(self):
        """Marks what each job's oldest instance waits for, and mends a job that has fallen far behind or ended."""
        scenario, oracle, now = self._scenario, self._world.oracle, self._world.now()
        for view in filter(None, map(oracle.view, list(self._cluster.objects[SCHEDULED_JOBS]))):
            late = view.unfinished(now - 3 * scenario.tick) if view.history else []
            if late:
                rulings = oracle.rulings(view, late[0], backfill=False)
                wrong = [(upstream_of(one), time) for one, ruling in rulings for time in ruling.to_repair]
                key, planned = wrong[0] if wrong else (view.key, oracle.previous(view, late[0]) or late[0])
                self.request(key, "MarkSucceeded", planned, force=True)
            if late[6:] and view.spec.get("external"):
                self.delete(SCHEDULED_JOBS, view.key)
            elif late[6:] or (view.history and view.lifetime[1] < now) or view.spec["schedule"] == NEVER:
                lenient = {"onMissing": "Ignore", "onFailure": "Continue", "rule": "Nearest", "window": None}
                above = self.jobs[: self.jobs.index(view.key)] if view.key in self.jobs else []
                spec = {"dependsOn": [_without_nulls(one | lenient) for one in scenario.dependencies(above)]}
                spec |= {} if view.spec.get("external") else {"jobTemplate": scenario.job_template()}
                spec |= scenario.timing() if view.spec["schedule"] == NEVER else {}
                self.edit(SCHEDULED_JOBS, view.key, suspend=False, endAt=None, **spec)
                for key in above:
                    self.edit(SCHEDULED_JOBS, key, allowDependentsFrom=["*"])

    def create(self, resource, key, spec):
        self._cluster.create(resource, {"metadata": key._asdict(), "spec": _without_nulls(spec)}, USER)

    def create_backfill(self, job, spec):
        self.create(BACKFILLS, Key(job.namespace, f"backfill-{next(self._serial)}"), spec)

    def edit(self, resource, key, **fields):
        if body := self._cluster.get(resource, key):
            self._cluster.update(resource, key, USER, spec=_without_nulls(body["spec"] | fields))

    def delete(self, resource, key):
        if body := self._cluster.get(resource, key):
            self._cluster.delete(resource, key, uid_of(body), USER, foreground=self._rng.random() < 0.3)

    def request(self, key, action, planned, manual=False, **more):
        """As the command line does: never over a request that is still unhandled."""
        if self._is_answered(key):
            request = {"id": str(next(self._serial)), "action": action, "plannedTime": format_instant(planned), **more}
            self._requests[key].append(json.dumps(request | {"manual": manual, "issuedAt": self._cluster.stamp()}))
            self._annotate(SCHEDULED_JOBS, key, REQUEST_ANNOTATION, self._requests[key][-1])

    def _is_answered(self, key):
        view = self._world.oracle.view(key)
        return view.request == view.status.get("lastHandledRequest")

    def _apply_saved_request(self, key):
        if self._requests[key] and self._is_answered(key):
            self._annotate(SCHEDULED_JOBS, key, REQUEST_ANNOTATION, self._rng.choice(self._requests[key][-4:]))

    def _annotate(self, resource, key, name, value):
        annotations = self._cluster.get(resource, key)["metadata"].get("annotations", {})
        self._cluster.update(resource, key, USER, metadata={"annotations": annotations | {name: value}})

    def _for_a_while(self, resource, key, **fields):
        if not (body := self._cluster.get(resource, key)):
            return
        before = {name: body["spec"].get(name) for name in fields}
        self.edit(resource, key, **fields)
        seconds = self._rng.choice((0.05, 5, self._scenario.tick, 6 * self._scenario.tick)) * self._rng.random()
        self._world.loop.call_later(seconds, lambda: self._world.stormy and self.edit(resource, key, **before))

    def _correct(self, _):
        """Reruns a few instances that others may have read, and leaves those alone."""
        backfills = self._cluster.objects[BACKFILLS].values()
        if sum(one["status"].get("phase") not in ("Complete", "Failed") for one in backfills) > 2:
            return  # each makes many writes, at each of which a user may act again
        views = [view for view in map(self._world.oracle.view, self.jobs[:-1]) if view and view.outcomes]
        for view in self._rng.sample(views, min(len(views), 1)):
            first = min(self._rng.choice(sorted(view.outcomes)[-6:]), int(self._world.now()))
            span = {
                "from": format_instant(first),
                "to": format_instant(first + self._rng.choice((1, 3 * self._scenario.tick))),
            }
            options = {"reprocess": "All", "suspend": False, "order": "OldestFirst"}
            self.create_backfill(view.key, self._scenario.backfill(self._world.now(), view.key.name) | span | options)

    def _touch(self, key):
        self._annotate(SCHEDULED_JOBS, key, "example.com/synced", str(next(self._serial)))

    def _edit_timing(self, key):
        if "calendar" not in self._world.oracle.view(key).spec:
            self.edit(SCHEDULED_JOBS, key, **self._scenario.timing())

    def _edit_policies(self, key):
        self.edit(SCHEDULED_JOBS, key, **self._scenario.policies())

    def _edit_lifetime(self, key):
        self.edit(SCHEDULED_JOBS, key, **self._scenario.lifetime(self._world.now()))

    def _edit_dependencies(self, key):
        self.edit(SCHEDULED_JOBS, key, dependsOn=self._scenario.dependencies(self.jobs[: self.jobs.index(key)]))

    def _edit_template(self, key):
        self.edit(SCHEDULED_JOBS, key, jobTemplate=self._scenario.job_template())

    def _edit_retries(self, key):
        self.edit(SCHEDULED_JOBS, key, **self._scenario.retries())

    def _step_in(self, _):
        """Somebody does not wait for the next try."""
        views = filter(None, map(self._world.oracle.view, self.jobs))
        if not (between := [(view, *run) for view in views for run in view.next_tries]):
            return
        view, planned, origin = self._rng.choice(between)
        match self._rng.choice(("rerun", "rerun", "edit", "Cancel", "MarkSucceeded")):
            case "rerun":
                one = {"from": format_instant(planned), "to": format_instant(planned + 1)}
                self.create_backfill(view.key, self._scenario.backfill(self._world.now(), view.key.name) | one)
            case "edit":
                self._edit_retries(view.key)
            case action:
                self.request(view.key, action, planned, view.active[planned, origin]["trigger"] == "manual")

    def _move(self, key):
        self.edit(SCHEDULED_JOBS, key, **self._scenario.membership())

    def _steer_pool(self, _):
        key = self._rng.choice(self.pools)
        match self._rng.randrange(4):
            case 0:
                self._for_a_while(POOLS, key, slots=0)
            case 1:
                self._recreate(key, POOLS)
            case _:
                self.edit(POOLS, key, **self._scenario.pool())

    def _make_a_mistake(self, key):
        misspelt = self._scenario.job_template()
        misspelt["spec"]["template"]["spec"][MISSPELT_FIELD] = "Never"
        cycle_or_absent = self._scenario.dependencies([*self.jobs, Key(key.namespace, "absent")])
        mistakes = ({"schedule": NEVER}, {"jobTemplate": misspelt}, {"dependsOn": cycle_or_absent})
        keeps_schedule = "calendar" in self._world.oracle.view(key).spec
        self._for_a_while(SCHEDULED_JOBS, key, **self._rng.choice(mistakes[keeps_schedule:]))

    def _suspend(self, key):
        if not self._cluster.get(SCHEDULED_JOBS, key)["spec"].get("suspend"):
            self._for_a_while(SCHEDULED_JOBS, key, suspend=True)

    def _run_now(self, key, resource=SCHEDULED_JOBS):
        # Annotations may be four times as large as a whole status.
        padding = "x" * 70_000 if self._rng.random() < self._scenario.huge_run_now_rate else ""
        self._annotate(resource, key, RUN_NOW_ANNOTATION, f"{next(self._serial)}{padding}")

    def _backfill(self, key):
        for _ in range(self._rng.choice((1, 1, 1, 2, 3))):
            self.create_backfill(key, self._scenario.backfill(self._world.now(), key.name))

    def _rerun_downstream(self, _):
        views = filter(None, map(self._world.oracle.view, self.jobs))
        read = sorted({upstream_of(one) for view in views for one in view.spec["dependsOn"]}.intersection(self.jobs))
        view = read and self._world.oracle.view(self._rng.choice(read))
        if view and (ended := sorted(planned for planned in view.outcomes if planned <= self._world.now())):
            self.reruns.start(view.key, self._rng.choice(ended[-self._rng.choice((1, 1, 6)) :]))

    def _steer_backfill(self, _):
        if latest := list(self._cluster.objects[BACKFILLS])[-3:]:
            key = self._rng.choice(latest)
            if self._rng.random() < 0.5:
                self.delete(BACKFILLS, key)
            else:
                self.edit(BACKFILLS, key, suspend=self._rng.random() < 0.4, maxConcurrent=self._rng.choice((1, 2)))

    def _ask(self, key):
        view, rng = self._world.oracle.view(key), self._rng
        action = rng.choice(("Cancel", "MarkSucceeded"))
        shown = [one for part in ("active", "unstarted") for one in view.status.get(part, ())]
        if shown and rng.random() < 0.6:
            instance = rng.choice(shown)
            self.request(key, action, parse_instant(instance["plannedTime"]), instance["trigger"] == "manual")
        elif view.timeline and (
            planned := view.timeline.after(int(self._world.now() + rng.uniform(-6, 1) * self._scenario.tick))
        ):
            typo = {TYPO: True} if planned % 7 == 0 or self._scenario.only_typos else {}
            self.request(key, action, planned + rng.choice((0, 0, 0, 0, 60)), **typo)

    def _approve(self, _):
        """The external job and its one dependent go before the final repairs."""
        key = Key(self.jobs[0].namespace, APPROVAL)
        if not self._cluster.get(SCHEDULED_JOBS, key):
            self.create(SCHEDULED_JOBS, key, self._scenario.approval(self._world.now(), self.jobs))
            if not self._cluster.get(SCHEDULED_JOBS, follower := key._replace(name=APPROVED)):
                self.create(SCHEDULED_JOBS, follower, self._scenario.scheduled_job(self._world.now(), [key]))
        elif (view := self._world.oracle.view(key)).timeline:
            waiting = [*view.unfinished(self._world.now())[-10:], *sorted(view.claimed)]
            planned = self._rng.choice([*waiting, view.timeline.after(int(self._world.now()))])
            self._world.figures["approvals asked for"] += 1
            action = "MarkFailed" if self._rng.random() < 0.15 else "MarkSucceeded"
            self.request(key, action, planned, force=self._rng.random() < 0.15)

    def remove_approvals(self):
        for key in [key for key in self._cluster.objects[SCHEDULED_JOBS] if key.name in (APPROVAL, APPROVED)]:
            self.delete(SCHEDULED_JOBS, key)
        for key, backfill in list(self._cluster.objects[BACKFILLS].items()):
            if backfill["spec"].get("scheduledJob") in (APPROVAL, APPROVED):
                self.delete(BACKFILLS, key)

    def _delete_child(self, _):
        resource = self._rng.choice((JOBS, JOBS, PODS))
        if latest := list(self._cluster.objects[resource])[-3:]:
            self.delete(resource, self._rng.choice(latest))

    def _recreate(self, key, resource=SCHEDULED_JOBS):
        self.delete(resource, key)
        seconds = self._rng.choice((0.01, 10, self._scenario.tick))
        self._world.loop.call_later(seconds, lambda: self._world.stormy and self.create_missing())

    def _steer_stream(self, _):
        (key,) = self.streams
        if not (body := self._cluster.get(CONTINUOUS_JOBS, key)) or deleting(body):
            self.create_missing()
            return
        pods = self._cluster.list(PODS, labels=f"rondo.dev/continuous-job={key.name}").items
        match self._rng.randrange(5):
            case 0:
                self.edit(CONTINUOUS_JOBS, key, **self._scenario.continuous_job())
            case 1:
                self._for_a_while(CONTINUOUS_JOBS, key, suspend=not body["spec"].get("suspend"))
            case 2:
                self._run_now(key, CONTINUOUS_JOBS)
            case 3:
                self._recreate(key, CONTINUOUS_JOBS)
            case _:
                for pod in pods:
                    self.delete(PODS, Key(key.namespace, pod["metadata"]["name"]))


def _without_nulls(spec):
    return {name: value for name, value in spec.items() if value is not None}
