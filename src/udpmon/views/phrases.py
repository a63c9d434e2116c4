"""Templates over a result, in which any key may be absent.

``{packets.lost:count}`` is that key in that style. A phrase that names an absent key is
left out whole. ``{key:if}`` and ``{key:unless}`` print nothing, and keep the phrase only
when the key is true or false.
"""

from __future__ import annotations

from string import Formatter
from typing import Any, Callable, Iterable

from udpmon.base.jsonio import Json, lookup
from udpmon.views import figures

_STYLES: dict[str, Callable[[Any], str]] = {
    "": str,
    "count": figures.count,
    "packets": lambda count: f"{count:,} packet{'s' * (count != 1)}",
    "number": figures.number,
    "precise": lambda value: figures.number(value, 5),
    "rate": figures.rate,
    "percent": figures.percent,
    "share": lambda ratio: f"{ratio * 100:.2f} %",
    "percent-bound": figures.percent_bound,
    "ratio-bound": figures.ratio_bound,
    "us": figures.microseconds,
    "ms": figures.milliseconds,
    "s": figures.seconds,
    "moment": figures.moment,
    "load": lambda cores: f"{cores * 100:.0f} %",
    "list": lambda values: ", ".join(str(value) for value in values),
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
            words.append(_STYLES[style or ""](value))
        elif bool(value) != (style == "if"):
            return ""
    return "".join(words)


def join(templates: Iterable[str], source: Json) -> str:
    """The phrases that apply, in one line."""
    return ", ".join(filter(None, (fill(template, source) for template in templates)))
