"""The whole mesh at a glance: the grid, the map and the reservations."""

from __future__ import annotations

import time
from collections import Counter

import flask

from udpmon.site import agenda, grids, state, worldmap
from udpmon.site.grids import Cell

pages = flask.Blueprint("overview", __name__)

_MAP_SIZES = {"wide": (1100, 620), "narrow": (360, 440)}
_RELOAD_S = 60


@pages.route("/")
def grid() -> tuple[str, int]:
    site, directory = state.current(), state.directory()
    board = site.board(directory)
    cells = board.cells()
    page = flask.render_template(
        "grid.html",
        board=board,
        tally=Counter(cell.judgement.label for cell in cells),
        troubled=grids.worst_first(c for c in (*cells, *board.streams) if c.needs_attention),
        reload_s=_reload_s(cells),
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
        reload_s=_reload_s(board.cells()),
        pictures={name: worldmap.pictures(placed, cells, *size) for name, size in sizes.items()},
        unplaced=[station.name for station in directory.stations if station.latitude is None],
    )
    return page, 503 if board.fault else 200


@pages.route("/reservations")
def reservations() -> str:
    mesh, now = state.directory().mesh, time.time()
    return flask.render_template(
        "reservations.html",
        booked=agenda.bookings(mesh, now) if mesh else [],
        limits=agenda.limits(mesh, now) if mesh else [],
        observing=agenda.observations(mesh, now) if mesh else [],
        now=now,
        reload_s=_RELOAD_S,
    )


def _reload_s(cells: list[Cell]) -> int:
    max_age_s = state.current().max_age_s(state.directory())
    return grids.reload_s((cell.judgement for cell in cells), max_age_s, _RELOAD_S)
