"""The entries to merge into maddash-agent.json."""

from __future__ import annotations

from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.network.model import Mesh
from udpmon.perfsonar.maddash import plugins, views
from udpmon.perfsonar.mesh.tasks import Task, key


def build(mesh: Mesh, tasks: list[Task]) -> Json:
    ours = [task.id for task in tasks if task.grid]
    grids = {key(mesh, view.metric): _udpmon(mesh, view, ours) for view in views.VIEWS}
    return {"grids": {**grids, **{task.id: _stock(task) for task in tasks if not task.grid}}}


def _udpmon(mesh: Mesh, view: views.View, task_ids: list[str]) -> Json:
    link, url = views.link(mesh)
    return {
        "display-name": view.title,
        "selector": {"task-name": task_ids},
        "check": {
            "type": plugins.CHECK,
            "check-interval": iso_duration(views.check_interval_s(mesh)),
            "params": {**plugins.view_params(view), "max-age": iso_duration(mesh.max_age_s)},
        },
        "visualization": {"type": link.plugin, "base-url": url},
    }


def _stock(task: Task) -> Json:
    check = views.STOCK_CHECKS[task.kind]
    params = {"time-range": str(views.stock_range_s(task.period_s))}
    return {
        "display-name": check.title,
        "selector": {"task-name": [task.id]},
        "priority": {"group": check.priority_group, "level": 2},
        "check": {"type": check.plugin, "params": params},
        "visualization": {"type": check.visualization},
    }
