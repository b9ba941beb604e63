"""The chaos run's checker passes a sound record of each story, and names each way of spoiling one."""

import json
from base64 import b64encode
from collections import Counter
from unittest.mock import MagicMock

import pytest

from tests.chaos.__main__ import shortfalls
from tests.chaos.checker import SAME_JOB
from tests.chaos.late_creates import FATES, LateCreates
from tests.chaos.run import Report, by_part
from tests.chaos.stories import PLOTS, RELAY, task_of
from tests.chaos.story_checker import FEATURES, Entry, check_stories, in_play
from tests.cluster import ApiError

ITEM_FAILS, CHILD_FAILS, DOWNSTREAM = PLOTS[:3]


def packed(text):
    return b64encode(text.encode()).decode()


def variables(**values):
    values = {"LEASE": "", "MODE": "", "ROWS": "", "RONDO_ITEM": ""} | values
    return packed("\0".join(f"{name}={value}" for name, value in values.items()))


def played(acts, run="r"):
    """The log of a faultless operator that runs one pod at a time."""
    log, numbers, given, rows = [], Counter(), {}, {}
    for act in acts:
        log.append(Entry("ask", run))
        for work, ending in ((work, ending) for work, endings in act.endings.items() for ending in endings):
            numbers[work] += 1
            pod = f"{run}-{work}-{numbers[work]}"
            me, is_item = (run, work, str(numbers[work]), pod, f"job-of-{pod}"), task_of(work) == "copy"
            log.append(Entry("start", *me, variables(**given, RONDO_ITEM=work if is_item else "")))
            outputs = {
                "LEASE": f"$(X) {pod}\n",
                "MODE": act.mode,
                "PARTS": [f"copy/{n}" for n in range(3)],
                "ROWS": pod,
            }
            log.append(Entry(ending, *me, packed(json.dumps(outputs))))
            if ending == "end" and work == "rent":
                given |= {"LEASE": outputs["LEASE"], "MODE": act.mode}
            elif ending == "end" and is_item:
                rows[work] = pod
                given["ROWS"] = json.dumps([rows[item] for item in sorted(rows)])
        log += [Entry("said", run, act.outcome), Entry("over", run)] if act.outcome else []
    return log


def promises(log, **stories):
    return {violation.promise for violation in check_stories(stories, log)}


def place(log, what, pod):
    return next(index for index, each in enumerate(log) if (each.what, each.pod) == (what, f"r-{pod}"))


def without(pod):
    return lambda log: [each for each in log if each.pod != f"r-{pod}"]


def again(pod, after, **changes):
    """Another pod like this one, when the pod `after` has ended."""

    def spoil(log):
        at = 1 + max(index for index, each in enumerate(log) if each.pod == f"r-{after}")
        fields = {"pod": "extra", "job_uid": "extra"} | changes
        return [*log[:at], *(each._replace(**fields) for each in log if each.pod == f"r-{pod}"), *log[at:]]

    return spoil


def starting(pods, before):
    def spoil(log):
        moved = [log.pop(place(log, "start", pod)) for pod in pods]
        at = place(log, *before)
        return [*log[:at], *moved, *log[at:]]

    return spoil


def given(pod, **values):
    def spoil(log):
        at = place(log, "start", pod)
        return [*log[:at], log[at]._replace(data=variables(**values)), *log[at + 1 :]]

    return spoil


def saying(phase, before):
    def spoil(log):
        at = place(log, *before)
        return [*log[:at], Entry("said", "r", phase), *log[at:]]

    return spoil


@pytest.mark.parametrize("acts", [*PLOTS, RELAY])
def test_a_sound_record_passes(acts):
    assert promises(played(acts), r=acts) == set()


