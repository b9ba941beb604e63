"""How a call to the API can fail."""

from http import HTTPStatus

import orjson


class ApiError(Exception):
    """The API server refused a call, or could not be asked."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message

    @property
    def uncertain(self) -> bool:
        """Whether the call may have taken effect all the same."""
        return self.status == 0 or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR

    @property
    def is_passing(self) -> bool:
        return self.uncertain or self.status == HTTPStatus.TOO_MANY_REQUESTS

    @property
    def report(self) -> str:
        return f"the cluster answers {self.status}: {self.message}" if self.status else self.message


class Unreachable(ApiError):
    def __init__(self, message: str, plainly: str | None = None) -> None:
        """`plainly` is for a page: the HTTP client's own text for a failed connection is full of Python's objects."""
        super().__init__(0, message)
        self.plainly = plainly or message


class BrokenWatch(ApiError):
    """A watch that the server had accepted has sent an error, or something that is no event."""


class NotFound(ApiError):
    pass


class AlreadyExists(ApiError):
    pass


class Conflict(ApiError):
    """The object has changed since it was read."""


class Outdated(Conflict):
    """No call was sent, since the cache already has the change."""


class Forbidden(ApiError):
    pass


class LoginFailed(ApiError):
    """No call was sent, for want of a credential. It is no Forbidden, which callers may pass over in silence."""

    def __init__(self, message: str) -> None:
        super().__init__(HTTPStatus.UNAUTHORIZED, message)


class Invalid(ApiError):
    """The object itself is wrong: sending it again cannot help."""


class NotLeader(Exception):
    """A write was held back because this process cannot be sure that it holds the Lease."""


class ConfigError(Exception):
    """The settings lead to no cluster that can be used."""


# Admission may answer with the codes of a malformed object, but a policy can be lifted while the object stays as it is.
_ADMISSION_MARKS = ("admission webhook", "ValidatingAdmissionPolicy")


def error_from(status: int, body: bytes) -> ApiError:
    try:
        answer = orjson.loads(body)
        reason, message = answer.get("reason"), answer["message"]
    except (orjson.JSONDecodeError, AttributeError, KeyError):
        # Not the API server's own answer: a proxy's, or that of a path which is not served.
        reason, message = None, f"HTTP {status}: {body[:200].decode(errors='replace').strip()}"
    match status:
        case HTTPStatus.NOT_FOUND:
            return NotFound(status, message)
        case HTTPStatus.CONFLICT:
            return (AlreadyExists if reason == "AlreadyExists" else Conflict)(status, message)
        case HTTPStatus.UNAUTHORIZED | HTTPStatus.FORBIDDEN:
            return Forbidden(status, message)
        case HTTPStatus.BAD_REQUEST | HTTPStatus.UNPROCESSABLE_ENTITY | HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return (Forbidden if any(mark in message for mark in _ADMISSION_MARKS) else Invalid)(status, message)
    return ApiError(status, message)
