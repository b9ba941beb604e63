"""A dialog does what it shows, and every repair can be finished in one."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.dashboard import rondo_ui, serious_barriers, watched_page
from tests.e2e.support.instances import DAY, NEVER_SOON, outcome, past_day, started, time_of
from tests.e2e.test_dashboard import allow, kubeconfig_for
from tests.e2e.test_dashboard_actions import act, confirm, press
from tests.e2e.test_dashboard_runs import pipeline

NOON = time_of("12:00")


@pytest.fixture
def page():
    with watched_page() as page:
        yield page


@pytest.fixture
def dialog(page):
    return page.get_by_role("dialog")


def fits_every_screen(page):
    """Confirm and the report are in sight, and nothing names a flag."""
    dialog = page.get_by_role("dialog")
    for width, height in ((390, 660), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        for part in (dialog.get_by_role("button", name="Confirm"), dialog.locator("#action-report")):
            expect(part).to_be_in_viewport(ratio=0.99)
    assert "--" not in dialog.inner_text()


def test_a_rerun_takes_all_downstream_and_acts_once_despite_a_colleague_and_a_lost_answer(page, dialog, kube, volume):
    volume.write("fail-etl-load")
    reader = past_day("report", "0 12 * * *", volume, dependsOn=[{"name": "etl-load", "onFailure": "Continue"}])
    kube.apply(pipeline("etl", "0 12 * * *", volume, {"name": "load"}), reader)
    with rondo_ui("-n", kube.namespace, environment=kube.cluster.environment) as address:
        eventually(lambda: outcome(kube, "report", "12:00"), equals="Succeeded")
        volume.remove("fail-etl-load")
        address.open(page, f"/jobs/{kube.namespace}/etl-load/{NOON}")
        press(page, "Rerun")
        expect(dialog).to_contain_text(re.compile("It is now failed.*1 instance of report stale.*tick “Then run"))

        colleague = page.context.new_page()
        colleague.goto(f"{address}/pipelines/{kube.namespace}/etl")
        colleague.get_by_label(re.compile("Select .*12:00")).check()
        press(colleague, "Rerun")
        colleague.get_by_label("Then run everything downstream").check()
        expect(colleague.get_by_role("dialog").get_by_role("listitem")).to_contain_text(["of etl-load", "of report"])
        fits_every_screen(colleague)
        colleague.route("**/confirm", lambda route: (route.fetch(), route.abort()), times=1)
        press(colleague, "Confirm")
        expect(colleague.get_by_role("dialog").locator(".callout strong")).to_have_text("This may have been done")
        fits_every_screen(colleague)
        press(colleague, "Confirm")
        expect(colleague.get_by_role("dialog")).to_contain_text("runs 1 instance of report")
        colleague.close()
        eventually(lambda: started(volume, "report"), equals=["12:00"] * 2)

        press(dialog, "Confirm")
        expect(dialog).to_contain_text(re.compile("Not doneThings have changed.*It is now succeeded"))
        assert (started(volume, "etl-load"), len(kube.list("backfills"))) == (["12:00"] * 2, 3)


@pytest.mark.long
def test_a_manual_run_gets_its_values_and_is_finished_from_the_page(page, dialog, kube, volume):
    script = 'echo "$RONDO_JOB $MODE $ID" >> /shared/log; [ $RONDO_JOB != etl-load ] || [ -e /shared/mended ]'
    others = [{"name": name, "default": "1", "description": "What it is for."} for name in ("A", "B", "C", "D")]
    quick, full = ([{"name": "MODE", "default": mode}, *others] for mode in ("quick", "full"))
    tasks = (
        {"name": "extract", "parameters": quick},
        {"name": "load", "after": ["extract"], "parameters": full},
        {"name": "approve", "after": ["load"], "external": True, "outputs": ["ID"]},
        {"name": "publish", "after": ["approve"], "inputs": ["ID"]},
    )
    kube.apply(pipeline("etl", NEVER_SOON, volume, *tasks, script=script))
    eventually(lambda: len(kube.list("sj")), equals=len(tasks))
    home = f"/pipelines/{kube.namespace}/etl"

    def open_task(name, state):
        page.goto(address + home)
        page.get_by_label(re.compile(rf"^{name}, .*\(manual\): {state}")).click()
        return page.get_by_label("Selected task")

    with rondo_ui("-n", kube.namespace, environment=kube.cluster.environment) as address:
        address.open(page, home)
        press(page, "Run now")
        expect(dialog.get_by_label("MODE")).to_have_attribute("placeholder", re.compile(r"own \(quick, full\)$"))
        dialog.get_by_label("MODE").fill("full")
        expect(dialog).to_contain_text("with MODE=full")
        fits_every_screen(page)
        confirm(page, ["with MODE=full"], ["run/etl-manual"])
        open_task("load", "Failed")
        assert [line.split() for line in volume.lines()] == [["etl-extract", "full"], ["etl-load", "full"]]

        press(open_task("approve", "Waiting"), "Approve")
        expect(dialog).to_contain_text("To mark it all the same, tick “Approve out of turn”.")
        fits_every_screen(page)
        dialog.get_by_label("Approve out of turn").check()
        expect(dialog.get_by_role("note")).to_contain_text(re.compile("Warning.*no value for ID.*“Output ID”"))
        fits_every_screen(page)
        assert serious_barriers(page) == []
        press(dialog, "Confirm")
        expect(dialog).to_contain_text("marked succeeded")
        press(open_task("approve", "Succeeded"), "Give outputs")
        dialog.get_by_label("Output ID").fill("7")
        dialog.get_by_label("Approve out of turn").check()
        expect(dialog).to_contain_text("releases what waits for it: etl-publish")
        confirm(page, ["with ID=7"], ["hands on ID"])
        open_task("publish", "Succeeded")
        assert volume.lines()[-1].split() == ["etl-publish", "7"]

        volume.write("mended")
        press(page.get_by_role("group", name="Actions on etl", exact=True), "Rerun")
        expect(dialog).to_contain_text(re.compile("keeps its parameters: MODE=full.*tick “Go back"))
        fits_every_screen(page)
        dialog.get_by_label("Pass an empty value").last.check()
        expect(dialog).to_contain_text(re.compile(r"with D=(?!1)"))
        dialog.get_by_label("Pass an empty value").last.uncheck()
        dialog.get_by_label("Go back to the default parameters").check()
        confirm(page, ["again: load"], ["again: load"])
        open_task("load", "Succeeded")
        assert [line.split()[0] for line in volume.lines()].count("etl-extract") == 1
        assert "MODE" not in kube.list("runs")[0]["status"]["parameters"]


@pytest.mark.long
def test_a_cancel_takes_the_ticked_runs_that_have_not_ended(page, dialog, kube, volume):
    kube.apply(pipeline("etl", "0 1,2 * * *", volume, {"name": "approve", "external": True}))
    with rondo_ui("-n", kube.namespace, environment=kube.cluster.environment) as address:
        address.open(page, f"/pipelines/{kube.namespace}/etl")
        page.get_by_label(re.compile("Select .*01:00")).check()
        act(page, "Mark succeeded", ["01:00"], ["01:00"])
        expect(page.get_by_label(re.compile("^The run of .*01:00: Succeeded"))).to_be_visible()
        page.get_by_label(re.compile("Select .*02:00")).check()
        press(page, "Cancel")
        expect(dialog).to_contain_text(re.compile(r"Left out.*01:00 \(succeeded\)"))
        confirm(page, ["02:00"], ["02:00 cancelled"])
        assert [outcome(kube, "etl-approve", clock) for clock in ("01:00", "02:00")] == ["Succeeded", "Cancelled"]


@pytest.mark.long
def test_what_would_fail_is_refused_in_the_preview(page, dialog, kube, other, tmp_path):
    mine, theirs = kube, other
    day = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:59")}
    broken = scheduled_job("broken", NEVER_SOON, tasks=[{"name": "a"}], timeZone="Mars/Base") | {"kind": "Pipeline"}
    mine.apply(scheduled_job("load", "0 12 * * *", allowDependentsFrom=[theirs.namespace], **day), broken)
    theirs.apply(
        scheduled_job("report", "0 12 * * *", dependsOn=[{"name": "load", "namespace": mine.namespace}], **day)
    )
    user = f"--serviceaccount={mine.namespace}:default"
    allow(theirs, "*")
    theirs.kubectl("create", "rolebinding", "guest", "--role=viewer", user)
    mine.apply(
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "Role",
            "metadata": {"name": "owner"},
            "rules": [{"apiGroups": ["rondo.dev"], "resources": ["*"], "verbs": ["*"]}],
        }
    )
    mine.kubectl("create", "rolebinding", "owner", "--role=owner", user)
    login = kubeconfig_for(mine, tmp_path, user={"token": mine.kubectl("create", "token", "default").strip()})
    eventually(lambda: outcome(theirs, "report", "12:00"), equals="Succeeded")

    def is_refused(words):
        expect(dialog.locator(".callout").first).to_contain_text(re.compile(f"This cannot be done.*{words}"))
        expect(dialog.get_by_role("button", name="Confirm")).to_be_disabled()
        assert "--" not in dialog.inner_text()

    with rondo_ui(login) as address:
        address.open(page, f"/jobs/{mine.namespace}/load/{NOON}")
        press(page, "Rerun")
        dialog.get_by_label("Then run everything downstream").check()
        is_refused(f"you may not create Backfills in namespace {theirs.namespace}")
        page.goto(f"{address}/pipelines/{mine.namespace}/broken")
        press(page, "Run now")
        is_refused("has a mistake")
        page.goto(f"{address}/jobs/{mine.namespace}/load")
        press(page, "Backfill")
        for end in ("From", "To"):
            dialog.get_by_role("textbox", name=re.compile(f"^{end}")).fill(DAY)
        is_refused("the range must end after its start")
        assert (mine.list("backfills"), mine.list("runs")) == ([], [])
    with rondo_ui(login, "--read-only") as address:
        address.open(page)
        expect(page.get_by_role("banner")).to_contain_text("Read only")
