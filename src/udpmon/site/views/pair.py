"""The history of one pair in one series, in both directions."""

from __future__ import annotations

import time
from itertools import chain
from typing import Mapping, NamedTuple

import flask

from udpmon.archive import Query
from udpmon.archive.runs import mode_of, order, start_unix
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.base.units import parse_duration
from udpmon.model.modes import parse_mode
from udpmon.site import grids, history, state
from udpmon.views.check.judge import CLOCK_ALLOWANCE_S, Judgement, judge
from udpmon.views.sentences import sentence
from udpmon.why.course import describe, follow
from udpmon.why.runs import Run

pages = flask.Blueprint("pair", __name__)

PERIODS = {"24h": "Day", "7d": "Week", "30d": "Month", "365d": "Year"}
_DEFAULT_PERIOD = "7d"
_RECENT_RUNS = 6
_RELOAD_S = 300  # A reload loses the place of someone who uses the keyboard.


class Direction(NamedTuple):
    sender: str
    receiver: str
    latest: Json | None
    judgement: Judgement
    recent: list[Json]
    chart: history.Chart | None
    failing: list[str]  # sentences that say since when, if the last conclusive run failed
    reroutes: history.Reroutes
    diagnosis: Json | None  # the latest, in any mode


@pages.route("/pair")
def page() -> str:
    site, directory, asked = state.current(), state.directory(), flask.request.args
    sender, receiver = (directory.address(asked.get(end, "")) for end in ("sender", "receiver"))
    if not sender or not receiver:
        raise InputError("a pair's address needs both ends: /pair?sender=HOST&receiver=HOST")
    period = asked.get("period") or _DEFAULT_PERIOD
    now, max_age_s = time.time(), site.max_age_s(directory)
    since = max(now - float(parse_duration(period)), 0)
    ways = list(dict.fromkeys([(sender, receiver), (receiver, sender)]))

    newest = [run for way in ways for run in site.archive.grid(Query(*way))]
    newest.sort(key=lambda run: (run["sender"] == sender, order(run)), reverse=True)
    modes = _modes(newest, ways)
    series = _chosen(asked, modes)
    latest = {(run["sender"], run["receiver"]): run for run in newest if run["series"] == series}
    standings = grids.judged(site.archive, list(latest.values()), now, max_age_s)
    judgements = {each.key[:2]: each.judgement for each in standings}
    diagnoses = (run for run in reversed(newest) if run["measurement"] == "diagnose")
    diagnosed = {(run["sender"], run["receiver"]): run for run in diagnoses}
    queries = {way: Query(*way, series, since=since, until=now + CLOCK_ALLOWANCE_S) for way in ways}
    runs = {
        way: list(site.archive.summaries(queries[way])) if way in latest else [] for way in ways
    }

    # Both directions share a time axis, which starts just before the first run.
    first = min((start_unix(found[-1]) for found in runs.values() if found), default=since)
    left = min(first - (now - first) / 50, now - 60)
    directions = [
        Direction(
            *way,
            latest.get(way),
            judgements.get(way) or judge(None, now, max_age_s),
            runs[way][:_RECENT_RUNS],
            history.chart(runs[way], left, now) if runs[way] else None,
            _failing(queries[way], runs[way], now, max_age_s) if way in latest else [],
            history.reroutes(runs[way], left, now),
            diagnosed.get(way),
        )
        for way in ways
    ]
    return flask.render_template(
        "pair.html",
        sender=sender,
        receiver=receiver,
        series=series,
        mode=modes.get(series or ""),
        all_series=sorted(filter(None, {*modes, series})),
        period=period,
        periods={**PERIODS, period: PERIODS.get(period, period)},
        directions=directions,
        now=now,
        reload_s=grids.reload_s(judgements.values(), max_age_s, _RELOAD_S),
    )


def _failing(period: Query, runs: list[Json], now: float, max_age_s: float) -> list[str]:
    """The failures may have begun before the period, so older runs are read if they are needed."""
    older = state.current().archive.summaries(period._replace(since=None, until=period.since))
    course = follow(map(Run.of, chain(runs, older)))
    return (
        list(map(sentence, describe(course, now, max_age_s))) if course and course.failures else []
    )


def _modes(newest: list[Json], ways: list[tuple[str, str]]) -> dict[str, str | None]:
    """The mode of each series that the pair has run or should run; the latest first."""
    mesh = state.directory().mesh
    planned = (
        {cell.series: cell.mode for cell in mesh.cells() if cell.key[:2] in ways} if mesh else {}
    )
    streams = (run for run in newest if run["measurement"] == "stream")
    modes: dict[str, str | None] = dict.fromkeys(run["series"] for run in newest)
    return {**modes, **{run["series"]: mode_of(run) for run in streams}, **planned}


def _chosen(asked: Mapping[str, str], modes: Mapping[str, str | None]) -> str | None:
    if asked.get("series"):
        return asked["series"].replace(" ", "+")  # a dashboard may not have escaped it
    if asked.get("mode"):
        mode = parse_mode(asked["mode"]).name
        return min((series for series in modes if modes[series] == mode), key=len, default=mode)
    return next(iter(modes), None)
