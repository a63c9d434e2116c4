"""A stream through the engine's counting, and naive models of what must come out."""

import math
from collections import Counter
from typing import NamedTuple

from support.drivers import MS, US, line, named

WINDOW = 2**20
JUMPS = 8192


class Packet(NamedTuple):
    number: int
    sent: int
    arrived: int

    @property
    def delay(self):
        return self.arrived - self.sent

    def __str__(self):
        return f"packets first={self.number} sent={self.sent} arrived={self.arrived}"


def evenly(numbers, spacing=US):
    """Packets that were sent in the order of their numbers, and arrive evenly in this order."""
    return [Packet(n, n * spacing, MS + i * spacing) for i, n in enumerate(numbers)]


def stretch(first, count, spacing=US, delay=MS, slope=0, stride=1):
    """An order for many packets in a row, whose delay grows by `slope` ns with each."""
    return line(
        "packets",
        first=first,
        count=count,
        stride=stride,
        sent=first * spacing,
        arrived=first * spacing + delay,
        sent_step=spacing * stride,
        arrived_step=spacing * stride + slope,
    )


class Counted(dict):
    """A flow's figures, with the events that came beside them."""

    def __init__(self, events):
        super().__init__(named(events, "flow")[-1])
        self.events = events
        self.lost = self["expected"] - self["received"]
        self.runs = [(row[1], row[2]) for event in named(events, "lost") for row in event["rows"]]
        self.intervals = named(events, "interval")
        self.outages = [(event["first"], event["packets"]) for event in named(events, "outage")]


def count(drive, script, spacing=US, burst=0, **options):
    orders = [line("begin", spacing=spacing, burst=burst), *script, "finish"]
    return Counted(drive("count", orders, **{"lost": 20000, **options}))


def first_copies(packets):
    firsts = {}
    for packet in packets:
        firsts.setdefault(packet.number, packet)
    return list(firsts.values())


def reordering(firsts):
    """RFC 4737: (extent, lateness) of each packet that came after one with a larger number."""
    found = {}
    for position, packet in enumerate(firsts):
        for earlier, other in enumerate(firsts[:position]):
            if other.number > packet.number:
                found[packet.number] = (position - earlier, packet.arrived - other.arrived)
                break
    return found


def loss_runs(numbers):
    """RFC 3357: (first, length) of each run of missing numbers below the highest."""
    ordered = [-1, *sorted(set(numbers))]
    return [(a + 1, b - a - 1) for a, b in zip(ordered, ordered[1:]) if b - a > 1]


def jitters(firsts):
    """RFC 3550's estimate after each packet."""
    values = [0.0]
    for before, after in zip(firsts, firsts[1:]):
        values.append(values[-1] + (abs(after.delay - before.delay) - values[-1]) / 16)
    return values


def linear_bins(values, origin, width):
    return Counter((value - origin) // width for value in values)


def percentile(histogram, share):
    """Nearest rank."""
    rank = max(math.ceil(share * sum(held for _, held in histogram)), 1)
    for largest, held in histogram:
        rank -= held
        if rank <= 0:
            return largest
    raise AssertionError("the histogram is empty")


def assert_histogram(histogram, values, slack=0):
    """Each bin gives its true largest value, and its values share their 7 leading bits."""
    values = sorted(values)
    assert sum(held for _, held in histogram) == len(values)
    tops = [largest for largest, _ in histogram]
    assert tops == sorted(set(tops))
    at = 0
    for largest, held in histogram:
        assert abs(values[at + held - 1] - largest) <= slack
        assert values[at] + slack >= largest - largest % (1 << max(largest.bit_length() - 7, 0))
        at += held
