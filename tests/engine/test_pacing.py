"""The schedule, the catch-up after a stall, batches and naps: the real send loop on a simulated
host. The times are those at which packets left its port."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.drivers import MS, SECOND, US, line, seeded
from support.simulation import EVEN, Simulation, change, stream

DEFAULT_SPACING = 232_320  # 1,452 bytes at 50 Mbit/s


def stalled(drive, spacing, stall, count, **keys):
    """The host stalls after 100 packets. They are small, so none is preloaded."""
    return Simulation(drive, change(after=100, stall=stall), stream(spacing, count, 200, **keys))


@pytest.mark.slow
@seeded(15)
@given(
    rate=st.integers(1000, 2**24),
    indices=st.lists(st.integers(0, 2**40), min_size=5),
    burst=st.integers(0, 1000),
)
def test_the_schedule_is_exact(drive, rate, indices, burst):
    script = [line("due", index=index) for index in indices]
    events = drive(
        "schedule", script, numerator=SECOND, denominator=rate, burst=burst, burst_gap=MS
    )
    assert [event["ns"] for event in events] == [
        index * SECOND // rate + (index // burst * MS if burst else 0) for index in indices
    ]


@pytest.mark.parametrize("spacing", [15_625, DEFAULT_SPACING, 30 * MS])
@pytest.mark.parametrize("size", [200, 8040])
def test_a_host_that_keeps_up_sends_each_packet_on_its_deadline(drive, spacing, size):
    host = change(call_cost=4000, packet_cost=1000)
    run = Simulation(drive, host, stream(spacing, 1000, size), offload=True)
    assert run.gaps == [spacing] * 999
    figures = [run.step[key] for key in ("on-time", "max-late-ns", "longest-stall-ns", "batch")]
    assert figures == [999, 0, 0, 1]


def test_flows_take_turns_and_are_together_as_even_as_one(drive):
    run = Simulation(drive, stream(SECOND, 100, spacing_denominator=3000), flows=4)
    assert [send.flow for send in run.sends] == [0, 1, 2, 3] * 100
    times = [send.time - run.sends[0].time for send in run.sends]
    assert times == [i * SECOND // 12_000 for i in range(400)]


@pytest.mark.parametrize("ppm", [50_000, 100_000, 1_000_000])
def test_catch_up_after_50_ms_is_capped_and_reported(drive, ppm):
    run = stalled(drive, 100 * US, 50 * MS, 12_000, catch_up_ppm=ppm)
    gaps = run.gaps[100:]
    assert sum(gaps[:900]) == pytest.approx(90 * MS / (1 + ppm / 1e6), abs=51 * US)
    assert min(gaps) == 50 * US
    assert sorted(gaps)[len(gaps) // 2] == max(gaps) == 100 * US
    assert run.lateness(100 * US)[-1] == 0
    assert run.step["max-late-ns"] == run.step["longest-stall-ns"] == 50 * MS - 100 * US
    assert run.step["on-time"] == sum(abs(gap - 100 * US) <= US for gap in run.gaps)


def test_without_catch_up_the_stream_stays_late(drive):
    assert set(stalled(drive, 100 * US, 50 * MS, 1000, catch_up_ppm=0).gaps[100:]) == {100 * US}


def test_a_small_debt_is_repaid_within_a_microsecond_of_each_gap(drive):
    run = stalled(drive, 62_500, 62_500 + 10 * US, 120)
    assert run.lateness(62_500)[100::19] == [10 * US, 0]
    assert min(run.gaps) >= 62_500 - US
    assert run.step["on-time"] == 118


def test_a_larger_debt_leaves_most_gaps_exact(drive):
    """Four halves of a gap; each takes 5.5 gaps to earn."""
    run = stalled(drive, 62_500, 3 * 62_500, 120)
    assert sorted(run.gaps[100:]) == [31_250] * 4 + [62_500] * 15


def test_bursts_catch_up_in_their_pauses_and_keep_their_shape(drive):
    run = stalled(drive, 10 * US, 15 * MS, 300, burst_size=10, burst_gap_ns=10 * MS)
    late = [each - i // 10 * 10 * MS for i, each in enumerate(run.lateness(10 * US))]
    assert (late[99], late[100] > 0, late[-1]) == (0, True, 0)
    assert min(run.gaps) >= 10 * US / 1.1 - 1


def test_a_host_too_slow_to_halve_a_gap_still_catches_up_at_the_cap(drive):
    host = change(after=1, stall=50 * MS, call_cost=85_000)
    run = Simulation(drive, host, stream(100 * US, 1002, 200))
    assert sum(run.gaps[1:]) == pytest.approx(100 * MS / 1.1, abs=51 * US)


@pytest.mark.slow
@seeded(25)
@given(
    spacing=st.sampled_from([3906, 15625, 100 * US]),
    stalls=st.dictionaries(st.integers(1, 999), st.integers(0, 5 * MS), min_size=1, max_size=8),
    size=st.sampled_from([200, 1452]),
)
def test_no_packet_leaves_early_and_no_stretch_exceeds_the_cap(drive, spacing, stalls, size):
    script = [change(after=packets, stall=stall) for packets, stall in stalls.items()]
    run = Simulation(drive, change(call_cost=US), *script, stream(spacing, 1000, size))
    late = run.lateness(spacing)
    assert (min(late), max(late)) == (0, run.step["max-late-ns"])

    # Half a gap may be saved up, and a release 0.1 us after its target is forgiven.
    furthest_behind = -SECOND
    for index, send in enumerate(run.sends):
        behind = send.time - index * spacing / 1.1
        furthest_behind = max(furthest_behind, behind)
        assert furthest_behind - behind <= spacing / 2 + 101


def test_batches_grow_until_the_rate_holds_and_shrink_when_they_can(drive):
    """A call of 10 us and 0.5 us a packet, at 4 us a packet, needs batches of 3 at the least."""
    hosts = change(call_cost=10_000, packet_cost=500), change(after=40_000, call_cost=1000)
    run = Simulation(drive, *hosts, stream(4 * US, 45_000, 200), offload=True)
    sizes = [send.packets for send in run.sends]
    slow = next(i for i in range(len(sizes), 0, -100) if sum(sizes[:i]) < 40_000)
    assert sizes[0] == 1
    assert set(sizes[slow - 200 : slow]) <= {3, 4}
    assert run.lateness(4 * US)[slow] == 0
    assert set(sizes[-1000:]) == {1}


@pytest.mark.parametrize(("offload", "most"), [(False, 1), (True, 8)])
def test_a_host_that_cannot_keep_up_stops_at_the_largest_batch_and_says_so(drive, offload, most):
    run = Simulation(drive, change(packet_cost=2000), stream(US, 8000, 8040), offload=offload)
    assert max(send.packets for send in run.sends) == run.step["batch"] == most
    assert run.step["max-late-ns"] == pytest.approx(8 * MS, rel=0.01)


def test_a_sender_that_is_behind_stops_at_its_limit(drive):
    run = Simulation(drive, change(call_cost=2 * MS), stream(MS, 1000, 200, limit_ns=SECOND))
    assert (run.step["status"], run.step["flows"][0]["sent"]) == ("ok", 501)


def test_a_stall_alone_does_not_start_batching(drive):
    host = change(call_cost=5000), change(after=1, call_stall=50 * MS)
    run = Simulation(drive, *host, stream(15_625, 5000), offload=True)
    assert run.step["batch"] == 1


def test_batches_that_served_to_catch_up_end_when_they_have(drive):
    """The host holds the rate with single packets, but with too little to spare for catching up."""
    host = change(call_cost=19_000), change(after=1000, stall=5 * MS)
    run = Simulation(drive, *host, stream(20 * US, 10_000, 200), offload=True)
    assert run.step["batch"] > 1
    assert run.gaps[-4000:] == [20 * US] * 4000


def default_stream(drive, *script, seconds=2, offload=True, **keys):
    order = stream(DEFAULT_SPACING, seconds * SECOND // DEFAULT_SPACING, 1452, **keys)
    host = change(call_cost=10 * US, packet_cost=US)
    return Simulation(drive, host, *script, order, offload=offload)


def stalls(period, length, count):
    return [change(at=100 * MS + i * period, stall=length) for i in range(count)]


@pytest.mark.parametrize(
    "script",
    [stalls(2 * MS, SECOND, 1), stalls(100 * MS, 4 * MS, 15), stalls(MS, 300 * US, 200)],
    ids=["one long pause", "stalls that catching up repays", "interrupts"],
)
def test_a_sender_that_can_cope_sends_no_bursts(drive, script):
    assert default_stream(drive, *script).step["batch"] == 1


@pytest.mark.parametrize(("period", "count"), [(6 * MS, 5), (10 * MS, 8), (20 * MS, 10)])
def test_after_a_few_stalls_of_5_ms_the_bursts_soon_end(drive, period, count):
    run = default_stream(drive, *stalls(period, 5 * MS, count))
    calm = 100 * MS + count * period
    back_to_back = [send.time for send, gap in zip(run.sends, run.gaps) if gap < 100 * US]
    assert calm - 50 * MS < max(back_to_back) < calm + 300 * MS
    assert {send.kind for send in run.sends if send.time > calm + 700 * MS} == {EVEN}


@pytest.mark.parametrize("seconds", [2, 10])
def test_beside_three_busy_loops_the_default_stream_holds_its_rate(drive, seconds):
    run = default_stream(drive, change(at=3 * MS, busy_loops=3), seconds=seconds)
    assert run.step["flows"][0]["sent"] == seconds * SECOND // DEFAULT_SPACING
    assert run.lateness(DEFAULT_SPACING)[-1] < 10 * MS
    assert 1 < run.step["batch"] <= 12 * MS / DEFAULT_SPACING


def test_without_naps_three_busy_loops_are_too_many(drive):
    run = default_stream(drive, change(at=3 * MS, busy_loops=3), offload=False)
    assert run.lateness(DEFAULT_SPACING)[-1] > SECOND


def test_the_bursts_end_when_the_busy_loops_do(drive):
    run = default_stream(drive, change(busy_loops=3), change(at=SECOND, busy_loops=0), seconds=5)
    assert run.gaps[-1000:] == [DEFAULT_SPACING] * 1000


def test_a_full_reservation_allows_no_bursts(drive):
    run = default_stream(drive, *stalls(8 * MS, 4 * MS, 50), catch_up_ppm=1000)
    assert run.step["batch"] == 1
