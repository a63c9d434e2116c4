"""Windows of time: reading them, combining them, and writing them into a spec."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Iterable, Sequence, Tuple

from udpmon.base.errors import InputError, escaped
from udpmon.base.times import is_date, iso_time, parse_time
from udpmon.base.units import iso_duration, parse_duration, tidied

Window = Tuple[float, float]  # start and end, in Unix seconds

ALWAYS: Window = (-math.inf, math.inf)
# The most windows in one key of a spec, and in one station list.
MOST_WINDOWS = 10_000

_CENTURY_SECONDS = 100 * 366 * 86400
_ISO_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)"
_ISO_DURATION = r"P(\d+D)?(T(\d+H)?(\d+M)?(\d+S)?)?"


def split_list(value: str | Iterable[str]) -> list[str]:
    """The items of a list, or of one comma-separated string. Empty ones are dropped."""
    text = value if isinstance(value, str) else ",".join(value)
    return [item.strip() for item in text.split(",") if item.strip()]


def parse_windows(value: str | Iterable[str]) -> tuple[Window, ...]:
    return tuple(sorted(parse_window(item) for item in split_list(value)))


@lru_cache(maxsize=2 * MOST_WINDOWS)  # A station's windows recur in the spec of each of its paths.
def parse_window(text: str) -> Window:
    """An interval: START/END, START/DURATION or DURATION/END."""
    sides = text.split("/")
    if len(sides) != 2:
        raise InputError(
            f"{escaped(text)} is not an interval: write START/END or START/DURATION,"
            " such as 2026-01-31T12:00Z/PT8H"
        )
    first, second = sides
    length = duration_in_place_of_time(first)
    if length is None:
        start = parse_time(first)
        end = parse_end(second, start)
    else:
        end = parse_time(second)
        start = end - _at_most_a_century(length, first)
    if end <= start:
        raise InputError(f"the interval {escaped(text)} must end after it starts")
    return start, end


def parse_end(text: str, start: float) -> float:
    """A time, or a duration counted from the start."""
    length = duration_in_place_of_time(text)
    return parse_time(text) if length is None else start + _at_most_a_century(length, text)


def duration_in_place_of_time(written: str) -> float | None:
    """Seconds if the text is a duration, or None if it is meant as a time.

    Where both are allowed, 20:00:00 and 2000 could be either, so they are refused.
    """
    text = tidied(written)
    if is_date(text):
        return None
    if re.fullmatch(r"[012]\d{3}|\d{6,}|\d+(:\d\d)+", text):
        raise InputError(
            f"{escaped(written)} could be a duration or part of a time; add a unit, as in 8h,"
            " or write the whole time, as in 2027-03-16T20:00Z"
        )
    try:
        return float(parse_duration(text))
    except InputError:
        if re.fullmatch(r"[Pp].*|[0-9.,]+ ?[A-Ya-y]*", text):
            raise
        return None


def _at_most_a_century(seconds: float, text: str) -> float:
    if seconds > _CENTURY_SECONDS:
        raise InputError(f"{escaped(text)} is longer than a century")
    return seconds


def iso_window(text: str) -> str:
    """A typed interval in ISO 8601, which every release reads. A side that is ISO already stays."""
    sides = []
    for side, unix in zip(text.split("/"), parse_window(text)):
        length = duration_in_place_of_time(side)
        if re.fullmatch(f"{_ISO_TIME}|{_ISO_DURATION}", side, re.ASCII):
            sides.append(side)
        else:
            sides.append(iso_time(unix) if length is None else iso_duration(length))
    return "/".join(sides)


def iso_windows(windows: Iterable[Window]) -> str:
    """ISO 8601 intervals in one string, in whole seconds, as a spec takes them."""
    return ",".join(map(_in_whole_seconds, windows))


@lru_cache(maxsize=2 * MOST_WINDOWS)
def _in_whole_seconds(window: Window) -> str:
    return "/".join(iso_time(math.floor(unix)) for unix in window)


def union(windows: Iterable[Window]) -> tuple[Window, ...]:
    """The same times as sorted windows that do not touch."""
    merged: list[Window] = []
    for start, end in sorted(windows):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def intersection(these: Sequence[Window], those: Sequence[Window]) -> tuple[Window, ...]:
    """The times that lie in both sets of windows."""
    left, right, shared = list(union(these)), list(union(those)), []
    while left and right:
        start, end = max(left[-1][0], right[-1][0]), min(left[-1][1], right[-1][1])
        if start < end:
            shared.append((start, end))
        (left if left[-1][0] == start else right).pop()
    return tuple(reversed(shared))
