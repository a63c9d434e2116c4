"""The schedule, the catch-up after a stall and the choice of batch, on a simulated host."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.drivers import MS, SECOND, US, line, named, seeded


def simulate(drive, script, **schedule):
    """Returns [due, released, packets] of the sends of each order, and the pacer's figures."""
    events = drive("pace", [*script, "finish"], **schedule)
    return [event["rows"] for event in named(events, "sends")], events[-1]


def gaps_of(sends):
    return [after[1] - before[1] for before, after in zip(sends, sends[1:])]


def stalled(drive, spacing, stall, count, **schedule):
    script = ["send count=100", line("stall", for_=stall), line("send", count=count - 100)]
    (_, after), pacer = simulate(drive, script, numerator=spacing, **schedule)
    return after, pacer


@seeded(15)
@given(
    rate=st.integers(1000, 2**24),
    indices=st.lists(st.integers(0, 2**40), min_size=5),
    burst=st.integers(0, 1000),
)
def test_the_schedule_is_exact(drive, rate, indices, burst):
    script = [line("due", index=index) for index in indices]
    events = drive("pace", script, numerator=SECOND, denominator=rate, burst=burst, burst_gap=MS)
    assert [event["ns"] for event in events] == [
        index * SECOND // rate + (index // burst * MS if burst else 0) for index in indices
    ]


def test_a_host_that_keeps_up_sends_each_packet_on_its_deadline(drive):
    script = ["send count=5000 call-cost=5000"]
    [sends], pacer = simulate(drive, script, numerator=15625, most=8)
    assert sends == [[i * 15625, i * 15625, 1] for i in range(5000)]
    assert (pacer["on-time"], pacer["max-late-ns"], pacer["longest-stall-ns"]) == (4999, 0, 0)


