"""How a run under way is going, for a line on the terminal."""

from __future__ import annotations

from typing import NamedTuple

from udpmon.model.finding import Finding


class Progress(NamedTuple):
    step: int
    packet_size: int
    received: int
    seconds: float = 0.0  # into the step
    sent: int | None = None  # None at a receiver
    missing: int = 0  # skipped so far; some may only be late
    silent_seconds: float = 0.0  # since the last packet from the other end
    remark: Finding | None = None  # said in place of the two above
