"""The demo's first part: the fastest observing mode that this host carries to itself."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Callable

from udpmon.base.formatting import format_rate, format_size
from udpmon.base.jsonio import Json
from udpmon.host import buffers
from udpmon.model.modes import Mode, parse_mode
from udpmon.model.state import State
from udpmon.views import states, summary

# Fastest first. A small socket buffer holds far more of a stream in small frames.
MODES = tuple(
    parse_mode(name)
    for name in (
        "VDIF_8000-1024-16-2",
        "VDIF_8000-512-8-2",
        "VDIF_1000-128-4-2",
        "VDIF_1000-64-2-2",
        "VDIF_1000-32-1-2",
    )
)
STOCK_RMEM_MAX = 212_992

_PACKETS = 32_000  # enough to show a loss below the default limit
_LEAST_SECONDS = 3


def rmem_max() -> int:
    try:
        return int(Path("/proc/sys/net/core/rmem_max").read_text())
    except (OSError, ValueError):
        return STOCK_RMEM_MAX


def attempts(buffer_bytes: int) -> list[Mode]:
    """The fastest mode that the buffer allows, and at most two to fall back on."""
    held = [
        mode
        for mode in MODES
        if buffers.held_ms(buffer_bytes, mode.datagram_bytes, mode.packet_rate)
        >= buffers.COMFORTABLE_MS
    ] or [MODES[-1]]
    return list(dict.fromkeys([*held[:2], held[-1]]))


def buffer_advice(buffer_bytes: int) -> str | None:
    """How to go faster, if the buffer is what holds the demo back."""
    fastest = MODES[0]
    if attempts(buffer_bytes)[0] == fastest:
        return None
    return (
        f"This host's socket buffer ({format_size(buffer_bytes)}) is too small for "
        f"{format_rate(fastest.data_bps)}. To go that fast:\n"
        f"    sudo sysctl -w net.core.rmem_max={buffers.LARGEST_REQUEST}"
    )


def run(buffer_bytes: int, measure: Callable[[Json], Json]) -> Json:
    """The first result that passes, or else the last."""
    modes = attempts(buffer_bytes)
    for mode in modes:
        seconds = max(math.ceil(_PACKETS / mode.packet_rate), _LEAST_SECONDS)
        print(
            f"Sending {mode.name} ({format_rate(mode.data_bps)}) for {seconds} s on loopback.",
            flush=True,
        )
        ends = {"source": "127.0.0.1", "dest": "127.0.0.2"}
        result = measure({**ends, "mode": mode.name, "duration": f"PT{seconds}S"})
        state = states.label(result)
        if (
            state == states.NOT_MEASURED
            or states.state_of(state) <= State.PASS
            or mode == modes[-1]
        ):
            break
        print(f"  {state.capitalize()}: {summary.reasons(result)[0]}")
        print("  This host is busy or slow, so the demo steps down.")
    return result
