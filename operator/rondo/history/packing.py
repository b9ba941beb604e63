"""Bytes as short text for a status, and back. zlib's checksum tells when the text has been damaged."""

import base64
import struct
import zlib
from array import array
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Collection, Sequence
from itertools import accumulate, chain, filterfalse
from operator import sub

from rondo.api.limits import MAX_INSTANCES

_TIME_BYTES = 8
_MOST_EDITS = 100
# A job and its dependents read one text several times over. An entry takes up to 800 kB.
_KEPT_TIMES = 8
_recent_times: OrderedDict[str, Sequence[int]] = OrderedDict()


class DamagedHistory(ValueError):
    pass


def pack(data: bytes, is_text: bool = False) -> str:
    packed = zlib.compress(data)
    if not is_text and len(packed) > len(data) // 8:
        # Matching repeats does harm on data that has none, and the promise of 35 days must hold for such data.
        plain = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        packed = min(packed, plain.compress(data) + plain.flush(), key=len)
    return base64.b64encode(packed).decode()


def unpack(text: str, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(text, validate=True), limit + 1)
    except (zlib.error, ValueError) as error:
        raise DamagedHistory(f"cannot be decoded ({error})") from None
    if not inflater.eof or len(data) > limit:
        raise DamagedHistory("is cut short or too long")
    return data


def pack_times(times: Sequence[int]) -> str:
    """Ascending instants, stored as the gaps between them, which repeat."""
    return pack(struct.pack(f"<{len(times)}q", *map(sub, times, chain((0,), times)))) if times else ""


def unpack_times(text: str) -> Sequence[int]:
    if (times := _recent_times.pop(text, None)) is None:
        data = _gaps(text)
        times = array("q", accumulate(struct.unpack(f"<{len(data) // _TIME_BYTES}q", data)))
    return _remembered(text, times)


def pack_without(text: str, struck: Collection[int]) -> str:
    """The same times but for some of them. This edits the gaps, since working them all out again takes long."""
    if len(struck) > _MOST_EDITS:
        return pack_times(list(filterfalse(set(struck).__contains__, unpack_times(text))))
    times, gaps = array("q", unpack_times(text)), bytearray(_gaps(text))
    for index in sorted((bisect_left(times, each) for each in struck), reverse=True):
        del times[index]
        joined = [times[index] - (times[index - 1] if index else 0)] if index < len(times) else []
        gaps[index * _TIME_BYTES : (index + 2) * _TIME_BYTES] = struct.pack(f"<{len(joined)}q", *joined)
    _remembered(shorter := pack(bytes(gaps)) if times else "", times)
    return shorter


def _gaps(text: str) -> bytes:
    data = unpack(text, MAX_INSTANCES * _TIME_BYTES) if text else b""
    if len(data) % _TIME_BYTES:
        raise DamagedHistory("is not a list of times")
    return data


def _remembered(text: str, times: Sequence[int]) -> Sequence[int]:
    _recent_times[text] = times
    if len(_recent_times) > _KEPT_TIMES:
        _recent_times.popitem(last=False)
    return times
