"""Plots of a stream against time."""

from __future__ import annotations

from typing import Callable

from matplotlib.axes import Axes

from udpmon.base.jsonio import Json, lookup
from udpmon.views.phrases import items
from udpmon.views.report.canvas import BLUE, GREY, RED


def rate(axes: Axes, result: Json) -> None:
    label = "Received on all paths" if "paths" in result else "Received"
    top = _steps(axes, result, lambda each: each["throughput"] / 1e6, BLUE, label)
    offered = lookup(result, "offered.throughput")
    if offered and "bursts" not in result:  # between bursts nothing is offered
        axes.axhline(offered / 1e6, color=GREY, linestyle="--", linewidth=1, label="Offered")
        top = max(top, offered / 1e6)
    axes.set(ylabel="UDP payload (Mbit/s)", ylim=(0, top * 1.12 or 1))
    _outages(axes, result)


def loss(axes: Axes, result: Json) -> None:
    def percent(each: Json) -> float | None:
        return 100 * each["lost"] / each["sent"] if each["sent"] else None

    top = _steps(axes, result, percent, RED, None)
    axes.set(ylabel="Packets lost (%)", ylim=(0, top * 1.12 or 1))
    if not top and any(each["sent"] for each in items(result, "intervals")):
        axes.text(0.5, 0.5, "No packet was lost", ha="center", color=GREY, transform=axes.transAxes)
    _outages(axes, result)


def delay(axes: Axes, result: Json) -> None:
    top = _steps(axes, result, lambda each: each.get("delay-spread-us"), BLUE, None)
    axes.set(ylabel="Spread of the delay (µs)", ylim=(0, top * 1.12 or 1))


def _time_unit(result: Json) -> tuple[str, int]:
    last = items(result, "intervals")[-1]
    length_s = last["start"] + last["duration"]
    if length_s > 3 * 3600:
        return "Hours", 3600
    return ("Minutes", 60) if length_s > 600 else ("Seconds", 1)


def _steps(
    axes: Axes, result: Json, read: Callable[[Json], float | None], colour: str, label: str | None
) -> float:
    """Draw a level for each interval, or a gap where it has no figure. Return the highest."""
    unit, unit_s = _time_unit(result)
    times: list[float] = []
    levels: list[float] = []
    highest = 0.0
    for each in items(result, "intervals"):
        level = read(each)
        highest = max(highest, level or 0)
        times += [each["start"] / unit_s, (each["start"] + each["duration"]) / unit_s]
        levels += [float("nan") if level is None else level] * 2
    axes.plot(times, levels, color=colour, label=label, clip_on=False, zorder=3)
    axes.fill_between(times, levels, color=colour, alpha=0.1, linewidth=0)
    axes.set(xlabel=f"{unit} from the start", xlim=(0, times[-1] or 1))
    return highest


def _outages(axes: Axes, result: Json) -> None:
    """Draw a band for each outage, and a mark above it in case the band is too thin to see."""
    _, unit_s = _time_unit(result)
    middles = []
    for outage in items(result, "outages"):
        start, length = outage["offset-s"] / unit_s, outage["duration-ms"] / 1000 / unit_s
        axes.axvspan(start, start + length, color=RED, alpha=0.2, linewidth=0.5)
        middles.append(start + length / 2)
    if middles:
        axes.plot(
            middles,
            [0.97] * len(middles),
            "v",
            color=RED,
            markersize=6,
            label="Outage",
            transform=axes.get_xaxis_transform(),
        )
