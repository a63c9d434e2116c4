"""Probes that expire on the way, spare source ports and fresh starts, on the simulated path."""

import socket
from bisect import bisect_right

import pytest

from support.drivers import MS, SECOND, US, line
from support.engines import engine
from support.protocol import ELSEWHERE, HELLO, READY, REFLECT, Talk, message, streaming
from support.simulation import Simulation, change, stream

ROUTERS = 4
# Each link is then 15 ms long, and router N answers after 30 N ms.
PATH = {"routers": ROUTERS, "delay": 75 * MS}


def probes(hops=(1, 2, 3, 4, 5), rate=50):
    return {"hops": ",".join(map(str, hops)), "hop_period_ns": SECOND // rate}


def trace(count, size=56, drain=200 * MS, **keys):
    return line("trace", size=size, count=count, drain_ns=drain, **{**probes(), **keys})


def mask(*routers):
    return sum(1 << router for router in routers)


def found(step):
    return [(hop.get("address"), hop.get("median-ns")) for hop in step["hops"]]


TRUTH = [(f"10.0.0.{n}", 30 * n * MS) for n in range(1, ROUTERS + 1)] + [("::1", 150 * MS)]


def test_probes_beside_a_stream_are_all_awaited_and_disturb_nothing(drive):
    run = Simulation(drive, change(**PATH), stream(MS, 2000, **probes()))
    assert found(run.step) == TRUTH
    assert [hop.get("reached", False) for hop in run.step["hops"]] == [False] * ROUTERS + [True]
    assert {(hop["sent"], hop["answered"]) for hop in run.step["hops"]} == {(100, 100)}
    assert {each.size for each in run.requests if each.hop} == {1250}
    assert run.step["outcome"]["received"] == 2000
    assert "network-error" not in run.step
    assert set(run.gaps) == {MS}


@pytest.mark.parametrize("bare", [0, mask(2)])
def test_no_second_holds_more_than_100_probes_for_a_hop(drive, bare):
    stalls = [change(at=at * 700 * MS, stall=at * 9 * MS) for at in range(1, 6)]
    run = Simulation(
        drive, change(**PATH, bare=bare), *stalls, stream(MS, 5000, **probes(rate=100))
    )
    for hop in range(1, 6):
        times = [each.time for each in run.requests if each.hop == hop]
        most = max(bisect_right(times, time + SECOND) - i for i, time in enumerate(times))
        assert 95 < most <= 100


@pytest.mark.parametrize("keys", [probes(rate=101), probes((1, 1)), probes((0,)), probes((65,))])
def test_an_order_beyond_the_limits_is_refused(program, keys):
    with socket.socket(type=socket.SOCK_DGRAM) as far:
        far.bind(("127.0.0.1", 0))
        with engine(program, "send", peer="127.0.0.1", port=far.getsockname()[1]) as sender:
            sender.order(trace(1, **keys))
            assert "out of range" in sender.read_until("error")["what"]
        with pytest.raises(BlockingIOError):
            far.recv(1, socket.MSG_DONTWAIT)


def test_a_trace_sends_only_its_probes_and_needs_no_receiver(drive):
    run = Simulation(drive, change(**PATH, dead=1, silent=mask(2)), trace(3))
    assert [each.hop for each in run.requests] == [1, 2, 3, 4, 5] * 3
    assert {after.time - each.time for each, after in zip(run.requests, run.requests[1:])} == {
        4 * MS
    }
    assert run.step["status"] == "ok"
    assert found(run.step) == [TRUTH[0], (None, None), *TRUTH[2:4], (None, None)]


def test_an_answer_that_comes_after_its_step_is_no_news_of_the_next(drive):
    run = Simulation(drive, change(**PATH, bare=mask(3)), trace(1, drain=0), stream(MS, 100))
    assert run.steps[0]["hops"][3]["answered"] == 0
    assert (run.step["status"], run.step.get("network-error")) == ("ok", None)


@pytest.mark.parametrize("silent", [(), (1,), (3,)])
@pytest.mark.parametrize("rate", [10, 97])
def test_routers_that_quote_no_payload_are_placed(drive, silent, rate):
    path = change(**PATH, bare=mask(1, 2, 3, 4), silent=mask(*silent))
    step = Simulation(drive, path, stream(MS, 1000, **probes(rate=rate))).step
    assert found(step) == [(None, None) if n in silent else at for n, at in enumerate(TRUTH, 1)]
    assert all(hop["answered"] in (0, hop["sent"]) for hop in step["hops"])


def test_one_bare_answer_is_not_guessed_at_until_its_router_is_known(drive):
    path = change(**PATH, bare=mask(3), silent=mask(2))
    first, _, last = Simulation(drive, path, trace(1), trace(20), trace(1)).steps
    assert found(first)[1:3] == [(None, None)] * 2
    assert found(last)[1:3] == [(None, None), TRUTH[2]]


def test_a_step_after_one_that_was_too_large_starts_afresh(drive):
    narrow, mended = change(path_limit=1000), change(at=10 * SECOND, path_limit=0)
    steps = [stream(MS, 10, step=0), stream(MS, 10, 900, step=1)]
    run = Simulation(drive, narrow, mended, *steps, stream(MS, 10, step=2, at=11 * SECOND))
    assert [step["status"] for step in run.steps] == ["too-large", "ok", "ok"]


def test_a_step_after_a_silence_starts_afresh(drive):
    outage = change(after=10, dead=1), change(at=4 * SECOND, dead=0)
    steps = stream(MS, 5000, step=0), stream(MS, 10, step=1, at=5 * SECOND, port=1)
    run = Simulation(drive, change(delay=US), *outage, *steps, give_up_ns=SECOND)
    assert [step["status"] for step in run.steps] == ["peer-silent", "ok"]
    assert run.step["outcome"]["received"] == 10


def test_the_route_is_traced_before_the_stream_and_costs_two_round_trips(drive):
    script = change(**PATH, silent=mask(2), bare=mask(3, 4)), stream(MS, 100)
    plain, run = Simulation(drive, *script), Simulation(drive, *script, route=1)
    (route,) = run.of("sender", "route")
    assert found(route) == [TRUTH[0], (None, None), *TRUTH[2:]]
    assert [hop["sent"] for hop in route["hops"]] == [1, 3, 3, 3, 1]
    assert route["returned"]["hop"] == ROUTERS + 1
    assert max(each.time for each in run.requests if each.hop) < run.sends[0].time
    assert run.step["at"] - plain.step["at"] < 2 * 150 * MS + 250 * MS
    assert run.step["outcome"] == plain.step["outcome"]


def reflect(hop, which=0):
    return message(REFLECT, 56, hop=hop, size=which)


def test_a_sender_can_have_only_a_few_probes_sent_back(drive):
    talk = Talk()
    talk.admit()
    for which in range(4):
        for hop in [0, 1, 32, 33, 255] * 5:
            talk.send(reflect(hop, which))
    answers = talk.finish(drive).answers
    assert [answer["ttl"] for answer in answers] == [1, 32] * 6
    assert {(answer["kind"], answer["length"]) for answer in answers} == {(READY, 56)}
    assert talk.foreign == 0


def test_no_probe_goes_to_a_stranger_or_beside_a_stream(drive):
    pending, admitted, busy = Talk(), Talk(), streaming()
    pending.send(message(HELLO))
    pending.send(reflect(1))
    admitted.admit()
    admitted.send(reflect(1), ELSEWHERE)
    busy.send(reflect(1))
    for talk in (pending, admitted, busy):
        assert [answer for answer in talk.finish(drive).answers if answer["ttl"]] == []
