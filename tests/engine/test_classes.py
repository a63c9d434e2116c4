"""The class that the sender gives each packet, and what both ends report of a stream."""

import errno

import pytest

from support.drivers import MS, US
from support.protocol import END
from support.simulation import BUNCHED, EVEN, LEADING, Simulation, change, stream


def kinds(run):
    return [send.kind for send in run.sends]


@pytest.mark.parametrize("call", [5 * US, 90 * US])
@pytest.mark.parametrize("flows", [1, 4])
def test_an_even_stream_is_even_however_long_its_calls_take(drive, call, flows):
    order = stream(100 * US * flows, 1000 // flows)
    run = Simulation(drive, change(call_cost=call), order, flows=flows)
    assert run.by_class() == ([999, 1, 0], [999, 1, 0])
    assert (run.step["ahead"], run.step["outcome"]["unbunched-received"]) == (0, 1000)


def test_a_stall_brings_a_leading_packet_and_each_halved_gap_a_bunched_one(drive):
    run = Simulation(drive, change(after=10, stall=300 * US), stream(100 * US, 100, 200))
    by_gap = {300 * US: LEADING, 100 * US: EVEN, 50 * US: BUNCHED}
    assert kinds(run)[1:] == [by_gap[gap] for gap in run.gaps]
    assert run.by_class()[0] == [94, 2, 4]
    assert run.step["ahead"] == pytest.approx(2, abs=0.001)


def test_a_batch_has_one_leading_packet(drive):
    run = Simulation(drive, change(call_cost=10 * US), stream(4 * US, 30_000, 200), offload=True)
    assert {(send.packets > 1, send.kind) for send in run.sends[-300:-1]} == {(True, LEADING)}
    sent, received = run.by_class()
    heads = [kinds(run).count(kind) for kind in (EVEN, LEADING)]
    assert sent == received == [*heads, 30_000 - sum(heads)]
    assert 30_000 - len(run.sends) <= run.step["ahead"] <= sent[BUNCHED]


@pytest.mark.parametrize(("extra", "kind"), [(2 * US, EVEN), (40 * US, BUNCHED)])
def test_the_packet_after_a_long_call_is_bunched(drive, extra, kind):
    """Packet 50 really leaves late, so the gap after it is short although the next is on time."""
    host = change(call_cost=10 * US), change(after=50, call_stall=extra)
    run = Simulation(drive, *host, stream(200 * US, 60, 200))
    assert run.gaps[49:51] == [200 * US + extra, 200 * US - extra]
    assert kinds(run)[50:53] == [EVEN, kind, EVEN]


def test_in_a_burst_test_the_spacing_is_that_within_a_burst(drive):
    run = Simulation(drive, stream(10 * US, 100, burst_size=10, burst_gap_ns=MS))
    assert kinds(run) == [LEADING, *[EVEN] * 9] * 10


HOSTS = {
    "busy": [change(busy_loops=3)],
    "stalling": [change(at=(100 + 7 * i) * MS, stall=5 * MS) for i in range(8)],
    "long calls": [change(after=50 * i, call_stall=i * 30 * US) for i in range(1, 60)],
}


@pytest.mark.parametrize("host", HOSTS)
def test_no_packet_in_the_wake_of_a_burst_is_even_or_leading(drive, host):
    run = Simulation(drive, *HOSTS[host], stream(200 * US, 5000), offload=True)
    burst, wake_end = 1, 0
    for send, gap in zip(run.sends[1:], run.gaps):
        if gap < 196 * US or send.time < wake_end:
            assert send.kind == BUNCHED
        burst = burst + 1 if gap == 0 else 1
        wake_end = max(wake_end, send.time + burst * 98 * US)


@pytest.mark.parametrize("host", HOSTS)
def test_a_policer_that_carries_the_even_stream_drops_only_bunched_packets(drive, host):
    """Its rate is 3 % above the stream's, and its bucket holds little more than one packet."""
    policer = change(policer_rate=1250 * 5150, policer_bucket=1700)
    run = Simulation(drive, policer, *HOSTS[host], stream(200 * US, 5000), offload=True)
    sent, received = run.by_class()
    assert received[BUNCHED] < sent[BUNCHED]
    assert received[:BUNCHED] == sent[:BUNCHED]
    assert run.step["outcome"]["unbunched-received"] == sum(sent[:BUNCHED])


def test_random_loss_falls_on_unbunched_packets_even_on_a_busy_host(drive):
    script = change(busy_loops=3, loss_ppm=100_000, seed=1), stream(200 * US, 20_000)
    sent, received = Simulation(drive, *script, offload=True).by_class()
    assert 1 - sum(received[:BUNCHED]) / sum(sent[:BUNCHED]) == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("interval", [MS, 100_001, 100_002, 100_003])
def test_both_ends_put_each_packet_in_the_same_interval(drive, interval):
    script = change(after=10, stall=MS), stream(interval // 2, 300, interval_ns=interval)
    run = Simulation(drive, *script, interval_ns=interval)
    sent = {event["index"]: event["sent"] for event in run.of("sender", "interval")}
    assert {event["index"]: event["received"] for event in run.of("receiver", "interval")} == sent
    assert sum(sent.values()) == 300


def test_started_and_sent_come_just_outside_the_stream(drive):
    run = Simulation(drive, change(delay=50 * MS), stream(MS, 100, step=7))
    [started], [sent] = run.of("sender", "started"), run.of("sender", "sent")
    assert started["step"] == sent["step"] == 7
    assert 0 < run.sends[0].time - started["at"] <= 2 * MS
    order = [event["row"][1] if event["event"] == "request" else event for event in run.events]
    assert sent["at"] == run.sends[-1].time
    assert order.index(sent) < order.index(END)


@pytest.mark.parametrize(("seconds", "least", "most"), [(1, 15, 17), (20, 33, 64), (70, 33, 64)])
def test_the_statuses_cover_the_step_evenly(drive, seconds, least, most):
    first = stream(10 * MS, 50)
    run = Simulation(drive, first, stream(10 * MS, 100 * seconds, step=1))
    expected, received = zip(*run.step["statuses"])
    strides = [after - before for before, after in zip(expected, expected[1:])]
    assert least <= len(expected) <= most
    assert max(strides) - min(strides) <= 1
    assert expected[0] <= max(strides) and expected[-1] + max(strides) >= 100 * seconds
    assert received == expected


def test_packets_that_the_kernel_refuses_are_counted_by_class(drive):
    route = change(after=10, send_errno=errno.ENETUNREACH), change(at=50 * MS, send_errno=0)
    run = Simulation(drive, *route, stream(MS, 100))
    [flow] = run.step["flows"]
    assert flow["refused"] == 100 - len(run.sends) > 30
    assert flow["refused-by-class"] == [flow["refused"], 0, 0]
