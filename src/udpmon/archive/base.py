"""The interface of every archive."""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from itertools import islice
from typing import Iterable, Iterator, NamedTuple, Tuple

from udpmon.archive.directions import goes_both_ways, split
from udpmon.archive.errors import RunRefused
from udpmon.archive.runs import (
    MICROSECONDS,
    is_conclusive,
    mode_of,
    order,
    sender_modes,
    start_unix,
    start_us,
    summarize,
)
from udpmon.base.jsonio import Json
from udpmon.model.series import WITH

_END_OF_TIME_S = 2**32
_RUNS_HELD = 4096

Key = Tuple[str, str, str]  # sender, receiver, series


class Series(NamedTuple):
    """One cell of a grid."""

    sender: str
    receiver: str
    series: str
    measurement: str
    mode: str | None


class Query(NamedTuple):
    """Which runs. Names match exactly as results spell them; None matches all."""

    sender: str | None = None
    receiver: str | None = None
    series: str | None = None
    mode: str | None = None
    measurement: str | None = None
    since: float | None = None  # Unix seconds; a run that starts then is included
    until: float | None = None  # Unix seconds; a run that starts then is not
    limit: int | None = None
    joint: bool = False  # A history also has the runs in which the sender was one of several.
    state: str | None = None  # Only a hint: runs with another verdict may be left out.

    def names(self) -> dict[str, str]:
        """The fields of Series that this query fixes."""
        pairs = ((field, getattr(self, field)) for field in Series._fields)
        return {field: value for field, value in pairs if value is not None}

    def span_us(self) -> tuple[int, int]:
        """The query's times in Unix microseconds, clamped to what every archive can hold."""
        since = 0 if self.since is None else self.since
        until = _END_OF_TIME_S if self.until is None else self.until
        low, high = (round(min(max(t, 0), _END_OF_TIME_S) * MICROSECONDS) for t in (since, until))
        return low, high

    def admits(self, run: Json) -> bool:
        """Whether a result or summary is one of those asked for."""
        low, high = self.span_us()
        names = series_of(run)._asdict()
        return low <= start_us(run) < high and self.names().items() <= names.items()


ALL = Query()


