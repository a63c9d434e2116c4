"""One direction of a pair over time, as the marks of a chart.

However long the period, runs fall into a fixed number of slots. A slot shows its worst run
and leads to it, so that one bad hour stays visible in a year. Places are percentages of
the chart, which lets it stretch while its text keeps its size.
"""

from __future__ import annotations

import math
import time
from collections import Counter
from typing import Iterable, NamedTuple, Sequence

from udpmon.archive.runs import start_unix
from udpmon.base.formatting import format_between, format_number
from udpmon.base.jsonio import Json
from udpmon.model.state import State
from udpmon.views import figures, states
from udpmon.views.sentences import sentence
from udpmon.why import routes
from udpmon.why.differences import moved
from udpmon.why.runs import Run

SLOTS = 90

_TICK_STEPS_S = (
    *(10, 30, 60, 120, 300, 900, 1800),
    *(hours * 3600 for hours in (1, 2, 3, 6, 12)),
    *(days * 86400 for days in (1, 2, 7, 14, 30, 61, 91, 183, 365, 1826, 3652, 18262)),
)
_MOST_TICKS = 7.5
_NO_LOSS_Y = 100.0
_LEAST_LOSS_Y = 80.0


class Tick(NamedTuple):
    place: float
    label: str


class Slot(NamedTuple):
    x: float  # of its left edge
    runs: int
    starts: tuple[float, float]  # of the first and the last of them
    state: str  # of the worst run
    run: Json  # the worst run; of equals, that with most loss, then the newest
    rate_y: tuple[float, float] | None  # of the lowest and the highest wire rate
    loss_y: float | None  # of the highest loss


class Chart(NamedTuple):
    slots: list[Slot]
    width: float  # of a slot
    times: list[Tick]
    rates: list[Tick]
    losses: list[Tick]
    tally: list[tuple[str, int]]  # runs in each state


class Reroute(NamedTuple):
    x: float  # of the middle of its slot
    run: Json  # the first on the new route
    when: str
    what: str


class Reroutes(NamedTuple):
    found: list[Reroute]  # newest first
    varies: bool  # whether the route also varies from run to run


def reroutes(runs: Sequence[Json], since: float, until: float) -> Reroutes:
    """The changes of route among the summaries of a chart."""
    changes = routes.changes([Run.of(run) for run in runs if "route" in run])
    found = [
        Reroute(
            100 * (_slot(change.run.start, since, until) + 0.5) / SLOTS,
            change.run.summary,
            format_between(change.previous.start, change.run.start),
            sentence(moved(change.detour)),
        )
        for change in changes.found
    ]
    return Reroutes(found, changes.varies)


def _slot(moment: float, since: float, until: float) -> int:
    return min(max(int((moment - since) / (until - since) * SLOTS), 0), SLOTS - 1)


def chart(runs: Sequence[Json], since: float, until: float) -> Chart:
    """The chart of summaries, given newest first, between two Unix times."""
    runs = [figures.at_a_glance(run) for run in runs]
    groups: dict[int, list[Json]] = {}
    for run in runs:
        groups.setdefault(_slot(start_unix(run), since, until), []).append(run)
    top_rate = _round_up(max(_rates(runs), default=0))
    least_loss = min(filter(None, _losses(runs)), default=1)
    decades = max(4, 2 * math.ceil(-math.log10(least_loss) / 2))

    def rate_y(rate: float) -> float:
        return 100 - 100 * rate / top_rate

    def loss_y(loss: float) -> float:
        return -math.log10(loss) / decades * _LEAST_LOSS_Y if loss > 0 else _NO_LOSS_Y

    slots = []
    for index, group in sorted(groups.items()):
        worst, rates, losses = min(group, key=_worst_first), _rates(group), _losses(group)
        slots.append(
            Slot(
                100 * index / SLOTS,
                len(group),
                (start_unix(group[-1]), start_unix(group[0])),
                _state(worst),
                worst,
                (rate_y(min(rates)), rate_y(max(rates))) if rates else None,
                loss_y(max(losses)) if losses else None,
            )
        )
    tally = Counter(map(_state, runs))
    return Chart(
        slots,
        100 / SLOTS,
        _time_ticks(since, until),
        [Tick(rate_y(rate), format_number(rate / 1e6)) for rate in (0, top_rate / 2, top_rate)],
        [
            Tick(_NO_LOSS_Y, "none"),
            *(Tick(loss_y(10**-n), _decade(n)) for n in (0, decades // 2, decades)),
        ],
        [(label, tally[label]) for label in states.LABELS if tally[label]],
    )


def _state(run: Json) -> str:
    state = states.label(run)
    if state == State.PASS.word and run.get("partial"):
        return State.INCONCLUSIVE.word  # As in the grid, a run that was cut short is not green.
    return state if state in states.LABELS else states.NOT_MEASURED


def _worst_first(run: Json) -> tuple[int, float]:
    return states.LABELS.index(_state(run)), -run.get("packets", {}).get("loss", 0)


def _rates(runs: Iterable[Json]) -> list[float]:
    return [run["wire-rate"] for run in runs if "wire-rate" in run]


def _losses(runs: Iterable[Json]) -> list[float]:
    return [run["packets"]["loss"] for run in runs if "loss" in run.get("packets", ())]


def _round_up(rate: float) -> float:
    if rate <= 0:
        return 1e6
    unit = 10.0 ** math.floor(math.log10(rate))
    return next(unit * step for step in (1.2, 1.6, 2.4, 3, 4, 5, 6, 8, 12) if unit * step > rate)


def _decade(power: int) -> str:
    """The label of a loss of 10 to the minus this power, in per cent."""
    return format_number(10.0 ** (2 - power)) if power <= 6 else f"1e-{power - 2}"


def _time_ticks(since: float, until: float) -> list[Tick]:
    length = until - since
    step = next((s for s in _TICK_STEPS_S if length / s <= _MOST_TICKS), _TICK_STEPS_S[-1])
    if step < 86400:
        layout = "%H:%M:%S" if step < 60 else "%H:%M"
    else:
        layout = "%d %b" if length < 300 * 86400 else "%Y-%m-%d"
    ticks = (
        Tick(100 * (moment - since) / length, time.strftime(layout, time.gmtime(moment)))
        for moment in range(math.ceil(since / step) * step, math.ceil(until), step)
    )
    return [tick for tick in ticks if 2 <= tick.place <= 93]
