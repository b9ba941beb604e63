import random

import pytest

from rondo.api.task_rules import Need, TaskRules
from rondo.planning.run_order import UNFINISHED, RunOrder, Stage, Standing, Step, upstream_of

# A capital letter has started, in the order of the tasks. A dash is no part of the run.
STAGES = {
    ".": Stage.PENDING,
    "r": Stage.RUNNING,
    "t": Stage.RETRYING,
    "s": Stage.SUCCEEDED,
    "k": Stage.NO_WORK,
    "m": Stage.MISSED,
    "f": Stage.FAILED,
    "c": Stage.CANCELLED,
    "u": Stage.UNKNOWN,
}
STEPS = {Step.GO: "G", Step.WAIT: ".", Step.SKIP: "K", Step.CANCEL: "C"}


def after(names="", **rules):
    return TaskRules(after=tuple(names), **rules)


def order_of(graph, states, is_ending=False, **changes):
    standings = {
        name: Standing(STAGES[state.lower()], index if state.isupper() else None)._replace(**changes.get(name, {}))
        for index, (name, state) in enumerate(zip(graph, states, strict=True), 1)
        if state != "-"
    }
    return RunOrder(graph.get, standings.get, is_ending)


def shown(graph, order):
    """For each pending task its step, or `!` if only a repair can help it."""

    def one(name):
        if (standing := order.standing(name)) is None or standing.stage != Stage.PENDING:
            return " "
        return "!" if order.stuck(name) else STEPS[order.verdict(name).step]

    return "".join(map(one, graph))


def diamond(**rules):
    return {"a": after(), "b": after("a"), "c": after("a"), "d": after("bc", **rules)}


GOES_ON = {"continues_on_failure": True, "on_skip": "Continue"}
RENTAL = {
    "p": after(),
    "s": after("p", teardowns=("t",)),
    "x": after("s", teardowns=("t",)),
    "y": after("x", teardowns=("t",)),
    "t": after("ys", teardown_of="s"),
    "z": after("t"),
}


@pytest.mark.parametrize(
    ("rules", "states", "steps", "outcome"),
    [
        ({}, "....", "G...", None),
        ({}, "S...", " GG.", None),
        ({}, "SSR.", "   .", None),
        ({}, "SSS.", "   G", None),
        ({}, "SFR.", "   !", None),
        ({}, "SSF.", "   !", "Failed"),
        ({}, "SSc.", "   !", "Cancelled"),
        ({}, "F...", " !!!", "Failed"),
        ({}, "K...", " KK.", None),
        ({}, "SKR.", "   K", None),
        ({}, "Kkkk", "    ", "Skipped"),
        ({}, "mmmm", "    ", "Skipped"),
        ({}, "SKSk", "    ", "Succeeded"),
        ({}, "SmSk", "    ", "Failed"),
        ({}, "SuS.", "   !", None),
        ({}, "SuSS", "    ", "Failed"),
        ({}, "R--.", "   .", None),
        ({}, "S--.", "   G", None),
        (GOES_ON, "SSF.", "   G", None),
        (GOES_ON, "SFR.", "   .", None),
        (GOES_ON, "F...", " !!G", None),
        (GOES_ON, "F..S", " !! ", "Failed"),
        (GOES_ON, "Kkk.", "   G", None),
        (GOES_ON | {"on_skip": "Skip"}, "Kkk.", "   K", None),
        ({"on_skip": "Join"}, "SKS.", "   G", None),
        ({"on_skip": "Join"}, "SKR.", "   .", None),
        ({"on_skip": "Join"}, "SKF.", "   !", "Failed"),
        ({"on_skip": "Join"}, "SKK.", "   K", None),
        ({"on_skip": "Continue"}, "SKK.", "   G", None),
        ({"on_skip": "Continue"}, "SKF.", "   !", "Failed"),
    ],
)
def test_after(rules, states, steps, outcome):
    order = order_of(graph := diamond(**rules), states)
    assert (shown(graph, order), order.outcome(graph)) == (steps, outcome)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, ".GK!!"),
        ({"on_missing": "Ignore"}, ".GG!!"),
        ({"on_missing": "Wait"}, ".G!!!"),
        ({"on_failure": "Continue"}, ".GKGG"),
        ({"on_failure": "Cancel"}, ".GKCC"),
    ],
)
def test_depends_on_a_task_of_the_same_run(options, steps):
    graph = {"a": after(), "b": after(needs=(Need(task="a", **options),))}
    assert "".join(shown(graph, order_of(graph, f"{state}."))[1] for state in "RSKFc") == steps


@pytest.mark.parametrize(
    ("states", "is_ending", "steps", "outcome"),
    [
        ("SSSS..", False, "    G.", None),
        ("SSF...", False, "   !G!", None),
        ("SSF.S.", False, "   ! !", "Failed"),
        ("SF....", False, "  !!G!", None),
        ("F.....", False, " !!!!!", "Failed"),
        ("Kkkk..", False, "    KK", None),
        ("SKkk..", False, "    GK", None),
        ("SSRc..", False, "    .!", None),
        ("Sscc..", False, "    G!", None),
        ("Sccc..", False, "    K!", None),
        ("SSSSF.", False, "     !", "Failed"),
        ("SSR...", True, "   C.C", None),
        ("SSCc.c", True, "    G ", None),
        ("SSCcSc", True, "      ", "Cancelled"),
        ("SS..c.", False, "  G. !", None),
    ],
)
def test_teardown(states, is_ending, steps, outcome):
    order = order_of(RENTAL, states, is_ending)
    assert (shown(RENTAL, order), order.outcome(RENTAL)) == (steps, outcome)


