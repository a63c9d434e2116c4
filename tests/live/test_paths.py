"""Paths that are dead, one-way or narrow, and every direction that a run can take."""

import pytest

from support import live

pytestmark = pytest.mark.slow

SLOW = ["--packet-size", "200", "--spacing", "1000"]
EASY = [*SLOW, "--count", "400", "--loss-warn", "0.01"]


def test_a_dead_path_between_live_hosts_is_a_measurement(pair):
    pair.relay(passes=lambda packet, forward: False)
    result = pair.run(*EASY)
    assert (result["succeeded"], result["verdict"]["state"]) == (True, "fail")
    assert result["probes"] == {"small": False}


def test_a_blocked_return_path_is_not_a_failed_link(pair):
    sent = []
    pair.relay(passes=lambda packet, forward: forward and not sent.append(packet))
    result = pair.run(*EASY)
    assert result["verdict"]["state"] == "inconclusive"
    assert "no answer came back" in live.reasons(result)
    assert {len(packet) for packet in sent} == {56, 128}, "nothing but probes may be sent"


def test_a_path_that_dies_mid_run_fails_with_exact_loss(pair):
    dead = []

    def rule(number, packet):
        dead.extend([True] * (number == 299))
        return [(0, packet)]

    pair.relay(rule=rule, passes=lambda packet, forward: not dead)
    result = pair.run(*SLOW, "--count", 1500)
    assert result["verdict"]["state"] == "fail"
    assert result["loss-pattern"]["tail"] == result["loss-location"]["path"] == 1200
    assert "Nothing arrived for 1,200 ms" in live.reasons(result)


@pytest.mark.parametrize("largest", [1472, 4321])
def test_a_path_that_silently_drops_large_packets(pair, largest):
    pair.relay(passes=lambda packet, forward: len(packet) <= largest)
    result = pair.run("--mode", "VDIF_8000-64-4-2")
    assert result["verdict"]["state"] == "fail"
    assert "8040 bytes need an MTU of 8068" in live.reasons(result)
    assert (result["probes"]["full-size"], result["probes"]["largest-size"]) == (False, largest)


def test_a_sweep_leaves_out_its_own_sizes_that_do_not_pass(pair):
    pair.relay(passes=lambda packet, forward: len(packet) <= 1472)
    result = pair.run("--measurement", "sweep", "--bandwidth", "2M", "--duration", "4s")
    sizes = {step["offered"]["packet-size"] for step in result["steps"]["json"]}
    assert sizes == {256, 512, 1024, 1452}
    assert result["verdict"]["state"] != "fail"
    assert "4000 bytes do not pass" in " ".join(result["notes"])


def test_a_clean_path_passes_on_any_machine(pair):
    """This never skips. A busy machine may spoil some of these slow runs, but not all five."""
    few = ["--packet-size", 200, "--spacing", 10_000, "--count", 40, "--loss-warn", 0.1]
    assert any(pair.run(*few)["verdict"]["state"] == "pass" for _ in range(5))


@pytest.mark.paced
def test_a_clean_path_passes_and_shows_what_arrived(pair):
    result = pair.run(*EASY, "--ip-tos", 184, "--one-way-delay", "--host-counters")
    assert (result["sender"], result["receiver"]) == (pair.source, pair.dest)
    assert result["arrived"]["dscp"] == [46]
    assert result["bounds"]["loss"] == 3 / 400
    assert result["hosts"]["receiver"]["counters"]["json"]["UdpInDatagrams"] >= 400
    delay = result["one-way-delay"]
    assert delay["min-ms"] - delay["uncertainty-ms"] < 1
    assert result["verdict"]["state"] == "pass"


def test_reverse_names_the_way_that_the_data_went(pair):
    result = pair.run(*EASY, "--reverse")
    assert (result["sender"], result["receiver"]) == (pair.dest, pair.source)
    assert result["hosts"]["receiver"]["address"] == pair.source
    assert result["packets"]["received"] == 400


@pytest.mark.parametrize("one_address", [False, True])
def test_both_directions_at_once(pair, one_address):
    pair.source = pair.dest if one_address else pair.source
    result = pair.run(*EASY, "--bidirectional", "--parallel", 2)
    paths = [
        (p["sender"], p["receiver"], p["packets"]["received"]) for p in result["paths"]["json"]
    ]
    assert paths == [(pair.source, pair.dest, 800), (pair.dest, pair.source, 800)]
    assert [flow["flow"] for flow in result["flows"]["json"]] == [0, 1, 2, 3]


@pytest.mark.parametrize("direction", [[], ["--reverse"]])
def test_one_missing_station_does_not_void_the_others(pair, stack, direction):
    third, missing = live.loopback_address(), live.loopback_address()
    stack.enter_context(live.serving(third, pair.server_env))
    result = pair.run(*EASY, "--other-sources", f"{third},{missing}", *direction)
    first, second, absent = result["paths"]["json"]
    assert first["packets"]["received"] == second["packets"]["received"] == 400
    assert second["sender"] == third
    assert missing in absent["error"] and "packets" not in absent
    assert (result["succeeded"], result["verdict"]["state"]) == (True, "inconclusive")
    assert result["packets"]["received"] == 800
