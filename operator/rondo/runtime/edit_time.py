"""When a spec was saved, which the operator may learn only much later."""

from rondo.api.base import Json


def edited_at(metadata: Json) -> str | None:
    """The last write of anyone who owns a part of the spec, if it came after the last write of the status.

    So the time is never earlier than an edit that set a field. An edit that only removes fields leaves no time.
    """
    entries = [each for each in metadata.get("managedFields") or () if each.get("time")]
    reported = max((each["time"] for each in entries if each.get("subresource") == "status"), default=None)
    edited: str = max((each["time"] for each in entries if "f:spec" in (each.get("fieldsV1") or ())), default="")
    # The API server writes all of them in UTC and in one format, so they compare as text.
    return edited if reported and edited > reported else None
