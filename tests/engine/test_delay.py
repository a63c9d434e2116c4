"""Delay variation, with the clocks' drift removed and a filling queue left in."""

import math
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.counting import Packet, assert_histogram, count, percentile, stretch
from support.drivers import HOUR, MS, SECOND, US, seeded


def stream(delays, spacing):
    packets = [Packet(i, i * spacing, i * spacing + delay) for i, delay in enumerate(delays)]
    return sorted(packets, key=lambda packet: packet.arrived)


def minima_of(packets):
    seconds = {}
    for packet in packets:
        seconds.setdefault(packet.sent // SECOND, []).append(packet)
    return [min(second, key=lambda packet: packet.delay) for second in seconds.values()]


def slope_through(minima):
    mean = Fraction(sum(packet.sent for packet in minima), len(minima))
    return sum((p.sent - mean) * p.delay for p in minima) / sum(
        (p.sent - mean) ** 2 for p in minima
    )


@pytest.mark.slow
@seeded(40)
@given(
    delays=st.lists(st.integers(0, 100) | st.integers(0, 80 * MS), min_size=1, max_size=200),
    offset=st.sampled_from([0, HOUR, -HOUR]),
)
def test_within_one_second_it_is_the_height_above_the_smallest_delay(drive, delays, offset):
    delay = count(drive, stream([offset + value for value in delays], MS), MS)["delay"]
    assert_histogram(delay["variation"], [value - min(delays) for value in delays])
    assert delay["first-min-ns"] == offset + min(delays)


@pytest.mark.slow
@seeded(30)
@given(
    seconds=st.integers(3, 16),
    ppm=st.integers(-300, 300),
    noise=st.sampled_from([10, 20 * US, 200 * US]),
    seed=st.integers(0, 2**32),
)
def test_a_short_run_matches_a_line_through_the_minima(drive, seconds, ppm, noise, seed):
    chance, spacing = random.Random(seed), 20 * MS
    delays = [HOUR + i * 20 * ppm + chance.randrange(noise) for i in range(50 * seconds)]
    packets = stream(delays, spacing)
    minima = minima_of(packets)
    slope = slope_through(minima)
    floor = min(packet.delay - slope * packet.sent for packet in minima)
    heights = [max(round(packet.delay - slope * packet.sent - floor), 0) for packet in packets]

    delay = count(drive, packets, spacing)["delay"]
    assert delay["drift-ppm"] == pytest.approx(float(slope) * 1e6, abs=1e-6)
    assert not delay["growing"]
    assert_histogram(delay["variation"], heights, slack=1)


@pytest.mark.parametrize("flows", [1, 32])
@pytest.mark.parametrize("ppm", [-400, -20, 20, 400])
def test_drift_is_removed_from_a_long_fast_stream(drive, ppm, flows):
    """Far more samples than the queue holds, with 0.2 % of them held up by 300 us."""
    spacing, slope, script = 50 * US, ppm // 20, []
    for first in range(0, 1_000_000, 5000):
        script.append(stretch(first, 4990, spacing, first * slope, slope))
        script.append(stretch(first + 4990, 10, spacing, (first + 4990) * slope + 300 * US, slope))
    delay = count(drive, script, spacing, flows=flows)["delay"]
    assert delay["variation"] == [[0, 998_000], [300 * US, 2000]]
    assert (delay["drift-ppm"], delay["growing"]) == (pytest.approx(ppm), False)


def test_a_drift_that_wanders_is_followed(drive):
    """An hour in which the drift goes from 0 to 60 ppm. One line would be 20 ms out."""
    script, delay = [], 0
    for minute in range(60):
        script.append(stretch(600 * minute, 600, 100 * MS, delay, 100 * minute))
        delay += 600 * 100 * minute
    assert percentile(count(drive, script, 100 * MS)["delay"]["variation"], 1) < 20 * US


@pytest.mark.parametrize(("spacing", "seconds"), [(MS, 3), (MS, 100), (10 * US, 10)])
def test_a_filling_queue_is_not_taken_for_drift(drive, spacing, seconds):
    packets = seconds * SECOND // spacing
    delay = count(drive, [stretch(0, packets, spacing, slope=spacing // 100)], spacing)["delay"]
    assert (delay["drift-ppm"], delay["growing"]) == (pytest.approx(10_000), True)
    assert percentile(delay["variation"], 1) == (packets - 1) * spacing // 100
    assert percentile(delay["variation"], 0.5) == pytest.approx(seconds * 5 * MS, rel=0.02)


@pytest.mark.parametrize("raised", [range(5000, 10_000), range(8000, 9000)])
def test_one_rise_is_variation_but_not_growth(drive, raised):
    """A longer route, and a queue that stands for a second."""
    delay = count(drive, stream([20 * MS * (i in raised) for i in range(10_000)], MS), MS)["delay"]
    assert delay["variation"] == [[0, 10_000 - len(raised)], [20 * MS, len(raised)]]
    assert not delay["growing"]


def test_a_steep_rise_of_under_2_ms_is_not_growth(drive):
    delay = count(drive, [stretch(0, 2000, MS, slope=800)], MS)["delay"]
    assert (delay["drift-ppm"], delay["growing"]) == (pytest.approx(800), False)


def test_a_queue_that_begins_to_fill_late_is_growth(drive):
    script = [stretch(0, 25_000, MS), stretch(25_000, 5000, MS, slope=10 * US)]
    assert count(drive, script, MS)["delay"]["growing"]


def growing(drive, delays):
    """Of packets 10 ms apart."""
    return count(drive, stream(map(round, delays), 10 * MS), 10 * MS)["delay"].get("growing")


@pytest.mark.parametrize("seconds", [2, 3, 5, 10])
def test_a_delay_that_swings_within_a_band_is_not_growth(plain, seconds):
    for period in (1, 1.7, 3, 5):
        for phase in range(8):
            angles = (2 * math.pi * (i / 100 / period + phase / 8) for i in range(100 * seconds))
            delays = (150 * MS + 4 * MS * math.sin(angle) for angle in angles)
            assert not growing(plain.run, delays), (period, phase)


@pytest.mark.parametrize(("band", "stride"), [(8 * MS, 50 * US), (8 * MS, MS), (16 * MS, MS)])
def test_a_random_walk_within_a_band_is_not_growth(plain, band, stride):
    for seed in range(30):
        chance, height, delays = random.Random(seed), 0, []
        for _ in range(100 * (2 + seed % 10)):
            height = min(max(height + chance.uniform(-stride, stride), 0), band)
            delays.append(150 * MS + height)
        assert not growing(plain.run, delays), seed


@pytest.mark.parametrize(("seconds", "rise"), [(3, 30 * MS), (10, 8 * MS)])
def test_a_filling_queue_is_growth_beneath_jitter(drive, seconds, rise):
    chance, packets = random.Random(1), 100 * seconds
    assert growing(drive, (rise * i / packets + chance.uniform(0, MS) for i in range(packets)))


def test_bins_end_where_the_result_expects_them_to(drive):
    """The result joins them into parts of an octave."""
    delays = [2**bits + offset for bits in range(45) for offset in (-1, 0, 1)]
    packets = [Packet(i, 0, delay) for i, delay in enumerate(sorted(delays))]
    assert_histogram(count(drive, packets)["delay"]["variation"], delays)


def test_a_draining_queue_is_variation_but_not_growth(drive):
    delay = count(drive, [stretch(0, 5000, MS, 60 * MS, -10 * US)], MS)["delay"]
    assert not delay["growing"]
    assert percentile(delay["variation"], 1) == 4999 * 10 * US


@pytest.mark.parametrize("seconds", [1, 5, 60])
@pytest.mark.parametrize("step", [-20 * MS, 20 * MS])
def test_a_route_change_in_the_last_moment_is_seen(drive, seconds, step):
    before = 1000 * seconds
    script = [stretch(0, before, MS, 50 * MS), stretch(before, 100, MS, 50 * MS + step)]
    delay = count(drive, script, MS)["delay"]
    assert percentile(delay["variation"], 0.9995) == abs(step)
    assert not delay.get("growing")


def test_packets_that_all_claim_one_send_time_do_not_overflow_the_queue(drive):
    script = ["packets first=0 count=600000 sent=5 arrived=1000 arrived-step=1"]
    variation = count(drive, script, MS)["delay"]["variation"]
    assert sum(held for _, held in variation) == 600_000
    assert percentile(variation, 1) == 599_999


def test_drift_is_followed_across_an_outage(drive):
    script = [stretch(first, 3000, MS, first * 20, 20) for first in (0, 600_000)]
    delay = count(drive, script, MS)["delay"]
    assert (delay["variation"], delay["drift-ppm"]) == ([[0, 6000]], pytest.approx(20))


@pytest.mark.parametrize("step", [-9 * MS, 9 * MS])
def test_a_route_change_is_not_taken_for_drift(drive, step):
    """A line through all the minima would have a slope of 450 ppm."""
    script = [stretch(0, 15_000, MS, 0, 20), stretch(15_000, 15_000, MS, 15_000 * 20 + step, 20)]
    delay = count(drive, script, MS)["delay"]
    assert delay["drift-ppm"] == pytest.approx(20)
    assert delay["variation"] == [[0, 15_000], [9 * MS, 15_000]]
