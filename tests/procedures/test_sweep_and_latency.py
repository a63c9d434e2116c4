"""Sweeps and latency tests keep to their time and their demand, on short paths and long."""

import math

import pytest

from support.participants import spec_of
from support.simulated import Path, Run


def sweep(path, **keys):
    run = Run(spec_of(measurement="sweep", **(keys or {"bandwidth": "20M"})), path)
    return run, [step["offered"] for step in run.result["steps"]["json"]]


@pytest.mark.parametrize("round_trip", [0.001, 0.15])
def test_the_default_sweep_fits_its_time_and_its_demand(round_trip):
    run, offered = sweep(Path(round_trip=round_trip), bandwidth="5M", loss_warn=0.001)
    assert len(offered) == 48
    assert run.now <= 30.5
    assert max(each["wire-rate"] for each in offered) == pytest.approx(run.plan.demand(0).wire_rate)
    assert run.result["verdict"]["state"] == "pass"


@pytest.mark.parametrize("round_trip", [0.26, 0.3, 0.4, 1.2])
def test_on_a_long_path_every_size_still_reaches_the_ceiling(round_trip):
    run, offered = sweep(Path(round_trip=round_trip), bandwidth="20M", loss_warn=0.005)
    at_ceiling = [each["packet-size"] for each in offered if each["throughput"] > 19.99e6]
    assert at_ceiling == [256, 512, 1024, 1452, 4000, 8040]
    assert run.now <= 30.5 + 2 * round_trip
    assert run.result["verdict"]["state"] == "pass"
    assert "sweep-thinned" in run.result["note-codes"]


def test_points_that_were_asked_for_and_do_not_fit_are_not_passed_over():
    spacings = list(range(1000, 1040))
    run, _ = sweep(Path(round_trip=0.4), spacings=spacings, duration="PT10S")
    assert run.result["verdict"]["codes"] == ["sweep-points-left-out"]
    assert run.result["partial"]


def test_small_packets_stay_within_the_reservation():
    _, offered = sweep(Path(), reservation={"capacity": "10M", "mtu": "1500"})
    assert max(each["wire-rate"] for each in offered) == pytest.approx(10e6)
    assert max(each["packet-size"] for each in offered) == 1452


def test_a_wandering_delay_is_no_queue_but_a_shaper_is():
    def wander(time):
        return 0.004 * math.sin(3 * time)

    assert sweep(Path(wander=wander))[0].result["verdict"]["state"] == "pass"
    shaped = sweep(Path(18e6, queue=1.0, wander=wander))[0].result
    assert "queue-filling" in str([step["verdict"]["codes"] for step in shaped["steps"]["json"]])
    assert shaped["verdict"]["state"] == "warn"


@pytest.mark.parametrize("loss, state", [(0, "pass"), (0.01, "fail")])
@pytest.mark.parametrize("round_trip", [0.001, 0.26, 0.4])
def test_a_latency_test_has_every_size_and_enough_requests(round_trip, loss, state):
    for seed in range(5):
        run = Run(spec_of(measurement="latency"), Path(round_trip=round_trip, loss=loss, seed=seed))
        assert len(run.result["latency"]["json"]) == 7
        assert run.result["packets"]["sent"] > 1500
        assert run.result["verdict"]["state"] == state
        assert run.now < run.plan.slot_seconds - 4


def test_on_a_very_long_path_a_latency_test_says_what_it_left_out():
    run = Run(spec_of(measurement="latency"), Path(round_trip=1.2, loss=0.01))
    assert run.result["note-codes"] == ["latency-sizes-left-out"]
    assert run.now < run.plan.slot_seconds - 3
