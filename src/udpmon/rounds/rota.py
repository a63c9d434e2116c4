"""Which runs may start now, so that no host is in two and the busiest seldom waits."""

from __future__ import annotations

import math
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Callable, Iterable

from udpmon.model.spec import Spec
from udpmon.network.model import Cell

MOST_AT_ONCE = 64
POLL_SECONDS = 0.2


@dataclass(eq=False)
class Turn:
    """One run that is still to be made."""

    cell: Cell
    spec: Spec
    not_before: float = -math.inf  # on the monotonic clock
    repeated: bool = False
    obstacle: str | None = None  # why it can only be recorded as not measured

    @property
    def hosts(self) -> tuple[str, str]:
        return self.cell.path.sender.id, self.cell.path.receiver.id


class Rota:
    """It reads no clock. Its runs take about equally long, so it counts them to weigh a host."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self.waiting = list(turns)
        self._in_use: set[str] = set()

    def take(self, now: float) -> list[Turn]:
        """The turns to start. Their hosts are in use until they are released."""
        left = Counter(host for turn in self.waiting for host in turn.hosts)
        free = [t for t in self.waiting if t.not_before <= now and self._are_free(t.hosts)]
        # The host with the most still to do decides when the round ends, so it is served first.
        free.sort(key=lambda turn: sorted(-left[host] for host in turn.hosts))
        taken = []
        for turn in free:
            if self._are_free(turn.hosts) and len(self._in_use) < 2 * MOST_AT_ONCE:
                self._in_use.update(turn.hosts)
                self.waiting.remove(turn)
                taken.append(turn)
        return taken

    def release(self, turn: Turn) -> None:
        self._in_use.difference_update(turn.hosts)

    def _are_free(self, hosts: tuple[str, str]) -> bool:
        return self._in_use.isdisjoint(hosts)


def work_through(
    turns: Iterable[Turn], perform: Callable[[Turn], Turn | None], stop: Callable[[], bool]
) -> list[Turn]:
    """Performs the turns side by side, and returns those that `stop` left unstarted.

    `perform` may give a further turn, which then waits with the others.
    """
    rota = Rota(turns)
    running: dict[Future[Turn | None], Turn] = {}
    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        while running or (rota.waiting and not stop()):
            for turn in [] if stop() else rota.take(time.monotonic()):
                running[pool.submit(perform, turn)] = turn
            if not running:
                time.sleep(POLL_SECONDS)
            for done in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                rota.release(running.pop(done))
                rota.waiting += filter(None, [done.result()])
    return rota.waiting
