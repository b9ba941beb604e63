"""What `suspend` and `resume` share: all but the direction."""

from collections.abc import Awaitable, Callable

from rondo.api.base import Json
from rondo.cli.options import Names, Note, Output, Selector, Target, one_of
from rondo.cli.output import Format, show, show_data
from rondo.client.actions.suspension import Suspension, plan_suspension, set_suspension
from rondo.client.cluster.finding import PREFIXES


def suspension_command(suspend: bool, description: str) -> Callable[..., Awaitable[None]]:
    async def command(
        target: Target, jobs: Names = None, selector: Selector = None, note: Note = None, output: Output = Format.TEXT
    ) -> None:
        def report(changes: list[Suspension]) -> None:
            if output == Format.TEXT:
                show(f"{PREFIXES[each.kind]}/{each.key.name} {each.words}" for each in changes)
            else:
                show_data([_data(each, suspend) for each in changes], output)

        one_of(jobs, selector)
        async with target.connect() as session:
            chosen = await plan_suspension(session, jobs or [], selector, suspend)
            await set_suspension(session, chosen, suspend, note, report)

    command.__doc__ = description
    return command


def _data(change: Suspension, suspend: bool) -> Json:
    return {"kind": change.kind.kind, **change.key._asdict(), "suspend": suspend, "changed": change.changed}
