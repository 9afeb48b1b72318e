"""Child processes that end with the benchmark that started them."""

import signal
import sys
import time
from contextlib import contextmanager

SECONDS_TO_STOP = 10


def exit_on_sigterm():
    """Make SIGTERM unwind this process as Ctrl-C does, so that its children are stopped."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))


@contextmanager
def stopping(process, meanwhile=lambda: time.sleep(0.01)):
    """Give a started process, and stop it at the end. One that ignores Ctrl-C is killed.

    `meanwhile` is called until it has stopped, so that a server here can answer its last cancel.
    """
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        deadline = time.monotonic() + SECONDS_TO_STOP
        while process.poll() is None and time.monotonic() < deadline:
            meanwhile()
        process.kill()
        process.wait()
