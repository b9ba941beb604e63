import random

import pytest

from rondo.api.dependency import Dependency
from rondo.api.names import Key
from rondo.api.pipeline import Pipeline
from rondo.kinds.pipeline.task_order import TaskOrder
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph
from rondo.manifests.validate import validate
from rondo.planning.dependency_order import order_jobs
from rondo.planning.rules import pick
from rondo.planning.timeline import timeline_for, written_epoch
from tests.unit.kinds.pipeline.support import World, manifest, task
from tests.unit.manifests.builders import job, parsed
from tests.unit.planning.support import at

A, B = Key("default", "a"), Key("default", "b")
NEAREST, TOKYO, BERLIN = {"rule": "Nearest"}, {"timeZone": "Asia/Tokyo"}, {"timeZone": "Europe/Berlin"}


def window(unit="Day", offset=-1, **fields):
    return {"rule": "Window", "window": {"unit": unit, "offset": offset, **fields}, "onMissing": "Ignore"}


def pair(first, back, second, forth=None, of_first=None, of_second=None):
    return (
        job("a", first, {"name": "b", **back}, **of_first or {}),
        job("b", second, {"name": "a", **(forth or {})}, **of_second or {}),
    )


def ordered(bodies):
    specs = {Key("default", body["metadata"]["name"]): body["spec"] for body in bodies}
    upstreams = {key: [Key("default", each["name"]) for each in spec["dependsOn"]] for key, spec in specs.items()}
    return order_jobs(upstreams, specs.get)


LOOPS = {
    "yesterday, and the same day": pair("0 2 * * *", window(), "0 3 * * *"),
    "yesterday, and a later time of the same day": pair("0 23 * * *", window(), "0 1 * * *"),
    "all of yesterday's hours, with daylight saving": pair("0 * * * *", window(), "0 3 * * *", {}, BERLIN, BERLIN),
    "the hour before": pair("5 * * * *", window("Hour"), "* * * * *", NEAREST, BERLIN, BERLIN),
    "last month": pair("0 2 * * *", window("Month"), "0 3 1 * *", window("Month", 0)),
    "the nearest, which is yesterday's": pair("0 2 * * *", NEAREST, "0 3 * * *"),
    "a shift that ends before the upstream's time": pair("0 7 * * *", window(shiftMinutes=360), "0 7 * * *"),
    "two zones whose days do not meet": pair("0 20 * * *", window(), "0 8 * * *", {}, {}, TOKYO),
    "only because of the day of the month": pair("0 2 1 * *", window(), "0 3 * * *", window("Month", 0)),
    "its own yesterday": (job("a", "0 * * * *", {"name": "a", **window()}),),
}
CYCLES = {
    "the same day": pair("0 2 * * *", {}, "0 3 * * *"),
    "the nearest, at the same time": pair("0 2 * * *", NEAREST, "0 2 * * *", NEAREST),
    "a shift that reaches today's": pair("0 2 * * *", window(shiftMinutes=181), "0 3 * * *"),
    "yesterday here is today there": pair("0 2 * * *", window(), "0 8 * * *", {}, {}, TOKYO),
    "a window in another zone": pair("0 20 * * *", window(**TOKYO), "0 3 * * *"),
    "only in summer": pair("30 22 * * *", window(**BERLIN), "0 3 * * *"),
    "yesterday, and all of the week": pair("0 2 * * *", window(), "0 3 * * *", window("Week", 0)),
    "yesterday, and the day after tomorrow": pair("0 2 * * *", window(), "0 3 * * *", window(shiftMinutes=4320)),
    "only on Friday the 13th": pair("0 2 13 * *", {}, "0 3 * * FRI"),
    "a second edge beside yesterday's": (job("a", "@daily", {"name": "b", **window()}, "b"), job("b", "@daily", "a")),
    "its own day": (job("a", "0 * * * *", {"name": "a", **window(offset=0)}),),
}


