import json
import os
import socket
import threading
from pathlib import Path

import pytest

from udpmon.base.errors import InputError, UdpmonError
from udpmon.model.demand import Demand
from udpmon.safety import policy

SHIPPED = Path(__file__).parents[2] / "pscheduler-tool-udpmon" / "policy.json"
FAST = Demand(4_150_272_000, 30, 1, 5201)


@pytest.fixture
def policy_file(tmp_path, monkeypatch):
    monkeypatch.setenv("UDPMON_POLICY", str(tmp_path / "policy.json"))
    return tmp_path / "policy.json"


@pytest.fixture
def load(policy_file):
    def write_and_load(settings, *extra_trusted):
        policy_file.write_text(json.dumps(settings))
        return policy.load(extra_trusted)

    return write_and_load


def test_the_shipped_file_and_no_file_both_mean_the_defaults(tmp_path, monkeypatch):
    monkeypatch.setenv("UDPMON_POLICY", str(SHIPPED))
    assert policy.load() == policy.Policy(path=str(SHIPPED))
    monkeypatch.delenv("UDPMON_POLICY")
    monkeypatch.setattr(policy, "DEFAULT_PATH", str(tmp_path / "absent"))
    assert policy.load() == policy.Policy(path=str(tmp_path / "absent"))


@pytest.mark.parametrize("peer, overhead", [("192.0.2.1", 66), ("2001:db8::1", 90)])
@pytest.mark.parametrize("port", [5201, 14233])
def test_a_stranger_may_have_the_default_stream(load, peer, overhead, port):
    assert load({}).refusal(peer, Demand(50e6 * (1452 + overhead) / 1452, 60, 1, port)) is None


@pytest.mark.parametrize(
    "demand, named",
    [
        (FAST, "4.15 Gbit/s on the wire (allowed: 55 Mbit/s)"),
        (Demand(1e6, 61, 1, 5201), "61 s (allowed: 60 s)"),
        (Demand(1e6, 10, 5, 5201), "5 flows"),
        (Demand(1e6, 10, 1, 2630), "port 2630"),
        (Demand(33.2e9 + 1, 86400.5, 1, 1000), "33.2 Gbit/s"),
    ],
)
def test_the_lines_in_a_refusal_lift_it(load, demand, named):
    refusal = load({}).refusal("192.0.2.1", demand)
    assert named in refusal
    lines = json.loads("{" + refusal.partition("policy.json: ")[2] + "}")
    assert load(lines).refusal("192.0.2.1", demand) is None
    assert load(lines).refusal("192.0.2.2", demand)


@pytest.mark.parametrize(
    "peer, trusted",
    [
        ("192.0.2.77", True),
        ("::ffff:192.0.2.77", True),
        ("2001:db8::1", True),
        ("fe80::1%eth0", True),
        ("198.51.100.1", True),
        ("198.51.100.2", False),
        ("2001:db8::2", False),
        ("127.0.0.1", False),
        ("", False),
    ],
)
def test_who_is_trusted(load, peer, trusted):
    site = load({"trusted": ["192.0.2.0/24", "2001:DB8:0::1", "fe80::/10"]}, "198.51.100.1")
    assert (site.refusal(peer, FAST) is None) == trusted


def test_the_caps_for_every_peer_bind_trusted_peers_and_strangers(load):
    site = load({"trusted": ["192.0.2.1"], "max-bandwidth": "10M"})
    for peer in ("192.0.2.1", "192.0.2.2", None):
        assert '"max-bandwidth": "20M"' in site.refusal(peer, Demand(20e6, 1, 1, 5201))


def test_a_name_that_hangs_neither_blocks_nor_hides_the_others(load, monkeypatch):
    finished = threading.Event()

    def resolver(name, *_, **__):
        if name == "slow.example.net":
            finished.wait(60)
        address = "192.0.2.1" if name == "good.example.net" else "192.0.2.2"
        return [(socket.AF_INET, socket.SOCK_DGRAM, 0, "", (address, 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    site = load({"trusted": ["slow.example.net", "Good.example.net"]}).resolved()
    finished.set()
    assert site.trusts("192.0.2.1")
    assert not site.trusts("192.0.2.2")


def test_a_trusted_name_is_looked_up_for_a_refusal(load):
    assert load({"trusted": ["localhost"]}).refusal("127.0.0.1", FAST) is None


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "not JSON at line 1.*it is empty"),
        ('{"max-flows": 1,}', "comma"),
        ("// ours\n{}", "write a comment as a key"),
        ('{"schema": "1"}', "schema must be a whole number"),
        ('{"trusted": []\n"schema": 1}', "line 2"),
        ("[]", "must be an object"),
        ('{"schema": 2}', "reads schema 1"),
        ('{"max-bandwith": 1}', "did you mean 'max-bandwidth'"),
        ('{"max-bandwidth": "1GB"}', "max-bandwidth: '1GB'"),
        ('{"max-bandwidth": Infinity}', "max-bandwidth must be"),
        ('{"max-duration": null}', "max-duration has no value"),
        ('{"trusted": "192.0.2.1"}', "must be a list"),
        ('{"trusted": ["192.0.2.1/2"]}', "host bits"),
        ('{"trusted": ["*"]}', "not an address"),
        ('{"trusted": [], "trusted": []}', "twice"),
        ('{"untrusted": {"ports": ["9-1"]}}', "not a port"),
    ],
)
def test_a_broken_file_is_an_error(policy_file, text, cause):
    policy_file.write_text(text)
    with pytest.raises(UdpmonError, match=cause) as caught:
        policy.load()
    assert str(policy_file) in str(caught.value)


def test_a_named_file_that_is_missing_or_a_pipe_is_an_error(policy_file):
    with pytest.raises(UdpmonError, match="No such file"):
        policy.load()
    os.mkfifo(policy_file)
    with pytest.raises(UdpmonError, match="not a plain file"):
        policy.load()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(policy_file, encoding):
    policy_file.write_bytes('{"#": "Toru\u0144",\r\n"#": "", "max-flows": 2}'.encode(encoding))
    assert policy.load().site.flows == 2


def test_a_bad_extra_peer_is_bad_input(load):
    with pytest.raises(InputError, match=r"192\.0\.2\.0/33"):
        load({}, "192.0.2.0/33")
