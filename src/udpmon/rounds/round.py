"""One round: each path is tested in each mode, and then the new failures are diagnosed."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile
from typing import Callable, NamedTuple

from udpmon.analysis.merge import failure
from udpmon.archive import Archive, ArchiveError, Query
from udpmon.archive.runs import is_conclusive, start_unix
from udpmon.base.errors import warn
from udpmon.base.jsonio import Json, lookup
from udpmon.base.units import iso_duration
from udpmon.dispatch import Dispatcher
from udpmon.model import plan
from udpmon.model.finding import inconclusive
from udpmon.model.state import State
from udpmon.network.model import Cell, Mesh
from udpmon.rounds.circuits import awaits_circuit
from udpmon.rounds.rota import Turn, work_through
from udpmon.rounds.spool import Spool
from udpmon.run.served_run import BUSY
from udpmon.views.results import as_json

LONGEST_BUSY_WAIT_S = 60
# A failure that has lasted for more runs than this is diagnosed again.
RUNS_LOOKED_BACK = 1000


class Outcome(NamedTuple):
    cell: Cell
    result: Json

    @property
    def state(self) -> State:
        return _state(self.result)


class Round:
    def __init__(
        self, mesh: Mesh, dispatcher: Dispatcher, archive: Archive, show: Callable[[Outcome], None]
    ) -> None:
        """`show` is given each run, one at a time, once it has been offered to the archive."""
        self._mesh, self._dispatcher, self._archive, self._show = mesh, dispatcher, archive, show
        self._began = time.monotonic()
        self.spool = Spool(archive)
        self.outcomes: list[Outcome] = []

    def test(self, doubt: str | None = None) -> None:
        """`doubt` says why the circuits are not known. A path that has none is then not idle."""
        turns = [Turn(cell, cell.spec) for cell in self._mesh.cells()]
        for turn in turns:
            turn.obstacle = doubt if awaits_circuit(turn.cell, time.time()) else None
        self._work_through(turns, lambda: False)

    def diagnose(self, seconds: int) -> int:
        """Returns how many diagnoses had no room in the period. The next round makes those."""
        # Of a path's modes that fail, the slowest is the one to explain.
        cells = {id(cell.path): cell for cell in reversed(self._undiagnosed())}.values()
        turns = [self._diagnosis(cell, seconds) for cell in cells]
        # However full the period is, each host gets one.
        last_start = self._began + self._mesh.settings.period_s - seconds - plan.SETUP_SECONDS
        last_start = max(last_start, time.monotonic() + 1)
        return self._work_through(turns, lambda: time.monotonic() > last_start)

    def _diagnosis(self, cell: Cell, seconds: int) -> Turn:
        keys = {"measurement": "diagnose", "duration": iso_duration(seconds), "mode": cell.mode}
        path = replace(cell.path, reservation=cell.spec.reservation)  # the circuits for this mode
        return Turn(cell, self._dispatcher.spec([path], keys))

    def _work_through(self, turns: list[Turn], too_late: Callable[[], bool]) -> int:
        stop = self._dispatcher.stop
        kept: list[Future[None]] = []
        # The archive has a thread of its own, so that no host waits for it.
        with ThreadPoolExecutor(1) as keeper:

            def perform(turn: Turn) -> Turn | None:
                outcome = self._run(turn)
                if stop() and outcome.state is State.INCONCLUSIVE:
                    return None  # We cut it short, which says nothing of the path or its hosts.
                if BUSY in outcome.result.get("error", "") and not turn.repeated:
                    wait_s = min(plan.build(turn.cell.spec).slot_seconds, LONGEST_BUSY_WAIT_S)
                    return replace(turn, repeated=True, not_before=time.monotonic() + wait_s)
                self.spool.write(outcome.result)
                kept.append(keeper.submit(self._keep, outcome))
                return None

            kept.append(keeper.submit(self.spool.retry))
            left = work_through(turns, perform, lambda: bool(stop()) or too_late())
        for each in kept:
            each.result()
        self.spool.retry()
        return len(left)

    def _run(self, turn: Turn) -> Outcome:
        if turn.obstacle:
            cause = inconclusive("not-run", why=turn.obstacle.rstrip("."))
            return Outcome(turn.cell, as_json(failure(turn.spec, cause)))
        return Outcome(turn.cell, self._dispatcher.run(turn.spec))

    def _keep(self, outcome: Outcome) -> None:
        self.spool.store(outcome.result)
        self.outcomes.append(outcome)
        self._show(outcome)

    def _undiagnosed(self) -> list[Cell]:
        """The cells whose failure is worth a diagnosis, and has had none. Slow modes come first."""
        advised = {
            outcome.cell.key
            for outcome in self.outcomes
            if "advice-diagnose" in (lookup(outcome.result, "verdict.codes") or ())
        }
        try:
            cells = (cell for cell in self._mesh.cells() if cell.key in advised)
            return [cell for cell in cells if not self._is_diagnosed(cell)]
        except ArchiveError as error:
            warn(f"no failure is diagnosed, since it is not known which are new: {error}")
            return []

    def _is_diagnosed(self, cell: Cell) -> bool:
        """The archive is asked, so that what a killed round left undone is done by the next."""
        runs = filter(
            is_conclusive, self._archive.summaries(Query(*cell.key, limit=RUNS_LOOKED_BACK))
        )
        failures = list(takewhile(lambda run: _state(run) is State.FAIL, runs))
        if not failures:
            return False
        since = Query(*cell.key[:2], measurement="diagnose", since=start_unix(failures[-1]))
        made = (run for run in self._archive.summaries(since) if run["succeeded"])
        return any(_state(run) is not State.IDLE for run in made)


def _state(result: Json) -> State:
    return State.named(result["verdict"]["state"])
