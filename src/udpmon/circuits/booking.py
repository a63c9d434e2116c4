"""Takes circuits through the provider's state machines: all of a booking, or none of it."""

from __future__ import annotations

import shlex
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Callable, Sequence

from udpmon.base.errors import InputError, UdpmonError, quoted
from udpmon.base.formatting import format_rate
from udpmon.circuits import orders
from udpmon.circuits.orders import Order
from udpmon.network.nsi.circuit import Circuit
from udpmon.network.nsi.client import Client, NoAnswer, Refusal

# OpenNSA refuses a start that has passed, so one that is this near is sent as "now".
_NOW_S = 2
_GIVEN_UP = ("ReserveFailed", "ReserveTimeout")


def book(client: Client, wanted: Sequence[Order], say: Callable[[str], None]) -> list[Circuit]:
    """The provisioned circuit of each order. After any failure, those that are new are ended."""
    booking = _Booking(client)
    doing = wanted[0]
    try:
        committed, provisioned = [], []
        for doing in wanted:
            committed.append(doing.existing or booking.reserve(doing))
            if not doing.existing:
                say(f"{doing.need}: reserved as {committed[-1].id}")
        for doing, circuit in zip(wanted, committed):  # noqa: B007
            provisioned.append(circuit if circuit.provisioned else booking.provision(circuit))
        return provisioned
    except KeyboardInterrupt:
        say("Interrupted; ending the circuits that were booked")
        raise UdpmonError(f"interrupted. {booking.undo()}") from None
    except UdpmonError as error:
        raise type(error)(f"{doing.need}: {str(error).rstrip('.')}.\n{booking.undo()}") from None


def release(client: Client, ids: Sequence[str], say: Callable[[str], None]) -> None:
    """Terminates these circuits. Nothing is ended unless all of them are known, and are ours."""
    known = {circuit.id: circuit for circuit in client.circuits()}
    for name in ids:
        if name not in known:
            raise InputError(f"the provider has no circuit {quoted(name)}; see 'circuit list'")
        if known[name].requester != client.provider.requester:
            raise InputError(f"circuit {name} is not ours: {known[name].requester} booked it")
    failures = []
    for name in dict.fromkeys(ids):
        try:
            if not known[name].terminated:
                _terminate(client, name)
            say(f"Circuit {name} {'had been' if known[name].terminated else 'is'} released.")
        except UdpmonError as error:
            failures.append(error)
            say(f"Circuit {name} may still stand.")
    if failures:
        raise type(failures[0])("\n".join(map(str, failures)))


def _order(client: Client, operation: str, connection_id: str) -> None:
    """A request whose acknowledgement is lost may still take effect, which polling will show."""
    with suppress(NoAnswer):
        client.order(operation, connection_id)


def _terminate(client: Client, connection_id: str) -> None:
    try:
        client.order("terminate", connection_id)
    except Refusal:
        # By the standard, only a committed circuit has a life cycle; a held one is aborted.
        circuit = client.circuit(connection_id)
        if circuit and not circuit.committed:
            client.order("reserveAbort", connection_id)
            client.wait(connection_id, "aborted", lambda now: now.reservation == "ReserveStart")
            return
        if circuit and not circuit.lifecycle.startswith("Terminat"):
            raise
    client.wait_until_terminated(connection_id)


class _Booking:
    def __init__(self, client: Client) -> None:
        self._client = client
        # The provider's id for each global id that was sent. It has none if the reply was a
        # refusal or was lost, and a circuit may exist in spite of either.
        self._sent: dict[str, str | None] = {}

    def reserve(self, order: Order) -> Circuit:
        client, terms, global_id = self._client, order.terms, uuid.uuid4().urn
        if terms.window[0] < time.time() + _NOW_S:
            terms = replace(terms, start=None)
        self._sent[global_id] = None
        name = self._sent[global_id] = client.reserve(terms, global_id, order.need.description)
        self._await(name, "held", lambda now: now.reservation == "ReserveHeld")
        _order(client, "reserveCommit", name)
        circuit = self._await(name, "committed", lambda now: now.reservation == "ReserveStart")
        if not circuit.terms:
            raise Refusal(f"circuit {name} was not committed: {client.account(circuit)}")
        if not orders.meets(circuit.terms, order.need, time.time() + _NOW_S):
            raise Refusal(
                f"the provider gave circuit {name} other times than were asked for, or less than "
                f"{format_rate(terms.capacity)} (it has {format_rate(circuit.terms.capacity)})"
            )
        return circuit

    def provision(self, circuit: Circuit) -> Circuit:
        if circuit.provision != "Provisioning":
            _order(self._client, "provision", circuit.id)
        return self._await(circuit.id, "provisioned", lambda now: now.provisioned)

    def _await(self, name: str, goal: str, reached: Callable[[Circuit], bool]) -> Circuit:
        def lost(circuit: Circuit) -> bool:
            given_up = circuit.reservation in _GIVEN_UP and not circuit.committed
            return given_up or circuit.lifecycle != "Created"

        circuit = self._client.wait(name, goal, lambda now: lost(now) or reached(now))
        if lost(circuit):
            raise Refusal(f"circuit {name} was not {goal}: {self._client.account(circuit)}")
        return circuit

    def undo(self) -> str:
        """Ends every circuit that this booking made, and says how that went."""
        names, unsure = list(filter(None, self._sent.values())), False
        try:
            found = [one for one in self._client.circuits() if one.global_id in self._sent]
            names += [one.id for one in found if one.id not in names and not one.terminated]
        except UdpmonError:
            unsure = None in self._sent.values()
        left = []
        for name in names:
            try:
                _terminate(self._client, name)
            except UdpmonError:
                left.append(name)
        if left:
            return f"These may still stand; end them with 'circuit release': {shlex.join(left)}"
        if unsure:
            return "Nothing is booked. Whatever the provider still holds will time out there."
        return "Nothing of this booking is held."
