"""The dashboard with one grid for each mode."""

from __future__ import annotations

import re
from urllib.parse import quote

from udpmon.base.formatting import format_duration
from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.network.model import Grid, Mesh
from udpmon.perfsonar.grafana import common


def build(mesh: Mesh, datasource: str | None = None) -> Json:
    variables = [common.datasource_variable(mesh.settings, datasource)]
    panels = [*(_matrix(mesh, grid) for grid in mesh.grids), _key(mesh)]
    return {
        **common.dashboard(mesh.settings, "grid", "latest runs", panels, variables),
        "time": {"from": f"now-{mesh.max_age_s}s", "to": "now"},
        "timepicker": {"hidden": True},
        "refresh": "1m",
    }


def _query(mesh: Mesh, grid: Grid) -> str:
    # Match runs that pScheduler itself failed too. They have no series, but must replace a pass.
    unfiled = f'test.spec.mode.keyword:"{grid.mode}" AND NOT _exists_:result.series'
    # The age is in the query, so that no choice of time range brings an old pass back.
    return (
        f'{common.FORWARD_RUNS} AND (result.series.keyword:"{grid.series}" OR ({unfiled}))'
        f" AND {common.TIME}:[now-{mesh.max_age_s}s TO *]"
    )


def _matrix(mesh: Mesh, grid: Grid) -> Json:
    # Pick the newest run as the top bucket by time, since the data source has no "last value".
    buckets = [
        common.terms(common.SENDER, max(500, 2 * len(grid.senders))),
        common.terms(common.RECEIVER, max(500, 2 * len(grid.receivers))),
        common.terms(common.TIME, 1, "desc"),
    ]
    return {
        "type": "esnet-matrix-panel",
        "title": grid.series,
        "height": 6 + len(grid.senders),
        "datasource": common.DATASOURCE,
        "targets": [common.target(_query(mesh, grid), [common.verdict_metric()], buckets)],
        "fieldConfig": {"defaults": common.verdict_colours(), "overrides": []},
        "options": {
            # List the rows and columns, so that a station without runs is still shown.
            "inputList": True,
            "staticRows": ",".join(station.address for station in grid.senders),
            "staticColumns": ",".join(station.address for station in grid.receivers),
            "sourceField": common.SENDER,
            "targetField": common.RECEIVER,
            "valueField": "Max",
            "sourceText": "From",
            "targetText": "To",
            "valueText": "Latest run",
            "defaultColor": common.GREY,
            "nullColor": common.GREY,
            "cellSize": 25,
            "cellPadding": 5,
            "txtLength": 50,
            "txtSize": 10,
            "addUrl": True,
            "url": f"{common.pair_url(mesh.settings)}?var-series={quote(grid.series, safe='')}",
            "urlVar1": "sender",
            "urlVar2": "receiver",
        },
    }


def _key(mesh: Mesh) -> Json:
    colours = [f"**{common.COLOURS[state]}** {common.caption(state)}" for state in State]
    max_age = format_duration(mesh.max_age_s)
    colours.append(f"**grey** no run in the last {max_age}, or not a tested path")
    rows = (f"| {_escaped(s.name)} | `{s.address}` |" for s in mesh.stations)
    lines = ["; ".join(colours) + ".", "", "| Station | Address |", "|---|---|", *rows]
    return {
        "type": "text",
        "title": "Key",
        "height": min(5 + len(mesh.stations), 20),
        "options": {"mode": "markdown", "content": "\n".join(lines)},
    }


def _escaped(text: str) -> str:
    return re.sub(r"([\[\]*_`!~&])", r"\\\1", text)
