"""Participant data: the one message that pScheduler carries between the nodes before a run."""

from __future__ import annotations

import hashlib
import os
import socket
from typing import Any

from udpmon.base.errors import InputError
from udpmon.base.hosts import canonical_host
from udpmon.base.jsonio import Json
from udpmon.model.spec import Spec

_TOKEN_BYTES = 16


def make(spec: Spec, participant: object) -> Json:
    # The underscore keeps the token out of pScheduler's public API.
    share = {"schema": 1, "_token": os.urandom(_TOKEN_BYTES).hex()}
    receives = spec.reverse or spec.bidirectional
    if participant == 0 and receives and not (spec.source or spec.single_ended):
        share["address"] = _address_towards_dest(spec)
    return share


def _address_towards_dest(spec: Spec) -> str:
    """Where the others are to send, when the spec does not name this host."""
    from udpmon.run import addresses

    dest = addresses.look_up([spec.dest], spec.ip_version, spec.other_sources)[1][spec.dest]
    try:
        with socket.socket(addresses.family_of(dest), socket.SOCK_DGRAM) as probe:
            probe.connect((dest, spec.data_port))  # asks for the route, and sends nothing
            return str(probe.getsockname()[0])
    except OSError as error:
        raise InputError(f"There is no route to {dest} ({error.strerror}). Give source.") from None


def token(shares: Any) -> bytes:
    """The run's secret, to which every participant gave a random part."""
    if shares is None:
        # Its runner reads a run some seconds ahead, which can be before a slow lead has done.
        raise InputError(
            "pScheduler started the run before the participant data reached this node, which can"
            " happen when a node is overloaded. Submit the task again, or give it a later --start"
        )
    try:
        parts = [bytes.fromhex(share["_token"]) for share in shares]
    except (TypeError, KeyError, ValueError):
        parts = []
    if not parts:
        raise InputError(
            "the participant data lacks a token; check that every node has the same udpmon tool"
        )
    return hashlib.sha256(b"".join(parts)).digest()[:_TOKEN_BYTES]


def peers(spec: Spec, shares: Any) -> dict[int, str]:
    """The lead's address, unless the spec names it."""
    address = None if spec.source else shares[0].get("address")
    return {0: canonical_host(str(address))} if address else {}
