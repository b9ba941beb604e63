"""Holds the pods' own record against what was expected, and the statuses against that record."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from tests.chaos.workload import STREAM
from tests.e2e.support import rfc3339

_OUTCOMES = {"end": "SUCCEEDED", "fail": "FAILED"}


class Line(NamedTuple):
    what: str  # start, end or fail
    job: str
    planned: int | None
    pod: str
    at: int

    @classmethod
    def parse(cls, text):
        what, job, planned, pod, at = text.split()
        return cls(
            what, job, None if planned == "-" else int(datetime.fromisoformat(planned).timestamp()), pod, int(at)
        )


class Claims(NamedTuple):
    """What the statuses say once all is over."""

    outcomes: dict[tuple[str, int], str]
    unfinished: dict[str, int]
    backfill: dict
    stream: dict


class Violation(NamedTuple):
    promise: str
    detail: str


def check(expected, lines, claims):
    return [
        *_exactly_once(expected, lines),
        *_in_order(expected, lines),
        *_within_limits({name: job.limit for name, job in expected.items()} | {STREAM: 1}, lines),
        *_instances_agree(expected, lines, claims),
        *_stream_agrees(lines, claims.stream),
    ]


def _exactly_once(expected, lines):
    wanted = [(name, planned) for name, job in expected.items() for planned in job.instances]
    pods, ended = {}, {(line.job, line.planned) for line in lines if line.what != "start"}
    for line in lines:
        if line.what == "start" and line.job != STREAM:
            pods.setdefault((line.job, line.planned), []).append(line.pod)
    for instance in wanted:
        if instance not in ended:
            yield Violation("lost", f"{_name(*instance)} never {'ended' if instance in pods else 'started'}")
    for instance, names in pods.items():
        if len(names) > 1:
            yield Violation("twice", f"{_name(*instance)} ran in {', '.join(names)}")
    for instance in sorted(pods.keys() - wanted):
        yield Violation("unasked", f"{_name(*instance)} is no instance, but ran")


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
    running = {name: set() for name in limits}
    for line in (line for line in lines if line.job in limits):
        pods = running[line.job]
        (pods.add if line.what == "start" else pods.discard)(line.pod)
        if line.what == "start" and len(pods) > limits[line.job]:
            yield Violation("limit", f"{line.job} may run {limits[line.job]} at a time, but ran {sorted(pods)}")


def _instances_agree(expected, lines, claims):
    seen = {(line.job, line.planned): _OUTCOMES[line.what] for line in lines if line.what != "start"}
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


def _name(job, planned):
    return f"{job} {rfc3339(planned)}"
