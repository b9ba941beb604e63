"""`rondo resume`."""

from rondo.cli.suspension import suspension_command

resume_command = suspension_command(
    False,
    "Resume jobs, Pipelines or Backfills. A ScheduledJob's concurrencyPolicy decides which missed times still run.",
)
