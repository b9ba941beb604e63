"""The operator's process ends when its work does."""

import subprocess
import sys

STUBBORN = """
import asyncio, contextlib, logging
from rondo.runtime import main
from rondo.runtime.settings import Settings

async def resist():
    while True:
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

async def lose_the_lease(settings):
    main.left_over = asyncio.create_task(resist())
    await asyncio.sleep(0)
    logging.error("last words")
    return 1

main._run = lose_the_lease
main.run(Settings())
"""


def test_a_task_that_resists_cancellation_does_not_keep_it_alive():
    ended = subprocess.run([sys.executable, "-c", STUBBORN], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, "last words" in ended.stdout + ended.stderr) == (1, True)
