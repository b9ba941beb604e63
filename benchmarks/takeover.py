"""How long the cluster goes without a working leader.

The chart runs two replicas with the default Lease. One job's spec is edited again as soon as its status has answered
the last edit, and the figure is the longest wait for an answer. It thus includes the new leader's listing and its first
write, and on a rolling restart it is the longest of the handovers.
"""

import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from tests.cluster import Cluster, HarnessError
from tests.cluster.image import Image
from tests.e2e.support import Kube, eventually, scheduled_job
from tests.e2e.support.namespaces import create_namespace, delete_namespace
from tests.e2e.support.release import Release

JOBS = 100
_PATIENCE_SECONDS = 180


class Takeovers(NamedTuple):
    """Seconds, one figure for each round."""

    rolling_restart: list[float]
    kill: list[float]


def measure(cluster: Cluster, image: Image, rounds: int) -> Takeovers:
    """Needs a cluster with a node, the CRDs and the image. It brings its own release and namespaces."""
    home, team = create_namespace(cluster, "system"), create_namespace(cluster)
    release = Release(home, image)
    try:
        for number in range(JOBS):
            team.create(scheduled_job(f"idle-{number}", "@yearly", suspend=True))
        # The last in every listing, and so the last that a new leader gets to.
        team.create(scheduled_job("probe", "@yearly", suspend=True))
        release.install(watchNamespaces=[team.namespace], crds={"enabled": False})
        release.settle()
        _answer_time(team)
        return Takeovers(
            [_rolling_restart(release, team) for _ in range(rounds)], [_kill(release, team) for _ in range(rounds)]
        )
    finally:
        release.uninstall()
        delete_namespace(team)
        delete_namespace(home)


def _rolling_restart(release: Release, team: Kube) -> float:
    holder = release.holder()
    release.home.kubectl("rollout", "restart", f"deployment/{release.name}")
    return _longest_answer_time(team, until=lambda: release.holder() != holder and release.is_settled())


def _kill(release: Release, team: Kube) -> float:
    def renewed() -> str:
        return str(release.home.get("lease", release.name)["spec"]["renewTime"])

    leader, holder, last = release.leader(), release.holder(), renewed()
    # Just after a renewal is the worst moment.
    eventually(lambda: renewed() != last)
    release.signal(leader, signal.SIGKILL)
    longest = _longest_answer_time(team, until=lambda: release.holder() != holder)
    release.settle()
    return longest


def _longest_answer_time(team: Kube, until: Callable[[], bool]) -> float:
    longest, deadline = 0.0, time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        longest = max(longest, _answer_time(team))
        try:
            if until():
                return max(longest, _answer_time(team))
        except KeyError:
            pass  # the Lease has no holder at this instant
    raise HarnessError(f"the takeover did not end within {_PATIENCE_SECONDS} s")


def _answer_time(team: Kube) -> float:
    began = time.monotonic()
    limit = team.get("sj", "probe")["metadata"]["generation"] + 1
    generation = team.patch("sj", "probe", {"spec": {"failedJobsHistoryLimit": limit}})["metadata"]["generation"]
    while time.monotonic() - began < _PATIENCE_SECONDS:
        time.sleep(0.05)
        if team.status("sj", "probe").get("observedGeneration") == generation:
            return time.monotonic() - began
    raise HarnessError(f"no leader answered within {_PATIENCE_SECONDS} s")
