"""Holds what the pods of the stories wrote against what the stories say, and counts what was in play."""

import json
from base64 import b64decode
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.chaos.checker import SAME_JOB, Violation
from tests.chaos.stories import (
    AFTER,
    BRANCHES,
    DOWNSTREAM,
    ITEMS,
    MANUAL,
    MOST_RUNS,
    PARALLELISM,
    READS,
    RELAYED,
    RERUN,
    SCHEDULED,
    TEARDOWN,
    task_of,
)

_ENDINGS = ("end", "fail", "evicted")
_VERDICTS = ("Succeeded", "Failed", "Cancelled", "Skipped")
_ACTS = {SCHEDULED: "scheduled Runs", MANUAL: "manual Runs", RERUN: "reruns", DOWNSTREAM: "downstream Backfills"}
_PODS = dict.fromkeys(BRANCHES, "onlyIf branches") | {
    "rent": "setups",
    "copy": "items",
    "verify": "child Runs' pods",
    TEARDOWN: "teardowns",
}
_QUEUED, _READ, _REPEATED = "waits for a turn", "values read", "repeated items"
_KINDS = tuple(dict.fromkeys(_PODS.values()))
FEATURES = (*_ACTS.values(), _QUEUED, _READ, _REPEATED, *_KINDS, *(f"evicted {kind}" for kind in _KINDS))


class Entry(NamedTuple):
    what: str
    """Of a pod: start, or how it ended. Of the player: ask and over around each act, and said for a Run's new phase."""
    run: str
    work: str = ""
    """The task, with the index of its item; or the phase."""
    number: str = ""
    pod: str = ""
    job_uid: str = ""
    data: str = ""
    """In base64: the variables that a pod was started with, or the outputs that it has written."""

    @classmethod
    def parse(cls, text):
        return cls(*text.split())

    @property
    def task(self):
        return task_of(self.work)

    @property
    def has_ended(self):
        return self.what in _ENDINGS


def check_stories(stories, entries):
    """`stories` has the acts of each run."""
    twins = dict(_twins(entries))
    entries = [each for each in entries if each.pod not in twins]
    found, by_run = [*twins.values(), *_within_turns(entries, stories)], defaultdict(list)
    for each in entries:
        by_run[each.run].append(each)
    found += [Violation("unasked", f"nobody asked for {run}, but it ran") for run in by_run.keys() - stories.keys()]
    for run, acts in stories.items():
        before, *played = _by_act(by_run[run])
        found += [Violation("early", f"{run} ran {each.work} before it was asked for") for each in before[:1]]
        found += _values_arrive(run, by_run[run])
        for act, own in zip(acts, played, strict=False):
            for rule in (_exactly_as_asked, _in_order, _within_parallelism, _run_agrees):
                found += [Violation(promise, f"{run} ({act.ask}): {words}") for promise, words in rule(act, own)]
        found += [Violation("lost", f"{run} never came to its {act.ask}") for act in acts[len(played) :]]
    return found


def _twins(entries):
    """The pods that a Job has made for work that another of its pods had not been evicted from."""
    holders = {}
    for each in entries:
        key = (each.run, each.work, each.job_uid)
        if each.what == "start" and (first := holders.setdefault(key, each.pod)) != each.pod:
            words = f"{each.run} ran {each.work} in {first} and {each.pod}, both under the one Job {each.job_uid}"
            yield each.pod, Violation(SAME_JOB, words)
        elif each.what == "evicted" and holders.get(key) == each.pod:
            del holders[key]


def _by_act(entries):
    parts = [[]]
    for each in entries:
        if each.what == "ask":
            parts.append([])
        else:
            parts[-1].append(each)
    return parts


def _exactly_as_asked(act, entries):
    endings, ran = {each.pod: each.what for each in entries if each.has_ended}, defaultdict(list)
    for each in (each for each in entries if each.what == "start"):
        ran[each.work].append(endings.get(each.pod, "start"))
    for work in sorted(ran.keys() | act.endings.keys()):
        if (real := ran[work]) != (wanted := act.endings.get(work, [])):
            if len(real) <= len(wanted):
                promise = "teardown" if work == TEARDOWN else "lost"
            else:
                promise = "twice" if wanted else "onlyIf" if work in BRANCHES else "unasked"
            yield promise, f"the pods of {work} must be {wanted}, but are {real}"


