"""Choosing the CPUs on which the engine runs."""

from __future__ import annotations

import itertools
import os
import re
from contextlib import suppress
from pathlib import Path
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


def chosen(cpu: int, workers: int) -> str:
    """The CPUs that a spec's `sender-cpu` or `receiver-cpu` asks for."""
    return _format(range(cpu, cpu + workers))


def _workers_of(pid: int) -> list[int]:
    """The first is the process's own thread, and any that it starts later run where it may."""
    names = Path(f"/proc/{pid}/task").glob("*/comm")
    return [pid, *(int(name.parent.name) for name in names if lines(name) == ["udpmon-worker"])]


def place(
    pid: int, cpu: int | None, interface: str | None, sysfs: str = "/sys", workers: int = 1
) -> str:
    """Keep an engine's workers on a CPU each from `cpu` on, or else next to the NIC if there are
    enough CPUs there. Returns where they may run."""
    nics = devices(interface, sysfs).values()
    near = _parse(",".join(line for nic in nics for line in lines(nic / "local_cpulist")))
    wanted = near & os.sched_getaffinity(0) if cpu is None else _parse(chosen(cpu, workers))
    # A refusal is not an error, because the result says where the process really ran.
    with suppress(OSError, OverflowError):
        for thread in _workers_of(pid) if len(wanted) >= workers else ():
            os.sched_setaffinity(thread, wanted)
    try:
        return _format(os.sched_getaffinity(pid))
    except ProcessLookupError:
        raise UdpmonError("the engine ended as soon as it began") from None
