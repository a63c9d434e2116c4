"""Each of the engine's fast paths on a stock kernel, and what it does where that has none.

test_stock_kernels.py runs this file in each guest. The test is the engines' parent, because a start
of Python is slow to emulate.
"""

import contextlib
import os
import re

import pytest

import lab
from lab import kernels
from support.drivers import MS, US, named
from support.engines import pair
from support.simulation import stream
from udpmon.run.engine import engine_path

assert kernels.GUEST, "these cases run only inside an emulated kernel"

ETF = "etf clockid CLOCK_TAI delta 1000000"
CLOCK_ERROR = 50 * US


@pytest.fixture(scope="module")
def net():
    with lab.network(routers=0, mtu=9000) as network:
        # The etf queue would drop the question for a neighbour's address.
        mac = network.far.run("cat /sys/class/net/eth0/address").strip()
        network.near.ip(f"neigh replace {network.far.address} lladdr {mac} dev eth0")
        yield network


@contextlib.contextmanager
def queue(net, kind):
    net.near.run(f"tc qdisc replace dev eth0 root {kind}")
    try:
        yield
    finally:
        net.near.run("tc qdisc del dev eth0 root")


def exchange(net, order, faults=(), **options):
    """The sender's step, the receiver's step, and all the receiver's events."""
    near, far = ([*host.prefix, *faults] for host in (net.near, net.far))
    with pair(engine_path(), net.far.address, near, far, **options) as (sender, receiver):
        sender.order(order)
        sent, seen = sender.read_until("step"), receiver.read_until("step")
        receiver.order("quit")
        receiver.read_until("end")
    assert sent["status"] == "ok"
    return sent, seen, receiver.events


def assert_exact(sent, seen, count):
    for flow, counted in zip(sent["flows"], seen["flows"]):
        assert flow["sent"] == count
        assert 0 <= count - counted["received"] <= seen["drops-after"] * seen["joined"] < count / 2
        assert (counted["duplicated"], counted["reordered"]) == (0, 0)


def delays(sent, events):
    """From each packet's stamp to its arrival. Both hosts have one clock."""
    start = sent["start-utc-ns"] - named(events, "ready")[0]["utc-offset-ns"]
    rows = (row for event in named(events, "times") for row in event["rows"])
    return [arrived - start - left for _, _, left, arrived in rows]


@pytest.mark.parametrize(
    ("name", "kind", "early"), [("fq", "fq", 0), ("etf", ETF, MS)], ids=["fq", "etf"]
)
def test_the_queue_holds_each_packet_until_its_launch_time(net, name, kind, early):
    """etf lets a packet go `delta` early, for the NIC to keep, and drops one that it missed."""
    with queue(net, kind):
        order = stream(MS, 300, step=1)
        sent, seen, events = exchange(net, order, launch_time=name, times=300)
        dropped = int(re.search(r"dropped (\d+)", net.near.run("tc -s qdisc show dev eth0"))[1])
    assert sent["launched"]
    [flow] = seen["flows"]
    assert (sent["flows"][0]["sent"], flow["duplicated"], flow["reordered"]) == (300, 0, 0)
    assert 0 <= 300 - flow["received"] <= (dropped if name == "etf" else 0)
    # The packets were handed over up to 4 ms before their times.
    assert min(delays(sent, events)) > -early - CLOCK_ERROR
    assert "sent-by-class" not in sent["flows"][0]


def test_under_another_queue_the_sender_paces_for_itself(net):
    with queue(net, "fq_codel"):
        sent, seen, events = exchange(net, stream(MS, 100, step=1), launch_time="fq", times=100)
    assert not sent["launched"]
    assert_exact(sent, seen, 100)
    assert min(delays(sent, events)) > -CLOCK_ERROR


@pytest.fixture
def without(tmp_path):
    """Gives the words that run an engine with these faults of tests/fastpath/shim.c."""

    def words(*faults):
        library = os.environ["UDPMON_TEST_SHIM"]
        return ["env", f"LD_PRELOAD={library}", f"SHIM_LOG={tmp_path}", f"SHIM_FAULTS={faults}"]

    return words


@pytest.mark.parametrize(
    ("fault", "flows", "workers", "offloads"),
    [
        (None, 1, 1, ["gso", "gro"]),
        (None, 3, 3, ["gso", "gro"]),
        ("no-steering", 3, 1, ["gso", "gro"]),
        ("no-connect", 1, 1, ["gso", "gro"]),
        ("no-peek", 1, 1, ["gso", "gro"]),
        ("no-segment", 1, 1, ["sendmmsg", "gro"]),
        ("no-gro", 1, 1, ["gso", "none"]),
    ],
)
def test_batches_are_counted_exactly(net, without, tmp_path, fault, flows, workers, offloads):
    # Linux 5.10 merges nothing on veth, so the receiver connects only after a thousand packets.
    count = 4000 if flows == 1 and fault in (None, "no-connect") else 400
    order = stream(250 * US, count, 4200, step=1, workers=flows)
    options = {"flows": flows, "workers": flows, "offload": True, "buffer": 200_000}
    sent, seen, events = exchange(net, order, without("slow-sends", fault), **options)
    assert {path.name for path in tmp_path.iterdir()} == {"slow-sends", fault} - {None}
    assert_exact(sent, seen, count)
    assert len(seen["workers-cpu-ns"]) == workers
    assert [sent["offload"], named(events, "end")[0]["offload"]] == offloads
