"""The targets, and the tables that set the samples against them."""

from __future__ import annotations

import math
import operator
import statistics
from typing import Dict, Iterable, Iterator, List, NamedTuple, Sequence, Tuple

from bench.contenders import OURS
from bench.measures import Sample

Rounds = Dict[str, List[float]]  # by contender
Figures = Dict[Tuple[str, str], Rounds]  # by measure and setting

TITLES = {
    "rate error": "Rate error, %",
    "gap error": "Median gap error, µs",
    "even gaps": "Gaps within 1 µs, %",
    "top rate": "Top rate under 0.1 % loss, Gbit/s",
    "flat out": "Delivered flat out, Gbit/s",
    "single rate": "Top rate under 0.1 % loss, one packet a deadline, Gbit/s",
    "single flat out": "Delivered flat out, one packet a deadline, Gbit/s",
    "receiver cpu": "Receiver CPU, % of a core",
    "sender cpu": "Sender CPU, % of a core",
    "counting": "Counting, million packets/s",
    "two sending": "Two workers sending, Gbit/s",
    "two counting": "Two workers counting, million packets/s",
    "stations": "Receiver CPU, % of a core for each Gbit/s",
    "disk": "Disk, Gbit/s",
    "cost": "CPU time of a packet, ns",
    "memory": "Engine memory, MiB",
    "memory growth": "Engine memory, ratio",
    "start-up": "A method's start-up, s",
    "overhead": "Time beyond the duration, s",
    "watched rate": "Watching: the stream, Gbit/s",
    "watch missed": "Watching: packets missed",
    "watch cpu": "Watching: CPU, % of a core",
    "capture rate": "Reading a capture, million packets/s",
    "watch memory": "Watching a day: memory, MiB",
    "watch memory growth": "Watching a day: memory, ratio",
}


class Target(NamedTuple):
    measure: str
    relation: str
    bound: float
    # With this, the bound is a ratio to the best of the contenders whose names begin so.
    rivals: str | None = None
    setting_ends: str | tuple[str, ...] = ""
    rivals_measure: str | None = None  # if the rivals are judged by another


TARGETS = (
    Target("rate error", "≤", 0.01),
    Target("gap error", "≤", 0.5, ""),
    Target("even gaps", "≥", 1, ""),
    Target("top rate", "≥", 1.3, "iperf3", ("8,040 B, off", "on")),
    Target("top rate", "≥", 1.1, "iperf3", "1,472 B, off"),
    Target("top rate", "≥", 1.1, "iperf3", "8,040 B, off", "flat out"),
    Target("top rate", "≥", 1.0, "iperf3", "1,472 B, off", "flat out"),
    Target("single rate", "≥", 1.3, "UDPmon"),
    Target("receiver cpu", "≤", 0.5, "iperf3"),
    Target("sender cpu", "≤", 20),
    Target("counting", "≥", 100),
    Target("two sending", "≥", 1.7, "one worker"),
    Target("two counting", "≥", 1.7, "one worker"),
    Target("stations", "≤", 1.3, "one station"),
    Target("disk", "≥", 0.9, "fio"),
    Target("memory", "≤", 32),
    Target("memory growth", "≤", 1.05),
    Target("start-up", "≤", 0.2),
    Target("overhead", "≤", 1),
    Target("watched rate", "≥", 10),
    Target("watch missed", "≤", 0),
    Target("watch cpu", "≤", 50),
    Target("capture rate", "≥", 3),
    Target("watch memory growth", "≤", 1.05),
)


def collect(samples: Iterable[Sample]) -> Figures:
    figures: Figures = {}
    for measure, setting, contender, value in samples:
        figures.setdefault((measure, setting), {}).setdefault(contender, []).append(value)
    order = list(TITLES)
    return dict(sorted(figures.items(), key=lambda item: order.index(item[0][0])))


def _number(value: float) -> str:
    return f"{value:.4f}" if value < 0.01 else f"{value:.3g}" if value < 100 else f"{value:.0f}"


def _spread(values: Sequence[float]) -> str:
    median = _number(statistics.median(values))
    return f"{median} ({_number(min(values))}-{_number(max(values))})" if values[1:] else median


def _judge(target: Target, ours: list[float], rounds: Rounds) -> list[str]:
    """The cells from the rival to the outcome. Ratios are taken round by round."""
    best, meets = (min, operator.le) if target.relation == "≤" else (max, operator.ge)
    bound = f"{target.relation} {target.bound}"
    judged, cells = ours, ["", "", bound]
    if target.rivals is not None:
        rivals = [name for name in rounds if name != OURS and name.startswith(target.rivals)]
        if not rivals:
            return [f"no {target.rivals or 'peer'}", "", f"ratio {bound}", "not run"]
        rival = best(rivals, key=lambda name: statistics.median(rounds[name]))
        judged = [our / its if its else math.inf for our, its in zip(ours, rounds[rival])]
        name = ", ".join(filter(None, (rival, target.rivals_measure)))
        cells = [f"{name}: {_spread(rounds[rival])}", _spread(judged), f"ratio {bound}"]
    return [*cells, "met" if meets(statistics.median(judged), target.bound) else "MISSED"]


def against_targets(figures: Figures) -> Iterator[list[str]]:
    yield ["Measure", "Setting", OURS, "Rival", "Ratio", "Target", "Outcome"]
    for target in TARGETS:
        for (measure, setting), rounds in figures.items():
            if measure == target.measure and setting.endswith(target.setting_ends):
                cells = _judge(
                    target, rounds[OURS], figures[target.rivals_measure or measure, setting]
                )
                yield [TITLES[measure], setting, _spread(rounds[OURS]), *cells]


def of_all(figures: Figures) -> Iterator[list[str]]:
    yield ["Measure", "Setting", "Contender", "Median (range)"]
    judged = {target.measure for target in TARGETS}
    for (measure, setting), rounds in figures.items():
        for name, values in rounds.items():
            if len(rounds) > 1 or measure not in judged:
                yield [TITLES[measure], setting, name, _spread(values)]


def markdown(rows: Iterable[list[str]]) -> str:
    head, *body = rows
    widths = [max(map(len, column)) for column in zip(head, *body)]
    lines = [head, ["-" * width for width in widths], *body]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
