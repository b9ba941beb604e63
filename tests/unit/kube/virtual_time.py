"""An event loop whose clock jumps to the next timer instead of waiting for it."""

import asyncio
import functools
import selectors


class _Selector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and no timer will wake one"
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Selector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def freeze(self, seconds):
        """As between SIGSTOP and SIGCONT: time passes, and nothing runs."""
        self._clock.now += seconds


def on_virtual_time(test):
    @functools.wraps(test)
    def run(*arguments, **keywords):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(test(*arguments, **keywords))

    return run
