"""Just enough rtnetlink to ask about routes, links and queues. Unlike /sys, it always speaks of
this process's own network namespace."""

from __future__ import annotations

import os
import socket
import struct
import sys
from typing import Dict

Attributes = Dict[int, bytes]

GET_LINK, GET_ROUTE, GET_QDISC = 18, 26, 38

_HEADER = struct.Struct("=IHHII")
_ATTRIBUTE = struct.Struct("=HH")
_ERROR, _DONE = 2, 3
_REQUEST, _DUMP = 0x1, 0x300


def _aligned(length: int) -> int:
    return (length + 3) & ~3


def attribute(kind: int, value: bytes) -> bytes:
    return (_ATTRIBUTE.pack(4 + len(value), kind) + value).ljust(_aligned(4 + len(value)), b"\0")


def attributes(data: bytes) -> Attributes:
    found = {}
    start = 0
    while start + 4 <= len(data):
        length, kind = _ATTRIBUTE.unpack_from(data, start)
        found[kind & 0x3FFF] = data[start + 4 : start + length]
        start += _aligned(max(length, 4))
    return found


def text(value: bytes) -> str:
    return value.partition(b"\0")[0].decode("utf-8", "replace")


def number(value: bytes) -> int:
    """An unsigned integer of any width. A missing attribute, which is empty, gives 0."""
    return int.from_bytes(value, sys.byteorder)


def ask(kind: int, body: bytes, dump: bool = False) -> list[bytes]:
    """The bodies of the kernel's answers. A refusal raises OSError."""
    flags = _REQUEST | (_DUMP if dump else 0)
    answers: list[bytes] = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
        kernel.settimeout(0.5)
        kernel.send(_HEADER.pack(_HEADER.size + len(body), kind, flags, 1, 0) + body)
        while dump or not answers:
            data = kernel.recv(1 << 16)
            while data:
                length, answer_kind = _HEADER.unpack_from(data)[:2]
                answer, data = data[_HEADER.size : length], data[_aligned(length) :]
                if answer_kind == _ERROR:
                    code = -struct.unpack_from("=i", answer)[0]
                    raise OSError(code, os.strerror(code))
                if answer_kind == _DONE:
                    return answers
                answers.append(answer)
    return answers
