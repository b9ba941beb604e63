"""`--downstream` when instances start, and commands or the operator end, between its steps."""

import signal

import pytest

from tests.e2e.cli_support import Rondo
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.instances import DAY, SCRIPT, outcome, past_day, started

DAILY = "0 1 * * *"


def stale(volume, edges):
    """The jobs whose last start did not come after the last end of their upstream."""
    last = {line.rpartition(" ")[0]: index for index, line in enumerate(volume.lines())}
    return [down for up, down in edges if not last[f"start {up}"] < last[f"end {up}"] < last[f"start {down}"]]


def apply_branches(kube, volume, number):
    """a has succeeded, each b is running, and each c waits for its b."""
    edges = [edge for n in range(number) for edge in (("a", f"b{n}"), (f"b{n}", f"c{n}"))]
    for n in range(number):
        volume.write(f"hold-b{n}")
    kube.apply(past_day("a", DAILY, volume), *(past_day(b, DAILY, volume, dependsOn=[{"name": a}]) for a, b in edges))
    eventually(lambda: all(started(volume, f"b{n}") for n in range(number)))
    return edges


@pytest.mark.parametrize(("branches", "reprocess"), [(1, "Missing"), pytest.param(6, "All", marks=pytest.mark.long)])
def test_an_instance_that_starts_before_the_repair_reaches_it_runs_again(kube, volume, operator, branches, reprocess):
    edges = apply_branches(kube, volume, branches)
    volume.write("hold-a")
    operator.stop()
    command = Rondo(kube).spawn(f"rerun a {DAY} --downstream --reprocess {reprocess} --wait --timeout 5m")
    try:
        eventually(lambda: kube.list("backfills"))
        command.send_signal(signal.SIGSTOP)
        operator.start()
        for n in range(branches):
            volume.remove(f"hold-b{n}")
        eventually(lambda: all(started(volume, f"c{n}") for n in range(branches)))
    finally:
        command.send_signal(signal.SIGCONT)
    volume.remove("hold-a")
    output = command.communicate(timeout=300)[0]
    assert (command.returncode, stale(volume, edges)) == (0, []), output
    assert f"{1 + 2 * branches} instances succeeded" in output


@pytest.mark.long
def test_a_killed_rerun_is_finished_by_the_same_command_after_a_killed_operator(kube, volume, operator):
    rondo, line = Rondo(kube), f"rerun a {DAY} --downstream --wait --timeout 3m"
    edges = apply_branches(kube, volume, 1)
    operator.kill()
    command = rondo.spawn(line)
    eventually(lambda: kube.list("backfills"))
    command.kill()
    command.communicate()
    operator.start()
    volume.remove("hold-b0")
    eventually(lambda: [outcome(kube, job, "01:00") for job in ("a", "c0")], equals=["Succeeded"] * 2)

    assert "2 instances would run" in rondo(f"{line} --dry-run")
    assert "interrupted before" in rondo(line)
    assert (stale(volume, edges), len(started(volume, "a"))) == ([], 2)
    assert "interrupted before" not in rondo(f"{line} --dry-run")


def test_instances_that_still_wait_run_once_and_a_suspended_job_stays_so(kube, volume):
    edges = apply_branches(kube, volume, 1)
    kube.apply(past_day("paused", DAILY, volume, suspend=True, dependsOn=[{"name": "a"}, {"name": "c0"}]))
    eventually(lambda: kube.status("sj", "paused")["waitingCount"], equals=1)
    assert "2 upstream or downstream instances had not finished" in Rondo(kube)(f"rerun a {DAY} --downstream")
    volume.remove("hold-b0")
    eventually(lambda: kube.status("sj", "paused")["queuedCount"], equals=1)
    assert stale(volume, edges) == []
    assert [len(started(volume, job)) for job in ("a", "b0", "c0", "paused")] == [2, 2, 1, 0]


def test_a_backfill_stopped_by_ctrl_c_is_finished_by_the_same_command(kube, volume, operator):
    rondo, line = Rondo(kube), f"backfill up --from {DAY} --to 2026-03-04 --downstream --wait --timeout 3m"
    kube.apply(
        scheduled_job("up", DAILY, SCRIPT, volume=volume, suspend=True),
        scheduled_job("down", DAILY, SCRIPT, volume=volume, suspend=True, dependsOn=[{"name": "up"}]),
    )
    eventually(lambda: kube.condition("sj", "down", "Ready")["status"], equals="True")
    operator.stop()
    command = rondo.spawn(line)
    (first,) = eventually(lambda: kube.list("backfills"))
    command.send_signal(signal.SIGINT)
    output = command.communicate(timeout=60)[0]
    assert (command.returncode, first["metadata"]["name"] in output) == (130, True), output
    assert "Run the same command again" in output
    operator.start()
    eventually(lambda: outcome(kube, "up", "01:00"), equals="Succeeded")

    assert "2 instances succeeded" in rondo(line)
    assert volume.lines() == ["start up 01:00", "end up 01:00", "start down 01:00", "end down 01:00"]
    assert "has already succeeded" in rondo(line)
