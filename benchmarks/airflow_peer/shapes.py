"""One description of a pipeline, written out as Airflow's DAG files and as Rondo's Pipelines."""

import time

from rondo.api.base import Json
from rondo.api.resources import PIPELINES

Graph = dict[str, list[str]]
"""Each task, and those that it waits for."""

# Airflow starts a process for each file, so many DAGs to a file is the cheaper way for it.
_DAGS_IN_A_FILE = 50
# An EmptyOperator would never reach the executor.
_DAG_FILE = """\
from datetime import UTC, datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

for name in {names!r}:
    with DAG(name, schedule={schedule!r}, start_date=datetime.fromtimestamp({start}, UTC)):
        tasks = {{}}
        for task, after in {graph!r}.items():
            tasks[task] = BashOperator(task_id=task, bash_command="true")
            tasks[task].set_upstream([tasks[each] for each in after])
"""


def graph(tasks: int, waits_for: int) -> Graph:
    """Each task waits for that many of those just before it."""
    return {f"t{task}": [f"t{each}" for each in range(max(task - waits_for, 0), task)] for task in range(tasks)}


def distant_schedule() -> str:
    """Daily, and not due for at least eleven hours."""
    return f"0 {(time.gmtime().tm_hour + 12) % 24} * * *"


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}-{number:04}" for number in range(count)]


def dag_files(prefix: str, count: int, tasks: Graph) -> dict[str, str]:
    """The text of each file, by its name."""
    every, common = names(prefix, count), {"schedule": distant_schedule(), "start": int(time.time()), "graph": tasks}
    return {
        f"{prefix}_{first}.py": _DAG_FILE.format(names=every[first : first + _DAGS_IN_A_FILE], **common)
        for first in range(0, count, _DAGS_IN_A_FILE)
    }


def pipeline(like: Json, tasks: Graph) -> Json:
    """It has the name, schedule and template of a ScheduledJob."""
    listed = [{"name": task, **({"after": after} if after else {})} for task, after in tasks.items()]
    return {**like, "kind": PIPELINES.kind, "spec": {**like["spec"], "tasks": listed}}
