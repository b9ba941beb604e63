"""Compresses the JSON of cached objects of one kind."""

import zlib

# Raw deflate with a small window and little state, which is what makes it quick to begin each object.
_WINDOW_BITS = -12
_MEMORY_LEVEL = 4


class Compressor:
    """Objects of a kind have most of their text in common, so one of them serves as the dictionary for all."""

    def __init__(self, sample: bytes) -> None:
        self._sample = sample[: 2**-_WINDOW_BITS]
        self._primed = zlib.compressobj(
            zlib.Z_BEST_SPEED, wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=self._sample
        )

    def compress(self, text: bytes) -> bytes:
        stream = self._primed.copy()
        return stream.compress(text) + stream.flush()

    def expand(self, data: bytes) -> bytes:
        return zlib.decompressobj(_WINDOW_BITS, self._sample).decompress(data)
