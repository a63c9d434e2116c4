"""What the dashboards share: fields, colours, addresses and the shape of a query."""

from __future__ import annotations

import hashlib
import re
from typing import Sequence
from urllib.parse import urlsplit

from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.network.model import Settings
from udpmon.views.states import NOT_MEASURED

TIME = "pscheduler.start_time"
# The spec's hosts, not the result's: a run that pScheduler itself failed has only these.
SENDER = "test.spec.source.keyword"
RECEIVER = "test.spec.dest.keyword"
CODE = "result.verdict.code"
PLUGIN = "grafana-opensearch-datasource"
DATASOURCE = {"type": PLUGIN, "uid": "${datasource}"}
FORWARD_RUNS = "test.type.keyword:udpmon AND NOT test.spec.reverse:true"
GREY = "#8e8e8e"
COLOURS = {
    State.IDLE: "blue",
    State.PASS: "green",
    State.WARN: "yellow",
    State.INCONCLUSIVE: "orange",
    State.FAIL: "red",
}

# This script gives the verdict's code, or that of inconclusive if the run was not made, passed
# but was cut short, or has a word that does not match its code. It reads fields with care,
# because a field that no run has had yet is not in the index at all.
_STRICT_CODE = (
    "def field(def doc, String name) {"
    " return doc.containsKey(name) && doc[name].size() > 0 ? doc[name].value : null; }"
    f" def words = {[state.word for state in State]};"
    " int code = words.indexOf(field(doc, 'result.verdict.state.keyword'));"
    f" boolean partial = code == {State.PASS.value} && field(doc, 'result.partial') == true;"
    " return code == _value && !partial && field(doc, 'result.succeeded') == true"
    f" ? code : {State.INCONCLUSIVE.value};"
)


def uid(settings: Settings, kind: str) -> str:
    """A dashboard's id, within the 40 characters that Grafana allows."""
    name = settings.id
    if len(name) > 27:
        name = f"{name[:18]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return f"udpmon-{kind}-{name}"


def pair_url(settings: Settings) -> str:
    return f"{settings.grafana_url or '/grafana'}/d/{uid(settings, 'pair')}"


def caption(state: State) -> str:
    return f"{state.word} or {NOT_MEASURED}" if state is State.INCONCLUSIVE else state.word


def verdict_metric() -> Json:
    settings = {"missing": str(State.INCONCLUSIVE.value), "script": _STRICT_CODE}
    return {"id": "1", "type": "max", "field": CODE, "settings": settings}


def verdict_colours() -> Json:
    """A panel's field defaults, which colour each code. Any other value stays grey."""
    options = {
        str(state.value): {"text": caption(state), "color": COLOURS[state], "index": state.value}
        for state in State
    }
    return {
        "color": {"mode": "thresholds"},
        "thresholds": {"mode": "absolute", "steps": [{"color": GREY, "value": None}]},
        "mappings": [{"type": "value", "options": options}],
    }


def target(query: str, metrics: Sequence[Json], buckets: Sequence[Json], name: str = "A") -> Json:
    return {
        "refId": name,
        "datasource": DATASOURCE,
        "queryType": "lucene",
        "query": query,
        "timeField": TIME,
        "metrics": list(metrics),
        "bucketAggs": [{"id": str(10 + n), **bucket} for n, bucket in enumerate(buckets)],
    }


def terms(field: str, size: int, order: str = "asc") -> Json:
    settings = {"size": str(size), "min_doc_count": "1", "orderBy": "_term", "order": order}
    return {"type": "terms", "field": field, "settings": settings}


def datasource_variable(settings: Settings, name: str | None) -> Json:
    """The variable that finds the mesh's archive: the data source of this name, if one is given.

    Otherwise it is the one that pSConfig's agent makes for the archive. Where that is missing,
    Grafana takes the first that the regex admits, which on a toolkit is "perfSONAR Local".

    The variable is hidden. The matrix panel puts no variable into a cell's link, so a choice made
    on the grid would be forgotten on the way, and the pair would come from another archive.
    """
    logstash = urlsplit(settings.archives.get("logstash", "")).hostname
    url = settings.archives.get("opensearch") or f"https://{logstash}/opensearch"
    wanted = name or f"pSConfig pScheduler - {url}"
    exactly = f"^{re.escape(wanted)}$"
    return {
        "name": "datasource",
        "label": "Archive",
        "type": "datasource",
        "query": PLUGIN,
        "regex": f"/{exactly}/" if name else f"/^perfSONAR|{exactly}/",
        "current": {"text": wanted, "value": wanted},
        "refresh": 1,  # when the dashboard is loaded
        "hide": 2,
    }


def dashboard(
    settings: Settings, kind: str, title: str, panels: list[Json], variables: list[Json]
) -> Json:
    top = 0
    for number, panel in enumerate(panels, 1):
        height = panel.pop("height")
        panel.update(id=number, gridPos={"x": 0, "y": top, "w": 24, "h": height})
        top += height
    return {
        "uid": uid(settings, kind),
        "title": f"{settings.name}: {title}",
        "tags": ["udpmon"],
        "schemaVersion": 38,
        "timezone": "utc",
        "templating": {"list": variables},
        "panels": panels,
    }
