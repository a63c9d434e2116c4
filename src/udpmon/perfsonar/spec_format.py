"""A spec for people to read, with its defaults applied."""

from __future__ import annotations

from html import escape
from typing import Iterator

from udpmon.base.formatting import format_duration, format_rate, format_size
from udpmon.base.jsonio import dumps
from udpmon.model.plan import build
from udpmon.model.series import series
from udpmon.model.spec import Spec
from udpmon.views.sentences import sentence

_SUMMARISED = ("schema", "source", "dest", "measurement", "duration", "bandwidth", "packet-size")


def text(spec: Spec) -> str:
    return "\n".join(f"{label + ' ':.<26} {value}" for label, value in _rows(spec))


def html(spec: Spec) -> str:
    rows = (f"<tr><th>{label}</th><td>{escape(value)}</td></tr>" for label, value in _rows(spec))
    return "\n".join(["<table>", *rows, "</table>"])


def _rows(spec: Spec) -> Iterator[tuple[str, str]]:
    plan = build(spec)
    rate = format_rate(spec.packet_rate * spec.packet_size * 8)
    yield "Source", spec.source or "the host that takes the task"
    yield "Destination", spec.dest
    yield "Measurement", spec.measurement
    where = "from the first sender" if spec.sender_modes else "in each flow"
    yield "Payload rate", f"{rate} {where}" if plan.procedure.continuous else f"up to {rate}"
    if not spec.packet_sizes and not spec.sender_modes:
        yield "Packet size", format_size(spec.packet_size)
    yield "Duration", format_duration(spec.duration, exact=True)
    yield "Series", series(spec)
    yield from (("Warning", sentence(finding)) for finding in plan.warnings())
    for key, value in sorted(spec.raw.items()):
        if key not in _SUMMARISED:
            label = key.replace("-", " ").capitalize()
            yield label, value if isinstance(value, str) else dumps(value)
