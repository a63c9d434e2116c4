"""Keeps two rounds on this host from testing the same receivers."""

from __future__ import annotations

import errno
import hashlib
import socket
from contextlib import ExitStack, contextmanager
from typing import Iterator

from udpmon.base.errors import UdpmonError
from udpmon.network.model import Mesh


@contextmanager
def alone(mesh: Mesh) -> Iterator[None]:
    """Each lock is the name of a socket. All users see it, and it ends with its process."""
    receivers = {path.receiver.host: path.receiver for path in mesh.paths}
    with ExitStack() as locks:
        for host, station in sorted(receivers.items()):
            lock = locks.enter_context(socket.socket(socket.AF_UNIX))
            try:
                lock.bind(f"\0udpmon-round-{hashlib.sha256(host.encode()).hexdigest()[:32]}")
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                raise UdpmonError(
                    f"another round on this host is still testing {station.name}, so this one has"
                    " sent nothing. Wait for it, or lengthen the period"
                ) from None
        yield
