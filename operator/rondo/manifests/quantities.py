"""Kubernetes' quantities, such as 500m and 2Gi."""

import re
from decimal import Decimal

from rondo.errors import shown

_POWERS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_FACTORS = {suffix: Decimal(10) ** power for suffix, power in _POWERS.items()} | {
    f"{letter}i": Decimal(1024) ** power for power, letter in enumerate("KMGTPE", 1)
}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]{1,99}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4}$)?)(.*)", re.DOTALL)


def parse_quantity(value: object) -> Decimal:
    """Raises ValueError, with the cure."""
    parts = _QUANTITY.fullmatch(str(value).strip()) if type(value) in (str, int, float) else None
    if parts and parts[2] in _FACTORS:
        return Decimal(parts[1]) * _FACTORS[parts[2]]
    cure = "write a number with an optional unit, such as 500m, 2 or 1Gi"
    if parts and (size := re.fullmatch(r" ?([KMGTP])(I|B|IB)?", parts[2].upper())):
        cure = f"did you mean {parts[1]}{size[1]}i?"
    raise ValueError(f"{shown(value)} is not a quantity: {cure}")
