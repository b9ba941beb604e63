"""The dashboard never looks calm over trouble. These wait for watches and Leases to run out."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.e2e.support import backfill, continuous_job, eventually, pod_template, scheduled_job
from tests.e2e.support.dashboard import rondo_ui, serious_barriers, watched_page
from tests.e2e.support.instances import NEVER_SOON, past_day, time_of
from tests.e2e.test_continuous_health import run_after_three_slow_crashes
from tests.e2e.test_dashboard import Cable, allow, kubeconfig_for, row

pytestmark = pytest.mark.long

KINDS = ("scheduledjobs", "continuousjobs", "backfills")


@pytest.fixture
def page():
    with watched_page() as page:
        yield page


def test_jobs_that_may_no_longer_be_read_do_not_stay_frozen(page, new_namespace, tmp_path):
    mine, theirs = new_namespace(), new_namespace()
    theirs.apply(scheduled_job("ledger", NEVER_SOON, allowDependentsFrom=["*"]))
    upstream = {"name": "ledger", "namespace": theirs.namespace}
    mine.apply(scheduled_job("report", NEVER_SOON, dependsOn=[upstream]), continuous_job("stream"))
    allow(mine, "scheduledjobs", "backfills")
    allow(theirs, *KINDS)
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": mine.namespace}]
    theirs.patch("rolebinding", "viewer", {"subjects": subjects})
    token = mine.kubectl("create", "token", "default").strip()
    with rondo_ui(kubeconfig_for(mine, tmp_path, user={"token": token})) as address:
        address.open(page, f"/continuous/{mine.namespace}/stream")
        expect(page.get_by_role("heading", name="stream cannot be shown")).to_be_visible()
        page.goto(f"{address}/graph")
        expect(page.locator("a.node .title")).to_have_text(["ledger", "report"])
        theirs.delete("rolebinding", "viewer")
        expect(page.locator(".node.absent")).to_contain_text("you may not read it")
        expect(page.locator(".edge.broken")).to_contain_text("you may not read it")
        assert serious_barriers(page) == []


@pytest.mark.parametrize("source", ["kubeconfig", "plugin"])
def test_logging_in_again_needs_no_restart(page, new_namespace, tmp_path, source):
    mine = new_namespace()
    mine.apply(scheduled_job("report", NEVER_SOON))
    allow(mine, *KINDS)
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    plugin = {"apiVersion": credential["apiVersion"], "interactiveMode": "Never", "command": "cat"}

    def log_in(ticket):
        mine.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": ticket}})
        bound = ("--bound-object-kind=Secret", f"--bound-object-name={ticket}")
        token = {"token": mine.kubectl("create", "token", "default", *bound).strip()}
        (tmp_path / "credential").write_text(json.dumps(credential | {"status": token}))
        stub = {"exec": plugin | {"args": [str(tmp_path / "credential")]}}
        return kubeconfig_for(mine, tmp_path, user=stub if source == "plugin" else token)

    with rondo_ui(log_in("first")) as address:
        address.open(page)
        expect(row(page, "report")).to_be_visible()
        mine.delete("secret", "first")  # with which the token ends
        expect(page.get_by_role("alert")).to_contain_text("Log in again")
        expect(page.locator("#old")).to_be_visible()
        log_in("second")
        mine.apply(scheduled_job("later", NEVER_SOON))
        expect(row(page, "later")).to_be_visible()
        expect(page.locator("#connection")).to_have_text("Live")


def test_every_kind_of_trouble_is_counted_and_notices_stay_in_view(page, kube, volume, operator, tmp_path, request):
    cable = Cable(kube.api.server)
    request.addfinalizer(cable.close)
    volume.write("fail-broken")
    nameless = pod_template({"name": "Not A Name", "image": "busybox"})
    kube.apply(
        past_day("broken", "0 1 * * *", volume),
        backfill("orphan", "absent", time_of("00:00"), time_of("01:00")),
        continuous_job("unfit", template=nameless),
        *(scheduled_job(f"calm-{number}", NEVER_SOON) for number in range(20)),
    )
    with rondo_ui("-n", kube.namespace, kubeconfig_for(kube, tmp_path, server=cable.address)) as address:
        address.open(page, "/?show=trouble")
        expect(page.locator("tbody .name")).to_have_text(["broken", "unfit", "orphan"])
        page.goto(address)
        expect(page.get_by_text("3 need attention")).to_be_visible()
        assert serious_barriers(page) == []
        row(page, "calm-9").scroll_into_view_if_needed()
        expect(page.locator("h1")).not_to_be_in_viewport()
        operator.stop()
        expect(page.get_by_text("The operator is not responding")).to_be_in_viewport()
        expect(page.get_by_text("23 need attention")).to_be_visible()
        cable.pull()
        expect(page.get_by_text("No connection to the cluster")).to_be_in_viewport()
        assert not re.search(r"Error|Errno|ssl|aiohttp|<", page.get_by_role("alert").inner_text())


def test_a_job_that_crashes_slowly_needs_attention_while_it_runs(page, kube):
    run_after_three_slow_crashes(kube)
    with rondo_ui("-n", kube.namespace, environment=kube.cluster.environment) as address:
        address.open(page)
        expect(page.get_by_text(re.compile("1 needs? attention"))).to_be_visible()
        expect(row(page, "stream")).to_contain_text("exited with code 1")


@pytest.mark.parametrize("is_silent", [False, True])
def test_without_a_connection_the_last_known_state_is_shown_as_old(page, kube, tmp_path, request, is_silent):
    cable = Cable(kube.api.server)
    request.addfinalizer(cable.close)
    kube.apply(scheduled_job("etl", "* * * * *", tasks=[{"name": "load"}]) | {"kind": "Pipeline"})
    runs = row(page, "etl").locator(".strip a")
    with rondo_ui("-n", kube.namespace, kubeconfig_for(kube, tmp_path, server=cable.address)) as address:
        address.open(page)
        expect(runs.first).to_have_attribute("aria-label", re.compile("Succeeded"))
        expect(row(page, "etl")).to_contain_text("Idle")
        cable.is_silent = is_silent
        if not is_silent:
            cable.pull()
        expect(page.locator("#old")).to_contain_text("this is the last known state, from")
        known = runs.evaluate_all("all => all.map(each => each.ariaLabel)")
        eventually(lambda: len(kube.list("runs")) >= len(known) + 2, timeout=180)
        page.reload()
        expect(page.locator("#old")).to_be_visible()
        expect(page.get_by_text("none needs attention")).to_be_visible()
        eventually(lambda: runs.evaluate_all("all => all.map(each => each.ariaLabel)"), equals=known)
        assert serious_barriers(page) == []

        blame = "() => window.blamed ||= /operator (is|has) not|no operator/.test(document.body.textContent)"
        watched = "{subtree: true, childList: true, characterData: true}"
        page.evaluate(f"new MutationObserver({blame}).observe(document.body, {watched})")
        cable.is_plugged, cable.is_silent = True, False
        expect(page.locator("#old")).to_have_count(0)
        expect(runs.nth(len(known))).to_have_attribute("aria-label", re.compile("Succeeded"))
        assert not page.evaluate("window.blamed")


def test_the_pages_of_a_run_say_that_the_operator_is_silent(page, kube, volume, operator):
    volume.write("hold-etl-load")
    kube.apply(past_day("etl", "0 12 * * *", volume, tasks=[{"name": "load"}]) | {"kind": "Pipeline"})
    with rondo_ui("-n", kube.namespace, environment=kube.cluster.environment) as address:
        address.open(page, f"/pipelines/{kube.namespace}/etl")
        page.get_by_label(re.compile("^load, .*Running")).click()
        expect(page.get_by_label("Follow")).to_be_visible()
        eventually(lambda: kube.list("runs")[0]["status"]["phase"], equals="Running")
        operator.stop()
        volume.remove("hold-etl-load")
        expect(page.get_by_text("The operator is not responding")).to_be_visible()
        expect(page.locator(".callout", has_text="Not healthy")).to_contain_text("operator")
        page.go_back()
        expect(page.locator("h1")).to_contain_text("Operator behind")
        expect(page.get_by_text("The operator is not responding")).to_be_visible()
