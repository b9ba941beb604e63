"""The commands and the dashboard show trouble, a stopped operator included, and report only what happened."""

import json

import pytest
from playwright.sync_api import expect

from tests.e2e.cli_support import Rondo
from tests.e2e.support import continuous_job, eventually, scheduled_job
from tests.e2e.support.dashboard import rondo_ui, watched_page
from tests.e2e.support.instances import DAY, NEVER_SOON, SCRIPT, past_day


def troubles(rondo, flags=""):
    return {each["name"]: each["troubleMessage"] for each in rondo.json(f"list --trouble {flags}")}


def test_trouble_is_listed_and_explained_by_the_command_that_healthy_names(kube, volume):
    rondo = Rondo(kube)
    kube.apply(
        scheduled_job("manual", NEVER_SOON, "exit 3"),
        continuous_job("feed"),
        scheduled_job("reader", NEVER_SOON, dependsOn=[{"name": "feed"}]),
        past_day("up", "0 1 * * *", volume, suspend=True),
        past_day("down", "0 2 * * *", volume, dependsOn=[{"name": "up"}]),
    )
    rondo("run-now manual --wait", code=1)
    eventually(lambda: set(troubles(rondo)), equals={"manual", "reader"})
    advice = troubles(rondo)["manual"].partition("Run: rondo ")[2]
    assert "exited with code 3" in rondo.json(advice)["steps"][0]["message"]
    assert "is not healthy (Failed)" in rondo("instances manual")
    assert "--manual" in rondo.refusal("mark-succeeded manual " + advice.split()[2], 1)
    assert "(manual) marked succeeded" in rondo.paste(rondo(advice), "mark-succeeded")
    eventually(lambda: set(troubles(rondo)), equals={"reader"})
    assert "is a ContinuousJob" in rondo("why reader")
    assert "feed  a ContinuousJob" in rondo("graph")
    assert "starts ahead of unfinished work in up" in rondo("run-now down")
    rondo(f"cancel up {DAY}")
    assert "issuedAt" in json.loads(kube.get("sj", "up")["metadata"]["annotations"]["rondo.dev/request"])
    eventually(lambda: " Ready " in rondo("list"))
    kube.apply(continuous_job("feed", "sleep 3601"))
    eventually(lambda: " Ready,OldTemplate " in rondo("list"))


def test_one_unreadable_job_hides_no_other(new_namespace):
    kube = new_namespace()
    rondo = Rondo(kube)
    kube.apply(scheduled_job("far", "0 0 29 2 *", startAt="8999-12-31T00:00:00Z"), continuous_job("damaged"))
    kube.apply(scheduled_job("sound", NEVER_SOON))
    kube.patch("sj", "far", {"status": {"nextScheduleTime": "9004-02-29T00:00:00Z"}}, subresource="status")
    kube.patch("conj", "damaged", {"status": {"nextStartTime": "9004-02-29T00:00:00Z"}}, subresource="status")
    assert [each["name"] for each in rondo.json("list")] == ["damaged", "far", "sound"]
    for line in ("list", "graph", "why far"):
        assert "far" in rondo(line)
    assert "cannot be read" in rondo("why damaged")


def test_a_stopped_operator_is_trouble(kube, volume, operator):
    rondo = Rondo(kube)
    volume.write("hold-job")
    kube.apply(
        scheduled_job("job", NEVER_SOON, SCRIPT, volume=volume),
        continuous_job("stream", "while [ -e /shared/hold-job ]; do sleep 0.2; done", volume=volume),
        scheduled_job("asked", NEVER_SOON),
    )
    rondo("run-now job")
    eventually(lambda: [each["running"] for each in rondo.json("list")], equals=[0, 1, 1])
    assert rondo("list --trouble") == f"No job in namespace {kube.namespace} needs attention.\n"
    flags = "-n", kube.namespace, "--kubeconfig", str(kube.cluster.kubeconfig)
    with rondo_ui(*flags, environment=kube.cluster.environment) as address, watched_page() as page:
        address.open(page)
        expect(page.locator(".heading")).to_contain_text("3 jobs, none needs attention")
        operator.stop()
        volume.remove("hold-job")
        kube.run_now("sj", "asked")
        # Nothing happens in the cluster from here on.
        expect(page.locator(".heading")).to_contain_text("3 need attention")
        expect(page.locator("#view .callout")).to_contain_text("The operator is not responding")
    signs = {
        "job": "recorded the end of its Job",
        "stream": "recorded the end of its pod",
        "asked": "answered rondo.dev/run-now",
    }
    eventually(lambda: troubles(rondo).keys(), equals=signs.keys())
    eventually(lambda: all(signs[name] in message for name, message in troubles(rondo).items()))
    assert "OperatorBehind" in rondo.stdout("why job")
    assert "OperatorBehind" in rondo.stdout("graph")
    volume.write("hold-job")
    operator.start()
    eventually(lambda: troubles(rondo), equals={})


def test_a_request_that_is_stripped_or_deleted_unanswered_is_a_failure(new_namespace):
    kube = new_namespace()
    rondo = Rondo(kube)
    job, stream = scheduled_job("job", "0 1 * * *"), continuous_job("stream")
    kube.create(job)
    kube.create(stream)
    for line, manifest, flags, words in (
        ("run-now stream", stream, [], "was removed"),
        ("run-now job", job, [], "was removed"),
        (f"mark-succeeded job {DAY}", job, [], "was removed"),
        ("run-now stream", stream, ["--force"], "has been deleted"),
    ):
        asking, where = rondo.spawn(f"{line} --request-timeout 90s"), (manifest["kind"], manifest["metadata"]["name"])
        eventually(lambda where=where: kube.get(*where)["metadata"].get("annotations"))
        kube.kubectl("replace", *flags, "-f", "-", stdin=json.dumps(manifest))
        assert words in asking.communicate(timeout=120)[0]
        assert asking.returncode == 1


@pytest.mark.exclusive
def test_an_expired_lease_is_trouble_for_a_job_with_nothing_due(kube, operator):
    """Exclusive, since any other operator in the cluster might be serving this namespace."""
    rondo = Rondo(kube)
    kube.apply(scheduled_job("idle", NEVER_SOON))
    eventually(lambda: rondo.json("list")[0]["healthy"] and kube.list("leases", labels="rondo.dev/claim"))
    operator.stop()
    assert "no operator has renewed the Lease" in eventually(lambda: troubles(rondo, "--request-timeout 10s"))["idle"]
