"""Fails any test during which Rondo puts together a `rondo` command that would not parse.

Every command that is built from data is quoted by `shlex.join`, so that is where they are collected. Those that are
written out in a message or a page are checked by tests/unit/test_suggested_commands.py.
"""

import shlex
import sys
from functools import cache

import pytest

from rondo.cli.main import COMMANDS, load_command

VERBS = {verb for panel in COMMANDS.values() for verb in panel}
_command = cache(load_command)


def flags_of(verb):
    return {"--help", "-h"} | {flag for one in _command(verb).params for flag in (*one.opts, *one.secondary_opts)}


def mistake_in(words):
    """Why `rondo` would refuse these arguments before it looks at a cluster or a file, or None."""
    verb, *arguments = words
    if verb not in VERBS:
        return f"there is no command {verb}"
    command = _command(verb)
    try:
        context = command.context_class(command, info_name=verb)
        given, extra, _ = command.make_parser(context).parse_args(list(arguments))
    except Exception as error:  # typer keeps the classes of its errors to itself
        return str(error)
    missing = [
        one.name for one in command.params if one.required and not isinstance(given.get(one.name), str | list | tuple)
    ]
    return f"unexpected arguments {extra}" if extra else f"{missing} must be given" if missing else None


class SuggestedCommands:
    def __init__(self):
        self._built = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        join = shlex.join

        def watched(words):
            words, caller = tuple(words), sys._getframe(1).f_globals.get("__name__", "")
            # Completion passes on whatever has been typed so far.
            if words[:1] == ("rondo",) and caller.startswith("rondo.") and caller != "rondo.cli.kubectl":
                self._built.add(words)
            return join(words)

        self._built.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(shlex, "join", watched)
            result = yield
        mistakes = {join(words): why for words in self._built if (why := mistake_in(words[1:]))}
        assert not mistakes, f"Rondo suggested commands that do not parse: {mistakes}"
        return result
