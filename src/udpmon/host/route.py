"""The interface on the way to an address, and its drop counters."""

from __future__ import annotations

import ipaddress
import socket
import struct
from typing import NamedTuple

from udpmon.host import netlink

_ROUTE = struct.Struct("=BBBBBBBBI")  # rtmsg
_LINK = struct.Struct("=BxHiII")  # ifinfomsg
_QDISC = struct.Struct("=BxxxiIII")  # tcmsg
_ROUTE_DEST, _ROUTE_SOURCE, _ROUTE_INTERFACE, _ROUTE_PREFERRED_SOURCE = 1, 2, 4, 7
_LINK_NAME, _LINK_MTU, _LINK_STATS = 3, 4, 23
_QDISC_STATS, _QUEUE_STATS, _ROOT_QDISC = 7, 3, 0xFFFFFFFF
# Places in rtnl_link_stats64. CRC and framing errors are left out: those are the path's.
_RECEIVE_DROPS = (6, 11, 14, 15)  # dropped, overrun, FIFO, missed
_SEND_DROPS = (7, 18)  # dropped, FIFO


class Route(NamedTuple):
    interface: str
    interface_index: int
    mtu: int  # of the interface
    source: str | None


def _link(index: int) -> netlink.Attributes:
    answer = netlink.ask(netlink.GET_LINK, _LINK.pack(0, 0, index, 0, 0))[0]
    return netlink.attributes(answer[_LINK.size :])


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
        link = _link(index)
    except (OSError, ValueError, KeyError):
        return None
    if not source and _ROUTE_PREFERRED_SOURCE in found:
        source = str(ipaddress.ip_address(found[_ROUTE_PREFERRED_SOURCE]))
    name = link[_LINK_NAME].rstrip(b"\0").decode("ascii", "replace")
    return Route(name, index, struct.unpack("=I", link[_LINK_MTU])[0], source)


def _queue_drops(index: int) -> int:
    for answer in netlink.ask(netlink.GET_QDISC, _QDISC.pack(0, index, 0, 0, 0), dump=True):
        _, interface, _, parent, _ = _QDISC.unpack_from(answer)
        if interface == index and parent == _ROOT_QDISC:
            stats = netlink.attributes(netlink.attributes(answer[_QDISC.size :])[_QDISC_STATS])
            return int(struct.unpack_from("=III", stats[_QUEUE_STATS])[2])
    return 0


def drop_count(route: Route, sending: bool) -> int | None:
    """What the interface, and on the way out its queue, has dropped of all traffic so far."""
    try:
        stats = struct.unpack_from("=23Q", _link(route.interface_index)[_LINK_STATS])
        total: int = sum(stats[place] for place in (_SEND_DROPS if sending else _RECEIVE_DROPS))
        return total + (_queue_drops(route.interface_index) if sending else 0)
    except (OSError, KeyError, struct.error):
        return None
