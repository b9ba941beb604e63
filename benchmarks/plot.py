"""The one plot: how 1,000 Jobs that are due in the same second come to exist."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.figures import Figures

_LINES = {
    "limit: p99 s": ("the limit: a client that only creates", "#777777", ":"),
    "1,000: p99 s": ("Rondo", "#0072b2", "-"),
    "tuned CronJob: p99 s": ("CronJob controller, tuned", "#e69f00", "--"),
    "default CronJob: p99 s": ("CronJob controller, defaults", "#d55e00", "-."),
}


def draw(figures: Figures, path: Path) -> None:
    if not _LINES.keys() & figures.curves.keys():
        return
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for name, (label, colour, style) in _LINES.items():
        if name in figures.curves:
            axes.plot(figures.median_curve(name), range(1, 101), label=label, color=colour, linestyle=style)
    axes.set(xscale="log", xlabel="seconds after the due time", ylabel="% of 1,000 Jobs that exist", ylim=(0, 100))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "rondo"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
