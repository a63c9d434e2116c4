"""The network interfaces, their drop counters, and which of them lies under which."""

from __future__ import annotations

import struct
from typing import Iterable, Mapping, NamedTuple

from udpmon.host import netlink

_HEADER = struct.Struct("=BxHiII")  # ifinfomsg
_NAME, _MTU, _LINK, _MASTER, _INFO, _STATS, _LINK_NAMESPACE = 3, 4, 5, 10, 18, 23, 37
_INFO_KIND = 1
_LOOPBACK = 0x8
# Places in rtnl_link_stats64. CRC and framing errors are left out, because they are the path's.
_RECEIVE_DROPS = {
    "rx_dropped": 6,
    "rx_over_errors": 11,
    "rx_fifo_errors": 14,
    "rx_missed_errors": 15,
}
_SEND_DROPS = {"tx_dropped": 7, "tx_fifo_errors": 18}
# These kinds come in pairs, and name their peer where other kinds name their parent.
_PAIRED = ("veth", "netkit")


class Link(NamedTuple):
    number: int  # the interface index
    name: str
    mtu: int = 1500
    kind: str = ""  # such as vlan, bond or veth; a NIC's port has none
    parent: int | None = None  # what a VLAN, a macvlan or a tunnel is built on
    master: int | None = None  # the bond, team or bridge of which it is a member
    hidden_parent: bool = False  # its parent is in another network namespace
    receive_drops: Mapping[str, int] = {}
    send_drops: Mapping[str, int] = {}

    @property
    def physical(self) -> bool:
        return not self.kind


def _parse(answer: bytes) -> Link:
    _, _, index, flags, _ = _HEADER.unpack_from(answer)
    found = netlink.attributes(answer[_HEADER.size :])
    kind = netlink.text(netlink.attributes(found.get(_INFO, b"")).get(_INFO_KIND, b""))
    stacked = kind not in _PAIRED
    hidden = stacked and _LINK_NAMESPACE in found
    parent = netlink.number(found.get(_LINK, b""))
    stats = struct.unpack_from("=19Q", found.get(_STATS, b"").ljust(19 * 8, b"\0"))
    return Link(
        number=index,
        name=netlink.text(found.get(_NAME, b"")),
        mtu=netlink.number(found.get(_MTU, b"")),
        kind="loopback" if flags & _LOOPBACK else kind,
        parent=parent if stacked and not hidden and parent not in (0, index) else None,
        master=netlink.number(found.get(_MASTER, b"")) or None,
        hidden_parent=hidden,
        receive_drops={name: stats[place] for name, place in _RECEIVE_DROPS.items()},
        send_drops={name: stats[place] for name, place in _SEND_DROPS.items()},
    )


def read_link(index: int) -> Link:
    """One interface. Raises OSError if there is none with that index."""
    return _parse(netlink.ask(netlink.GET_LINK, _HEADER.pack(0, 0, index, 0, 0))[0])


def read_links() -> dict[int, Link]:
    """Every interface of this network namespace, by its index. A refusal raises OSError."""
    answers = netlink.ask(netlink.GET_LINK, _HEADER.pack(0, 0, 0, 0, 0), dump=True)
    return {link.number: link for link in map(_parse, answers)}


def with_lower(indexes: Iterable[int], links: Mapping[int, Link]) -> set[int]:
    """These interfaces and all that lie under them: parents and members, to any depth."""
    found = set(indexes)
    added = found
    while added:
        parents = (links[index].parent for index in added if index in links)
        members = {link.number for link in links.values() if link.master in added}
        added = (members | {parent for parent in parents if parent}) - found
        found = found | added
    return found
