"""Datagrams as a sampler would send them, with headers that `baseband` writes."""

import io
import random
import struct
from typing import NamedTuple

import astropy.units as u
from astropy.time import Time
from astropy.utils import iers
from baseband import mark5b, vdif

from support.drivers import SECOND

iers.conf.auto_download = False  # or an old table of leap seconds would be fetched anew
iers.conf.auto_max_age = None

FIRST_ARRIVAL = 5 * SECOND
# The receiver's clock reads 2026-03-01T12:00:00.4 at the first arrival.
UTC_OFFSET_NS = 1_772_366_400_400_000_000 - FIRST_ARRIVAL
FILL_PATTERN = struct.pack("<I", 0x11223344)
FILLS = ("zeros", "all zeros", "marked", "garbage", "all garbage", "pattern", "jive5ab")


class Datagram(NamedTuple):
    head: bytes
    length: int
    arrived: int
    host: int = 1
    port: int = 4000

    @property
    def whole(self):
        return self.head.ljust(self.length, b"\0")


def _bytes(header):
    file = io.BytesIO()
    header.tofile(file)
    return file.getvalue()


def _numbered(vtp, count):
    return b"" if vtp is None else struct.pack("<Q", (vtp + count) % 2**64)


def vdif_stream(
    seconds=4,
    rate=125,
    threads=(0,),
    vtp=None,
    start="2026-03-01T12:00:00.4",
    epoch=None,
    payload=1000,
    station="Ef",
    edv=0,
    invalid=False,
    at=FIRST_ARRIVAL,
    **where,
):
    """2 channels of 2 bits in each thread, which has `rate` frames a second: 1 Mbit/s at first."""
    header = vdif.VDIFHeader.fromvalues(
        edv=edv,
        nchan=2,
        bps=2,
        complex_data=False,
        payload_nbytes=payload,
        station=station,
        invalid_data=invalid,
    )
    if epoch is None:
        header.set_time(Time(start), frame_rate=rate * u.Hz)
    else:
        header["ref_epoch"] = epoch
        whole, part = divmod(round((Time(start) - header.ref_time).sec * 1000), 1000)
        header["seconds"], header["frame_nr"] = whole, part * rate // 1000
    first = header["seconds"] * rate + header["frame_nr"]
    stream = []
    for index in range(round(seconds * rate)):
        header["seconds"], header["frame_nr"] = divmod(first + index, rate)
        for thread in threads:
            header["thread_id"] = thread
            head = _numbered(vtp, len(stream)) + _bytes(header)
            stream.append(Datagram(head, len(head) + payload, at + index * SECOND // rate, **where))
    return stream


def mark5b_halves(seconds=4, rate=100, vtp=77, start="2026-03-01T23:59:58"):
    header = mark5b.Mark5BHeader.fromvalues(time=Time(start))
    start, stream = header.time, []
    for index in range(seconds * rate):
        if index % rate == 0:
            header.time = start + index // rate * u.s
        header["frame_nr"] = index % rate
        for head in (_bytes(header), bytes(16)):
            arrived = FIRST_ARRIVAL + len(stream) * SECOND // rate // 2
            stream.append(Datagram(_numbered(vtp, len(stream)) + head, 5016, arrived))
    return stream


def udpmon_stream(count=1000, size=64, first=0, stamp=0, at=FIRST_ARRIVAL, **where):
    """As udpmon_send 1.5.2 writes them, one each millisecond. Its stamp is a C int of 0.1 us."""
    stamps = (stamp + index * 10_000 for index in range(count))
    return [
        Datagram(
            struct.pack("<i4sqq", 4, b"\4\5\6\7", first + index, now if now < 2**31 else -(2**31)),
            size,
            at + index * 10**6,
            **where,
        )
        for index, now in enumerate(stamps)
    ]


def _fill_header(kind, header, chance):
    """What stands for a VDIF header of 32 bytes."""
    words = list(struct.unpack("<8I", header))
    if kind == "pattern":
        return FILL_PATTERN * 8
    if kind in ("zeros", "all zeros", "jive5ab"):
        words = [0, 0, 0 if kind == "all zeros" else words[2] & 0xFFFFFF, 0, 0, 0, 0, 0]
    elif kind != "marked":
        length, words = words[2] & 0xFFFFFF, [chance.getrandbits(32) for _ in words]
        words[2] = words[2] & ~0xFFFFFF | length if kind == "garbage" else words[2]
    made = vdif.VDIFHeader(words, edv=0, verify=False).copy()
    made["invalid_data"] = True
    return _bytes(made)[:16] + FILL_PATTERN * 4 if kind == "jive5ab" else _bytes(made)


def filled(stream, places, kind="zeros"):
    """The VDIF stream with invalid frames in these places, behind the same VTP numbers."""
    chance, stream = random.Random(kind), list(stream)
    for place in places:
        head = stream[place].head
        stream[place] = stream[place]._replace(
            head=head[:-32] + _fill_header(kind, head[-32:], chance)
        )
    return stream


def renumbered(stream, first=0):
    """Bare frames, behind VTP numbers in the order given. None leaves them bare."""
    return [
        each._replace(head=number + each.head, length=each.length + len(number))
        for place, each in enumerate(stream)
        for number in [_numbered(first, place)]
    ]


def without(stream, *places):
    gone = set(places)
    return [each for place, each in enumerate(stream) if place not in gone]


def delayed(stream, place, by):
    """One datagram arrives just after the one `by` places later."""
    late = stream[place]._replace(arrived=stream[place + by].arrived)
    return [*stream[:place], *stream[place + 1 : place + by + 1], late, *stream[place + by + 1 :]]


def mixed(*streams):
    return sorted((each for stream in streams for each in stream), key=lambda each: each.arrived)
