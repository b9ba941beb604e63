"""What the commands count as trouble: the Healthy condition, and the signs of a stopped operator."""

import json
import random
from copy import deepcopy
from pathlib import Path

import pytest

from rondo.api.base import format_instant
from rondo.api.conditions import Finding
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, Key
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, SCHEDULED_JOBS
from rondo.client.catalog import load_catalog
from rondo.client.explain.graph import job_graph
from rondo.client.explain.health.summaries import summaries
from rondo.client.explain.health.verdict import health_of
from rondo.client.explain.why.holdups import unfinished_upstreams
from rondo.client.explain.why.job import why, why_continuous
from rondo.client.leaders import Leader
from rondo.kube.api import EventType, WatchEvent
from rondo.manifests.validate import validate
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.overview import overview
from tests.unit.client.explain.pipelines import Pipeline, key
from tests.unit.kinds.scheduledjob.support import Paper, at
from tests.unit.manifests.builders import backfill, job, parsed, stream
from tests.unit.ui.warehouse import catalog_of

KINDS = {each.kind: each for each in (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS)}
THEN = at("02:00")
STAMP = format_instant(THEN)


def condition(type_, status, reason="Reason", message=""):
    fields = {"reason": reason, "message": message, "lastTransitionTime": STAMP, "observedGeneration": 1}
    return {"type": type_, "status": str(status), **fields}


def with_conditions(body, *conditions):
    others = [each for each in body["status"]["conditions"] if all(each["type"] != new["type"] for new in conditions)]
    body["status"]["conditions"] = [*others, *conditions]
    return body


def stored(body, **status):
    body["metadata"] |= {"namespace": "default", "uid": "u", "generation": 1, "creationTimestamp": STAMP}
    well = [condition("Ready", True), condition("Healthy", True)]
    return body | {"status": {"observedGeneration": 1, "conditions": well, **status}}


def written(body, *path):
    fields = {}
    for step in reversed(path):
        fields = {f"f:{step}": fields}
    body["metadata"]["managedFields"] = [{"time": STAMP, "fieldsV1": fields}]
    return body


def annotated(body, name):
    body["metadata"]["annotations"] = {name: "new"}
    return written(body, "metadata", "annotations", name)


def edited(body):
    body["metadata"]["generation"] += 1
    return written(body, "spec")


def yearly(**spec):
    return Paper("@yearly", **spec).body


def stalled():
    paper = Paper("@yearly")
    paper.edit(schedule="61 * * * *")
    return paper.body


def health(body, now, children=None):
    catalog, kind = catalog_of(body), KINDS[body.get("kind", "ScheduledJob")]
    if children is not None:
        catalog.children[kind].replace(None, children)
    return health_of(catalog, kind, key(body["metadata"]["name"]), now)


def with_a_job(**status):
    paper = Paper("0 2 * * *")
    paper.settle("02:00")
    return paper.body, [paper.job("02:00") | {"status": status}]


def with_a_pod(phase, code=None, stopping=None, **metadata):
    state = {} if code is None else {"terminated": {"exitCode": code, "finishedAt": STAMP}}
    status = {"phase": phase, "containerStatuses": [{"name": "main", "state": state}]}
    pod = {"metadata": {"namespace": "default", "name": "a-1", **metadata}, "status": status}
    return stored(stream(), phase="Running", podName="a-1", stopping=stopping), [pod]


def overdue():
    paper = Paper("0 1 * * *", dueAfterSeconds=3600)
    paper.settle("01:00")
    return paper.body


