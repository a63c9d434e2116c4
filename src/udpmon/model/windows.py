"""When a spec may send: inside the reservation's windows, and outside the quiet ones."""

from __future__ import annotations

import re
from typing import Iterable

from udpmon.base.errors import InputError
from udpmon.base.jsonio import utc
from udpmon.base.units import parse_duration, parse_time
from udpmon.model.spec import Spec, Window

_CENTURY_SECONDS = 100 * 366 * 86400


def split_list(value: str | Iterable[str]) -> list[str]:
    """The items of a list, or of one comma-separated string. Empty ones are dropped."""
    text = value if isinstance(value, str) else ",".join(value)
    return [item.strip() for item in text.split(",") if item.strip()]


def parse_windows(value: str | Iterable[str]) -> tuple[Window, ...]:
    return tuple(sorted(parse_window(item) for item in split_list(value)))


def parse_window(text: str) -> Window:
    """An ISO 8601 interval: START/END, START/DURATION or DURATION/END."""
    sides = [side.strip() for side in text.split("/")]
    if len(sides) != 2:
        raise InputError(
            f"{text!a} is not an interval: write START/END or START/DURATION,"
            " such as 2026-01-31T12:00Z/PT8H"
        )
    first, second = sides
    if _is_duration(first):
        end = parse_time(second)
        start = end - _length(first)
    else:
        start = parse_time(first)
        end = parse_end(second, start)
    if end <= start:
        raise InputError(f"the interval {text!a} must end after it starts")
    return start, end


def parse_end(text: str, start: float) -> float:
    """A time, or a duration counted from the start."""
    return start + _length(text) if _is_duration(text) else parse_time(text)


def _length(text: str) -> float:
    seconds = parse_duration(text)
    if seconds > _CENTURY_SECONDS:
        raise InputError(f"{text!a} is longer than a century")
    return float(seconds)


def _is_duration(text: str) -> bool:
    return re.fullmatch(r"[Pp].*|[0-9.]+ ?[a-y]*", text.strip()) is not None


def idle_reason(spec: Spec, start: float, end: float) -> str | None:
    """Why nothing may be sent from start to end, if that is so."""
    for window in spec.quiet:
        if start < window[1] and end > window[0]:
            return f"Nothing was sent: the run would touch the quiet window {_span(window)}."
    windows = _joined(spec.reservation.windows)
    if not windows or any(opens <= start and end <= closes for opens, closes in windows):
        return None
    name = f"reservation {spec.reservation.id}" if spec.reservation.id else "the reservation"
    coming = [window for window in windows if window[1] > start]
    if not coming:
        return f"Nothing was sent: the last window of {name} ended at {moment(windows[-1][1])}."
    if coming[0][0] <= start:
        return f"Nothing was sent: {name} ends at {moment(coming[0][1])}, before the run would."
    return f"Nothing was sent: {name} is not open; its next window is {_span(coming[0])}."


def _joined(windows: Iterable[Window]) -> list[Window]:
    joined: list[Window] = []
    for start, end in sorted(windows):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def moment(unix: float) -> str:
    """A time for a sentence: UTC, with a fraction only if there is one."""
    return utc(unix).replace(".000Z", "Z")


def _span(window: Window) -> str:
    return f"from {moment(window[0])} to {moment(window[1])}"
