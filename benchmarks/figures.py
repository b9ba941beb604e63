"""Measurements by name, one for each round, on disk as soon as they are taken."""

import json
import math
import statistics
from collections.abc import Iterable
from pathlib import Path

from tests.cluster.programs import say


def percentile(samples: Iterable[float], percent: int) -> float:
    """By nearest rank, so it is always one of the samples, and with few of them the worst."""
    ordered = sorted(samples)
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


class Figures:
    """A name that is measured again loses its earlier rounds. Others stay, so that parts can be run one by one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        stored = json.loads(path.read_text()) if path.exists() else {}
        self.rounds: dict[str, list[float]] = stored.get("rounds", {})
        self.curves: dict[str, list[list[float]]] = stored.get("curves", {})
        self._fresh: set[str] = set()

    def add(self, name: str, value: float) -> None:
        if name not in self._fresh:
            self._fresh.add(name)
            self.rounds[name] = []
            self.curves.pop(name, None)
        self.rounds[name].append(value)
        say(f"{name}: {value:.4g}")
        self._save()

    def add_delays(self, name: str, delays: Iterable[float]) -> None:
        """Their p99 is the figure, and every percentile is kept for the plot."""
        ordered = sorted(delays)
        self.add(name, percentile(ordered, 99))
        self.curves.setdefault(name, []).append([percentile(ordered, percent) for percent in range(1, 101)])
        self._save()

    def median(self, name: str) -> float:
        return statistics.median(self.rounds[name])

    def worst(self, name: str) -> float:
        return max(self.rounds[name])

    def median_curve(self, name: str) -> list[float]:
        return [statistics.median(values) for values in zip(*self.curves[name], strict=True)]

    def _save(self) -> None:
        self._path.write_text(json.dumps({"rounds": self.rounds, "curves": self.curves}))
