"""One chaos run: faults in a seeded order while the workload goes on, then quiet, then the verdict."""

import math
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from random import Random
from typing import NamedTuple

from rondo.api.base import parse_instant
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from tests.chaos.checker import Claims, Line, Violation, check, is_by_kubernetes, parse_notice
from tests.chaos.edits import edit_between_leaders
from tests.chaos.faults import Faults
from tests.chaos.pods import HOUR
from tests.chaos.proxy import Proxy
from tests.chaos.replicas import RONDO, Replicas
from tests.chaos.working_days import APPROVAL, PIPELINE, WorkingDays
from tests.chaos.workload import BACKFILL, DECOY, NOTIFIER, STREAM, Workload, pool_and_notifier
from tests.e2e.support import eventually

_LATE = ("create_late_with_fence", "create_late_without_fence")
KINDS = (
    "kill_leader",
    "freeze_leader",
    "restart_api_server",
    "stall_watch",
    "answer_429",
    "answer_500",
    "drop_reply",
    "force_410",
    *_LATE,
    "evict_pod",
)
_RESTART = "restart_api_server"
_TRIES = 5
_FAULTS_PER_EDIT = 10
_BACKLOG = 25
_QUIET_SECONDS = 120
# With 5.5 instances to the hour, this many half hours and the Pipeline's runs make over 500 instances.
_LEAST_HALF_HOURS = 180


class Plan(NamedTuple):
    faults: tuple[str, ...]
    seconds_per_fault: int
    """How much of the stages' schedule each fault lets in. It also lets in a day of the Pipeline's."""


SHORT = Plan(KINDS, HOUR)


