"""Judges a Notifier by what its Jobs are given: each event is in one notice, which is sent until it arrives."""

import json
import re
from collections import Counter, defaultdict

from rondo.api.base import parse_instant
from rondo.api.names import NOTICE_ANNOTATION, NOTIFIER_LABEL
from rondo.api.resources import JOBS, NOTIFIERS, SCHEDULED_JOBS
from tests.simulation.cluster import USER, deleting, result_of, uid_of
from tests.simulation.evidence import Violation
from tests.simulation.late_creates import is_held

_COUNTED = ("Failed", "Succeeded")
_TROUBLE = ("Failed", "Late", "Unhealthy")
_MOST_DELIVERIES = 10
_DAY, _LONGEST_DELAY, _SETTLING = 86400, 900, 10


def is_delivery(body):
    return NOTIFIER_LABEL in body["metadata"].get("labels", {})


class Notices:
    """There is at most one Notifier. It selects every job of its namespace, from the start."""

    def __init__(self, world, evidence):
        self._world, self._cluster, self._evidence = world, world.cluster, evidence
        self._happened = defaultdict(Counter)  # by job name, and by UID
        self._owed = defaultdict(dict)  # by job name and UID: what had happened when the operator was last at rest
        self._unwell_since, self._troubled_at = {}, {}  # by job name; the second is of its last notice of trouble
        self._erased = set()  # the names of the Jobs that a user has deleted
        self._tries = defaultdict(dict)  # by notice, and the name of each Job: how and when it ended, or None
        self._still_since = 0  # no job has changed, and no leader
        self._leader = None
        self._told = defaultdict(Counter)  # by job name
        self._last_told = {}
        self._made = defaultdict(list)  # by the name of a Job: the UIDs that have had it
        self._recorded = set()  # the notices and tries that the Notifier has known to have a Job
        self._excused = set()  # the Jobs that a user deleted before they were on record

    def note(self, write, old):
        """`old` is the View of a ScheduledJob before the write."""
        body = write.new or write.old
        if write.resource == SCHEDULED_JOBS and old and write.new:
            ends = Counter(
                one["state"] for one in self._evidence.view(write.key).ended_since(old) if "retried" not in one
            )
            self._happened[write.key] += ends
            self._happened[old.uid] += ends
            if (self._evidence.view(write.key).condition("Healthy") or {}).get("status") == "False":
                self._unwell_since.setdefault(write.key, self._world.now())
            else:
                self._unwell_since.pop(write.key, None)
        elif write.resource == NOTIFIERS:
            outbox = body["status"].get("outbox", ())
            self._recorded |= {(one["id"], one["failedTries"]) for one in outbox if one["started"]}
        elif write.resource == JOBS and is_delivery(body):
            notice, name = body["metadata"]["annotations"][NOTICE_ANNOTATION], write.key.name
            tries = self._tries[notice]
            tries.setdefault(name, None)
            unrecorded = (notice, list(tries).index(name)) not in self._recorded
            if write.by == USER and unrecorded:
                self._excused.add(uid_of(body))
            if write.by == USER and (write.new is None or deleting(body)):
                self._erased.add(name)
            if result_of(body) and (tries[name] is None or result_of(body) == "Complete"):
                tries[name] = result_of(body), self._world.now()
        if write.resource == SCHEDULED_JOBS:
            self._still_since = self._world.now()

    def check_status(self, write):
        """Call for each status that the operator gives the Notifier."""
        before = {one["id"]: one for one in write.old["status"].get("outbox", ())}
        status, now = write.new["status"], self._world.now()
        outbox = {one["id"]: one for one in status.get("outbox", ())}
        for one in outbox.values():
            key, was = write.key._replace(name=one["job"]), before.get(one["id"])
            if was is None and one["kind"] == "ScheduledJob" and one["event"] in _TROUBLE:
                self._troubled_at[key] = now
            if was is None and one["kind"] == "ScheduledJob" and "recovered" in one["title"]:
                self._check_recovery(key)
            if was and one["failedTries"] > was["failedTries"]:
                self._world.figures["notices sent again"] += 1
                if parse_instant(one["nextTryTime"]) > now + (_LONGEST_DELAY if was["failedTries"] else 60):
                    raise Violation("notices", f"{one['title']!r} is not sent again until {one['nextTryTime']}")
        for one in (one for notice, one in before.items() if notice not in outbox):
            ends = [end for end in self._tries[one["id"]].values() if end]
            if all(result != "Complete" for result, _ in ends) and now < parse_instant(one["time"]) + _DAY:
                raise Violation("notices", f"{one['title']!r} has not arrived, and is no longer sent")
        is_healthy = any((one["type"], one["status"]) == ("Healthy", "True") for one in status["conditions"])
        if is_healthy and any(one["failedTries"] for one in outbox.values()):
            raise Violation("notices", "the Notifier is healthy, although a notice has failed and not arrived")

    def _check_recovery(self, key):
        if self._unwell_since.get(key, self._world.now()) < self._troubled_at.get(key, 0):
            raise Violation("notices", f"a title says that {key} has recovered, and it has not been healthy since")

    def check_job(self, write):
        """Call for each of the Notifier's Jobs as it is created."""
        variables = write.new["spec"]["template"]["spec"]["containers"][0]["env"]
        event = json.loads(next(one["value"] for one in variables if one["name"] == "RONDO_NOTICE"))
        earlier, notice, tries = self._made[write.key.name], event["data"], self._tries[event["id"]]
        earlier.append(uid_of(write.new))
        if len(set(earlier) - self._excused) > 1:
            raise Violation("notices", f"{notice['title']!r} got a second Job for one try")
        if len(earlier) > 1:
            self._world.figures["notices that a deletion repeated"] += 1
            return
        if len([job for job in self._deliveries() if uid_of(job) not in self._excused]) > _MOST_DELIVERIES:
            raise Violation("notices", f"more than {_MOST_DELIVERIES} deliveries are under way")
        if previous := list(tries)[-2:-1]:
            if previous[0] not in self._erased and (tries[previous[0]] or ("",))[0] != "Failed":
                raise Violation("notices", f"{notice['title']!r} is sent again, although its Job has not failed")
            return
        self._world.figures["notices"] += 1
        if notice["kind"] == "ScheduledJob":
            self._take_in(write.key._replace(name=notice["job"]), notice)

    def check_at_rest(self):
        now = self._world.now()
        if self._leader is not self._world.leader:
            self._leader, self._still_since = self._world.leader, now
        for key, notifier in self._cluster.objects[NOTIFIERS].items():
            status, jobs = (
                notifier["status"],
                [job for job in self._cluster.objects[SCHEDULED_JOBS] if job[0] == key[0]],
            )
            views = {job: self._evidence.view(job) for job in jobs}
            for job, view in views.items():
                self._owed[job][view.uid] = self._happened[view.uid].copy()
            if not any((one["type"], one["status"]) == ("Ready", "True") for one in status["conditions"]):
                continue
            due = [parse_instant(one["nextTryTime"]) for one in status["outbox"] if "nextTryTime" in one]
            if len(status["outbox"]) - len(due) < _MOST_DELIVERIES and any(time < now - 1 for time in due):
                raise Violation("notices", f"Notifier {key} does not send a failed notice again: {status}")
            is_settled = not (status["outbox"] or status["waitingCount"]) and now > self._still_since + _SETTLING + 1
            if is_settled and "Unhealthy" in notifier["spec"]["events"]:
                self._check_blocked(views)

    def _check_blocked(self, views):
        """Of the jobs behind an upstream that has no notice of its own for that, one must have been told."""
        blocked = {job: view.status["blocked"] for job, view in views.items() if "blocked" in view.status}
        upstreams = {job: one["waitingFor"][0]["job"] for job, one in blocked.items() if one.get("waitingFor")}
        for job, upstream in upstreams.items():
            is_quiet = blocked[job]["reason"] in ("UpstreamMissing", "UpstreamUnknown")
            if is_quiet and views[job].condition("Healthy")["reason"] == "Blocked":
                self._world.figures["blocked jobs that had to be told"] += 1
                if not any(self._told[other]["Unhealthy"] for other in upstreams if upstreams[other] == upstream):
                    raise Violation("notices", f"{job} is blocked behind {upstream}, and nobody was told")

    def _take_in(self, key, notice):
        _, grouped, counts = notice["message"].partition("This notice stands for")
        events = {topic: int(count) for count, topic in re.findall(r"(\d+) ([A-Z]\w+)", counts)}
        self._told[key].update(events if grouped else [notice["event"]])
        for topic in _COUNTED:
            if (told := self._told[key][topic]) > self._happened[key][topic]:
                raise Violation("notices", f"{key} is told of as {topic} {told} times, more often than it happened")
        if notice["event"] == "Recovered" and self._last_told.get(key) not in _TROUBLE:
            raise Violation("notices", f"{key} has Recovered with no notice of trouble before it")
        if notice["event"] != "Succeeded":
            self._last_told[key] = notice["event"]

    def _deliveries(self):
        jobs = self._cluster.objects[JOBS].values()
        return [job for job in jobs if is_delivery(job) and not (result_of(job) or deleting(job) or is_held(JOBS, job))]

    def check_at_the_end(self):
        for key, notifier in self._cluster.objects[NOTIFIERS].items():
            if notifier["status"]["outbox"] or notifier["status"]["waitingCount"] or self._deliveries():
                raise Violation("notices", f"Notifier {key} has not delivered all: {notifier['status']}")
            # A deleted job is owed its notices too, unless no operator got to look at it again.
            for job, lives in self._owed.items():
                for topic in set(_COUNTED).intersection(notifier["spec"]["events"]):
                    if (happened := sum(life[topic] for life in lives.values())) > self._told[job][topic]:
                        raise Violation("notices", f"{job} has {topic} {happened} times, and not all were told")
