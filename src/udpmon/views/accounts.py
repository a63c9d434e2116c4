"""A watch's account of the seconds that were lost, as CSV."""

from __future__ import annotations

from typing import Iterator

from udpmon.base.jsonio import Json, lookup
from udpmon.views.csvout import csv_line
from udpmon.views.phrases import items

_SECONDS = ("lost-s", "silent-s", "packet-loss-s", "wrong-mode-s", "unseen-s")
_OF_SCANS = (
    "station",
    "scan",
    "start",
    "duration-s",
    "watched-s",
    "outcome",
    *_SECONDS,
    "expected-mode",
    "mode",
)
_OF_STATIONS = (
    "station",
    "sender",
    "verdict.state",
    *_SECONDS,
    "mode",
    "packets.sent",
    "packets.lost",
    "packets.reordered",
)


def csv_lines(result: Json) -> Iterator[str]:
    """A line for each station and scan or, if no scan was watched, for each station."""
    scans = items(result, "scans")
    columns = _OF_SCANS if scans else _OF_STATIONS
    yield csv_line(columns)
    for row in scans or items(result, "stations"):
        yield csv_line(lookup(row, column) for column in columns)
