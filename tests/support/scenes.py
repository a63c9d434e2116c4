"""The inputs of the golden results of `udpmon recv`: datagrams, and how the run went."""

from support.drivers import SECOND
from support.sampler import (
    FIRST_ARRIVAL,
    Datagram,
    delayed,
    mark5b_halves,
    mixed,
    udpmon_stream,
    vdif_stream,
    without,
)


def _troubled(vtp):
    stream = vdif_stream(threads=(0, 1), vtp=vtp)
    stream.insert(901, stream[900])
    return without(delayed(stream, 400, 6), 11, 13, *range(600, 640))


SCENES = {
    "clean": lambda: (vdif_stream(vtp=7), {"mode": "VDIF_1000-1-2-2", "duration": "PT4S"}),
    "troubled-bare": lambda: (_troubled(None), {}),
    "troubled-vtp": lambda: (_troubled(5), {"drops": 3}),
    "restart": lambda: (
        vdif_stream(2, vtp=9)
        + vdif_stream(2, vtp=10**9, at=8 * SECOND, start="2026-03-01T12:00:03.4"),
        {},
    ),
    "two-senders": lambda: (
        mixed(vdif_stream(vtp=0), vdif_stream(rate=250, station="Wb", host=2)),
        {"ended": FIRST_ARRIVAL + 7 * SECOND},
    ),
    "other-mode": lambda: (vdif_stream(2, vtp=1), {"mode": "VDIF_8000-1024-16-2"}),
    "mark5b": lambda: (without(mark5b_halves(), 101), {"mode": "Mark5B-8-4-2"}),
    "udpmon": lambda: (without(udpmon_stream(size=1472), 500), {}),
    "strays": lambda: ([Datagram(b"hello", 1008, FIRST_ARRIVAL)] * 3, {}),
}
