"""A ScheduledJob on paper: applies each decision to plain dicts, the way the reconciler applies it to a cluster."""

import json
from dataclasses import replace

from rondo.api.backfill import Backfill
from rondo.api.base import format_instant, parse_instant
from rondo.api.conditions import find_condition
from rondo.api.names import (
    DETAILS_ANNOTATION,
    HELD_ANNOTATION,
    PLANNED_TIME_ANNOTATION,
    REQUEST_ANNOTATION,
    RUN_NOW_ANNOTATION,
    RUN_NOW_DETAILS_ANNOTATION,
    Key,
)
from rondo.api.scheduledjob_status import Request
from rondo.history.outcomes import Outcome
from rondo.history.record import actions_in, runs_in
from rondo.kinds.scheduledjob.decide import decide
from rondo.kinds.scheduledjob.dependencies.upstreams import Upstream
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from rondo.kinds.scheduledjob.snapshot import Snapshot
from rondo.workloads.instances.children import Children

TEMPLATE = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox"}]}}}}


def at(text):
    """A UTC time. "02:00" lies on Tuesday 2026-03-03, and "03-05 02:00" in that year."""
    if len(text) <= 8:
        text = f"03-03 {text}"
    if text[2] == "-":
        text = f"2026-{text}"
    return parse_instant(text + "Z")


def short(instant):
    return format_instant(instant)[5:16].replace("T", " ").removeprefix("03-03 ")


