"""Why packets cannot be captured, or a file cannot be read, and what to do about it."""

from __future__ import annotations

import socket
from typing import Sequence

from udpmon.base.errors import InputError, UdpmonError
from udpmon.run.engine import engine_path
from udpmon.run.events import EngineError
from udpmon.watch.events import Ending

_COMPRESSED = {".gz": "zcat", ".zst": "zstdcat", ".xz": "xzcat", ".bz2": "bzcat", ".lz4": "lz4cat"}


def explained(error: EngineError, interfaces: Sequence[str], file: str | None) -> UdpmonError:
    named = ", ".join(interfaces)
    if error.what == "cannot-read":
        return InputError(f"cannot read {file}: {error.why}")
    if error.what == "no-interface":
        known = ", ".join(name for _, name in socket.if_nameindex())
        return InputError(f"--interface {named}: this host has only {known}")
    messages = {
        "no-library": (
            "--interface needs libpcap; install the package libpcap0.8 (Debian) or libpcap (EL)"
        ),
        "no-permission": (
            f"capturing on {named} needs the capability CAP_NET_RAW, and no other. Start the"
            " service udpmon-watch, which has it, or use sudo; or give it to every user's watch"
            f" with: sudo setcap cap_net_raw=ep {engine_path()}"
        ),
        "interface-down": f"{named} is down; bring it up with 'ip link set NAME up'",
        "cannot-capture": f"cannot capture on {named}: {error.why}",
    }
    return UdpmonError(messages.get(error.what, f"The engine failed: {error.what}: {error.why}."))


def check_ending(file: str | None, end: Ending, found: int) -> None:
    """Raises InputError for a file from which nothing could be counted, through its own fault."""
    if file and not found and (fault := _fault(file, end)):
        raise InputError(f"{'standard input' if file == '-' else file} {fault}")


def _fault(file: str, end: Ending) -> str | None:
    if end.ending == "foreign":
        unpack = next((tool for suffix, tool in _COMPRESSED.items() if file.endswith(suffix)), None)
        fix = (
            f"try '{unpack} FILE | udpmon watch --pcap -'" if unpack else "make one with tcpdump -w"
        )
        return f"is not a pcap or pcapng capture; {fix}"
    if end.other_link is not None:
        return f"has link type {end.other_link}; capture on Ethernet, or on the interface 'any'"
    if end.cut:
        return "has too little of each packet to show the frames' headers; capture with -s 160"
    if end.packets:
        return None
    return {
        "whole": "holds no packets" if end.offset else "is empty",
        "cut-off": "is cut off before the end of its first packet",
        "damaged": f"is damaged at byte {end.offset:,}, before its first packet",
        "untimed": "has packets without times; capture with tcpdump or dumpcap",
        "unreadable": "cannot be read; name a capture file",
    }.get(end.ending or "")
