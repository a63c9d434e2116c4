"""Can the interface on the route carry the stream, and ride out a short stall?"""

from __future__ import annotations

import re
from shlex import quote
from typing import Iterator, NamedTuple

from udpmon.base.formatting import format_percent, format_rate
from udpmon.doctor.finding import FAIL, OK, UNKNOWN, WARN, Finding
from udpmon.doctor.host import Host
from udpmon.doctor.stream import Stream
from udpmon.host.buffers import COMFORTABLE_MS

_BUSY_SHARE = 0.95  # of the line rate; above it a late sender can hardly catch up
# Disciplines that ignore the interface's queue length: the limit that binds one flow, and the
# stall to allow for. The toolkit's fq has 100 packets a flow, which serves up to 100,000 a second.
_OWN_LIMITS = (("fq", "flow_limit", 1.0), ("fq_codel", "limit", COMFORTABLE_MS))
_CLUMP_US = 100
_JUMBO_MTU = 9000
_USUAL_QUEUE = 1000


class Link(NamedTuple):
    name: str
    route_mtu: int | None = None  # where the route has its own, or the kernel has learnt one


def check(host: Host, link: Link, stream: Stream) -> Iterator[Finding]:
    yield _mtu(host, link, stream)
    if link.name == "lo":
        return
    yield _speed(host, link.name, stream)
    # A VLAN or a bond has neither queues nor rings of its own.
    for port in _ports(host, link.name):
        yield _send_queue(host, port, stream)
        yield _ring(host, port, stream)
        yield _coalescence(host, port, stream)


def _lower(host: Host, name: str) -> list[str]:
    """The devices just under a VLAN or a bond. A bridge's ports lead to different places."""
    if host.has(f"/sys/class/net/{name}/bridge"):
        return []
    return [path.name[len("lower_") :] for path in host.glob(f"sys/class/net/{name}/lower_*")]


def _stack(host: Host, name: str) -> list[str]:
    """The device and all that are under it, from the bottom up."""
    return [*(device for each in _lower(host, name) for device in _stack(host, each)), name]


def _ports(host: Host, name: str) -> list[str]:
    return [device for device in _stack(host, name) if not _lower(host, device)]


def _mtu(host: Host, link: Link, stream: Stream) -> Finding:
    own = host.number(f"/sys/class/net/{link.name}/mtu")
    if own is not None and own < stream.mtu:
        text = (
            f"{link.name} has an MTU of {own}, and the stream needs {stream.mtu}."
            " Every switch and router on the way must carry that too."
        )
        devices = _stack(host, link.name)
        mtu = max(_JUMBO_MTU, stream.mtu) if stream.mtu > 1500 else 1500
        short = (each for each in devices if (host.number(f"/sys/class/net/{each}/mtu") or 0) < mtu)
        fix = " && ".join(f"sudo ip link set dev {quote(each)} mtu {mtu}" for each in short)
        return Finding("mtu", FAIL, text, fix)
    mtu_now = link.route_mtu or own
    if mtu_now is None:
        return Finding("mtu", UNKNOWN, f"{link.name} does not state its MTU.")
    if mtu_now < stream.mtu:
        text = (
            f"The route has an MTU of {mtu_now}, and the stream needs {stream.mtu}."
            " Either the route sets it, or a router on the way has reported it."
        )
        return Finding(
            "mtu", FAIL, text, f"ip -{stream.ip_version} route show dev {quote(link.name)}"
        )
    return Finding(
        "mtu", OK, f"{link.name} carries {mtu_now} bytes; the stream needs {stream.mtu}."
    )


def _speed(host: Host, name: str, stream: Stream) -> Finding:
    if host.text(f"/sys/class/net/{name}/operstate") in ("down", "lowerlayerdown"):
        return Finding("speed", FAIL, f"{name} has no link.", f"sudo ethtool {quote(name)}")
    # One flow takes one member of a bond, whatever their sum.
    speeds = (host.number(f"/sys/class/net/{port}/speed") or 0 for port in _ports(host, name))
    line_rate = 10**6 * min((speed for speed in speeds if speed > 0), default=0)
    if not line_rate:
        return Finding("speed", UNKNOWN, f"{name} does not state its speed.")
    vlan = "DEVTYPE=vlan" in (host.text(f"/sys/class/net/{name}/uevent") or "")
    wire_rate = stream.wire_rate(vlan)
    text = (
        f"{name} runs at {format_rate(line_rate)}, and the stream takes {format_rate(wire_rate)}"
        f" on the wire, {format_percent(wire_rate / line_rate)} of that."
    )
    if wire_rate <= _BUSY_SHARE * line_rate:
        return Finding("speed", OK, text)
    text += " Use a faster link or a slower mode; the command shows the speeds on offer."
    return Finding("speed", FAIL if wire_rate > line_rate else WARN, text, f"ethtool {quote(name)}")


