"""Holds the pods' own record against what was expected, and the statuses against that record."""

import json
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from itertools import combinations
from types import MappingProxyType
from typing import NamedTuple

from tests.chaos.pods import DAY, SLOTS
from tests.chaos.working_days import PIPELINE
from tests.chaos.workload import STREAM
from tests.e2e.support import rfc3339

_OUTCOMES = {"end": "SUCCEEDED", "fail": "FAILED", "evicted": "EVICTED"}
SAME_JOB = "same Job"
"""One Job ran its program twice, which Kubernetes may do by itself. A second Job is Rondo's doing, and is "twice"."""


class Line(NamedTuple):
    what: str  # start, end, fail or evicted
    job: str
    planned: int | None
    pod: str
    at: int
    try_number: int = 1
    job_uid: str | None = None

    @classmethod
    def parse(cls, text):
        what, job, planned, pod, *rest = text.split()
        return cls(
            what,
            job,
            None if planned == "-" else int(datetime.fromisoformat(planned).timestamp()),
            pod,
            *map(int, rest[:2]),
            *rest[2:],
        )

    @property
    def holder(self):
        """What counts against a limit: the Job, however many pods it has, or else the pod."""
        return self.job_uid or self.pod


def parse_notice(text):
    """The CloudEvent, with the UID of the Job that delivered it."""
    job_uid, event = text.split(" ", 1)
    return json.loads(event) | {"jobUid": job_uid}


class Claims(NamedTuple):
    """What the statuses say once all is over."""

    outcomes: dict[tuple[str, int], str]
    unfinished: dict[str, int]
    backfill: dict
    stream: dict
    pipeline_runs: Mapping[int, str] = MappingProxyType({})
    """The state of each run that the Pipeline lists."""


class Violation(NamedTuple):
    promise: str
    detail: str


def check(expected, lines, claims, notices, upgraded_at=0):
    """`notices` are the CloudEvents that the Notifier's pods were given.

    The lines before `upgraded_at` may be those of a release that had no limit on a Pipeline's runs.
    """
    return [
        *_exactly_once(expected, lines),
        *_on_working_days(expected, lines),
        *_in_order(expected, lines),
        *_within_limits({name: job.limit for name, job in expected.items()} | {STREAM: 1}, lines),
        *_one_run_at_a_time(expected, lines, upgraded_at),
        *_tries_in_turn(expected, lines),
        *_within_the_pool(expected, lines),
        *_told_once(lines, notices),
        *_instances_agree(expected, lines, claims),
        *_pipeline_agrees(expected, lines, claims.pipeline_runs),
        *_stream_agrees(lines, claims.stream),
    ]


def _exactly_once(expected, lines):
    wanted = [
        (name, planned, number + 1)
        for name, job in expected.items()
        for planned in job.instances
        for number in range(job.tries.get(planned, 1))
    ]
    pods, ended = {}, {(line.job, line.planned, line.try_number) for line in lines if line.what != "start"}
    for line in lines:
        if line.what == "start" and line.job != STREAM:
            pods.setdefault((line.job, line.planned, line.try_number), []).append(line)
    for instance in wanted:
        if instance not in ended:
            yield Violation("lost", f"{_name(*instance)} never {'ended' if instance in pods else 'started'}")
    for instance, starts in pods.items():
        jobs = {}
        for line in starts:
            jobs.setdefault(line.holder, []).append(f"{line.pod} at {rfc3339(line.at)}")
        if len(jobs) > 1:
            each = "; ".join(f"Job {uid} with {', '.join(names)}" for uid, names in jobs.items())
            yield Violation("twice", f"{_name(*instance)} was given {len(jobs)} Jobs: {each}")
        for uid, names in jobs.items():
            if len(names) > 1:
                yield Violation(SAME_JOB, f"{_name(*instance)} ran in {', '.join(names)}, all under the one Job {uid}")
    for instance in sorted(pods.keys() - wanted):
        yield Violation("unasked", f"{_name(*instance)} is no instance, but ran")


def is_by_kubernetes(violation, events):
    """Whether the Job controller got no answer to its request for a pod of that Job, and so asked for a second."""
    return violation.promise == SAME_JOB and any(
        event["reason"] == "FailedCreate"
        and event["message"].startswith('Error creating: Post "')
        and violation.detail.endswith(event["involvedObject"]["uid"])
        for event in events
    )


def _on_working_days(expected, lines):
    for line in (line for line in lines if line.what == "start" and line.job in expected):
        if line.planned - line.planned % DAY in expected[line.job].closed_days:
            yield Violation("closed", f"{_name(line.job, line.planned)} ran, but its Calendar has that day closed")


def _in_order(expected, lines):
    succeeded = set()
    for line in lines:
        if line.what == "end":
            succeeded.add((line.job, line.planned))
        elif line.what == "start" and line.job in expected:
            me = _name(line.job, line.planned)
            if line.at < line.planned:
                yield Violation("early", f"{me} started at {rfc3339(line.at)}")
            for upstream in expected[line.job].instances.get(line.planned, ()):
                if upstream not in succeeded:
                    yield Violation("early", f"{me} started before {_name(*upstream)} had succeeded")


def _within_limits(limits, lines):
    for job, limit in limits.items():
        for at, pods in _crowds([line for line in lines if line.job == job], limit):
            yield Violation("limit", f"{job} may run {limit} at a time, but ran {pods} at {at}")


