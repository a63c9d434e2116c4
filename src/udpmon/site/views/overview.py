"""The whole mesh at a glance: the grid, the map and the reservations."""

from __future__ import annotations

import math
import time
from collections import Counter
from typing import NamedTuple

import flask

from udpmon.base.windows import Window
from udpmon.network.model import Booking, Station
from udpmon.site import state, worldmap
from udpmon.site.grids import Cell

pages = flask.Blueprint("overview", __name__)

_MAP_SIZES = {"wide": (1100, 620), "narrow": (360, 440)}
_SHOWN_AFTER_END_S = 7 * 86400


class Entry(NamedTuple):
    """A reservation, or with no booking an observation."""

    station: Station
    window: Window | None
    booking: Booking | None
    peer: Station | None


@pages.route("/")
def grid() -> tuple[str, int]:
    site, directory = state.current(), state.directory()
    board = site.board(directory)
    cells = board.cells()
    page = flask.render_template(
        "grid.html",
        board=board,
        tally=Counter(cell.judgement.label for cell in cells),
        troubled=[cell for cell in cells if cell.needs_attention],
        max_age_s=site.max_age_s(directory),
        now=time.time(),
    )
    return page, 503 if board.fault else 200


@pages.route("/map")
def world() -> tuple[str, int]:
    directory = state.directory()
    board = state.current().board(directory)
    series = flask.request.args.get("series")
    worst: dict[tuple[str, str], Cell] = {}
    for cell in board.cells():
        if not series or cell.series == series:
            worst.setdefault((cell.sender, cell.receiver), cell)
    cells = list(worst.values())
    placed = [station for station in directory.stations if station.latitude is not None]
    sizes = _MAP_SIZES if placed else {}
    page = flask.render_template(
        "map.html",
        board=board,
        series=series,
        cells=cells,
        pictures={name: worldmap.picture(placed, cells, *size) for name, size in sizes.items()},
        unplaced=[station.name for station in directory.stations if station.latitude is None],
    )
    return page, 503 if board.fault else 200


@pages.route("/reservations")
def reservations() -> str:
    stations, now = state.directory().stations, time.time()
    by_id = {station.id: station for station in stations}
    booked = [
        Entry(station, booking.window, booking, by_id.get(booking.peer or ""))
        for station in stations
        for booking in station.reservations
    ]
    observing = [Entry(one, window, None, None) for one in stations for window in one.observing]
    return flask.render_template(
        "reservations.html", booked=_agenda(booked, now), observing=_agenda(observing, now), now=now
    )


def _agenda(entries: list[Entry], now: float) -> list[Entry]:
    """The entries to show: current and future ones by start, then permanent, then ended ones."""

    def order(entry: Entry) -> tuple[bool, float]:
        return (entry.window[1] <= now, entry.window[0]) if entry.window else (False, math.inf)

    oldest = now - _SHOWN_AFTER_END_S
    return sorted((one for one in entries if not one.window or one.window[1] > oldest), key=order)
