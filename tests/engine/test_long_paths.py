"""Greeting, the MTU search, pings and outages, on simulated paths that are long and lossy."""

import errno

import pytest

from support.drivers import MS, SECOND, US, line
from support.protocol import PROBE, START
from support.simulation import Simulation, change, stream

LONG = {"delay": 200 * MS, "loss_ppm": 10_000}


def probe(size, **keys):
    return line("probe", size=size, **keys)


def ping(count, spacing=MS, size=1000, limit=100 * SECOND):
    return line("ping", size=size, count=count, spacing_ns=spacing, limit_ns=limit)


def large_probes(run):
    return [each for each in run.requests if each.kind == PROBE and each.size > 128]


def test_a_size_that_passes_takes_one_round_trip_and_three_probes(drive):
    run = Simulation(drive, change(delay=200 * MS), probe(8040))
    assert (run.step["status"], run.step["round-trip-ns"]) == ("ok", 400 * MS)
    assert "flows" not in run.step and "largest-size" not in run.step
    assert len(large_probes(run)) == 3
    assert run.step["at"] < 810 * MS


@pytest.mark.parametrize("largest", [128, 548, 1371, 1452, 4422, 8039])
def test_the_largest_size_is_found_in_about_3_s_at_400_ms_and_1_percent(plain, largest):
    took = []
    for seed in range(20):
        run = Simulation(plain.run, change(path_limit=largest, seed=seed, **LONG), probe(8040))
        assert (run.step["status"], run.step["largest-size"]) == ("too-large", largest)
        took.append(run.step["at"])
        probes = large_probes(run)
        assert all(b.time - a.time >= a.size * 500 for a, b in zip(probes, probes[1:]))  # 16 Mbit/s
    assert sorted(took)[10] < 3.3 * SECOND
    assert max(took) < 4 * SECOND


@pytest.mark.parametrize("fault", [{"loss_ppm": 300_000}, {"loss_ppm": 700_000}])
@pytest.mark.parametrize("limit", [0, 1400])
def test_heavy_loss_never_gives_a_wrong_size(plain, fault, limit):
    for seed in range(30):
        path = change(delay=20 * MS, path_limit=limit, seed=seed, **fault)
        step = Simulation(plain.run, path, probe(8040)).step
        assert step["status"] in ("too-large" if limit else "ok", "no-answer")
        assert step.get("largest-size", limit) == limit


def test_a_slow_policer_does_not_shrink_the_size_found(drive):
    path = change(delay=10 * MS, path_limit=1400, policer_rate=125_000, policer_bucket=3000)
    assert Simulation(drive, path, probe(1472)).step["largest-size"] == 1400


def test_the_hosts_own_limit_is_found_too(drive):
    run = Simulation(drive, change(host_limit=1452, **LONG), probe(8040))
    assert (run.step["largest-size"], run.step["size-passed"]) == (1452, False)
    assert run.step["at"] < SECOND


def test_a_path_that_dies_in_the_search_is_not_an_mtu_fault(drive):
    step = Simulation(drive, change(**LONG), change(at=400 * MS, dead=1), probe(8040)).step
    assert (step["status"], "largest-size" in step) == ("no-answer", False)


def test_a_size_that_has_passed_is_not_probed_again(drive):
    later = stream(MS, 10, 1400, step=1), stream(MS, 10, 300, step=2)
    run = Simulation(drive, change(delay=200 * MS, path_limit=1400), probe(8040), *later)
    assert [step["status"] for step in run.steps] == ["too-large", "ok", "ok"]
    assert [step.get("largest-size") for step in run.steps] == [1400, None, None]
    assert large_probes(run)[-1].time < run.steps[1]["at"]
    # One round trip to start, and one for the outcome.
    assert run.steps[2]["at"] - run.steps[1]["at"] < 900 * MS


