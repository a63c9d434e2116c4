"""The tasks of a mesh: one for each grid, and the companions beside them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterator, Tuple

from udpmon.network.model import Grid, Mesh, Path, Station

Pair = Tuple[Station, Station]

TCP_DURATION_S = 20
TCP_EVERY_PERIODS = 4
TRACE_PERIOD_S = 600


@dataclass(frozen=True)
class Task:
    id: str  # unique among meshes too, since one agent may read several templates
    kind: str  # udpmon, latency, trace or tcp
    title: str
    pairs: tuple[Pair, ...]
    period_s: int | None  # none: it runs all the time
    grid: Grid | None = None  # of a udpmon task

    @property
    def senders(self) -> list[Station]:
        return list({sender.id: sender for sender, _ in self.pairs}.values())

    @property
    def receivers(self) -> list[Station]:
        return list({receiver.id: receiver for _, receiver in self.pairs}.values())

    def untested(self) -> Iterator[tuple[Station, list[Station]]]:
        """Each sender with the receivers that it must leave out, if there are any."""
        tested = {(sender.id, receiver.id) for sender, receiver in self.pairs}
        receivers = self.receivers
        for sender in self.senders:
            left = [r for r in receivers if r is not sender and (sender.id, r.id) not in tested]
            if left:
                yield sender, left


def tasks(mesh: Mesh) -> list[Task]:
    found = [*(_udpmon(mesh, grid) for grid in mesh.grids), *_companions(mesh)]
    return [task for task in found if task.pairs]


def key(mesh: Mesh, name: str) -> str:
    """A key for pSConfig and MaDDash, which merge the keys of all their templates."""
    return f"{mesh.settings.id}_{re.sub('[^A-Za-z0-9_-]', '_', name)}"


def display(name: str) -> str:
    """A name that is safe for MaDDash, whose URLs break at a slash or a plus in a grid's name."""
    return " ".join(re.sub("[/+?#&;]", " ", name).split())


def archives_companions(mesh: Mesh) -> bool:
    """Whether the mesh has pScheduler and a stock archiver, which the stock tests need."""
    stock = not {"esmond", "logstash"}.isdisjoint(mesh.settings.archives)
    return stock and mesh.settings.via == "pscheduler"


def takes_tcp(path: Path) -> bool:
    """Whether a TCP test may run. The stock test knows no observations, and would flood one."""
    return path.permanent and not path.quiet


def _udpmon(mesh: Mesh, grid: Grid) -> Task:
    pairs = tuple((cell.path.sender, cell.path.receiver) for cell in grid.cells.values())
    period_s = mesh.settings.period_s
    return Task(key(mesh, grid.series), "udpmon", display(grid.series), pairs, period_s, grid)


def _companions(mesh: Mesh) -> Iterator[Task]:
    wanted = mesh.settings.companions if archives_companions(mesh) else ()
    forward = tuple((path.sender, path.receiver) for path in mesh.paths if path.permanent)
    covered = {(sender.id, receiver.id) for sender, receiver in forward}
    back = tuple((b, a) for a, b in forward if (b.id, a.id) not in covered)
    for kind, title, period_s in (("latency", "One-way", None), ("trace", "Route", TRACE_PERIOD_S)):
        if kind in wanted:
            yield Task(key(mesh, kind), kind, f"{title} to correlator", forward, period_s)
            yield Task(key(mesh, f"{kind}-back"), kind, f"{title} from correlator", back, period_s)
    if "tcp" in wanted:
        pairs = tuple((path.sender, path.receiver) for path in mesh.paths if takes_tcp(path))
        period_s = TCP_EVERY_PERIODS * mesh.settings.period_s
        yield Task(key(mesh, "tcp"), "tcp", "TCP to correlator", pairs, period_s)