LEASE = "$(X) r-rent-2\n"
SPOILED = {
    "no teardown after a failure": (ITEM_FAILS, without("free-1"), {"teardown"}),
    "no teardown after a repair": (ITEM_FAILS, without("free-2"), {"teardown"}),
    "a teardown twice": (DOWNSTREAM, again("free-2", after="free-2"), {"twice"}),
    "a teardown before the child Run's end": (DOWNSTREAM, starting(["free-1"], ("end", "verify-2")), {"early"}),
    "a repair without its setup": (ITEM_FAILS, without("rent-3"), {"lost", "early", "value"}),
    "a repair of a task that had succeeded": (ITEM_FAILS, again("full-1", after="rent-3"), {"onlyIf", "value"}),
    "a repair of an item that had succeeded": (ITEM_FAILS, again("copy/0-1", after="copy/1-3"), {"unasked", "value"}),
    "a Backfill that misses a dependent": (DOWNSTREAM, without("bill-2"), {"lost"}),
    "a Backfill's dependent too soon": (DOWNSTREAM, starting(["bill-2"], ("end", "copy/2-2")), {"early"}),
    "both branches": (DOWNSTREAM, again("full-2", after="full-2", work="patch"), {"onlyIf"}),
    "an item twice": (DOWNSTREAM, again("copy/0-1", after="copy/2-1"), {"twice"}),
    "an item twice in one Job": (DOWNSTREAM, again("copy/0-1", "copy/2-1", job_uid="job-of-r-copy/0-1"), {SAME_JOB}),
    "an evicted item left alone": (ITEM_FAILS, without("copy/2-2"), {"lost", "early", "value"}),
    "three items at a time": (DOWNSTREAM, starting(["copy/1-1", "copy/2-1"], ("end", "copy/0-1")), {"limit"}),
    "a pod beside its evicted forerunner": (CHILD_FAILS, starting(["free-2"], ("evicted", "free-1")), {"try"}),
    "a child Run twice": (CHILD_FAILS, again("verify-3", after="verify-3"), {"twice"}),
    "a late child Run": (RELAY, again("verify-1", after="verify-1"), {"twice"}),
    "a run of nobody's": (RELAY, again("verify-1", after="verify-1", run="other"), {"unasked"}),
    "the value of a failed try": (ITEM_FAILS, given("free-1", LEASE="$(X) r-rent-1\n"), {"value"}),
    "the value of an evicted try": (CHILD_FAILS, given("free-1", LEASE="$(X) r-rent-1\n"), {"value"}),
    "the value from before a repair": (ITEM_FAILS, given("free-2", LEASE=LEASE), {"value"}),
    "the value of another run": (ITEM_FAILS, given("free-1", LEASE="$(X) other-rent-2\n"), {"value"}),
    "a value without its newline": (ITEM_FAILS, given("free-1", LEASE=LEASE.strip()), {"value"}),
    "another item's text": (ITEM_FAILS, given("copy/0-1", LEASE=LEASE, RONDO_ITEM="copy/1"), {"value"}),
    "items' values out of order": (
        CHILD_FAILS,
        given("verify-1", LEASE=LEASE, ROWS='["r-copy/1-1", "r-copy/0-1", "r-copy/2-1"]'),
        {"value"},
    ),
    "a verdict before the teardown's end": (ITEM_FAILS, saying("Failed", ("end", "free-1")), {"status"}),
    "no verdict": (ITEM_FAILS, lambda log: log[:-2], {"status"}),
    "a wrong verdict": (ITEM_FAILS, lambda log: [*log, Entry("said", "r", "Failed")], {"status"}),
    "a repair that never came": (ITEM_FAILS, lambda log: log[: place(log, "start", "rent-3") - 1], {"lost"}),
    "a pod before the asking": (RELAY, lambda log: [*log[1:], log[0]], {"early", "lost"}),
}


@pytest.mark.parametrize(("acts", "spoil", "wanted"), SPOILED.values(), ids=SPOILED)
def test_what_goes_wrong_in_a_story_is_named(acts, spoil, wanted):
    assert promises(spoil(played(acts)), r=acts) == wanted


def test_an_evicted_item_may_go_on_in_the_same_job():
    log = [each._replace(job_uid="one") if each.work == "copy/2" else each for each in played(ITEM_FAILS)]
    assert promises(log, r=ITEM_FAILS) == set()


def side_by_side(runs_at_once):
    """Three stories, all asked for at once."""
    stories = dict(zip("abc", PLOTS, strict=False))
    logs = [played(acts, run) for run, acts in stories.items()]
    heads = [1 + 2 * (number < runs_at_once) for number in range(3)]
    log = [each for own, head in zip(logs, heads, strict=True) for each in own[:head]]
    return stories, log + [each for own, head in zip(logs, heads, strict=True) for each in own[head:]]


@pytest.mark.parametrize(("runs_at_once", "wanted"), [(2, set()), (3, {"runs"})])
def test_a_run_keeps_its_turn_between_its_pods(runs_at_once, wanted):
    stories, log = side_by_side(runs_at_once)
    assert promises(log, **stories) == wanted


def lacking(used, part_ends):
    report = Report([], Counter(kill=25), Counter(source=75), 0, 0, 0, 0, 0, [], 0, by_part(used, part_ends))
    return {words.removesuffix(" in every part") for words in shortfalls(report, 25)}


def test_a_run_is_too_little_unless_each_feature_was_in_play_in_each_part_of_the_faults():
    stories, log = side_by_side(2)
    used, fates = list(in_play(stories, log)), Counter(FATES)
    assert lacking(used, [(len(log), fates)]) == set()
    assert lacking(used, [(len(log), Counter(FATES[1:]))]) == {FATES[0]}
    assert lacking(used, [(len(log), fates), (len(log), fates)]) == {*FEATURES, *FATES}
    last_act = max(index for index, each in enumerate(log) if each.what == "ask")
    assert lacking(used, [(last_act, fates)]) == {"downstream Backfills"}
    stories, log = side_by_side(1)
    assert lacking(list(in_play(stories, log)), [(len(log), fates)]) == {"waits for a turn"}


@pytest.mark.parametrize(("refusal", "wanted"), [(ApiError(403, "it comes late"), []), (None, ["late"])])
def test_a_fence_that_lets_a_late_run_in_is_named(refusal, wanted):
    kube = MagicMock(**{"create.side_effect": refusal, "status.return_value": {"finishedAt": "now"}})
    late = LateCreates(kube, None, None, None, None, None)
    late._deliver_runs([{"kind": "Run", "metadata": {"name": "late"}}], is_fenced=True)
    assert [violation.promise for violation in late.violations] == wanted
