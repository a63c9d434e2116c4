"""The archive as a filtered list, on a page or as a download."""

from __future__ import annotations

import re
from contextlib import suppress

import flask

from udpmon.archive import Query
from udpmon.archive.files import json_list, prefetched
from udpmon.archive.runs import MICROSECONDS, order
from udpmon.base.errors import InputError, quoted
from udpmon.base.jsonio import Json
from udpmon.base.times import parse_time
from udpmon.site import state
from udpmon.views import states
from udpmon.views.csvout import csv_lines

pages = flask.Blueprint("listing", __name__)

PAGE_RUNS = 50
# A page searches at most this many runs for a verdict, because no archive has an index of verdicts.
MOST_RUNS_SEARCHED = 20_000
_FILTERS = ("sender", "receiver", "series", "verdict", "from", "to")


@pages.route("/runs")
def page() -> str:
    archive, filters = state.current().archive, _filters()
    runs, last = _one_page(filters)
    known = archive.series()
    choices = {
        field: sorted({*(getattr(one, field) for one in known), filters.get(field, "")} - {""})
        for field in ("sender", "receiver", "series")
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
    archive, filters = state.current().archive, _filters()
    read = archive.summaries if file_format == "csv" else archive.history
    runs = (run for run in prefetched(read(_query(filters))) if _has_verdict(run, filters))
    return flask.Response(
        csv_lines(runs) if file_format == "csv" else json_list(runs),
        mimetype="text/csv" if file_format == "csv" else "application/json",
        headers={"Content-Disposition": f'attachment; filename="udpmon-runs.{file_format}"'},
    )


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
        since=_midnight(filters["from"]) if "from" in filters else None,
        until=_midnight(filters["to"]) + 86400 if "to" in filters else None,
        joint=True,
    )


def _midnight(date: str) -> float:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", date):
        with suppress(InputError):
            return parse_time(f"{date}T00:00Z")
    raise InputError(f"{quoted(date)} is not a date like 2026-01-31")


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
        if len(runs) == PAGE_RUNS or searched == MOST_RUNS_SEARCHED:
            return runs, last
        if _has_verdict(run, filters):
            runs.append(run)
        last = run
    return runs, None
