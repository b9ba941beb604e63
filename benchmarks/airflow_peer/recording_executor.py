"""An executor that notes when it is handed each task, and runs none. Only Airflow's own Python imports this."""

import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from airflow.executors.base_executor import BaseExecutor
from airflow.executors.workloads import ExecuteTask
from airflow.models.taskinstance import TaskInstance
from airflow.utils.session import create_session
from airflow.utils.state import TaskInstanceState
from sqlalchemy import update


class RecordingExecutor(BaseExecutor):
    def _process_workloads(self, workload_items: Sequence[ExecuteTask]) -> None:
        """The scheduler calls this once it has committed the tasks as queued. A real executor sends them off here."""
        with Path(os.environ["HANDOVERS_FILE"]).open("ab", buffering=0) as handovers:
            # One write, so that the lines of two schedulers do not mix.
            handovers.write(f"{time.time()}\n".encode() * len(workload_items))
        for workload in workload_items:
            del self.queued_tasks[workload.ti.key]
            # The tasks of a burst stay open until it is over, as Rondo's Jobs do.
            if workload.ti.dag_id.startswith("chain"):
                self._complete(workload)

    def _complete(self, workload: ExecuteTask) -> None:
        """Writes what the API server would write for a worker, and spares Airflow both."""
        now = datetime.now(UTC)
        outcome = {"state": TaskInstanceState.SUCCESS, "start_date": now, "end_date": now, "duration": 0}
        with create_session() as session:
            session.execute(update(TaskInstance).where(TaskInstance.id == workload.ti.id).values(outcome))
        self.success(workload.ti.key)

    def end(self) -> None:
        """Nothing runs, so there is nothing to wait for."""

    def terminate(self) -> None:
        """Nothing runs, so there is nothing to stop."""
