"""Holds the operator to its invariants: at every write, whenever it is at rest, and at the end."""

import traceback
from itertools import chain, filterfalse

import orjson

from rondo.api.backfill import DOWNSTREAM_ANNOTATION
from rondo.api.base import format_instant, parse_instant
from rondo.api.names import CONTINUOUS_JOB_LABEL, RUN_NOW_ANNOTATION, SCHEDULED_JOB_LABEL, Key, digest, echo
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, JOBS, NOTIFIERS, PODS, SCHEDULED_JOBS, controller_of, key_of
from tests.simulation import tally, wholes
from tests.simulation.cluster import Pass, condition_of, deleting, uid_of
from tests.simulation.evidence import Evidence, Violation
from tests.simulation.freshness import Freshness
from tests.simulation.health import Health
from tests.simulation.idleness import Idleness
from tests.simulation.late_creates import LateCreates
from tests.simulation.notices import Notices, is_delivery
from tests.simulation.pools import Pools
from tests.simulation.records import COUNTS, Records
from tests.simulation.scenario import DAY
from tests.simulation.staleness import Staleness
from tests.simulation.starts import check_start
from tests.simulation.streams import Streams
from tests.simulation.tries import overdue_tries
from tests.simulation.views import OWN, rule_on, upstream_of
from tests.simulation.working_days import WorkingDays

INVARIANTS = {
    "lost": "every instance that is due and free to start does start, and all end once everything is repaired",
    "outcome": "an outcome is recorded or changed only for a cause that the cluster saw",
    "twice": "no instance gets a second Job unless a Backfill asks for it, and never two at once",
    "held": "a Job that starts in two steps runs only once it is on record, and nothing stays held",
    "late": "a create that lands after its pass is over, or after another leader has listed, runs nothing",
    "early": "nothing starts before its time, at an unplanned time, or while suspended",
    "dependencies": "nothing starts before its dependencies hold",
    "deadline": "nothing starts after its starting deadline",
    "order": "Queue starts the oldest first, and a Backfill keeps to its order",
    "concurrency": "policies and maxConcurrent hold, counting pods that are still stopping",
    "tries": "a try that is owed is made once, after its delay, and only the last is an outcome",
    "evicted": "a pod that is taken away from its work has not succeeded, and only such a one is called evicted",
    "pool": "a Job starts only into a free slot of its pool, counting pods that are still stopping",
    "slots": "no slot stays held for a Job that has ended or gone, and nothing waits beside a free one",
    "notices": "each failure and success is in one notice, which is sent until it arrives and no longer",
    "tasks": "however a Pipeline is edited, no task runs twice, before its `after`, or not at all",
    "edits": "an edit of a Pipeline holds from when it is saved: no task starts by an older spec",
    "active runs": "no more runs of a Pipeline are under way than it allows, between their tasks too",
    "deadlock": "no run waits for a turn while nothing runs, and all end once everything is approved and repaired",
    "teardown": "every setup that started gets its teardown, after all that uses it",
    "items": "each item gets its own text, runs until it has succeeded and no more, and hands on what it last wrote",
    "outputs": "a task gets the value that the last try of its writer wrote in the same run, or that a mark gave since",
    "two pods": "a ContinuousJob never has two unended pods",
    "no pod": "a ContinuousJob that is not suspended or backing off has a pod",
    "stray": "a Job or pod that should not run is being stopped",
    "counts": "a Backfill takes on the right instances, and its counts and a job's add up",
    "health": "Healthy is False for as long as a person is needed, and no longer",
    "stale": "after a downstream rerun, every connected instance last started after its upstreams last ended",
    "old data": "an instance is marked stale if one that it read has succeeded again since it started, or is stale",
    "fresh": "no other instance is marked stale",
    "whole": "nothing of a repair starts until all its jobs have accepted their shares",
    "approval": "an external instance is marked succeeded only once its dependencies hold, unless that is forced",
    "refusal": "an approval is refused only while its dependencies do not hold, and never if it is forced",
    "withdrawn": "an approval goes once what it was given for runs again, and nothing starts on it then",
    "working days": "each run has the one day that its Calendar gives it, and no edit adds, loses or moves a past one",
    "calendar": "a Calendar holds up its jobs, and they say so, just while it is missing or has run out",
    "values": "a failed instance runs again with the parameters of its last run, unless its Backfill gives others",
    "meant": "a request with an unknown key does nothing",
    "child runs": "a task with `run` starts its work once a try, ends as its Run does, and leaves none going on",
    "size": "a status stays under 64 KiB",
    "quiet": "passes and writes end when nothing happens",
    "settles": "once the faults have stopped, no pass fails for ever and the work comes to an end",
    "exception": "no pass fails for anything but the API's answer",
}

