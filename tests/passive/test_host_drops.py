"""Whose loss `udpmon recv` calls it when this host's counters rise."""

import signal
import socket
import struct
import time

import pytest

from support import live
from support.live import reasons
from support.sampler import vdif_stream, without
from udpmon.model.ports import PortEvidence, Rise

LOST = range(260, 340, 2)  # 40 frames, in the third second


def location(result):
    return {where: packets for where, packets in result["loss-location"].items() if packets}


def test_bad_checksums_are_damage_on_the_path(receive):
    result = receive(
        without(vdif_stream(), *LOST), drops=40, ports=PortEvidence(checksum_errors=40)
    )
    assert (result["verdict"]["state"], location(result)) == ("fail", {"path": 40})
    assert result["packets"]["damaged"] == 40
    assert "bad UDP checksum" in reasons(result)
    assert "rmem_max" not in reasons(result)


def test_another_sockets_bad_checksums_do_not_hide_an_overflow(receive):
    ports = PortEvidence(checksum_errors=500, buffer_errors=40)
    result = receive(without(vdif_stream(), *LOST), drops=40, ports=ports)
    assert (result["verdict"]["state"], location(result)) == ("inconclusive", {"receiver": 40})


@pytest.mark.parametrize("frames", [500, 0], ids=["before a stream", "alone"])
def test_damage_that_leaves_no_gap(receive, frames):
    ports = PortEvidence(checksum_errors=40)
    result = receive(vdif_stream()[:frames], ended=9 * 10**9, drops=40, ports=ports)
    assert result["verdict"]["codes"] == ["damaged-without-gap"]


@pytest.mark.parametrize(
    ("start", "state", "where"), [(2.2, "inconclusive", "unknown"), (0.1, "fail", "path")]
)
def test_the_interfaces_drops_excuse_only_loss_at_their_time(receive, start, state, where):
    ports = PortEvidence([Rise("eth0 rx_missed_errors", start, start + 0.2, 40)], total=40)
    result = receive(without(vdif_stream(), *LOST), ports=ports)
    assert (result["verdict"]["state"], location(result)) == (state, {where: 40})


@pytest.mark.root
def test_real_datagrams_with_a_bad_checksum(env):
    address, stream = live.loopback_address(), vdif_stream(vtp=0)
    words = [*live.UDPMON, "recv", "--json", "--listen", address]
    raw = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP)
    with live.process(words, env) as child, raw:
        live.read_until(child.stderr, "listening")
        for place, each in enumerate(stream):
            # Zero means no checksum, and the right one for these frames is never 1.
            header = struct.pack("!4H", 4000, 2630, 8 + each.length, place in LOST)
            raw.sendto(header + each.whole, (address, 0))
            if place % 20 == 19:
                time.sleep(0.01)
        live.read_until(child.stderr, "received")
        child.send_signal(signal.SIGINT)
        result = live.result_of(child)
    assert (result["verdict"]["state"], location(result)) == ("fail", {"path": 40})
    assert result["packets"]["damaged"] == result["hosts"]["receiver"]["socket-drops"] == 40
