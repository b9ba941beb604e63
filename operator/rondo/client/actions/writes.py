"""Writes whose answer may be lost."""

from collections.abc import Awaitable

from rondo.api.base import Json
from rondo.errors import WriteInDoubt
from rondo.kube.errors import ApiError


async def saving(write: Awaitable[Json], look: str) -> Json:
    """A write whose answer is lost may have been made, and whoever repeats it unawares gets a second run."""
    try:
        return await write
    except ApiError as error:
        if not error.uncertain:
            raise
        message = f"{error.report}. The change may have been saved: look at {look} before you send it again"
        raise WriteInDoubt(message) from None
