"""`make demo`: starts a cluster, installs Rondo, applies examples/demo/ and tells what happens."""

import argparse
import contextlib
import signal
import sys
import time
from datetime import UTC, datetime

from rich.console import Console
from rich.text import Text

from rondo.api.base import format_instant
from rondo.api.scheduledjob import ScheduledJob
from rondo.kinds.scheduledjob.runs.order_waits import jobs_before
from tests.cluster import ApiError, Cluster, HarnessError, start_cluster
from tests.cluster.forwarding import forwarded, free_port
from tests.cluster.image import build_image
from tests.cluster.install import install_chart, wait_for_crds
from tests.cluster.programs import ROOT
from tests.e2e.support import Kube

EXAMPLE = ROOT / "examples" / "demo"
HOME = "rondo-system"
ARCHIVE = "archive"
LAST_JOB = "sales-publish"
STREAM = "stream"
PATIENCE_SECONDS = 300
COLOURS = {"Waiting": "yellow", "Backoff": "yellow", "Running": "cyan", "Succeeded": "green", "Failed": "red"}


class Narrator:
    """Prints each change of state, and each line of a pod's output, once."""

    def __init__(self, kube: Kube, console: Console) -> None:
        self._kube = kube
        self._console = console
        self._told: set[tuple[object, ...]] = set()

    def follow(self) -> None:
        """Returns once the pipeline has run from end to end and the consumer has recovered."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            # States are read before the output and told after it, so that a job's last words precede its end.
            jobs = sorted(self._kube.list("scheduledjobs"), key=lambda job: _rank(job.get("status", {})))
            stream = self._kube.status("continuousjob", STREAM)
            self._tell_output()
            self._tell_stream(stream)
            for job in jobs:
                self._tell_instances(job["metadata"]["name"], job.get("status", {}))
                self._tell_foretold_wait(ScheduledJob.model_validate(job))
            finished = {job["metadata"]["name"] for job in jobs if job.get("status", {}).get("lastSuccessfulTime")}
            if LAST_JOB in finished and stream.get("phase") == "Running":
                return
            time.sleep(0.5)
        raise HarnessError(f"the example did not finish in {PATIENCE_SECONDS} s:\n{self._kube.describe()}")

    def _tell_instances(self, name: str, status: dict) -> None:
        if not status.get("lastScheduleTime") and "nextScheduleTime" in status and (name, "first") not in self._told:
            self._tell((name, "first"), name, "Planned", f"first instance at {_clock(status['nextScheduleTime'])}")
        for instance in (each for key in ("recent", "active", "unstarted") for each in status.get(key, [])):
            detail = f"instance {_clock(instance['plannedTime'])}"
            if blockers := [blocker["job"].partition("/")[2] for blocker in instance.get("waitingFor", [])]:
                detail += f", for {' and '.join(blockers)}"
            self._tell((name, instance["state"], detail), name, instance["state"], detail)

    def _tell_foretold_wait(self, job: ScheduledJob) -> None:
        if planned := job.status.foretold_wait(time.time()):
            blockers = (each.partition("/")[2] for each in jobs_before(job))
            detail = f"instance {_clock(format_instant(planned))}, for {' and '.join(blockers)}"
            self._tell((job.metadata.name, "Waiting", detail), job.metadata.name, "Waiting", detail)

    def _tell_stream(self, status: dict) -> None:
        phase = status.get("phase")
        if phase == "Backoff":
            detail = f"{status['consecutiveFailures']} failed runs in a row: the next in {status['backoffSeconds']} s"
            self._tell((STREAM, detail), STREAM, phase, detail)
        elif phase in ("Starting", "Running"):
            self._tell((STREAM, phase, status["run"]), STREAM, phase, f"run {status['run']}")

    def _tell_output(self) -> None:
        for pod in self._kube.list("pods", fields="status.phase!=Pending"):
            name, labels = pod["metadata"]["name"], pod["metadata"]["labels"]
            job = labels.get("rondo.dev/scheduled-job") or labels["rondo.dev/continuous-job"]
            # Rondo may have cleared the pod away since it was listed.
            with contextlib.suppress(ApiError):
                for number, line in enumerate(self._kube.logs(name).splitlines()):
                    self._tell((name, number), job, "", f"> {line}")

    def _tell(self, key: tuple[object, ...], job: str, state: str, detail: str) -> None:
        if key not in self._told:
            self._told.add(key)
            columns = [(f"{datetime.now(UTC):%H:%M:%S}  ", "dim"), (f"{job:<19}", "bold")]
            self._console.print(Text.assemble(*columns, (f"{state:<11}", COLOURS.get(state, "")), detail))


def _rank(status: dict) -> tuple[bool, bool]:
    """Within one look, what has ended is told before what it released."""
    return bool(status.get("waitingCount")), bool(status.get("runningCount"))


def _clock(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%H:%M}"


def show(cluster: Cluster, console: Console) -> None:
    kube = Kube(cluster)
    console.print("\n[bold]4/4  Applying examples/demo/[/] (times are in UTC; > marks a pod's output)\n")
    kube.kubectl("apply", "--filename", EXAMPLE)
    Narrator(kube, console).follow()
    for kind in ("pipelines.rondo.dev", "scheduledjobs", "continuousjobs"):
        console.print(f"\n[bold]$ kubectl get {kind}")
        console.print(kube.kubectl("get", kind), markup=False, end="")


def _for_a_team(cluster: Cluster, port: int) -> dict:
    (store := cluster.volume / ARCHIVE).mkdir()
    store.chmod(0o777)
    return {
        "dashboard": {"enabled": True, "replicaCount": 1, "url": f"http://127.0.0.1:{port}"},
        "archive": {"url": "file:///archive", "volume": {"hostPath": {"path": str(store)}}},
    }


def _token(kube: Kube) -> str:
    """Of an account that may edit the demo's namespace."""
    kube.kubectl("create", "serviceaccount", "demo")
    kube.kubectl("create", "rolebinding", "demo", "--clusterrole=edit", f"--serviceaccount={kube.namespace}:demo")
    return kube.kubectl("create", "token", "demo", "--duration=24h")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="keep the cluster up until Ctrl-C")
    keep = parser.parse_args().keep
    console = Console(highlight=False, soft_wrap=True)
    console.print("[bold]1/4  Building the image from the Dockerfile[/] (a minute or two the first time)")
    image = build_image()
    console.print("[bold]2/4  Starting a one-node cluster")
    with start_cluster() as cluster:
        cluster.load_image(image.archive)
        console.print("[bold]3/4  Installing the Helm chart")
        port = free_port()
        install_chart(cluster, image, "rondo", HOME, _for_a_team(cluster, port) if keep else {}, "--wait")
        wait_for_crds(cluster)
        show(cluster, console)
        if not keep:
            console.print("\nThat was one round. To look around in the cluster yourself: [bold]make demo KEEP=1")
            return
        with forwarded(cluster, HOME, "service/rondo-dashboard", 80, port) as address:
            console.print(f"\nThe team's dashboard is at [bold]{address}/[/]. Sign in with this token:\n")
            console.print(_token(Kube(cluster)), markup=False)
            console.print(f"The archive is in {cluster.volume / ARCHIVE}.", markup=False)
            console.print("The cluster stays up until you press Ctrl-C. In another terminal:\n")
            console.print(f"  export KUBECONFIG={cluster.kubeconfig}\n  {cluster.kubectl_path} get rondo", markup=False)
            with contextlib.suppress(KeyboardInterrupt):
                signal.pause()


if __name__ == "__main__":
    try:
        main()
    except HarnessError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
