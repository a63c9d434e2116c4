"""Busy loops, which compete with the product for a CPU."""

import contextlib
import math
import os
import sys

from support import live

# The alarm ends the loop even if whoever started it is killed.
_LOOP = """
import signal, sys
signal.alarm(int(sys.argv[1]))
print("busy", flush=True)
while True:
    pass
"""


@contextlib.contextmanager
def busy_loops(cpu, count=3, seconds=60):
    """Runs `count` loops on one CPU until the block ends, and for `seconds` at most."""
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            words = [sys.executable, "-Sc", _LOOP, math.ceil(seconds)]
            loop = stack.enter_context(live.process(words))
            os.sched_setaffinity(loop.pid, {cpu})
            live.read_until(loop.stdout, "busy")
        yield
