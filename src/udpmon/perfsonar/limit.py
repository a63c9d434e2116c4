"""The ``test`` limit type of pScheduler 4.4, applied to what a spec amounts to."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, Callable, NamedTuple

from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.base.formatting import format_duration, format_rate
from udpmon.base.units import decimal, parse_duration, parse_rate
from udpmon.model import plan
from udpmon.model.spec import Spec


class _Figure(NamedTuple):
    of: Callable[[Spec], Fraction | int]
    parse: Callable[[str], Fraction | int]
    show: Callable[[Fraction | float], str]


class Range(NamedTuple):
    key: str
    lower: Fraction | float
    upper: Fraction | float
    invert: bool


def _flows(spec: Spec) -> int:
    return spec.parallel * len(plan.build(spec).paths)


def _payload_bps(spec: Spec) -> Fraction:
    whole = plan.build(spec)
    peak = whole.peak_of(whole.paths)
    return peak.packet_rate * peak.size * 8


_FIGURES = {
    "bandwidth": _Figure(_payload_bps, parse_rate, format_rate),
    "duration": _Figure(
        lambda spec: spec.duration, parse_duration, lambda s: format_duration(s, exact=True)
    ),
    "parallel": _Figure(_flows, parse_rate, decimal),
}


def parse(limit: Any) -> list[Range]:
    schema.check("limit", limit)
    ranges = []
    for key, figure in _FIGURES.items():
        if key in limit:
            given = limit[key]["range"]
            bounds = (given.get("lower", 0), given.get("upper", math.inf))
            lower, upper = (figure.parse(b) if isinstance(b, str) else b for b in bounds)
            if lower > upper:
                raise InputError(f"the range of {key} has its lower end above its upper")
            ranges.append(Range(key, lower, upper, limit[key].get("invert", False)))
    return ranges


def breaches(ranges: list[Range], spec: Spec) -> list[str]:
    errors = []
    for key, lower, upper, invert in ranges:
        figure = _FIGURES[key]
        value = figure.of(spec)
        if (lower <= value <= upper) == invert:
            end = "up" if upper == math.inf else f"to {figure.show(upper)}"
            errors.append(
                f"{key} comes to {figure.show(value)} in all, and must be"
                f" {'outside' if invert else 'in'} the range from {figure.show(lower)} {end}"
            )
    return errors
