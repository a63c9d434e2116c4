"""The interface on the way to an address, and its drop counters."""

from __future__ import annotations

import ipaddress
import socket
import struct
from typing import NamedTuple

from udpmon.host import netlink
from udpmon.host.links import read_link

_ROUTE = struct.Struct("=BBBBBBBBI")  # rtmsg
_ROUTE_DEST, _ROUTE_SOURCE, _ROUTE_INTERFACE, _ROUTE_PREFERRED_SOURCE = 1, 2, 4, 7


class Route(NamedTuple):
    interface: str
    interface_index: int
    mtu: int  # of the interface
    source: str | None


def route_to(address: str, source: str | None = None) -> Route | None:
    """None if there is no route, or the kernel will not say."""
    try:
        dest = ipaddress.ip_address(address.partition("%")[0])
        family = socket.AF_INET if dest.version == 4 else socket.AF_INET6
        bits = dest.max_prefixlen
        request = _ROUTE.pack(family, bits, bits if source else 0, 0, 0, 0, 0, 0, 0)
        request += netlink.attribute(_ROUTE_DEST, dest.packed)
        if source:
            request += netlink.attribute(_ROUTE_SOURCE, ipaddress.ip_address(source).packed)
        found = netlink.attributes(netlink.ask(netlink.GET_ROUTE, request)[0][_ROUTE.size :])
        (index,) = struct.unpack("=i", found[_ROUTE_INTERFACE])
        link = read_link(index)
    except (OSError, ValueError, KeyError):
        return None
    if not source and _ROUTE_PREFERRED_SOURCE in found:
        source = str(ipaddress.ip_address(found[_ROUTE_PREFERRED_SOURCE]))
    return Route(link.name, index, link.mtu, source)


def interface_named(index: int) -> Route | None:
    """The name and MTU of the interface with this index. None if it has gone."""
    try:
        link = read_link(index)
    except OSError:
        return None
    return Route(link.name, index, link.mtu, None)
