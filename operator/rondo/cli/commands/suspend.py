"""`rondo suspend`."""

from rondo.api.continuousjob import WITHDRAW_ANNOTATION
from rondo.cli.options import Names, Note, Output, Selector, Target, cluster_command, one_of
from rondo.cli.output import Format, show, show_data
from rondo.client.actions.requests import RUN_NOW
from rondo.client.actions.suspension import await_suspension, plan_suspension, save_suspension
from rondo.client.cluster.session import PREFIXES, Session

_WITHDRAWN = {
    RUN_NOW.annotation: "its run-now request is withdrawn, because the operator had not answered it yet",
    WITHDRAW_ANNOTATION: "its suspendPolicy now applies to the run that run-now asked for",
}


@cluster_command
async def suspend_command(
    target: Target, jobs: Names = None, selector: Selector = None, note: Note = None, output: Output = Format.TEXT
) -> None:
    """Pause jobs, Pipelines or Backfills, so that they start no new runs.

    A ScheduledJob's running Jobs finish. A ContinuousJob follows its suspendPolicy, even after an earlier run-now.
    """
    one_of(jobs, selector)
    async with target.connect() as session:
        await set_suspend(session, jobs or [], selector, note, output, suspend=True)


async def set_suspend(
    session: Session, names: list[str], selector: str | None, note: str | None, output: Format, suspend: bool
) -> None:
    """All are looked up before any is changed, and all are changed before the operator is waited for."""
    changes, data = [], []
    for kind, key in await plan_suspension(session, names, selector, suspend):
        changes.append(change := await save_suspension(session, kind, key, suspend, note))
        flipped = change.was_suspended != suspend
        done = ("was already suspended", "suspended") if suspend else ("was not suspended", "resumed")
        changed = flipped or bool(change.withdrawn)
        data.append({"kind": kind.kind, **key._asdict(), "suspend": suspend, "changed": changed})
        if output == Format.TEXT:
            line = f"{PREFIXES[kind]}/{key.name} {done[flipped]}"
            show(["; ".join([line, *(_WITHDRAWN[annotation] for annotation in change.withdrawn)])])
    if output != Format.TEXT:
        show_data(data, output)
    for change in changes:
        await await_suspension(session, change)
