"""A host's own drops are not the path's, wherever they are counted, and other drops excuse nothing.

tests/kernels/guest_cases.py has the same cases for VLANs and bonds, which not every kernel has.
"""

import pytest

import lab
from support import blame, interfaces
from support.blame import STREAM

pytestmark = [pytest.mark.root, pytest.mark.slow]


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    """Both hosts have their addresses on a macvlan."""
    with lab.network() as net:
        interfaces.stack(net, "macvlan")
        with lab.serving(net, tmp_path_factory.mktemp("hosts")) as udpmon:
            yield udpmon


@pytest.fixture
def udpmon(stacked):
    yield stacked
    stacked.network.mend()


def test_a_clean_stack_loses_nothing(udpmon):
    blame.assert_clean(udpmon.run(*STREAM))


def test_a_router_s_loss_behind_a_stack_is_the_path_s(udpmon):
    loss = udpmon.network.plant(lab.RandomLoss(0.03, hits="data"))
    blame.assert_the_path_s(udpmon.run(*STREAM), loss.count())


def test_drops_in_the_sending_port_under_a_stack_are_not_the_path_s(udpmon):
    udpmon.network.plant(lab.PortShaper(blame.TOO_SLOW, silent=True))
    blame.assert_a_port_s(udpmon.run(*STREAM), "sender")


def test_packets_that_are_still_in_the_sender_s_queue_are_not_the_path_s_loss(tmp_path):
    with lab.network() as net, lab.serving(net, tmp_path) as udpmon:
        net.plant(lab.PortShaper(blame.TOO_SLOW, queue_bytes=1_000_000, silent=True))
        result = udpmon.run(*STREAM)
    # How many are lost depends on wmem_max: with a small buffer the sender blocks instead.
    assert (result["verdict"]["state"], result["loss-location"]["path"]) == ("inconclusive", 0)
    assert "sender-queue" in result["verdict"]["codes"]


def test_drops_in_the_receiving_port_under_a_stack_are_not_the_path_s(udpmon):
    interfaces.drop_on_arrival(udpmon.network.far, 0.05)
    try:
        blame.assert_a_port_s(udpmon.run(*STREAM), "receiver")
    finally:
        udpmon.network.far.run("tc qdisc del dev eth0 ingress")


def test_the_interface_that_counts_is_the_one_on_which_the_stream_arrives(tmp_path):
    with lab.network(management=True) as net, lab.serving(net, tmp_path) as udpmon:
        net.far.ip(f"route add {net.near.address} via {net.near.management_address}")
        interfaces.drop_on_arrival(net.far, 0.05)
        blame.assert_a_port_s(udpmon.run(*STREAM), "receiver")


@pytest.mark.parametrize(("frames", "period"), [(10, 0.05), (200, 1)], ids=["steady", "bursts"])
def test_frames_of_an_unknown_protocol_excuse_nothing(tmp_path, frames, period):
    with lab.network() as net, lab.serving(net, tmp_path) as udpmon:
        loss = net.plant(lab.RandomLoss(0.02, hits="data"))
        with interfaces.foreign_flood(net.links[-1], frames, period):
            result = udpmon.run(*STREAM)
        assert interfaces.rx_dropped(net.far) > 3 * loss.count()
        blame.assert_the_path_s(result, loss.count())
