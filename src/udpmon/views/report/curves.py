"""Plots over the steps of a sweep or ramp, the sizes of a latency test, and several paths."""

from __future__ import annotations

from typing import Callable

from matplotlib.axes import Axes

from udpmon.base.formatting import format_count, format_number, format_percent
from udpmon.base.jsonio import Json, lookup
from udpmon.views import names, states
from udpmon.views.phrases import items
from udpmon.views.report.canvas import BLUE, GREY, INK, RED, curve, literal, logarithmic


def sweep_rate(axes: Axes, result: Json) -> None:
    _by_size(axes, result, lambda step: _mbit(step.get("wire-rate")))
    axes.set_ylabel("Received on the wire (Mbit/s)")
    top = axes.get_ylim()[1]
    label: str | None = "Ideal"
    for steps in sweep_curves(result).values():
        # The offered rate falls as 1 / spacing, so any one step fixes the whole curve.
        first, last = steps[0]["offered"], steps[-1]["offered"]
        if "wire-rate" in first:
            span = last["spacing-us"] / first["spacing-us"]
            factors = [span ** (point / 60) for point in range(61)]
            axes.plot(
                [first["spacing-us"] * factor for factor in factors],
                [first["wire-rate"] / 1e6 / factor for factor in factors],
                color=GREY,
                linestyle="--",
                linewidth=0.9,
                zorder=1,
                label=label,
            )
            label = None
    axes.set_ylim(0, top * 1.2)


def sweep_loss(axes: Axes, result: Json) -> None:
    _by_size(axes, result, lambda step: _percent(lookup(step, "packets.loss")))
    lossy = any(lookup(step, "packets.lost") for step in items(result, "steps"))
    axes.set(ylabel="Packets lost (%)", ylim=(0, None if lossy else 1))


def sweep_cpu(axes: Axes, result: Json) -> None:
    _by_size(axes, result, lambda step: _percent(step.get("receiver-cpu-load")))
    axes.set(ylabel="Receiver's CPU (% of a core)", ylim=(0, None))


def sweep_curves(result: Json) -> dict[int, list[Json]]:
    """The steps of each packet size, by rising spacing."""
    curves: dict[int, list[Json]] = {}
    for step in items(result, "steps"):
        if lookup(step, "offered.spacing-us") and lookup(step, "offered.packet-size"):
            curves.setdefault(step["offered"]["packet-size"], []).append(step)
    return {
        size: sorted(curves[size], key=lambda step: step["offered"]["spacing-us"])
        for size in sorted(curves)
    }


def ramp(axes: Axes, result: Json) -> None:
    steps = list(enumerate(items(result, "steps"), 1))
    for state, look in states.LOOKS.items():
        alike = [(n, step) for n, step in steps if states.state_of(states.label(step)) is state]
        if alike:
            axes.bar(
                [n for n, _ in alike],
                [step.get("wire-rate", 0) / 1e6 for _, step in alike],
                0.7,
                color=look.plot_colour,
                hatch=look.hatch,
                edgecolor="white",
                label=state.word.title(),
            )
    offered = [_mbit(lookup(step, "offered.wire-rate")) for _, step in steps]
    places = [n for n, _ in steps]
    axes.plot(places, offered, "_", color=INK, markersize=14, markeredgewidth=1.6, label="Offered")
    axes.set_xticks(places[:: 1 + len(places) // 20])
    axes.grid(False, axis="x")
    axes.set(xlabel="Step", ylabel="Wire rate (Mbit/s)")


def latency(axes: Axes, result: Json) -> None:
    sizes = sorted(answered_sizes(result), key=lambda size: size["packet-size"])
    lengths = [size["packet-size"] for size in sizes]
    for index, (key, label) in enumerate((("min-us", "Minimum"), ("median-us", "Median"))):
        times = [size.get(key, float("nan")) for size in sizes]
        axes.plot(lengths, times, linestyle="none", label=label, **curve(index))
    slope, intercept = (result["latency"].get(k) for k in ("slope-ns-per-byte", "intercept-us"))
    if slope is not None and intercept is not None:
        ends = [0, lengths[-1]]
        axes.plot(
            ends,
            [intercept + slope * length / 1000 for length in ends],
            color=BLUE,
            linewidth=1,
            label=f"Fit: {format_number(slope)} ns/byte",
        )
    axes.set(xlabel="Request (bytes)", ylabel="Round trip (µs)", xlim=(0, None))


def answered_sizes(result: Json) -> list[Json]:
    return [size for size in items(result, "latency") if "min-us" in size]


def paths(axes: Axes, result: Json) -> None:
    parts = items(result, "paths")
    losses = [lookup(part, "packets.loss") for part in parts]
    places = range(len(parts))
    axes.barh(places, [100 * (loss or 0) for loss in losses], 0.6, color=RED)
    for place, loss in zip(places, losses):
        text = states.NOT_MEASURED if loss is None else format_percent(loss)
        axes.text(100 * (loss or 0), place, f"\N{NO-BREAK SPACE}{text}", va="center")
    axes.set_yticks(places)
    axes.set_yticklabels([literal(names.end(part, "sender")[:28]) for part in parts])
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    worst = max(loss or 0 for loss in losses)
    axes.set(xlabel="Packets lost (%)", xlim=(0, 125 * worst or 1))


def _by_size(axes: Axes, result: Json, read: Callable[[Json], float]) -> None:
    for index, (size, steps) in enumerate(sweep_curves(result).items()):
        spacings = [step["offered"]["spacing-us"] for step in steps]
        values = [read(step) for step in steps]
        axes.plot(
            spacings,
            values,
            label=f"{format_count(size)} B",
            clip_on=False,
            zorder=3,
            **curve(index),
        )
    axes.set_xlabel("Spacing (µs)")
    logarithmic(axes, "x")


def _mbit(bits_per_s: float | None) -> float:
    return float("nan") if bits_per_s is None else bits_per_s / 1e6


def _percent(ratio: float | None) -> float:
    return float("nan") if ratio is None else ratio * 100