DELETED = {"deletionTimestamp": format_instant(THEN + 600), "deletionGracePeriodSeconds": 600}
STOPPING = {"outcome": "Cancelled", "reason": "Suspended", "time": STAMP}
SIGNS = {
    "planned time": (lambda: [Paper("0 2 * * *").body], "acted on its planned time"),
    "planned time, not Ready": (lambda: [Paper("0 2 * * *", dependsOn=[{"name": "x"}]).body], "acted on its planned"),
    "edit": (lambda: [edited(yearly())], "processed its latest spec"),
    "edit, Stalled": (lambda: [edited(stalled())], "processed its latest spec"),
    "run-now": (lambda: [annotated(yearly(), RUN_NOW_ANNOTATION)], "answered rondo.dev/run-now"),
    "request, Stalled": (lambda: [annotated(stalled(), REQUEST_ANNOTATION)], "answered rondo.dev/request"),
    "late": (lambda: [overdue()], "reported that it is late"),
    "ended Job": (lambda: with_a_job(conditions=[condition("Failed", True)]), "recorded the end of its Job"),
    "ended pod": (lambda: with_a_pod("Succeeded", 0), "recorded the end of its pod"),
    "failed task": (lambda: with_a_pod("Running", 1), "recorded the end of its pod"),
    "deleted pod": (lambda: with_a_pod("Running", **DELETED), "recorded the end of its pod"),
    "vanished pod": (lambda: (with_a_pod("Running")[0], []), "a-1 is gone"),
    "backoff": (lambda: [stored(stream(), phase="Backoff", nextStartTime=STAMP)], "started its next pod"),
    "restart": (lambda: [annotated(stored(stream()), RUN_NOW_ANNOTATION)], "answered rondo.dev/run-now"),
    "new Backfill": (lambda: [stored(backfill()) | {"status": {}}], "processed its latest spec"),
}
NO_SIGNS = {
    "idle": lambda: [yearly()],
    "running Job": with_a_job,
    "Jobs out of sight": lambda: with_a_job()[:1],
    "one task done": lambda: with_a_pod("Running", 0),
    "slow to stop": lambda: with_a_pod("Running", 143, STOPPING, **DELETED),
    "never valid": lambda: [annotated(Paper("61 * * * *").body, RUN_NOW_ANNOTATION)],
    "pass dies": lambda: [with_conditions(Paper("0 2 * * *").body, condition("Ready", False, "InternalError"))],
}


@pytest.mark.parametrize(("build", "words"), SIGNS.values(), ids=SIGNS)
def test_work_left_undone_for_more_than_30_seconds_is_trouble(build, words):
    body, *children = build()
    assert health(body, THEN + 30, *children).behind is None
    found = health(body, THEN + 31, *children).trouble
    reason, message = found.reason, found.message
    assert reason == "OperatorBehind"
    assert words in message


@pytest.mark.parametrize("build", NO_SIGNS.values(), ids=NO_SIGNS)
def test_what_a_working_operator_leaves_alone_is_no_sign(build):
    body, *children = build()
    assert health(body, THEN + 3600, *children).behind is None


def test_the_operator_has_30_seconds_from_a_deletion_that_was_watched():
    body, pods = with_a_pod("Running")
    catalog, deleted = catalog_of(body), THEN + 3600
    catalog.children[CONTINUOUS_JOBS].replace(None, pods)
    catalog.children[CONTINUOUS_JOBS].apply(None, WatchEvent(EventType.DELETED, pods), deleted, 30)
    assert [health_of(catalog, CONTINUOUS_JOBS, key("a"), deleted + wait).healthy for wait in (1, 31)] == [True, False]


@pytest.mark.parametrize(
    ("leaders", "healthy"),
    [
        ([], True),
        ([(None, THEN)], False),
        ([("default", THEN), ("other", None)], False),
        ([("default", THEN), (None, None)], True),
        ([("default", THEN + 10)], True),
        ([("other", THEN)], True),
    ],
)
def test_an_idle_job_is_in_trouble_once_every_lease_that_may_serve_it_has_expired(leaders, healthy):
    catalog = catalog_of(stored(stream()))
    catalog.leaders = [Leader(Key("ops", "rondo"), *each) for each in leaders]
    assert health_of(catalog, CONTINUOUS_JOBS, key("a"), THEN + 31).healthy is healthy


@pytest.mark.parametrize("build", [yearly, lambda: stored(stream()), lambda: stored(backfill())])
def test_the_healthy_condition_decides_for_every_kind(build):
    assert not any(each.trouble for each in summaries(catalog_of(build()), THEN))
    catalog = catalog_of(with_conditions(build(), condition("Healthy", False, "Novel", "look")))
    expected = Finding("Novel", "look"), "look"
    assert [(each.health.trouble, each.message) for each in summaries(catalog, THEN)] == [expected]
    assert overview(ViewInputs(catalog, THEN), Query({}))["groups"] == {"trouble": 1}


def test_an_older_run_that_ends_later_hides_no_failure():
    paper = Paper("0 1,2 * * *", maxConcurrent=2)
    paper.settle("02:00")
    paper.finish("02:00", ok=False)
    paper.now += 10
    paper.finish("01:00")
    (line,) = summaries(catalog_of(paper.body), paper.now)
    assert (line.last, line.state, line.health.trouble.reason) == ("Failed", "Failed", "Failed")
    paper.request("MarkSucceeded", "02:00")
    (line,) = summaries(catalog_of(paper.body), paper.now)
    assert (line.last, line.trouble) == ("Succeeded", False)


def test_a_repaired_old_run_is_not_the_latest():
    paper = Paper("0 1,2 * * *")
    paper.drain("02:00", failing=["01:00"])
    paper.now += 60
    paper.request("MarkSucceeded", "01:00")
    assert summaries(catalog_of(paper.body), paper.now)[0].message.startswith("2026-03-03T02:00:00Z succeeded")


