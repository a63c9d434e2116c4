"""The figures that have a grid of their own, and their limits."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

from udpmon.base.formatting import format_count, format_duration, format_percent, format_rate
from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State


class Reading(NamedTuple):
    value: float  # in the unit of the limits; more is worse
    text: str
    warns: bool = False  # at least a warning, whatever the value


class Metric(NamedTuple):
    title: str
    unit: str
    warning: float
    critical: float
    read: Callable[[Json], Reading | None]
    # True if the figure says how much arrived, so that a dead path is its worst case. Any other
    # figure is unknown on a dead path.
    counts_delivery: bool

    def with_limits(self, warning: float | None, critical: float | None) -> Metric:
        """This metric with the limits that are given in place of its own."""
        return self._replace(
            warning=self.warning if warning is None else warning,
            critical=self.critical if critical is None else critical,
        )

    def state(self, reading: Reading) -> State:
        if reading.value > self.critical:
            return State.FAIL
        return State.WARN if reading.warns or reading.value > self.warning else State.PASS


def number(result: Json, path: str) -> float | None:
    """The figure at a dotted path, or None unless it is a finite number that is not negative."""
    value = lookup(result, path)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    return value if 0 <= value < math.inf else None


def _count(value: float, noun: str = "") -> str:
    return format_count(round(value), noun)


def _loss(result: Json) -> Reading | None:
    sent, lost = number(result, "packets.sent"), number(result, "packets.lost")
    if not sent or lost is None:
        return None
    text = f"{_count(lost)} of {_count(sent)} packets lost ({format_percent(lost / sent)})"
    on_path = number(result, "loss-location.path")
    if on_path is not None and on_path < lost:
        text += f", {_count(on_path)} of them on the path"
    return Reading(lost / sent, text)


def _wire_rate(result: Json) -> Reading | None:
    arrived, offered = number(result, "wire-rate"), number(result, "offered.wire-rate")
    if arrived is None or not offered:
        return None
    # Use the loss if it is larger: a rate between the first and last arrivals misses a lost head or
    # tail.
    shortfall = max(1 - arrived / offered, number(result, "packets.loss") or 0)
    text = f"{format_rate(arrived)} of {format_rate(offered)} on the wire"
    return Reading(shortfall, f"{text}, {format_percent(shortfall)} short")


def _reordering(result: Json) -> Reading | None:
    reordered = number(result, "packets.reordered")
    if reordered == 0:
        return Reading(0, "no packet reordered")
    extent = number(result, "reordering.max-extent")
    if reordered is None or extent is None:
        return None
    text = f"{_count(reordered, 'packet')} reordered, by up to {_count(extent, 'place')}"
    return Reading(extent, text)


def _jitter(result: Json) -> Reading | None:
    # Judge the delay variation, because RFC 3550 jitter remembers only about 16 packets.
    p999_us = number(result, "delay-variation.p999-us")
    if p999_us is None:
        return None
    growing = result["delay-variation"].get("growing") is True
    text = f"99.9 % of packets within {format_duration(p999_us / 1e6)} of the least delay"
    return Reading(p999_us / 1000, text + (", and a queue is filling" if growing else ""), growing)


METRICS = {
    "loss": Metric("Loss", "share of packets", 1e-4, 1e-3, _loss, True),
    "wire-rate": Metric("Wire rate", "share of the rate missing", 0.002, 0.01, _wire_rate, True),
    "reordering": Metric("Reordering", "places", 100, 1000, _reordering, False),
    "jitter": Metric("Jitter", "ms", 10, 100, _jitter, False),
}
