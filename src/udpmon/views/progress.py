"""A line on stderr for each interval of a run under way."""

from __future__ import annotations

import sys
import time
from contextlib import suppress

from udpmon.base.formatting import format_rate
from udpmon.model.spec import Spec
from udpmon.run.job import Progress

SILENCE_SECONDS = 1.5


class ProgressLines:
    def __init__(self, spec: Spec, shown: bool = True) -> None:
        self._spec, self._shown = spec, shown
        self._previous: Progress | None = None
        self._shown_at = 0.0

    def show(self, progress: Progress) -> None:
        now = time.monotonic()
        if not self._shown or now - self._shown_at < float(self._spec.interval) - 0.5:
            return
        line = self._line(progress)
        self._previous, self._shown_at = progress, now
        with suppress(OSError):  # A terminal that has gone must not end a soak.
            print(line, file=sys.stderr, flush=True)

    def _line(self, progress: Progress) -> str:
        if self._spec.measurement != "stream":
            return f"step {progress.step + 1}: {progress.received:,} packets received"
        before = self._previous or Progress(0, 0, 0)
        verb, packets = "received", progress.received - before.received
        if progress.sent is not None:
            verb, packets = "sent", progress.sent - (before.sent or 0)
        rate = 8 * progress.packet_size * packets / max(progress.seconds - before.seconds, 1e-3)
        state = f"{progress.missing:,} missing so far"
        if progress.silent_seconds > SILENCE_SECONDS:
            state = f"nothing from the other end for {progress.silent_seconds:.0f} s"
        return f"{progress.seconds:6.0f} s  {verb} {format_rate(round(rate, -3)):>14}  {state}"
