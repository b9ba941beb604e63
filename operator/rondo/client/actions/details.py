"""Who asks for something, and why: what the commands hand to a job's record."""

import json

from rondo.api.limits import MAX_NOTE_LENGTH
from rondo.api.parameters import Details
from rondo.client.cluster.session import Session
from rondo.errors import InputError


def checked_text(what: str, text: str) -> str:
    """Python hands on the bytes of an argument that are no UTF-8 as lone surrogates, which JSON cannot carry."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is not valid UTF-8: check your terminal's encoding") from None
    return text


def checked_note(note: str) -> str:
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"the note has {len(note):,} characters: keep it to {MAX_NOTE_LENGTH}")
    return checked_text("the note", note)


def unsigned(note: str | None) -> Details:
    return Details(note=checked_note(note) if note else None)


async def signed(session: Session, note: str | None) -> Details:
    return unsigned(note).model_copy(update={"by": await session.user()})


def annotation_of(details: Details) -> str:
    """In ASCII, so that a manifest which holds it is safe to print."""
    return json.dumps(details.model_dump(mode="json", by_alias=True, exclude_defaults=True), separators=(",", ":"))
