"""`make bench`: measures the parts that are named, or all, and holds the figures against their targets."""

import argparse
import asyncio
import math
import sys
import traceback
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from benchmarks import (
    archive,
    backfills,
    control_plane,
    dependents,
    fairness,
    fence,
    fleet,
    instance_cost,
    items,
    kept_runs,
    memory,
    passes,
    pipeline_burst,
    pipelines,
    pools,
    real_fleet,
    rivals,
    with_pods,
)
from benchmarks.airflow_peer import comparison
from benchmarks.client import Client
from benchmarks.figures import Figures
from benchmarks.plot import draw
from benchmarks.report import report
from benchmarks.stage import OUTAGE_INSTANCES, TUNED_CONTROLLER, Errand, Part, Stage
from tests.cluster import Cluster, Options, start_cluster
from tests.cluster.install import install_crds

_ERRANDS = {
    "fan-out": Errand(dependents.fan_out, 30),
    "chain": Errand(dependents.chain, 16),
    "backlog": Errand(fairness.backlog, 16),
    "deep-chain": Errand(fairness.deep_chain, 90),
    "throttled": Errand(fairness.throttled, 20),
    "pipeline": Errand(pipelines.ready, 20),
    "task-steps": Errand(pipelines.steps, 30),
    "pool": Errand(pools.refills, 100),
    "backfills": Errand(backfills.measure, 50),
    "ended-backfills": Errand(backfills.ended, 80),
    "passes": Errand(passes.measure, 5),
}
_SMALL_FLEETS = {"1000": fleet.thousand, "100": fleet.hundred}
_MEMORY = {"strangers": memory.strangers, "churn": memory.churn, "long-backfill": memory.long_backfill}
_ALONE = {
    "fence": fence.measure,
    "1000-pipelines": pipeline_burst.measure,
    "instance-cost": instance_cost.measure,
    "items": items.measure,
    "control-plane": control_plane.measure,
    "kept-runs": kept_runs.measure,
    "archive": archive.measure,
    "airflow": comparison.measure,
}
_PARTS = [*_SMALL_FLEETS, *_ERRANDS, *_ALONE, "10000", "default-cronjob", *with_pods.NAMES, *_MEMORY, "fleet"]


async def _measure(
    cluster: Cluster, figures: Figures, names: Collection[str], rounds: int, shrink: int, outage: int
) -> list[str]:
    """Returns the parts that failed. The others still run, since a whole run is long."""
    stage, failed = Stage(cluster, Client(cluster.api), figures, rounds, shrink, outage), []

    async def attempt(name: str, part: Part, stage: Stage = stage) -> None:
        try:
            await part(stage)
        except Exception:
            traceback.print_exc()
            failed.append(name)

    async def in_turn(parts: Mapping[str, Part]) -> None:
        for name, part in parts.items():
            if name in names:
                await attempt(name, part)

    async def the_rest() -> None:
        if wanted := [name for name in with_pods.NAMES if name in names]:
            await attempt(" ".join(wanted), partial(with_pods.measure, names=wanted))
        await in_turn(_MEMORY)

    async with stage.client.session:
        errands = [(name, errand) for name, errand in _ERRANDS.items() if name in names]
        stage.errands += [Errand(partial(attempt, name, run), seconds) for name, (run, seconds) in errands] * rounds
        await in_turn(_SMALL_FLEETS)
        await stage.run_errands(until=math.inf)
        await in_turn({**_ALONE, "10000": fleet.ten_thousand})
        # That controller spends minutes on its own rate limit, so parts that need little CPU, or no clock, overlap it.
        await asyncio.gather(in_turn({"default-cronjob": rivals.default_cron_jobs}), the_rest())
        await in_turn({"fleet": real_fleet.measure})
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)}; or `report`, which measures nothing")
    parser.add_argument("--rounds", type=int, choices=range(1, 11), default=3, metavar="1..10")
    parser.add_argument(
        "--shrink", type=int, choices=(1, 10, 50), default=1, help="divide the sizes, to try the parts out"
    )
    outage = "how many instances each job of the fleet has to catch up; each takes a quarter of an hour"
    parser.add_argument(
        "--outage", type=int, choices=range(1, 11), default=OUTAGE_INSTANCES, metavar="1..10", help=outage
    )
    parser.add_argument("--output", type=Path, default=Path("build/bench"), help="the folder for figures and plot")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*_PARTS, "report"}:
        parser.error(f"there is no part {min(unknown)!r}: choose from {', '.join(_PARTS)}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    figures = Figures(arguments.output / ("figures.json" if arguments.shrink == 1 else "shrunk.json"))
    failed: list[str] = []
    if arguments.parts != ["report"]:
        with start_cluster(Options(node=False, controller_flags=TUNED_CONTROLLER), provider="native") as cluster:
            install_crds(cluster)
            names = arguments.parts or _PARTS
            failed = asyncio.run(
                _measure(cluster, figures, names, arguments.rounds, arguments.shrink, arguments.outage)
            )
    draw(figures, arguments.output / "burst.svg")
    text, missed = report(figures)
    print(text)
    if failed:
        print(f"\nThese parts failed, so their figures may be missing or old: {', '.join(failed)}")
    return 1 if missed or failed else 0


if __name__ == "__main__":
    sys.exit(main())
