"""A ramp, steered and judged, on simulated paths whose truth is known."""

import math

import pytest

from support.live import reasons
from support.participants import spec_of
from support.simulated import Path, Run
from udpmon.model import plan
from udpmon.procedures.ramp import fitting_modes

MODE = "VDIF_8000-128-2-2"
CEILING = 2000 * 8 * 8106


def ramp(path, **keys):
    run = Run(spec_of(measurement="ramp", **(keys or {"mode": MODE})), path)
    assert run.now <= run.plan.spec.duration + 1 + 2 * path.round_trip + path.queue
    return run.result


@pytest.mark.parametrize("round_trip", [0.001, 0.3])
@pytest.mark.parametrize("kind", [{}, {"queue": 0.02}, {"queue": 0.5}, {"bucket": 1.0}], ids=str)
@pytest.mark.parametrize("share", [0.02, 0.251, 0.49, 0.87])
def test_it_finds_the_rate_and_never_claims_more(share, kind, round_trip):
    result = ramp(Path(share * CEILING, round_trip=round_trip, **kind))
    assert (result["verdict"]["state"], result["ramp"]["limit"]) == ("fail", "path")
    assert 0.94 * share * CEILING < result["wire-rate"] <= share * CEILING


@pytest.mark.parametrize("kind", [{}, {"queue": 0.5}], ids=str)
def test_it_finds_a_limit_just_under_the_ceiling(kind):
    result = ramp(Path(0.985 * CEILING, **kind))
    assert 0.96 * CEILING < result["wire-rate"] <= 0.985 * CEILING


@pytest.mark.parametrize("duration", ["PT6S", "PT12S", "PT30S", "PT120S"])
def test_the_mode_that_it_names_has_passed_a_step_of_its_own(duration):
    result = ramp(Path(45e6, bucket=1.0), mode=MODE, duration=duration)
    assert 43e6 < result["wire-rate"] <= 45e6
    assert result["ramp"]["highest-mode"] == "VDIF_8000-32-2-2"
    own = [s for s in result["steps"]["json"] if s["offered"]["spacing-us"] == pytest.approx(2000)]
    assert own and all(step["packets"]["lost"] == 0 for step in own)


def test_a_mode_of_another_frame_size_is_tried_at_that_size():
    result = ramp(Path(80e6), bandwidth="100M")
    last = result["steps"]["json"][-1]
    assert (last["phase"], last["offered"]["packet-size"]) == ("mode", 1320)
    assert result["ramp"]["highest-mode"] == "VDIF_1280-64-4-2"


def claims_nothing(result):
    steps = result["steps"]["json"]
    assert result["packets"]["lost"] == sum(step["packets"]["lost"] for step in steps) > 0
    assert result["ramp"] == {"limit": "loss"}
    assert "throughput" not in result and "lower rate" in reasons(result)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", [0.001, 0.005, 0.03, 0.3])
def test_random_loss_is_no_limit_on_the_rate(loss, seed):
    result = ramp(Path(loss=loss, seed=seed))
    claims_nothing(result)
    if loss > 0.001:
        assert (result["verdict"]["state"], result["verdict"]["codes"][0]) == (
            "fail",
            "loss-at-any-rate",
        )


@pytest.mark.parametrize("phase", [0.7 * each for each in range(7)])
def test_outages_are_no_limit_on_the_rate(phase):
    result = ramp(Path(down=lambda time: (time + phase) % 5 < 0.2))
    claims_nothing(result)
    assert result["verdict"]["codes"][0] == "loss-at-any-rate"


@pytest.mark.parametrize("seed", range(4))
def test_random_loss_behind_a_policer_leaves_no_rate_to_claim(seed):
    claims_nothing(ramp(Path(45e6, bucket=1.0, loss=0.005, seed=seed)))


def test_one_lost_packet_does_not_fail_a_path_that_is_within_the_limit():
    result = ramp(Path(down=lambda time: 1.0005 < time < 1.0025))
    assert result["steps"]["json"][0]["packets"]["lost"] == 1
    assert (result["verdict"]["state"], result["ramp"]["limit"]) == ("pass", "ceiling")


@pytest.mark.parametrize("period", [0.7, 3.1, 4.6, 11])
@pytest.mark.parametrize("band", [0.004, 0.008])
def test_a_wandering_delay_is_no_queue(band, period):
    path = Path(round_trip=0.15, wander=lambda t: band / 2 * (1 + math.sin(math.tau * t / period)))
    result = ramp(path, bandwidth="20M")
    assert (result["verdict"]["state"], result["throughput"]) == ("pass", pytest.approx(20e6))


def test_it_stays_within_the_reservation_unless_asked():
    circuit = {"reservation": {"capacity": "40M"}, "packet_size": 8040, "loss_warn": 0.001}
    steps = ramp(Path(), **circuit)["steps"]["json"]
    assert [round(step["offered"]["wire-rate"] / 1e6) for step in steps[:5]] == [10, 20, 30, 40, 40]
    spec = spec_of(measurement="ramp", overload=True, **circuit)
    assert plan.build(spec).demand(0).wire_rate == pytest.approx(50e6)


@pytest.mark.parametrize("rate, policed", [(41e6, True), (60e6, False)])
def test_the_overload_shows_whether_the_circuit_is_policed(rate, policed):
    result = ramp(Path(rate, bucket=0.3), reservation={"capacity": "40M"}, overload=True)
    assert result["steps"]["json"][-1]["phase"] == "overload"
    assert (result["verdict"]["state"], result["ramp"]["policed"]) == ("pass", policed)


def test_an_overload_that_the_sender_did_not_reach_shows_no_policer():
    path = Path(41e6, bucket=0.01, sender=43e6)
    result = ramp(path, reservation={"capacity": "40M"}, overload=True)
    assert result["steps"]["json"][-1]["verdict"]["state"] == "fail"
    assert "policed" not in result["ramp"]


@pytest.mark.parametrize(
    "wire_rate, size, mode",
    [
        (1e9, 8040, "VDIF_8000-512-8-2"),  # The "1 Gbit/s" mode does not fit Gigabit Ethernet.
        (1037.568e6, 8040, "VDIF_8000-1024-16-2"),
        (1108.8e6, 1452, "VDIF_1280-1024-16-2"),
        (1e6, 8040, None),
        (1e9, 200, None),
    ],
)
def test_the_highest_mode_fits_both_the_rate_and_the_size_tested(wire_rate, size, mode):
    fitting = fitting_modes(wire_rate, plan.build(spec_of(packet_size=size)))
    assert next((each.name for each in fitting), None) == mode
