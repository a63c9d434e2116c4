"""Every measurement is complete and steady up to a round trip of 400 ms, and honest beyond."""

import pytest

import lab
from lab.cases import state
from support import live

pytestmark = [pytest.mark.root, pytest.mark.slow]

LATENCY = ["--measurement", "latency"]


@pytest.mark.paced
def test_a_sweep_keeps_every_size(path):
    """It has the default points and duration, under a ceiling that the delay line can carry."""
    result = path(lab.Delay(0.4)).run("--measurement=sweep", "--bandwidth=5M", "--loss-warn=0.005")
    sizes = {step["offered"]["packet-size"] for step in result["steps"]["json"]}
    assert sizes == {256, 512, 1024, 1452, 4000, 8040}
    assert not result.get("partial")
    assert (state(result), result["packets"]["lost"]) == ("pass", 0)


@pytest.mark.parametrize("round_trip", [0.26, 0.4])
def test_the_search_finds_a_silent_mtu_to_the_byte(path, round_trip):
    udpmon = path(lab.Delay(round_trip), lab.Mtu(4321, silent=True))
    result = udpmon.run("--mode", "VDIF_8000-16-2-2")
    assert state(result) == "fail"
    assert result["probes"].get("largest-size") == 4321 - 28


@pytest.mark.paced
def test_latency_has_many_samples_of_every_size(path):
    result = path(lab.Delay(0.4)).run(*LATENCY)
    rows = result["latency"]["json"]
    assert [row["packet-size"] for row in rows] == [64, 256, 512, 1024, 1452, 4000, 8040]
    assert min(row["received"] for row in rows) >= 50
    assert 400_000 <= result["latency"]["min-us"] <= result["latency"]["median-us"] < 405_000
    assert (state(result), result["packets"]["lost"]) == ("pass", 0)


@pytest.mark.paced
def test_latency_has_enough_samples_always_to_see_one_percent_of_loss(path):
    result = path(lab.Delay(0.4), lab.RandomLoss(0.01)).run(*LATENCY)
    # Of 1,000 requests, fewer than two are lost once in 2,000 runs.
    assert result["packets"]["sent"] >= 1000
    assert state(result) == "fail"
    assert 0.001 < result["packets"]["loss"] < 0.025


def test_latency_on_a_far_longer_path_is_measured_or_says_why_not(path):
    """It need not have every size, but must not run out of time and give that as the cause."""
    result = path(lab.Delay(1.2)).run(*LATENCY)
    assert state(result) in ("pass", "inconclusive")
    assert state(result) == "pass" or "round trip" in live.reasons(result), live.reasons(result)
    if result["succeeded"]:
        assert 1_200_000 <= result["latency"]["min-us"] < 1_250_000
        assert result["packets"]["lost"] == 0
