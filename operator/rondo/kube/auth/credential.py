"""What a caller shows to prove who it is."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True, repr=False)
class Credential:
    authorization: str = ""
    certificate_and_key: bytes = b""
    expires: float = field(default=math.inf, compare=False)

    def __post_init__(self) -> None:
        if not self.authorization.isprintable():
            raise ValueError("the token has a line break or another control character in it")


def bearer(token: str) -> str:
    return f"Bearer {token.strip()}" if token.strip() else ""
