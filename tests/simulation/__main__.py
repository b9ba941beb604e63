"""Runs many seeds and a few unbroken years, or replays one seed."""

import argparse
import sys
import time
from collections import Counter
from itertools import count, islice

from tests.simulation.scenario import DAY, Scenario
from tests.simulation.world import replay_command, simulate

_YEAR = 366


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="the first seed (default: %(default)s)")
    parser.add_argument("--seeds", type=int, default=100, help="how many short runs (default: %(default)s)")
    parser.add_argument("--ticks", type=int, default=30, help="their length in planned times (default: %(default)s)")
    parser.add_argument("--years", type=int, default=3, help="how many runs of a whole year (default: %(default)s)")
    parser.add_argument("--replay", type=int, metavar="SEED", help="run only this seed, and print all that happens")
    parser.add_argument("--pipelines", action="store_true", help="give every seed a Pipeline, and run no years")
    options = parser.parse_args()
    fixed = {"has_pipeline": True} if options.pipelines else {}
    if options.replay is not None:
        violation = simulate(options.replay, options.ticks, trace=print, **fixed).violation
        print(violation or "no invariant was broken")
        return int(violation is not None)

    daily = (seed for seed in count(options.first) if Scenario(seed, _YEAR).tick == DAY)
    runs = [(options.first + index, options.ticks) for index in range(options.seeds)]
    return _soak(runs + [(seed, _YEAR) for seed in islice(daily, 0 if fixed else options.years)], fixed)


def _soak(runs, fixed):
    figures, faults, failures, started = Counter(), Counter(), 0, time.process_time()
    for seed, ticks in runs:
        replay = replay_command(seed, ticks) + " --pipelines" * bool(fixed)
        try:
            report = simulate(seed, ticks, **fixed)
        except BaseException:
            print(f"seed {seed} was cut short. To replay it: {replay}")
            raise
        figures += report.figures
        faults += report.faults
        if report.violation:
            failures += 1
            print(f"seed {seed} FAILED {report.violation}\n  to replay it: {replay}", flush=True)

    print(f"{len(runs)} runs, {failures} failed, in {time.process_time() - started:.0f} s of CPU")
    print(f"{figures.pop('seconds', 0) / DAY:>9,.0f} simulated days under faults")
    for name, number in sorted(figures.items(), key=lambda pair: pair[0].lower()):
        print(f"{number:>9,} {name}")
    print(f"{faults.total():>9,} faults: {', '.join(f'{number:,} {name}' for name, number in faults.most_common())}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
