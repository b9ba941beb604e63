"""Where the installed commands begin: what must be done before the slow imports."""

import os
import signal


def main() -> None:
    if os.getpid() == 1:
        # The kernel drops a signal that a container's first process has no handler for. A pod deleted while it
        # starts would go on to take the Lease, and be killed holding it. The operator later sets its own handler.
        signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    from rondo.cli.main import main as run_command

    run_command()