class Archive(ABC):
    """Runs, each stored once and whole. Threads may share one archive.

    A run that went both ways is found under each direction, with that direction's own verdict and
    figures. Only ``get`` and ``history`` give it as it was stored.

    Every method may raise ArchiveError; those that return an iterator raise while it is read.
    """

    location: str  # fit to show: it holds no secret

    def store(self, result: Json, record: Json | None = None) -> bool:
        """Store a run durably; False if it was there already. After any error, repeat it.

        ``record`` is pScheduler's record of the run, for the links and labels in it.
        """
        from udpmon.archive.conform import conform  # jsonschema is slow to import

        return self._store(conform(result), record or {})

    def history(self, query: Query = ALL, by_direction: bool = False) -> Iterator[Json]:
        """Whole results, newest first, fetched a page at a time."""
        return self._limited(query, whole=True, by_direction=by_direction)

    def summaries(self, query: Query = ALL) -> Iterator[Json]:
        """As history, but quicker: results cut down to runs.summary_keys()."""
        return self._limited(query, whole=False, by_direction=True)

    def latest(
        self, sender: str, receiver: str, series: str | None = None, since: float | None = None
    ) -> Json | None:
        """The newest whole result, whatever its verdict. ``since`` spares esmond a long search."""
        query = Query(sender, receiver, series, since=since, limit=1)
        return next(self.history(query, by_direction=True), None)

    def get(self, run_id: str, hint: Query = ALL) -> Json | None:
        """One whole result.

        esmond has no index of ids and reads every run that the hint allows, so give it
        the pair and a narrow time if they are known. A wrong hint may hide the run.
        """
        return self._get(run_id, hint) if run_id.isprintable() and _can_match(hint) else None

    def series(self, query: Query = ALL) -> list[Series]:
        """The series that exist, sorted. The query's times and limit are not used."""
        query = query._replace(since=None, until=None, limit=None)
        stored = [one for each in _both_ends(query) for one in self._series(each)]
        stored += [_turned(one) for one in stored if goes_both_ways(one.series)]
        found = [one for one in stored if query.names().items() <= one._asdict().items()]
        # Where a run failed before its mode was known, the entry with the mode wins.
        ranked = sorted(found, key=lambda one: (one[:3], one.mode or ""))
        return list({one[:3]: one for one in ranked}.values())

    def grid(self, query: Query = ALL) -> list[Json]:
        """The summary of the newest run, within the query's times, of each series."""
        stored = [run for each in _both_ends(query) for run in self._newest(each)]
        runs = sorted(self._directions(stored, query, whole=False), key=order)
        cells = {series_of(run)[:3]: run for run in runs if _joins(query, *series_of(run)[:2])}
        return [cells[cell] for cell in sorted(cells)]

    def last_conclusive(self, cells: Iterable[Key]) -> list[Json]:
        """The summary of the newest pass, warning or failure of each sender, receiver and series.

        A cell that has never had one is left out.
        """
        cells = list(cells)
        return [
            *self._last_conclusive([cell for cell in cells if not goes_both_ways(cell[2])]),
            *self._scan_for_conclusive([cell for cell in cells if goes_both_ways(cell[2])]),
        ]

    def _last_conclusive(self, cells: list[Key]) -> list[Json]:
        """A back end that has an index of verdicts uses it here."""
        return self._scan_for_conclusive(cells)

    def _scan_for_conclusive(self, cells: list[Key]) -> list[Json]:
        histories = (self.summaries(Query(*cell)) for cell in cells)
        return [run for runs in histories for run in islice(filter(is_conclusive, runs), 1)]

    def prepare(self) -> None:  # noqa: B027 (esmond needs nothing)
        """Set up what ``store`` would on first use, and complain if that is not allowed."""

    def close(self) -> None:  # noqa: B027 (not every back end holds anything)
        """Let go of connections."""

    def __enter__(self) -> Archive:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _limited(self, query: Query, whole: bool, by_direction: bool) -> Iterator[Json]:
        if not _can_match(query):
            return iter(())
        queries = [query, *self._led_by_others(query)]
        queries += self._led_from_other_end(query) if by_direction or query.joint else ()
        runs = heapq.merge(*(self._runs(each, whole) for each in queries), key=order, reverse=True)
        return islice(self._directions(runs, query, whole) if by_direction else runs, query.limit)

    def _directions(self, runs: Iterable[Json], query: Query, whole: bool) -> Iterator[Json]:
        """The runs, with those that went both ways cut down to the directions asked for."""
        for run in runs:
            if not goes_both_ways(run["series"]):
                yield run
                continue
            if not whole and "paths" not in run:  # An earlier release left them out of its summary.
                start = start_unix(run)
                hint = Query(*series_of(run)[:3], since=start - 1, until=start + 1)
                run = summarize(self._get(run["id"], hint) or run)
            yield from (one for one in split(run) if _joins(query, one["sender"], one["receiver"]))

    def _led_from_other_end(self, query: Query) -> Iterator[Query]:
        """These find the runs that went both ways, and are filed under the other direction."""
        for turned in _both_ends(query)[1:]:
            for one in {one[:3] for one in self._series(turned._replace(since=None, until=None))}:
                if goes_both_ways(one[2]) and not _joins(query, *one[:2]):
                    yield query._replace(sender=one[0], receiver=one[1], series=one[2])

    def _led_by_others(self, query: Query) -> Iterator[Query]:
        """A run is filed under its first sender. These find those that this sender joined."""
        if not (query.joint and query.sender):
            return
        for one in self._series(query._replace(sender=None, mode=None, since=None, until=None)):
            if WITH in one.series and one.sender != query.sender:
                own = query._replace(**{**one._asdict(), "mode": None})
                # Every run of a series has the same senders, but a long name does not list them.
                run = next(self._runs(own._replace(limit=1), whole=True), {})
                modes = sender_modes(run)
                if query.sender in modes and query.mode in (None, modes[query.sender]):
                    yield own

    @abstractmethod
    def _store(self, result: Json, record: Json) -> bool:
        """Store a result that has been checked."""

    @abstractmethod
    def _runs(self, query: Query, whole: bool) -> Iterator[Json]:
        """Results or summaries in falling runs.order. The limit is only a hint."""

    @abstractmethod
    def _newest(self, query: Query) -> list[Json]:
        """Summaries, among them the newest of each series."""

    @abstractmethod
    def _get(self, run_id: str, hint: Query) -> Json | None: ...

    @abstractmethod
    def _series(self, query: Query) -> list[Series]: ...


def require_same(stored: Json, result: Json) -> None:
    """Raise RunRefused unless the result equals the stored one that has its id."""
    if stored != result:
        raise RunRefused(
            f"the archive already holds a different result with id {result['id']}; "
            "stored runs are never replaced"
        )


def share_of_page(series: int) -> int:
    """How many runs of each series to hold while so many are merged, so that memory is bounded."""
    return min(max(_RUNS_HELD // max(series, 1), 8), _RUNS_HELD // 4)


def series_of(run: Json) -> Series:
    return Series(run["sender"], run["receiver"], run["series"], run["measurement"], mode_of(run))


def _both_ends(query: Query) -> list[Query]:
    """The query, and its mirror image if a run that went both ways could be filed under that."""
    if not _can_match(query):
        return []
    if query.sender == query.receiver or (query.series and not goes_both_ways(query.series)):
        return [query]
    return [query, query._replace(sender=query.receiver, receiver=query.sender)]


def _turned(series: Series) -> Series:
    return series._replace(sender=series.receiver, receiver=series.sender)


def _joins(query: Query, sender: str, receiver: str) -> bool:
    return query.sender in (None, sender) and query.receiver in (None, receiver)


def _can_match(query: Query) -> bool:
    """Whether any run could match.

    No stored name is empty or unprintable, and servers give errors for such filters.
    """
    low, high = query.span_us()
    return low < high and all(name and name.isprintable() for name in query.names().values())
