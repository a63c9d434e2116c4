"""The latest run of every path in every mode, judged as ``udpmon check`` judges it."""

from __future__ import annotations

from typing import NamedTuple, Tuple

from udpmon.archive import Archive, ArchiveError, Query
from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.network.model import Mesh
from udpmon.views.check.judge import Judgement, archive_error, judge

Key = Tuple[str, str, str]  # sender, receiver, series


class Cell(NamedTuple):
    sender: str
    receiver: str
    series: str
    judgement: Judgement
    run: Json | None  # its summary

    @property
    def needs_attention(self) -> bool:
        return self.judgement.state > State.PASS


class Grid(NamedTuple):
    series: str
    senders: list[str]
    receivers: list[str]
    cells: dict[tuple[str, str], Cell]


class Board(NamedTuple):
    grids: list[Grid]
    fault: str | None  # why the archive could not be read

    def cells(self) -> list[Cell]:
        """Every cell, the worst first."""
        found = (cell for grid in self.grids for cell in grid.cells.values())
        return sorted(found, key=lambda cell: cell.judgement.state, reverse=True)


def board(archive: Archive, mesh: Mesh | None, now: float, max_age_s: float) -> Board:
    """The station list's grids; with no list, one for each series in the archive."""
    wanted: list[str | None] = [grid.series for grid in mesh.grids] if mesh else [None]
    latest: dict[Key, Json] = {}
    fault = None
    try:
        for series in wanted:
            for run in archive.grid(Query(series=series)):
                latest[run["sender"], run["receiver"], run["series"]] = run
    except ArchiveError as error:
        latest, fault = {}, str(error)

    def cell(key: Key) -> Cell:
        run = latest.get(key)
        return Cell(*key, archive_error(fault) if fault else judge(run, now, max_age_s), run)

    if mesh is None:
        return Board(_found_grids([cell(key) for key in sorted(latest)]), fault)
    grids = [
        Grid(
            grid.series,
            [station.address for station in grid.senders],
            [station.address for station in grid.receivers],
            {planned.key[:2]: cell(planned.key) for planned in grid.cells.values()},
        )
        for grid in mesh.grids
    ]
    return Board(grids, fault)


def _found_grids(cells: list[Cell]) -> list[Grid]:
    by_series: dict[str, dict[tuple[str, str], Cell]] = {}
    for cell in cells:
        by_series.setdefault(cell.series, {})[cell.sender, cell.receiver] = cell
    grids = (
        Grid(series, sorted({s for s, _ in pairs}), sorted({r for _, r in pairs}), pairs)
        for series, pairs in by_series.items()
    )
    # Observing modes first, then plain streams, then the other measurements.
    return sorted(grids, key=lambda grid: (":" in grid.series, grid.series[0].isdigit(), grid[0]))
