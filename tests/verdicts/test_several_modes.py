"""Senders that each have their own mode, in a stream and in a ramp, by their stations' names."""

import json

import pytest

import lab
from support import live
from support.meshes import correlator, station, write_list

pytestmark = [pytest.mark.root, pytest.mark.slow]

# 1,000, 800 and 500 packets a second, of 1,106, 5,082 and 2,090 bytes on the wire.
MODES = ("VDIF_1000-8-1-2", "Mark5B-32-4-2", "VDIFL_2000-8-1-2")
WIRE_RATES = [8_848_000, 32_524_800, 8_360_000]
LIMITS = ("--loss-warn", "0.005", "--loss-fail", "0.01")


def senders(net):
    others = ",".join(host.address for host in net.other_stations)
    return (
        "--mode",
        MODES[0],
        "--other-sources",
        others,
        "--other-source-modes",
        ",".join(MODES[1:]),
    )


def test_each_sender_is_counted_in_its_own_mode(path):
    udpmon = path(stations=3)
    net = udpmon.network
    mark5b = net.other_stations[0].address
    loss = net.plant(lab.Drop(f"ip saddr {mark5b} meta length > 5000 numgen inc mod 10 == 5"))
    result = udpmon.run(*senders(net), *LIMITS, "--duration", "2s", "--check-payload")
    parts = result["paths"]["json"]
    assert [part["offered"]["mode"] for part in parts] == list(MODES)
    assert [part["offered"]["wire-rate"] for part in parts] == WIRE_RATES
    assert [part["packets"]["sent"] for part in parts] == [2000, 1600, 1000]
    assert [part["packets"]["lost"] for part in parts] == [0, loss.count(), 0] and loss.count()
    assert result["offered"]["wire-rate"] == sum(WIRE_RATES)
    assert not {"mode", "packet-size", "spacing-us"} & result["offered"].keys()
    bits = sum(row["throughput"] * row["duration"] for row in result["intervals"]["json"])
    assert bits == pytest.approx(8 * (2000 * 1040 + (1600 - loss.count()) * 5016 + 1000 * 2024))


def test_the_policy_caps_the_sum_of_the_modes(path, tmp_path):
    udpmon = path(stations=3)
    policy = tmp_path / udpmon.network.far.name / "policy.json"
    policy.write_text('{"schema": 1, "max-bandwidth": "49M"}')
    result = udpmon.run(*senders(udpmon.network), "--duration", "1s")
    assert "refuses 49.733 Mbit/s" in live.reasons(result)


@pytest.mark.paced
@pytest.mark.parametrize("limit", [lab.Shaper(40e6, queue_bytes=60_000), lab.Policer(36e6), None])
def test_a_ramp_finds_what_they_carry_together(path, limit):
    udpmon = path(*filter(None, [limit]), stations=3)
    options = "--measurement", "ramp", "--duration", "15s" if limit else "4s"
    result = udpmon.run(*senders(udpmon.network), *LIMITS, *options)
    if limit:
        if result.get("wire-rate", 0) > 1.01 * limit.rate:
            pytest.fail(f"more than the limit is claimed: {live.reasons(result)}")
        assert result["verdict"]["codes"][0] == "together-below-ceiling"
        assert (result["verdict"]["state"], result["ramp"]["limit"]) == ("fail", "path")
        assert result["wire-rate"] > 0.7 * limit.rate
    else:
        assert result["verdict"]["state"] == "pass", live.reasons(result)
        assert result["wire-rate"] == sum(WIRE_RATES)


def test_an_outage_belongs_to_a_station(path, tmp_path):
    udpmon = path(stations=2)
    net, archive = udpmon.network, tmp_path / "runs.sqlite"
    onsala = net.other_stations[0].address
    net.plant(lab.Drop(f"ip saddr {onsala} meta length > 1000 numgen inc mod 100000 500-799"))
    ends = [station("Effelsberg", code="Ef", host=net.near.address)]
    ends += [station("Onsala", code="On", host=onsala), correlator("JIVE", host=net.far.address)]
    by_name = "--stations", write_list(tmp_path, *ends), "--archive", archive

    def printed(*words):
        with udpmon.start(*words) as child:
            return child.communicate(timeout=60)[0].decode()

    hosts = "--source", "ef", "--dest", "JIVE", "--other-sources", "Onsala"
    text = printed("run", *hosts, "--mode", MODES[0], "--duration", "2s", *by_name)
    assert text.partition("Outages\n")[2].splitlines()[1].endswith("300   Onsala (On)")
    assert f"Onsala (On) at {onsala} to JIVE" in text and f"--source {onsala} " in text
    assert "Effelsberg (Ef) and others   JIVE" in printed("history", "--sender", "On", *by_name)
    (stored,) = json.loads(printed("history", "--json", *by_name))
    assert "Onsala" not in json.dumps(stored)
    (tmp_path / "run.json").write_text(json.dumps(stored))
    assert '<td align="left">Onsala (On)' in printed(
        "report", tmp_path / "run.json", "--out", "-", *by_name[:2]
    )
