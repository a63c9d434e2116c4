"""This host's IP, UDP and interrupt counters."""

from __future__ import annotations

import itertools
import re

from udpmon.host.files import devices, lines


def protocol_counters(proc: str = "/proc") -> dict[str, int]:
    """The IP and UDP counters, under the names that nstat gives them."""
    found = {}
    table = [line.split() for line in lines(f"{proc}/net/snmp")]
    for names, values in zip(table[::2], table[1::2]):
        if names[0] in ("Ip:", "Udp:"):
            found.update({names[0][:-1] + n: int(v) for n, v in zip(names[1:], values[1:])})
    for name, value in (line.split() for line in lines(f"{proc}/net/snmp6")):
        if name.startswith(("Ip6", "Udp6")):
            found[name] = int(value)
    return found


def backlog_drops() -> int:
    """The packets, of every namespace, that found a CPU's input queue full."""
    return sum(int(line.split()[1], 16) for line in lines("/proc/net/softnet_stat"))


def _interface_interrupts(interface: str | None, proc: str, sysfs: str) -> int:
    """Count the interrupts of each port's device or, where it lists none, those with its name.

    Not every driver puts the port's name in them: mlx5 calls them mlx5_comp0, mlx5_comp1 and so on.
    And a port in another network namespace may have the same name.
    """
    nics = devices(interface, sysfs)
    numbers = {f"{irq.name}:" for nic in nics.values() for irq in nic.glob("msi_irqs/*")}
    unlisted = [port for port, nic in nics.items() if not any(nic.glob("msi_irqs/*"))]
    names = "|".join(map(re.escape, unlisted if nics else [interface or "/"]))
    named = re.compile(rf"\b({names})\b")
    return sum(
        int(count)
        for line in lines(f"{proc}/interrupts")
        if (names and named.search(line)) or numbers.intersection(line.split()[:1])
        for count in itertools.takewhile(str.isdigit, line.split()[1:])
    )


def counters(interface: str | None, proc: str = "/proc", sysfs: str = "/sys") -> dict[str, int]:
    """The IP and UDP counters, with the host's and the interface's interrupts."""
    found = protocol_counters(proc)
    found["Interrupts"] = sum(
        int(line.split()[1]) for line in lines(f"{proc}/stat") if line.startswith("intr ")
    )
    found["InterfaceInterrupts"] = _interface_interrupts(interface, proc, sysfs)
    for line in lines(f"{proc}/softirqs"):
        name, *counts = line.split()
        if name in ("NET_RX:", "NET_TX:"):
            found["Softirq" + name[:-1].title().replace("_", "")] = sum(map(int, counts))
    return found


def rise(before: dict[str, int], after: dict[str, int]) -> dict[str, int]:
    """The counters that rose, and by how much."""
    return {name: after[name] - was for name, was in before.items() if after.get(name, was) > was}
