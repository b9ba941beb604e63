import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rondo.api.resources import JOBS, SCHEDULED_JOBS
from rondo.cli.plan_output import plan_table
from rondo.errors import InputError
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import read_job
from rondo.manifests.plan.outlook import PlanJob
from rondo.manifests.plan.planner import plan
from rondo.manifests.plan.surprises import surprises
from rondo.manifests.validate import validate
from rondo.planning.zones import clock_for
from tests.unit.kinds.pipeline.support import World, manifest, task
from tests.unit.kinds.scheduledjob.support import TEMPLATE, Paper, short
from tests.unit.kinds.scheduledjob.support import at as paper_time
from tests.unit.manifests.builders import job, parsed
from tests.unit.planning.support import at, quick, show

YESTERDAY = {"rule": "Window", "window": {"unit": "Day", "offset": -1}}
SINCE_NOON = {"startAt": "2026-03-03T12:00:00Z"}


def planned(*bodies, start="2026-03-03", end="2026-03-04"):
    report = validate(parsed(*bodies))
    assert len(report.jobs) == sum(len(body["spec"].get("tasks", [body])) for body in bodies)
    return plan(map(PlanJob.from_manifest, report.jobs.values()), at(start), at(end), report.pipelines)


def outlooks(*bodies, of="a", **times):
    """For each instance of one job, its earliest start or why it has none."""
    verdicts = [each.verdict for each in planned(*bodies, **times) if each.job.key.name == of]
    return [
        f"{each.outlook} {each.reason}" if each.reason else show([each.earliest_start], layout="%H:%M")[0]
        for each in verdicts
    ]


def test_lists_the_range_within_each_lifetime_by_time_and_then_upstream_first():
    instances = planned(job("a", "0 0,12 * * *", "b"), job("b", "0 */6 * * *", endAt="2026-03-03T18:00:00Z"))
    assert [(each.job.key.name, each.time % 86400 // 3600) for each in instances] == [
        ("b", 0),
        ("a", 0),
        ("b", 6),
        ("b", 12),
        ("a", 12),
    ]
    assert show(instances[-1].waits[0].times) == ["03-03 06:00", "03-03 12:00"]


def test_the_earliest_start_follows_the_chain_beyond_the_range():
    chain = job("a", "0 2 * * *", "b"), job("b", "0 5 * * *", "c"), job("c", "0 20 * * *")
    assert outlooks(*chain, end="2026-03-03 03:00") == ["20:00"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "Skipped UpstreamNotScheduled"),
        ({"onMissing": "Wait"}, "Held UpstreamMissing"),
        ({"onMissing": "Ignore"}, "18:00"),
        ({"onMissing": "Ignore", "require": "Any"}, "12:00"),
        ({"onMissing": "Wait", "require": "Any"}, "Held UpstreamMissing"),
        ({"require": "Last"}, "18:00"),
    ],
)
def test_a_pick_that_is_partly_outside_the_upstreams_lifetime(fields, expected):
    upstream = job("b", "0 */6 * * *", **SINCE_NOON)
    assert outlooks(job("a", "0 1 * * *", {"name": "b", **fields}), upstream) == [expected]


def test_missing_data_skips_every_level_below_even_from_before_the_range():
    chain = (
        job("a", "0 3 * * *", {"name": "b", **YESTERDAY}),
        job("b", "0 2 * * *", {"name": "c", **YESTERDAY}),
        job("c", "0 * * * *", **SINCE_NOON),
    )
    assert outlooks(*chain, start="2026-03-05", end="2026-03-07") == ["Skipped UpstreamNotScheduled", "03:00"]


@pytest.mark.parametrize(
    ("on_failure", "expected"),
    [("Wait", "Held UpstreamFailed"), ("Cancel", "Cancelled UpstreamFailed"), ("Continue", "01:30")],
)
def test_an_empty_traditional_pick_skips_and_dependents_follow_on_failure(on_failure, expected):
    chain = (
        job("a", "30 * * * *", {"name": "b", "onFailure": on_failure}),
        job("b", "0 * * * *", {"name": "c", "rule": "Traditional"}),
        job("c", "0 */2 * * *"),
    )
    assert outlooks(*chain, of="b", end="2026-03-03 02:00") == ["00:00", "Skipped NoUpstreamInstance"]
    assert outlooks(*chain, end="2026-03-03 02:00") == ["00:30", expected]


