"""A faulty path on loopback, for the demo and the tests: a relay in front of `udpmon serve`.

It listens on its own address, on the server's port numbers, so a run reaches it by `--dest`.
"""

from __future__ import annotations

import heapq
import itertools
import selectors
import socket
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Callable, Iterable, Tuple

# From a data packet's number and bytes to what is sent on: (delay in seconds, bytes) for each copy.
Rule = Callable[[int, bytes], Iterable[Tuple[float, bytes]]]
# Whether a datagram of any kind gets through, and whether it is on its way to the receiver.
Filter = Callable[[bytes, bool], bool]

_CONTROL = b"UDPMON"


def drop_every(period: int) -> Rule:
    return lambda number, packet: [] if number % period == period // 2 else [(0.0, packet)]


class Relay:
    """Use it in a `with` statement."""

    def __init__(
        self,
        address: str,
        server_address: str,
        control_port: int,
        data_port: int,
        rule: Rule = lambda number, packet: [(0.0, packet)],
        passes: Filter = lambda packet, forward: True,
        delay_s: float = 0.0,
    ) -> None:
        self._address, self._server_address = address, server_address
        self._control_port, self._data_port = control_port, data_port
        self._rule, self._passes = rule, passes
        self._delay_s = delay_s  # of every datagram on its way to the receiver
        self._resources = ExitStack()
        self._selector = self._resources.enter_context(selectors.DefaultSelector())
        self._onward: dict[Any, socket.socket] = {}
        self._held: list[tuple[float, int, socket.socket, bytes]] = []
        self._order = itertools.count()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> Relay:
        with self._resources:
            control = socket.create_server((self._address, self._control_port))
            self._watch(control, self._accept)
            self._front = self._datagram_socket(self._data_port)
            self._watch(self._front, self._forward)
            self._resources = self._resources.pop_all()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(5)
        self._resources.close()

    def _watch(self, sock: socket.socket, on_readable: Callable[[socket.socket], None]) -> None:
        self._resources.enter_context(sock)
        self._selector.register(sock, selectors.EVENT_READ, on_readable)

    def _datagram_socket(self, port: int) -> socket.socket:
        sock = self._resources.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 << 20)
        sock.setblocking(False)
        sock.bind((self._address, port))
        return sock

    def _serve(self) -> None:
        while not self._closing.is_set():
            wait = min(self._held[0][0] - time.monotonic(), 0.05) if self._held else 0.05
            for key, _ in self._selector.select(max(wait, 0)):
                with suppress(OSError):  # A closed port at either end is part of the show.
                    key.data(key.fileobj)
            while self._held and self._held[0][0] <= time.monotonic():
                _, _, sock, packet = heapq.heappop(self._held)
                sock.sendto(packet, (self._server_address, self._data_port))

    def _accept(self, listener: socket.socket) -> None:
        client = self._resources.enter_context(listener.accept()[0])
        client.settimeout(5)
        server = socket.create_connection((self._server_address, self._control_port), 5)
        self._watch(client, partial(self._copy, server))
        self._watch(server, partial(self._copy, client))

    def _copy(self, target: socket.socket, source: socket.socket) -> None:
        chunk = b""
        with suppress(OSError):
            chunk = source.recv(1 << 16)
        if chunk:
            target.sendall(chunk)
        else:
            self._selector.unregister(source)
            target.shutdown(socket.SHUT_WR)

    def _forward(self, front: socket.socket) -> None:
        packet, sender = front.recvfrom(1 << 16)
        if sender not in self._onward:
            self._onward[sender] = self._datagram_socket(0)
            self._watch(self._onward[sender], partial(self._return, sender))
        if not self._passes(packet, True):
            return
        copies: Iterable[tuple[float, bytes]] = [(0.0, packet)]
        if not packet.startswith(_CONTROL):
            copies = self._rule(int.from_bytes(packet[:8], "little"), packet)
        for delay, copy in copies:
            due = time.monotonic() + self._delay_s + delay
            heapq.heappush(self._held, (due, next(self._order), self._onward[sender], copy))

    def _return(self, sender: Any, onward: socket.socket) -> None:
        packet = onward.recv(1 << 16)
        if self._passes(packet, False):
            self._front.sendto(packet, sender)
