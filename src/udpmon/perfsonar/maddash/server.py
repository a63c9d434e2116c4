"""A whole maddash.yaml, for a server that has no pSConfig agent."""

from __future__ import annotations

from typing import Iterator, NamedTuple
from urllib.parse import quote

from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.network.model import Mesh, Station
from udpmon.perfsonar.maddash import plugins, views
from udpmon.perfsonar.mesh import archives
from udpmon.perfsonar.mesh.tasks import Task, display, key
from udpmon.perfsonar.mesh.template import LABEL

_ENDS = {"sender": f"%row.map.{LABEL}", "receiver": f"%col.map.{LABEL}"}


class _Check(NamedTuple):
    title: str
    name: str
    description: str
    labels: tuple[str, str, str]
    command: str
    archive_url: str | None
    link: str


def build(mesh: Mesh, tasks: list[Task]) -> Json:
    groups, checks, grids = {}, {}, []
    for task in tasks:
        groups[f"{task.id}-row"] = [key(mesh, station.id) for station in task.senders]
        groups[f"{task.id}-col"] = [key(mesh, station.id) for station in task.receivers]
        untested = {key(mesh, s.id): [key(mesh, r.id) for r in rs] for s, rs in task.untested()}
        for check in _udpmon_checks(mesh, task) if task.grid else [_stock_check(mesh, task)]:
            check_id = f"{task.id}-{check.title.replace(' ', '-')}"
            checks[check_id] = _check(mesh, check)
            grids.append(_grid(mesh, task, check, check_id, untested))
    names = [{"name": grid["name"]} for grid in grids]
    return {
        "database": "/var/lib/maddash/",
        "serverHost": "localhost",
        "http": {"port": 8881},
        "groupMembers": [_member(mesh, station) for station in mesh.stations],
        "groups": groups,
        "checks": checks,
        "grids": grids,
        "dashboards": [{"name": display(mesh.settings.name), "grids": names}],
        "reports": [{"id": plugins.CHECK, "rule": plugins.report_rule()}],
    }


def _member(mesh: Mesh, station: Station) -> Json:
    addresses = {"address": station.host, LABEL: station.address}
    return {"id": key(mesh, station.id), "label": station.name, "map": {"default": addresses}}


def _udpmon_checks(mesh: Mesh, task: Task) -> Iterator[_Check]:
    series = task.grid.series if task.grid else ""
    values = {"archive": "%maUrl", **_ENDS, "series": series}
    options = " ".join(f"--{name} {value}" for name, value in values.items())
    command = f"{views.COMMAND} {options} --max-age {iso_duration(mesh.max_age_s)}"
    link, url = views.link(mesh)
    values["series"] = quote(series, safe="")
    query = "&".join(f"{name}={values[value]}" for name, value in link.query.items())
    for view in views.VIEWS:
        yield _Check(
            view.title,
            views.CHECK_NAME,
            views.CHECK_DESCRIPTION,
            view.labels,
            f"{command} --metric {view.metric}",
            archives.check_url(mesh.settings),
            f"{url}?{query}",
        )


def _stock_check(mesh: Mesh, task: Task) -> _Check:
    stock = views.STOCK_CHECKS[task.kind]
    options = "-u %maUrl -s {sender} -d {receiver}".format(**_ENDS)
    return _Check(
        stock.title,
        stock.title,
        f"{stock.title}, by perfSONAR's own check",
        stock.labels,
        f"{stock.command} {options} -r {views.stock_range_s(task.period_s)}",
        archives.esmond_url(mesh.settings),
        stock.url.format(**_ENDS),
    )


def _check(mesh: Mesh, check: _Check) -> Json:
    return {
        "type": "net.es.maddash.checks.PSNagiosCheck",
        "name": check.name,
        "description": check.description,
        "checkInterval": views.check_interval_s(mesh),
        "retryInterval": views.RETRY_INTERVAL_S,
        "retryAttempts": 1,
        "timeout": views.TIMEOUT_S,
        "params": {
            "command": check.command,
            "maUrl": {"default": check.archive_url},
            "graphUrl": check.link,
        },
    }


def _grid(mesh: Mesh, task: Task, check: _Check, check_id: str, untested: Json) -> Json:
    labels = dict(zip(views.LABEL_KEYS, check.labels))
    return {
        "name": f"{display(mesh.settings.name)} - {task.title} - {check.title}",
        "rows": f"{task.id}-row",
        "columns": f"{task.id}-col",
        "checks": [check_id],
        "rowOrder": "alphabetical",
        "colOrder": "alphabetical",
        "excludeSelf": 1,
        **({"excludeChecks": untested} if untested else {}),
        "columnAlgorithm": "all",
        "statusLabels": {**labels, **views.OTHER_LABELS},
        "report": plugins.CHECK,
    }
