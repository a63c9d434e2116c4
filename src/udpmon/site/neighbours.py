"""The runs just before and just after one, in its own series."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from udpmon.archive import Archive, Query
from udpmon.archive.base import series_of
from udpmon.archive.runs import order, start_unix
from udpmon.base.jsonio import Json

_FIRST_WINDOW_S = 2 * 3600


class Neighbours(NamedTuple):
    previous: Json | None
    next: Json | None


def of(archive: Archive, run: Json) -> Neighbours:
    series, start = Query(*series_of(run)[:3]), start_unix(run)
    earlier = archive.summaries(series._replace(until=start + 1))
    previous = next((each for each in earlier if order(each) < order(run)), None)
    return Neighbours(previous, _next(archive, series, run))


def _next(archive: Archive, series: Query, run: Json) -> Json | None:
    """Archives give the newest first, so this reads ever longer windows after the run."""
    latest = next(archive.summaries(series._replace(limit=1)), run)
    start, width_s = start_unix(run), _FIRST_WINDOW_S
    while start + width_s < start_unix(latest):
        found = _oldest_after(archive, series._replace(since=start, until=start + width_s), run)
        if found:
            return found
        width_s *= 8
    is_latest = order(latest) <= order(run)
    return None if is_latest else _oldest_after(archive, series._replace(since=start), run)


def _oldest_after(archive: Archive, query: Query, run: Json) -> Json | None:
    later = (each for each in archive.summaries(query) if order(each) > order(run))
    return next(iter(deque(later, maxlen=1)), None)
