"""What a mesh asks of each host."""

from __future__ import annotations

from dataclasses import dataclass, field

from udpmon.model import plan
from udpmon.model.demand import Demand
from udpmon.network.model import Cell, Mesh, Station
from udpmon.perfsonar.mesh.tasks import TCP_DURATION_S, Task

# pScheduler's iperf3 tool reserves this much beyond the duration.
TCP_SETUP_S = 9


@dataclass
class Workload:
    station: Station
    cells: list[Cell] = field(default_factory=list)
    peers: dict[str, Station] = field(default_factory=dict)
    sends: bool = False
    exclusive_s: float = 0  # in one period, on average
    demands: set[Demand] = field(default_factory=set)

    @property
    def peak_wire_rate(self) -> float:
        return max(demand.wire_rate for demand in self.demands)


def of(mesh: Mesh, tasks: list[Task]) -> list[Workload]:
    loads = {station.id: Workload(station) for station in mesh.stations}
    # The tests of one series cost the same on every path, except for the bytes of a VLAN tag.
    costs: dict[object, tuple[float, list[Demand]]] = {}
    for cell in mesh.cells():
        kind = (cell.series, cell.spec.ip_version, cell.spec.reservation.vlan is None)
        if kind not in costs:
            costs[kind] = _cost(cell)
        slot_seconds, demands = costs[kind]
        ends = (cell.path.sender, cell.path.receiver)
        for participant, station in enumerate(ends):
            load, peer = loads[station.id], ends[1 - participant]
            load.cells.append(cell)
            load.peers[peer.id] = peer
            load.exclusive_s += slot_seconds
            load.demands.add(demands[participant])
        loads[cell.path.sender.id].sends = True
    for task in tasks:
        if task.kind == "tcp" and task.period_s:
            share = mesh.settings.period_s / task.period_s
            for station in (station for pair in task.pairs for station in pair):
                loads[station.id].exclusive_s += share * (TCP_DURATION_S + TCP_SETUP_S)
    return list(loads.values())


def _cost(cell: Cell) -> tuple[float, list[Demand]]:
    """The length of a test's slot, and what it asks of its sender and of its receiver."""
    # A name may resolve to either IP version, and IPv6 costs more on the wire.
    planned = plan.build(cell.spec, cell.spec.ip_version or 6)
    return planned.slot_seconds, [planned.demand(participant) for participant in (0, 1)]
