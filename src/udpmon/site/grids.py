"""How every path stands in every mode, as ``udpmon check`` and the metrics say it does."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from udpmon.alerts import standing
from udpmon.alerts.standing import Key, Standing
from udpmon.archive import Archive, ArchiveError, Query
from udpmon.archive.base import series_of
from udpmon.base import schema
from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.network.model import Mesh
from udpmon.views.check.judge import Judgement, archive_error, judge


class Cell(NamedTuple):
    sender: str
    receiver: str
    series: str
    judgement: Judgement
    run: Json | None  # the summary of the latest
    remark: str = ""  # what the judgement's label leaves out
    stream: Cell | None = None  # the pair's real stream, while it is watched

    @classmethod
    def of(cls, found: Standing, stream: Cell | None = None) -> Cell:
        remark = ""
        if found.failure and found.failure is not found.run:
            remark = "then idle" if found.latest.state is State.IDLE else "after a failure"
        return cls(*found.key, found.judgement, found.run, remark, stream)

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
    streams: list[Cell]  # the real streams that are being watched, the worst first
    fault: str | None  # why the archive could not be read

    def cells(self) -> list[Cell]:
        """Every cell of the grids, the worst first."""
        return worst_first(cell for grid in self.grids for cell in grid.cells.values())


def worst_first(cells: Iterable[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: cell.judgement.state, reverse=True)


def board(archive: Archive, mesh: Mesh | None, now: float, max_age_s: float) -> Board:
    """The station list's grids; with no list, one for each series in the archive."""
    survey = standing.survey(archive, mesh, now, max_age_s)
    tests, fault = survey.tests, survey.fault
    if mesh is None and not fault:
        try:
            kinds = set(schema.read("spec")["properties"]["measurement"]["enum"]) - {"stream"}
            others = [run for kind in kinds for run in archive.grid(Query(measurement=kind))]
            tests = [*tests, *judged(archive, others, now, max_age_s)]
        except ArchiveError as error:
            tests, fault = [], str(error)
    streams = worst_first(map(Cell.of, survey.streams))
    of_pair = {stream[:2]: stream for stream in reversed(streams)}
    cells = {test.key: Cell.of(test, of_pair.get(test.key[:2])) for test in tests}
    if mesh is None:
        return Board(_found_grids(list(cells.values())), streams, fault)

    def cell(key: Key) -> Cell:
        return Cell(*key, archive_error(fault), None) if fault else cells[key]

    grids = [
        Grid(
            grid.series,
            [station.address for station in grid.senders],
            [station.address for station in grid.receivers],
            {planned.key[:2]: cell(planned.key) for planned in grid.cells.values()},
        )
        for grid in mesh.grids
    ]
    return Board(grids, streams, fault)


def judged(archive: Archive, latest: list[Json], now: float, max_age_s: float) -> list[Standing]:
    """How the series stand whose latest runs these are."""
    found = [Standing(series_of(run)[:3], judge(run, now, max_age_s), run) for run in latest]
    return standing.with_failures(archive, found, now)


def reload_s(judgements: Iterable[Judgement], max_age_s: float, longest_s: float) -> int:
    """When a page must load again, so that it shows no verdict that has gone stale."""
    fresh = (each for each in judgements if each.label != "stale")
    left = (max_age_s - each.age_s + 1 for each in fresh if each.age_s is not None)
    return max(round(min([longest_s, *left])), 1)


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
