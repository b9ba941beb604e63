"""The overview and the pages of single objects."""

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS
from rondo.client.catalog import Catalog, load_catalog
from rondo.client.explain.why.job import why
from rondo.manifests.read import read_manifests
from rondo.ui.problems import PageError
from rondo.ui.views.backfills import backfills
from rondo.ui.views.graph import graph
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.instance import instance
from rondo.ui.views.jobs import continuous_job, scheduled_job
from rondo.ui.views.overview import neglect_warning, overview
from rondo.ui.views.timeline import timeline
from tests.unit.kinds.scheduledjob.support import Paper, at
from tests.unit.manifests.builders import job
from tests.unit.ui.crowds import crowd, seasoned
from tests.unit.ui.warehouse import EXAMPLE, NAMESPACE, NOW, catalog_of


def about(name, time=None, namespace=NAMESPACE, **more):
    return Query({"namespace": namespace, "name": name, "time": format_instant(at(time)) if time else "", **more})


def names(rows):
    return [row["name"] for row in rows]


def test_what_has_failed_comes_first_and_then_what_it_holds_up(morning):
    data = overview(morning, Query({}))
    assert [(row["name"], row["state"]) for row in data["rows"][:6]] == [
        ("clean-orders", "Failed"),  # later instances have succeeded, but nobody has repaired this one
        ("fetch-rates", "Failed"),
        ("order-events", "Backoff"),
        ("daily-sales", "Blocked"),
        ("morning-report", "Blocked"),  # through daily-sales
        ("stock-levels", "Blocked"),
    ]
    assert data["groups"] == {"trouble": 6, "running": 2, "idle": 2}


def test_the_strip_ends_with_the_latest_outcome(morning):
    strips = {row["name"]: [each["state"] for each in row["strip"]] for row in overview(morning, Query({}))["rows"]}
    assert strips["fetch-rates"] == ["Succeeded", "Succeeded", "Failed"]
    assert strips["ingest-orders"] == ["Succeeded"] * 13 + ["Running"]
    assert strips["order-events"] == ["Succeeded"] * 2 + ["Failed"] * 5
    assert strips["monthly-close"] == []


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"q": "ORDERS"}, ["clean-orders", "ingest-orders"]),
        ({"q": "orders clean"}, ["clean-orders"]),
        ({"q": "backoff"}, ["order-events"]),
        ({"q": ".*"}, []),
        ({"show": "running"}, ["ingest-orders", "snapshot-customers"]),
        ({"namespace": "ware"}, []),
    ],
)
def test_filters(morning, parameters, expected):
    assert names(overview(morning, Query(parameters))["rows"]) == expected


def test_a_wait_that_ends_by_itself_is_no_trouble():
    load = Paper(name="load", schedule="0 1 * * *")
    report = Paper(name="report", schedule="0 2 * * *", dependsOn=[{"name": "load"}])
    report.upstreams = [load]
    for now in (load.now, at("02:00")):
        for each in (load, report):
            each.now = now
            each.settle()
    data = overview(ViewInputs(catalog_of(load.body, report.body), at("02:00")), Query({"show": "waiting"}))
    assert (names(data["rows"]), data["groups"]) == (["report"], {"waiting": 1, "running": 1})


@pytest.mark.parametrize("view", [overview, timeline])
def test_pages_hold_every_job_once(view):
    inputs = ViewInputs(catalog_of(*crowd(120, NOW)), NOW)
    pages = view(inputs, Query({}))["pages"]
    seen = [name for page in range(1, pages + 1) for name in names(view(inputs, Query({"page": str(page)}))["rows"])]
    assert pages > 2
    assert sorted(seen) == [f"job-{number:04}" for number in range(120)]
    assert view(inputs, Query({"page": "999"}))["page"] == pages


def test_an_instance_gives_the_answer_of_rondo_why_for_the_same_cluster(morning):
    data = instance(ViewInputs(morning.catalog, NOW, flags="--context prod"), about("morning-report", "06:00"))
    assert [(step["depth"], step["name"], step["state"], step["isRoot"]) for step in data["why"]] == [
        (0, "morning-report", "Waiting", False),
        (1, "daily-sales", "Waiting", False),
        (2, "fetch-rates", "Failed", True),
    ]
    answer = why(morning.catalog, Key(NAMESPACE, "morning-report"), at("06:00"), NOW)
    assert [each["command"] for each in data["commands"]] == [f"{one.line} --context prod" for one in answer.commands]
    assert not data["hasLogs"]
    assert instance(morning, about("fetch-rates", "00:00"))["hasLogs"]


def test_a_manual_run_is_told_from_the_instance_of_the_same_time():
    paper = Paper("0 2 * * *")
    paper.drain("02:00")
    paper.run_now("1")
    inputs = ViewInputs(catalog_of(paper.body), at("02:01"))
    (row,) = overview(inputs, Query({}))["rows"]
    planned, manual = row["strip"]
    assert planned["time"] == manual["time"]
    assert instance(inputs, about("job", "02:00", "default"))["state"] == "Succeeded"
    assert instance(inputs, about("job", "02:00", "default", manual=manual["manual"]))["state"] == "Running"
    with pytest.raises(PageError, match="no longer lists"):
        instance(inputs, about("job", "02:00", "default", manual="gone"))