def test_a_wait_longer_than_the_starting_deadline_skips():
    hurried = job("a", "0 2,11,15 * * *", "b", startingDeadlineSeconds=3600)
    assert outlooks(hurried, job("b", "0 12 * * *")) == ["Skipped DeadlineExceeded", "12:00", "15:00"]


def test_a_skipped_instance_holds_those_that_depend_on_the_previous():
    chained = job("a", "0 11-13 * * *", "b", dependsOnPrevious=True)
    assert outlooks(chained, job("b", "@hourly", **SINCE_NOON))[1:] == [
        "Held UpstreamFailed",
        "Held UpstreamHeld",
    ]


@pytest.mark.parametrize(
    "bodies",
    [
        [job("a", "@daily", "absent")],
        [job("a", "@daily", "a")],
        [job("b", "@daily", "a"), job("a", "@daily", "b")],
        [job("a", "@daily", {"name": "b", "namespace": "x"}), job("b", namespace="x")],
        [job("a", "@daily", {"name": "b", "rule": "Traditional"}), job("b", "@weekly")],
    ],
)
def test_a_dependency_that_cannot_be_used_holds_only_its_own_jobs(bodies):
    assert outlooks(*bodies, job("free")) == ["Held UnusableDependency"]
    assert outlooks(*bodies, job("free"), of="free") == ["00:00"]


def test_last_means_the_last_that_is_not_ignored():
    lenient = job("a", "0 1 * * *", {"name": "b", "require": "Last", "onMissing": "Ignore"})
    instances = planned(lenient, job("b", "0 */6 * * *", endAt="2026-03-03T13:00:00Z"))
    assert [show(each.waits[0].times) for each in instances if each.waits] == [["03-03 12:00"]]


def test_more_picks_than_the_operator_weighs_hold_the_instance():
    year = {"name": "b", "rule": "Window", "window": {"unit": "Month", "count": 24}}
    assert outlooks(job("a", "@daily", year), job("b", "* * * * *", endAt="2020-01-01T00:00:00Z")) == [
        "Held TooManyPicks"
    ]


policies = st.fixed_dictionaries(
    {
        "rule": st.sampled_from(["Natural", "Nearest", "Traditional"]),
        "require": st.sampled_from(["All", "Any", "Last"]),
        "onFailure": st.sampled_from(["Wait", "Continue", "Cancel"]),
        "onMissing": st.sampled_from(["Skip", "Wait", "Ignore"]),
    }
)
turns = st.one_of(
    st.fixed_dictionaries({"maxConcurrent": st.sampled_from([1, 3]), "dependsOnPrevious": st.booleans()}),
    st.fixed_dictionaries({"concurrencyPolicy": st.sampled_from(["Allow", "Forbid", "Replace"])}),
)
deadlines = st.sampled_from([{}, {}, {"startingDeadlineSeconds": 0}, {"startingDeadlineSeconds": 5400}])
schedules = st.sampled_from(["0 */2 * * *", "0 */3 * * *", "30 */5 * * *", "0 3,9,10 * * *", "30 11 * * *"])
levels = st.tuples(schedules, st.sampled_from([0, 0, 0, 4]), st.sampled_from([13, 23, 23]), turns, deadlines, policies)


@st.composite
def pipelines(draw):
    """Each job depends on the two before it. Traditional defines few pairs, so it is kept for hourly ones."""
    drawn, bodies = draw(st.lists(levels, min_size=2, max_size=4)), []
    for n, (schedule, start, end, turn, deadline, policy) in enumerate(drawn):
        upstreams = [
            {"name": f"j{m}", **policy, **({} if "*/" in schedule and "*/" in drawn[m][0] else {"rule": "Natural"})}
            for m in range(n)[-2:]
        ]
        lifetime = {"startAt": f"2026-03-03T{start:02}:00:00Z", "endAt": f"2026-03-03T{end}:00:00Z"}
        bodies.append(job(f"j{n}", schedule, *upstreams, **lifetime, **turn, **deadline))
    return bodies


def operated(bodies):
    """What the operator's own passes make of a day on which each Job succeeds as soon as all have had their pass."""
    papers = {}
    for body in bodies:
        name, spec = body["metadata"]["name"], {**body["spec"], "jobTemplate": TEMPLATE}
        papers[name] = Paper(spec.pop("schedule"), name=name, created="03-02 23:00", **spec)
        papers[name].upstreams = [papers[each["name"]] for each in spec.get("dependsOn", ())]
    starts = {}
    while wakes := [paper.wake_at for paper in papers.values() if paper.wake_at]:
        now, began = min(wakes), True
        while began:
            for paper in papers.values():
                paper.now = now
            began = [(name, time) for name, paper in papers.items() for time in paper.settle()]
            for name, time in began:
                starts[name, paper_time(time)] = now
                papers[name].job(time)["status"]["conditions"] = [{"type": "Complete", "status": "True"}]
    return papers, starts


