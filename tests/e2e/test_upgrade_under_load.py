"""From each release to this one, while real pods run."""

import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from tests.chaos.checker import Line, check, parse_notice
from tests.chaos.pods import HOUR, Expected, instance_template, lifetime
from tests.chaos.proxy import Proxy
from tests.chaos.replicas import RONDO, Replica
from tests.chaos.run import settle
from tests.chaos.working_days import PIPELINE, WorkingDays
from tests.chaos.workload import BACKFILL, START, STREAM, Workload, pool_and_notifier
from tests.cluster.install import CRDS
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.operators import START_TIMEOUT
from tests.e2e.support.releases import RELEASES, apply_crds, released_program

pytestmark = pytest.mark.exclusive

# A link of the chain, the Backfill's job and the ContinuousJob.
HELD = ("ledger", "archive", STREAM)
HOURS = 4
# Nothing replaces a process that loses it on a busy machine, and a leader that is stopped hands it over at once.
LEASE_SECONDS = 20
AUDIT = "audit"


class Deployment:
    """Operator processes that replace each other as in a rolling update."""

    def __init__(self, kube, proxy, folder):
        self._kube, self._proxy, self._folder = kube, proxy, folder
        self.replicas = []
        self.leader = None
        self._created = []
        proxy.on_job_created = lambda call, job: self._created.append((call.client, job["ownerReferences"][0]["name"]))

    def jobs_created_by(self, replica):
        """For each owner, how many."""
        return Counter(owner for client, owner in list(self._created) if client == replica.token)

    def add(self, program):
        stem = self._folder / f"operator-{len(self.replicas)}"
        replica = Replica(
            self._proxy, self._kube.cluster.environment, self._kube.namespace, stem, program, LEASE_SECONDS
        )
        self.replicas.append(replica)
        word = "standing by" if self.leader else "waiting for the Lease"
        eventually(lambda: word in replica.log_path.read_text(), timeout=START_TIMEOUT)

    def hand_over(self):
        if self.leader:
            self.leader.process.terminate()
            assert self.leader.process.wait(timeout=60) == 0
            self.leader.was_killed = True
        self.leader = self.replicas[-1]
        eventually(lambda: self.leader.has_led, timeout=START_TIMEOUT)

    def close(self):
        for replica in self.replicas:
            replica.kill()
            replica.process.wait()
            print(f"{replica.log_path}:\n{replica.log_path.read_text()[-4000:]}")


@pytest.fixture
def kube(without_crds, new_namespace):
    return new_namespace("upgrade")


@pytest.fixture
def deployment(kube, tmp_path):
    with ExitStack() as stack:
        deployment = Deployment(kube, stack.enter_context(Proxy(kube.api)), tmp_path)
        stack.callback(deployment.close)
        yield deployment


def record(volume):
    return [Line.parse(text) for text in volume.lines()]


def running_pods(volume):
    lines = record(volume)
    return {line.pod for line in lines} - {line.pod for line in lines if line.what != "start"}


@contextmanager
def holding(volume, *jobs, start=lambda: None):
    """Keeps a pod of each job running, and makes sure that it did run from the block's beginning to its end."""
    for job in jobs:
        volume.write(f"held-{job}")
        volume.write(f"hold-{job}")
    start()
    pods = {eventually(lambda job=job: volume.lines(f"held-{job}")[0]) for job in jobs}
    yield
    assert pods <= running_pods(volume)
    for job in jobs:
        volume.remove(f"hold-{job}")


def upgrade(kube, volume, deployment, workload):
    """The CRDs change first. The leader is stopped just as it has created a Job, with more work due."""
    leader = deployment.leader
    workload.release(2 * HOUR)
    with holding(volume, *HELD):
        apply_crds(kube.cluster, CRDS)
        deployment.add(RONDO)
        before = deployment.jobs_created_by(leader)["source"]
        workload.release((HOURS - 2) * HOUR)
        eventually(lambda: deployment.jobs_created_by(leader)["source"] > before)
        deployment.hand_over()
        assert kube.status("backfill", BACKFILL)["phase"] == "Running"
    eventually(lambda: deployment.jobs_created_by(deployment.leader).keys() >= {"clean", "ledger", "archive"})


def audit(volume, hours):
    """Each instance fails both of its tries, and so makes a notice."""
    retry = {"limit": 1, "initialSeconds": 1}
    span = lifetime(START, START + hours * HOUR)
    return scheduled_job(AUDIT, "0 * * * *", template=instance_template(volume, "*"), retry=retry, **span)


def has_ended(volume, job):
    return any(line.job == job and line.what == "end" for line in record(volume))


@pytest.mark.timeout(900)
@pytest.mark.parametrize("version", RELEASES)
def test_an_upgrade_loses_and_repeats_nothing(kube, volume, deployment, tmp_path, version):
    released, released_crds = (released_program(tmp_path, version),), tmp_path / "crds"
    apply_crds(kube.cluster, released_crds)
    kube.kubectl("wait", "--for=condition=Established", "--filename", released_crds)
    deployment.add(released)
    deployment.hand_over()
    workload = Workload(kube, volume, 2 * HOURS * HOUR, time.time(), is_plain=True)
    workload.begin()
    has_pipelines = (released_crds / "pipelines.yaml").exists()
    if not has_pipelines:
        upgrade(kube, volume, deployment, workload)

    days = WorkingDays(kube, volume)
    volume.write("accept-notices")  # an earlier release would not send one again
    kube.apply(*pool_and_notifier(volume), audit(volume, hours=1))
    days.release(1)
    eventually(lambda: volume.lines("notices") and has_ended(volume, "sales-extract"))
    if not has_pipelines:  # this release runs the Pipeline, and begins no second run while one awaits its approval
        eventually(lambda: days.approve() or has_ended(volume, "sales-publish"))
    # The upgrade finds the Pipeline in mid-run: one task has a pod, others wait for it, and one for an approval.
    with holding(volume, "sales-extract", start=lambda: days.release(11)):
        if has_pipelines:
            upgrade(kube, volume, deployment, workload)

    upgraded_at = len(record(volume))
    volume.remove("accept-notices")
    kube.apply(audit(volume, hours=2))
    workload.finish(time.time())
    hours = (START, START + HOUR)
    audits = Expected(1, {hour: [] for hour in hours}, tries=dict.fromkeys(hours, 2), delay=1)
    expected = workload.expected() | days.expected() | {AUDIT: audits}
    claims = settle(kube, volume, expected, days)

    notices = [parse_notice(text) for text in volume.lines("notices")]
    assert check(expected, record(volume), claims, notices, upgraded_at) == []
    assert [text for replica in deployment.replicas if (text := replica.mishap())] == []
    assert kube.condition("pipeline", PIPELINE, "Ready")["status"] == "True"
    assert [
        job for job in days.expected() if "calendar" not in kube.status("sj", job)["history"]["schedules"][-1]
    ] == []
