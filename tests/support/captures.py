"""Packets and capture files, laid out as the RFCs and the pcap and pcapng drafts describe them."""

import ipaddress
import itertools
import struct
from typing import NamedTuple

from support.sampler import UTC_OFFSET_NS

ETHERNET, RAW, COOKED, COOKED_2 = 1, 101, 113, 276
SNAP = 160
_identifiers = itertools.count()


class Packet(NamedTuple):
    time: int  # UTC, in nanoseconds
    head: bytes  # the rest is zeros
    length: int
    interface: int = 0


def _ip(version, host, body, length, offset, more, identifier):
    if version == 4:
        ends = bytes([192, 0, 2, host, 198, 51, 100, 2])
        fragment = more << 13 | offset // 8
        header = struct.pack("!BBHHHBBH", 0x45, 0, 20 + length, identifier, fragment, 60, 17, 0)
        checksum = struct.pack("!H", -int.from_bytes(header + ends, "big") % 0xFFFF)
        return header[:10] + checksum + ends + body
    ends = b"".join(ipaddress.ip_address(f"2001:db8:{a}").packed for a in (f":{host}", "1::2"))
    extension = struct.pack("!BBHI", 17, 0, offset | more, identifier) if offset or more else b""
    header = struct.pack("!IHBB", 6 << 28, len(extension) + length, 44 if extension else 17, 60)
    return header + ends + extension + body


def _link(link, version, vlans, interface):
    types = [
        *(0x8100 if vlan == vlans[-1] else 0x88A8 for vlan in vlans),
        {4: 0x800, 6: 0x86DD}[version],
    ]
    first = struct.pack("!H", types[0])
    tags = b"".join(struct.pack("!HH", *each) for each in zip(vlans, types[1:]))
    return {
        ETHERNET: bytes.fromhex("020000000099020000000001") + first + tags,
        COOKED: struct.pack("!HHH8x", 0, 1, 6) + first + tags,
        COOKED_2: first + struct.pack("!HIHBB8x", 0, interface, 1, 0, 6) + tags,
        RAW: b"",
    }[link]


def packets(datagrams, version=4, vlans=(), port=2630, link=ETHERNET, piece=None, interface=0):
    """Of support.sampler's datagrams. `piece` is the size of each fragment."""
    made = []
    for each in datagrams:
        body = struct.pack("!HHHH", each.port, port, 8 + each.length, 0) + each.head
        total, identifier = 8 + each.length, next(_identifiers) % 2**16
        for offset in range(0, total, piece or total):
            length = min(piece or total, total - offset)
            part, more = body[offset : offset + length], offset + length < total
            head = _link(link, version, vlans, interface)
            head += _ip(version, each.host, part, length, offset, more, identifier)
            made.append(
                Packet(
                    each.arrived + UTC_OFFSET_NS, head, len(head) - len(part) + length, interface
                )
            )
    return made


def joined(datagrams, counts):
    """As offload joins datagrams of one size, so many at a time in turn."""
    rest, made = list(datagrams), []
    for count in itertools.cycle(counts):
        if not rest:
            break
        group, rest = rest[:count], rest[count:]
        whole = b"".join(each.whole for each in group)
        made.append(group[-1]._replace(head=whole, length=len(whole)))
    return made


def by_time(*lists):
    return sorted(itertools.chain(*lists), key=lambda each: each.time)


def _kept(packet, snap):
    return packet.head.ljust(min(packet.length, snap), b"\0")[:snap]


def pcap(found, snap=SNAP, link=ETHERNET, order="<", nano=False):
    parts = [
        struct.pack(f"{order}IHHiIII", 0xA1B23C4D if nano else 0xA1B2C3D4, 2, 4, 0, 0, snap, link)
    ]
    for each in found:
        second, part = divmod(each.time, 10**9)
        kept = _kept(each, snap)
        parts += [
            struct.pack(
                f"{order}IIII", second, part if nano else part // 1000, len(kept), each.length
            ),
            kept,
        ]
    return b"".join(parts)


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    return (
        struct.pack(f"{order}II", kind, len(body) + 12)
        + body
        + struct.pack(f"{order}I", len(body) + 12)
    )


def pcapng(found, snap=SNAP, links=(ETHERNET,), order="<", digits=9, drops=None):
    parts = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)]
    options = struct.pack(f"{order}HH4sHHB3xI", 2, 3, b"eth", 9, 1, digits, 0)
    parts += [
        block(1, struct.pack(f"{order}HHI", link, 0, snap) + options, order) for link in links
    ]
    for each in found:
        ticks, kept = divmod(each.time // 10 ** (9 - digits), 2**32), _kept(each, snap)
        parts.append(
            block(
                6,
                struct.pack(f"{order}5I", each.interface, *ticks, len(kept), each.length) + kept,
                order,
            )
        )
    if drops is not None:
        parts.append(block(5, struct.pack(f"{order}IIIHHQI", 0, 0, 0, 5, 8, drops, 0), order))
    return b"".join(parts)