def _crowds(lines, limit):
    """The time and the running pods, at each start that exceeds the limit."""
    running = {}
    for line in lines:
        if line.what == "start":
            running[line.pod] = line.holder
            if len(set(running.values())) > limit:
                yield rfc3339(line.at), sorted(running)
        else:
            running.pop(line.pod, None)


def _one_run_at_a_time(expected, lines, since):
    """A run is under way from its first line to its last, since it keeps its turn through retries and approvals."""
    first, last = {}, {}
    for index, line in enumerate(lines):
        if line.job.startswith(f"{PIPELINE}-") and line.planned in expected[line.job].instances:
            first.setdefault(line.planned, index)
            last[line.planned] = index
    runs = [planned for planned, index in first.items() if index >= since]
    for earlier, later in combinations(runs, 2):
        if first[later] < last[earlier]:
            yield Violation("runs", f"{_name(PIPELINE, later)} began while that of {rfc3339(earlier)} was under way")


def _tries_in_turn(expected, lines):
    failed_at = {}
    for line in (line for line in lines if line.job in expected):
        if line.what in ("fail", "evicted"):
            failed_at[line.job, line.planned, line.try_number] = line.at
        elif line.what == "start" and line.try_number > 1:
            me, before = _name(line.job, line.planned, line.try_number), (line.job, line.planned, line.try_number - 1)
            if before not in failed_at:
                yield Violation("try", f"{me} started before the try before it had failed")
            elif (waited := line.at - failed_at[before]) < expected[line.job].delay:
                yield Violation("try", f"{me} started after {waited} s of its {expected[line.job].delay} s delay")


def _within_the_pool(expected, lines):
    for at, pods in _crowds([line for line in lines if line.job in expected and expected[line.job].is_pooled], SLOTS):
        yield Violation("pool", f"the pool has {SLOTS} slots, but ran {pods} at {at}")


def _told_once(lines, notices):
    deliveries = Counter((notice["id"], notice["jobUid"]) for notice in notices)
    for (notice_id, uid), count in deliveries.items():
        if count > 1:
            yield Violation(SAME_JOB, f"notice {notice_id} was delivered {count} times by the one Job {uid}")
    for notice_id, count in Counter(notice_id for notice_id, _ in deliveries).items():
        if count > 1:
            yield Violation("notice", f"notice {notice_id} was delivered by {count} Jobs")
    failed = Counter(job for (job, _), outcome in _outcomes(lines).items() if outcome == "FAILED")
    told = Counter()
    for data in {notice["id"]: notice["data"] for notice in notices}.values():
        told[data["job"]] += data["count"]
    if told != failed:
        yield Violation("notice", f"the failed instances are {dict(failed)}, but the notices tell of {dict(told)}")


def _outcomes(lines):
    """Of each instance, how its last try ended."""
    return {(line.job, line.planned): _OUTCOMES[line.what] for line in lines if line.what != "start"}


def _instances_agree(expected, lines, claims):
    seen = _outcomes(lines)
    for name, job in expected.items():
        for planned in job.instances:
            claimed, real = claims.outcomes[name, planned], seen.get((name, planned), "NONE")
            if claimed != real:
                yield Violation("status", f"{_name(name, planned)} is on record as {claimed}, but its pod says {real}")
        if claims.unfinished[name]:
            yield Violation("status", f"{name} still counts {claims.unfinished[name]} unfinished instances")
    tally = Counter(outcome for (job, _), outcome in seen.items() if job == "archive")
    real = {"phase": "Complete", "total": tally.total(), "succeeded": tally["SUCCEEDED"], "failed": tally["FAILED"]}
    if (claimed := {field: claims.backfill.get(field) for field in real}) != real:
        yield Violation("status", f"the Backfill says {claimed}, but its pods say {real}")


def _pipeline_agrees(expected, lines, runs):
    seen = _outcomes(lines)
    tasks = [name for name in expected if name.startswith(f"{PIPELINE}-")]
    times = {planned for name in tasks for planned in expected[name].instances}
    if times and max(times) not in runs:
        yield Violation("status", f"the Pipeline does not list its last run, {rfc3339(max(times))}")
    for planned, state in runs.items():
        real = [seen.get((name, planned), "NONE") for name in tasks]
        if planned not in times or (state == "Succeeded") != (set(real) == {"SUCCEEDED"}):
            yield Violation("status", f"{_name(PIPELINE, planned)} is on record as {state}, but its pods say {real}")


def _stream_agrees(lines, status):
    starts = Counter(line.pod for line in lines if line.job == STREAM and line.what == "start")
    ended = {line.pod for line in lines if line.job == STREAM and line.what == "end"}
    for pod in (pod for pod, count in starts.items() if count > 1):
        yield Violation("twice", f"pod {pod} of the ContinuousJob ran {starts[pod]} times")
    # A pod may be deleted before it has run, so there can be more runs than pods that wrote.
    if status["run"] < len(starts):
        yield Violation("status", f"the ContinuousJob counts {status['run']} runs, but {len(starts)} pods ran")
    if status["phase"] != "Suspended" or starts.keys() - ended:
        yield Violation("status", f"the suspended ContinuousJob is {status['phase']}, with {starts.keys() - ended}")
    for run in status["recentRuns"]:
        if run["outcome"] == "Failed" or (run["outcome"] == "Succeeded" and run["podName"] not in ended):
            yield Violation("status", f"pod {run['podName']} is on record as {run['outcome']}, which it does not say")


def _name(job, planned, try_number=1):
    return f"{job} {rfc3339(planned)}" + (f" (try {try_number})" if try_number > 1 else "")
