"""The benchmark's arithmetic. It asserts no speed."""

import pytest

from support.live import ROOT


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def outcomes(measure, setting, rounds):
    from bench import measures, targets

    samples = [
        measures.Sample(measure, setting, name, value)
        for name, values in rounds.items()
        for value in values
    ]
    return [row[3:] for row in targets.against_targets(targets.collect(samples))][1:]


def test_gap_figures_leave_out_a_probe_and_nothing_else():
    from bench.measures import gap_figures

    times = [0, 5_000_000, 5_010_000, 5_020_100, 5_033_100, 5_042_900, 6_000_000]
    assert gap_figures(times, 10_000) == pytest.approx(
        {"rate error": 95, "gap error": 0.2, "even gaps": 60}
    )


def test_ratios_are_taken_round_by_round_against_the_best_rival():
    rounds = {"udpmon": [1, 4, 9], "UDPmon": [4, 5, 10], "nuttcp": [20, 20, 20]}
    assert outcomes("gap error", "62.5 µs", rounds) == [
        ["UDPmon: 5 (4-10)", "0.8 (0.25-0.9)", "ratio ≤ 0.5", "MISSED"]
    ]


def test_a_target_whose_rival_is_missing_is_not_met():
    rows = outcomes("top rate", "8,040 B, on", {"udpmon": [45], "bare loop": [48]})
    assert [row[-1] for row in rows] == ["not run"]


@pytest.mark.parametrize(
    ("lossless", "expected"), [(200, (100, 100)), (85, (100, 81)), (10, (100, 0))]
)
def test_a_contender_is_asked_for_less_until_it_loses_little(lossless, expected):
    from bench.contenders import Delivery
    from bench.measures import rates_of

    def deliver(rate):
        return Delivery(rate or 100, 0.001 if (rate or 100) > lossless else 0.0009)

    assert rates_of(deliver) == pytest.approx(expected)


def test_our_clean_rate_is_also_set_against_all_that_the_rival_delivers():
    from bench import measures, targets

    figures = {"top rate": {"udpmon": 12, "iperf3": 8}, "flat out": {"udpmon": 30, "iperf3": 15}}
    samples = [
        measures.Sample(measure, "8,040 B, off", *each)
        for measure, rates in figures.items()
        for each in rates.items()
    ]
    assert [row[3:] for row in targets.against_targets(targets.collect(samples))][1:] == [
        ["iperf3: 8", "1.5", "ratio ≥ 1.3", "met"],
        ["iperf3, flat out: 15", "0.8", "ratio ≥ 1.1", "MISSED"],
    ]
