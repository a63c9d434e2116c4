"""A driver's own counters, as `ethtool -S` shows them. Reading them needs no privilege."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import socket
import struct
from typing import Collection

from udpmon.host import netlink

_SIOCETHTOOL = 0x8946
_GET_STRINGS, _GET_STATS, _GET_SET_SIZES = 0x1B, 0x1D, 0x37
_STATS_SET = 1
_NAME_BYTES = 32
# The kernel writes as many entries as the driver has at that moment, whatever size was asked for.
# So the buffer has room for far more than any driver's. Pages that stay unused cost nothing.
_BUFFER_BYTES = 16 << 20


class DriverCounters:
    """Reads the counters with the given names, from those drivers that have them."""

    def __init__(self, wanted: Collection[str]) -> None:
        self._wanted = wanted
        self._buffer = mmap.mmap(-1, _BUFFER_BYTES, flags=mmap.MAP_PRIVATE)
        self._layouts: dict[str, tuple[int, dict[str, int]]] = {}

    def read(self, interface: str) -> dict[str, int]:
        """The wanted counters that this interface has. A refusal gives none."""
        try:
            if interface not in self._layouts:
                self._layouts[interface] = self._layout(interface)
            count, places = self._layouts[interface]
            if not places:
                return {}
            self._ask(interface, struct.pack("=II", _GET_STATS, count))
        except OSError:
            return {}
        if struct.unpack_from("=I", self._buffer, 4)[0] != count:
            # The number of queues has changed, so the names are looked up again next time.
            del self._layouts[interface]
            return {}
        return {
            name: struct.unpack_from("=Q", self._buffer, 8 + 8 * place)[0]
            for name, place in places.items()
        }

    def _layout(self, interface: str) -> tuple[int, dict[str, int]]:
        """How many counters the driver has, and where the wanted ones are among them."""
        self._ask(interface, struct.pack("=IIQI", _GET_SET_SIZES, 0, 1 << _STATS_SET, 0))
        (count,) = struct.unpack_from("=I", self._buffer, 16)
        if not 0 < count < _BUFFER_BYTES // _NAME_BYTES // 2:
            return 0, {}
        self._ask(interface, struct.pack("=III", _GET_STRINGS, _STATS_SET, count))
        (count,) = struct.unpack_from("=I", self._buffer, 8)
        names = struct.iter_unpack(f"{_NAME_BYTES}s", self._buffer[12 : 12 + count * _NAME_BYTES])
        places = {netlink.text(name): place for place, (name,) in enumerate(names)}
        return count, {name: places[name] for name in self._wanted if name in places}

    def _ask(self, interface: str, command: bytes) -> None:
        """Put a command in the buffer, where the kernel then writes its answer."""
        self._buffer[: len(command)] = command
        address = ctypes.addressof(ctypes.c_char.from_buffer(self._buffer))
        request = struct.pack("16sP16x", os.fsencode(interface), address)  # ifreq
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as kernel:
            fcntl.ioctl(kernel, _SIOCETHTOOL, request)