@settings(quick, max_examples=50)
@given(pipelines())
def test_the_plan_is_what_the_operator_does_when_every_run_succeeds(bodies):
    papers, starts = operated(bodies)
    outlook_of = {"SUCCEEDED": "Runs", "NONE": "Held", "CANCELLED": "Cancelled", "SKIPPED": "Skipped"}
    instances = planned(*bodies)
    for own, time, _, prospect in instances:
        outcome = papers[own.key.name].outcome(short(time)).name
        assert (prospect.reason == "UpstreamNotScheduled") == (outcome == "MISSING")
        assert prospect[:2] == (outlook_of.get(outcome, "Skipped"), starts.get((own.key.name, time)))
    assert len(starts) == sum(each.verdict.outlook == "Runs" for each in instances)


@settings(quick, max_examples=30)
@given(pipelines(), st.integers(0, 22), st.booleans())
def test_what_the_plan_says_of_an_instance_does_not_depend_on_the_range(bodies, hour, is_open):
    if is_open:
        del bodies[-1]["spec"]["startAt"]
    start, end = f"2026-03-03 {hour:02}:00", f"2026-03-03 {hour + 1:02}:00"
    whole = [(each.job.key, *each[1::2]) for each in planned(*bodies) if at(start) <= each.time < at(end)]
    assert [(each.job.key, *each[1::2]) for each in planned(*bodies, start=start, end=end)] == whole


@pytest.mark.parametrize(
    ("policy", "ran"), [("Queue", range(24)), ("Allow", range(24)), ("Forbid", [23]), ("Replace", [23])]
)
def test_of_instances_that_are_released_together_a_policy_may_keep_only_the_newest(policy, ran):
    pair = job("a", "0 * * * *", "b", concurrencyPolicy=policy), job("b", "30 23 * * *")
    expected = ["23:30" if hour in ran else "Skipped Superseded" for hour in range(24)]
    assert outlooks(*pair) == expected
    assert outlooks(*pair, end="2026-03-03 12:00") == expected[:12]


def test_instances_that_are_released_one_by_one_all_run_under_forbid():
    chain = job("a", "0 * * * *", "b", concurrencyPolicy="Forbid"), job("b", "0 * * * *", "c"), job("c", "30 23 * * *")
    assert outlooks(*chain) == ["23:30"] * 24


def test_depends_on_previous_is_followed_back_before_the_range():
    pair = job("a", "0 2 * * *", "b", dependsOnPrevious=True), job("b", "@daily", **SINCE_NOON)
    assert outlooks(*pair, start="2027-06-01", end="2027-06-02") == ["Held UpstreamHeld"]


def test_a_chain_two_thousand_deep():
    chain = [job(f"j{n}", "@daily", f"j{n + 1}") for n in range(2000)]
    assert outlooks(*chain, job("j2000", "0 9 * * *"), of="j0") == ["09:00"]


@pytest.mark.parametrize(
    ("end", "schedule", "words"),
    [
        ("2026-03-03", "@daily", "range is empty"),
        ("2040-01-01", "@yearly", "longer than 3660 days"),
        ("2028-01-01", "* * * * *", "more than 500,000"),
    ],
)
def test_a_range_past_the_limits_is_refused(end, schedule, words):
    with pytest.raises(InputError, match=words):
        planned(job("a", schedule), end=end)


def test_upstream_instances_outside_the_range_count_towards_the_limit():
    years = {"name": "b", "rule": "Window", "window": {"unit": "Month", "count": 30}}
    with pytest.raises(InputError, match="more than 500,000"):
        planned(job("a", "@daily", years), job("b", "* * * * *"))


def test_warns_once_of_waiting_for_later_times():
    (warning,) = surprises(planned(job("a", "0 2,5,12,15 * * *", "b"), job("b", "0 12 * * *")))
    assert "its 2026-03-03 02:00 waits for default/b's 2026-03-03 12:00 (UTC), and 1 more" in warning


