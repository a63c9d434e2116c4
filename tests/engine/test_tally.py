"""Loss, duplicates and reordering."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.counting import (
    JUMPS,
    WINDOW,
    Packet,
    assert_histogram,
    count,
    evenly,
    first_copies,
    loss_runs,
    reordering,
    stretch,
)
from support.drivers import MS, SECOND, US, line, seeded


def assert_counts(flow, firsts):
    numbers = [packet.number for packet in firsts]
    late = reordering(firsts).values()
    runs = loss_runs(numbers)
    assert flow["received"] == len(firsts)
    assert flow["expected"] == max(numbers, default=-1) + 1
    assert flow["head"] == min(numbers, default=0)
    assert flow["reordered"] == len(late)
    assert flow["max-lateness-ns"] == max((lateness for _, lateness in late), default=0)
    assert flow.runs == runs
    assert_histogram(flow["extents"], [extent for extent, _ in late])
    assert_histogram(flow["runs"], [length for _, length in runs])


@st.composite
def faulty_order(draw):
    """A stream with runs dropped, packets repeated and packets held back."""
    chance = random.Random(draw(st.integers(0, 2**32)))
    drop, repeat, hold = (draw(st.sampled_from([0, 0.02, 0.3])) for _ in range(3))
    reach = draw(st.sampled_from([2, 70, 500]))
    places, number = [], 0
    for _ in range(draw(st.integers(0, 400))):
        if chance.random() < drop:
            number += chance.choice([1, 2, 63, 64, 65, 128, 200])
        for copy in range(1 + (chance.random() < repeat)):
            held = copy or chance.random() < hold
            places.append((number + held * chance.uniform(0, reach), number))
        number += 1
    return [number for _, number in sorted(places)]


@seeded(80)
@given(numbers=faulty_order() | st.lists(st.integers(0, 140), max_size=150))
def test_counts_match_the_definitions(drive, numbers):
    packets = evenly(numbers)
    flow = count(drive, packets)
    assert_counts(flow, first_copies(packets))
    assert flow["duplicated"] == len(numbers) - len(set(numbers))
    assert (flow["too-late"], flow["window"]) == (0, WINDOW)


near_edges = st.builds(
    lambda windows, offset: max(windows * WINDOW // 2 + offset, 0),
    st.integers(0, 7),
    st.integers(-2, 2) | st.sampled_from([-65, -64, -63, 63, 64, 65]),
)


@pytest.mark.slow
@seeded(80)
@given(numbers=st.lists(near_edges, min_size=2, max_size=40), ordered=st.integers(0, 20))
def test_counts_at_the_edges_of_the_window(drive, numbers, ordered):
    packets = evenly(sorted(numbers[:ordered]) + numbers[ordered:])
    in_time, highest = [], -1
    for packet in packets:
        highest = max(highest, packet.number)
        if highest - packet.number < WINDOW:
            in_time.append(packet)
    firsts = first_copies(in_time)

    flow = count(drive, packets)
    assert_counts(flow, firsts)
    assert flow["duplicated"] + flow["too-late"] == len(packets) - len(firsts)
    assert len(in_time) - len(firsts) <= flow["duplicated"] <= len(packets) - len({*numbers})


@pytest.mark.parametrize(
    ("numbers", "lost", "reordered", "duplicated"),
    [([0, 1, 2, 5, 3, 4, 6, 7, 8, 9], 0, 2, 0), ([0, 1, 2, 5, 4, 4, 6, 7, 8, 9], 1, 1, 1)],
)
def test_late_is_not_lost(drive, numbers, lost, reordered, duplicated):
    flow = count(drive, evenly(numbers))
    assert (flow.lost, flow["reordered"], flow["duplicated"]) == (lost, reordered, duplicated)


@pytest.mark.parametrize("boundary", [2**31, 2**32])
@pytest.mark.parametrize("missing", [-1, 0, 1])
def test_wide_counters(drive, boundary, missing):
    first = boundary - 10
    flow = count(drive, evenly(n for n in range(first, first + 20) if n != boundary + missing))
    assert (flow["expected"], flow["received"], flow["head"]) == (first + 20, 19, first)
    assert flow.runs == [(0, first), (boundary + missing, 1)]


def test_three_in_every_ten_dropped(drive):
    flow = count(drive, [stretch(first + 3, 7) for first in range(0, 100_000, 10)])
    assert (flow.lost, flow["expected"], flow["runs"]) == (30_000, 100_000, [[3, 10_000]])


@pytest.mark.parametrize(("overtakers", "in_time"), [(WINDOW - 1, True), (WINDOW, False)])
def test_a_packet_overtaken_by_a_whole_window_is_too_late(drive, overtakers, in_time):
    flow = count(drive, [stretch(0, 5), stretch(6, overtakers), Packet(5, 5 * US, 2 * SECOND)])
    assert (flow["reordered"], flow["too-late"], flow.lost) == (in_time, not in_time, not in_time)
    assert flow["extents"] == [[overtakers, 1]] * in_time


def test_an_old_loss_does_not_make_a_duplicate_look_late(drive):
    """Numbers a window apart share one bit."""
    twin = 5 + WINDOW
    flow = count(drive, [stretch(0, 5), stretch(6, WINDOW + 10), stretch(twin, 1)])
    assert (flow["duplicated"], flow["reordered"], flow.runs) == (1, 0, [(5, 1)])


def test_a_very_old_duplicate_does_not_make_up_for_a_new_loss(drive):
    twin = 3 + WINDOW
    flow = count(drive, [stretch(0, twin), stretch(twin + 1, 5), stretch(3, 1)])
    assert (flow["duplicated"], flow["reordered"], flow.runs) == (1, 0, [(twin, 1)])


@pytest.mark.parametrize("length", [WINDOW - 2, WINDOW - 1, WINDOW, WINDOW + 1, 5 * WINDOW, 2**32])
def test_an_outage_is_one_run_however_long(drive, length):
    flow = count(drive, [stretch(0, 10), stretch(10 + length, 10)])
    assert flow.runs == flow.outages == [(10, length)]
    assert (flow["runs"], flow["head"]) == ([[length, 1]], 0)


@pytest.mark.parametrize(
    ("spacing", "length", "reported"), [(MS, 9, False), (MS, 10, True), (SECOND, 1, False)]
)
def test_an_outage_is_two_packets_and_10_ms(drive, spacing, length, reported):
    flow = count(drive, evenly([0, length + 1], spacing), spacing)
    assert flow.outages == [(1, length)] * reported


@pytest.mark.parametrize(("jumps", "in_time"), [(JUMPS, True), (JUMPS + 1, False)])
def test_heavy_loss_narrows_the_window_and_says_so(drive, jumps, in_time):
    flow = count(drive, [stretch(0, jumps + 1, stride=2), Packet(1, US, SECOND)])
    assert (flow["reordered"], flow["too-late"]) == (in_time, not in_time)
    assert flow.lost == len(flow.runs) == jumps - in_time
    assert flow["window"] == WINDOW if in_time else 2 * JUMPS <= flow["window"] <= 2 * JUMPS + 1


@pytest.mark.parametrize("seed", range(3))
def test_counts_stay_exact_when_the_jump_records_run_out(drive, seed):
    chance = random.Random(seed)
    held = {chance.randrange(40_000): chance.randrange(1, 50_000) for _ in range(60)}
    numbers = [n for n in range(70_000) if n in held or chance.random() < 0.5]
    packets = evenly(sorted(numbers, key=lambda n: n + held.get(n, 0)))
    flow = count(drive, packets)

    given_up = {n for first, length in flow.runs for n in range(first, first + length)} & {*held}
    assert 0 < len(given_up) == flow["too-late"] < len(held)
    assert all(held[number] >= flow["window"] for number in given_up)
    assert flow.runs == loss_runs(set(numbers) - given_up)
    assert flow["received"] == len(numbers) - len(given_up)


@pytest.mark.parametrize(("seconds", "in_time"), [(4, True), (6, False)])
def test_a_loss_is_settled_after_five_seconds(drive, seconds, in_time):
    late = Packet(1, MS, seconds * SECOND + 5 * MS)
    script = [stretch(0, 1, MS), stretch(2, 1000 * seconds, MS), "checkpoint", late]
    flow = count(drive, script, MS)
    assert (flow["reordered"], flow["too-late"], flow.lost) == (in_time, not in_time, not in_time)


def test_a_step_starts_from_nothing(drive):
    options = {"interval_ns": 100 * US, "lost": 0, "burst": 4}
    clean = evenly([0, 1, 3, 2, 4, 6])
    earlier = [*evenly([9, 3, 3, WINDOW + 70, 1], MS), "finish", line("begin", spacing=US, burst=4)]
    assert count(drive, earlier + clean, **options) == count(drive, clean, **options)
