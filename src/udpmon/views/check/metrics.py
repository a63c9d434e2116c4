"""The figures that have a grid of their own, and their limits."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

from udpmon.base.jsonio import Json, lookup


class Reading(NamedTuple):
    value: float  # in the unit of the limits; more is worse
    text: str
    worrying: bool = False  # at least a warning, whatever the value


class Metric(NamedTuple):
    title: str
    unit: str
    warning: float
    critical: float
    read: Callable[[Json], Reading | None]
    # True where a path that carried nothing is the worst case; otherwise it shows nothing.
    counts_delivery: bool


def number(result: Json, path: str) -> float | None:
    """The figure at a dotted path. An archive can hold anything, so all else is absent."""
    value = lookup(result, path)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    return value if 0 <= value < math.inf else None


def _loss(result: Json) -> Reading | None:
    sent, lost = number(result, "packets.sent"), number(result, "packets.lost")
    if not sent or lost is None:
        return None
    text = f"{lost:.0f} of {sent:.0f} packets lost ({100 * lost / sent:.3g} %)"
    on_path = number(result, "loss-location.path")
    if on_path is not None and on_path < lost:
        text += f", {on_path:.0f} of them on the path"
    return Reading(lost / sent, text)


def _wire_rate(result: Json) -> Reading | None:
    arrived, offered = number(result, "wire-rate"), number(result, "offered.wire-rate")
    if arrived is None or not offered:
        return None
    # A rate taken between the first and last arrivals cannot see a lost head or tail.
    shortfall = max(1 - arrived / offered, number(result, "packets.loss") or 0)
    text = f"{arrived / 1e6:.1f} of {offered / 1e6:.1f} Mbit/s on the wire"
    return Reading(shortfall, f"{text}, {100 * shortfall:.2f} % short")


def _reordering(result: Json) -> Reading | None:
    reordered = number(result, "packets.reordered")
    if reordered == 0:
        return Reading(0, "no packet reordered")
    extent = number(result, "reordering.max-extent")
    if reordered is None or extent is None:
        return None
    return Reading(extent, f"{reordered:.0f} packets reordered, by up to {extent:.0f} places")


def _jitter(result: Json) -> Reading | None:
    # RFC 3550 jitter remembers about 16 packets, so it would miss most of the run.
    p999_us = number(result, "delay-variation.p999-us")
    if p999_us is None:
        return None
    growing = result["delay-variation"].get("growing") is True
    text = f"99.9 % of packets within {p999_us / 1000:.3f} ms of the least delay"
    return Reading(p999_us / 1000, text + (", and a queue is filling" if growing else ""), growing)


METRICS = {
    "loss": Metric("Loss", "share of packets", 1e-4, 1e-3, _loss, True),
    "wire-rate": Metric("Wire rate", "share of the rate missing", 0.002, 0.01, _wire_rate, True),
    "reordering": Metric("Reordering", "places", 100, 1000, _reordering, False),
    "jitter": Metric("Jitter", "ms", 10, 100, _jitter, False),
}