def test_a_job_lists_its_instances_page_by_page_and_by_state(morning):
    first = scheduled_job(morning, about("clean-orders"))
    second = scheduled_job(morning, about("clean-orders", before=format_instant(first["earlier"])))
    times = [each["time"] for each in first["instances"] + second["instances"]]
    assert times == list(range(at("08:05"), at("08:05") - 40 * 3600, -3600))
    (failed,) = scheduled_job(morning, about("clean-orders", state="Failed"))["instances"]
    assert failed["time"] == at("05:05")
    assert (names(first["upstream"]), names(first["downstream"])) == (
        ["ingest-orders"],
        ["daily-sales", "stock-levels"],
    )


def test_a_stream_in_backoff(morning):
    data = continuous_job(morning, about("order-events"))
    assert (data["state"], data["next"] - NOW, data["consecutiveFailures"]) == ("Backoff", 66, 5)
    assert (data["lastFailure"]["exitCode"], data["lastFailure"]["time"]) == (1, NOW - 14)
    assert data["commands"][-1]["command"] == "rondo run-now order-events -n warehouse"


def test_a_backfills_progress(morning):
    (row,) = backfills(morning, Query({"q": "snapshot"}))["rows"]
    assert (row["state"], row["total"], row["zone"]) == ("Running", 21, "Europe/Berlin")
    assert row["counts"] == {"Succeeded": 12, "Failed": 0, "Skipped": 0, "Running": 2}


def test_manifests_show_what_is_to_come_and_offer_no_commands():
    inputs = ViewInputs(load_catalog(read_manifests([str(EXAMPLE)], False), NAMESPACE), NOW)
    rows = {row["name"]: row for row in overview(inputs, Query({}))["rows"]}
    assert rows["fetch-rates"]["next"] == rows["fetch-rates"]["strip"][0]["time"] == at("03-04 00:00")
    data = instance(inputs, about("daily-sales", "01:00"))
    assert (data["state"], data["commands"]) == ("Planned", [])
    assert (data["outlook"]["verdict"], data["outlook"]["earliestStart"]) == ("Runs", at("01:00"))
    assert scheduled_job(inputs, about("daily-sales"))["instances"][0]["time"] == at("03-04 01:00")


def test_an_upstream_that_may_not_be_read_is_named_as_such():
    catalog = Catalog()
    report = seasoned("report", "0 2 * * *", {"name": "ledger", "namespace": "finance"}, now=NOW)
    catalog.replace(SCHEDULED_JOBS, "default", [report])
    inputs = ViewInputs(catalog, NOW, "default")
    (link,) = instance(inputs, about("report", "02:00", "default"))["upstream"]
    assert (link["count"], link["rule"]) == (0, "Natural: you may not read this job")
    assert graph(inputs, Query({}))["pipelines"][0]["nodes"][0]["absent"] == "you may not read it"
    with pytest.raises(PageError, match="does not read namespace finance") as refusal:
        scheduled_job(inputs, about("ledger", namespace="finance"))
    assert refusal.value.status == 403


def test_broken_jobs_say_what_is_wrong_and_disturb_no_view():
    damaged = seasoned("damaged", "@hourly", now=NOW)
    damaged["status"]["history"]["weeks"] = {"2026-03-02": "junk"}
    bodies = [
        damaged,
        job("invalid", "61 * * * *", namespace="default"),
        seasoned("orphan", "@hourly", "absent", "invalid", "damaged", now=NOW),
        seasoned("ouroboros", "@hourly", "ouroboros", now=NOW),
        seasoned("sound", "@hourly", now=NOW),
    ]
    inputs, everyone = ViewInputs(catalog_of(*bodies), NOW), sorted(body["metadata"]["name"] for body in bodies)
    assert sorted(names(overview(inputs, Query({}))["rows"])) == everyone
    rows = timeline(inputs, Query({"job": "default/orphan", "at": format_instant(at("08:00"))}))["rows"]
    assert sorted(row["name"] for row in rows if row["problem"]) == everyone[:-1]
    drawn = graph(inputs, Query({}))
    assert [len(each["nodes"]) for each in drawn["pipelines"]] == [4, 1]
    assert names(drawn["singles"]) == ["sound"]
    pages = {name: scheduled_job(inputs, about(name, namespace="default")) for name in everyone}
    assert "61" in pages["invalid"]["why"][0]["message"]
    assert pages["damaged"]["state"] == "Unreadable"


def test_it_warns_when_the_operator_lets_a_planned_time_pass(morning):
    assert neglect_warning(morning) is None
    assert "has not acted on its planned time" in neglect_warning(ViewInputs(morning.catalog, NOW + 3600)).message
