"""The entries to merge into grafana-agent.json."""

from __future__ import annotations

from urllib.parse import quote

from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.network.model import Grid, Mesh
from udpmon.perfsonar.grafana import common
from udpmon.perfsonar.mesh.tasks import Task
from udpmon.views.states import NOT_MEASURED

_STOCK_PAIR_TEMPLATE = "/usr/lib/perfsonar/psconfig/templates/endpoints.json.j2"
# For each companion: the field, its statistic, the column that results, a title and a unit.
_FIGURES = {
    "latency": ("result.packets.loss", "max", "Max", "Loss", "percentunit"),
    "trace": ("result.hop.count", "cardinality", "Unique Count", "Route lengths seen", "none"),
    "tcp": ("result.throughput", "min", "Min", "Lowest throughput", "bps"),
}
_STEPS: dict[str, tuple[tuple[str, float | None], ...]] = {
    "latency": ((common.GREY, None), ("yellow", 1e-4), ("red", 1e-3)),
    "trace": ((common.GREY, None), ("yellow", 2), ("red", 3)),
    "tcp": (("red", None), ("yellow", 5e8), (common.GREY, 1e9)),
}


def build(mesh: Mesh, tasks: list[Task]) -> Json:
    # The stock displays of the companions list management addresses as rows, so they stay
    # empty for a station with a circuit.
    circuits = any(station.circuit_address for station in mesh.stations)
    displays = {
        task.id: {**_display(task), **(_worst(mesh, task.grid) if task.grid else _stock(task))}
        for task in tasks
        if task.grid or circuits
    }
    return {"displays": displays}


def _display(task: Task) -> Json:
    return {
        "task_selector": {"names": [task.id]},
        "datasource_selector": "auto",
        "static_fields": False,
        "row_field": common.SENDER,
        "col_field": common.RECEIVER,
    }


def _worst(mesh: Mesh, grid: Grid) -> Json:
    """A display of each path's worst verdict in the dashboard's range.

    The agent can only aggregate over that range, which cannot tell a fresh pass from yesterday's.
    So the panel marks trouble and is never green.
    """
    trouble = [(common.COLOURS[state], state.value) for state in State if state > State.PASS]
    codes = ", ".join(
        f"{state.value} {NOT_MEASURED if state is State.INCONCLUSIVE else state.word}"
        for state in State
    )
    return {
        "stat_field": common.CODE,
        "stat_type": "max",
        "value_field": "Max",
        "value_text": f"Worst in range ({codes})",
        "unit": "none",
        "matrix_url": f"{common.pair_url(mesh.settings)}?var-series={quote(grid.series, safe='')}",
        "matrix_url_var1": "sender",
        "matrix_url_var2": "receiver",
        "thresholds": [{"color": c, "value": v} for c, v in ((common.GREY, None), *trouble)],
    }


def _stock(task: Task) -> Json:
    names = ("stat_field", "stat_type", "value_field", "value_text", "unit")
    return {
        **dict(zip(names, _FIGURES[task.kind])),
        "matrix_url_template": _STOCK_PAIR_TEMPLATE,
        "matrix_url_var1": "source",
        "matrix_url_var2": "dest",
        "thresholds": [{"color": colour, "value": value} for colour, value in _STEPS[task.kind]],
    }
