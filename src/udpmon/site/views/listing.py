"""The archive as a filtered list, on a page or as a download."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial
from typing import Callable, Iterator

import flask

from udpmon.archive import Archive, Query
from udpmon.archive.files import json_list, prefetched
from udpmon.archive.runs import MICROSECONDS, order
from udpmon.base.errors import InputError, quoted
from udpmon.base.jsonio import Json
from udpmon.base.times import has_clock, parse_time
from udpmon.site import state
from udpmon.views import states
from udpmon.views.csvout import csv_lines

pages = flask.Blueprint("listing", __name__)

PAGE_RUNS = 50
# A page searches at most this many runs for a verdict, because no archive has an index of verdicts.
MOST_RUNS_SEARCHED = 20_000
_FILTERS = ("sender", "receiver", "series", "measurement", "verdict", "from", "to")


@pages.route("/runs")
def page() -> str:
    archive, filters = state.current().archive, _filters()
    runs, last = _one_page(filters)
    known = archive.series()
    choices = {
        field: sorted({*(getattr(one, field) for one in known), filters.get(field, "")} - {""})
        for field in ("sender", "receiver", "series", "measurement")
    }
    return flask.render_template(
        "runs.html",
        runs=runs,
        filters=filters,
        choices={**choices, "verdict": states.LABELS},
        older=last and "{}_{}".format(*order(last)),
    )


@pages.route("/runs.<any(csv, json):file_format>")
def download(file_format: str) -> flask.Response:
    site, filters = state.current(), _filters()
    query, wanted = _query(filters), partial(_has_verdict, filters=filters)
    if "verdict" in filters:
        query = query._replace(state=states.state_of(filters["verdict"]).word)
    cancelled = flask.request.environ.get("waitress.client_disconnected", lambda: False)
    text = site.exports.paced(_pieces(site.archive, query, wanted, file_format), cancelled)
    response = flask.Response(
        prefetched(text),
        mimetype="text/csv" if file_format == "csv" else "application/json",
        headers={"Content-Disposition": f'attachment; filename="udpmon-runs.{file_format}"'},
    )
    response.call_on_close(text.close)
    return response


def _pieces(
    archive: Archive, query: Query, wanted: Callable[[Json], bool], file_format: str
) -> Iterator[str]:
    """The archive is first read in the download's first turn, and before any text is made."""
    if file_format == "csv":
        yield from csv_lines(prefetched(archive.summaries(query)), wanted)
    else:
        yield from json_list(prefetched(archive.history(query)), wanted)


def _filters() -> dict[str, str]:
    filters = {key: flask.request.args[key] for key in _FILTERS if flask.request.args.get(key)}
    for end in filters.keys() & {"sender", "receiver"}:
        filters[end] = state.directory().address(filters[end])
    if "verdict" in filters and filters["verdict"] not in states.LABELS:
        raise InputError(f"the verdict must be one of {', '.join(states.LABELS)}")
    return filters


def _query(filters: dict[str, str]) -> Query:
    return Query(
        filters.get("sender"),
        filters.get("receiver"),
        filters.get("series"),
        measurement=filters.get("measurement"),
        since=_period(filters["from"])[0] if "from" in filters else None,
        until=_period(filters["to"])[1] if "to" in filters else None,
        joint=True,
    )


def _period(text: str) -> tuple[float, float]:
    """The start and the end of a day, or of a second."""
    with suppress(InputError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            midnight = parse_time(f"{text}T00:00Z")
            return midnight, midnight + 86400
        if has_clock(text):
            return parse_time(text), parse_time(text) + 1
    raise InputError(
        f"{quoted(text)} is not a date like 2026-01-31, or a time like 2026-01-31T12:00Z"
    )


def _has_verdict(run: Json, filters: dict[str, str]) -> bool:
    return "verdict" not in filters or states.label(run) == filters["verdict"]


def _one_page(filters: dict[str, str]) -> tuple[list[Json], Json | None]:
    """The runs, and the last one looked at if older ones remain."""
    query = _query(filters)
    mark = re.fullmatch(r"([0-9]{1,17})_(.+)", flask.request.args.get("before", ""))
    before = (int(mark[1]), mark[2]) if mark else None
    if before:
        until = (before[0] + 1) / MICROSECONDS
        query = query._replace(until=min(until, query.until or until))
    found = state.current().archive.summaries(query)
    runs: list[Json] = []
    last = None
    for searched, run in enumerate(one for one in found if not before or order(one) < before):
        full = len(runs) >= PAGE_RUNS or searched >= MOST_RUNS_SEARCHED
        if (
            full and last and order(run) != order(last)
        ):  # The two directions of a run stay together.
            return runs, last
        if _has_verdict(run, filters):
            runs.append(run)
        last = run
    return runs, None
