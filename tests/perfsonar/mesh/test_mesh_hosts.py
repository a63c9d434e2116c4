"""Each host's files must let its part of the mesh run, and nothing more."""

import json
import re
import shutil
import subprocess

import pytest

from support.meshes import FAST, SLOW, correlator, day, station
from udpmon.model import plan
from udpmon.model.load import load
from udpmon.model.spec import PSCHEDULER_PORT
from udpmon.safety import policy

A, B, CORR, STRANGER = "192.0.2.1", "192.0.2.2", "198.51.100.1", "203.0.113.9"


@pytest.fixture
def done(generate):
    return generate(
        station("A", circuit_address=A, modes=[SLOW, FAST], reservations=[day(1, vlan=9)]),
        station("B", host=B, code="Bb"),
        correlator(circuit_address=CORR),
        loss_warn=0.001,
    )


def spec_of(done, sender="a", **changes):
    raw = done.mesh.grids[0].cells[sender, "corr"].spec.raw
    return {**raw, **{key.replace("_", "-"): value for key, value in changes.items()}}


@pytest.fixture
def refusal(done, monkeypatch):
    def refusal(host, peer, raw):
        monkeypatch.setenv("UDPMON_POLICY", str(done.out / "hosts" / host / "policy.json"))
        demand = plan.build(load(raw, PSCHEDULER_PORT)).demand(int(host == "corr"))
        return policy.load().refusal(peer, demand)

    return refusal


def test_the_policies_allow_every_cell_at_both_ends(done, refusal):
    for cell in done.mesh.cells():
        sender, receiver = cell.path.sender, cell.path.receiver
        assert refusal(sender.id, receiver.address, cell.spec.raw) is None
        assert refusal(receiver.id, sender.address, cell.spec.raw) is None


@pytest.mark.parametrize(
    ("host", "peer", "changes", "cause"),
    [
        ("corr", STRANGER, {}, "not a trusted peer"),
        ("a", B, {}, "not a trusted peer"),
        ("b", CORR, {"mode": FAST}, "on the wire"),
        ("corr", A, {"duration": "PT31S"}, "a run of 31 s"),
        ("corr", A, {"parallel": 2}, "2 flows"),
        ("corr", A, {"data_port": 2630}, "port 2630"),
    ],
)
def test_the_policies_refuse_more(done, refusal, host, peer, changes, cause):
    assert cause in refusal(host, peer, spec_of(done, **changes))


@pytest.fixture
def admits(done):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")

    def admits(host, spec, test_type="udpmon"):
        (limit,) = done.read(f"hosts/{host}/limits.json")["limits"]
        arguments = (("--argjson", k, json.dumps(v)) for k, v in limit["data"]["args"].items())
        command = ["jq", *sum(arguments, ()), "\n".join(limit["data"]["script"])]
        task = json.dumps({"test": {"type": test_type, "spec": spec}})
        return json.loads(subprocess.check_output(command, input=task, text=True)) is True

    return admits


def test_the_limit_admits_every_cell_at_both_ends(done, admits):
    for cell in done.mesh.cells():
        assert admits(cell.path.sender.id, cell.spec.raw)
        assert admits("corr", {**cell.spec.raw, "schema": 1, "quiet": ""})


@pytest.mark.parametrize(
    "changes",
    [{"mode": FAST}, {"duration": "PT1H"}, {"reverse": True}, {"parallel": 2}, {"dest": STRANGER}],
)
def test_the_limit_admits_nothing_else(done, admits, changes):
    assert not admits("corr", spec_of(done, "b", **changes))


def test_the_limit_admits_no_other_host_or_test_type(done, admits):
    assert not admits("a", spec_of(done, "b"))
    assert not admits("corr", spec_of(done), "throughput")


def test_who_may_ask(done):
    def identifiers(host):
        limits = done.read(f"hosts/{host}/limits.json")
        assert limits["classifiers"][0]["identifiers"] == [i["name"] for i in limits["identifiers"]]
        return {one["type"]: one["data"] for one in limits["identifiers"]}

    assert identifiers("a") == {"localif": {}}
    known = identifiers("corr")
    assert (sorted(known), known["ip-cidr-list"]) == (
        ["ip-cidr-list", "ip-reverse-dns"],
        {"cidrs": [f"{B}/32"]},
    )
    names = (
        "a.example.net",
        "A.example.net",
        "xa.example.net",
        "a.example.net.org",
        "a-example.net",
    )
    pattern = known["ip-reverse-dns"]["match"]["match"]
    assert [bool(re.search(pattern, name)) for name in names] == [True, True, False, False, False]
