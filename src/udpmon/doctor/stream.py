"""The stream that a host is judged against."""

from __future__ import annotations

import math
from typing import NamedTuple

from udpmon.base.formatting import format_count, format_duration
from udpmon.model.load import DEFAULT_BPS, DEFAULT_PACKET_SIZE
from udpmon.model.modes import Mode
from udpmon.model.spec import ip_overhead, wire_overhead


class Stream(NamedTuple):
    name: str
    size: int  # UDP payload bytes
    packet_rate: float
    ip_version: int

    @property
    def mtu(self) -> int:
        return self.size + ip_overhead(self.ip_version)

    def wire_rate(self, vlan: bool = False) -> float:
        return 8 * self.packet_rate * (self.size + wire_overhead(self.ip_version, vlan))

    def packets_in(self, milliseconds: float) -> int:
        return math.ceil(self.packet_rate * milliseconds / 1000)

    def holding(self, packets: int) -> str:
        """A queue's size, in words."""
        time = format_duration(packets / self.packet_rate)
        return f"{format_count(packets, 'packet')}, {time} of the stream"


def of_mode(mode: Mode | None, ip_version: int) -> Stream:
    if mode is None:
        rate = DEFAULT_BPS / (8 * DEFAULT_PACKET_SIZE)
        return Stream("the default stream", DEFAULT_PACKET_SIZE, rate, ip_version)
    return Stream(mode.name, mode.datagram_bytes, mode.packet_rate, ip_version)
