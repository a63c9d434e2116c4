"""One TCP connection between `udpmon run` and `udpmon serve`. It carries a record on each line."""

from __future__ import annotations

import hmac
import select
import socket
import struct
import time
from contextlib import suppress

from udpmon.base import records
from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import dumps, loads

# Control may share a path that drops large packets without a word, so its segments are kept small.
SEGMENT_BYTES = 1200  # fits the least MTU of IPv6
SMALLEST_SEGMENT_BYTES = 536  # fits the packet that every IPv4 host must take
KEEPALIVE_SECONDS = 10
NOT_OURS = "it does not speak udpmon's protocol"


class ChannelError(UdpmonError):
    """The other side is not udpmon, or cannot be reached any more."""


class Broken(ChannelError):
    """The connection has ended."""


class Closed(Broken):
    """The other side, or a firewall on the way, has closed or reset the connection."""


class Reset(Closed):
    """It was a reset. A process that ends or is killed closes its connections in order."""


class _Seal:
    """The codes of one direction's messages. Each depends on the message and on its place."""

    def __init__(self, key: bytes) -> None:
        self._key, self._messages = key, 0

    def next_code(self, text: bytes) -> bytes:
        self._messages += 1
        return hmac.digest(self._key, b"%d %b" % (self._messages, text), "sha256").hex().encode()


def limit_segments(connection: socket.socket, size: int) -> None:
    """Before a socket connects or listens, this limits the segments in both directions."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, size)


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
        self._sending: _Seal | None = None
        self._receiving: _Seal | None = None
        self.received_at = self.sent_at = time.monotonic()

    def seal(self, sending_key: bytes, receiving_key: bytes) -> None:
        """From now on every line starts with a code, and one without the right code is refused."""
        self._sending, self._receiving = _Seal(sending_key), _Seal(receiving_key)

    def endure(self, seconds: float) -> None:
        """Keeps the connection through an outage, and in firewalls' tables without heartbeats."""
        for level, option, value in (
            (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
            (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEPALIVE_SECONDS),
            (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_SECONDS),
            (socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(seconds * 1000)),
        ):
            self._connection.setsockopt(level, option, value)

    @property
    def mid_message(self) -> bool:
        """Whether a part of the next message has come."""
        return bool(self._incoming)

    def send(self, message: object, timeout_s: float = 0.0) -> bool:
        """Queues a record. Returns whether everything has left; a fault shows in `receive`."""
        text = dumps(records.write(message)).encode("ascii")
        if self._sending:
            self._outgoing += self._sending.next_code(text) + b" "
        self._outgoing += text + b"\n"
        self.sent_at = time.monotonic()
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

    def receive(self, timeout_s: float) -> records.Event | None:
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
                kind = Reset if isinstance(error, ConnectionError) else Broken
                raise kind(f"the connection broke: {error.strerror}") from None
            if not chunk:
                raise Closed("it closed the connection")
            self._incoming += chunk
            self.received_at = time.monotonic()

    def _take(self, end: int) -> records.Event:
        line = bytes(self._incoming[:end])
        del self._incoming[: end + 1]
        self._searched = 0
        if self._receiving:
            code, _, line = line.partition(b" ")
            if not hmac.compare_digest(code, self._receiving.next_code(line)):
                raise Broken("a message was altered on the way")
        with suppress(ValueError):
            message = loads(line)
            if isinstance(message, dict):
                return records.Event(message)
        raise ChannelError(NOT_OURS)

    def reset_on_close(self) -> None:
        self._connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def close(self) -> None:
        # Unread bytes would turn the close into a reset, which can discard our last message.
        with suppress(OSError):
            self._connection.recv(1 << 16)
        self._connection.close()
