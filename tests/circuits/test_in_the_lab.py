"""The whole life of a circuit, through the commands alone, over a path with planted faults.

Each test runs against the double, and against a real OpenNSA if UDPMON_TEST_OPENNSA gives its URL.
docs/develop/circuits.md says how that must be set up.
"""

import contextlib
import ctypes
import json
import os
import select
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

import lab
from support import live, meshes, nsi
from support.site import words

pytestmark = [pytest.mark.root, pytest.mark.slow, pytest.mark.paced]

CAPACITY = 18_000_000  # what the schedule's 16 Mbit/s need, in frames of 1,000 bytes
SHORT = ("--ramp", "8s", "--duration", "1s", "--json", "--out", "report.html")


@contextlib.contextmanager
def reachable_from(namespace, url):
    """Relays the URL's port from the namespace's loopback to ours."""
    address = urlsplit(url).hostname, urlsplit(url).port

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(address, 20) as far:
                other = {self.request: far, far: self.request}
                while ready := select.select(list(other), [], [], 20)[0]:
                    chunk = ready[0].recv(65536)
                    if not chunk:
                        return
                    other[ready[0]].sendall(chunk)

    def listen():
        with open(f"/run/netns/{namespace.name}") as file:
            assert ctypes.CDLL(None).setns(file.fileno(), 0) == 0
        return socketserver.ThreadingTCPServer(address, Relay)

    # Only the pool's one thread enters the namespace, and the socket stays there.
    with ThreadPoolExecutor(1) as pool, pool.submit(listen).result() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class Booked:
    """A circuit from the near host to the far one, whose path is dead until it is opened."""

    def __init__(self, net, udpmon, folder):
        self.net, self._udpmon, self._folder = net, udpmon, folder
        self._dead = net.plant(lab.DeadCircuit())
        self.start = int(time.time()) + 6
        schedule = nsi.write_schedule(folder, self.start + 60, 600, On=8)
        options = "--schedule", schedule, "--margin", "60s", "--yes", "--json"
        (row,) = json.loads(self.command("book", *options))
        assert (row["capacity"], row["stations"]) == (CAPACITY, ["Onsala", "JIVE"])
        self.id = row["id"]

    def _started(self, action, *options):
        return self._udpmon.start("circuit", action, self._folder / "stations.yaml", *options)

    def command(self, action, *options):
        with self._started(action, *options) as child:
            out, err = child.communicate(timeout=60)
        assert child.returncode == 0, err
        return out

    def listed(self):
        return [row for row in json.loads(self.command("list", "--json")) if row["id"] == self.id]

    def accept(self, *options, late_s=0):
        """Returns the report, and how late the path really opened. None keeps it dead."""
        with self._started("accept", self.id, *SHORT, *options) as child:
            if late_s is not None:
                time.sleep(max(self.start + late_s - time.time(), 0))
                self._dead.remove()
            opened_s = time.time() - self.start
            out, err = child.communicate(timeout=100)
        assert out, err
        report = json.loads(out)
        assert child.returncode == {"fail": 1, "inconclusive": 3}.get(report["verdict"]["state"], 0)
        page = words((self._folder / "report.html").read_text())
        assert all(reason in page for reason in report["verdict"]["reasons"])
        return report, opened_s


@pytest.fixture(params=["double", "opennsa"])
def booking(request, tmp_path):
    url = os.environ.get("UDPMON_TEST_OPENNSA")
    if request.param == "double":
        url = request.getfixturevalue("provider").url
    elif not url:
        pytest.skip("UDPMON_TEST_OPENNSA does not give the URL of an OpenNSA")

    @contextlib.contextmanager
    def booked(*faults):
        with lab.network(management=True) as net, lab.serving(net, tmp_path) as udpmon:
            near, far = (
                {"host": host.management_address, "circuit_address": host.address}
                for host in (net.near, net.far)
            )
            onsala = meshes.station("Onsala", code="On", stp=nsi.stp("onsala"), **near)
            jive = meshes.correlator("JIVE", stp=nsi.stp("jive"), **far)
            # With a lower loss-warn, a step that is repeated after a stall has too few packets.
            nsi.write_list(
                tmp_path, url, onsala, jive, via="serve", loss_warn=0.008, loss_fail=0.01
            )
            for fault in faults:
                net.plant(fault)
            with reachable_from(net.near, url):
                circuit = Booked(net, udpmon, tmp_path)
                try:
                    yield circuit
                finally:
                    circuit.command("release", circuit.id)
                assert circuit.listed() == []

    return booked


def states(report):
    return [(check["name"], check["state"]) for check in report["checks"]]


def test_a_good_circuit_is_booked_accepted_and_released(booking):
    with booking(lab.Shaper(CAPACITY, queue_bytes=50_000)) as circuit:
        assert [row["active"] for row in circuit.listed()] == [False]
        report, _ = circuit.accept("--overload")
        assert [row["active"] for row in circuit.listed()] == [True]
    names = ("start", "mtu", "mtu", "capacity", "capacity", "stream", "overload")
    assert states(report) == [(name, "pass") for name in names], report["verdict"]


def test_a_late_circuit_fails_and_its_lateness_is_bracketed(booking):
    with booking() as circuit:
        report, opened_s = circuit.accept("--grace", "2s", late_s=8)
    assert report["verdict"]["codes"][0] == "circuit-late", report["verdict"]
    assert 2 < report["late"]["at-least-s"] <= opened_s < report["late"]["at-most-s"] + 0.5


def test_an_undersized_circuit_fails_with_its_rate_and_its_mtu(booking):
    narrow = lab.Shaper(12_000_000, queue_bytes=20_000, reverse=True), lab.Mtu(1400, silent=True)
    with booking(*narrow) as circuit:
        report, _ = circuit.accept()
    assert states(report)[1:5] == [
        *(("mtu", "fail"), ("mtu", "fail"), ("capacity", "pass"), ("capacity", "fail"))
    ], report["verdict"]
    assert "Capacity, JIVE to Onsala: The circuit is undersized" in live.reasons(report)
    assert report["checks"][1]["measured"] == "1400 bytes"
    assert 8_900_000 < report["checks"][4]["result"]["wire-rate"] < 12_300_000


def test_a_circuit_that_is_called_active_and_carries_nothing_fails(booking):
    with booking() as circuit:
        report, _ = circuit.accept("--wait", "3s", late_s=None)
    assert (states(report), report["verdict"]["codes"]) == ([("start", "fail")], ["circuit-dead"])
    assert "although the provider called it active" in live.reasons(report)
