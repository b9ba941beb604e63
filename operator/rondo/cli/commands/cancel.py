"""`rondo cancel`."""

from rondo.api.scheduledjob_status import Action
from rondo.cli.endings import ending_command

cancel_command = ending_command(
    Action.CANCEL,
    "End unfinished instances as Cancelled, and stop their Jobs.\n\nWith repair/ID and no time, cancel everything "
    "that one rerun or backfill command has not started yet.",
)
