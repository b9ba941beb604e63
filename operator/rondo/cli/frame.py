"""Makes a command of a function or a coroutine, so that neither has to start a loop or report its own failures."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from rondo.cli.exit_codes import reporting_failures


def framed(body: Callable[..., Any]) -> Callable[..., None]:
    """An argument that is a dataclass, such as the Target, stands for its options.

    To describe one of those otherwise, the body declares it too. The value still comes only in the dataclass.
    """
    own = inspect.signature(body).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}

    def command(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(*(arguments.pop(field.name) for field in fields(group)))
        with reporting_failures():
            if inspect.iscoroutine(work := body(**arguments)):
                asyncio.run(work)

    parameters = {name: each for name, each in own.items() if name not in groups}
    for group in reversed(groups.values()):
        for name, member in inspect.signature(group).parameters.items():
            parameters[name] = parameters.pop(name, member)
    listed = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters.values()]
    command.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
    command.__doc__ = body.__doc__
    return command
