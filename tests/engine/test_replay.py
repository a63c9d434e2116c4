"""Long streams from memory, with every statistic on."""

import pytest

from support.counting import percentile
from support.drivers import SECOND, US, named


def assert_exact(events, packets, lost, reordered):
    [flow] = named(events, "replay")
    received = packets - lost
    assert (flow["expected"], flow["received"]) == (packets, received)
    assert (flow["reordered"], flow["duplicated"], flow["too-late"]) == (reordered, 0, 0)
    assert flow["runs"] == [[1, lost]]
    assert sum(held for _, held in flow["extents"]) == reordered
    assert percentile(flow["extents"], 1) == 7

    intervals = named(events, "interval")
    assert sum(interval["received"] for interval in intervals) == received
    assert sum(interval["reordered"] for interval in intervals) == reordered
    gaps = flow["gaps"]
    assert gaps["under"] + sum(held for _, held in gaps["bins"]) + gaps["over"] == received - 1
    assert gaps["span-ns"] / (packets - 1) == pytest.approx(18 * US, rel=1e-4)

    # The driver's clocks drift by 2^-16, and its delays are spread evenly over 4.5 us.
    variation = flow["delay"]["variation"]
    assert sum(held for _, held in variation) == received
    assert flow["delay"]["drift-ppm"] == pytest.approx(1e6 / 2**16, abs=0.01)
    assert percentile(variation, 0.5) == pytest.approx(2250, rel=0.03)
    assert percentile(variation, 0.999) == pytest.approx(4500, rel=0.03)
    return flow


def test_a_minute(drive):
    counts = {"packets": 3_333_333, "lost": 21, "reordered": 182}
    assert_exact(drive("replay", interval_ns=SECOND, **counts), **counts)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_day_at_4_gbit_s(plain):
    """The counts of a real day from Jodrell Bank to Stockholm (Cullen, NEXPReS, 2012)."""
    counts = {"packets": 4_794_877_189, "lost": 2102, "reordered": 18_292}
    events = plain.run("replay", timeout_s=850, interval_ns=SECOND, **counts)
    assert assert_exact(events, **counts)["memory-bytes"] < 32 * 2**20