@pytest.mark.parametrize(("name", "bodies"), (LOOPS | CYCLES).items(), ids=list(LOOPS | CYCLES))
def test_the_operator_and_validate_find_a_cycle_only_where_an_instance_can_reach_itself_or_a_later_one(name, bodies):
    graph = DependencyGraph()
    for body in bodies:
        upstreams = [Key("default", each["name"]) for each in body["spec"]["dependsOn"]]
        graph.update(Key("default", body["metadata"]["name"]), upstreams, body["spec"])
    errors = [problem.flaw.message for problem in validate(parsed(*bodies)).errors]
    assert len(graph.refresh()) == len(bodies) * (name in CYCLES)
    assert ["form a cycle" in error for error in errors] == [True] * (name in CYCLES)


def test_an_edit_of_the_schedule_alone_opens_and_closes_a_cycle():
    graph, (first, second) = DependencyGraph(), LOOPS["the nearest, which is yesterday's"]
    graph.update(A, [B], first["spec"])
    for schedule, changed, cycle in ("0 3 * * *", "", ""), ("0 1 * * *", "ab", "ab"), ("0 4 * * *", "ab", ""):
        graph.update(B, [A], second["spec"] | {"schedule": schedule})
        assert [{key.name for key in keys} for keys in (graph.refresh(), graph.cycle(A))] == [set(changed), set(cycle)]


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_leaves_out_the_edge_that_looks_back(step):
    assert ordered(LOOPS["yesterday, and the same day"][::step]) == ([A, B], [], {(A, B)})


@pytest.mark.parametrize("seed", range(40))
def test_a_cycle_is_found_exactly_if_some_instance_of_a_year_leads_back_to_itself_or_beyond(seed):
    rng, zones = random.Random(seed), ["UTC", "Asia/Tokyo", "Europe/Berlin", "America/New_York"]
    shift = {"shiftMinutes": rng.choice([0, 0, 300, -300]), "timeZone": rng.choice(zones)}
    rules = rng.choice([window(**shift), window(**shift), NEAREST]), rng.choice([{}, NEAREST, window(offset=0)])
    times = [f"30 {rng.choice([1, 2, 4, 14, 22, '3,15'])} * * *" for _ in "ab"]
    bodies = pair(times[0], rules[0], times[1], rules[1], *({"timeZone": rng.choice(zones)} for _ in "ab"))
    a, b = (timeline_for((written_epoch(x["spec"]["schedule"], x["spec"]["timeZone"], None, None),)) for x in bodies)
    back, forth = (Dependency.model_validate(body["spec"]["dependsOn"][0]) for body in bodies)
    leads_back = any(
        further >= time
        for time in a.times(at("2090-01-01"), at("2091-01-01"))
        for picked in b.times(*pick(a, time, b, back))
        for further in a.times(*pick(b, picked, a, forth))
    )
    assert bool(ordered(bodies).cycles) == leads_back


def test_validate_warns_that_a_loop_which_skips_what_is_missing_never_begins():
    (problem,) = validate(parsed(*pair("0 2 * * *", window() | {"onMissing": "Skip"}, "0 3 * * *"))).problems
    assert (problem.flaw.field, problem.flaw.warning) == ("spec.dependsOn[0].onMissing", True)


def incremental(**fields):
    return task("merge", "stage"), task("stage", dependsOn=[{"name": "p-merge", **window("Hour", **fields)}])


@pytest.mark.parametrize(("shift", "cycles"), [(0, 0), (1, 1)])
def test_a_task_may_wait_for_the_earlier_runs_of_a_task_after_it(shift, cycles):
    order = TaskOrder.of(Pipeline.model_validate(manifest(*incremental(shiftMinutes=shift))))
    assert len(order.cycles) == cycles
    assert cycles or (list(order.tasks), order.earlier) == (["stage", "merge"], {"stage": ["merge"]})


async def test_each_run_of_such_a_pipeline_waits_for_the_one_before():
    world = await World(*incremental(), maxConcurrent=3).settle()
    await world.until("03:30")
    assert world.started == ["stage 01:00"]
    await world.finish_all()
    assert world.started == [f"{name} 0{hour}:00" for hour in (1, 2, 3) for name in ("stage", "merge")]
