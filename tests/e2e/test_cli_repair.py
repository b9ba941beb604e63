"""The runbook's scenario, and the other repairs."""

import asyncio
import os
import pty
import signal
from contextlib import suppress

from rondo.api.resources import SCHEDULED_JOBS
from rondo.api.scheduledjob_status import Action
from rondo.cli.options import Target
from rondo.client.actions.outcomes import EndOptions, NamedTime, end_instances
from rondo.client.cluster.finding import find
from tests.e2e.cli_support import Rondo
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.instances import DAY, SCRIPT, past_day, started, time_of

# As SCRIPT, but one instance fails while /shared/broken exists.
FRAGILE = f"""
[ -e /shared/broken -a $RONDO_PLANNED_TIME = {time_of("01:30")} ] && echo cannot reach the database && exit 3
{SCRIPT}"""


def test_why_names_the_failure_and_rerun_mends_it_and_then_recomputes_its_readers(kube, volume):
    rondo = Rondo(kube)
    volume.write("broken")
    ingest = past_day("ingest", "*/15 * * * *", volume, start="00:15", end="02:15", maxConcurrent=4)
    ingest["spec"]["jobTemplate"] = scheduled_job("ingest", "", FRAGILE, volume=volume)["spec"]["jobTemplate"]
    kube.apply(
        ingest,
        past_day("rollup", "0 * * * *", volume, start="01:00", end="03:00", dependsOn=[{"name": "ingest"}]),
        past_day("report", "0 6 * * *", volume, dependsOn=[{"name": "rollup", "onMissing": "Ignore"}]),
    )
    eventually(lambda: kube.status("sj", "rollup")["lastResult"], equals="Succeeded")
    eventually(lambda: rondo.states("ingest"), equals=["Succeeded"] * 5 + ["Failed"] + ["Succeeded"] * 2)

    eventually(lambda: kube.condition("sj", "report", "Healthy")["reason"], equals="Blocked")
    answer = rondo("why report")
    health, causes, *_ = answer.split("\n\n")
    assert health.startswith(f"ScheduledJob report is not healthy (Blocked): {time_of('06:00')} cannot start")
    assert causes.splitlines() == [
        "report  2026-03-03 06:00 (UTC)  Waiting",
        "└─ rollup  2026-03-03 02:00  Waiting",
        "   │  (Natural: all of the same day)",
        "   └─ ingest  2026-03-03 01:30  Failed  <- root cause",
        "         container main exited with code 3 (Error) [BackoffLimitExceeded]",
        "         (Natural: all instances since this job's previous planned time)",
    ]
    assert rondo.paste(answer, "logs") == "cannot reach the database\n"
    eventually(
        lambda: {each["name"]: each["state"] for each in rondo.json("list --trouble")}["rollup"], equals="Blocked"
    )
    assert "01:30 failed: container main exited with code 3" in rondo(f"rerun ingest '{DAY} 01:30' --wait", code=1)

    volume.remove("broken")
    before = len(volume.lines())
    rondo.paste(answer, "rerun")
    eventually(lambda: rondo.states("report"), equals=["Succeeded"])
    assert volume.lines()[before:] == in_turn("ingest 01:30", "rollup 02:00", "report 06:00")

    before, backfills = len(volume.lines()), len(kube.list("backfills"))
    assert "3 instances would run" in rondo(f"rerun ingest '{DAY} 00:30' --downstream --dry-run")
    assert len(kube.list("backfills")) == backfills
    assert "3 instances succeeded" in rondo(f"rerun ingest '{DAY} 00:30' --downstream --wait")
    assert volume.lines()[before:] == in_turn("ingest 00:30", "rollup 01:00", "report 06:00")


def in_turn(*instances):
    return [f"{edge} {each}" for each in instances for edge in ("start", "end")]