def test_without_a_healthy_condition_nothing_is_called_healthy():
    body = yearly()
    body["status"]["conditions"] = [each for each in body["status"]["conditions"] if each["type"] != "Healthy"]
    assert health(body, THEN).healthy is None


@pytest.mark.parametrize("time", [None, THEN])
def test_why_names_a_pass_that_dies(time):
    body = with_conditions(Paper("0 2 * * *").body, condition("Ready", False, "InternalError", "it fails"))
    steps, commands = why(catalog_of(body), key("job"), time, THEN + 60)
    assert [(step.reason, step.message) for step in steps] == [("InternalError", "it fails")]
    assert [each.line for each in commands] == ["kubectl describe sj/job -n default"]


def test_why_names_a_refusal():
    body = Paper("0 2 * * *").body
    body["status"]["refusal"] = {"reason": "Refused", "message": "admission webhook denied it", "since": STAMP}
    steps, commands = why(catalog_of(body), key("job"), None, THEN + 60)
    assert [step.message for step in steps] == ["admission webhook denied it"]
    assert "validatingwebhookconfigurations" in commands[0].line


def test_why_explains_a_failure_behind_a_run_that_is_going_well():
    paper = Paper("0 1,2 * * *")
    paper.drain("01:00", failing=["01:00"])
    paper.settle("02:00")
    paper.stored["unrepaired"] = paper.stored["recent"][0]
    assert [step.state for step in why(catalog_of(paper.body), key("job"), None, THEN).steps] == ["Running", "Failed"]


def test_a_pod_that_is_not_ready_and_comes_from_an_old_template():
    body = stored(stream(), phase="Running", podName="a-1")
    catalog = catalog_of(
        with_conditions(body, condition("PodReady", False, message="probe"), condition("UpToDate", False))
    )
    (line,) = summaries(catalog, THEN)
    assert (line.pod_ready, line.up_to_date) == (False, False)
    assert why_continuous(catalog, key("a"), THEN).steps[-1].message == "probe"


def test_a_dependency_on_a_continuous_job_is_named_as_such():
    manifests = parsed(stream("feed"), job("a", "@daily", "feed"))
    for options in ({}, {"schedules_only": True}):
        (error,) = validate(manifests, **options).errors
        assert "default/feed is a ContinuousJob" in str(error)
    assert "a ContinuousJob" in job_graph(load_catalog(manifests, "default")).nodes[0].note


@pytest.mark.parametrize(("failing", "expected"), [((), []), (["01:00"], [key("up")])])
def test_the_upstreams_that_a_manual_run_would_start_ahead_of(failing, expected):
    jobs = Pipeline().add("up", "0 1 * * *").add("down", "0 2 * * *", "up").run("02:00", up=failing)
    assert unfinished_upstreams(jobs.instances("down")) == expected
    jobs.now = "03-04 01:00"
    assert unfinished_upstreams(jobs.instances("down")) == [key("up")]


def _leaves(tree):
    for name, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, name
        if isinstance(value, dict | list):
            yield from _leaves(value)


def _rondo_objects(tree):
    if isinstance(tree, dict) and tree.get("kind") in KINDS and "status" in tree:
        yield tree
    elif isinstance(tree, dict | list):
        for value in tree.values() if isinstance(tree, dict) else tree:
            yield from _rondo_objects(value)


def test_no_damage_to_a_status_raises_or_hides_another_job():
    bodies = list(_rondo_objects(json.loads((Path(__file__).parents[4] / "stored" / "0.1.0.json").read_text())))
    for seed in range(200):
        chance = random.Random(seed)
        body = deepcopy(chance.choice(bodies))
        holder, name = chance.choice(list(_leaves(body["status"])))
        if isinstance(holder[name], str):
            holder[name] = chance.choice(["9004-02-29T00:00:00Z", "1900-01-01T00:00:00Z", "", "?"])
        elif type(holder[name]) is int:
            holder[name] = chance.choice([-1, 2**62])
        else:
            del holder[name]
        catalog, now = catalog_of(body, yearly(name="sound")), at("2027-01-01 00:00")
        assert "sound" in [row["name"] for row in overview(ViewInputs(catalog, now), Query({}))["rows"]], seed
        subject = Key(body["metadata"]["namespace"], body["metadata"]["name"])
        if body["kind"] == "ScheduledJob":
            assert why(catalog, subject, None, now).steps, seed
        elif body["kind"] == "ContinuousJob":
            assert why_continuous(catalog, subject, now).steps, seed
