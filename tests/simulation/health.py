"""Judges the condition Healthy by what the cluster saw, with none of the operator's rules.

Where a time is almost up, or the rules leave a choice, a trouble is possible but not certain. Healthy must be False if
any is certain, and its reason must be one that is possible.
"""

from collections import defaultdict
from typing import NamedTuple

from rondo.api.base import parse_instant
from rondo.api.names import Key, digest
from rondo.api.packed_template import unpacked
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, JOBS, PODS, SCHEDULED_JOBS, key_of
from tests.simulation import wholes
from tests.simulation.cluster import MISSPELT_FIELD, condition_of, deleting, uid_of
from tests.simulation.evidence import Violation
from tests.simulation.scenario import DAY, HOUR, NEVER
from tests.simulation.views import upstream_of

_SLACK = 2  # status holds whole seconds, and a pass takes a moment
_FIRST_LOOK = 5  # by when the operator has asked why a Job has no pod
_EXACT_FAILURES = 12  # beyond so many in a day, a job may lump them together


class Sign(NamedTuple):
    reason: str
    certain: bool
    possible: bool


class Health:
    def __init__(self, world, evidence):
        self._world, self._cluster, self._evidence = world, world.cluster, evidence
        self._last_manual = {}  # by job: the manual run that ended last, of those that had an outcome of their own
        self._failed_in = defaultdict(set)  # by Backfill: the planned times that it finished with as Failed
        self._unrepaired = defaultdict(set)  # those of its own Jobs, with their job, while nothing else has happened
        self._crashes = defaultdict(list)  # by ContinuousJob: when an attempt failed, and with which image
        self._images = {}  # by pod name
        self._first_seen = {}
        self._unmended = defaultdict(dict)  # by job: since when each stale instance has waited for a person
        self._last_unmended = {}
        self._looks = set()

    def note(self, write, old):
        """`old` is the View of a ScheduledJob before the write."""
        if write.new is None:
            return
        if write.resource == SCHEDULED_JOBS and old:
            self._note_job(old, self._evidence.view(write.key))
        elif write.resource == PODS and write.old is None:
            self._images[write.key.name] = _image(write.new)
        elif write.resource == CONTINUOUS_JOBS and write.old:
            was, failure = (body["status"].get("lastFailure") for body in (write.old, write.new))
            if failure != was:
                crash = parse_instant(failure["time"]), self._images[failure["podName"]]
                self._crashes[uid_of(write.new)].append(crash)

    def _note_job(self, old, new):
        was = self._unmended[new.uid]
        left = [time for time, policy in new.stale.items() if policy == "Report" and time not in new.claimed]
        self._unmended[new.uid] = {time: was.get(time, self._world.now()) for time in left}
        if not was.keys() >= set(left):
            self._last_unmended[new.uid] = self._world.now()
        for one in reversed(new.status.get("recent", ())):
            ran = one["trigger"] == "manual" and one["state"] in ("Succeeded", "Failed")
            if ran and one not in old.status.get("recent", ()):
                self._last_manual[new.uid] = one
        for uid in old.owed.keys() & new.owed.keys():
            for planned in old.owed[uid] - new.owed[uid]:
                if (planned, digest(uid)) in old.active and planned in new.retrying:
                    self._failed_in[uid].add(planned)  # a rerun has taken over its tries
                elif new.outcome(planned) == "Failed":
                    self._failed_in[uid].add(planned)
                    if old.active.get((planned, digest(uid)), {}).get("state") == "Running":
                        self._unrepaired[new.uid].add((uid, planned))
                elif _failed_for(uid, planned, new.ended_since(old)):
                    self._failed_in[uid].add(planned)  # and the same status has the outcome of the next Backfill's run
        self._unrepaired[new.uid] = {each for each in self._unrepaired[new.uid] if new.outcome(each[1]) == "Failed"}

    def passed(self, item):
        """The times that count here are short, and looks at random moments would seldom fall just after one."""
        refused = item in self._evidence.refusals
        if item.resource == SCHEDULED_JOBS and (view := self._evidence.view(item.key)):
            refused = refused or any(self._podless(view))
        if item.resource in (CONTINUOUS_JOBS, BACKFILLS) or (refused and item.resource == SCHEDULED_JOBS):
            self._look_in(_FIRST_LOOK, *item)

    def _look_in(self, seconds, resource, key):
        def look():
            self._looks.remove((seconds, resource, key))
            if self._world.calm and (body := self._cluster.get(resource, key)) and not deleting(body):
                self.check(resource, body)

        if (seconds, resource, key) not in self._looks:
            self._looks.add((seconds, resource, key))
            self._world.loop.call_later(seconds, look)

    def _has_lasted(self, seconds, resource, body, what):
        """Counts from when the operator was first at rest with it: one that is down cannot start a clock."""
        now = self._world.now()
        if (uid_of(body), what) not in self._first_seen:
            self._first_seen[uid_of(body), what] = now
            self._look_in(seconds + 2 * _SLACK, resource, key_of(body))
        return now >= self._first_seen[uid_of(body), what] + seconds + _SLACK

    def check(self, resource, body):
        """Call only while the operator is at rest."""
        signs_of = {SCHEDULED_JOBS: self._of_job, CONTINUOUS_JOBS: self._of_stream, BACKFILLS: self._of_backfill}
        unready = condition_of(body, "Ready").get("status") == "False"
        signs = [Sign("NotReady", True, True)] if unready else list(signs_of[resource](body))
        healthy, name = condition_of(body, "Healthy"), f"{resource.kind} {key_of(body)}"
        certain = [sign.reason for sign in signs if sign.certain]
        if healthy.get("status") != "False":
            if certain or not healthy:
                raise Violation("health", f"{name} needs a person ({', '.join(certain)}), and does not say so")
        elif not any(sign.reason == healthy["reason"] and (sign.certain or sign.possible) for sign in signs):
            raise Violation("health", f"{name} is still {healthy['reason']}, for no cause: {healthy['message']}")
        else:
            self._world.figures[f"checks that met a {resource.kind} {healthy['reason']}"] += 1

    def _of_job(self, body):
        view, now = self._evidence.view(key_of(body)), self._world.now()
        template = unpacked(view.spec.get("jobTemplate", {}))
        misspelt = not view.spec.get("external") and MISSPELT_FIELD in template["spec"]["template"]["spec"]
        absent = any(self._evidence.view(upstream_of(one)) is None for one in view.spec["dependsOn"])
        yield Sign("NotReady", misspelt or absent or view.spec["schedule"] == NEVER, False)
        yield from self._refusals(view)
        yield from self._failures(view, now)
        certain, possible = self._blocked(view, view.unstarted(now - _SLACK), view.unstarted(now))
        yield Sign("Blocked", bool(certain), bool(possible) or self._evidence.has_predecessor(view))
        left = {time: since for time, since in self._unmended[view.uid].items() if time in view.stale}
        age = now - max(left.values(), default=0)
        yield Sign("Stale", age < DAY - _SLACK, bool(left) and now < self._last_unmended[view.uid] + DAY + _SLACK)
        if "dueAfterSeconds" in view.spec:
            times = view.timeline.times(view.lifetime[0], min(view.lifetime[1], int(now) + 1))
            oldest = next((planned for planned in times if view.outcome(planned) == "None"), 2**40)
            overdue = now - oldest - view.spec["dueAfterSeconds"]
            yield Sign("Late", overdue >= _SLACK, overdue >= 0)

    def _podless(self, view):
        """The unfinished Jobs that have been refused a pod, and have none that runs."""
        for one in view.active.values():
            job = one["state"] == "Running" and self._cluster.get(JOBS, Key(view.key.namespace, one["job"]))
            if job and uid_of(job) in self._cluster.pod_refusals and not self._evidence.runs[uid_of(job)].pods:
                yield job

    def _refusals(self, view):
        if refusal := self._evidence.refusals.get((SCHEDULED_JOBS, view.key)):
            patience = 15 * 60 if refusal.by_quota else 60
            yield Sign("Refused", self._has_lasted(patience, SCHEDULED_JOBS, view.body, refusal.since), True)
        for job in self._podless(view):
            run, age = self._evidence.runs[uid_of(job)], self._world.now() - parse_instant(job["status"]["startTime"])
            # Nothing tells the operator when a quota's refusal turns into another, so the first sets the patience.
            patience = 15 * 60 if uid_of(job) in self._cluster.met_quota else 60
            refused = run.open and not run.had_pods and age >= _FIRST_LOOK
            yield Sign("Refused", refused and self._has_lasted(patience, SCHEDULED_JOBS, view.body, uid_of(job)), True)

    def _failures(self, view, now):
        failures = self._evidence.failures[view.uid]
        newest = max((planned for planned in view.outcomes if planned <= now - _SLACK), default=None)
        overtaken = any(now - _SLACK < planned <= now for planned in view.outcomes)
        lumped = sum(now - recorded < 2 * DAY for _, recorded in failures.values()) > _EXACT_FAILURES
        for planned, (happened, recorded) in failures.items():
            if view.standing(planned) == "Failed":
                certain = (planned == newest and not overtaken) or now < happened + DAY - _SLACK
                yield Sign("Failed", certain, planned >= (newest or 0) or lumped or now < recorded + DAY + _SLACK)
        if (last := self._last_manual.get(view.uid)) and last["state"] == "Failed":
            left = parse_instant(last["finishedAt"]) + DAY - now
            again = any(one["trigger"] == "manual" for one in view.active.values())
            yield Sign("Failed", left > _SLACK and not again, left > -_SLACK)
        yield Sign(
            "Failed", False, any((one["trigger"], one["state"]) == ("manual", "Failed") for one in view.active.values())
        )

    def _blocked(self, view, surely_due, due, backfill=False):
        """The instances that certainly wait for a person, and those that possibly do."""
        if view.condition("Ready")["status"] != "True":
            return set(), set(due)
        certain, possible, above = set(), set(), {}
        for planned in due:
            rulings = self._world.oracle.rulings(view, planned, backfill)
            before = self._world.oracle.previous(view, planned)
            surely = bool(before) and view.standing(before) != "None"
            maybe = bool(before and possible)
            for dependency, ruling in rulings:
                surely |= ruling.stuck
                maybe |= ruling.word in ("Hold", "Cancelled")
                if ruling.awaited:
                    if (key := upstream_of(dependency)) not in above:
                        upstream, now = self._evidence.view(key), self._world.now()
                        above[key] = self._blocked(upstream, upstream.unstarted(now - _SLACK), upstream.unstarted(now))
                    enough = all if dependency["require"] == "Any" else any
                    surely |= len(above[key][1]) <= 200 and enough(time in above[key][0] for time in ruling.awaited)
                    maybe |= enough(time in above[key][1] for time in ruling.awaited)
            if surely and planned in surely_due and all(ruling.word in ("Start", "Wait") for _, ruling in rulings):
                certain.add(planned)
            if surely or maybe or (possible and view.spec["dependsOnPrevious"]):
                possible.add(planned)
        return certain, possible

    def _of_backfill(self, body):
        if not wholes.is_whole(body):
            yield from self._of_share(body)
        elif body["status"]["phase"] == "Pending":
            accepted = condition_of(body, "Accepted")
            seconds = 10 if accepted["reason"] == "RepairIncomplete" else 60
            yield Sign("Blocked", self._has_lasted(seconds, BACKFILLS, body, accepted["lastTransitionTime"]), True)
        else:
            for share in wholes.shares_of(self._cluster, body):
                yield from self._of_share(share) if "phase" in share["status"] else ()

    def _of_share(self, body):
        uid, now, view = uid_of(body), self._world.now(), self._evidence.view(wholes.job_of(body))
        spec = wholes.orders_for(self._cluster, self._cluster.get(BACKFILLS, key_of(body))) or {"suspend": True}
        if body["status"]["phase"] == "Pending":
            since = condition_of(body, "Accepted")["lastTransitionTime"]
            yield Sign("Blocked", self._has_lasted(10, BACKFILLS, body, since), True)
        if not (view and view.history):
            yield Sign("Failed", False, bool(self._failed_in[uid]))
            return
        unrepaired = any(view.outcome(planned) in ("Failed", "None", "Outside") for planned in self._failed_in[uid])
        yield Sign("Failed", any(theirs == uid for theirs, _ in self._unrepaired[view.uid]), unrepaired)
        if not view.owed.get(uid):
            return
        if spec["suspend"]:  # or held until its repair has been accepted
            yield Sign("Blocked", False, view.condition("Ready")["status"] != "True")
            return
        if deleting(view.body):  # it takes in no more changes, so its last word stands until it has gone
            yield Sign("Blocked", False, True)
            return
        yield Sign("Blocked", bool(view.condition("Stalled")), view.condition("Ready")["status"] != "True")
        if not spec["ignoreDependencies"]:
            occupied = {run[0] for run, one in view.active.items() if one["trigger"] != "manual"}
            due = sorted(planned for planned in view.owed[uid] if planned <= now)
            settled = {planned for planned in due if planned <= now - _SLACK} - occupied
            certain, possible = self._blocked(view, settled, due, backfill=True)
            # One that still gets on with other instances may keep quiet.
            busy = any(origin == digest(uid) for _, origin in view.active) or not self._evidence.may_create(view)
            if "pool" in view.spec:  # or that would, given a slot
                rulings = (self._world.oracle.rulings(view, planned, True) for planned in due)
                busy = busy or any(all(ruling.word == "Start" for _, ruling in each) for each in rulings)
            yield Sign("Blocked", bool(certain) and not busy, bool(possible))

    def _of_stream(self, body):
        key, status, now = key_of(body), body["status"], self._world.now()
        pod = "podName" in status and self._cluster.get(PODS, Key(key.namespace, status["podName"]))
        if body["spec"].get("suspend") and not pod and "runStartedAt" not in status and not status["oneOffRequested"]:
            return
        if blocked := condition_of(body, "Blocked"):
            lasted = now - parse_instant(blocked["lastTransitionTime"]) >= 60 + _SLACK
            yield Sign("Refused", not pod and lasted, not pod or "stopping" in status)
        if status.get("backoffSeconds"):
            yield Sign("Crashing", parse_instant(status["nextStartTime"]) > now + _SLACK, True)
        image = _image(body["spec"]["template"])
        crashes = [(now - time, theirs) for time, theirs in self._crashes[uid_of(body)] if now - time < HOUR + _SLACK]
        current = [age for age, theirs in crashes if theirs == image]
        replaced = pod and _image(pod) == image
        yield Sign(
            "Crashing", sum(age < HOUR - _SLACK for age in current) >= 3, len(current if replaced else crashes) >= 3
        )
        if pod and (ready := condition_of(pod, "Ready")).get("status") != "True":
            since = parse_instant(ready.get("lastTransitionTime", pod["metadata"]["creationTimestamp"]))
            self._look_in(5 * 60 + 2 * _SLACK, CONTINUOUS_JOBS, key)
            yield Sign("PodNotReady", now >= since + 5 * 60 + _SLACK, True)


def _failed_for(backfill_uid, planned, runs):
    wanted = digest(backfill_uid), planned, "Failed"
    return any((one.get("attempt"), parse_instant(one["plannedTime"]), one["state"]) == wanted for one in runs)


def _image(pod):
    return pod["spec"]["containers"][0]["image"]
