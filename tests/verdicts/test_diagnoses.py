"""Diagnoses through real routers. `make trial` draws many more."""

import os

import pytest

import lab
from lab.puzzles import Puzzle, Truth, spans_in
from support.live import reasons

pytestmark = [pytest.mark.root, pytest.mark.slow]

MIXED = (None, "linux", None, None)


def diagnose(puzzle, folder, seconds):
    with puzzle.network() as network, lab.serving(network, folder) as udpmon:
        result = puzzle.diagnose(udpmon, "--duration", f"{seconds}s")
        spans = [span for span in spans_in(result, puzzle.addresses(network)) if span[0] != "host"]
    return spans, next(iter(result["diagnosis"]["faults"]), None), result


@pytest.mark.paced
@pytest.mark.parametrize(
    "kind, fault, figures",
    [
        ("loss", lab.RandomLoss(0.1, 3), {"loss": 0.1}),
        ("bit-errors", lab.BitErrors(1e-5, 3), {"bit-error-rate": 1e-5}),
        ("policer", lab.Policer(10e6, link=3), {"wire-rate": 10e6, "bucket-bytes": 1.25e6}),
        ("bottleneck", lab.Shaper(10e6, link=3), {"wire-rate": 10e6, "queue-bytes": 250_000}),
        ("flow", lab.PortLoss(0.2, 2, link=3), {"loss": 0.2}),
        ("outages", lab.Outage(0.3, 0.5, 1.5, 3), {"period-s": 1.5, "outage-ms": 300}),
    ],
)
def test_a_fault_is_named_measured_and_placed(tmp_path, kind, fault, figures):
    spans, found, result = diagnose(Puzzle((Truth(kind, 3, fault),), MIXED), tmp_path, 30)
    assert spans == [(kind, 3, 4)], reasons(result)
    assert {key: found[key] for key in figures} == pytest.approx(figures, rel=0.2)


@pytest.mark.parametrize("silent, ip_version", [(False, 4), (False, 6), (True, 4)])
def test_an_mtu_is_placed_beside_a_router_that_answers_once_a_second(tmp_path, silent, ip_version):
    truth = Truth("mtu", 1, lab.Mtu(1400, silent, 1))
    spans, found, _ = diagnose(Puzzle((truth,), MIXED, ip_version=ip_version), tmp_path, 24)
    assert (spans, found["mtu"]) == ([("mtu", 1, 2)], 1400)


def test_a_block_is_placed_after_the_last_router_that_answers(tmp_path):
    spans, _, result = diagnose(
        Puzzle((Truth("blocked", 2, lab.Drop("", 2)),), MIXED), tmp_path, 30
    )
    assert (spans, result["verdict"]["state"]) == ([("blocked", 2, 5)], "fail")


def test_a_firewall_that_rejects_at_the_receiver_is_a_block(path):
    udpmon = path()
    rule = "type filter hook input priority 0; meta l4proto udp reject"
    udpmon.network.far.run("nft -f -", f"table inet guard {{ chain input {{ {rule}; }}; }}")
    (fault,) = udpmon.run("--measurement", "diagnose")["diagnosis"]["faults"]
    router, far = (link.far[0].address for link in udpmon.network.links)
    assert (fault["kind"], fault["after"], fault["before"]) == ("blocked", router, far)


def test_a_blocked_way_back_is_not_called_a_block(tmp_path):
    puzzle = Puzzle((Truth("blocked", 2, lab.Drop("", 2, reverse=True)),), MIXED)
    with puzzle.network() as network, lab.serving(network, tmp_path) as udpmon:
        result = puzzle.diagnose(udpmon, "--duration", "30s")
    assert result["verdict"]["codes"] == ["return-blocked"]


@pytest.mark.paced
def test_the_kind_is_named_when_no_router_answers(tmp_path):
    puzzle = Puzzle((Truth("bit-errors", 1, lab.BitErrors(5e-6, 1)),), (0, 0, 0, 0))
    assert diagnose(puzzle, tmp_path, 20)[0] == [("bit-errors", 0, 5)]


def test_a_clean_path_is_not_accused_for_its_routers(tmp_path):
    spans, _, result = diagnose(Puzzle((), (10, "linux", 0, 50)), tmp_path, 15)
    assert not spans and result["verdict"]["state"] != "fail"


def test_the_advice_of_a_failed_stream_is_a_command_that_runs(path):
    udpmon = path(lab.RandomLoss(0.1))
    advice = udpmon.run("--bandwidth", "10M", "--duration", "1s")["verdict"]["reasons"][-1]
    result = udpmon.run(*advice.partition("udpmon run ")[2].split(), "--duration", "10s")
    assert result["offered"]["throughput"] == 10e6
    assert "loss" in [fault["kind"] for fault in result["diagnosis"]["faults"]]


def diagnose_beside_busy_loops(udpmon):
    cpu = max(os.sched_getaffinity(0))
    with lab.busy_loops(cpu):
        options = ["--bandwidth", "20M", "--duration", "20s", "--sender-cpu", cpu]
        result = udpmon.run("--measurement", "diagnose", *options)
    return [fault for fault in result["diagnosis"]["faults"] if fault["kind"] != "host"]


def test_a_busy_sender_still_finds_a_policer_and_does_not_overstate_its_rate(path):
    """A crowded sender may now and then blame only itself, so it gets three runs to find it."""
    udpmon = path(lab.Policer(8e6))
    faults = next(filter(None, (diagnose_beside_busy_loops(udpmon) for _ in range(3))), [])
    assert [fault["kind"] for fault in faults] == ["policer"]
    assert faults[0]["wire-rate"] == pytest.approx(8e6, rel=0.15)


def test_a_policer_that_only_our_bursts_overrun_is_no_fault(path):
    assert not diagnose_beside_busy_loops(path(lab.Policer(25.5e6, bucket_packets=4, hits="data")))
