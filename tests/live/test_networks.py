"""Between namespaces, where the kernel's own MTU checks and shaper give the expected values."""

import json

import pytest

import lab
from support import live

pytestmark = pytest.mark.root

FEW = ["--spacing", "1000", "--count", "20"]


@pytest.mark.slow
@pytest.mark.parametrize("six, fits", [(False, 1472), (True, 1452)])
def test_the_largest_packet_runs_and_one_byte_more_is_named(bridged, six, fits):
    network, pair = bridged(mtu=1500)
    near, far = network.hosts
    if six:
        pair.source, pair.dest = near.address6, far.address6
    result = pair.run(*FEW, "--packet-size", fits)
    assert result["packets"]["received"] == 20
    assert result["offered"]["ip-version"] == (6 if six else 4)
    assert result["offered"]["wire-rate"] == 1000 * 8 * 1538

    result = pair.run(*FEW, "--packet-size", fits + 1)
    assert result["verdict"]["state"] == "fail"
    assert f"{fits + 1} bytes need an MTU of 1501" in live.reasons(result)
    assert "eth0 on the sender, which is 1500" in live.reasons(result)
    counters = json.loads(near.run("nstat --json --ignore --noupdate --zeros"))["kernel"]
    assert counters["IpFragCreates"] == counters["Ip6FragCreates"] == 0


def test_a_second_address_of_a_host_works_in_both_directions(bridged):
    network, pair = bridged()
    near, far = network.hosts
    near.run("ip address add 198.51.100.101/24 dev eth0")
    far.run("ip address add 198.51.100.102/24 dev eth0")
    pair.source, pair.dest = "198.51.100.101", "198.51.100.102"
    for path in pair.run(*FEW, "--bidirectional")["paths"]["json"]:
        assert path["packets"]["received"] == 20
        assert path["hosts"]["sender"]["address"] == path["sender"]
        assert path["hosts"]["receiver"]["address"] == path["receiver"]


@pytest.mark.slow
def test_drops_in_the_senders_own_queue_are_not_the_paths(bridged):
    network, pair = bridged()
    network.hosts[0].run("tc qdisc add dev eth0 root tbf rate 5mbit burst 5000 limit 20000")
    result = pair.run("--bandwidth", "20M", "--duration", "1s")
    assert result["loss-location"]["sender"] > 100
    assert result["loss-location"]["path"] == 0
    assert result["verdict"]["state"] == "inconclusive"


@pytest.mark.slow
def test_silent_drops_in_the_senders_own_queue_are_not_the_paths(bridged):
    network, pair = bridged()
    near = network.hosts[0]
    near.run("tc qdisc add dev eth0 root handle 1: tbf rate 5mbit burst 5000 limit 20000")
    near.run("tc qdisc add dev eth0 parent 1: pfifo_head_drop limit 10")
    result = pair.run("--bandwidth", "20M", "--duration", "1s")
    assert result["loss-location"]["unknown"] == result["packets"]["lost"] > 100
    assert result["verdict"]["state"] == "inconclusive"


@pytest.mark.slow
@pytest.mark.paced
def test_a_ramp_finds_a_shapers_rate(bridged):
    network, pair = bridged()
    network.plant(lab.Shaper(37e6, 250_000, 20_000))
    ramp = ["--measurement", "ramp", "--packet-size", 8040, "--bandwidth", "100M"]
    result = pair.run(*ramp, "--duration", "12s", "--overload")
    assert result["duration-s"] <= 12.5
    assert result.get("wire-rate", 0) < 37.1e6
    assert result["wire-rate"] == pytest.approx(37e6, rel=0.03)
    assert result["ramp"]["limit"] == "path"
    assert result["ramp"]["highest-mode"].startswith("VDIF_8000-32-")
    assert result["ramp"]["policed"]
    assert result["verdict"]["state"] == "fail"


@pytest.mark.slow
@pytest.mark.paced
def test_a_sweeps_plateau_lies_on_a_shapers_rate(bridged):
    network, pair = bridged()
    network.plant(lab.Shaper(10e6, 50_000))
    sweep = ["--measurement", "sweep", "--packet-sizes", "1000,4000", "--spacings", "8000,400"]
    result = pair.run(*sweep, "--duration", "5s")
    slow, fast = result["steps"]["json"][::2], result["steps"]["json"][1::2]
    assert [step["packets"]["lost"] for step in slow] == [0, 0]
    assert [step["wire-rate"] for step in fast] == pytest.approx([10e6, 10e6], rel=0.03)
    assert result["verdict"]["state"] == "fail"


@pytest.mark.slow
def test_bursts_find_the_size_of_a_queue(bridged):
    network, pair = bridged()
    network.plant(lab.Shaper(20e6, 150_000, 5000))
    result = pair.run("--bandwidth", "400M", "--burst-size", 300, "--duration", "2s")
    assert result["bursts"]["overflowed"]
    assert result["bursts"]["buffer-bytes"] == pytest.approx(150_000, rel=0.2)
    assert "overflow a buffer" in result["verdict"]["reasons"][0]


@pytest.mark.slow
@pytest.mark.paced
def test_three_stations_that_pass_alone_fail_together(bridged, stack):
    network, pair = bridged(hosts=4)
    network.plant(lab.Shaper(100e6, 250_000))
    others = network.hosts[2:]
    for host in others:
        allow = ["--allow", "198.51.100.0/24"]
        stack.enter_context(live.serving(host.address, pair.server_env, *allow, prefix=host.prefix))
    stream = ["--bandwidth", "40M", "--packet-size", 8040, "--duration", "4s", "--loss-warn", 0.002]

    alone = pair.run(*stream)
    assert alone["packets"]["lost"] == 0
    together = pair.run(*stream, "--other-sources", ",".join(host.address for host in others))
    assert (alone["verdict"]["state"], together["verdict"]["state"]) == ("pass", "fail")
    assert together["shared-bottleneck"]
    assert "share a bottleneck" in together["verdict"]["reasons"][0]
    assert together["wire-rate"] == pytest.approx(100e6, rel=0.03)
