"""What can be known before a run is said before it, with the cause that applies."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

import lab
from support import live
from udpmon.demo.relay import Relay


@pytest.mark.parametrize("loss_warn, too_short", [(0.0001, True), (0.1, False)])
def test_a_run_too_short_to_pass_says_so_first_and_still_runs(tmp_path, loss_warn, too_short):
    env, log = live.environment(tmp_path), tmp_path / "stderr"
    server, relay = live.loopback_address(), live.loopback_address()
    said = []

    def passes(packet, forward):
        said.append(log.read_text())
        return True

    options = ["--dest", relay, "--spacing", 2000, "--count", 50, "--loss-warn", loss_warn]
    words = [*live.UDPMON, "run", "--json", *options]
    with live.serving(server, env), Relay(relay, server, 14233, 14233, passes=passes):  # noqa: SIM117
        with log.open("w") as stderr, live.process(words, env, stderr=stderr) as child:
            result = live.checked(child.communicate(timeout=60)[0])
    assert result["packets"]["received"] == 50
    assert bool(re.search("too (short|few)|(cannot|never) pass", said[0])) == too_short, said[0]


@pytest.mark.parametrize("trusted", [[], ["192.0.2.1"]])
def test_the_policy_answers_at_once_for_a_task_with_no_source(tmp_path, trusted):
    (tmp_path / "policy.json").write_text(json.dumps({"schema": 1, "trusted": trusted}))
    test = {"type": "udpmon", "spec": {"dest": "192.0.2.1", "mode": "VDIF_8000-1024-16-2"}}
    done = subprocess.run(
        [sys.executable, live.UNDER_TEST / "pscheduler-tool-udpmon/udpmon/can-run"],
        input=json.dumps(test).encode(),
        env=live.environment(tmp_path),
        capture_output=True,
        timeout=60,
    )
    answer = json.loads(done.stdout)
    assert answer["can-run"] is bool(trusted)
    assert trusted or "192.0.2.1" in answer["reasons"][0]


@pytest.mark.root
def test_a_link_local_address_is_named_and_nothing_is_sent(path):
    udpmon = path(routers=0)
    network = udpmon.network
    (device,) = json.loads(network.far.run("ip -6 -json address show dev eth0 scope link"))
    (address,) = [each["local"] for each in device["addr_info"] if each]
    sent = network.plant(lab.RandomLoss(1))
    with udpmon.start("run", "--dest", address) as child:
        said = b"".join(child.communicate(timeout=60)).decode()
    assert "link-local" in said
    assert (child.returncode in (2, 3), sent.count()) == (True, 0)


@pytest.mark.root
@pytest.mark.slow
def test_loss_behind_a_stalled_sender_is_not_put_down_to_interfaces_that_dropped_nothing(path):
    udpmon = path(lab.Policer(8.5e6, bucket_packets=5, packet_bytes=100, hits="data"))
    stream = ["--packet-size", 100, "--spacing", 100, "--duration", "3s"]
    with udpmon.start("run", "--json", "--dest", udpmon.network.far.address, *stream) as child:
        live.read_until(child.stderr, r"\d s  sent")
        (engine,) = live.engines_of(child.pid)
        os.kill(engine, signal.SIGSTOP)
        time.sleep(0.1)
        os.kill(engine, signal.SIGCONT)
        result = live.result_of(child)
    assert result["packets"]["lost"] > 0
    assert [host["interface-drops"] for host in result["hosts"].values()] == [0, 0]
    assert not re.search("interface.* dropping", live.reasons(result))
