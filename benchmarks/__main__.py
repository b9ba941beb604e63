"""`make bench`: measures the parts that are named, or all, and holds the figures against their targets."""

import argparse
import asyncio
import math
import sys
from collections.abc import Collection
from pathlib import Path

from benchmarks import dependents, fairness, fleet, memory, passes, rivals, with_pods
from benchmarks.client import Client
from benchmarks.figures import Figures
from benchmarks.plot import draw
from benchmarks.report import report
from benchmarks.stage import TUNED_CONTROLLER, Errand, Stage
from tests.cluster import Cluster, Options, start_cluster
from tests.cluster.install import install_crds

_ERRANDS = {
    "fan-out": Errand(dependents.fan_out, 30),
    "chain": Errand(dependents.chain, 16),
    "backlog": Errand(fairness.backlog, 16),
    "throttled": Errand(fairness.throttled, 20),
    "passes": Errand(passes.measure, 5),
}
_SMALL_FLEETS = {"1000": fleet.thousand, "100": fleet.hundred}
_MEMORY = {"strangers": memory.strangers, "churn": memory.churn}
_PARTS = [*_SMALL_FLEETS, *_ERRANDS, "10000", "default-cronjob", *with_pods.NAMES, *_MEMORY]


async def _measure(cluster: Cluster, figures: Figures, names: Collection[str], rounds: int, shrink: int) -> None:
    stage = Stage(cluster, Client(cluster.api), figures, rounds, shrink)
    async with stage.client.session:
        stage.errands.extend([errand for name, errand in _ERRANDS.items() if name in names] * rounds)
        for name, part in _SMALL_FLEETS.items():
            if name in names:
                await part(stage)
        await stage.run_errands(until=math.inf)
        if "10000" in names:
            await fleet.ten_thousand(stage)
        async with asyncio.TaskGroup() as group:
            # It spends minutes waiting for its own rate limit, so parts that need little, or no clock, go alongside.
            if "default-cronjob" in names:
                group.create_task(rivals.default_cron_jobs(stage))
            if set(names) & set(with_pods.NAMES):
                await with_pods.measure(stage, names)
            for name, part in _MEMORY.items():
                if name in names:
                    await part(stage)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)}; or `report`, which measures nothing")
    parser.add_argument("--rounds", type=int, choices=range(1, 11), default=3, metavar="1..10")
    parser.add_argument("--shrink", type=int, choices=(1, 10), default=1, help="divide the sizes, to try the parts out")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), help="the folder for figures and plot")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*_PARTS, "report"}:
        parser.error(f"there is no part {min(unknown)!r}: choose from {', '.join(_PARTS)}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    figures = Figures(arguments.output / ("figures.json" if arguments.shrink == 1 else "shrunk.json"))
    if arguments.parts != ["report"]:
        with start_cluster(Options(node=False, controller_flags=TUNED_CONTROLLER), provider="native") as cluster:
            install_crds(cluster)
            asyncio.run(_measure(cluster, figures, arguments.parts or _PARTS, arguments.rounds, arguments.shrink))
    draw(figures, arguments.output / "burst.svg")
    text, missed = report(figures)
    print(text)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
