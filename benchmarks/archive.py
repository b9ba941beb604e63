"""The peak memory of `rondo archive`, as a log grows to 1 GiB and as 200 pods write at once.

A stand-in for Kubernetes sends the logs as fast as they are taken, which no kubelet on this machine could.
"""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.figures import Figures
from benchmarks.stage import Stage
from tests.cluster import HarnessError
from tests.unit.archive.stand_in import Life, PaperServer, stamp

# How many pods, and how many MiB each writes. With less than a few MiB, only some of the pods fill their buffers.
CASES = {"a log of 128 MiB": (1, 128), "a log of 1 GiB": (1, 1024), "200 x 5 MiB": (200, 5), "200 x 15 MiB": (200, 15)}
PEAK = "archive, {}: peak MiB"
_LINE_BYTES, _CHUNK_LINES = 128, 256


class _Torrent(Life):
    def __init__(self, size: int) -> None:
        self.chunks = size // _LINE_BYTES // _CHUNK_LINES

    async def read(self, *_: object) -> AsyncIterator[bytes]:
        for number in range(self.chunks):
            second = stamp((1_800_000_000 + number) * 10**9)[:20]
            yield b"".join(b"%s%09dZ %96d\n" % (second, line, line) for line in range(_CHUNK_LINES))
            await asyncio.sleep(0)


async def measure(stage: Stage) -> None:
    await measure_into(stage.figures, stage.shrink)


async def measure_into(figures: Figures, shrink: int) -> None:
    for name, (pods, mebibytes) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            figures.add(PEAK.format(name), await _peak(Path(folder), pods, (mebibytes << 20) // shrink))


async def _peak(folder: Path, count: int, size: int) -> float:
    async with (server := PaperServer()).serving(folder) as kubeconfig:
        command = Path(sys.executable).with_name("rondo"), "archive", folder.as_uri(), f"--kubeconfig={kubeconfig}"
        process = await asyncio.create_subprocess_exec("setpriv", "--pdeathsig=KILL", *command)
        try:
            while not (folder / "v1/archive.json").exists() and process.returncode is None:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            for number in range(count):
                (pod := server.pod(f"report-{number}")).lives = [log := _Torrent(size)]
                pod.end()
            while _completed(folder) < count:
                if process.returncode is not None:
                    raise HarnessError(f"the archive exited with {process.returncode}")
                await asyncio.sleep(0.5)
            if _ends(folder) != [log.chunks * _CHUNK_LINES * _LINE_BYTES] * count:
                raise HarnessError("the archive has not copied every byte once")
            return _high_water_mark(process.pid)
        finally:
            process.kill()
            await process.wait()


def _completed(folder: Path) -> int:
    return sum(b'"isComplete":true' in file.read_bytes() for file in folder.glob("v1/*/*/*/*/logs/*/*.json"))


def _ends(folder: Path) -> list[int]:
    last_parts = (max(log.iterdir()) for log in folder.glob("v1/*/*/*/*/logs/*/*/main"))
    return [int(part.stem) + part.stat().st_size for part in last_parts]


def _high_water_mark(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
