"""How the results of `udpmon watch` are told from those of tests, in archives and alerts."""

from __future__ import annotations

_PREFIX = "watch:"
# Of the result of a whole watch of several stations, which is not archived by itself.
SUMMARY_SERIES = f"{_PREFIX}summary"
# The codes of a station that should have been arriving when its result ended, and was not.
DARK_CODES = ("station-dark", "station-missing")


def watch_series(station: str | None = None) -> str:
    """The series of a pair's real streams. It names no mode, since a silent station has none.

    Stations that share a sender's address are told apart by `station`, but for the first.
    """
    return f"{_PREFIX}streams" + (f"+station={station}" if station else "")


def is_watch_series(series: str) -> bool:
    return series.startswith(_PREFIX)
