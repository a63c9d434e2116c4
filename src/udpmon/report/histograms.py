"""Plots of a run's histograms. Counts are on a log scale: the rare case is the one that hurts."""

from __future__ import annotations

from matplotlib.axes import Axes

from udpmon.jsonio import Json
from udpmon.present.phrases import items, lookup
from udpmon.report.canvas import BLUE, INK, RED, logarithmic

_FLOOR = 0.6  # so that a bin holding 1 has a bar
_WIDEST_LINEAR_RANGE = 30  # the last bin's end over the fullest bin's
_MOST_BARS_COUNTED = 20


def gaps(axes: Axes, result: Json) -> None:
    _bars(axes, result["gaps"]["histogram"], BLUE)
    axes.set(xlabel="Time between arrivals (µs)", ylabel="Packets")
    _mark(axes, lookup(result, "offered.spacing-us"), "Spacing sent", "--")


def delay(axes: Axes, result: Json) -> None:
    variation = result["delay-variation"]
    _bars(axes, variation["histogram"], BLUE)
    axes.set(xlabel="Delay above the minimum (µs)", ylabel="Packets")
    _mark(axes, variation.get("median-us"), "Median", "--")
    _mark(axes, variation.get("p999-us"), "99.9 %", ":")


def loss_runs(axes: Axes, result: Json) -> None:
    _whole_numbers(axes, result["loss-pattern"]["histogram"], RED)
    axes.set(xlabel="Packets lost in a row", ylabel="Runs")


def reordering(axes: Axes, result: Json) -> None:
    _whole_numbers(axes, result["reordering"]["histogram"], BLUE)
    axes.set(xlabel="Extent (packets)", ylabel="Reordered packets")


def round_trips(axes: Axes, result: Json) -> None:
    smallest = min(timed_sizes(result), key=lambda size: size["packet-size"])
    _bars(axes, smallest["histogram"], BLUE)
    axes.set(xlabel=f"Round trip of {smallest['packet-size']:,} bytes (µs)", ylabel="Requests")
    _mark(axes, smallest.get("median-us"), "Median", "--")
    _mark(axes, smallest.get("p99-us"), "99 %", ":")


def timed_sizes(result: Json) -> list[Json]:
    return [size for size in items(result, "latency") if any(lookup(size, "histogram.count") or ())]


def _bars(axes: Axes, histogram: Json, colour: str) -> None:
    bins = list(zip(histogram["low"], histogram["high"], histogram["count"]))
    fullest = max(bins, key=lambda each: each[2])
    # A few long waits would squeeze everything else into the first pixel.
    stretched = bins[0][1] > 0 and bins[-1][1] > _WIDEST_LINEAR_RANGE * fullest[1]
    left = bins[0][1] / 2 if stretched and bins[0][0] <= 0 else bins[0][0]
    edges = [max(edge, left) for low, high, _ in bins for edge in (low, low, high, high)]
    heights = [height for _, _, count in bins for height in (_FLOOR, count, count, _FLOOR)]
    axes.fill_between(edges, heights, _FLOOR, color=colour, linewidth=0.7)
    if stretched:
        logarithmic(axes, "x")
    _count_axis(axes, fullest[2])


def _whole_numbers(axes: Axes, histogram: Json, colour: str) -> None:
    """A labelled bar for each bin, since runs and extents are counted in whole packets."""
    counts = histogram["count"]
    if len(counts) > _MOST_BARS_COUNTED:
        _bars(axes, histogram, colour)
        return
    names = [
        f"{low:,.0f}" if high - low <= 1 else f"{low:,.0f}-{high - 1:,.0f}"
        for low, high in zip(histogram["low"], histogram["high"])
    ]
    places = range(len(counts))
    axes.bar(places, [count - _FLOOR for count in counts], 0.7, _FLOOR, color=colour)
    axes.set_xticks(places)
    crowded = len(names) * max(map(len, names)) > 45
    axes.set_xticklabels(names, rotation=45 if crowded else 0, ha="right" if crowded else "center")
    axes.set_xlim(-0.7, max(len(counts), 5) - 0.3)
    axes.grid(False, axis="x")
    _count_axis(axes, max(counts))


def _count_axis(axes: Axes, highest: int) -> None:
    axes.set_ylim(_FLOOR, max(highest * 2, 10))
    logarithmic(axes, "y")


def _mark(axes: Axes, value: float | None, label: str, style: str) -> None:
    if value:
        axes.axvline(value, color=INK, linestyle=style, linewidth=1, label=label, zorder=0.9)
