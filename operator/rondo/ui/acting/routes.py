"""The only routes that can change anything. All are POST."""

from http import HTTPStatus
from typing import TypeVar

from aiohttp import web
from pydantic import ValidationError

from rondo.api.base import Json, Model
from rondo.errors import InputError
from rondo.kinds.scheduledjob.reading import first_error
from rondo.ui.acting.orders import ActionOrder, ActionSubject, Confirmation
from rondo.ui.acting.rights import refusals
from rondo.ui.acting.tickets import TicketedActions
from rondo.ui.problems import Notice, PageError

_Body = TypeVar("_Body", bound=Model)

_OFF = Notice("Actions are off", "This dashboard shows a plan, or was started with --read-only.")


async def act(ticketed: TicketedActions | None, request: web.Request) -> Json:
    if ticketed is None:
        raise PageError(HTTPStatus.FORBIDDEN, _OFF)
    step = request.match_info["step"]
    if step == "rights":
        return {"refusals": await refusals(ticketed.kube, await read_body(request, ActionSubject))}
    if step == "preview":
        return await ticketed.preview(await read_body(request, ActionOrder))
    return await ticketed.confirm(await read_body(request, Confirmation))


async def read_body(request: web.Request, model: type[_Body]) -> _Body:
    try:
        return model.model_validate_json(await request.read())
    except ValidationError as error:
        raise InputError(first_error(error)) from None