@pytest.mark.parametrize("ppm", [50_000, 100_000, 1_000_000])
def test_catch_up_after_50_ms_is_capped_and_reported(drive, ppm):
    """1,250 bytes at 100 Mbit/s."""
    sends, pacer = stalled(drive, 100 * US, 50 * MS, 30_000, catch_up_ppm=ppm)
    gaps = gaps_of(sends)
    assert sum(gaps[:900]) == pytest.approx(90 * MS / (1 + ppm / 1e6), abs=51 * US)
    assert min(gaps) == 50 * US
    assert sorted(gaps)[len(gaps) // 2] == max(gaps) == 100 * US
    assert sends[-1][0] == sends[-1][1]
    assert pacer["max-late-ns"] == pacer["longest-stall-ns"] == 50 * MS - 100 * US
    assert pacer["on-time"] == 99 + sum(abs(gap - 100 * US) <= US for gap in gaps)


def test_without_catch_up_the_stream_stays_late(drive):
    sends, _ = stalled(drive, 100 * US, 50 * MS, 1000, catch_up_ppm=0)
    assert set(gaps_of(sends)) == {100 * US}


def test_a_small_debt_is_repaid_within_a_microsecond_of_each_gap(drive):
    sends, pacer = stalled(drive, 62_500, 62_500 + 10 * US, 120)
    assert sends[0][1] - sends[0][0] == 10 * US
    assert min(gaps_of(sends)) >= 62_500 - US
    assert sends[-1][0] == sends[-1][1]
    assert pacer["on-time"] == 118


def test_a_larger_debt_leaves_most_gaps_exact(drive):
    """Four halves of a gap; each takes 5.5 gaps to earn."""
    sends, _ = stalled(drive, 62_500, 3 * 62_500, 120)
    assert sorted(gaps_of(sends)) == [31_250] * 4 + [62_500] * 15
    assert sends[-1][0] == sends[-1][1]


def test_bursts_catch_up_in_their_pauses_and_keep_their_shape(drive):
    sends, _ = stalled(drive, 10 * US, 15 * MS, 300, burst=10, burst_gap=10 * MS)
    assert sends[0][1] > sends[0][0]
    assert sends[-1][0] == sends[-1][1]
    assert min(gaps_of(sends)) >= 10 * US / 1.1 - 1


def test_a_host_too_slow_to_halve_a_gap_still_catches_up_at_the_cap(drive):
    script = ["send count=1", line("stall", for_=50 * MS), "send count=1001 call-cost=85000"]
    (_, sends), _ = simulate(drive, script, numerator=100 * US)
    assert sum(gaps_of(sends)) == pytest.approx(100 * MS / 1.1, abs=51 * US)


@seeded(25)
@given(
    spacing=st.sampled_from([3906, 15625, 100 * US]),
    stalls=st.lists(st.tuples(st.integers(1, 300), st.integers(0, 5 * MS)), min_size=1, max_size=8),
)
def test_no_packet_leaves_early_and_no_stretch_exceeds_the_cap(drive, spacing, stalls):
    script = [
        order
        for packets, stall in stalls
        for order in (line("send", count=packets, call_cost=US), line("stall", for_=stall))
    ]
    parts, pacer = simulate(drive, script, numerator=spacing)
    sends = [send for part in parts for send in part]
    assert all(released >= due for due, released, _ in sends)
    assert pacer["max-late-ns"] == max(released - due for due, released, _ in sends)

    # Half a gap may be saved up, and a release 0.1 us after its target is forgiven.
    furthest_behind = -SECOND
    for index, (_, released, _) in enumerate(sends):
        behind = released - index * spacing / 1.1
        furthest_behind = max(furthest_behind, behind)
        assert furthest_behind - behind <= spacing / 2 + 101


def test_batches_grow_until_the_rate_holds_and_shrink_when_they_can(drive):
    """A call of 10 us and 0.5 us a packet, at 4 us a packet, needs batches of 3 at the least."""
    script = [
        "send count=40000 call-cost=10000 packet-cost=500",
        "send count=5000 call-cost=1000 packet-cost=500",
    ]
    (slow, fast), _ = simulate(drive, script, numerator=4 * US, most=44)
    assert slow[0][2] == 1
    assert {packets for _, _, packets in slow[-200:-1]} <= {3, 4}
    assert slow[-1][0] == slow[-1][1]
    assert {packets for _, _, packets in fast[-1000:]} == {1}


@pytest.mark.parametrize("most", [1, 8])
def test_a_host_that_cannot_keep_up_stops_at_the_largest_batch_and_says_so(drive, most):
    script = ["send count=8000 packet-cost=2000"]
    [sends], pacer = simulate(drive, script, numerator=US, most=most)
    assert max(packets for _, _, packets in sends) == most
    assert pacer["max-late-ns"] == pytest.approx(8 * MS, rel=0.01)


def test_a_stall_alone_does_not_start_batching(drive):
    script = ["send count=1 call-cost=50000000", "send count=5000 call-cost=5000"]
    (_, sends), _ = simulate(drive, script, numerator=15625, most=8)
    assert {packets for _, _, packets in sends} == {1}


def naps(drive, slips, **schedule):
    """After each of these (time, slip)."""
    script = [line("slip", at=time, for_=slip) for time, slip in slips]
    return [event["ns"] for event in drive("pace", script, numerator=100 * US, **schedule)]


def every(period, slip, count=20):
    return [(period * (i + 1), slip) for i in range(count)]


@pytest.mark.parametrize(
    "slips",
    [[(SECOND, SECOND), (SECOND + 2 * MS, MS)], every(100 * MS, 4 * MS), every(MS, 100 * US)],
    ids=["one long pause", "stalls that catching up repays", "interrupts"],
)
def test_a_sender_that_can_cope_keeps_spinning(drive, slips):
    assert set(naps(drive, slips)) == {0}


def test_naps_double_while_stalls_go_on_and_halve_once_they_cease(drive):
    calm = [(3 * SECOND * (i + 1), 0) for i in range(5)]
    found = naps(drive, every(8 * MS, 4 * MS) + calm)
    ladder = [0, 500 * US, MS, 2 * MS, 4 * MS, 8 * MS]
    assert list(dict.fromkeys(found[:20])) == ladder
    assert found[19:] == ladder[::-1]


def test_naps_end_soon_after_a_few_stalls(drive):
    calm = [(80 * MS + i * MS, 0) for i in range(1, 500)]
    found = naps(drive, every(10 * MS, 5 * MS, 8) + calm)
    assert max(found) > 0
    assert set(found[100:]) == {0}


@pytest.mark.parametrize(
    ("limit", "longest"), [({"catch_up_ppm": 1000}, 80 * US), ({"longest_burst": MS}, MS)]
)
def test_a_full_reservation_or_the_largest_burst_bounds_the_nap(drive, limit, longest):
    assert max(naps(drive, every(8 * MS, 4 * MS), **limit)) == longest
