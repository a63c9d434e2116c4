"""One line of an acceptance: what was promised, what was measured, and what follows."""

from __future__ import annotations

from typing import NamedTuple

from udpmon.base.jsonio import Json, lookup
from udpmon.model.finding import Finding
from udpmon.model.state import State
from udpmon.views import states, summary


class Check(NamedTuple):
    name: str  # start, mtu, capacity, stream, overload or booking
    title: str
    promised: str
    measured: str
    finding: Finding  # It is idle if there was nothing to judge.
    result: Json | None = None  # of the run behind it

    @property
    def state(self) -> State:
        return self.finding.state


def state_of(result: Json) -> State:
    """A run that was kept from sending has shown nothing, so it is inconclusive here."""
    state = states.state_of(states.label(result))
    return State.INCONCLUSIVE if state is State.IDLE else state


def reasons(result: Json) -> str:
    return " ".join(summary.reasons(result))


def has_code(result: Json, *codes: str) -> bool:
    return any(code in codes for code in lookup(result, "verdict.codes") or ())
