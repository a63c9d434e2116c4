"""What must still be booked, given the circuits that the provider already has."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

from udpmon.base.errors import InputError
from udpmon.base.formatting import format_rate, format_time
from udpmon.circuits.needs import Need
from udpmon.network.nsi.circuit import Circuit, Terms
from udpmon.network.nsi.reservations import Link

# Two circuits on one VLAN are kept this far apart, since OpenNSA takes touching for overlapping.
_GAP_S = 1


class Order(NamedTuple):
    need: Need
    terms: Terms
    existing: Circuit | None = None  # It meets the need, and at most wants provisioning.

    @property
    def done(self) -> bool:
        return self.existing is not None and self.existing.provisioned


def meets(terms: Terms, need: Need, now: float) -> bool:
    start, end = terms.window
    in_time = start <= max(need.window[0], now) and need.window[1] <= end
    return in_time and terms.capacity >= need.capacity and not terms.one_way


def order(need: Need, margin_s: float, links: Sequence[Link], requester: str, now: float) -> Order:
    """InputError if the need is past, or if booking would give its pair two circuits at once."""
    if need.window[1] <= now:
        raise InputError(f"{need} would end at {format_time(need.window[1])}, which has passed")
    others = [
        (link.circuit, link.circuit.terms)
        for link in links
        if link.circuit.terms and link.joins(need.sender, need.receiver) and _holds(link, now)
    ]
    for circuit, terms in sorted(others, key=lambda other: not other[0].provisioned):
        usable = circuit.provisioned or (circuit.committed and circuit.requester == requester)
        if usable and meets(terms, need, now):
            return Order(need, terms, circuit)
    start, end = need.window[0] - margin_s, need.window[1] + margin_s
    for circuit, terms in others:  # A neighbour shortens the margin.
        if terms.window[1] + _GAP_S <= need.window[0]:
            start = max(start, terms.window[1] + _GAP_S)
        elif terms.window[0] - _GAP_S >= need.window[1]:
            end = min(end, terms.window[0] - _GAP_S)
        else:
            raise InputError(
                f"{need} needs {format_rate(need.capacity)} from {format_time(need.window[0])} to "
                f"{format_time(need.window[1])}. Circuit {circuit.id} ({circuit.state(now)}, "
                f"{format_rate(terms.capacity)}) has some of that time, and does not meet the "
                "need. Nothing was booked; end that one first, with 'udpmon circuit release'"
            )
    stps = need.sender.stp or "", need.receiver.stp or ""
    return Order(need, Terms(*stps, need.capacity, math.floor(start), math.ceil(end)))


def _holds(link: Link, now: float) -> bool:
    """Whether the provider keeps anything for it, as it does while another booking is under way."""
    circuit = link.circuit
    given_up = circuit.reservation in ("ReserveFailed", "ReserveTimeout") and not circuit.committed
    return not circuit.ending(now) and not given_up
