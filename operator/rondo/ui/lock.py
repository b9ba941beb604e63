"""The secret without which the dashboard shows and changes nothing.

An address may end up in a browser's command line, which other users of the machine can read. So the printed secret
works once, and is exchanged for a key that travels only in a header. A cookie would go to every port of the machine.
"""

import secrets
from collections.abc import Callable


class Lock:
    def __init__(self, on_secret: Callable[[str], None]) -> None:
        self._on_secret = on_secret
        self._key, self._secret = secrets.token_urlsafe(32), secrets.token_urlsafe(24)

    def announce(self) -> None:
        self._on_secret(self._secret)

    def exchange(self, secret: str) -> str | None:
        """Gives the key for the secret, and announces the next secret."""
        if not _is_same(secret, self._secret):
            return None
        self._secret = secrets.token_urlsafe(24)
        self.announce()
        return self._key

    def admits(self, authorization: str) -> bool:
        return _is_same(authorization, f"Bearer {self._key}")


def _is_same(given: str, wanted: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, wanted)
