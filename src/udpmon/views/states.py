"""How each state is named and drawn. The states and their order are in model/state.py."""

from __future__ import annotations

from typing import NamedTuple

from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State

# A run that could not be made has the state inconclusive, but is shown under this name.
NOT_MEASURED = "not measured"


class Look(NamedTuple):
    """Colour is never the only signal, so each state also has a sign, a hatching and a height."""

    tone: str  # The class in the style sheets.
    sign: str
    plot_colour: str
    hatch: str
    height: int  # Of a mark in the site's chart, in per cent. A worse state is taller.


LOOKS = {
    State.IDLE: Look("idle", "\N{EN DASH}", "#7fa6d6", "--", 10),
    State.PASS: Look("pass", "\N{CHECK MARK}", "#3d9a5f", "", 28),
    State.WARN: Look("warn", "!", "#e9b13c", "..", 50),
    State.INCONCLUSIVE: Look("unknown", "?", "#aab3c0", "//", 72),
    State.FAIL: Look("fail", "\N{MULTIPLICATION X}", "#d4574e", "xx", 100),
}

# Every name that `label` gives, the worst first.
LABELS = tuple(
    name
    for state in sorted(State, reverse=True)
    for name in ((NOT_MEASURED, state.word) if state is State.INCONCLUSIVE else (state.word,))
)


def label(result: Json) -> str:
    """The verdict's state as a word, or "not measured" for a run or path that could not be made."""
    if result.get("succeeded") is False or "error" in result:
        return NOT_MEASURED
    return str(lookup(result, "verdict.state") or NOT_MEASURED)


def state_of(name: str) -> State:
    """The state behind a label. Any other word, such as "stale", counts as inconclusive."""
    return next((state for state in State if state.word == name), State.INCONCLUSIVE)


def look(name: str) -> Look:
    return LOOKS[state_of(name)]
