"""Takes orders. Each preview comes with a ticket, and a ticket acts once however often it is handed in."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from rondo.api.base import Json
from rondo.client.cluster.session import Session
from rondo.errors import Failure, InputError
from rondo.kube.client import Kube
from rondo.kube.errors import ApiError
from rondo.ui.acting.orders import ActionOrder, Confirmation
from rondo.ui.acting.steps import Steps
from rondo.ui.problems import of_action

_KEPT_TICKETS = 200
_CHANGED = "Things have changed since the preview, so nothing was done. Look at it again."


@dataclass
class _Ticket:
    order: ActionOrder
    preview: list[str]
    work: asyncio.Task[Json] | None = None


class TicketedActions:
    def __init__(self, kube: Kube, patience: int, flags: Sequence[str]) -> None:
        self.kube, self._patience, self._flags = kube, patience, flags
        self._tickets: dict[str, _Ticket] = {}

    async def preview(self, order: ActionOrder) -> Json:
        answer = await self._run(order, None, dry_run=True)
        if answer["problem"] or not answer["lines"]:
            return answer
        ticket = secrets.token_hex(16)
        self._tickets[ticket] = _Ticket(order, answer["lines"])
        idle = [name for name, each in self._tickets.items() if each.work is None or each.work.done()]
        for name in idle[:-_KEPT_TICKETS]:
            del self._tickets[name]
        return answer | {"ticket": ticket}

    async def confirm(self, confirmation: Confirmation) -> Json:
        if (ticket := self._tickets.get(confirmation.ticket)) is None:
            raise InputError("this preview is no longer known, so nothing was done: open the action again")
        ticket.work = ticket.work or asyncio.create_task(self._act(ticket, confirmation.note or None))
        # A page that is closed must not leave half a repair behind.
        return await asyncio.shield(ticket.work)

    async def _act(self, ticket: _Ticket, note: str | None) -> Json:
        fresh = await self.preview(ticket.order)
        if fresh["lines"] != ticket.preview or fresh["problem"]:
            return fresh | {"problem": fresh["problem"] or _CHANGED, "isPreview": True}
        return await self._run(ticket.order, note, dry_run=False)

    async def _run(self, order: ActionOrder, note: str | None, dry_run: bool) -> Json:
        """On a session of its own, which reads the cluster afresh. What was done before a failure is still told."""
        lines: list[str] = []
        remarks: list[str] = []
        problem = None
        session = Session(self.kube, order.namespace, self._patience, self._flags, lambda text, _: remarks.append(text))
        try:
            await Steps(session, order, note, dry_run, lines.append).carry_out()
            session.conclude()
        except (InputError, Failure, ApiError) as error:
            problem = of_action(error)
        return {"lines": lines, "remarks": remarks, "problem": problem, "isPreview": dry_run}
