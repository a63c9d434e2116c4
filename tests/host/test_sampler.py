"""How readings become gains, with a made-up kernel for what cannot be planted in a namespace."""

import pytest

from udpmon.host import counters, sampler
from udpmon.host.ethtool import DriverCounters
from udpmon.host.links import Link
from udpmon.host.queues import Queue


@pytest.fixture
def gains(monkeypatch):
    """Gives the gains between two states of a host with one NIC."""

    def between(*states, sending=False):
        read = sampler.Sampler(sending)
        for state in states:
            link = Link(2, "eth0", receive_drops={"rx_dropped": state.get("rx_dropped", 0)})
            queue = Queue(2, "fq", state.get("queue", 0))
            monkeypatch.setattr(sampler, "read_links", lambda link=link: {2: link})
            monkeypatch.setattr(sampler, "read_queues", lambda queue=queue: [queue])
            monkeypatch.setattr(counters, "protocol_counters", dict)
            monkeypatch.setattr(counters, "backlog_drops", lambda s=state: s.get("backlog", 0))
            monkeypatch.setattr(DriverCounters, "read", lambda *_, s=state: s.get("driver", {}))
            sample = read()
        return {counter.name: gain for counter, gain in sample.gains.items()}

    return between


def test_drops_from_before_the_run_are_no_gain(gains):
    assert gains({"rx_dropped": 900}) == {}


def test_a_queue_s_counter_wraps_at_32_bits_or_is_reset(gains):
    assert gains({"queue": 2**32 - 3}, {"queue": 4}, sending=True) == {"fq queue": 7}
    assert gains({"queue": 900}, {"queue": 0}, sending=True) == {}


def test_a_full_ring_that_only_the_driver_counts_is_a_gain(gains):
    states = ({"driver": {"rx_no_dma_resources": drops}} for drops in (5, 80))
    assert gains(*states) == {"rx_no_dma_resources": 75}


def test_a_full_input_queue_is_told_from_foreign_frames(gains):
    after = {"rx_dropped": 100, "backlog": 30}
    assert gains({}, after) == {"netdev_max_backlog": 30, "rx_dropped": 70}


def test_another_namespace_s_full_input_queue_is_no_gain(gains):
    assert gains({}, {"backlog": 30}) == {}