def _in_order(act, entries):
    left, running = {work: len(endings) for work, endings in act.endings.items()}, {}
    for each in entries:
        if each.what == "start":
            if unfinished := [work for work, pods in left.items() if pods > 0 and task_of(work) in AFTER[each.task]]:
                yield "early", f"{each.work} started before {unfinished} had ended"
            if each.work in running.values():
                yield "try", f"{each.work} started while its last pod still ran"
            running[each.pod] = each.work
        elif each.has_ended:
            running.pop(each.pod, None)
            left[each.work] = left.get(each.work, 0) - 1


def _within_parallelism(_act, entries):
    running = set()
    for each in (each for each in entries if each.work in ITEMS):
        running ^= {each.pod}
        if len(running) > PARALLELISM:
            yield "limit", f"{PARALLELISM} items may run at a time, but {sorted(running)} did"


def _run_agrees(act, entries):
    """The player notes a phase after it has read it, so a verdict that stands before a pod's line did come first."""
    last_pod = max((index for index, each in enumerate(entries) if each.pod and each.task != "bill"), default=0)
    for index, each in enumerate(entries):
        if each.what == "said" and each.work in _VERDICTS and (index < last_pod or each.work != act.outcome):
            yield "status", f"the Run said {each.work}" + (" before its pods had ended" if index < last_pod else "")
    if act.outcome and all(each.what != "over" for each in entries):
        yield "status", f"the Run never said {act.outcome} after its pods, or its Backfill never said Complete"


def _values_arrive(run, entries):
    """A pod must get what the last successful pod of the writer has written in the same run."""
    written = {}
    for each in entries:
        if each.what == "end":
            written[each.work] = json.loads(b64decode(each.data))
        elif each.what == "start":
            given = dict(pair.split("=", 1) for pair in b64decode(each.data).decode().split("\0"))
            wanted = dict(written.get("rent", {}))
            if each.work in ITEMS and wanted:
                wanted["RONDO_ITEM"] = wanted["PARTS"][ITEMS.index(each.work)]
            if rows := [written[item]["ROWS"] for item in ITEMS if item in written]:
                wanted["ROWS"], given["ROWS"] = rows, _as_json(given["ROWS"])
            for name in READS[each.task]:
                if given[name] != (value := wanted.get(name, "")):
                    yield Violation("value", f"{run}: {each.pod} got {name}={given[name]!r}, and not {value!r}")


def _as_json(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def _turns(entries, stories):
    """For each act of the Pipeline: its run, and the places of its asking, its first pod's start and its last's end."""
    latest, turns = {}, []
    for index, each in enumerate(entries):
        if each.what == "ask" and stories[each.run][0].ask != RELAYED:
            latest[each.run] = [each.run, index, None, None]
            turns.append(latest[each.run])
        elif each.pod and each.task != "bill" and (turn := latest.get(each.run)):
            turn[2:] = turn[2] or index, index
    return [turn for turn in turns if turn[2]]


def _under_way(turns, place):
    return [run for run, _, first, last in turns if first <= place <= last]


def _within_turns(entries, stories):
    turns = _turns(entries, stories)
    for _, _, first, _ in turns:
        if len(runs := _under_way(turns, first)) > MOST_RUNS:
            yield Violation("runs", f"{MOST_RUNS} runs may be under way, but {runs} were")


def in_play(stories, entries):
    """The place in the log and the name of each use of one of the FEATURES. An act counts when its first pod starts."""
    turns, acts = _turns(entries, stories), Counter()
    for run, asked, first, _ in turns:
        yield first, _ACTS[stories[run][acts[run]].ask]
        acts[run] += 1
        if any(len(_under_way(turns, place)) == MOST_RUNS for place in range(asked, first)):
            yield first, _QUEUED
    for index, each in enumerate(entries):
        if each.task not in _PODS or each.run not in acts:
            continue
        if each.what == "start":
            yield index, _PODS[each.task]
            yield from ((index, _READ) for _ in READS[each.task])
            if each.work in ITEMS and each.number != "1":
                yield index, _REPEATED
        elif each.what == "evicted":
            yield index, f"evicted {_PODS[each.task]}"
