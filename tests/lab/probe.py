"""Tells whether this machine is too busy to keep time, without asking the product.

The probe is a process that behaves like a paced sender: it sleeps until each of a row of deadlines,
works for a moment, and notes how late it was. Run as a program, it does so until its standard input
closes, and then prints what it saw.
"""

import contextlib
import json
import os
import select
import subprocess
import sys
import time
from dataclasses import dataclass

_PERIOD_S = 0.002
_WORK_S = 0.00005
_LATE_S = 0.001


@dataclass
class Reading:
    longest_stall: float = 0.0  # in seconds
    late_share: float = 0.0  # of the time, spent in stalls of over a millisecond
    stolen_share: float = 0.0  # of one CPU, taken by the hypervisor

    @property
    def busy(self):
        return self.longest_stall > 0.01 or self.late_share > 0.05 or self.stolen_share > 0.05

    def __str__(self):
        return (
            f"the probe stalled for up to {self.longest_stall * 1000:.1f} ms, it was late for"
            f" {self.late_share:.1%} of the time, and {self.stolen_share:.1%} of a CPU was stolen"
        )


def cpu_seconds():
    """The time that all CPUs together have spent in each state since the machine started."""
    states = ["user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"]
    with open("/proc/stat") as file:
        ticks = file.readline().split()[1:]
    return {state: int(count) / os.sysconf("SC_CLK_TCK") for state, count in zip(states, ticks)}


@contextlib.contextmanager
def watching():
    """Gives a Reading, which is filled in when the block ends."""
    reading, pipes = Reading(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-I", "-S", __file__], **pipes) as child:
        try:
            child.stdout.readline()
            yield reading
        finally:
            vars(reading).update(json.loads(child.communicate(timeout=30)[0]))


def wait_for_quiet(seconds):
    """Probes until the machine is quiet or the time is up, and returns the last Reading."""
    deadline = time.monotonic() + seconds
    while True:
        with watching() as reading:
            time.sleep(0.3)
        if not reading.busy or time.monotonic() > deadline:
            return reading


def _measure():
    start, stolen = time.monotonic(), cpu_seconds()["steal"]
    longest, late, closed = 0.0, 0.0, False
    while not closed:
        due = time.monotonic() + _PERIOD_S
        closed = select.select([sys.stdin], [], [], _PERIOD_S)[0]
        while not closed and time.monotonic() < due + _WORK_S:
            pass
        stall = time.monotonic() - due
        longest = max(longest, stall)
        late += stall if stall > _LATE_S else 0
    elapsed = time.monotonic() - start
    return Reading(longest, late / elapsed, (cpu_seconds()["steal"] - stolen) / elapsed)


if __name__ == "__main__":
    print("ready", flush=True)
    print(json.dumps(vars(_measure())))
