"""Which plots there are, and which of them suit a run."""

from __future__ import annotations

from typing import Callable, NamedTuple

from matplotlib.axes import Axes

from udpmon.base.jsonio import Json, lookup
from udpmon.views import names
from udpmon.views.phrases import items, moment
from udpmon.views.report import canvas, curves, histograms, timeline


class Plot(NamedTuple):
    name: str  # in addresses and in 'udpmon report --plot'
    title: str
    hint: str  # how to read it
    suits: Callable[[Json], object]
    draw: Callable[[Axes, Json], None]

    def image(self, result: Json, file_format: str, alone: bool = False) -> bytes:
        """Draw the plot. With ``alone`` it gets a heading that says which run it shows."""
        ends = " to ".join(names.end(result, end) for end in ("sender", "receiver"))
        ends += " and other paths" if "paths" in result else ""
        heading = f"{self.title}: {ends}, {moment(result['start'])}"
        return canvas.image(
            lambda axes: self.draw(axes, result), file_format, heading if alone else ""
        )


def _has_intervals(result: Json) -> bool:
    return bool(items(result, "intervals"))


def _has_histogram(key: str) -> Callable[[Json], bool]:
    def filled(result: Json) -> bool:
        histogram = lookup(result, f"{key}.histogram") or {}
        return len(set(map(len, histogram.values()))) == 1 and any(histogram["count"])

    return filled


def _is_sweep(result: Json) -> bool:
    return result["measurement"] == "sweep" and bool(curves.sweep_curves(result))


PLOTS = (
    Plot(
        "sweep-rate",
        "Wire rate against spacing",
        "A curve leaves the ideal where the path or a host reaches its limit.",
        _is_sweep,
        curves.sweep_rate,
    ),
    Plot(
        "sweep-loss",
        "Loss against spacing",
        "The table of steps says where each loss happened.",
        _is_sweep,
        curves.sweep_loss,
    ),
    Plot(
        "sweep-cpu",
        "Receiver's CPU against spacing",
        "Near 100 %, the host is the limit and not the path.",
        lambda run: _is_sweep(run) and any("receiver-cpu-load" in s for s in items(run, "steps")),
        curves.sweep_cpu,
    ),
    Plot(
        "ramp",
        "Steps of the ramp",
        "The rate climbs, then closes in on the highest that passes.",
        lambda run: run["measurement"] == "ramp" and items(run, "steps"),
        curves.ramp,
    ),
    Plot(
        "latency",
        "Round trip against size",
        "The slope adds up the time that each hop takes to store and forward a byte.",
        curves.answered_sizes,
        curves.latency,
    ),
    Plot(
        "round-trips",
        "Round trips",
        "A second peak points to interrupt coalescence or a second route.",
        histograms.timed_sizes,
        histograms.round_trips,
    ),
    Plot(
        "paths",
        "Loss by sender",
        "Stations that lose alike probably share a bottleneck.",
        lambda run: items(run, "paths"),
        curves.paths,
    ),
    Plot(
        "rate",
        "Rate over time",
        "A packet counts in the interval in which it was sent.",
        _has_intervals,
        timeline.rate,
    ),
    Plot(
        "loss",
        "Loss over time",
        "Steady loss suggests a policer or a full link; spikes, other traffic or a stall.",
        _has_intervals,
        timeline.loss,
    ),
    Plot(
        "gaps",
        "Inter-arrival times",
        "Hosts shape this too: interrupt coalescence and offload put a peak near zero.",
        _has_histogram("gaps"),
        histograms.gaps,
    ),
    Plot(
        "delay",
        "Delay variation",
        "The receiver's buffer must cover the right-hand edge.",
        _has_histogram("delay-variation"),
        histograms.delay,
    ),
    Plot(
        "delay-time",
        "Delay variation over time",
        "The largest less the smallest delay in each interval.",
        lambda run: any("delay-spread-us" in each for each in items(run, "intervals")),
        timeline.delay,
    ),
    Plot(
        "loss-runs",
        "Loss runs",
        "Single losses suggest bit errors or a policer; long runs, a full queue or an outage.",
        _has_histogram("loss-pattern"),
        histograms.loss_runs,
    ),
    Plot(
        "reordering",
        "Reordering extents",
        "By how many arrivals a late packet was overtaken.",
        _has_histogram("reordering"),
        histograms.reordering,
    ),
)


def suitable(result: Json) -> dict[str, Plot]:
    """The plots that a valid result has the figures for, by name."""
    return {plot.name: plot for plot in PLOTS if plot.suits(result)}
