"""What every resource is made of. Fields are snake_case in Python and camelCase on the wire."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationError, WithJsonSchema
from pydantic.alias_generators import to_camel

from rondo.api.names import Key, echo

Json = dict[str, Any]

END_YEAR = 9999

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_INSTANT = int(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp())


@lru_cache(maxsize=1024)
def format_instant(instant: int) -> str:
    return (_EPOCH + timedelta(seconds=instant)).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=1024)
def parse_instant(text: str, first_year: int = 1900, last_year: int = 9000) -> int:
    """Seconds since the epoch for an RFC 3339 time."""
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError(f"{text!r} is not an RFC 3339 time: write it like 2026-03-01T00:00:00Z") from None
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} has no offset from UTC: write it like 2026-03-01T00:00:00Z")
    if not first_year <= moment.year <= last_year:
        raise ValueError(f"{text!r} is out of range: use a year from {first_year} to {last_year}")
    return min((moment - _EPOCH) // timedelta(seconds=1), _LAST_INSTANT)


def _within(first_year: int, last_year: int) -> BeforeValidator:
    # A day more on each side, for the offset that a written time may have had.
    low = datetime(first_year, 1, 1, tzinfo=UTC).timestamp() - 86400
    high = min(datetime(last_year, 12, 31, tzinfo=UTC).timestamp() + 2 * 86400, _LAST_INSTANT)

    def read(value: object) -> object:
        if isinstance(value, str):
            return parse_instant(value, first_year, last_year)
        if isinstance(value, int | float) and not low <= value <= high:
            raise ValueError(
                f"{value} is not a time from {first_year} to {last_year}: write it like 2026-03-01T00:00:00Z"
            )
        return value

    return BeforeValidator(read)


_Time = Annotated[int, PlainSerializer(format_instant), WithJsonSchema({"type": "string", "format": "date-time"})]
Instant = Annotated[_Time, _within(1900, 9000)]
EndInstant = Annotated[_Time, _within(1900, END_YEAR)]
"""People write "never" as the last year there is."""
StoredInstant = Annotated[_Time, _within(2, 9999)]
"""For a status, which may hold times that lie well before or after those of the spec."""

# The API server is the authority on templates: it judges them by a dry run, so newer pod fields need no new Rondo.
Template = Annotated[Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]

ATOMIC: Json = {"x-kubernetes-map-type": "atomic"}
"""For a value with one writer. `managedFields` then has one entry for it, where it would repeat all its structure."""


def cel(*rules: tuple[str, str]) -> Json:
    """Schema extra holding (rule, message) pairs that the API server enforces."""
    return {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in rules]}


def immutable(kind: str, field: str, is_optional: bool = True) -> tuple[str, str]:
    rule = f"self.{field} == oldSelf.{field}"
    if is_optional:
        rule = f"has(self.{field}) ? has(oldSelf.{field}) && {rule} : !has(oldSelf.{field})"
    return rule, f"{field} is immutable: create a new {kind}"


class Model(BaseModel):
    """Attribute docstrings become the descriptions that `kubectl explain` prints."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def if_readable(cls, body: Json | None) -> Self | None:
        """For a reader who has no part in saying what is wrong with it."""
        try:
            return cls.model_validate(body)
        except ValidationError:
            return None

    def to_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class OwnerReference(Model):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool = False
    block_owner_deletion: bool = False


class ObjectMeta(Model):
    name: str
    namespace: str = "default"
    uid: str = ""
    resource_version: str = ""
    generation: int = 1
    creation_timestamp: Instant | None = None
    deletion_timestamp: Instant | None = None
    edited_at: Instant | None = None  # only in the operator's cache: see runtime/cached_fields.py
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    owner_references: tuple[OwnerReference, ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.namespace, self.name)

    @property
    def controller(self) -> OwnerReference | None:
        return next((owner for owner in self.owner_references if owner.controller), None)

    def unanswered(self, annotation: str, last_handled: str | None) -> str | None:
        """The value of an annotation that asks for something, until status echoes it."""
        value = self.annotations.get(annotation)
        return value if value and echo(value) != last_handled else None


class Condition(Model):
    type: str
    """What the condition is about."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Its cause, as one CamelCase word."""
    message: str = ""
    """Its cause, and any cure, for people."""
    last_transition_time: Instant
    """When `status` last changed."""
    observed_generation: int | None = None
    """The generation of the spec that was judged."""


Conditions = Annotated[
    tuple[Condition, ...],
    Field(json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}),
]


class SubjectStatus(Model):
    observed_generation: int = -1
    """The generation of the spec that this status reflects."""
    conditions: tuple[Condition, ...] = ()


class Subject(Model):
    """An object of any of Rondo's kinds."""

    metadata: ObjectMeta
    spec: Model
    status: SubjectStatus

    @property
    def is_observed(self) -> bool:
        """Whether its status reflects its latest spec."""
        return self.status.observed_generation == self.metadata.generation

    def with_status(self, **fields: object) -> Self:
        return self.model_copy(update={"status": self.status.model_copy(update=fields)})
