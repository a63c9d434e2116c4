"""Keeps output that may block, such as a terminal or a disk, from holding up a run."""

from __future__ import annotations

import threading
from typing import Callable, Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    """Hands values to a function on another thread. A newer value replaces one that is waiting."""

    def __init__(self, deliver: Callable[[T], None]) -> None:
        self._deliver = deliver
        self._lock = threading.Lock()
        self._waiting: list[T] = []
        self._thread: threading.Thread | None = None

    def offer(self, value: T) -> None:
        with self._lock:
            self._waiting = [value]
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    return
                value = self._waiting.pop()
            self._deliver(value)

    def close(self, timeout_s: float) -> None:
        """Drops the value that is waiting, and waits so long for the one being delivered."""
        with self._lock:
            self._waiting, thread = [], self._thread
        if thread:
            thread.join(timeout_s)
