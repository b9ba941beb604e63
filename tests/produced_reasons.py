"""`pytest --every-reason` fails a run in which Rondo never gave one of its reasons.

A reason counts when, during a test, Rondo's own code puts the member of `Reason` into a public class with a field for
it: a Finding, an Event, a Condition, an Instance, a view, a ScheduleError. Text that was read from a status and passed
on is no member, so it does not count. Nor does a member that the test had put into such a class first.
"""

import importlib
import pkgutil
import sys

import pytest
from pydantic import BaseModel

import rondo
from rondo.api.reasons import Reason
from rondo.planning.errors import ScheduleError

_FIELDS = ("reason", "problem")


def holders():
    """Each of Rondo's classes that has a field for a reason, with the field's name and its position."""
    yield ScheduleError, "reason", 0
    for found in pkgutil.walk_packages(rondo.__path__, "rondo."):
        for holder in vars(importlib.import_module(found.name)).values():
            if isinstance(holder, type) and holder.__module__ == found.name:
                # Named tuples and dataclasses both list their fields in __match_args__.
                fields = list(holder.model_fields if issubclass(holder, BaseModel) else _match_args(holder))
                yield from ((holder, name, fields.index(name)) for name in _FIELDS if name in fields)


def _match_args(holder):
    return getattr(holder, "__match_args__", ())


class ProducedReasons:
    def __init__(self):
        self._produced, self._planted, self._missing = set(), set(), []

    def pytest_collection_finish(self):
        # Everything is imported before anything is watched, so a module's constants do not count.
        for holder, field, position in list(holders()):
            if not holder.__name__.startswith("_"):
                for method in ("__new__" if issubclass(holder, tuple) else "__init__", "_replace", "model_copy"):
                    if hasattr(holder, method):
                        self._watch(holder, method, field, position)

    def _watch(self, holder, method, field, position):
        original = getattr(holder, method)

        def watched(first, /, *values, **named):
            given = named.get("update") or {} if method == "model_copy" else named
            reason = values[position] if position < len(values) else given.get(field)
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if isinstance(reason, Reason):
                if not caller.startswith("rondo."):
                    self._planted.add(reason)
                elif reason not in self._planted:
                    self._produced.add(str(reason))
            return original(first, *values, **named)

        setattr(holder, method, watched)

    def pytest_runtest_setup(self):
        self._planted.clear()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        # A worker that crashed has no output.
        self._produced.update(getattr(node, "workeroutput", {}).get("reasons", ()))

    def pytest_sessionfinish(self, session):
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["reasons"] = sorted(self._produced)
            return
        self._missing = [reason for reason in Reason if reason not in self._produced]
        if self._missing and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        if self._missing:
            terminalreporter.section("reasons that no test produced", red=True)
            terminalreporter.line(" ".join(self._missing))
            terminalreporter.line("Write a test in which Rondo gives each, or remove it from rondo.api.reasons.")
