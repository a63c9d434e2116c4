"""The connected socket that a receiver opens for a flow in batches hides nothing and reorders
nothing. The test plays the sender."""

import contextlib
import signal
import socket
from pathlib import Path

import pytest

from support import live
from support.drivers import SECOND
from support.engines import engine
from support.protocol import END, HELLO, data, message, start


def sockets_at(port):
    tables = (Path("/proc/net", name).read_text() for name in ("udp", "udp6"))
    rows = (line.split() for table in tables for line in table.splitlines())
    return [row for row in rows if row[1].endswith(f":{port:04X}")]


def connected_to(port, peer_port):
    return any(row[2].endswith(f":{peer_port:04X}") for row in sockets_at(port))


def queued_at(port):
    return sum(int(row[4].partition(":")[2], 16) for row in sockets_at(port))


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def answered(sock):
    with contextlib.suppress(socket.timeout):
        return sock.recv(200)


@pytest.mark.parametrize(
    ("local", "address"), [("127.0.0.1",) * 2, ("0.0.0.0", "127.0.0.1"), ("::", "::1")]
)
def test_a_stream_whose_source_port_changes_is_counted_in_order(program, local, address):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with contextlib.ExitStack() as stack:
        receiver = stack.enter_context(engine(program, "receive", local=local, port=0, offload=1))
        port = receiver.read_until("ready")["port"]
        first, second = (
            stack.enter_context(socket.socket(family, socket.SOCK_DGRAM)) for _ in "12"
        )

        def send(sock, *datagrams):
            for each in datagrams:
                sock.sendto(each, (address, port))

        def packets(sock, low, high):
            send(sock, *(data(number, batch=8) for number in range(low, high)))

        send(first, message(HELLO))
        receiver.read_until("peer")
        receiver.order("admit station=0")
        first.settimeout(0.05)
        live.wait_for(lambda: send(first, message(HELLO)) or answered(first))
        send(first, start(count=1300, span=100 * SECOND))
        receiver.read_until("started")
        for low in range(0, 1220, 20):
            packets(first, low, low + 20)
            while queued_at(port):
                assert receiver.child.poll() is None
        live.wait_for(lambda: connected_to(port, first.getsockname()[1]))

        # Both sockets hold packets when it wakes, and each has the older ones in turn.
        for low, early, late in ((1220, first, second), (1260, second, first)):
            receiver.child.send_signal(signal.SIGSTOP)
            live.wait_for(lambda: is_stopped(receiver.child.pid))
            packets(early, low, low + 20)
            packets(late, low + 20, low + 40)
            receiver.child.send_signal(signal.SIGCONT)
            live.wait_for(lambda: queued_at(port) == 0)
        send(second, b"", b"stray")
        send(first, message(END, count=1300))
        [flow] = receiver.read_until("step")["flows"]
        receiver.order("quit")
        assert receiver.read_until("end")["foreign"] == 2
    assert (flow["received"], flow["duplicated"], flow["reordered"]) == (1300, 0, 0)
