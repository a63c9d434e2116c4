"""Gaps, jitter, the timeline, bursts and the log of single packets."""

import statistics
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.counting import (
    Packet,
    count,
    evenly,
    first_copies,
    jitters,
    linear_bins,
    reordering,
    stretch,
)
from support.drivers import HOUR, SECOND, US, named, seeded

SPACING = 100 * US


@st.composite
def streams(draw):
    """Packets in the order of arrival, some lost, some repeated and some badly delayed."""
    offset = draw(st.sampled_from([0, HOUR, -HOUR]))
    delays = st.integers(0, 300) | st.integers(0, 3 * SPACING) | st.integers(0, 200 * SPACING)
    copies = draw(st.lists(st.lists(delays, max_size=2), min_size=3, max_size=80))
    packets = [
        Packet(number, number * SPACING, number * SPACING + offset + delay)
        for number, copy in enumerate(copies)
        for delay in copy
    ]
    return sorted(packets, key=lambda packet: packet.arrived)


@pytest.mark.slow
@seeded(60)
@given(
    packets=streams(),
    origin=st.sampled_from([-1, 0, 99_900]),
    width=st.sampled_from([0, 1, 7, 10 * US]),
)
def test_gaps_and_jitter_match_the_definitions(drive, packets, origin, width):
    flow = count(drive, packets, SPACING, histogram_origin_ns=origin, histogram_width_ns=width)
    firsts = first_copies(packets)
    if len(firsts) < 2:
        assert not {"gaps", "jitter-ns"} & set(flow)
        return
    assert flow["jitter-ns"] == pytest.approx(jitters(firsts)[-1], rel=1e-9, abs=1e-9)

    values = [b.arrived - a.arrived for a, b in zip(firsts, firsts[1:])]
    gaps = flow["gaps"]
    assert (gaps["count"], gaps["span-ns"]) == (len(values), sum(values))
    assert (gaps["min-ns"], gaps["max-ns"]) == (min(values), max(values))
    assert gaps["variance"] == pytest.approx(statistics.pvariance(values), rel=1e-6, abs=0.1)
    assert gaps["width-ns"] == (width or SPACING // 100)
    assert origin in (-1, gaps["origin-ns"])
    inside = [value for value in values if gaps["origin-ns"] <= value < gaps["top-ns"]]
    assert dict(gaps["bins"]) == linear_bins(inside, gaps["origin-ns"], gaps["width-ns"])
    assert gaps["under"] == sum(value < gaps["origin-ns"] for value in values)
    assert gaps["over"] == sum(value >= gaps["top-ns"] for value in values)


def test_gaps_at_the_ends_of_the_histogram(drive):
    times = [0, 999, 1999, 6998, 11998]
    packets = [Packet(i, i, time) for i, time in enumerate(times)]
    gaps = count(drive, packets, histogram_origin_ns=1000, histogram_width_ns=10)["gaps"]
    assert (gaps["under"], gaps["bins"], gaps["over"]) == (1, [[0, 1], [399, 1]], 1)


@pytest.mark.parametrize("spacing", [1, 99, 3906, 15625, 62500, SECOND])
def test_the_spacing_lies_in_the_middle_of_a_bin(drive, spacing):
    gaps = count(drive, [stretch(0, 5, spacing)], spacing)["gaps"]
    [(index, held)] = gaps["bins"]
    assert held == 4
    assert abs(gaps["origin-ns"] + (index + 0.5) * gaps["width-ns"] - spacing) <= 0.5


@pytest.mark.parametrize("gap", [3, 1_234_567, 987_654_321, 9_876_543_211])
def test_even_gaps_far_from_the_plan_have_no_variance_to_speak_of(drive, gap):
    """A shaper or a slow sender does this. A negative variance would have no square root."""
    variance = count(drive, [stretch(0, 100_000, gap)], 15625)["gaps"]["variance"]
    assert 0 <= variance <= (gap * 1e-5) ** 2


@pytest.mark.slow
@seeded(60)
@given(
    packets=streams(),
    interval=st.sampled_from([SPACING // 3, SPACING, 7 * SPACING, SECOND]),
    checkpoints=st.sets(st.integers(0, 100), max_size=4),
)
def test_the_timeline_adds_up_by_time_of_sending(drive, packets, interval, checkpoints):
    script = list(packets)
    for place in checkpoints:
        script.insert(place, "checkpoint")
    events = defaultdict(list)
    for event in count(drive, script, SPACING, interval_ns=interval).intervals:
        events[event["index"]].append(event)
    assert set(events) == {packet.sent // interval for packet in packets}

    firsts = first_copies(packets)
    late, jitter = reordering(firsts), dict(zip(firsts, jitters(firsts)))
    for index, parts in events.items():
        own = [packet for packet in firsts if packet.sent // interval == index]
        copies = sum(packet.sent // interval == index for packet in packets)
        assert sum(part["received"] for part in parts) == len(own)
        assert sum(part["duplicated"] for part in parts) == copies - len(own)
        assert sum(part["reordered"] for part in parts) == sum(p.number in late for p in own)
        timed = [part for part in parts if part["received"]]
        assert min(part["min-delay-ns"] for part in timed) == min(p.delay for p in own)
        assert max(part["max-delay-ns"] for part in timed) == max(p.delay for p in own)
        assert timed[-1]["jitter-ns"] == pytest.approx(jitter[own[-1]], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("offset", [HOUR, -HOUR])
def test_clocks_an_hour_apart(drive, offset):
    flow = count(drive, [stretch(0, 50_000, SPACING, offset)], SPACING, interval_ns=SECOND)
    assert [event["received"] for event in flow.intervals] == [10_000] * 5
    for event in flow.intervals:
        assert event["jitter-ns"] < 1e-9
        assert event["min-delay-ns"] == event["max-delay-ns"] == offset
    assert flow["jitter-ns"] < 1e-9
    assert (flow["delay"]["variation"], flow["delay"]["drift-ppm"]) == ([[0, 50_000]], 0)


def test_nothing_to_divide_by(drive):
    none, one = (count(drive, evenly(numbers), interval_ns=SECOND) for numbers in ([], [0]))
    assert (none["received"], none.intervals) == (0, [])
    assert not {"gaps", "jitter-ns", "delay"} & set(none)
    assert one["received"] == 1
    assert not {"gaps", "jitter-ns"} & set(one)
    assert "drift-ppm" not in one["delay"]


def through_bottleneck(bursts, size, room, service):
    """Bursts at 1 us a packet through a drop-tail queue that holds `room` packets."""
    packets, departures = [], []
    for number in range(bursts * size):
        sent = number * US + number // size * SECOND
        departures = [time for time in departures if time > sent]
        if len(departures) < room:
            departures.append(max([sent, *departures]) + service)
            packets.append(Packet(number, sent, departures[-1] + HOUR))
    return packets


@pytest.mark.parametrize(("room", "service"), [(20, 10 * US), (100, 2 * US), (300, 80 * US)])
def test_bursts_find_the_queue_and_the_rate_of_a_bottleneck(drive, room, service):
    bursts = count(drive, through_bottleneck(4, 500, room, service), burst=500)["bursts"]
    [(queued, times)] = bursts["queued"]
    assert abs(queued - room) <= 2
    assert (times, bursts["overflowed"]) == (4, 4)
    assert bursts["span-ns"] == bursts["gaps"] * service


def test_bursts_that_fit_do_not_overflow(drive):
    bursts = count(drive, through_bottleneck(3, 50, 100, US), burst=50)["bursts"]
    assert (bursts["overflowed"], bursts["queued"]) == (0, [[0, 3]])


def test_the_logs_keep_what_was_asked_for_and_no_more(drive):
    packets = evenly([0, 0, 2, 1, *range(4, 6000, 2)])
    flow = count(drive, packets, times=2500, times_skip=2, lost=3)
    rows = [row for event in named(flow.events, "times") for row in event["rows"]]
    assert rows == [[0, *packet] for packet in first_copies(packets)[2:2502]]
    assert flow.runs == [(3, 1), (5, 1), (7, 1)]