@pytest.mark.parametrize(
    ("upstream", "fields", "awaited"),
    [
        (job("b", "0 */8 * * *"), {}, []),
        (job("b", "0 9,17 * * *"), {}, ["09:00"]),
        (job("b", "0 */8 * * *", startAt="2026-03-03T01:00:00Z"), {"onMissing": "Ignore"}, ["08:00"]),
    ],
)
def test_under_any_only_the_first_pick_can_be_a_wait_for_later(upstream, fields, awaited):
    warnings = surprises(planned(job("a", "0 2 * * *", {"name": "b", "require": "Any", **fields}), upstream))
    assert [warning.partition(" (UTC)")[0][-5:] for warning in warnings] == awaited


@pytest.mark.parametrize(("start", "end"), [("2026-03-01", "2026-03-15"), ("2026-03-09 00:00", "2026-03-09 12:00")])
def test_warns_of_the_day_that_daylight_saving_leaves_empty(start, end):
    # New York's short day ends at 04:00 UTC, and began at 05:00 UTC the day before.
    pair = job("a", "0 23 * * *", "b", timeZone="America/New_York"), job("b", "30 4 * * *")
    (warning,) = [each for each in surprises(planned(*pair, start=start, end=end)) if "finds no" in each]
    assert "daily default/b on 2026-03-08, and then starts without waiting" in warning


@pytest.mark.parametrize(
    "pair",
    [
        (job("a", "0 13 * * *", "b"), job("b", "0 12 * * MON")),
        (job("a", "30 * * * *", {"name": "b", "rule": "Window", "window": {"unit": "Hour"}}), job("b", "0 12 * * *")),
    ],
)
def test_picks_that_are_empty_by_design_are_no_surprise(pair):
    assert surprises(planned(*pair, end="2026-03-12")) == []


def evening(**spec):
    """Three runs, whose second task waits for a job of that evening."""
    tasks = task("rent"), task("work", "rent", dependsOn=[{"name": "feed"}]), task("free", "work", teardownOf="rent")
    day = {"startAt": "2026-03-03T00:00:00Z"}
    return manifest(*tasks, schedule="0 1-3 * * *", **day, **spec), job("feed", "0 20 * * *")


SUPERSEDED, OVERDUE, TIMED_OUT = "Skipped Superseded", "Skipped DeadlineExceeded", "Cancelled RunTimeout"


@pytest.mark.parametrize(
    ("spec", "rent", "work", "free"),
    [
        ({}, ["01:00", "20:00", "20:00"], ["20:00"] * 3, ["20:00"] * 3),
        ({"maxActiveRuns": 2}, ["01:00", "02:00", "20:00"], ["20:00"] * 3, ["20:00"] * 3),
        ({"concurrencyPolicy": "Forbid"}, ["01:00", SUPERSEDED, "20:00"], *[["20:00", SUPERSEDED, "20:00"]] * 2),
        ({"startingDeadlineSeconds": 60}, ["01:00", OVERDUE, OVERDUE], *[["20:00", OVERDUE, OVERDUE]] * 2),
        ({"runTimeoutSeconds": 5400}, ["01:00", "02:30", "04:00"], [TIMED_OUT] * 3, ["02:30", "04:00", "05:30"]),
    ],
)
def test_a_run_that_waits_keeps_its_turn_also_from_before_the_range(spec, rent, work, free):
    for name, expected in ("p-rent", rent), ("p-work", work), ("p-free", free):
        assert outlooks(*evening(**spec), of=name) == expected
        assert outlooks(*evening(**spec), of=name, start="2026-03-03 02:00", end="2026-03-03 02:01") == expected[1:2]


def test_the_table_says_that_a_run_waits_for_its_turn():
    rows = [row for row in plan_table(planned(*evening()), clock_for("UTC").zone) if row.split()[2] == "p-rent"]
    assert ["maxActiveRuns" in row for row in rows] == [False, True, True]


@pytest.mark.parametrize(
    ("on_missing", "since", "expected"),
    [
        ("Skip", {}, "02:00"),
        ("Ignore", {"startAt": "2026-01-01T00:00:00Z"}, "02:00"),
        ("Skip", {"startAt": "2026-01-01T00:00:00Z"}, "Skipped UpstreamNotScheduled"),
        ("Wait", {"startAt": "2026-01-01T00:00:00Z"}, "Held UpstreamHeld"),
    ],
)
def test_a_loop_is_followed_back_to_its_beginning(on_missing, since, expected):
    stage = job("a", "0 2 * * *", {"name": "b", **YESTERDAY, "onMissing": on_missing}, **since)
    assert outlooks(stage, job("b", "0 3 * * *", "a", **since)) == [expected]


