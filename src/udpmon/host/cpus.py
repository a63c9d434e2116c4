"""Choosing the CPUs on which the engine runs."""

from __future__ import annotations

import itertools
import os
import re
from contextlib import suppress
from typing import Iterable

from udpmon.base.errors import UdpmonError
from udpmon.host.files import devices, lines


def _parse(text: str) -> set[int]:
    ranges = re.findall(r"(\d+)(?:-(\d+))?", text)
    return {cpu for low, high in ranges for cpu in range(int(low), int(high or low) + 1)}


def _format(cpus: Iterable[int]) -> str:
    groups = itertools.groupby(enumerate(sorted(cpus)), lambda pair: pair[1] - pair[0])
    runs = [[cpu for _, cpu in group] for _, group in groups]
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def place(pid: int, cpu: int | None, interface: str | None, sysfs: str = "/sys") -> str:
    """Keep a process on one CPU, or else on those next to the NIC. Returns where it may run."""
    nics = devices(interface, sysfs).values()
    near = _parse(",".join(line for nic in nics for line in lines(nic / "local_cpulist")))
    wanted = near & os.sched_getaffinity(0) if cpu is None else {cpu}
    # A refusal is not an error, because the result says where the process really ran.
    with suppress(OSError, OverflowError):
        if wanted:
            os.sched_setaffinity(pid, wanted)
    try:
        return _format(os.sched_getaffinity(pid))
    except ProcessLookupError:
        raise UdpmonError("the engine ended as soon as it began") from None
