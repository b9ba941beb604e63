"""`make test-rollback`: the last release, with its own CRDs, takes over what this one has stored."""

import pytest

from tests.chaos.pods import manifest
from tests.cluster.install import CRDS, install_crds
from tests.e2e.cli_support import Rondo
from tests.e2e.support import eventually
from tests.e2e.support.instances import outcome, past_day, started, time_of
from tests.e2e.support.last_release import apply_crds, released_program
from tests.e2e.support.operators import ProcessOperator

pytestmark = [pytest.mark.exclusive, pytest.mark.long]

HOURLY = "0 * * * *"


def test_a_job_that_uses_nothing_new_runs_on_and_one_that_does_is_left_alone(cluster, volume, tmp_path):
    operator = ProcessOperator(cluster, tmp_path / "log")
    kube = operator.kube
    try:
        operator.start()
        volume.write("fail-retried")
        retry = {"limit": 1, "initialSeconds": 86400}
        kube.apply(
            past_day("plain", HOURLY, volume, end="02:00"),
            past_day("retried", HOURLY, volume, end="01:00", retry=retry),
        )
        eventually(lambda: outcome(kube, "plain", "01:00"), equals="Succeeded")
        Rondo(kube)(f"mark-succeeded plain {time_of('02:00')} --note 'done by hand'")
        eventually(lambda: kube.status("sj", "retried")["active"][0]["reason"], equals="RetryBackoff")
        operator.stop()

        operator.executable = released_program(tmp_path)
        apply_crds(cluster, tmp_path / "crds")
        operator.start()
        kube.patch("sj", "plain", {"spec": {"endAt": time_of("04:00")}})
        eventually(lambda: outcome(kube, "plain", "03:00"), equals="Succeeded")
        assert started(volume, "plain") == ["00:00", "01:00", "03:00"]
        eventually(lambda: kube.condition("sj", "retried", "Ready")["reason"], equals="StatusTooNew")
        assert started(volume, "retried") == ["00:00"]
    finally:
        operator.remove()
        install_crds(cluster)


@pytest.mark.parametrize(
    ("job", "applied"),
    [
        pytest.param("approve", manifest("ScheduledJob", "approve", schedule=HOURLY, external=True), id="job"),
        pytest.param(
            "sales-approve",
            manifest("Pipeline", "sales", schedule=HOURLY, tasks=[{"name": "approve", "external": True}]),
            id="task",
        ),
    ],
)
def test_an_external_job_resumes_after_another_upgrade(cluster, tmp_path, job, applied):
    operator = ProcessOperator(cluster, tmp_path / "log")
    kube, current = operator.kube, operator.executable
    try:
        operator.start()
        kube.apply(applied)
        eventually(lambda: kube.condition("sj", job, "Ready")["status"], equals="True")
        operator.stop()

        operator.executable = released_program(tmp_path)
        apply_crds(cluster, tmp_path / "crds")
        eventually(lambda: "external" not in kube.get("sj", job)["spec"])
        operator.start()
        eventually(lambda: kube.condition("sj", job, "Ready")["reason"], equals="StatusTooNew")
        operator.stop()

        operator.executable = current
        apply_crds(cluster, CRDS)
        operator.start()
        kube.apply(applied)
        eventually(lambda: kube.condition("sj", job, "Ready")["status"], equals="True", timeout=20)
        assert kube.get("sj", job)["spec"]["external"]
    finally:
        operator.remove()
        install_crds(cluster)