def long_plan(count):
    """The kinds in equal shares, but for those that can take a minute each."""
    slow = (_RESTART,) * max(7, count // 20) + ("silence_watch",) * max(2, count // 50)
    slow += _LATE * max(5, count // 40)
    faults = slow + (tuple(kind for kind in KINDS if kind not in slow) * count)[: count - len(slow)]
    return Plan(faults, math.ceil(_LEAST_HALF_HOURS / count) * HOUR // 2)


def in_seeded_order(faults, seed):
    """Restarts of the API server are spread evenly.

    After each, Kubernetes' own components wait longer before they watch again, up to a minute, and only two quiet
    minutes make them forget that. Meanwhile no pod starts, and there is nothing to test.
    """
    shuffled = Random(seed).sample(faults, len(faults))
    order, restarts = [kind for kind in shuffled if kind != _RESTART], faults.count(_RESTART)
    first = shuffled.index(_RESTART) % (len(faults) // restarts)
    for number in range(restarts):
        order.insert(first + number * len(faults) // restarts, _RESTART)
    return order


class Report(NamedTuple):
    violations: list[Violation]
    faults: Counter
    instances: Counter
    stream_pods: int
    processes: int
    retries: int
    notices: int
    marks: int
    repeats_by_kubernetes: list[Violation]


class _Journal:
    """When each fault began and ended, and which process created which Job, in UTC as in the other logs."""

    def __init__(self, path, say):
        self._path, self._say = path, say

    def note(self, text):
        with self._path.open("a") as file:
            file.write(f"{datetime.now(UTC).isoformat(timespec='milliseconds')} {text}\n")

    def say(self, text):
        self.note(text)
        self._say(f"{datetime.now(UTC):%T} {text}")


def run_chaos(kube, volume, plan, seed, log_folder, say=print, program=RONDO):
    """`kube` is an empty namespace on a cluster that nothing else uses."""
    workload = Workload(kube, volume, plan.seconds_per_fault * (len(plan.faults) + 1), time.time())
    days = WorkingDays(kube, volume)
    journal = _Journal(log_folder / "journal.log", say)

    def release():
        workload.release(plan.seconds_per_fault)
        days.release(1)
        days.approve()

    def backlog():
        return workload.released_count + sum(len(job.instances) for job in days.expected().values()) - _ended(volume)

    with Proxy(kube.api) as proxy, Replicas(proxy, kube.cluster, kube.namespace, log_folder, program) as replicas:
        proxy.on_job_created = lambda call, job: journal.note(
            f"{replicas.named(call.client).log_path.stem} created Job {job['name']} {job['uid']}"
        )
        faults = Faults(kube, proxy, replicas, workload, release)
        kube.apply(*pool_and_notifier(volume))
        workload.begin()
        release()
        effective, edit_violations = Counter(), []
        for index, kind in enumerate(in_seeded_order(plan.faults, seed)):
            if any(replica.mishap() for replica in replicas.all):
                break
            if index % _FAULTS_PER_EDIT == 1:
                edit_violations += edit_between_leaders(kube, volume, index, replicas.none_running)
                journal.say("two Pipelines were edited between leaders")
            for attempt in range(_TRIES):
                began = time.monotonic()
                # On a slow machine the faults would otherwise be over long before the work is.
                _wait_for_ends(volume, days, until=lambda: backlog() <= _BACKLOG)
                leader = eventually(replicas.leader, timeout=180)
                journal.note(f"{kind} begins, and {leader.log_path.stem} leads")
                struck = time.monotonic()
                evidence = getattr(faults, kind)(Random(f"{seed} {index} {attempt}"))
                journal.say(
                    f"{index + 1:3}/{len(plan.faults)} {_ended(volume):4} ended, waited {struck - began:2.0f} s, "
                    f"took {time.monotonic() - struck:2.0f} s  {kind}: {evidence or 'had no effect'}"
                )
                if evidence:
                    effective[kind] += 1
                    break
        workload.finish(time.time())
        expected = workload.expected() | days.expected()
        claims = settle(kube, volume, expected, days)
        journal.say(f"{_ended(volume)} ended, and all is at rest")

    lines = [Line.parse(text) for text in volume.lines()]
    notices = [parse_notice(text) for text in volume.lines("notices")]
    found, events = check(expected, lines, claims, notices), kube.list("events", fields="reason=FailedCreate")
    repeats = [each for each in found if is_by_kubernetes(each, events)]
    violations = [each for each in found if each not in repeats] + faults.late_creates.violations + edit_violations
    if proxy.jobs_created[DECOY]:
        violations.append(Violation("unasked", f"{proxy.jobs_created[DECOY]} Jobs were created for a deleted job"))
    violations += [Violation("crash", f"{one.log_path}:\n{text}") for one in replicas.all if (text := one.mishap())]
    starts = Counter(line.job for line in lines if line.what == "start" and line.try_number == 1)
    retries = sum(line.what == "start" and line.try_number > 1 for line in lines)
    stream_pods, marks = starts.pop(STREAM, 0), starts.pop(APPROVAL, 0)
    return Report(violations, effective, starts, stream_pods, len(replicas.all), retries, len(notices), marks, repeats)


def settle(kube, volume, expected, days):
    """Lets the work end, suspends the ContinuousJob, and returns what the statuses then say."""

    def is_over():
        claims = _claims(kube, expected)
        is_recorded = "NONE" not in claims.outcomes.values() and not any(claims.unfinished.values())
        return is_recorded and claims.backfill.get("phase") in ("Complete", "Failed")

    run = kube.status("conj", STREAM)["run"]
    _wait_for_ends(volume, days, until=is_over)
    eventually(lambda: kube.status("conj", STREAM)["run"] > run, timeout=_QUIET_SECONDS)
    kube.patch("conj", STREAM, {"spec": {"suspend": True}})
    with suppress(AssertionError):
        eventually(lambda: kube.status("conj", STREAM)["phase"], equals="Suspended", timeout=_QUIET_SECONDS)
    with suppress(AssertionError):
        eventually(lambda: _has_told_all(kube.status("notifier", NOTIFIER)), timeout=_QUIET_SECONDS)
    return _claims(kube, expected)


def _has_told_all(status):
    return not (status["outbox"] or status["waitingCount"])


def _wait_for_ends(volume, days, until):
    """Waits for as long as instances keep ending. Whatever is then amiss is for the checker to name."""

    def has_moved(before):
        days.approve()
        return _ended(volume) > before or until()

    with suppress(AssertionError):
        while not until():
            eventually(partial(has_moved, _ended(volume)), timeout=_QUIET_SECONDS)


def _ended(volume):
    lines = map(Line.parse, volume.lines())
    return len({(line.job, line.planned) for line in lines if line.what != "start" and line.job != STREAM})


def _claims(kube, expected):
    outcomes, unfinished = {}, {}
    for name in expected:
        job = read_job(kube.get("sj", name))
        status, times = job.status, list(expected[name].instances)
        for planned, code in zip(times, History.of(job).standings(times), strict=True):
            outcomes[name, planned] = Outcome(code).name
        waiting = status.waiting_count or bool(status.foretold_wait(time.time()))
        unfinished[name] = waiting + status.queued_count + status.running_count
    runs = {parse_instant(run["plannedTime"]): run["state"] for run in kube.status("pipeline", PIPELINE)["runs"]}
    return Claims(outcomes, unfinished, kube.status("backfill", BACKFILL), kube.status("conj", STREAM), runs)
