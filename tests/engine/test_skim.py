"""Reading only the heads of joined packets, from a real socket."""

import json
import random
import socket
import struct
import subprocess

import pytest

from support import live

UDP_SEGMENT = 103
# Packet size and datagram length: alike and unlike, short at the end, small, single and empty.
KINDS = [(4096, 3 * 4096)] * 3 + [(4096, 2 * 4096 + 5), (4100, 3 * 4096), (200, 1000), (100, 250)]
KINDS += [(8040, 8040), (128, 128), (1, 1), (1, 0), (1, 0)]
LONGEST_QUEUE = 20  # more than one call reads, and within the smallest usual socket buffer


def send(sock, chance, size, length):
    """Returns the length and the head of each packet."""
    data = chance.getrandbits(8 * length + 8).to_bytes(length + 1, "big")[:length]
    sock.sendmsg([data], [(socket.IPPROTO_UDP, UDP_SEGMENT, struct.pack("H", size))])
    packets = [data[at : at + size] for at in range(0, max(length, 1), size)]
    return [(len(packet), packet[:128].hex()) for packet in packets]


@pytest.mark.parametrize("build", ["plain", "sanitized"])
def test_every_head_is_read_once_whatever_else_is_queued(request, build):
    built = request.getfixturevalue(build) or pytest.skip("the compiler lacks the sanitizers")
    chance = random.Random(1)
    reading = live.process([built.program("heads")], stdin=subprocess.PIPE)
    with reading as reader, socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        events = map(json.loads, reader.stdout)
        sock.connect(("127.0.0.1", next(events)["port"]))
        for _ in range(20):
            kinds = chance.choices(KINDS, k=chance.randint(1, LONGEST_QUEUE))
            sent = [packet for kind in kinds for packet in send(sock, chance, *kind)]
            seen = []
            while len(seen) < len(sent):
                reader.stdin.write(b"read\n")
                while (event := next(events))["event"] == "packet":
                    seen.append((event["length"], event["head"]))
                assert not event["skim-failed"]
            assert seen == sent
