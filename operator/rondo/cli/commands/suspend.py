"""`rondo suspend`."""

from rondo.cli.suspension import suspension_command

suspend_command = suspension_command(
    True,
    "Pause jobs, Pipelines or Backfills, so that they start no new runs.\n\nA ScheduledJob's running Jobs finish. "
    "A ContinuousJob follows its suspendPolicy, even after an earlier run-now.",
)
