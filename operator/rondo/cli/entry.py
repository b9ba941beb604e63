"""Where the installed commands begin: what must be done before the slow imports."""

import gc
import io
import os
import signal
import sys
from typing import cast


def main() -> None:
    if os.getpid() == 1:
        # The kernel drops a signal that a container's first process has no handler for. A pod deleted while it
        # starts would go on to take the Lease, and be killed holding it. The operator later sets its own handler.
        signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    # On Windows, redirected output would be in a code page such as cp1252, which lacks the lines of a tree and most
    # of the world's letters. A manifest or JSON that is saved must be UTF-8 in any case.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        cast(io.TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    # At Python's 700, the collector would walk a listing of many jobs again and again as it is read.
    gc.set_threshold(100_000)
    from rondo.cli.main import app

    app()