def some_pipeline(rng):
    """With two jobs to wait for, of which one may skip, and a third that leads out of the Pipeline and back."""

    def sometimes(chance, **choices):
        return {name: rng.choice(values) for name, values in choices.items() if rng.random() < chance}

    day = {"startAt": "2026-03-03T01:00:00Z", "endAt": "2026-03-03T09:00:00Z", "jobTemplate": TEMPLATE}
    hours_ago = {"rule": "Window", "window": {"unit": "Hour", "offset": -2, "count": 2}, "onMissing": "Ignore"}
    outside = [{"name": "late"}, {"name": "late"}, {"name": "patchy", "rule": "Nearest"}, {"name": "patchy"}]
    names, tasks = [f"t{n}" for n in range(rng.randint(2, 5))], []
    for n, name in enumerate(names):
        after = rng.sample(names[:n], min(n, rng.choice([1, 1, 2, 0])))
        fields = sometimes(0.3, onSkip=["Join", "Continue"], onFailure=["Continue"])
        if n > 1 and rng.random() < 0.35:
            fields = {"teardownOf": "t0"}
        elif rng.random() < 0.6:
            options = sometimes(0.4, onMissing=["Wait", "Ignore"], onFailure=["Continue", "Cancel"])
            earlier = [{"name": each, **hours_ago} for each in ("echo", f"p-{rng.choice(names)}")]
            fields["dependsOn"] = [options | rng.choice([*outside, *earlier])]
        deadline = sometimes(0.1, startingDeadlineSeconds=[4000])
        tasks.append(task(name, *after, **fields, **({} if "teardownOf" in fields else deadline)))
    limits = sometimes(0.35, maxActiveRuns=[2, 3], maxConcurrent=[2], concurrencyPolicy=["Forbid"])
    limits |= sometimes(0.3, startingDeadlineSeconds=[0, 5000], runTimeoutSeconds=[1111, 7777])
    limits |= {} if "concurrencyPolicy" in limits else sometimes(0.1, dependsOnPrevious=[True])
    late = job("late", rng.choice(["30 4 * * *", "30 3,7 * * *"]), **day)
    patchy = {"dependsOn": [{"name": "late"}], "startingDeadlineSeconds": 3000} if rng.random() < 0.6 else {}
    patchy = job("patchy", "0 * * * *", **day | {"startAt": f"2026-03-03T0{rng.choice([1, 3])}:00:00Z"}, **patchy)
    echo = job("echo", "20 * * * *", {"name": f"p-{names[-1]}", "rule": "Nearest"}, **day)
    return manifest(*tasks, schedule=rng.choice(["0 1-6 * * *", "0 */2 * * *"]), **day, **limits), late, patchy, echo


class PromptWorld(World):
    """Every Job succeeds once the operator has nothing else to do, and before the clock moves."""

    async def play(self, until):
        while True:
            await self.settle(0)
            for body in (running := self.running()):
                self.store(JOBS, body | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}})
            if not running:
                if (wake_at := min(self.timers.values(), default=until)) >= until:
                    return
                self.now = max(-int(-wake_at // 1), self.now + 1)


@pytest.mark.parametrize("seed", [*range(30), 93, 104])
async def test_the_plan_of_a_pipeline_is_what_the_reconcilers_do(seed):
    pipeline, *others = bodies = some_pipeline(random.Random(seed))
    spec, starts = dict(pipeline["spec"]), {}
    world = PromptWorld(*spec.pop("tasks"), seed=seed, **spec)
    for body in others:
        world.create(SCHEDULED_JOBS, body | {"metadata": body["metadata"] | {"namespace": "default"}})
    world.on_start = lambda name, time: starts.setdefault((name, paper_time(time)), world.now)
    await world.play(paper_time("03-04 12:00"))
    outlook_of = {"SUCCEEDED": "Runs", "NONE": "Held", "CANCELLED": "Cancelled"}
    done, foreseen = {}, {}
    for own, time, _, prospect in planned(*bodies):
        outcome = History.of(read_job(world.objects[SCHEDULED_JOBS, own.key])).outcomes.at(time).name
        done[own.key.name, short(time)] = (
            outlook_of.get(outcome, "Skipped"),
            starts.pop((own.key.name.removeprefix("p-"), time), None),
        )
        foreseen[own.key.name, short(time)] = prospect[:2]
    assert (foreseen, starts) == (done, {})
