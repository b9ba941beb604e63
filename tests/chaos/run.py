"""One chaos run: faults in a seeded order while the workload goes on, then quiet, then the verdict."""

import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import count, pairwise
from random import Random
from typing import NamedTuple

from rondo.api.base import parse_instant
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from tests.chaos.checker import Claims, Line, Violation, check, is_by_kubernetes, parse_notice
from tests.chaos.edits import edit_between_leaders
from tests.chaos.faults import Faults
from tests.chaos.late_creates import FATES
from tests.chaos.pods import MINUTE
from tests.chaos.proxy import Proxy
from tests.chaos.replicas import RONDO, Replicas
from tests.chaos.story_checker import FEATURES, check_stories, in_play
from tests.chaos.story_manifests import LOG
from tests.chaos.story_player import StoryPlayer
from tests.chaos.working_days import APPROVAL, PIPELINE, WorkingDays
from tests.chaos.workload import BACKFILL, DECOY, NOTIFIER, STREAM, Workload, pool_and_notifier
from tests.e2e.support import eventually

_LATE = ("create_late_with_fence", "create_late_without_fence")
_RESTART, _SILENCE = "restart_api_server", "silence_watch"
# In each hundred faults. Those that take long or cost a new process get fewer.
_SHARES = {
    "kill_leader": 8,
    "freeze_leader": 4,
    "stall_standby": 4,
    "evict_pod": 4,
    "stall_watch": 10,
    _RESTART: 2,
    **dict.fromkeys(_LATE, 1.3),
    _SILENCE: 0.7,
}
_QUICK = ("drop_reply", "answer_429", "answer_500", "force_410", "drop_reply")
KINDS = tuple(dict.fromkeys(kind for kind in (*_SHARES, *_QUICK) if kind != _SILENCE))
_PHASES = {_RESTART: 0.25, _LATE[0]: 0, _LATE[1]: 0.5}
_TRIES = 5
_FAULTS_PER_EDIT = 75
_FAULTS_PER_PART = 100
_BACKLOG = 25
_QUIET_SECONDS = 120


class Plan(NamedTuple):
    faults: tuple[str, ...]
    seconds_per_fault: int
    """How much of the stages' schedule each fault lets in."""
    faults_per_day: int
    """How many faults let in one day of the Pipeline with the Calendar."""
    first_stories: int
    stories_per_fault: float
    story_pods_per_part: int
    """The faults wait for so many, which only matters if they are few."""


SHORT = Plan(KINDS, 45 * MINUTE, faults_per_day=1, first_stories=1, stories_per_fault=0, story_pods_per_part=0)


def long_plan(total):
    """From about 25 faults on, it has every kind but for the stall that never ends, which takes over a minute."""
    rare = [kind for kind, share in _SHARES.items() for _ in range(max(round(share * total / 100), kind != _SILENCE))]
    faults = tuple(rare) + (_QUICK * total)[: total - len(rare)]
    return Plan(faults, 12 * MINUTE, faults_per_day=4, first_stories=3, stories_per_fault=0.1, story_pods_per_part=62)


def in_seeded_order(faults, seed):
    """Late creates take even turns, so that the fence holds for half of the time. Restarts are spread evenly too.

    After each restart of the API server, Kubernetes' own components wait longer before they watch again, up to a
    minute, and only two quiet minutes make them forget that. Meanwhile no pod starts, and there is nothing to test.
    """
    random, places = Random(seed), []
    shift = random.random()
    for kind, total in Counter(faults).items():
        for number in range(total):
            phase = (shift + _PHASES[kind]) % 1 if kind in _PHASES else random.random()
            places.append(((number + phase) / total, kind))
    return [kind for _, kind in sorted(places)]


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
    story_pods: int
    in_play: dict[str, list[int]]
    """For each feature, how often it was used in each equal part of the faults. What came after them is left out."""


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

    releases = count()

    def release():
        workload.release(plan.seconds_per_fault)
        if next(releases) % plan.faults_per_day == 0:
            days.release(1)
        days.approve()

    def backlog():
        return workload.released_count + sum(len(job.instances) for job in days.expected().values()) - _ended(volume)

    with (
        Proxy(kube.api) as proxy,
        Replicas(proxy, kube.cluster, kube.namespace, log_folder, program) as replicas,
        StoryPlayer(kube, volume, journal.note) as player,
    ):
        proxy.on_job_created = lambda call, job: journal.note(
            f"{replicas.named(call.client).log_path.stem} created Job {job['name']} {job['uid']}"
        )
        faults = Faults(kube, proxy, replicas, workload, player, release)
        kube.apply(*pool_and_notifier(volume))
        workload.begin()
        release()
        effective, edit_violations, part_ends = Counter(), [], {}
        total = len(plan.faults)
        parts = max(total // _FAULTS_PER_PART, 1)
        for index, kind in enumerate(in_seeded_order(plan.faults, seed)):
            if any(replica.mishap() for replica in replicas.all):
                break
            stories = plan.first_stories + int(plan.stories_per_fault * index)
            player.keep_up(stories, plan.story_pods_per_part * parts * index // total)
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
                    f"{index + 1:3}/{total} {_ended(volume):4} ended, waited {struck - began:2.0f} s, "
                    f"took {time.monotonic() - struck:2.0f} s  {kind}: {evidence or 'had no effect'}"
                )
                if evidence:
                    effective[kind] += 1
                    faults.late_creates.count_a_fault()
                    break
            part_ends[index * parts // total] = len(volume.lines(LOG)), faults.late_creates.fates.copy()
        workload.finish(time.time())
        expected = workload.expected() | days.expected()
        claims = settle(kube, volume, expected, days)
        player.finish()
        journal.say(f"{_ended(volume)} ended, and all is at rest")

    lines = [Line.parse(text) for text in volume.lines()]
    notices = [parse_notice(text) for text in volume.lines("notices")]
    found, events = check(expected, lines, claims, notices), kube.list("events", fields="reason=FailedCreate")
    entries = player.entries()
    found += check_stories(player.stories, entries) + player.violations
    repeats = [each for each in found if is_by_kubernetes(each, events)]
    violations = [each for each in found if each not in repeats]
    violations += faults.violations + faults.late_creates.violations + edit_violations
    if proxy.jobs_created[DECOY]:
        violations.append(Violation("unasked", f"{proxy.jobs_created[DECOY]} Jobs were created for a deleted job"))
    violations += [Violation("crash", f"{one.log_path}:\n{text}") for one in replicas.all if (text := one.mishap())]
    starts = Counter(line.job for line in lines if line.what == "start" and line.try_number == 1)
    retries = sum(line.what == "start" and line.try_number > 1 for line in lines)
    stream_pods, marks = starts.pop(STREAM, 0), starts.pop(APPROVAL, 0)
    counts = stream_pods, len(replicas.all), retries, len(notices), marks
    story_pods, used = sum(each.what == "start" for each in entries), list(in_play(player.stories, entries))
    return Report(violations, effective, starts, *counts, repeats, story_pods, by_part(used, part_ends.values()))


def by_part(used, part_ends):
    """A part ends with the length of the stories' log, and the fates of all late creates until then."""
    totals = [Counter(name for place, name in used if place < length) + fates for length, fates in part_ends]
    parts = [later - earlier for earlier, later in pairwise([Counter(), *totals])]
    return {name: [part[name] for part in parts] for name in (*FEATURES, *FATES)}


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
    lines = (text.split(" ", 3) for text in volume.lines())
    return len({(job, planned) for what, job, planned, _ in lines if what != "start" and job != STREAM})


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
