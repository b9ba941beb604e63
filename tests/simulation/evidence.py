"""What the cluster saw: every Job with its pods, and every version of the objects that decide about them."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import (
    ATTEMPT_ANNOTATION,
    PARAMETERS_ANNOTATION,
    PLANNED_TIME_ANNOTATION,
    POOL_LABEL,
    SCHEDULED_JOB_LABEL,
    TRIGGER_ANNOTATION,
    TRY_ANNOTATION,
    Key,
    digest,
)
from rondo.api.resources import BACKFILLS, CALENDARS, JOBS, PODS, POOLS, RUNS, SCHEDULED_JOBS, controller_of
from tests.simulation.cluster import (
    DENIED,
    USER,
    deleting,
    ended,
    exit_code_of,
    is_expired,
    is_taken,
    result_of,
    uid_of,
)
from tests.simulation.views import OWN, View, rule_on, upstream_of


class Violation(Exception):
    def __init__(self, invariant, message):
        super().__init__(f"{invariant}: {message}")
        self.invariant = invariant


@dataclass(eq=False)
class Run:
    """One Kubernetes Job."""

    name: str
    key: Key  # of its ScheduledJob
    owner: str
    planned: int
    origin: str | None
    number: int  # of its try
    trigger: str
    pool: Key | None
    created_at: int  # a resource version
    target: str | None = None  # its one parameter, if that is overridden
    open: bool = True  # it may yet create pods
    failed: int | None = None  # when
    ended_at: int | None = None  # the resource version at which it completed or failed
    succeeded: bool = False  # one of its pods did, and was not taken away before
    backoff_limit: int = 0
    evicted: bool = False  # its latest pod was taken away, and has ended since
    stopped_at_work: bool = False  # that pod had started
    evictions: int = 0  # of its instance, with its own
    is_free: bool = False  # its failure uses up no retry
    exit_codes: set = field(default_factory=set)
    given_up: bool = False  # by its podFailurePolicy
    retried: tuple | None = None  # once another try is to follow: the earliest and latest that it can have failed
    deleted_by_hand: bool = False
    recorded: int | None = None  # the resource version of the first status that knows of it
    made_again: bool = False  # before it was recorded, so that any record is of its namesake
    concluded_at: int | None = None  # the resource version of the first status with a verdict on it
    had_pods: bool = False
    pods: dict = field(default_factory=dict)  # the unended ones, and since when each has been pending
    longest_pending: float = 0

    @classmethod
    def of(cls, job, version):
        metadata, owner = job["metadata"], controller_of(job)
        annotations, pool = metadata["annotations"], metadata["labels"].get(POOL_LABEL)
        return cls(
            metadata["name"],
            Key(metadata["namespace"], owner["name"]),
            owner["uid"],
            parse_instant(annotations[PLANNED_TIME_ANNOTATION]),
            annotations.get(ATTEMPT_ANNOTATION),
            int(annotations.get(TRY_ANNOTATION, 1)),
            annotations[TRIGGER_ANNOTATION],
            pool and Key(metadata["namespace"], pool),
            version,
            json.loads(annotations.get(PARAMETERS_ANNOTATION, "{}")).get("TARGET"),
        )

    def __str__(self):
        return f"Job {self.name} ({self.trigger}, {format_instant(self.planned)}, try {self.number})"

    @property
    def id(self):
        return self.planned, self.origin

    @property
    def alive(self):
        return self.open or bool(self.pods)

    @property
    def never_known(self):
        """The operator cannot be blamed for a Job that a user deleted between its creation and its record."""
        return self.deleted_by_hand and (self.made_again or not self.recorded)

    def pending_seconds(self, now):
        return max([self.longest_pending, *(now - since for since in self.pods.values() if since)])


class Refusal(NamedTuple):
    """An unbroken row of passes in which a child could not be created."""

    since: float
    latest: float
    by_quota: bool


def _timing(job):
    return [job["spec"].get(field) for field in ("schedule", "timeZone", "period")]


class Evidence:
    def __init__(self, now, cluster):
        self.now = now
        self._cluster = cluster
        self.refusals = {}  # by the kind and key of the owner
        self.failures = defaultdict(dict)  # by owner and planned time: the earliest and latest that it can have failed
        self.runs = {}
        self.runs_of = defaultdict(list)  # by owner and planned time
        self.backfills = {}  # by the attempt that its Jobs carry
        self.failure_times = set()  # when an instance or a Job failed
        self.stale_until = set()  # when stale instances stop being trouble
        self.timing_saved = {}  # by job: when its schedule, zone or period was last written
        self._alive = []
        self._versions = defaultdict(lambda: [(0, None)])

    def versions(self, resource, key, since):
        """Each state that an object has been in from that resource version on, newest first."""
        for version, state in reversed(self._versions[resource, key]):
            yield state
            if version <= since:
                return

    def view(self, key):
        return self._versions[SCHEDULED_JOBS, key][-1][1]

    def alive(self, owner):
        self._alive = [run for run in self._alive if run.alive]
        return [run for run in self._alive if run.owner == owner]

    def in_pool(self, pool):
        return [run for run in self._alive if run.alive and run.pool == pool]

    def left_running(self, view):
        """The Jobs of deleted jobs of this name that may yet create pods, or have some."""
        return [run for run in self._alive if run.alive and run.key == view.key and run.owner != view.uid]

    def has_predecessor(self, view):
        jobs = self._cluster.list(JOBS, view.key.namespace, f"{SCHEDULED_JOB_LABEL}={view.key.name}").items
        unfinished = any(controller_of(job)["uid"] != view.uid and not result_of(job) for job in jobs)
        return unfinished or bool(self.left_running(view))

    def may_create(self, view):
        """False beside what a deleted job has left running, and for the minute in which a refusal is tried again."""
        refusal = self.refusals.get((SCHEDULED_JOBS, view.key))
        return not (self.has_predecessor(view) or (refusal and self.now() < refusal.latest + 61))

    def note_pass(self, item, refusal):
        """`refusal` is the error that a pass met when it created a child, if it still came to its end."""
        was = self.refusals.pop(item, None)
        if refusal:
            by_quota = "quota" in str(refusal)
            since = was.since if was and was.by_quota == by_quota else self.now()
            self.refusals[item] = Refusal(since, self.now(), by_quota)

    def denied(self, run):
        """Whether its pods are refused for a cause that will not pass."""
        return any(
            self.runs.get(uid) is run for uid, message in self._cluster.pod_refusals.items() if message == DENIED
        )

    def rulings(self, view, planned, since, backfill):
        """For each dependency, all that it can have said about an instance from that resource version on."""
        return [
            {
                rule_on(view, planned, dependency, upstream, backfill).word
                for upstream in self.versions(SCHEDULED_JOBS, upstream_of(dependency), since)
            }
            for dependency in view.spec["dependsOn"]
        ]

    def released(self, view, planned, since, backfill=False):
        return all("Start" in words for words in self.rulings(view, planned, since, backfill))

    def forget_before(self, version):
        for versions in self._versions.values():
            while len(versions) > 1 and versions[1][0] <= version:
                del versions[0]

    def note(self, write):
        body = write.new or write.old
        if write.resource == SCHEDULED_JOBS:
            self._versions[write.resource, write.key].append((write.version, write.new and View(body)))
            if not write.old or _timing(write.old) != _timing(body):
                self.timing_saved[uid_of(body)] = int(self.now())
            self._note_own_reruns(write, body)
            failed = (one for one in body["status"].get("recent", ()) if one["state"] == "Failed")
            self.failure_times.update(parse_instant(one["finishedAt"]) for one in failed)
        elif write.resource == BACKFILLS:
            self._versions[write.resource, write.key].append((write.version, write.new))
            self.backfills[digest(uid_of(body))] = body
        elif write.resource == RUNS and "staleUntil" in body["status"]:
            self.stale_until.add(parse_instant(body["status"]["staleUntil"]))
        elif write.resource in (POOLS, CALENDARS):
            self._versions[write.resource, write.key].append((write.version, write.new))
        elif write.resource == JOBS and controller_of(body)["kind"] == SCHEDULED_JOBS.kind:
            self._note_job(write, body)
        elif write.resource == PODS and (run := self.runs.get(controller_of(body)["uid"])):
            self._note_pod(write, body, run)

    def _note_own_reruns(self, write, job):
        """They are judged as a Backfill of the stale instances would be, which is suspended with its job."""
        for uid in (one["uid"] for one in job["status"].get("backfills", ()) if one["uid"].startswith(OWN)):
            spec = {"from": format_instant(0), "to": format_instant(2**33), "reprocess": "Stale", "maxConcurrent": 1}
            spec |= {"ignoreDependencies": False, "suspend": job["spec"].get("suspend", False)}
            body = {"metadata": {"namespace": write.key.namespace, "name": uid, "uid": uid}, "spec": spec}
            self._versions[BACKFILLS, write.key._replace(name=uid)].append((write.version, body))
            self.backfills[digest(uid)] = body
        if "reportedUntil" in job["status"].get("stale", {}):
            self.stale_until.add(parse_instant(job["status"]["stale"]["reportedUntil"]))

    def _note_job(self, write, job):
        if write.old is None:
            run = self.runs[uid_of(job)] = Run.of(job, write.version)
            for earlier in self.runs_of[run.owner, run.planned]:
                earlier.made_again |= earlier.name == run.name and earlier.never_known
            self.runs_of[run.owner, run.planned].append(run)
            self._alive.append(run)
            run.backoff_limit = job["spec"].get("backoffLimit")
        run = self.runs[uid_of(job)]
        run.open = write.new is not None and not (deleting(job) or result_of(job) or is_expired(job))
        if result_of(job) == "Failed":
            run.failed = parse_instant(job["status"]["conditions"][0]["lastTransitionTime"])
            run.given_up = job["status"]["conditions"][0].get("reason") == "PodFailurePolicy"
            self.failure_times.add(run.failed)
        if result_of(job) and write.new:
            run.ended_at = run.ended_at or write.version
        run.deleted_by_hand |= write.by == USER

    def _note_pod(self, write, pod, run):
        phase = pod["status"]["phase"]
        run.longest_pending = run.pending_seconds(self.now())
        if write.old is None:
            run.pods[write.key], run.had_pods, run.evicted = self.now(), True, False
        elif ended(write.old):
            return
        elif ended(pod):
            run.evicted, run.stopped_at_work = is_taken(pod), run.pods.pop(write.key) is None
            if not run.evicted:
                run.succeeded |= phase == "Succeeded"
                run.exit_codes.add(exit_code_of(pod))
        elif phase == "Running":
            run.pods[write.key] = None
