import asyncio
import random
import shlex

import pytest

from rondo.api.continuousjob import ContinuousJobStatus
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, SCHEDULED_JOBS
from rondo.cli.commands.why import answer_lines
from rondo.client.catalog import Catalog
from rondo.client.cluster.fetch import fetch_upstreams
from rondo.client.explain.why.job import why, why_continuous
from rondo.kube.api import Listing
from tests.unit.client.explain.pipelines import Pipeline, key, three_levels
from tests.unit.kinds.scheduledjob.support import Paper, at, short
from tests.unit.manifests.builders import stream

DAILY, HOURLY = "0 1 * * *", "0 * * * *"
YESTERDAY = {"rule": "Window", "window": {"unit": "Day", "offset": -1}}


def roots(answer):
    return [(step.key.name, *map(short, step.times), step.state) for step in answer.steps if step.root]


def commands(answer):
    lines = (command.line.removesuffix(" -n default") for command in answer.commands)
    return [line.removeprefix("rondo ").replace("2026-03-03T", "").replace(":00Z", "") for line in lines]


def pair(up=DAILY, dependency=None, **spec):
    return Pipeline().add("up", up, **spec).add("down", "0 2 * * *", {"name": "up", **(dependency or {})})


def one_running():
    pipeline = pair("0 0-1 * * *").run("00:00")
    pipeline.now = "03:00"
    pipeline.jobs["up"].edit(schedule="0 0,1,2 * * *")
    for job in pipeline.jobs.values():
        job.settle("03:00")
    return pipeline


