"""How each path stands, by its tests and by the real streams that `udpmon watch` has seen."""

from __future__ import annotations

from typing import Iterable, NamedTuple, Tuple

from udpmon.archive import Archive, ArchiveError, Query
from udpmon.archive.runs import is_conclusive, start_unix
from udpmon.base.jsonio import Json, lookup
from udpmon.base.times import iso_time
from udpmon.model.state import State
from udpmon.model.watched import DARK_CODES, is_watch_series
from udpmon.network.model import Mesh
from udpmon.views.check.judge import CLOCK_ALLOWANCE_S, Judgement, judge, recorded
from udpmon.views.check.metrics import number

Key = Tuple[str, str, str]  # sender, receiver, series

# A watch result is dated by the start of its window, and the next one comes two windows later.
# When none does, the watching has ended, which is no fault.
WATCH_WINDOWS = 3
LEAST_WATCH_AGE_S = 600
MOST_WATCH_AGE_S = 86400
# A gap between scans does not mend a stream. After this long, its observation is taken to be over.
LONGEST_SCAN_GAP_S = 3600


class Standing(NamedTuple):
    """One series of one path."""

    key: Key
    latest: Judgement
    run: Json | None  # the latest
    failure: Json | None = None  # the latest conclusive run, if that failed

    @property
    def judgement(self) -> Judgement:
        """As the latest run's, except that being idle does not mend a path."""
        if not self.failure or self.failure is self.run:
            return self.latest
        failed, when = recorded(self.failure), iso_time(start_unix(self.failure))
        if self.latest.state is not State.IDLE:
            detail = f"{self.latest.detail.rstrip('.')}. The last verdict was fail, at {when}"
            return self.latest._replace(detail=detail)
        detail = f"idle since it failed at {when}. {failed.detail}"
        return self.latest._replace(state=failed.state, label=failed.label, detail=detail)

    @property
    def dark(self) -> bool:
        """Whether a watched station was expected and silent when it was last due to send."""
        run = self.failure if self.latest.state is State.IDLE else self.run
        return any(code in DARK_CODES for code in lookup(run or {}, "verdict.codes") or ())


class Survey(NamedTuple):
    mesh: Mesh | None
    now: float
    max_age_s: float
    tests: list[Standing]
    streams: list[Standing]  # only those that are being watched now
    fault: str | None = None  # why the archive could not be read

    def names(self) -> dict[str, str]:
        """The stations' names, by their addresses in results."""
        return {each.address: each.name for each in (self.mesh.stations if self.mesh else ())}


def survey(archive: Archive, mesh: Mesh | None, now: float, max_age_s: float) -> Survey:
    """The tests of the list. With no list, every series of streams that the archive has."""
    try:
        if mesh:
            runs = [run for grid in mesh.grids for run in archive.grid(Query(series=grid.series))]
            listed = {station.address for station in mesh.stations}
            watched = [run for run in _watched(archive, now) if listed & {*_key(run)[:2]}]
            keys = [cell.key for cell in mesh.cells()]
        else:
            found = archive.grid(Query(measurement="stream"))
            runs = [run for run in found if not is_watch_series(run["series"])]
            watched = _watched(archive, now)
            keys = list(map(_key, runs))
        latest = {_key(run): run for run in runs}
        judged = [Standing(k, judge(latest.get(k), now, max_age_s), latest.get(k)) for k in keys]
        tests, streams = with_failures(archive, judged, now), _current(archive, watched, now)
    except ArchiveError as error:
        return Survey(mesh, now, max_age_s, [], [], str(error))
    return Survey(mesh, now, max_age_s, tests, streams)


def with_failures(archive: Archive, standings: list[Standing], now: float) -> list[Standing]:
    """Looks behind each latest run that says nothing of its path."""
    conclusive = {each.key: each.run for each in standings if each.run and is_conclusive(each.run)}
    unsaid = [each.key for each in standings if each.run and each.key not in conclusive]
    conclusive.update((_key(run), run) for run in archive.last_conclusive(unsaid))
    # A pass that is dated ahead would otherwise hide every failure until its day.
    for key, run in conclusive.items():
        if start_unix(run) > now + CLOCK_ALLOWANCE_S and recorded(run).state is not State.FAIL:
            earlier = archive.summaries(Query(*key, until=now + CLOCK_ALLOWANCE_S))
            conclusive[key] = next(filter(is_conclusive, earlier), run)
    failed = {key: run for key, run in conclusive.items() if recorded(run).state is State.FAIL}
    return [each._replace(failure=failed.get(each.key)) for each in standings]


def stream_of(archive: Archive, sender: str, receiver: str, now: float) -> Standing | None:
    """The worst of the pair's real streams that are being watched."""
    streams = _current(archive, _watched(archive, now, sender, receiver), now)
    return max(streams, key=lambda each: each.judgement.state, default=None)


def _watched(archive: Archive, now: float, *pair: str) -> list[Json]:
    sender, receiver = pair or (None, None)
    query = Query(sender, receiver, measurement="stream", since=now - MOST_WATCH_AGE_S)
    # On esmond each series that is read costs a request, so those of tests are left out first.
    names = {each.series for each in archive.series(query) if is_watch_series(each.series)}
    return [run for name in sorted(names) for run in archive.grid(query._replace(series=name))]


def _current(archive: Archive, watched: Iterable[Json], now: float) -> list[Standing]:
    found = []
    for run in watched:
        max_age_s = max(WATCH_WINDOWS * (number(run, "duration-s") or 0), LEAST_WATCH_AGE_S)
        if now - start_unix(run) <= max_age_s:
            found.append(Standing(_key(run), judge(run, now, max_age_s), run))
    return [_without_old_failure(each) for each in with_failures(archive, found, now)]


def _without_old_failure(stream: Standing) -> Standing:
    run, failure = stream.run, stream.failure
    over = run and failure and start_unix(run) - start_unix(failure) > LONGEST_SCAN_GAP_S
    return stream._replace(failure=None) if over else stream


def _key(run: Json) -> Key:
    return run["sender"], run["receiver"], run["series"]
