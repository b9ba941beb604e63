"""Approvals, repairs and annotations that must not do more than was meant, by command, annotation and page."""

import json

from playwright.sync_api import expect

from tests.e2e.cli_support import Rondo
from tests.e2e.support import continuous_job, eventually, scheduled_job
from tests.e2e.support.dashboard import rondo_ui, watched_page
from tests.e2e.support.instances import DAY, NEVER_SOON, first, outcome, past_day, started, time_of
from tests.e2e.test_dashboard_actions import confirm, press
from tests.e2e.test_pipeline import pipeline, ready

NOON = time_of("12:00")
PAYMENT = [
    {"name": "compute"},
    {"name": "approve", "after": ["compute"], "external": True},
    {"name": "transfer", "after": ["approve"]},
]
TARGET = [{"name": "TARGET", "default": "production"}, {"name": "MODE", "default": "append"}]
FILL = 'echo "$RONDO_TASK $TARGET $MODE" >> /shared/log; [ ! -e /shared/fail-$RONDO_TASK ]'


def ask(kube, job, name, **keys):
    request = {"id": name, "action": "MarkSucceeded", "plannedTime": NOON, **keys}
    kube.annotate("sj", job, "rondo.dev/request", json.dumps(request))
    eventually(lambda: kube.status("sj", job)["requests"][0]["id"], equals=name)
    return kube.status("sj", job)["requests"][0]


def after_a_failure_against_staging(kube, volume):
    tasks = {"name": "extract"}, {"name": "load", "after": ["extract"]}, {"name": "swap", "after": ["load"]}
    volume.write("fail-load")
    kube.apply(pipeline(*tasks, script=FILL, volume=volume, schedule="0 12 3 3 *", parameters=TARGET))
    rondo = Rondo(kube)
    rondo(f"backfill pipeline/etl --from {DAY} --to 2026-03-04 -p TARGET=staging")
    eventually(lambda: outcome(kube, "etl-load", "12:00"), equals="Failed")
    assert volume.lines() == ["extract staging append", "load staging append"]
    return rondo


def test_an_approval_waits_for_its_turn_unless_it_is_forced(kube, volume):
    rondo = Rondo(kube)
    volume.write("hold-pay-compute")
    volume.write("fail-pay-compute")
    kube.apply(past_day("pay", "0 12 * * *", volume, tasks=PAYMENT) | {"kind": "Pipeline"})
    eventually(lambda: started(volume, "pay-compute"), equals=["12:00"])
    assert "pay-compute at 2026-03-03T12:00:00Z: not finished yet" in rondo.refusal(
        f"mark-succeeded pay-approve {DAY}", 1
    )
    assert not ask(kube, "pay-approve", "early")["accepted"]
    volume.remove("hold-pay-compute")
    eventually(lambda: outcome(kube, "pay-compute", "12:00"), equals="Failed")
    assert "did not succeed" in ask(kube, "pay-approve", "after-the-failure")["message"]

    assert "84 instances marked succeeded" in rondo("mark-succeeded pipeline/pay --from 2026-02-01 --to 2026-03-01")
    rondo("mark-succeeded pay-approve 2026-03-01 --force")
    assert len(kube.list("jobs")) == 1
    assert ask(kube, "pay-approve", "forced", force=True)["accepted"]
    eventually(lambda: started(volume, "pay-transfer"), equals=["12:00"])


def test_a_manual_run_is_not_approved_after_its_task_was_marked_failed(kube, volume):
    rondo = Rondo(kube)
    kube.apply(pipeline(*PAYMENT, script="echo $RONDO_TASK >> /shared/log", volume=volume))
    rondo("run-now pipeline/etl")
    eventually(lambda: first(kube, "etl-approve", "active"), equals=("Waiting", "AwaitingMark"))
    rondo("mark-failed etl-compute last --manual")
    assert "task compute of this run: did not succeed" in rondo.refusal("mark-succeeded etl-approve last --manual", 1)
    rondo("mark-succeeded etl-compute last --manual")
    rondo("mark-succeeded etl-approve last --manual")
    eventually(volume.lines, equals=["compute", "transfer"])


def test_a_repair_keeps_its_values_however_it_is_asked_for(kube, volume):
    rondo = after_a_failure_against_staging(kube, volume)
    spec = {"scheduledJob": "etl-load", "from": NOON, "to": time_of("12:01"), "reprocess": "Failed"}
    kube.apply({"apiVersion": "rondo.dev/v1alpha1", "kind": "Backfill", "metadata": {"name": "by-hand"}, "spec": spec})
    eventually(lambda: kube.status("backfill", "by-hand")["phase"], equals="Failed")
    assert "1 with the parameters of their last run" in kube.condition("backfill", "by-hand", "Accepted")["message"]

    volume.remove("fail-load")
    volume.write("fail-swap")
    said = rondo(f"rerun pipeline/etl {DAY} --reprocess Failed -p MODE=replace --wait", 1)
    assert "keep the parameters of the last run: TARGET=staging" in said
    volume.remove("fail-swap")
    rondo(f"backfill etl-swap --from {DAY} --to 2026-03-04 --reprocess Failed --default-parameters --wait")
    assert volume.lines()[2:] == [
        "load staging append",
        "load staging replace",
        "swap staging replace",
        "swap production append",
    ]


