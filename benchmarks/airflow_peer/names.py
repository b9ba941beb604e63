"""The names of the figures, and which of them are compared."""

from typing import NamedTuple


def figure(side: str, what: str) -> str:
    return f"beside Airflow: {side}, {what}"


MEMORY = "idle MiB"
CPU = "idle % of a core"

RONDO_STEP = figure("Rondo", "a step of a chain, median s")
AIRFLOW_STEP = figure("Airflow", "a step of a chain, median s")
RONDO_BURST = figure("Rondo", "1,000 due, p99 s")
AIRFLOW_BURST_ONE = figure("one scheduler", "1,000 due, p99 s")
AIRFLOW_BURST_TWO = figure("two schedulers", "1,000 due, p99 s")
AIRFLOW_BURST = figure("Airflow at its best", "1,000 due, p99 s")


class Comparison(NamedTuple):
    title: str
    ours: str
    theirs: str
    most: float


COMPARISONS = (
    Comparison("a step of a chain / Airflow's", RONDO_STEP, AIRFLOW_STEP, 0.1),
    Comparison("1,000 due: p99 / Airflow's", RONDO_BURST, AIRFLOW_BURST, 0.1),
    Comparison("1,000 idle pipelines: MiB / Airflow's", figure("Rondo", MEMORY), figure("Airflow", MEMORY), 0.1),
)
