"""The plugins of pSConfig's MaDDash agent. They are the same for every mesh."""

from __future__ import annotations

from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.model.state import State
from udpmon.perfsonar.maddash import views
from udpmon.views.check.nagios import STATUSES

CHECK = "vlbi-udpmon"
REPORT_PATH = f"/usr/lib/perfsonar/psconfig/reports/{CHECK}.yaml"

_REQUIRES = {"test-type": ["udpmon"], "archive-type": ["vlbi", "http"]}
_SERIES = '.task._meta["udpmon-series"] // ""'
_VARIABLES = {
    "sender": "{% row %}",
    "receiver": "{% col %}",
    "archive": "{% ma_url_forward %}",
}
# The category and the message of the line that MaDDash shows above a grid.
_PROBLEMS = {
    State.WARN: ("PERFORMANCE", "A path is marginal"),
    State.INCONCLUSIVE: ("CONFIGURATION", "A path has no recent, conclusive run"),
    State.FAIL: ("PERFORMANCE", "A path fails"),
}


def files() -> dict[str, Json]:
    """The plugins' files, by their paths under /usr/lib/perfsonar/psconfig."""
    reports = [{"id": f"{CHECK}_{halves}", "rule": report_rule()} for halves in (1, 2)]
    return {
        f"checks/{CHECK}.json": _check(),
        **{f"visualization/{link.plugin}.json": _visualization(link) for link in views.LINKS},
        f"reports/{CHECK}.yaml": {"reports": reports},
    }


def view_params(view: views.View) -> dict[str, str]:
    return {"metric": view.metric, **dict(zip(views.LABEL_KEYS, view.labels))}


def report_rule() -> Json:
    """The lines above a grid. MaDDash's own rule finds "no problems" in a grid of warnings."""
    worst_first = sorted(_PROBLEMS, reverse=True)
    findings = [(STATUSES[state].value, *_PROBLEMS[state]) for state in worst_first]
    rules = [
        {
            "type": "rule",
            "selector": {"type": "site"},
            "match": {"type": "statusThreshold", "status": status, "threshold": 0.0001},
            "problem": {"severity": status, "category": category, "message": message},
        }
        for status, category, message in findings
    ]
    return {"type": "forEachSite", "rule": {"type": "matchFirst", "rules": rules}}


def _option(value: str) -> Json:
    return {"required": True, "condition": value, "arg": value}


def _check() -> Json:
    options = {
        **_VARIABLES,
        "series": "{% check.vars.series %}",
        "metric": "{% check.params.metric %}",
        "max-age": "{% check.params.max-age %}",
    }
    labels = {state: f"{{% check.params.{state} %}}" for state in views.LABEL_KEYS}
    return {
        "type": CHECK,
        "name": views.CHECK_NAME,
        "description": views.CHECK_DESCRIPTION,
        "requires": _REQUIRES,
        # Agents up to 5.0.3 pass an archive's data, and later ones the whole archive.
        "archive-accessor": {"script": '._meta["udpmon-url"] // .data.url // .url // ""'},
        "status-labels": {**labels, **views.OTHER_LABELS},
        "defaults": {
            "check-interval": "PT10M",
            "warning-threshold": "unused",
            "critical-threshold": "unused",
            "report-yaml-file": REPORT_PATH,
            "retry-attempts": 1,
            "retry-interval": iso_duration(views.RETRY_INTERVAL_S),
            "timeout": iso_duration(views.TIMEOUT_S),
            "params": {**view_params(views.VIEWS[0]), "max-age": "PT3H"},
        },
        "vars": {"series": {"script": _SERIES}},
        "command": views.COMMAND,
        "command-opts": {f"--{name}": _option(value) for name, value in options.items()},
    }


def _visualization(link: views.Link) -> Json:
    values = {**_VARIABLES, "series": "{% viz.vars.series %}"}
    return {
        "type": link.plugin,
        "requires": _REQUIRES,
        "defaults": {"base-url": link.default_url, "params": {}},
        "vars": {"series": {"script": f"({_SERIES}) | @uri"}},
        "http-get-opts": {key: _option(values[name]) for key, name in link.query.items()},
    }
