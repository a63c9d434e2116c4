"""The pSConfig template."""

from __future__ import annotations

from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.network import specs
from udpmon.network.model import Cell, Grid, Mesh, Station
from udpmon.perfsonar.mesh import archives
from udpmon.perfsonar.mesh.tasks import TCP_DURATION_S, Task, display, key

LABEL = "data"

_SOURCE = {"source": "{% address[0] %}", "source-node": "{% pscheduler_address[0] %}"}
_ENDS = {**_SOURCE, "dest": "{% address[1] %}", "dest-node": "{% pscheduler_address[1] %}"}
_COMPANIONS: dict[str, tuple[str, Json]] = {
    "latency": ("latencybg", {**_ENDS, "packet-interval": 0.1, "packet-count": 600}),
    "trace": ("trace", {**_SOURCE, "dest": _ENDS["dest"]}),
    "tcp": ("throughput", {**_ENDS, "duration": iso_duration(TCP_DURATION_S)}),
}
_SENDER = ".addresses[0]._meta"
_PATH = _SENDER + ".paths[.addresses[1].address]"


def build(mesh: Mesh, tasks: list[Task]) -> Json:
    restricted: dict[str, Json] = {station.id: {} for station in mesh.stations}
    for path in mesh.paths:
        restrictions = specs.restrictions(path)
        if restrictions:
            restricted[path.sender.id][path.receiver.address] = restrictions
    for cell in filter(_has_own_circuits, mesh.cells()):
        of_path = restricted[cell.path.sender.id][cell.path.receiver.address]
        of_path.setdefault("modes", {})[cell.mode] = {"reservation": cell.spec.raw["reservation"]}
    stores = {task.id: _archives(mesh, task) for task in tasks}
    periods = sorted({task.period_s for task in tasks if task.period_s})
    return {
        "_meta": {"display-name": display(mesh.settings.name)},
        "addresses": {key(mesh, s.id): _address(s, restricted[s.id]) for s in mesh.stations},
        "groups": {task.id: _group(mesh, task) for task in tasks},
        "tests": {task.id: _test(mesh, task) for task in tasks},
        "archives": {name: one for found in stores.values() for name, one in found.items()},
        "schedules": {_schedule_name(period_s): _schedule(period_s) for period_s in periods},
        "tasks": {task.id: _task(mesh, task, list(stores[task.id])) for task in tasks},
    }


def task_name(mesh: Mesh, task: Task) -> str:
    """What Grafana's agent finds a task's runs by."""
    return f"{mesh.settings.name}: {task.title}"


def _address(station: Station, paths: Json) -> Json:
    # A label inherits neither the pScheduler address nor _meta, so both go inside it.
    label: Json = {"address": station.address, "pscheduler-address": station.node}
    variables = {name: value for name, value in (("code", station.code), ("paths", paths)) if value}
    return {
        "address": station.host,
        "labels": {LABEL: {**label, **({"_meta": variables} if variables else {})}},
        "_meta": {"display-name": station.name},
    }


def _group(mesh: Mesh, task: Task) -> Json:
    def selector(station: Station) -> Json:
        return {"name": key(mesh, station.id)}

    excludes = [
        {"local-address": selector(sender), "target-addresses": list(map(selector, receivers))}
        for sender, receivers in task.untested()
    ]
    return {
        "type": "disjoint",
        "unidirectional": True,
        # With the label on each selector instead, MaDDash would show the management path.
        "default-address-label": LABEL,
        "a-addresses": list(map(selector, task.senders)),
        "b-addresses": list(map(selector, task.receivers)),
        **({"excludes": excludes} if excludes else {}),
    }


def _test(mesh: Mesh, task: Task) -> Json:
    if task.grid:
        spec = {**_ENDS, **specs.common(mesh.settings, task.grid.mode), **_variables(task.grid)}
        return {"type": "udpmon", "spec": spec}
    test_type, spec = _COMPANIONS[task.kind]
    options = mesh.settings.options
    family = {"ip-version": options["ip-version"]} if "ip-version" in options else {}
    return {"type": test_type, "spec": {**spec, **family}}


def _variables(grid: Grid) -> Json:
    """The keys that differ between paths. Where a path has none, they expand to nothing."""
    found: Json = {}
    own = any(map(_has_own_circuits, grid.cells.values()))
    booked = f'({_PATH}.modes["{grid.mode}"] // {_PATH})' if own else _PATH
    for cell in grid.cells.values():
        raw = cell.spec.raw
        if "station" in raw:
            found["station"] = _jq(f"{_SENDER}.code")
        if "quiet" in raw:
            found["quiet"] = _jq(f"{_PATH}.quiet")
        for field in raw.get("reservation", ()):
            found.setdefault("reservation", {})[field] = _jq(f"{booked}.reservation.{field}")
    return found


def _has_own_circuits(cell: Cell) -> bool:
    """A provider's circuit may carry some of a path's modes and not others."""
    return cell.spec.reservation != cell.path.reservation


def _jq(query: str) -> str:
    return f'{{% jq {query} // "" %}}'


def _archives(mesh: Mesh, task: Task) -> dict[str, Json]:
    found = (archives.of_udpmon if task.grid else archives.of_companions)(mesh.settings)
    for name, archive in found.items():
        hints = archives.hints(mesh.settings, name)
        found[name] = {**archive, "_meta": hints} if hints else archive
    return found


def _schedule_name(period_s: int) -> str:
    return f"every-{period_s}s"


def _schedule(period_s: int) -> Json:
    # A whole period of slip lets a busy correlator use all of it. Runs are then at most two
    # periods apart, so a cell that waits for three does not go stale by chance.
    return {"repeat": iso_duration(period_s), "slip": iso_duration(period_s), "sliprand": True}


def _task(mesh: Mesh, task: Task, archive_names: list[str]) -> Json:
    series = {"udpmon-series": task.grid.series} if task.grid else {}
    return {
        "group": task.id,
        "test": task.id,
        **({"schedule": _schedule_name(task.period_s)} if task.period_s else {}),
        "archives": archive_names,
        "reference": {
            "display-task-name": task_name(mesh, task),
            "display-task-group": [mesh.settings.name],
        },
        "_meta": {"display-name": task.title, **series},
    }
