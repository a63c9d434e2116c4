"""Sets of times, as sorted windows that do not touch."""

from __future__ import annotations

import math
from typing import Iterable

from udpmon.base import jsonio
from udpmon.model.spec import Window

ALWAYS: Window = (-math.inf, math.inf)


def union(windows: Iterable[Window]) -> tuple[Window, ...]:
    merged: list[Window] = []
    for start, end in sorted(windows):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def intersection(these: tuple[Window, ...], those: tuple[Window, ...]) -> tuple[Window, ...]:
    overlaps = ((max(a[0], b[0]), min(a[1], b[1])) for a in these for b in those)
    return union(window for window in overlaps if window[0] < window[1])


def spell(windows: Iterable[Window]) -> str:
    """ISO 8601 intervals in one string, as a spec takes them."""
    return ",".join("/".join(jsonio.utc(t)[:19] + "Z" for t in window) for window in windows)
