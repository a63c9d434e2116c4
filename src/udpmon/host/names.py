"""The names that DNS gives for addresses. Nothing ever waits for one."""

from __future__ import annotations

import contextlib
import socket
import threading
from typing import Iterable


class Names:
    def __init__(self) -> None:
        self._names: dict[str, str | None] = {}

    def look_up(self, addresses: Iterable[str | None]) -> None:
        for address in filter(None, addresses):
            if address not in self._names:
                self._names[address] = None
                threading.Thread(target=self._ask, args=(address,), daemon=True).start()

    def _ask(self, address: str) -> None:
        with contextlib.suppress(OSError, UnicodeError):
            self._names[address] = socket.getnameinfo((address, 0), socket.NI_NAMEREQD)[0]

    def known(self) -> dict[str, str]:
        """The answers that have come so far."""
        return {address: name for address, name in self._names.items() if name}
