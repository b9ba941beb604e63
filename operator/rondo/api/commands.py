"""The commands that Rondo suggests, in a condition, a notice or an explanation."""

import shlex
from typing import NamedTuple

from rondo.api.names import Key


class Command(NamedTuple):
    purpose: str
    words: tuple[str, ...]

    @property
    def line(self) -> str:
        """Ready for a shell."""
        return shlex.join(self.words)

    def plus(self, *words: str) -> "Command":
        return self._replace(words=(*self.words, *words))


def rondo(purpose: str, verb: str, key: Key, *arguments: str, kind: str = "") -> Command:
    return Command(purpose, ("rondo", verb, kind + key.name, *arguments, "-n", key.namespace))


def kubectl(purpose: str, namespace: str, *arguments: str) -> Command:
    return Command(purpose, ("kubectl", *arguments, "-n", namespace))


def ask_why(key: Key, kind: str, *when: str) -> Command:
    return rondo("See why", "why", key, *when, kind=kind)


def see_events(key: Key, kind: str = "sj/") -> Command:
    return kubectl("See its conditions and Events", key.namespace, "describe", kind + key.name)
