"""This host's CPUs and its IP, UDP and interrupt counters."""

from __future__ import annotations

import itertools
import os
import re
from contextlib import suppress
from typing import Iterable

from udpmon.base.errors import UdpmonError


def _lines(path: str) -> list[str]:
    with suppress(OSError), open(path, encoding="ascii", errors="replace") as file:
        return file.read().splitlines()
    return []


def _parse_cpus(text: str) -> set[int]:
    ranges = re.findall(r"(\d+)(?:-(\d+))?", text)
    return {cpu for low, high in ranges for cpu in range(int(low), int(high or low) + 1)}


def _format_cpus(cpus: Iterable[int]) -> str:
    groups = itertools.groupby(enumerate(sorted(cpus)), lambda pair: pair[1] - pair[0])
    runs = [[cpu for _, cpu in group] for _, group in groups]
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def place(pid: int, cpu: int | None, interface: str | None, sysfs: str = "/sys") -> str:
    """Keep a process on one CPU, or else on those next to the NIC. Returns where it may run."""
    near = _parse_cpus("".join(_lines(f"{sysfs}/class/net/{interface}/device/local_cpulist")))
    wanted = near & os.sched_getaffinity(0) if cpu is None else {cpu}
    # Where it really runs is in the result, so a refusal does not go unseen.
    with suppress(OSError, OverflowError):
        if wanted:
            os.sched_setaffinity(pid, wanted)
    try:
        return _format_cpus(os.sched_getaffinity(pid))
    except ProcessLookupError:
        raise UdpmonError("the engine ended as soon as it began") from None


def counters(interface: str | None) -> dict[str, int]:
    """Under the names that nstat gives them, with the interface's interrupts."""
    found = {}
    table = [line.split() for line in _lines("/proc/net/snmp")]
    for names, values in zip(table[::2], table[1::2]):
        if names[0] in ("Ip:", "Udp:"):
            found.update({names[0][:-1] + n: int(v) for n, v in zip(names[1:], values[1:])})
    for name, value in (line.split() for line in _lines("/proc/net/snmp6")):
        if name.startswith(("Ip6", "Udp6")):
            found[name] = int(value)

    found["Interrupts"] = sum(
        int(line.split()[1]) for line in _lines("/proc/stat") if line.startswith("intr ")
    )
    ours = rf"\b{re.escape(interface or '/')}\b"
    found["InterfaceInterrupts"] = sum(
        int(count)
        for line in _lines("/proc/interrupts")
        if re.search(ours, line)
        for count in itertools.takewhile(str.isdigit, line.split()[1:])
    )
    for line in _lines("/proc/softirqs"):
        name, *counts = line.split()
        if name in ("NET_RX:", "NET_TX:"):
            found["Softirq" + name[:-1].title().replace("_", "")] = sum(map(int, counts))
    return found


def rise(before: dict[str, int], after: dict[str, int]) -> dict[str, int]:
    return {name: after[name] - was for name, was in before.items() if after.get(name, was) > was}