_COLLECTION_SECONDS = 10
_DELIVERY_SECONDS = 40


class Oracle:
    def __init__(self, world):
        self._world, self._cluster = world, world.cluster
        self._evidence = Evidence(world.now, world.cluster)
        self._records = Records(self._evidence)
        self.idleness = Idleness(world)
        self._streams = Streams(world)
        self._pools = Pools(world, self._evidence)
        self._days = WorkingDays(world, self._evidence)
        self._late = LateCreates(world)
        self._notices = Notices(world, self._evidence)
        self._health = Health(world, self._evidence)
        self.freshness = Freshness(world, self._evidence)
        self._staleness = Staleness(world, self._evidence)
        self._marks_after_a_failure = {}  # by job
        self.silence = False  # once set, nothing may happen any more
        self.view = self._evidence.view
        world.cluster.listeners.append(self._written)

    def passed(self, item):
        self._world.figures["passes"] += 1
        if self.silence and not self._failure_expires(item.resource == NOTIFIERS):
            self._world.fail(Violation("quiet", f"{item.key} has a pass after everything had ended"))
        self.idleness.passed(item)

    def finished(self, item, refusal):
        self._evidence.note_pass(item, refusal)
        self._health.passed(item)

    def _failure_expires(self, is_told):
        """The one thing left to do once all has ended: a failure stops being trouble when it is a day old.

        The newest outcome does so only when there is a newer one, which may have been marked ahead of its time.
        When a failure is a week old, its Jobs are deleted.
        """
        if any(
            0 <= self._world.now() - 7 * DAY - failed < _COLLECTION_SECONDS for failed in self._evidence.failure_times
        ):
            return True
        notifiers = self._cluster.objects[NOTIFIERS].values() if is_told else ()
        seconds = 2 + sum(one["spec"]["groupSeconds"] + _DELIVERY_SECONDS for one in notifiers)
        ends = chain(
            (failed + DAY for failed in self._evidence.failure_times),
            self._evidence.stale_until,
            *self._marks_after_a_failure.values(),
        )
        return any(0 <= self._world.now() - end < seconds for end in ends)

    def _note_marks(self, view):
        now = self._world.now()
        passed = [planned for planned in self._marks_after_a_failure.get(view.uid, ()) if planned <= now]
        ahead = [planned for planned in view.outcomes if planned > now] if "unrepaired" in view.status else []
        self._marks_after_a_failure[view.uid] = passed + ahead

    def broke(self, item, error):
        self._world.fail(Violation("exception", f"{item.key}: {''.join(traceback.format_exception(error))}"))

    def _written(self, write):
        lives = self._late.recorded_by(write)
        for earlier in (each for life in lives for each in life):
            self._evidence.note(earlier)
            self._note(earlier, None)
        for creation, *_ in (life for life in lives if life[-1].new):
            self._check(creation, None)
        for each in self._late.in_effect(write):
            self._take_in(each)

    def _take_in(self, write):
        old = self.view(write.key) if write.resource == SCHEDULED_JOBS else None
        self._evidence.note(write)
        self._days.note(write)
        tally.count(self._world.figures, write, old, old and self.view(write.key))
        self._note(write, old)
        if self.silence and not self._failure_expires(
            write.resource == NOTIFIERS or is_delivery(write.new or write.old)
        ):
            self._world.fail(Violation("quiet", f"{write.key} is written after everything had ended"))
        if not isinstance(write.by, Pass):
            return
        self._world.figures["writes"] += 1
        self._check(write, old)

    def _check(self, write, old):
        try:
            self._judge(write, old)
        except Exception as error:  # raised here, it would pass for a failed call
            self._world.fail(error)

    def _note(self, write, old):
        self.idleness.note(write)
        self._health.note(write, old)
        self.freshness.note(write)
        self._notices.note(write, old)
        self._staleness.note(write, old)
        if write.resource == SCHEDULED_JOBS and write.new:
            self._note_marks(self.view(write.key))

    def _judge(self, write, old):
        if write.resource in (JOBS, PODS):
            if write.old is None and is_delivery(write.new):
                self._notices.check_job(write)
            elif write.old is None:
                self._judge_child(write)
            return
        size = len(orjson.dumps(write.new["status"]))
        if size >= 64 * 1024:
            raise Violation("size", f"the status of {write.key} has {size} bytes")
        if write.resource == SCHEDULED_JOBS:
            new = self.view(write.key)
            self._records.check(old, new, write.by)
            self._staleness.check_status(old, new, write)
            self._world.figures["evicted tries"] += sum(one["reason"] == "Evicted" for one in new.ended_since(old))
            self._world.figures["outcomes forgotten"] += len(old.outcomes.keys() - new.outcomes.keys())
        elif write.resource == BACKFILLS:
            if write.old and (share := wholes.share_of(write.new))["status"]:
                self._judge_backfill(wholes.share_of(write.old), share)
        elif write.resource == NOTIFIERS:
            self._notices.check_status(write)

    def _judge_child(self, write):
        labels, figures = write.new["metadata"]["labels"], self._world.figures
        figures["Jobs" if write.resource == JOBS else "ContinuousJob pods"] += 1
        if write.resource == JOBS:
            key = Key(write.key.namespace, labels[SCHEDULED_JOB_LABEL])
            run = self._evidence.runs[uid_of(write.new)]
            figures["retries"] += run.number > 1
            check_start(self._evidence, run, key, write.by)
            self._pools.check_start(run, write.by)
            self._days.check_start(run, write.by)
        else:
            self._streams.check_pod(write, Key(write.key.namespace, labels[CONTINUOUS_JOB_LABEL]))

    def _judge_backfill(self, old, backfill):
        status, name = backfill["status"], backfill["metadata"]["name"]
        if condition_of(backfill, "Failed").get("reason") == "JobDeleted":
            if not self._has_lost_its_job(old):
                raise Violation("counts", f"Backfill {name} has stopped, though no job that accepted it was deleted")
            if status["running"] or any(status[count] != old["status"][count] for count in COUNTS):
                raise Violation("counts", f"Backfill {name} did not stop with the counts that it had: {status}")
        elif condition_of(backfill, "Failed").get("reason") == "RepairStopped":
            if wholes.orders_for(self._cluster, self._cluster.get(BACKFILLS, key_of(backfill))):
                raise Violation("counts", f"Backfill {name} has stopped, though its repair goes on")
        elif status.get("phase") in ("Complete", "Failed") and "progress" in status:
            if tuple(status[count] for count in COUNTS) not in self._records.final_counts[uid_of(backfill)]:
                raise Violation("counts", f"Backfill {name} ended with counts that its job never had: {status}")
            if status["running"] or (status["phase"] == "Failed") != (status["failed"] > 0):
                raise Violation("counts", f"Backfill {name} is {status['phase']} against its counts: {status}")

    def _has_lost_its_job(self, backfill):
        if "jobUid" not in backfill["status"]:
            return False
        job = self._cluster.by_uid(backfill["status"]["jobUid"])
        return job is None or deleting(job)

    def check_at_the_end(self):
        self.check_at_rest()
        self._notices.check_at_the_end()

    def check_at_rest(self):
        """The operator has heard of everything and has nothing in hand, so nothing may be left for it to do."""
        self._world.figures["checks at rest"] += 1
        self._pools.check_at_rest()
        self._late.check_at_rest()
        self._days.check_at_rest()
        self._notices.check_at_rest()
        for resource in (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS):
            for key, body in self._cluster.objects[resource].items():
                if self._is_going(body):
                    continue
                if body["status"].get("observedGeneration") != body["metadata"]["generation"]:
                    raise Violation("lost", f"the latest spec of {key} was never taken in")
                if resource == CONTINUOUS_JOBS:
                    self._streams.check_at_rest(key, body)
                elif resource == BACKFILLS:
                    if wholes.is_whole(body):
                        wholes.check_at_rest(self._cluster, body)
                    share = wholes.share_of(body)
                    if share["status"].get("phase") not in wholes.ENDED and self._has_lost_its_job(share):
                        raise Violation("twice", f"Backfill {key} goes on without the job that had accepted it")
                elif self.view(key).history:
                    self._check_runs(self.view(key))
                    self._staleness.check_at_rest(self.view(key))
                    self._check_progress(self.view(key))
        for resource in (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS):
            for body in filterfalse(self._is_going, self._cluster.objects[resource].values()):
                self._health.check(resource, body)
        self.freshness.check()
        if not self._world.in_flight:
            self._evidence.forget_before(self._cluster.version)

    def _is_going(self, body):
        return deleting(body) or bool((owner := controller_of(body)) and not self._cluster.by_uid(owner["uid"]))

    def _check_runs(self, view):
        running = {run for run, one in view.active.items() if one["state"] == "Running"}
        for run in self._evidence.alive(view.uid):
            if run.open and view.entry(run).get("state") != "Running":
                raise Violation("stray", f"{run} is neither on record nor being stopped")
        for planned, origin in running:
            name = view.active[planned, origin]["job"]
            job = self._cluster.get(JOBS, Key(view.key.namespace, name))
            if job is None or job["status"].get("conditions"):
                raise Violation("lost", f"Job {name} has ended, and its outcome is not on record")
        asked = view.body["metadata"].get("annotations", {}).get(RUN_NOW_ANNOTATION)
        unanswered = asked and echo(asked) != view.status.get("lastHandledRunNow") and len(view.active) < 10
        if unanswered or view.request != view.status.get("lastHandledRequest"):
            raise Violation("lost", f"{view.key} has not answered a run-now or a request")

    def _check_progress(self, view):
        if view.condition("Ready")["status"] != "True" or view.spec.get("external"):
            return
        self._check_memory(view)
        free = self._evidence.may_create(view) and self._pools.has_room(view)
        # A place is free once the Job has gone too, which is a moment after its pods.
        held = [one for one in view.active.values() if one["state"] != "Queued" and self._present(view, one)]
        live = sum(one["trigger"] != "backfill" for one in held)
        room = free and live < {"Queue": view.spec["maxConcurrent"], "Allow": 50}.get(view.policy, 1)
        now = self._world.now() - 1
        overdue = set(overdue_tries(self._evidence, view, now))
        for run, one in view.active.items():
            is_due = one["state"] == "Queued" and (run in overdue or run not in view.next_tries)
            if is_due and one["trigger"] == "manual" and room:
                raise Violation("lost", f"a manual instance of {view.key} could start, and does not")
            if is_due and one["trigger"] == "schedule" and not view.spec.get("suspend"):
                self._check_held(view, run[0], room, backfill=False)
        listed = sum(one["state"] == "Queued" and one["trigger"] != "backfill" for one in view.active.values())
        counted = view.status.get("waitingCount", 0) + view.status["queuedCount"] - listed
        if "waitingCount" not in view.status:
            counted += self._foretold(view, now)
        if not len(view.unfinished(now)) <= counted <= len(view.unfinished(now + 1)):
            raise Violation("counts", f"{view.key} counts {counted} of {len(view.unfinished(now))} unstarted instances")
        for planned in view.unfinished(now):
            if planned + view.spec.get("startingDeadlineSeconds", 2**40) < now - 1:
                raise Violation("lost", f"{view.key} at {format_instant(planned)} outlives its deadline")
            if not view.spec.get("suspend"):
                self._check_held(view, planned, room, backfill=False)
        occupied = {parse_instant(one["plannedTime"]) for one in held if one["trigger"] != "manual"}
        for uid, owed in view.owed.items():
            if uid.startswith(OWN):
                continue  # the end of the run shows whether they get done
            if (backfill := self._cluster.by_uid(uid)) is None or deleting(backfill):
                raise Violation("lost", f"{view.key} still works for a Backfill that has gone")
            if (spec := wholes.orders_for(self._cluster, backfill)) is None:
                raise Violation("lost", f"{view.key} still works for a repair that has been stopped")
            # While its next instance waits for a turn or a slot, a Backfill does not look at the later ones.
            has_turn = sum(one.get("attempt") == digest(uid) for one in held) < spec["maxConcurrent"]
            if not spec["suspend"] and has_turn and self._pools.has_room(view):
                retries = {planned for planned, origin in overdue if origin == digest(uid)}
                for planned in sorted(each for each in (owed - occupied - view.retrying) | retries if each <= now):
                    room = free and not self._awaits_repair(view, planned, backfill)
                    self._check_held(view, planned, room, backfill=True, heed=not spec["ignoreDependencies"])

    def _foretold(self, view, now):
        """For an hour, a task need not count its next instance while a task before it has yet to finish that run."""
        planned, task = parse_instant(view.status["nextScheduleTime"]), view.spec["task"]
        names = (*task["after"], *task["afterRemoved"], *(need["task"] for need in task["needs"]))
        before = (self.view(view.key._replace(name=f"{task['pipeline']}-{name}")) for name in names)
        return planned <= now < planned + 3600 and any(one and one.standing(planned) == "None" for one in before)

    def _awaits_repair(self, view, planned, backfill):
        """A downstream rerun waits for every upstream instance that runs or is owed, even under `require: Any`."""
        return DOWNSTREAM_ANNOTATION in backfill["metadata"].get("annotations", {}) and any(
            self.view(upstream_of(dependency)).claimed.intersection(ruling.reads)
            for dependency, ruling in self.rulings(view, planned, backfill=True)
            if ruling.reads
        )

    def _check_memory(self, view):
        """The rulings take a job's word for its upstreams' earlier lives, so it must have noted the present ones."""
        for key in map(upstream_of, view.spec["dependsOn"]):
            if view.may_read(upstream := self.view(key)):
                began = min([upstream.lifetime[0], *upstream.outcomes, *upstream.claimed])
                created, since, *_ = view.memory_of(key) or (None, None)
                if created != upstream.created or since > began:
                    raise Violation("outcome", f"{view.key} has not noted since when {key} has had instances")

    def _present(self, view, instance):
        alive = any(run.name == instance["job"] for run in self._evidence.alive(view.uid))
        return alive or self._cluster.get(JOBS, Key(view.key.namespace, instance["job"])) is not None

    def _check_held(self, view, planned, room, *, backfill, heed=True):
        words = {ruling.word for _, ruling in self.rulings(view, planned, backfill)} if heed else set()
        ready = words <= {"Start"} and not (heed and self.previous(view, planned))
        if (ready and room) or ("Hold" not in words and words - {"Start", "Wait"}):
            raise Violation("lost", f"{view.key} at {format_instant(planned)} is left, though its rules say {words}")

    def previous(self, view, planned):
        return view.previous(planned, lambda key: [self.view(key)])

    def rulings(self, view, planned, backfill):
        return [
            (dependency, rule_on(view, planned, dependency, self.view(upstream_of(dependency)), backfill))
            for dependency in view.spec["dependsOn"]
        ]
