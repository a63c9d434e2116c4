"""The kernel's settings that decide whether a host keeps up: buffers, backlog, CPUs, clock."""

from __future__ import annotations

import ctypes
from typing import Iterator

from udpmon.base.formatting import format_count, format_duration, format_percent, format_size
from udpmon.doctor.finding import FAIL, OK, UNKNOWN, WARN, Finding
from udpmon.doctor.host import Host
from udpmon.doctor.stream import Stream
from udpmon.host import buffers, cores

# A buffer that holds less than this must overflow: no host always runs the receiver so promptly.
_HOPELESS_MS = 1.0
_GOVERNORS = "sys/devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor"
_CPUS = "sys/devices/system/cpu/cpu[0-9]*"
_TIME_ERROR = 5  # adjtimex's state while nothing disciplines the clock


def check(host: Host, stream: Stream) -> Iterator[Finding]:
    yield _receive_buffer(host, stream)
    yield _send_buffer(host, stream)
    yield _backlog(host, stream)
    yield _cores(host, stream)
    yield _governor(host)
    yield clock(host, clock_state())


def _hidden(name: str, setting: str) -> Finding:
    return Finding(name, UNKNOWN, f"net.core.{setting} cannot be read here; check it on the host.")


def _buffer(most: int, stream: Stream) -> tuple[float, str]:
    """How much of the stream a run's default buffer holds, in milliseconds and in words."""
    granted = min(most, buffers.wanted(stream.size, stream.packet_rate))
    held_ms = buffers.held_ms(granted, stream.size, stream.packet_rate)
    held = format_duration(held_ms / 1000)
    return held_ms, f"gets {format_size(granted)}, about {held} of the stream."


def _receive_buffer(host: Host, stream: Stream) -> Finding:
    most = host.number("/proc/sys/net/core/rmem_max")
    if most is None:
        return _hidden("receive buffer", "rmem_max")
    held_ms, gets = _buffer(most, stream)
    text = f"A receiver {gets}"
    if held_ms >= buffers.COMFORTABLE_MS:
        return Finding("receive buffer", OK, text)
    enough = buffers.LARGEST_REQUEST
    while buffers.held_ms(enough, stream.size, stream.packet_rate) < buffers.COMFORTABLE_MS:
        enough *= 2
    text += f" Under {format_duration(buffers.COMFORTABLE_MS / 1000)}, expect drops in this host."
    fix = host.raise_sysctl("net.core.rmem_max", enough) if most < enough else None
    if enough > buffers.LARGEST_REQUEST:
        text += f" At this rate, also give each test --buffer-size {enough >> 20}Mi."
    hopeless = held_ms < _HOPELESS_MS and fix is not None
    return Finding("receive buffer", FAIL if hopeless else WARN, text, fix)


def _send_buffer(host: Host, stream: Stream) -> Finding:
    most = host.number("/proc/sys/net/core/wmem_max")
    if most is None:
        return _hidden("send buffer", "wmem_max")
    held_ms, gets = _buffer(most, stream)
    if held_ms >= _HOPELESS_MS or most >= buffers.LARGEST_REQUEST:
        return Finding("send buffer", OK, f"A sender {gets}")
    text = f"A sender {gets} It may have to wait for the interface, and so run late."
    fix = host.raise_sysctl("net.core.wmem_max", buffers.LARGEST_REQUEST)
    return Finding("send buffer", WARN, text, fix)


def _backlog(host: Host, stream: Stream) -> Finding:
    packets = host.number("/proc/sys/net/core/netdev_max_backlog")
    if packets is None:
        return _hidden("backlog", "netdev_max_backlog")
    text = f"Each CPU's backlog holds {stream.holding(packets)}."
    wanted = stream.packets_in(buffers.COMFORTABLE_MS)
    if packets >= wanted:
        return Finding("backlog", OK, text)
    text += " It matters with packet steering (RPS) and on virtual interfaces."
    return Finding("backlog", WARN, text, host.raise_sysctl("net.core.netdev_max_backlog", wanted))


def _cores(host: Host, stream: Stream) -> Finding:
    sending, singly, receiving = (
        cost.load(stream.size, stream.packet_rate)
        for cost in (cores.SENDING, cores.SENDING_SINGLY, cores.RECEIVING)
    )
    text = (
        f"By a model, this stream takes {format_percent(receiving)} of a core to receive, and"
        f" {format_percent(singly)} to send evenly"
    )
    text += f", or {format_percent(sending)} in batches." if singly > cores.MOST_LOAD else "."
    needed = cores.needed(max(sending, receiving))
    if needed == 1:
        return Finding("cores", OK, text)
    cpus = len(host.glob(_CPUS))
    text += f" A flow has one worker, so test it as {needed} slower flows or more, with --parallel."
    if 0 < cpus < needed:
        text += f" This host has only {format_count(cpus, 'CPU')}."
    return Finding("cores", WARN, text)


def _governor(host: Host) -> Finding:
    paths = (str(path.relative_to(host.path("/"))) for path in host.glob(_GOVERNORS))
    governors = [governor for governor in map(host.text, paths) if governor]
    if not governors:
        return Finding(
            "governor", UNKNOWN, "No CPU has a governor, as is usual in a virtual machine."
        )
    slow = [governor for governor in governors if governor != "performance"]
    if not slow:
        return Finding("governor", OK, "Every CPU uses the performance governor.")
    text = (
        f"{len(slow)} of {len(governors)} CPUs use {', '.join(sorted(set(slow)))}."
        " A slowed CPU can lose the start of a stream."
    )
    return Finding("governor", WARN, text, f"echo performance | sudo tee /{_GOVERNORS}")


def clock_state() -> int:
    """The clock's state from adjtimex, or -1. The request is all zeros, so it sets nothing."""
    try:
        return int(ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)))
    except (OSError, AttributeError):
        return -1


def clock(host: Host, state: int) -> Finding:
    if state < 0:
        return Finding(
            "clock", UNKNOWN, "The kernel does not say whether the clock is synchronized."
        )
    if state != _TIME_ERROR:
        return Finding("clock", OK, "The clock is synchronized.")
    text = (
        "The clock is not synchronized. Loss and rate do not depend on it; scheduled starts,"
        " quiet windows, VDIF times and one-way delay do."
    )
    has_service = any(map(host.has_program, ("chronyd", "ntpd"))) or host.has(
        "/lib/systemd/systemd-timesyncd"
    )
    fix = "sudo timedatectl set-ntp true"
    return Finding(
        "clock", WARN, text, fix if has_service else f"{host.install('chrony')} && {fix}"
    )