@pytest.mark.parametrize("round_trip", [400 * MS, 1200 * MS, 3 * SECOND])
def test_a_very_long_path_still_greets_probes_and_streams(drive, round_trip):
    path = change(delay=round_trip // 2, path_limit=1400, loss_ppm=10_000, seed=3)
    orders = probe(8040), stream(MS, 500, step=1, limit_ns=SECOND), ping(100)
    run = Simulation(drive, path, *orders)
    assert [step["status"] for step in run.steps] == ["too-large", "ok", "ok"]
    assert run.steps[0]["largest-size"] == 1400
    [received] = run.of("receiver", "step")
    assert received["ended"]
    assert run.steps[1]["outcome"]["received"] == received["flows"][0]["received"] > 480
    assert run.step["received"] > 90


def test_the_receiver_knows_of_a_sender_that_waits_for_its_parent(drive):
    run = Simulation(drive, change(delay=600 * MS), probe(1000), stream(MS, 1, at=20 * SECOND))
    start = next(each.time for each in run.requests if each.kind == START)
    times = [event["at"] for event in run.of("receiver", "alive") if event["at"] < start]
    assert len(times) >= 18
    assert max(after - before for before, after in zip(times, times[1:])) <= SECOND


@pytest.mark.parametrize("duplicates", [False, True])
def test_pings_are_pipelined_and_each_answer_counts_once(drive, duplicates):
    run = Simulation(drive, change(delay=200 * MS, duplicates=duplicates), ping(1000))
    times = [each.time for each in large_probes(run)][-1000:]
    assert {after - before for before, after in zip(times, times[1:])} == {MS}
    assert (run.step["sent"], run.step["received"]) == (1000, 1000)
    assert run.step["round-trips"] == [[400 * MS, 1000]]
    assert run.step["elapsed-ns"] == pytest.approx(999 * MS + 400 * MS, abs=US)


def test_lost_pings_are_awaited_for_half_a_second_and_a_round_trip(drive):
    run = Simulation(drive, change(delay=200 * MS), change(at=2 * SECOND, dead=1), ping(2000))
    assert run.step["sent"] == 2000 > run.step["received"] > 900
    assert run.step["elapsed-ns"] == pytest.approx(1999 * MS + 900 * MS, abs=US)


def test_no_ping_begins_after_the_limit(drive):
    run = Simulation(drive, change(**LONG), ping(10_000, limit=500 * MS))
    assert run.step["sent"] == 500
    assert 475 < run.step["received"] < 500


def test_pings_that_a_stop_cut_short_are_not_counted_as_sent(drive):
    step = Simulation(drive, change(delay=200 * MS), change(at=2 * SECOND, stop=1), ping(9999)).step
    assert step["status"] == "stopped"
    assert step["sent"] == step["received"] > 700


@pytest.mark.slow
def test_more_pings_than_can_be_outstanding_are_all_counted(plain):
    step = Simulation(plain.run, change(delay=200 * MS), ping(70_000, 10 * US, 64)).step
    assert (step["sent"], step["received"]) == (70_000, 70_000)


def through_an_outage(drive, icmp=0, **options):
    outage = change(at=5 * SECOND, dead=1, dead_errno=icmp), change(at=135 * SECOND, dead=0)
    return Simulation(drive, *outage, stream(100 * MS, 1900, limit_ns=191 * SECOND), **options)


@pytest.mark.parametrize("icmp", [0, errno.EHOSTUNREACH, errno.ENETUNREACH])
def test_the_sender_carries_on_through_an_outage_of_minutes(drive, icmp):
    run = through_an_outage(drive, icmp)
    assert (run.step["status"], run.step["outcome"]["received"]) == ("ok", 600)
    assert [event["packets"] for event in run.of("receiver", "outage")] == [1300]


def test_both_ends_give_up_after_the_silence_that_they_were_given(drive):
    run = through_an_outage(drive, give_up_ns=60 * SECOND)
    [received] = run.of("receiver", "step")
    assert (run.step["status"], received["ended"]) == ("peer-silent", False)
    assert run.sends[-1].time == pytest.approx(65 * SECOND, abs=400 * MS)
    assert received["at"] == pytest.approx(65 * SECOND, abs=200 * MS)
    assert through_an_outage(drive, give_up_ns=131 * SECOND).step["status"] == "ok"


def test_a_receiver_whose_port_stays_closed_ends_the_step(drive):
    run = through_an_outage(drive, errno.ECONNREFUSED)
    assert run.step["status"] == "peer-gone"
    assert run.step["at"] < 7 * SECOND
