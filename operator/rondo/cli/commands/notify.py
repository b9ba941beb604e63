"""`rondo notify`."""

from typing import Annotated

import typer

from rondo.api.resources import NOTIFIERS
from rondo.api.scheduledjob_status import State
from rondo.cli.exit_codes import ExitCode
from rondo.cli.options import Output, Target, duration_option
from rondo.cli.output import Format, paint, show_result, tell
from rondo.client.actions.notify import send_test
from rondo.client.cluster.finding import find
from rondo.errors import InputError


async def notify_command(
    target: Target,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name of the Notifier.", show_default=False)],
    test: Annotated[bool, typer.Option("--test", help="Send a sample notice.")] = False,
    give_up: Annotated[int | None, duration_option("--timeout", "Stop waiting after this long.", "never")] = None,
    output: Output = Format.TEXT,
) -> None:
    """Test a Notifier: send a sample notice and wait for the result. The exit code is 1 if it was not delivered."""
    if not test:
        raise InputError("a Notifier sends its notices by itself: to send a sample, add --test")
    async with target.connect() as session:
        _, key = await find(session, name if "/" in name else f"notifier/{name}", NOTIFIERS)
        delivery = await send_test(session, key, give_up)
    failed = delivery.state == State.FAILED
    line = f"did not deliver the sample: {delivery.message}" if failed else "delivered the sample"
    data = {"namespace": key.namespace, "notifier": key.name, **delivery.to_json()}
    show_result(paint(f"Job {delivery.job} {line}", delivery.state), data, output)
    if failed:
        tell(f"To read its output: {session.command('kubectl', 'logs', f'job/{delivery.job}', '-n', key.namespace)}")
        raise typer.Exit(ExitCode.FAILED)