@pytest.mark.parametrize(
    ("states", "changes", "steps", "repeats"),
    [
        ("SSCc..", {"x": {"is_stopping": True}}, "    .!", ""),
        ("SS....", {"x": {"is_blocked": True}}, "  !!G!", ""),
        ("SS..S.", {"x": {"is_blocked": True}}, "  !! !", ""),
        ("SS..S.", {}, "  .. .", "s"),
        ("SS..R.", {}, "  .. .", ""),
        ("SS....", {"t": {"started_at": 5}}, "  ....", "s"),
        ("S.S.S.", {}, " G . .", ""),
        ("SSS.S.", {"s": {"started_at": 9}}, "   G..", ""),
        ("SSSSS.", {"s": {"started_at": 9}}, "    G.", "t"),
        ("SSSSk.", {}, "    G.", "t"),
        ("SS----", {}, "    G ", "t"),
    ],
)
def test_work_after_the_teardown_repeats_both(states, changes, steps, repeats):
    order = order_of(RENTAL, states, **changes)
    assert (shown(RENTAL, order), "".join(each for name in RENTAL for each in order.repeats(name))) == (steps, repeats)


def test_a_repair_includes_what_ran_past_the_failure():
    assert order_of(RENTAL, "SSF.S.").to_repair(RENTAL) == ["x", "t"]
    assert order_of(graph := diamond(**GOES_ON), "SFSS").to_repair(graph) == ["b", "d"]


def test_a_plain_task_reads_only_those_that_it_follows_and_a_long_chain_does_not_recurse():
    graph = {str(n): TaskRules(after=(str(n - 1),) if n else ()) for n in range(3000)}
    read = []

    def standing(name):
        read.append(name)
        return Standing(Stage.FAILED if name == "0" else Stage.PENDING)

    order = RunOrder(graph.get, standing)
    assert (order.verdict("2999").step, read) == (Step.WAIT, ["2998"])
    assert order.stuck("2999")


def random_graph(dice):
    graph = {}
    for name in "abcdefgh":
        before = dice.sample(sorted(graph), min(len(graph), dice.randint(0, 3)))
        setup = dice.choice(upstream_of(graph.get, before)) if before and dice.random() < 0.3 else None
        if setup and not graph[setup].teardown_of:
            graph[name] = after(dict.fromkeys([*before, setup]), teardown_of=setup)
            for user in upstream_of(graph.get, before):
                if setup in upstream_of(graph.get, [user]):
                    graph[user] = graph[user].model_copy(update={"teardowns": (*graph[user].teardowns, name)})
        else:
            on_skip = dice.choice(["Skip", "Join", "Continue"])
            graph[name] = after(before, continues_on_failure=dice.random() < 0.2, on_skip=on_skip)
    return graph


@pytest.mark.parametrize("seed", range(300))
def test_any_run_ends_with_every_setup_undone_and_no_work_beside_its_teardown(seed):
    dice = random.Random(seed)
    graph, repairs, is_ending = random_graph(dice), 2, False
    standings, rented = dict.fromkeys(graph, Standing()), set()

    def move(name, stage, **changes):
        standings[name] = standings[name]._replace(stage=stage, **changes)

    for clock in range(1, 500):
        order = RunOrder(graph.get, dict(standings).get, is_ending)
        if order.outcome(graph):
            assert not rented
            if not (repairs and (again := order.to_repair(graph))):
                return
            repairs, is_ending = repairs - 1, False
            for name in dice.choice([again, again[:1]]):
                move(name, Stage.PENDING)
            continue
        is_ending = is_ending or dice.random() < 0.02
        moves = [name for name in graph if standings[name].stage == Stage.RUNNING or order.repeats(name)]
        moves += [
            name for name in graph if standings[name].stage == Stage.PENDING and order.verdict(name).step != Step.WAIT
        ]
        name = dice.choice(moves)
        if standings[name].stage == Stage.RUNNING:
            move(name, dice.choice([Stage.SUCCEEDED] * 4 + [Stage.FAILED, Stage.NO_WORK]))
        elif repeats := order.repeats(name):
            move(repeats[0], Stage.PENDING)
        elif (step := order.verdict(name).step) == Step.GO:
            users = [each for each in graph if name in graph[each].teardowns]
            assert all(standings[each].stage != Stage.RUNNING for each in (*users, *graph[name].teardowns))
            if not (graph[name].continues_on_failure or graph[name].teardown_of):
                assert all(standings[each].stage not in (*UNFINISHED, Stage.FAILED) for each in graph[name].after)
            rented = rented - {name} | {each for each in graph if graph[each].teardown_of == name}
            move(name, Stage.RUNNING, started_at=clock)
        else:
            move(name, Stage.NO_WORK if step == Step.SKIP else Stage.CANCELLED)
    raise AssertionError("the run does not end")