CASES = {
    "a failure": (
        lambda: pair().run("03:00", up=["01:00"]),
        [("up", "01:00", "Failed")],
        ["logs up 01:00", "rerun up 01:00", "mark-succeeded up 01:00"],
    ),
    "a time that has not come": (lambda: pair("0 12 * * *").run("03:00"), [("up", "12:00", "Planned")], []),
    "a suspended job": (lambda: pair(suspend=True).run("03:00"), [("up", "01:00", "Queued")], ["resume up"]),
    "a suspended job whose time has not come": (
        lambda: pair("0 12 * * *", suspend=True).run("03:00"),
        [("up", "12:00", "Planned")],
        ["resume up"],
    ),
    "a run ahead in the queue": (one_running, [("up", "01:00", "Running")], ["logs up 01:00 -f"]),
    "a day before the upstream existed": (
        lambda: pair("0 */6 * * *", YESTERDAY | {"onMissing": "Wait"}).run("03:00"),
        [("up", "03-02 00:00", "03-02 06:00", "03-02 12:00", "03-02 18:00", "NotScheduled")],
        ["backfill up --from 2026-03-02T00:00 --to 2026-03-02T18:01 --reprocess Missing"],
    ),
    "a time past the upstream's end, which rerun would refuse": (
        lambda: pair("0 12 * * *", {"onMissing": "Wait"}, endAt="2026-03-03T01:00:00Z").run("03:00"),
        [("up", "12:00", "NotScheduled")],
        ["backfill up --from 12:00 --to 12:01 --reprocess Missing"],
    ),
    "a cancellation passed down": (
        lambda: pair(dependency={"onFailure": "Cancel"}).run("03:00", up=["01:00"]),
        [("up", "01:00", "Failed")],
        ["logs up 01:00", "rerun up 01:00", "mark-succeeded up 01:00", "rerun down 02:00"],
    ),
    "a failure that is no obstacle": (
        lambda: pair("0 1,12 * * *", {"onFailure": "Continue"}).run("03:00", up=["01:00"]),
        [("up", "12:00", "Planned")],
        [],
    ),
    "two obstacles in one dependency": (
        lambda: pair("0 1,12 * * *").run("03:00", up=["01:00"]),
        [("up", "01:00", "Failed"), ("up", "12:00", "Planned")],
        ["logs up 01:00", "rerun up 01:00", "mark-succeeded up 01:00"],
    ),
    "an empty Traditional pick": (
        lambda: (
            Pipeline()
            .add("up", "*/30 5 * * *")
            .add("down", "0 2-3 * * *", {"name": "up", "rule": "Traditional"})
            .run("02:30")
        ),
        [("down", "02:00", "Skipped")],
        ["rerun down 02:00 --ignore-dependencies"],
    ),
    "an absent upstream": (
        lambda: Pipeline().add("down", DAILY, "up").run("03:00"),
        [("down", "01:00", "Waiting")],
        ["kubectl edit sj/down"],
    ),
    "an invalid upstream": (lambda: pair("61 * * * *").run("03:00"), [("up", "Invalid")], ["kubectl edit sj/up"]),
    "a cycle": (
        lambda: Pipeline().add("a", DAILY, "down").add("b", DAILY, "a").add("down", DAILY, "b").run("03:00"),
        [("down", "01:00", "Waiting")],
        ["kubectl edit sj/down"],
    ),
    "a backlog behind a failed predecessor": (
        lambda: Pipeline().add("down", HOURLY, dependsOnPrevious=True).run("03-30 00:00", down=["02:00"]),
        [("down", "02:00", "Failed")],
        ["logs down 02:00", "rerun down 02:00", "mark-succeeded down 02:00"],
    ),
    "nothing wrong": (lambda: pair().run("03:00"), [], []),
    "a success after a failure": (
        lambda: Pipeline().add("down", HOURLY).run("03:00", down=["01:00"]),
        [("down", "01:00", "Failed")],
        ["logs down 01:00", "rerun down 01:00", "mark-succeeded down 01:00"],
    ),
    "a success long after a failure": (
        lambda: Pipeline().add("down", DAILY).run("03:00", down=["01:00"]).run("03-05 03:00"),
        [],
        ["why down 01:00"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_root_causes_and_the_commands(case):
    build, causes, expected = CASES[case]
    answer = build().why("down")
    assert (roots(answer), commands(answer)) == (causes, expected)


def test_three_levels_lead_to_the_exit_code_by_way_of_the_rules():
    pipeline = three_levels().run("01:00").run("01:20")
    ingest = pipeline.jobs["ingest"]
    ingest.settle("01:30")
    ended = {"name": "main", "state": {"terminated": {"exitCode": 3, "reason": "Error"}}}
    ingest.add_pod("01:30", {"phase": "Failed", "containerStatuses": [ended]}, containers=[{"name": "main"}])
    ingest.finish("01:30", ok=False)
    pipeline.run("07:00")
    assert (
        "\n".join(answer_lines(pipeline.why("report"), pipeline.catalog(), at("07:00"))).count("exited with code 3")
        == 1
    )
    assert [(step.depth, step.key.name, step.rule) for step in pipeline.why("report").steps] == [
        (0, "report", ""),
        (1, "rollup", "Natural: all of the same day"),
        (2, "ingest", "Natural: all instances since this job's previous planned time"),
    ]


def test_a_failure_keeps_its_cause_through_a_day_of_successes_until_it_is_repaired():
    pipeline = pair(HOURLY).run("23:30", up=["01:00"])
    assert pipeline.why("down").steps[-1].reason
    assert len(pipeline.jobs["up"].status.recent) == 10
    pipeline.paste("rondo rerun up 2026-03-03T01:00:00Z")
    pipeline.run().run("03-04 12:00")
    assert {each.state for each in pipeline.jobs["up"].status.recent} == {"Succeeded"}


def test_a_waiting_instance_of_a_stalled_job_has_both_causes():
    pipeline = pair().run("03:00", up=["01:00"])
    pipeline.jobs["down"].edit(jobTemplate={"spec": {"template": []}})
    answer = pipeline.run().why("down")
    assert roots(answer) == [("up", "01:00", "Failed"), ("down", "Invalid")]
    assert "kubectl edit sj/down" in commands(answer)


def test_one_edit_is_suggested_once():
    pipeline = Pipeline().add("down", DAILY, "absent").run("03:00")
    pipeline.jobs["down"].edit(jobTemplate={"spec": {"template": []}})
    assert commands(pipeline.run().why("down")) == ["kubectl edit sj/down"]


def test_a_long_chain_of_previous_instances_is_a_few_steps():
    answer = (
        Pipeline()
        .add("job", HOURLY, dependsOnPrevious=True)
        .run("04-01 00:00", job=["02:00"])
        .why("job", "04-01 00:00")
    )
    assert [(step.state, len(step.times)) for step in answer.steps] == [("Waiting", 1), ("Waiting", 693), ("Failed", 1)]


def test_a_hidden_upstream_is_named_from_the_dependents_status():
    up = Paper(DAILY, name="up", namespace="theirs", allowDependentsFrom=["*"], suspend=True)
    down = Paper("0 2 * * *", name="down", on=up)
    down.settle("03:00")
    catalog = Catalog()
    catalog.put(SCHEDULED_JOBS, down.body)
    last = why(catalog, key("down"), None, at("03:00")).steps[-1]
    assert (last.key, list(last.times), last.state) == (Key("theirs", "up"), [at("01:00")], "Hidden")


def layers(depth, width):
    """Each job waits for every job of the layer before, and the first one has failed."""
    pipeline = Pipeline().add("root", DAILY).add("copied", DAILY, "root").run("03:00", root=["01:00"])
    model, catalog, above = pipeline.jobs.pop("copied").body, pipeline.catalog(), ["root"]
    for level in range(depth):
        names, spec = [f"job-{level}-{n}" for n in range(width)], {"dependsOn": [{"name": each} for each in above]}
        for name in names:
            catalog.put(
                SCHEDULED_JOBS, model | {"metadata": model["metadata"] | {"name": name}, "spec": model["spec"] | spec}
            )
        above = names
    return catalog, key(above[0])


@pytest.mark.parametrize(("depth", "width"), [(2000, 1), (60, 2), (5, 20)])
def test_deep_chains_and_diamonds_lead_to_one_root(depth, width):
    catalog, top = layers(depth, width)
    answer = why(catalog, top, None, at("03:00"))
    assert roots(answer) == [("root", "01:00", "Failed")]
    assert sum(not step.repeated for step in answer.steps) == (depth - 1) * width + 2
    lines = list(answer_lines(answer, catalog, at("03:00")))
    assert len(lines) < 120
    assert max(map(len, lines)) < 160
    assert any("root  2026-03-03 01:00  Failed" in line for line in lines)
    assert "  rondo rerun root 2026-03-03T01:00:00Z -n default" in lines


def test_a_deep_chain_is_read_in_a_few_calls():
    cluster, top = layers(300, 1)
    calls = []

    class Api:
        async def get(self, resource, wanted):
            calls.append("get")
            return cluster.body(resource, wanted)

        async def list(self, resource, namespace):
            calls.append("list")
            return Listing([cluster.body(resource, each) for each in cluster.keys(resource, namespace)], "1")

    catalog = Catalog()
    catalog.put(SCHEDULED_JOBS, cluster.body(SCHEDULED_JOBS, top))
    asyncio.run(fetch_upstreams(Api(), catalog))
    assert (catalog.keys(SCHEDULED_JOBS), calls) == (cluster.keys(SCHEDULED_JOBS), ["get"] * 20 + ["list"])


@pytest.fixture(autouse=True)
def _no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


@pytest.mark.parametrize("seed", range(40))
def test_pasting_the_commands_in_order_mends_everything(seed):
    rng, pipeline = random.Random(seed), Pipeline()
    schedules = ["0 1 * * *", "0 1,3 * * *", "0 1-2 * * *"]
    for name in "abcde":
        upstreams = [
            {"name": each, "onFailure": rng.choice(["Wait", "Cancel"]), "onMissing": rng.choice(["Skip", "Wait"])}
            for each in rng.sample(sorted(pipeline.jobs), min(len(pipeline.jobs), 2))
        ]
        spec = {"suspend": rng.random() < 0.1, "dependsOnPrevious": rng.random() < 0.2}
        pipeline.add(name, rng.choice(schedules), *upstreams, created=rng.choice(["00:00"] * 4 + ["01:30"]), **spec)
    pipeline.run("04:00", **{name: ["01:00"] for name in "abcde" if rng.random() < 0.4})
    for command in pipeline.why("e", "01:00").commands:
        pipeline.paste(command.line)
    assert pipeline.run().instances("e").at(at("01:00")).state == "Succeeded"


def test_a_name_that_both_kinds_bear_is_spelled_out():
    pipeline = pair().run("03:00", up=["01:00"])
    catalog = pipeline.catalog()
    catalog.put(CONTINUOUS_JOBS, stream("up") | {"metadata": {"name": "up", "namespace": "default"}})
    assert shlex.split(why(catalog, key("down"), None, at("03:00")).commands[0].line)[:3] == ["rondo", "logs", "sj/up"]


@pytest.mark.parametrize(
    ("status", "words", "verbs"),
    [
        ({"consecutive_failures": 3, "backoff_seconds": 20}, "3 runs in a row have failed", ["logs", "run-now"]),
        (
            {"run": 4, "attempt": 2, "retries": 2, "run_started_at": 0, "backoff_seconds": 2},
            "retry 2 of 3",
            ["logs", "run-now"],
        ),
        ({"phase": "Suspended", "message": "Suspended"}, "Suspended", ["resume"]),
    ],
)
def test_a_continuous_job_explains_its_delay(status, words, verbs):
    stored = ContinuousJobStatus(**{"phase": "Backoff", "next_start_time": 107} | status).to_json()
    catalog = Catalog()
    catalog.put(CONTINUOUS_JOBS, stream() | {"metadata": {"name": "a", "namespace": "default"}, "status": stored})
    answer = why_continuous(catalog, key("a"), 100)
    assert words in answer.steps[0].message
    assert [command.line.split()[1] for command in answer.commands] == verbs
