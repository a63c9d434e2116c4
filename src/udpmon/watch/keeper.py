"""Stores the windows' results on a thread of its own, and outlasts an archive that is down."""

from __future__ import annotations

import threading
from collections import deque
from typing import Callable

from udpmon.archive import Archive, ArchiveError
from udpmon.base.jsonio import Json

MOST_WAITING = 2000  # six hours of 16 stations; older ones are then given up
RETRY_SECONDS = 20.0
LAST_PATIENCE_SECONDS = 30.0
_AHEAD = 50  # results by which the reading of a file may lead an archive that works


class Keeper:
    def __init__(self, archive: Archive, complain: Callable[[str], None]) -> None:
        self._archive, self._complain = archive, complain
        self._waiting: deque[Json] = deque()
        self._changed = threading.Condition()
        self._fault: str | None = None
        self._closing = self._storing = False
        self._given_up = 0
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def offer(self, result: Json, may_wait: bool) -> None:
        with self._changed:
            if may_wait:
                self._changed.wait_for(lambda: len(self._waiting) < _AHEAD or self._fault)
            if len(self._waiting) >= MOST_WAITING:
                self._waiting.popleft()
                self._given_up += 1
            self._waiting.append(result)
            self._changed.notify_all()

    def close(self) -> str | None:
        """Tries once more, and says what was not archived, if anything."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(LAST_PATIENCE_SECONDS)
        left = self._given_up + len(self._waiting) + self._storing
        why = self._fault or "the archive was down or too slow"
        return f"{left:,} of the results were not archived: {why}" if left else None

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if not self._waiting:
                    return
                result, self._storing, last_try = self._waiting.popleft(), True, self._closing
            error = self._store(result)
            with self._changed:
                self._storing = False
                self._changed.notify_all()
                if error and not error.retryable:
                    self._given_up += 1
                elif error:
                    self._waiting.appendleft(result)
                    if last_try:
                        return
                    self._changed.wait_for(
                        lambda: self._closing, max(RETRY_SECONDS, error.min_wait_s)
                    )

    def _store(self, result: Json) -> ArchiveError | None:
        try:
            self._archive.store(result)
        except ArchiveError as error:
            if str(error) != self._fault:
                self._complain(f"a result was not archived{', yet' * error.retryable}: {error}")
            self._fault = str(error)
            return error
        self._fault = self._fault if self._given_up else None
        return None
