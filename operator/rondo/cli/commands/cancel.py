"""`rondo cancel`."""

from rondo.api.scheduledjob_status import Action
from rondo.cli.endings import ending_command

cancel_command = ending_command(
    Action.CANCEL,
    "End unfinished instances as Cancelled, and stop their Jobs.\n\nFor a Pipeline's run, its teardown tasks still "
    "run, and a run that has failed no longer needs attention. With repair/ID and no time, cancel everything that one "
    "rerun or backfill command has not started yet.",
)
