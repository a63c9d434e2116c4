"""Downloads of many runs, which must not hold up the pages.

Python runs one thread at a time. So the downloads take turns, a short slice each, and a slice
waits while a page is being made.
"""

from __future__ import annotations

import threading
import time
from typing import Callable, Generator, Iterator

from werkzeug.exceptions import ServiceUnavailable

AT_ONCE = 8

_SLICE_S = 0.02
_LONGEST_PAUSE_S = 0.5  # so that a busy site still ends its downloads


class Exports:
    def __init__(self) -> None:
        self._places = threading.BoundedSemaphore(AT_ONCE)
        self._turn = threading.Lock()
        self._calm = threading.Condition()
        self._pages = 0

    def page_begins(self) -> None:
        with self._calm:
            self._pages += 1

    def page_ends(self) -> None:
        with self._calm:
            self._pages -= 1
            self._calm.notify_all()

    def paced(
        self, pieces: Iterator[str], cancelled: Callable[[], bool]
    ) -> Generator[str, None, None]:
        """The same text, until the client has gone."""
        if not self._places.acquire(blocking=False):
            raise ServiceUnavailable(f"{AT_ONCE} downloads are under way. Try again when one ends.")
        try:
            yield from self._in_turns(pieces, cancelled)
        finally:
            self._places.release()

    def _in_turns(self, pieces: Iterator[str], cancelled: Callable[[], bool]) -> Iterator[str]:
        ended = False
        while not ended:
            with self._turn:
                if cancelled():
                    return
                with self._calm:
                    self._calm.wait_for(lambda: not self._pages, _LONGEST_PAUSE_S)
                text, ended = _slice(pieces)
            if text:
                yield text  # No turn is held while a slow client takes this.
            time.sleep(0.001)  # This lets a waiting download take the next turn.


def _slice(pieces: Iterator[str]) -> tuple[str, bool]:
    """What can be made in one turn, and whether that is all."""
    made, deadline = [], time.monotonic() + _SLICE_S
    for piece in pieces:
        made.append(piece)
        if time.monotonic() > deadline:
            return "".join(made), False
    return "".join(made), True
