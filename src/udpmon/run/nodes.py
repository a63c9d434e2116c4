"""Where a client's control connections go: to each host's node, or else to the host itself."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from udpmon.base.errors import InputError
from udpmon.model.spec import Spec
from udpmon.run import addresses


class Control(NamedTuple):
    """The ends of one control connection."""

    address: str
    port: int
    source: str | None  # None lets the route choose
    names: tuple[str, ...] = ()  # what the spec calls the server's host


def own_node(spec: Spec) -> str | None:
    """The address of the source's node. InputError if this host has no such address."""
    node = spec.nodes[0]
    if node is None:
        return None
    address = addresses.look_up([node.host], None)[1][node.host]
    if not addresses.is_local(address):
        raise InputError(
            f"The source node, {node.host}, is not an address of this host. Run the test there,"
            " or leave source-node out."
        )
    return address


def _host(spec: Spec, participant: int) -> str:
    return (spec.source, spec.dest, *spec.other_sources)[participant] or ""


def direct(spec: Spec, participant: int, found: Mapping[str, str]) -> Control:
    """By whatever route this host has. `found` has the addresses under test."""
    host, node = _host(spec, participant), spec.nodes[participant]
    if host not in found:
        raise InputError("Its name is unknown. Check its spelling, or give its address.")
    address = found[host]
    if node and node.host != host:
        address = addresses.look_up([node.host], None)[1][node.host]
    port = (node and node.port) or spec.single_ended_port
    return Control(address, port, None, (host, node.host) if node else (host,))


def control(spec: Spec, participant: int, found: Mapping[str, str]) -> Control:
    """From the source, which is this host. InputError if there is no way to this participant."""
    way = direct(spec, participant, found)
    elsewhere = way.address != found[_host(spec, participant)]
    chosen = None if elsewhere else found.get(spec.source or "")
    if spec.nodes[0] and spec.nodes[0].host != spec.source:
        chosen = _from_own_node(spec, way.address, elsewhere) or chosen
    return way._replace(source=chosen)


def _from_own_node(spec: Spec, address: str, to_node: bool) -> str | None:
    if not spec.single_ended:
        own = own_node(spec)
        if own and addresses.family_of(own) != addresses.family_of(address):
            raise InputError(
                f"Control cannot go from the source node, {own}, to {address}: one is IPv4 and"
                " the other IPv6."
            )
        return own
    # Under pScheduler the source node says where that answers, which may be a proxy's address.
    try:
        own = own_node(spec) if to_node else None
    except InputError:
        return None
    return own if own and addresses.family_of(own) == addresses.family_of(address) else None
