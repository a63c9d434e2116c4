"""The sentence for each finding. The tables beside this file hold a template for each code.

A template names the finding's values. Besides Python's own formats, a value may be shown as a
`rate`, a `percent`, a `duration`, a `time` or (with seconds) a `moment`, two times to lie
`between`, a count that is `none` at zero, or the `next` sentence if there is one.
"""

from __future__ import annotations

import string
from typing import Any, Callable

from udpmon.base.formatting import (
    format_between,
    format_duration,
    format_percent,
    format_rate,
    format_time,
)
from udpmon.base.times import parse_time
from udpmon.model.finding import Finding
from udpmon.views.sentences import (
    circuits,
    diagnosis,
    faults,
    notes,
    obstacles,
    one_ended,
    preflight,
    procedures,
    segments,
    watch,
    why,
)

TEMPLATES = {
    **circuits.TEMPLATES,
    **diagnosis.TEMPLATES,
    **faults.TEMPLATES,
    **notes.TEMPLATES,
    **obstacles.TEMPLATES,
    **one_ended.TEMPLATES,
    **preflight.TEMPLATES,
    **procedures.TEMPLATES,
    **watch.TEMPLATES,
    **why.TEMPLATES,
    **segments.TEMPLATES,
}

_FORMATS: dict[str, Callable[[Any], str]] = {
    "rate": format_rate,
    "percent": format_percent,
    "duration": format_duration,
    "time": lambda utc: format_time(parse_time(utc), seconds=False),
    "moment": lambda utc: format_time(parse_time(utc)),
    "between": lambda times: format_between(*map(parse_time, times)),
    "none": lambda count: f"{count:,}" if count else "none",
}


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            return ""
        if isinstance(value, Finding):
            return " " * (format_spec == "next") + sentence(value)
        if isinstance(value, tuple) and not format_spec:
            return ", ".join(map(str, value))
        return (
            _FORMATS[format_spec](value) if format_spec in _FORMATS else format(value, format_spec)
        )


def sentence(finding: Finding) -> str:
    return _Formatter().vformat(TEMPLATES[finding.code], (), dict(finding.values))