def test_repairs_sent_at_the_same_moment_all_take_effect(kube, volume):
    rondo = Rondo(kube)
    kube.apply(past_day("job", "0 * * * *", volume, end="08:00", suspend=True))
    eventually(lambda: kube.status("sj", "job")["queuedCount"], equals=8)

    # On one event loop they all read the same version before any has written, which processes would do only by luck.
    target, actions = Target(kube.namespace, None, kube.cluster.kubeconfig), [Action.MARK_SUCCEEDED, Action.CANCEL] * 3

    async def end(when, action):
        async with target.connect() as session:
            _, key = await find(session, "job", SCHEDULED_JOBS)
            await anext(end_instances(session, key, [NamedTime(when, None)], EndOptions(action)))

    async def together():
        await asyncio.gather(*(end(time_of(f"0{n}:00"), each) for n, each in enumerate(actions)))

    asyncio.run(together())
    assert rondo.states("job") == ["Succeeded", "Cancelled"] * 3 + ["Queued"] * 2

    reruns = [rondo.spawn(f"rerun job '{DAY} {clock}' --wait") for clock in ("00:00", "01:00")]
    outputs = [each.communicate(timeout=180)[0] for each in reruns]
    assert [each.returncode for each in reruns] == [0, 0], outputs
    assert sorted(started(volume, "job")) == ["00:00", "01:00"]
    assert "nothing to cancel" in rondo.refusal(f"cancel job '{DAY} 00:00'", 1)


def test_backfill_runs_what_it_needs_first_and_shows_a_bar_on_a_terminal(kube, other, volume):
    rondo = Rondo(kube)
    other.apply(scheduled_job("up", "0 1 * * *", SCRIPT, volume=volume, suspend=True, allowDependentsFrom=["*"]))
    upstream = {"name": "up", "namespace": other.namespace}
    kube.apply(scheduled_job("down", "0 2 * * *", SCRIPT, volume=volume, suspend=True, dependsOn=[upstream]))
    eventually(lambda: kube.condition("sj", "down", "Ready")["status"], equals="True")
    line = f"backfill down --from {DAY} --to 2026-03-04"
    assert f"warning: down {DAY} 02:00 needs up {DAY} 01:00" in rondo(f"{line} --dry-run")

    screen, terminal = pty.openpty()
    environment = kube.cluster.environment | {"TERM": "xterm", "COLUMNS": "100"}
    process = rondo.spawn(f"{line} --upstream --wait --timeout 3m", stderr=terminal, env=environment)
    os.close(terminal)
    drawn = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
        while chunk := output.read(4096):
            drawn += chunk
    process.communicate()
    assert (process.returncode, "━" in drawn.decode(), b"1/1" in drawn) == (0, True, True), drawn.decode()
    assert volume.lines() == in_turn("up 01:00", "down 02:00")
    assert "has already succeeded. To run it again, add --reprocess All." in rondo(line)


def test_a_wait_ends_at_a_failure_that_holds_the_rest_of_its_backfill(kube, volume):
    volume.write("fail-job")
    kube.apply(scheduled_job("job", "0 1 * * *", SCRIPT, volume=volume, suspend=True, dependsOnPrevious=True))
    output = Rondo(kube)(f"backfill job --from {DAY} --to 2026-03-06 --wait --timeout 3m", code=1)
    assert f"error: job {DAY} 01:00 failed" in output


def test_a_wait_can_be_given_up_and_the_run_cancelled(kube, volume):
    rondo = Rondo(kube)
    volume.write("hold-job")
    kube.apply(scheduled_job("job", "0 1 * * *", SCRIPT, volume=volume, suspend=True))
    assert "it carries on" in rondo(f"rerun job {DAY} --wait --timeout 1s", code=6)
    eventually(volume.lines, equals=["start job 01:00"])
    rondo(f"cancel job {DAY}")
    eventually(lambda: kube.list("pods"), equals=[])
    assert rondo.json(f"why job {DAY}")["steps"][0]["reason"] == "CancelledByUser"

    waiting = rondo.spawn("run-now job --wait")
    assert waiting.stdout.readline().startswith("Using context ")
    assert "(manual) is" in waiting.stdout.readline()
    waiting.send_signal(signal.SIGINT)
    assert "Traceback" not in waiting.communicate(timeout=60)[0]
    assert waiting.returncode == 130
    assert "(manual) cancelled" in rondo("cancel job last --manual")
