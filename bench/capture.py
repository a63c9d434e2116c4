"""The kernel's arrival time of each packet, from a packet socket that no contender knows of."""

from __future__ import annotations

import mmap
import socket
import struct
from contextlib import contextmanager
from typing import Iterator

from bench.testbed import INTERFACE, BenchError

# From linux/if_packet.h and asm/socket.h.
SOL_PACKET = 263
PACKET_RX_RING = 5
PACKET_VERSION = 10
TPACKET_V2 = 1
SO_TIMESTAMPNS = 35
ETH_P_IP = 0x0800

FRAME = struct.Struct("=II8xII104x")  # status, length, seconds, nanoseconds
BLOCK_BYTES = 1 << 16
HEADER_BYTES = 14 + 20 + 8


@contextmanager
def arrivals(size: int, most: int) -> Iterator[list[int]]:
    """The list is filled, with nanoseconds, when the block ends.

    The ring holds the whole stream, so nothing is woken or read while it runs.
    """
    blocks = most * FRAME.size // BLOCK_BYTES + 1
    request = struct.pack("4I", BLOCK_BYTES, blocks, FRAME.size, blocks * BLOCK_BYTES // FRAME.size)
    times: list[int] = []
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as sock:
        # Packets are then stamped at one point, whether or not their receiver asks for stamps.
        sock.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        sock.setsockopt(SOL_PACKET, PACKET_VERSION, TPACKET_V2)
        sock.setsockopt(SOL_PACKET, PACKET_RX_RING, request)
        with mmap.mmap(sock.fileno(), blocks * BLOCK_BYTES) as ring:
            sock.bind((INTERFACE, ETH_P_IP))
            yield times
            frames = list(FRAME.iter_unpack(ring[:]))
    if frames[-1][0]:
        raise BenchError(f"more than the {most:,} packets expected arrived at the capture")
    times += [
        seconds * 10**9 + nanoseconds
        for status, length, seconds, nanoseconds in frames
        if status and length == size + HEADER_BYTES
    ]
