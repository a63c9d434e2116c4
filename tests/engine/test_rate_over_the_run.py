"""A received rate is that of the whole run, wherever in it the packets were lost."""

import pytest

from support.counting import Packet, count
from support.drivers import MS, SECOND
from support.participants import merged, participants, spec_of


@pytest.mark.parametrize(
    "arrived",
    [range(5000), range(2000), range(2000, 5000), range(2000, 3000), range(0, 5000, 2), [7], []],
    ids=["all", "dies", "starts late", "both ends", "every other", "one", "none"],
)
def test_the_rate_is_the_share_that_arrived(drive, arrived):
    spec = spec_of(spacing=1000, packet_size=200, duration="PT5S")
    flow = count(drive, [Packet(n, n * MS, (n + 3) * MS) for n in arrived], MS, interval_ns=SECOND)
    result = merged(spec, participants(spec, flow, 5000))
    for part in (result, *result["flows"]["json"]):
        assert part["throughput"] == pytest.approx(len(arrived) * 200 * 8 / 5, rel=0.001)
        assert part["wire-rate"] == pytest.approx(len(arrived) * 266 * 8 / 5, rel=0.001)
