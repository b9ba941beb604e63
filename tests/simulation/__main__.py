"""Runs many seeds and a few unbroken years, or replays one seed."""

import argparse
import gc
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, islice

from tests.simulation.scenario import DAY, YEAR, Scenario
from tests.simulation.tally import IN_PLAY
from tests.simulation.world import replay_command, simulate


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="the first seed (default: %(default)s)")
    parser.add_argument("--seeds", type=int, default=100, help="how many short runs (default: %(default)s)")
    parser.add_argument("--ticks", type=int, default=30, help="their length in planned times (default: %(default)s)")
    parser.add_argument("--years", type=int, default=3, help="how many runs of a whole year (default: %(default)s)")
    parser.add_argument("--cores", type=int, default=1, help="how many runs at a time (default: %(default)s)")
    parser.add_argument("--replay", type=int, metavar="SEED", help="run only this seed, and print all that happens")
    parser.add_argument("--pipelines", action="store_true", help="give every seed a Pipeline, and run no years")
    options = parser.parse_args()
    fixed = {"has_pipeline": True} if options.pipelines else {}
    if options.replay is not None:
        violation = simulate(options.replay, options.ticks, trace=print, **fixed).violation
        print(violation or "no invariant was broken")
        return int(violation is not None)

    daily = (seed for seed in count(options.first) if Scenario(seed, YEAR).tick == DAY)
    runs = [(options.first + index, options.ticks) for index in range(options.seeds)]
    runs += [(seed, YEAR) for seed in islice(daily, 0 if fixed else options.years)]
    with ProcessPoolExecutor(options.cores, initializer=_collect_seldom) as pool:
        return report(runs, pool.map(partial(_run, fixed), runs), " --pipelines" * bool(fixed))


def _collect_seldom():
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


def _run(fixed, run):
    """Returns what went wrong, the figures and the faults."""
    started = time.process_time()
    try:
        result = simulate(*run, **fixed)
        problem, figures, faults = result.violation and str(result.violation), result.figures, result.faults
    except Exception:
        problem, figures, faults = traceback.format_exc(), Counter(), Counter()
    return problem, figures + Counter({"CPU s": round(time.process_time() - started)}), faults


def report(runs, results, option):
    figures, faults, years, failures = Counter(), Counter(), Counter(), 0
    columns = IN_PLAY | {"CPU s": "CPU s"}

    def show(name, cells):
        aligned = (f"{cell:>{max(len(column), 6)}}" for column, cell in zip(columns, cells, strict=True))
        print(f"{name:<18}", *aligned, flush=True)

    for (seed, ticks), (problem, theirs, their_faults) in zip(runs, results, strict=True):
        figures += theirs
        faults += their_faults
        if ticks >= YEAR:
            if not years:
                show("year", columns)
            show(f"{seed} {Scenario(seed, ticks).subject}", (f"{theirs[name]:,}" for name in columns.values()))
            years += theirs
        if problem:
            failures += 1
            print(f"seed {seed} FAILED {problem}\n  to replay it: {replay_command(seed, ticks)}{option}", flush=True)
    if years:
        show("all years", (f"{years[name]:,}" for name in columns.values()))

    print(f"\n{len(runs)} runs, {failures} failed, in {figures.pop('CPU s', 0):,} s of CPU")
    print(f"{figures.pop('seconds', 0) / DAY:>9,.0f} simulated days under faults")
    for name, number in sorted(figures.items(), key=lambda pair: pair[0].lower()):
        print(f"{number:>9,} {name}")
    print(f"{faults.total():>9,} faults: {', '.join(f'{number:,} {name}' for name, number in faults.most_common())}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
