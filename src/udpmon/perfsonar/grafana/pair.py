"""The dashboard with one pair's history."""

from __future__ import annotations

from typing import Iterable

from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.network.model import Mesh
from udpmon.perfsonar.grafana import common

# Grafana escapes a variable for Lucene, so these need no quotes.
_PAIR = f"{common.FORWARD_RUNS} AND {common.SENDER}:$sender AND {common.RECEIVER}:$receiver"
_RUNS = f"{_PAIR} AND result.series.keyword:$series"
_ALL_RUNS = f"{_PAIR} AND (result.series.keyword:$series OR (* AND NOT _exists_:result.series))"
# The figures of an inconclusive run describe a host, not the path.
_CONCLUSIVE_CODES = " OR ".join(str(state.value) for state in State if state.conclusive)
_CONCLUSIVE = f"{_RUNS} AND {common.CODE}:({_CONCLUSIVE_CODES})"
_OVER_TIME = {
    "type": "date_histogram",
    "field": common.TIME,
    "settings": {"interval": "auto", "min_doc_count": "1"},
}
# Each point is the worst of the runs that fall in it.
_PLOTS = (
    ("Loss", "max", "result.packets.loss", "percentunit"),
    ("Wire rate", "min", "result.wire-rate", "bps"),
    ("Reordering extent", "max", "result.reordering.max-extent", "short"),
    ("Delay variation, 99.9th percentile", "max", "result.delay-variation.p999-us", "\u00b5s"),
)
_COLUMNS = (common.TIME, "result.verdict.state", "result.verdict.reasons", "result.error")


def build(mesh: Mesh, datasource: str | None = None) -> Json:
    variables = [
        common.datasource_variable(mesh.settings, datasource),
        _choice("sender", (path.sender.address for path in mesh.paths)),
        _choice("receiver", (path.receiver.address for path in mesh.paths)),
        _choice("series", (grid.series for grid in mesh.grids)),
    ]
    panels = [_verdicts(), *(_plot(*plot) for plot in _PLOTS), _runs()]
    return {
        **common.dashboard(mesh.settings, "pair", "one path", panels, variables),
        "time": {"from": "now-7d", "to": "now"},
        "links": _links(mesh),
    }


def _choice(name: str, values: Iterable[str]) -> Json:
    choices = list(dict.fromkeys(values))
    return {
        "name": name,
        "label": name.capitalize(),
        "type": "custom",
        "query": ",".join(choices),
        "current": {"text": choices[0], "value": choices[0]},
        "options": [{"text": choice, "value": choice} for choice in choices],
    }


def _links(mesh: Mesh) -> list[Json]:
    if not mesh.settings.site_url:
        return []
    names = ("sender", "receiver", "series")
    query = "&".join(f"{name}=${{{name}:percentencode}}" for name in names)
    url = f"{mesh.settings.site_url}/pair?{query}"
    return [{"type": "link", "title": "Reports of these runs", "url": url}]


def _points(title: str, target: Json, defaults: Json) -> Json:
    """A panel of points over time. A line would run on through the hours without a run."""
    style = {"drawStyle": "points", "showPoints": "always", "pointSize": 6}
    return {
        "type": "timeseries",
        "title": title,
        "height": 7,
        "datasource": common.DATASOURCE,
        "targets": [target],
        "fieldConfig": {"defaults": {**defaults, "custom": style}, "overrides": []},
        "options": {"legend": {"showLegend": False}},
    }


def _verdicts() -> Json:
    steps = [{"color": common.COLOURS[state], "value": state.value} for state in State]
    defaults = {**common.verdict_colours(), "min": 0, "max": max(State).value, "decimals": 0}
    defaults["thresholds"]["steps"] += steps
    target = common.target(_ALL_RUNS, [common.verdict_metric()], [_OVER_TIME])
    return _points("Verdict", target, defaults)


def _plot(title: str, statistic: str, field: str, unit: str) -> Json:
    metric = {"id": "1", "type": statistic, "field": field}
    defaults = {"unit": unit, "min": 0, "color": {"mode": "fixed", "fixedColor": "blue"}}
    return _points(title, common.target(_CONCLUSIVE, [metric], [_OVER_TIME]), defaults)


def _runs() -> Json:
    metric = {"id": "1", "type": "raw_data", "settings": {"size": "100", "order": "desc"}}
    keep = {"id": "filterFieldsByName", "options": {"include": {"names": list(_COLUMNS)}}}
    return {
        "type": "table",
        "title": "The last 100 runs",
        "height": 12,
        "datasource": common.DATASOURCE,
        "targets": [common.target(_ALL_RUNS, [metric], [])],
        "transformations": [keep],
    }
