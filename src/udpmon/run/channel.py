"""The control connection of `udpmon run` and `udpmon serve`: JSON objects, one to a line, over TCP.

The client sends one request, and perhaps {"stop": true}. The server sends {"ready": true},
perhaps some {"snapshot": ...}, and then {"result": ...}; or {"error": ...} alone.
"""

from __future__ import annotations

import select
import socket
import time
from contextlib import suppress

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json, dumps, loads

PROTOCOL = 1


class ChannelError(UdpmonError):
    """The other side has gone, or is not udpmon."""


class Channel:
    """Never blocks for longer than it is told to."""

    def __init__(self, connection: socket.socket, largest_message: int) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection = connection
        self._largest = largest_message
        self._incoming = bytearray()
        self._searched = 0
        self._outgoing = bytearray()

    def endure(self, seconds: float) -> None:
        """Outlast an outage of the path under test, and stay in firewalls' tables meanwhile."""
        for level, option, value in (
            (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
            (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60),
            (socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(seconds * 1000)),
        ):
            self._connection.setsockopt(level, option, value)

    @property
    def congested(self) -> bool:
        return not self.flush(0)

    def send(self, message: Json, timeout_s: float = 0.0) -> bool:
        """Queue a message. Returns whether everything has left; a fault shows in `receive`."""
        self._outgoing += dumps(message).encode("ascii") + b"\n"
        return self.flush(timeout_s)

    def flush(self, timeout_s: float) -> bool:
        deadline = time.monotonic() + timeout_s
        with suppress(OSError):
            while self._outgoing and self._wait(deadline, writing=True):
                del self._outgoing[: self._connection.send(self._outgoing[: 1 << 20])]
        return not self._outgoing

    def _wait(self, deadline: float, writing: bool) -> bool:
        poller = select.poll()
        poller.register(self._connection, select.POLLOUT if writing else select.POLLIN)
        return bool(poller.poll(max(deadline - time.monotonic(), 0) * 1000))

    def receive(self, timeout_s: float) -> Json | None:
        """The next message, or None if none is whole in time."""
        deadline = time.monotonic() + timeout_s
        while True:
            end = self._incoming.find(b"\n", self._searched)
            if end >= 0:
                return self._take(end)
            self._searched = len(self._incoming)
            if self._searched > self._largest:
                raise ChannelError(f"it sent a message of more than {self._largest} bytes")
            if not self._wait(deadline, writing=False):
                return None
            try:
                chunk = self._connection.recv(1 << 16)
            except OSError as error:
                raise ChannelError(f"the connection broke: {error.strerror}") from None
            if not chunk:
                raise ChannelError("it closed the connection")
            self._incoming += chunk

    def _take(self, end: int) -> Json:
        line = bytes(self._incoming[:end])
        del self._incoming[: end + 1]
        self._searched = 0
        with suppress(ValueError):
            message = loads(line)
            if isinstance(message, dict):
                return message
        raise ChannelError("it does not speak udpmon's protocol")

    def close(self) -> None:
        # Unread bytes would turn the close into a reset, which can discard our last message.
        with suppress(OSError):
            self._connection.recv(1 << 16)
        self._connection.close()