def _send_queue(host: Host, name: str, stream: Stream) -> Finding:
    disciplines = host.output("tc", "qdisc", "show", "dev", name) or ""
    if disciplines.startswith("qdisc noqueue"):
        return Finding("queue", OK, f"{name} sends without a queue.")
    roomy = max(_USUAL_QUEUE, stream.packets_in(COMFORTABLE_MS))
    for kind, key, stall_ms in _OWN_LIMITS:
        limits = re.findall(rf"^qdisc {kind} .*? {key} (\d+)p", disciplines, re.MULTILINE)
        if limits:
            # The kernel's default queues have no handle, and so cannot be changed in place.
            fix = f"sudo tc qdisc replace dev {quote(name)} root {kind} {key} {roomy}"
            return _queue(f"{kind} on {name}", min(map(int, limits)), stream, stall_ms, fix)
    length = host.number(f"/sys/class/net/{name}/tx_queue_len")
    if length is None:
        return Finding("queue", UNKNOWN, f"{name} does not state its queue length.")
    fix = f"sudo ip link set dev {quote(name)} txqueuelen {roomy}"
    return _queue(f"The queue of {name}", length, stream, COMFORTABLE_MS, fix)


def _queue(which: str, packets: int, stream: Stream, stall_ms: float, fix: str) -> Finding:
    text = f"{which} holds {stream.holding(packets)}."
    if packets >= stream.packets_in(stall_ms):
        return Finding("queue", OK, text)
    return Finding("queue", WARN, f"{text} It drops a longer burst.", fix)


def _not_stated(host: Host, name: str, check_name: str, what: str) -> Finding:
    if host.has_program("ethtool"):
        return Finding(check_name, UNKNOWN, f"The driver of {name} does not state its {what}.")
    return Finding(check_name, UNKNOWN, "This needs ethtool.", host.install("ethtool"))


def _ring(host: Host, name: str, stream: Stream) -> Finding:
    sizes = re.findall(r"^RX:\s+(\d+)$", host.output("ethtool", "-g", name) or "", re.MULTILINE)
    if len(sizes) != 2:
        return _not_stated(host, name, "ring", "ring size")
    most, now = map(int, sizes)
    text = f"The receive ring of {name} holds at most {stream.holding(now)}"
    if now >= stream.packets_in(COMFORTABLE_MS):
        return Finding("ring", OK, f"{text}.")
    if now >= most:
        return Finding("ring", OK, f"{text}, and cannot grow.")
    text += ". A longer stall loses packets. The command resets the link for a moment."
    return Finding("ring", WARN, text, f"sudo ethtool -G {quote(name)} rx {most}")


def _coalescence(host: Host, name: str, stream: Stream) -> Finding:
    settings = host.output("ethtool", "-c", name) or ""
    wait = re.search(r"^rx-usecs:\s+(\d+)$", settings, re.MULTILINE)
    if wait is None:
        return _not_stated(host, name, "coalescence", "interrupt coalescence")
    wait_us, adaptive = int(wait[1]), re.search(r"^Adaptive RX: on", settings, re.MULTILINE)
    text = f"{name} has rx-usecs {wait_us}{', and adapts it to the load' if adaptive else ''}."
    if wait_us <= max(_CLUMP_US, 1e6 / stream.packet_rate):
        return Finding("coalescence", OK, text)
    text += (
        f" Packets reach the kernel in clumps of about {stream.packets_in(wait_us / 1000)}, which"
        " shows in gaps and delay variation, though not in loss."
    )
    fix = f"sudo ethtool -C {quote(name)} {'adaptive-rx off ' if adaptive else ''}rx-usecs 25"
    return Finding("coalescence", WARN, text, fix)
