"""A line on stderr for each interval of a one-ended run."""

from __future__ import annotations

import sys
from contextlib import suppress

from udpmon.base.formatting import format_rate


class Progress:
    def __init__(self, verb: str, interval_s: float, shown: bool) -> None:
        self._verb, self._interval_s, self._shown = verb, interval_s, shown
        self._seconds, self._bytes = 0.0, 0

    def say(self, line: str) -> None:
        with suppress(OSError):  # A terminal that has gone must not end a soak.
            if self._shown:
                print(line, file=sys.stderr, flush=True)

    def show(self, seconds: float, payload_bytes: int, remark: str) -> None:
        if seconds - self._seconds < max(self._interval_s, 1) - 0.5:
            return
        rate = 8 * (payload_bytes - self._bytes) / (seconds - self._seconds)
        self._seconds, self._bytes = seconds, payload_bytes
        self.say(f"{seconds:6.0f} s  {self._verb} {format_rate(round(rate, -3)):>14}  {remark}")
