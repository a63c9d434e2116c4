"""What each grid checks, what its colours mean, and where its cells lead."""

from __future__ import annotations

from typing import Callable, NamedTuple

from udpmon.base.formatting import format_duration, format_percent
from udpmon.model.state import State
from udpmon.network.model import Mesh
from udpmon.perfsonar.grafana.common import pair_url
from udpmon.perfsonar.mesh import archives
from udpmon.views.check.judge import VERDICT
from udpmon.views.check.metrics import METRICS
from udpmon.views.check.nagios import STATUSES

COMMAND = "/usr/bin/udpmon check"
CHECK_NAME = "Latest run"
CHECK_DESCRIPTION = "The latest udpmon run of this path and mode"
TIMEOUT_S = 60
RETRY_INTERVAL_S = 60
# MaDDash's names for the states that each grid words in its own way: ok, warning and critical.
LABEL_KEYS = tuple(STATUSES[state].name.lower() for state in State if state.conclusive)
OTHER_LABELS = {
    "notrun": "Idle, or not checked yet",
    "unknown": "No recent run, not measured or inconclusive",
}


class View(NamedTuple):
    metric: str
    title: str
    labels: tuple[str, str, str]  # in the order of LABEL_KEYS


def _figure(metric: str, what: str, show: Callable[[float], str]) -> View:
    limits = METRICS[metric]
    warning, critical = show(limits.warning), show(limits.critical)
    labels = (f"{what} up to {warning}", f"Over {warning}", f"Over {critical}")
    return View(metric, limits.title, labels)


VIEWS = (
    # The agent sorts grids by name, and this one belongs at the top.
    View(VERDICT, "Current verdict", ("Carries the mode", "Marginal", "Does not carry the mode")),
    View(
        "loss", METRICS["loss"].title, ("Loss up to loss-warn", "Over loss-warn", "Over loss-fail")
    ),
    _figure("wire-rate", "Short of the mode by", format_percent),
    _figure("reordering", "Reordered by", lambda places: f"{places:g} places"),
    _figure("jitter", "Delay varies by", lambda ms: format_duration(ms / 1000)),
)


class Link(NamedTuple):
    """A kind of page with a pair's history, and its query keys."""

    plugin: str
    default_url: str
    query: dict[str, str]  # key: sender, receiver, series or archive


SITE = Link(
    "vlbi-site",
    "http://127.0.0.1:8233/pair",
    {"sender": "sender", "receiver": "receiver", "series": "series"},
)
GRAFANA = Link(
    "vlbi-grafana",
    "/grafana/d/udpmon-pair",
    {"var-sender": "sender", "var-receiver": "receiver", "var-series": "series"},
)
GRAPHS = Link(
    "vlbi-graphs",
    "/perfsonar-graphs/",
    {"source": "sender", "dest": "receiver", "url": "archive", "reverseurl": "archive"},
)
LINKS = (SITE, GRAFANA, GRAPHS)


def link(mesh: Mesh) -> tuple[Link, str]:
    """The best page that this mesh has, and its address."""
    settings = mesh.settings
    if settings.site_url:
        return SITE, f"{settings.site_url}/pair"
    if archives.opensearch_url(settings) and (
        settings.grafana_url or "esmond" not in settings.archives
    ):
        return GRAFANA, pair_url(settings)
    return GRAPHS, GRAPHS.default_url


def check_interval_s(mesh: Mesh) -> int:
    return min(max(mesh.settings.period_s // 6, 60), 600)


class StockCheck(NamedTuple):
    """One of perfSONAR's own checks, for a companion task."""

    title: str
    plugin: str
    priority_group: str  # of the agent's default entry, which ours replaces
    command: str
    labels: tuple[str, str, str]
    visualization: str
    url: str


_PLUGINS = "/usr/lib64/nagios/plugins"
_GRAPHS = ("ps-graphs", "/perfsonar-graphs/?source={sender}&dest={receiver}&url=%maUrl")
STOCK_CHECKS = {
    "latency": StockCheck(
        "Loss",
        "ps-nagios-loss",
        "loss",
        f"{_PLUGINS}/check_loss.pl -w 0.001 -c 0.1",
        ("Loss up to 0.001 %", "Over 0.001 %", "Over 0.1 %"),
        *_GRAPHS,
    ),
    "trace": StockCheck(
        "Path count",
        "ps-nagios-traceroute",
        "trace",
        f"{_PLUGINS}/check_traceroute.pl -w :1 -c :2",
        ("One route", "Two routes", "More routes"),
        "ps-traceroute-viewer",
        "/perfsonar-traceroute-viewer/index.cgi?mahost=%maUrl&stime=yesterday&etime=now",
    ),
    "tcp": StockCheck(
        "Throughput",
        "ps-nagios-throughput",
        "throughput",
        f"{_PLUGINS}/check_throughput.pl -p tcp -w 1: -c .5:",
        ("At least 1 Gbit/s", "Under 1 Gbit/s", "Under 0.5 Gbit/s"),
        *_GRAPHS,
    ),
}


def stock_range_s(period_s: int | None) -> int:
    """How far back a stock check looks: three periods, and at least the stock 45 minutes."""
    return max(3 * (period_s or 0), 2700)
