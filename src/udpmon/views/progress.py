"""A line on stderr for each interval of a run under way."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from udpmon.base.formatting import format_rate
from udpmon.model.procedure import procedure_named
from udpmon.model.progress import Progress
from udpmon.model.spec import Spec
from udpmon.views.sentences import sentence

SILENCE_SECONDS = 1.5


def say(line: str) -> None:
    # Python's own stderr has a lock, which a stalled terminal would keep past the run's end.
    with suppress(OSError):
        os.write(2, f"{line}\n".encode())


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
        say(line)

    def _line(self, progress: Progress) -> str:
        if not procedure_named(self._spec.measurement).continuous:
            return f"step {progress.step + 1}: {progress.received:,} packets received"
        before = self._previous or Progress(0, 0, 0)
        verb, packets = "received", progress.received - before.received
        if progress.sent is not None:
            verb, packets = "sent", progress.sent - (before.sent or 0)
        rate = 8 * progress.packet_size * packets / max(progress.seconds - before.seconds, 1e-3)
        state = f"{progress.missing:,} missing so far"
        if progress.silent_seconds > SILENCE_SECONDS:
            state = f"nothing from the other end for {progress.silent_seconds:.0f} s"
        if progress.remark:
            state = sentence(progress.remark)
        return f"{progress.seconds:6.0f} s  {verb} {format_rate(round(rate, -3)):>14}  {state}"
