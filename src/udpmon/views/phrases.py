"""Templates over a result, in which any key may be absent.

``{packets.lost:count}`` is that key in that style. A phrase that names an absent key is
left out whole. ``{key:if}`` and ``{key:unless}`` print nothing, and keep the phrase only
when the key is true or false.
"""

from __future__ import annotations

from string import Formatter
from typing import Any, Callable

from udpmon.base import formatting
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json, lookup
from udpmon.base.times import parse_time


def moment(utc: str) -> str:
    """One of the result's times, for a reader. Text that is no real time is left as it is."""
    try:
        return formatting.format_time(parse_time(utc))
    except InputError:
        return utc


# "us", "ms" and "s" name the unit that a value is stored in; it is shown in the unit that suits it.
STYLES: dict[str, Callable[[Any], str]] = {
    "text": str,
    "count": formatting.format_count,
    "packets": lambda count: formatting.format_count(count, "packet"),
    "number": formatting.format_number,
    "precise": lambda value: formatting.format_number(value, 5),
    "rate": formatting.format_rate,
    "size": formatting.format_size,
    "percent": formatting.format_percent,
    "percent-bound": formatting.format_percent_bound,
    "ratio-bound": formatting.format_ratio_bound,
    "us": lambda value: formatting.format_duration(value / 1e6),
    "ms": lambda value: formatting.format_duration(value / 1e3),
    "s": formatting.format_duration,
    "moment": moment,
    "list": lambda values: ", ".join(str(value) for value in values),
    "percents": lambda shares: " and ".join(map(formatting.format_percent, shares)),
    "hops": lambda hops: ", ".join(hop.get("address", "*") for hop in hops),
    "yes-no": lambda flag: "yes" if flag else "no",
}


def items(source: Json, path: str) -> list[Json]:
    """One of the result's bulk lists, such as its intervals."""
    return lookup(source, f"{path}.json") or []


def fill(template: str, source: Json) -> str:
    """The phrase, or nothing when it does not apply."""
    words = []
    for literal, path, style, _ in Formatter().parse(template):
        words.append(literal)
        if path is None:
            continue
        value = lookup(source, path)
        if value is None or value == []:
            return ""
        if style not in ("if", "unless"):
            words.append(STYLES[style or "text"](value))
        elif bool(value) != (style == "if"):
            return ""
    return "".join(words)
