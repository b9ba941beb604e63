"""Waiting for a condition instead of for a time."""

import inspect
import reprlib
import time

from tests.cluster import ApiError

_TRUTHY = object()
# What a look at something that is not there yet raises.
_NOT_YET = (AssertionError, LookupError, ApiError, FileNotFoundError)
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 300
_BRIEF.maxlist = _BRIEF.maxdict = 30


def eventually(check, *, equals=_TRUTHY, timeout=90):
    """Calls `check` until it returns something true, or `equals` if that is given, and returns that value."""
    __tracebackhide__ = True
    began = time.monotonic()
    while True:
        try:
            value, error = check(), None
            if _holds(value, equals):
                return value
        except _NOT_YET as raised:
            error = raised
        waited = time.monotonic() - began
        if waited > timeout:
            last = f"raised {error!r}" if error else f"returned {_BRIEF.repr(value)}"
            raise AssertionError(f"{_wanted(check, equals)}\nbut after {timeout} s it {last}") from error
        time.sleep(min(0.1 + waited / 20, 0.5))


def consistently(check, *, equals=_TRUTHY, seconds=3):
    """Shows that something does not happen: `check` must hold at every look for this long."""
    __tracebackhide__ = True
    deadline = time.monotonic() + seconds
    while True:
        is_last = time.monotonic() >= deadline
        if not _holds(value := check(), equals):
            raise AssertionError(f"{_wanted(check, equals)}\nfor {seconds} s, but it returned {_BRIEF.repr(value)}")
        if is_last:
            return value
        time.sleep(0.25)


def _holds(value, equals):
    return bool(value) if equals is _TRUTHY else value == equals


def _wanted(check, equals):
    source = inspect.getsource(check).strip() if inspect.isfunction(check) else repr(check)
    return f"expected {'something true' if equals is _TRUTHY else repr(equals)} from: {source}"