def test_an_annotation_with_a_mistake_starts_and_marks_nothing(kube, volume):
    kube.apply(
        scheduled_job("job", NEVER_SOON, parameters=TARGET),
        scheduled_job("gate", "0 12 * * *"),
        pipeline({"name": "only"}, volume=volume, parameters=TARGET),
        continuous_job("stream", suspend=True),
    )
    eventually(lambda: ready(kube), equals=("True", "Valid"))
    mistakes = (
        ('{"id": "0", "parameters": {"TARGET": "staging"},}', "is not valid JSON"),
        ('{"id": "1", "parameter": {"TARGET": "staging"}}', "unknown key 'parameter'"),
        ('{"id": 2, "note": "staging"}', "has the id 2"),
        ('{"id": "33", "note": "staging"}', "has the id '33'"),
    )
    for kind, name in (("sj", "job"), ("rp", "etl"), ("conj", "stream")):
        for value, (details, words) in enumerate(mistakes):
            annotations = {"rondo.dev/run-now": str(value), "rondo.dev/run-now-details": details}
            kube.patch(kind, name, {"metadata": {"annotations": annotations}})
            eventually(lambda kind=kind, name=name: kube.status(kind, name)["lastHandledRunNow"], equals=str(value))
            assert words in kube.status(kind, name)["runNowRefusal"]
    warnings = (
        "get",
        "events",
        "--field-selector=reason=RunNowRefused,type=Warning",
        "-ojsonpath={..involvedObject.name}",
    )
    eventually(lambda: set(kube.kubectl(*warnings).split()), equals={"job", "etl", "stream"})
    answer = ask(kube, "gate", "typo", manuel=True)
    assert (answer["accepted"], "did you mean manual?" in answer["message"]) == (False, True)
    assert (kube.list("jobs"), kube.list("pods"), kube.status("sj", "gate").get("recent", [])) == ([], [], [])
    assert "run 1 requested" in Rondo(kube)("run-now conj/stream")


def test_the_dialogs_refuse_a_stale_approval_and_keep_a_failed_runs_values(kube, volume):
    kube.apply(past_day("pay", "0 12 * * *", volume, tasks=PAYMENT) | {"kind": "Pipeline"})
    eventually(lambda: first(kube, "pay-approve", "unstarted"), equals=("Waiting", "AwaitingMark"))
    (volume.path / "log").unlink()
    after_a_failure_against_staging(kube, volume)
    with rondo_ui("-n", kube.namespace, environment=kube.cluster.environment) as address, watched_page() as page:
        dialog = page.get_by_role("dialog")
        address.open(page, f"/jobs/{kube.namespace}/pay-approve/{NOON}")
        press(page, "Approve")
        expect(dialog.get_by_role("listitem")).to_contain_text("Mark pay-approve")
        assert ask(kube, "pay-compute", "wrong-totals", action="MarkFailed")["accepted"]
        press(dialog, "Confirm")
        expect(dialog.locator(".callout")).to_contain_text("its dependencies are not met")
        expect(dialog.get_by_role("button", name="Confirm")).to_be_disabled()
        assert first(kube, "pay-approve", "unstarted") == ("Waiting", "UpstreamFailed")

        volume.remove("fail-load")
        page.goto(f"{address}/jobs/{kube.namespace}/etl-load/{NOON}")
        press(page, "Rerun")
        expect(dialog).to_contain_text("the last run: TARGET=staging")
        dialog.get_by_label("Go back to the default parameters").check()
        expect(dialog.get_by_role("listitem")).to_be_visible()
        expect(dialog).not_to_contain_text("TARGET=staging")
        dialog.get_by_label("Go back to the default parameters").uncheck()
        confirm(page, ["Run 1 instance of etl-load"], ["etl-load"])
        eventually(lambda: volume.lines()[2:], equals=["load staging append", "swap staging append"])


def test_a_read_only_dashboard_shows_nothing_without_its_secret(kube):
    kube.apply(scheduled_job("payroll", NEVER_SOON))
    with (
        rondo_ui("-n", kube.namespace, "--read-only", environment=kube.cluster.environment) as address,
        watched_page() as page,
    ):
        page.goto(address)
        expect(page.get_by_role("heading", name="This dashboard is locked")).to_be_visible()
        address.open(page)
        expect(page.get_by_role("link", name="payroll")).to_be_visible()
        for path in ("", "events", f"logs/{kube.namespace}/payroll", f"jobs/{kube.namespace}/payroll"):
            assert page.request.get(f"{address}/api/{path}").status == 403
