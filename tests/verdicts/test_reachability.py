"""Hosts that are alive, and a path that does not join them as the spec expects."""

import ipaddress

import pytest

import lab
from lab.cases import state
from support import live

pytestmark = pytest.mark.root

FEW = ["--packet-size", 200, "--spacing", 2000, "--count", 100, "--loss-warn", 0.05]


@pytest.mark.slow
@pytest.mark.parametrize("reverse", [False, True])
def test_a_dead_circuit_fails_when_control_goes_to_the_node(path, reverse):
    udpmon = path(lab.DeadCircuit(), management=True)
    near, far = udpmon.network.hosts
    result = udpmon.run(*FEW, "--dest-node", far.management_address, *["--reverse"] * reverse)
    assert (result["succeeded"], state(result)) == (True, "fail")
    assert result["receiver"] == (near if reverse else far).address
    assert result["probes"]["small"] is False


@pytest.mark.slow
def test_control_leaves_from_the_source_node(path):
    udpmon = path(management=True)
    near = udpmon.network.near
    address = int(ipaddress.ip_address(near.address))
    udpmon.network.plant(lab.Drop(f"meta l4proto tcp @nh,96,32 {address}", hits="everything"))
    result = udpmon.run(*FEW, "--source", near.address, "--source-node", near.management_address)
    assert (result["sender"], result["packets"]["received"]) == (near.address, 100)


def test_only_control_goes_to_the_node(path):
    udpmon = path(lab.Drop("meta l4proto tcp", hits="everything"), management=True)
    far = udpmon.network.far
    loss = udpmon.network.plant(lab.LossRuns(10, every=100, hits="data"))
    result = udpmon.run(*FEW, "--dest-node", far.management_address)
    assert result["succeeded"], result["error"]
    assert result["hosts"]["receiver"]["address"] == far.address
    assert result["packets"]["lost"] == loss.count() == 10


@pytest.mark.slow
def test_a_reverse_run_from_behind_nat_works_or_names_it(path):
    result = path(lab.Masquerade()).run(*FEW, "--reverse")
    assert state(result) != "fail"
    if result["succeeded"]:
        assert result["packets"]["received"] == 100
    else:
        assert "NAT" in live.reasons(result)


@pytest.mark.slow
def test_a_forward_run_from_behind_nat_works(path):
    assert path(lab.Masquerade()).run(*FEW)["packets"]["received"] == 100