class Paper:
    def __init__(
        self, schedule, *, name="job", namespace="default", created="00:00", on=None, uid=None, source=None, **spec
    ):
        """`on` is the upstream, or a pair of it and the further fields of the dependency."""
        self.upstreams = []
        if on:
            upstream, fields = on if isinstance(on, tuple) else (on, {})
            self.upstreams = [upstream]
            spec["dependsOn"] = [{"name": upstream.key.name, "namespace": upstream.key.namespace, **fields}]
        self.key = Key(namespace, name)
        self.now = at(created)
        self.metadata = {
            "name": name,
            "namespace": namespace,
            "uid": uid or f"uid-{name}",
            "generation": 1,
            "resourceVersion": "1",
            "creationTimestamp": format_instant(self.now),
            "annotations": {},
        }
        self.spec = {"schedule": schedule, "jobTemplate": TEMPLATE, **spec}
        self.source = source
        self.stored = {}
        self.jobs, self.pods, self.backfills = [], [], []
        self.started, self.stopped, self.events, self.asked = [], [], [], []
        self.answers, self.continuous = {}, frozenset()
        self.memory, self.two_step_start = {}, False
        self.writes = self.passes = 0
        self.settle()

    @property
    def body(self):
        return {"metadata": self.metadata, "spec": self.spec, "status": self.stored}

    @property
    def status(self):
        return read_job(self.body).status

    def condition(self, type_):
        return find_condition(self.status.conditions, type_)

    def outcome(self, time):
        return Outcome(History.of(read_job(self.body)).standings([at(time)])[0])

    def snapshot(self, refusal):
        job = read_job(self.body)
        return Snapshot(
            job,
            Children(job.metadata, self.jobs, self.pods),
            {upstream.key: Upstream.of(upstream.body) for upstream in self.upstreams},
            backfills=self.backfills,
            refusal=refusal,
            memory=self.memory,
            continuous=self.continuous,
            source=self.source and read_job(self.source.body),
            two_step_start=self.two_step_start,
        )

    def decide(self, refusal=None):
        snapshot = self.snapshot(refusal)
        while (decision := decide(snapshot, self.now)).questions:
            self.asked += decision.questions
            answers = {question: self.answers.get(question.topic) for question in decision.questions}
            snapshot = replace(snapshot, answers={**snapshot.answers, **answers})
        return decision

    def step(self, *, crash_before_status=False, refusal=None):
        decision = self.decide(refusal)
        self.passes += 1
        for child in decision.resumes:
            child.body["spec"]["suspend"] = False
            del child.body["metadata"]["annotations"][HELD_ANNOTATION]
        for start in decision.starts:
            assert all(job["metadata"]["name"] != start.body["metadata"]["name"] for job in self.jobs)
            made = {"uid": start.body["metadata"]["name"], "creationTimestamp": format_instant(int(self.now))}
            self.jobs.append({"metadata": start.body["metadata"] | made, "spec": start.body["spec"], "status": {}})
            self.started.append(_planned(start.body))
        if crash_before_status:
            self.memory = {}
            return decision
        if decision.status != self.status:
            self.writes += 1
            self.stored = decision.status.to_json()
            self.metadata["resourceVersion"] = str(self.writes + 1)
        self.memory = decision.memory
        self.events += decision.events
        for child in decision.stops:
            child.body["metadata"]["deletionTimestamp"] = format_instant(int(self.now))
            self.stopped.append(_planned(child.body))
        self.jobs = [job for job in self.jobs if not any(job is child.body for child in decision.deletes)]
        return decision

    def settle(self, time=None):
        """Pass after pass until nothing is due. Returns the planned times that started."""
        self.now = self.now if time is None else at(time)
        before = len(self.started)
        for _ in range(2000):
            self.wake_at = self.step().wake_at
            if self.wake_at is None or self.wake_at > self.now:
                return self.started[before:]
        raise AssertionError("it never comes to rest")

    def job(self, time):
        return [job for job in self.jobs if _planned(job) == time][-1]

    def unfinished(self):
        return [_planned(job) for job in self.jobs if not job["status"]]

    def finish(self, *times, ok=True):
        for time in times:
            ending = {"type": "Complete" if ok else "Failed", "status": "True"}
            self.job(time)["status"]["conditions"] = [ending | {"lastTransitionTime": format_instant(int(self.now))}]
        return self.settle()

    def exit(self, time, code, reason="BackoffLimitExceeded", settle=True):
        """The newest Job of that time fails, with a pod whose container has exited so."""
        ending = {"type": "Failed", "status": "True", "reason": reason}
        self.job(time)["status"]["conditions"] = [ending | {"lastTransitionTime": format_instant(int(self.now))}]
        container = {"name": "main", "state": {"terminated": {"exitCode": code}}}
        self.add_pod(time, {"phase": "Failed", "containerStatuses": [container]}, settle=False)
        return self.settle() if settle else None

    def variables(self, time):
        container = self.job(time)["spec"]["template"]["spec"]["containers"][0]
        return {entry["name"]: entry["value"] for entry in container["env"]}

    @property
    def runs(self):
        return runs_in(self.status.record)

    @property
    def actions(self):
        return actions_in(self.status.record)

    def drain(self, time=None, failing=()):
        """Finish every Job that starts, until none does."""
        before = len(self.started)
        self.settle(time)
        while running := [instance for instance in self.status.active if instance.state == "Running"]:
            planned = short(running[0].planned_time)
            self.finish(planned, ok=planned not in failing)
        return self.started[before:]

    def remove(self, time):
        self.jobs.remove(self.job(time))
        return self.settle()

    def edit(self, **spec):
        self.spec = {name: value for name, value in (self.spec | spec).items() if value is not None}
        self.metadata["generation"] += 1
        return self.settle()

    def run_now(self, value, **details):
        if details:
            self.metadata["annotations"][RUN_NOW_DETAILS_ANNOTATION] = json.dumps({"id": value, **details})
        self.metadata["annotations"][RUN_NOW_ANNOTATION] = value
        return self.settle()

    def request(self, action, time, **fields):
        request = Request(id=f"r{self.writes}", action=action, planned_time=at(time), **fields)
        self.metadata["annotations"][REQUEST_ANNOTATION] = request.model_dump_json(by_alias=True)
        self.settle()
        return self.status.requests[0]

    def backfill(self, start, end, name="fill", details=None, **spec):
        metadata = {"name": name, "uid": f"uid-{name}", "creationTimestamp": int(self.now)}
        metadata["annotations"] = {DETAILS_ANNOTATION: json.dumps(details)} if details else {}
        spec = {"scheduledJob": self.key.name, "from": at(start), "to": at(end), **spec}
        self.backfills.append(Backfill.model_validate({"metadata": metadata, "spec": spec}))
        return self.settle()

    def add_pod(self, time, status, settle=True, **spec):
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": self.job(time)["metadata"]["name"], "uid": "u"}
        metadata = {
            "name": "pod",
            "creationTimestamp": format_instant(int(self.now)),
            "annotations": self.job(time)["metadata"]["annotations"],
            "ownerReferences": [owner | {"controller": True}],
        }
        self.pods.append({"metadata": metadata, "spec": spec, "status": status})
        if settle:
            self.settle()
        return self.pods[-1]

    def reasons(self):
        return [event.reason for event in self.events]


def _planned(job):
    return short(parse_instant(job["metadata"]["annotations"][PLANNED_TIME_ANNOTATION]))
