"""Circuits, and the orders for them, as tables and as JSON."""

from __future__ import annotations

import math
from typing import Sequence

from udpmon.base.formatting import format_rate, format_time
from udpmon.base.jsonio import Json
from udpmon.base.times import iso_time
from udpmon.base.windows import ALWAYS, Window
from udpmon.circuits.orders import Order
from udpmon.network.nsi.reservations import Link
from udpmon.views.tables import Column, Table


def window_json(window: Window) -> Json:
    start, end = (None if math.isinf(time) else iso_time(time // 1) for time in window)
    return {"start": start, "end": end}


def window_cells(window: Window) -> list[str]:
    return ["-" if math.isinf(time) else format_time(time) for time in window]


def table(title: str, headings: Sequence[str], rows: list[list[str]]) -> Table:
    return Table(title, [Column(each, "", each in ("Capacity", "VLAN")) for each in headings], rows)


def as_json(link: Link, as_of: float, now: float) -> Json:
    circuit, terms = link.circuit, link.circuit.terms
    return {
        "id": circuit.id,
        "stations": [end.name for end in link.ends or (link.source, link.dest) if end],
        **window_json(terms.window if terms else ALWAYS),
        "capacity": terms and terms.capacity,
        "vlan": link.vlan,
        "active": circuit.active and not circuit.ending(now),
        "state": circuit.state(now),
        "stps": [terms.source, terms.dest] if terms else [],
        "description": circuit.description,
        "as-of": iso_time(as_of // 1),
    }


def of_circuits(title: str, links: Sequence[Link], now: float) -> Table:
    headings = ("Circuit", "From", "To", "Start", "End", "Capacity", "VLAN", "State")
    return table(title, headings, [_row(link, now) for link in links])


def _row(link: Link, now: float) -> list[str]:
    circuit, terms = link.circuit, link.circuit.terms
    stps = (terms.source, terms.dest) if terms else ("-", "-")
    ends = link.ends or (link.source, link.dest)
    return [
        circuit.id,
        *(station.name if station else stp for station, stp in zip(ends, stps)),
        *window_cells(terms.window if terms else ALWAYS),
        format_rate(terms.capacity) if terms else "-",
        str(link.vlan or "-"),
        circuit.state(now),
    ]


def of_orders(title: str, orders: Sequence[Order], now: float) -> Table:
    rows = []
    for order in orders:
        need, existing = order.need, order.existing
        start, end = window_cells(order.terms.window)
        action = "book"
        if existing:
            action = f"{'keep' if order.done else 'provision'} {existing.id}"
        elif order.terms.window[0] <= now:
            start = "now"
        modes = ", ".join(mode.name for mode in need.modes)
        capacity = format_rate(order.terms.capacity)
        rows.append([need.sender.name, need.receiver.name, start, end, capacity, modes, action])
    return table(title, ("From", "To", "Start", "End", "Capacity", "For", "Action"), rows)
