"""Whole preflights, with real servers and streams."""

import contextlib
import json
import subprocess

import pytest

import lab
from lab.topology import RANGES
from support import live, schedules
from support.meshes import correlator, station, write_list
from support.results import make_result
from support.site import Node
from support.webserver import make_certificate
from udpmon.archive import open_archive
from udpmon.perfsonar import task

# 1,500 packets can show these limits.
LIMITS = {"via": "serve", "duration": "2s", "loss_warn": 0.002, "loss_fail": 0.005}


def command(folder, *words, prefix=()):
    env = live.environment(folder / "director", UDPMON_ARCHIVE=str(folder / "runs.sqlite"))
    words = [*prefix, *live.UDPMON, *map(str, words)]
    return subprocess.run(words, env=env, cwd=folder, capture_output=True, text=True, timeout=400)


@pytest.mark.root
@pytest.mark.slow
@pytest.mark.paced
@pytest.mark.timeout(600)
def test_six_stations_with_five_faults(tmp_path):
    (tmp_path / "runs.sqlite").unlink(missing_ok=True)
    small, mark5b = {"sample_rate": "2 Ms/sec", "frame": "VDIF2032"}, {"frame": "MARK5B"}
    jumbo = {"frame": "VDIF4032"}
    setups = {"Ef": mark5b, "Wb": small, "Mc": jumbo, "O8": small, "Ys": mark5b, "Tr": jumbo}
    with lab.network(
        routers=2, stations=7, management=True
    ) as net, contextlib.ExitStack() as stack:
        hosts = dict(zip(setups, net.other_stations), JIVE=net.far)
        for code, host in hosts.items():
            if code != "Tr":
                env = live.environment(tmp_path / code)
                stack.enter_context(live.serving("::", env, "--allow", RANGES, prefix=host.prefix))
        for code, fault in (
            ("Mc", "limit rate over 2500000 bytes/second"),
            ("O8", "numgen random mod 100 < 3"),
            ("Ys", "meta length > 1500"),
        ):
            net.plant(lab.Drop(f"ip saddr {hosts[code].address} {fault}", link=1))
        for fault in (lab.Shaper(55e6), lab.Answers(0), lab.Answers(1)):
            net.plant(fault)
        listed = [
            station(
                code,
                "correlator" if code == "JIVE" else "telescope",
                host=host.management_address,
                circuit_address=host.address,
            )
            for code, host in hosts.items()
        ]
        files = (
            schedules.write(tmp_path, setups),
            "--stations",
            write_list(tmp_path, *listed, **LIMITS),
        )
        done = command(tmp_path, "preflight", *files, "--json", prefix=net.near.prefix)
        # A router answers from the address at which the stream reaches it.
        good, bad = (link.far[0].address for link in net.links[:2])
    found = json.loads(done.stdout)
    table = {row["code"]: (row["state"], row["fallback-mode"]) for row in found["stations"]}
    assert table == {
        "Ef": ("go", None),
        "Wb": ("go", None),
        "Mc": ("reduce", "VDIF_4000-16-2-2"),
        "O8": ("no-go", None),
        "Ys": ("no-go", None),
        "Tr": ("unknown", None),
    }, done.stdout
    said = {row["code"]: " ".join(row["reasons"]) for row in found["stations"]}
    assert f"between {good} and {bad}" in said["O8"]
    assert "policer" in said["Mc"] and "its MTU is 1500" in said["Ys"]
    together = found["together"]
    assert (done.returncode, together["state"]) == (1, "reduce"), done.stdout
    assert [row["code"] for row in together["stations"]] == ["Ef", "Wb", "Mc"]
    assert 40e6 < together["wire-rate"] < 55e6
    history = command(tmp_path, "history", "--sender", "Mc", "--json", *files[1:])
    ids = {run["id"] for run in json.loads(history.stdout)}
    assert ids == {*found["stations"][2]["runs"], *together["runs"]}


@pytest.mark.slow
@pytest.mark.paced
@pytest.mark.timeout(300)
def test_a_clean_experiment_of_twenty_takes_twenty_one_streams(tmp_path):
    (tmp_path / "runs.sqlite").unlink(missing_ok=True)
    codes = [f"S{letter}" for letter in "abcdefghijklmnopqrst"]
    addresses = {name: live.loopback_address() for name in (*codes, "JIVE")}
    listed = [station(code, host=addresses[code]) for code in codes]
    listed.append(correlator("JIVE", host=addresses["JIVE"]))
    limits = {**LIMITS, "duration": "1s", "loss_warn": 0.03, "loss_fail": 0.05}
    slow = {"channels": 1, "sample_rate": "500 ks/sec"}
    schedule = schedules.write(tmp_path, dict.fromkeys(codes, slow))
    with contextlib.ExitStack() as stack:
        for name, address in addresses.items():
            stack.enter_context(live.serving(address, live.environment(tmp_path / name)))
        done = command(
            tmp_path, "preflight", schedule, "--stations", write_list(tmp_path, *listed, **limits)
        )
    assert done.returncode == 0, done.stdout
    assert done.stdout.startswith("Sa  go      VDIF_1000-1-1-2\n")
    assert "\nAll together: go, 20 Mbit/s into JIVE, from 20 of 20 stations.\n" in done.stdout
    assert len(list(open_archive(str(tmp_path / "runs.sqlite")).history())) == 21


def test_pscheduler_is_given_a_task_with_the_lists_archives(preflight, tmp_path, monkeypatch):
    monkeypatch.setattr(task, "POLL_S", 0.01)
    certificate = make_certificate(tmp_path)
    with Node().serving(certificate) as node:
        node.finish(make_result())
        listed = station("Ef", host=node.name, circuit_address="192.0.2.1"), correlator("JIVE")
        files = schedules.write(tmp_path, {"Ef": {}}), write_list(tmp_path, *listed)
        untrusted = preflight(*files)
        found = preflight(*files, "--verify-tls", certificate)
    assert untrusted["Ef"]["state"] == "unknown" and "--verify-tls" in untrusted["Ef"]["reasons"][0]
    assert (found["exit"], found["Ef"]["state"]) == (0, "go")
    (asked,) = node.tasks
    assert asked["test"]["spec"]["mode"] == "VDIF_1000-32-4-2"
    assert [each["data"]["backend"] for each in asked["archives"]] == ["esmond"]


@pytest.mark.parametrize(("state", "tasks"), [("missed", 2), ("nonstart", 1)])
def test_only_a_missed_slot_is_asked_for_again(preflight, tmp_path, monkeypatch, state, tasks):
    monkeypatch.setattr(task, "POLL_S", 0.01)
    certificate = make_certificate(tmp_path)
    with Node().serving(certificate) as node:
        node.reach(state)
        listed = station("Ef", host=node.name, circuit_address="192.0.2.1"), correlator("JIVE")
        files = schedules.write(tmp_path, {"Ef": {}}), write_list(tmp_path, *listed)
        found = preflight(*files, "--verify-tls", certificate)
    assert (found["Ef"]["state"], len(node.tasks)) == ("unknown", tasks)
