"""Makes the runs of a preflight."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable, NamedTuple, Sequence

from udpmon.analysis import verdict
from udpmon.base.jsonio import Json, lookup
from udpmon.base.units import iso_duration
from udpmon.dispatch import Dispatcher
from udpmon.model.finding import Finding, note
from udpmon.model.modes import Mode
from udpmon.model.state import State
from udpmon.network.model import Path
from udpmon.preflight.model import Entry
from udpmon.procedures import diagnose
from udpmon.views import summary

# A slow mode's stream is made long enough to show the loss limit, up to this.
LONGEST_STREAM_S = 300


class Run(NamedTuple):
    result: Json

    @property
    def state(self) -> State:
        return State.named(self.result["verdict"]["state"])

    @property
    def codes(self) -> list[str]:
        return list(self.result["verdict"].get("codes", ()))

    @property
    def passed(self) -> bool:
        return self.state in (State.PASS, State.WARN)

    @property
    def failed(self) -> bool:
        """A circuit that is too small for the test today says nothing of the experiment's."""
        return self.state is State.FAIL and "misfit" not in self.codes

    @property
    def reasons(self) -> list[Finding]:
        """Without the advice to diagnose, which a preflight has followed already."""
        texts = summary.reasons(self.result)
        texts = texts[:-1] if self.codes[-1:] == ["advice-diagnose"] else texts
        return [note("as-the-run-says", text=text) for text in texts]


@dataclass(frozen=True)
class Tester:
    dispatcher: Dispatcher
    seconds: float  # of a stream
    keep: Callable[[Json], None]
    say: Callable[[str], None]

    def stream(self, modes: dict[Entry, Mode], log: list[Json]) -> Run:
        """These stations at once. A stream that a busy host has spoilt is sent once more."""
        first, *others = (mode.name for mode in modes.values())
        keys: Json = {"mode": first}
        if set(others) - {first}:
            keys["other-source-modes"] = others
        needed = verdict.needed_to_pass(self.dispatcher.spec(_paths(list(modes)), keys))
        slowest = min(mode.packet_rate for mode in modes.values())
        seconds = max(self.seconds, min(math.ceil(needed / slowest), LONGEST_STREAM_S))
        what = f"{len(modes)} streams" if others else first
        run = self._run(list(modes), keys, seconds, what, log)
        spoilt = run.state is State.INCONCLUSIVE and lookup(run.result, "packets.sent")
        if spoilt and "too-short" not in run.codes and not self.dispatcher.stop():
            return self._run(list(modes), keys, seconds, f"{what} again", log)
        return run

    def diagnose(self, entry: Entry, mode: Mode) -> Run:
        keys = {"measurement": "diagnose", "mode": mode.name}
        return self._run([entry], keys, diagnose.DEFAULT_SECONDS, "a diagnosis", entry.runs)

    def try_size(self, entry: Entry, mode: Mode) -> Run:
        keys = {"measurement": "latency", "packet-sizes": [mode.datagram_bytes]}
        return self._run([entry], keys, 1, f"packets of {mode.name}", entry.runs)

    def _run(
        self, entries: Sequence[Entry], keys: Json, seconds: float, what: str, log: list[Json]
    ) -> Run:
        who = "All together" if entries[1:] else entries[0].code
        self.say(f"{who}: {what}, for up to {seconds:g} s")
        spec = self.dispatcher.spec(_paths(entries), {**keys, "duration": iso_duration(seconds)})
        result = self.dispatcher.run(spec)
        self.keep(result)
        log.append(result)
        return Run(result)


def _paths(entries: Sequence[Entry]) -> list[Path]:
    return [entry.path for entry in entries if entry.path]
