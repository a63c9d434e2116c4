"""Where the engine runs: on the CPU asked for, or next to the NIC, or wherever it could before."""

import os
import sys

import pytest

from support import live
from udpmon.base.errors import UdpmonError
from udpmon.host import cpus

CPUS = os.sched_getaffinity(0)
LAST = max(CPUS)
ABSENT = 1000


@pytest.fixture
def child():
    with live.process(["sleep", "100"]) as sleeper:
        yield sleeper.pid


@pytest.fixture
def nic_near(tmp_path):
    def sysfs(cpulist):
        device = tmp_path / "class/net/eth0/device"
        device.mkdir(parents=True)
        (device / "local_cpulist").write_text(f"{cpulist}\n")
        return str(tmp_path)

    return sysfs


def test_the_default_is_the_cpus_next_to_the_nic(child, nic_near):
    assert cpus.place(child, None, "eth0", nic_near(f"{LAST},{ABSENT}-{ABSENT + 7}")) == str(LAST)
    assert os.sched_getaffinity(child) == {LAST}


def test_a_chosen_cpu_wins_over_the_nics(child, nic_near):
    assert cpus.place(child, min(CPUS), "eth0", nic_near(LAST)) == str(min(CPUS))
    assert os.sched_getaffinity(child) == {min(CPUS)}


@pytest.mark.parametrize(
    ("interface", "cpulist"),
    [("eth0", f"{ABSENT}-{ABSENT + 7}"), ("eth0", ""), ("veth0", LAST), (None, LAST)],
)
def test_with_no_usable_cpu_near_a_nic_the_process_stays_put(child, nic_near, interface, cpulist):
    cpus.place(child, None, interface, nic_near(cpulist))
    assert os.sched_getaffinity(child) == CPUS


def test_a_process_that_has_gone_is_an_error():
    with live.process([sys.executable, "-c", ""]) as gone:
        gone.wait(30)
        with pytest.raises(UdpmonError, match="ended"):
            cpus.place(gone.pid, LAST, None)


def test_the_result_names_the_cpus_and_one_that_was_refused(run_with):
    options = ["--spacing", 1000, "--count", 10, "--sender-cpu", LAST, "--receiver-cpu", ABSENT]
    result, _ = run_with([], *options)
    assert result["hosts"]["sender"]["cpus"] == str(LAST)
    assert result["packets"]["received"] == 10
    [note] = [note for note in result["notes"] if "could not use CPU" in note]
    assert f"CPU {ABSENT}, and ran on {result['hosts']['receiver']['cpus']}" in note


@pytest.mark.slow
def test_the_receivers_short_time_slice_keeps_its_niceness(tmp_path):
    env, address = live.environment(tmp_path), live.loopback_address()
    with live.serving(address, env, prefix=["nice", "-n", "3"]) as server:  # noqa: SIM117
        with live.running(env, "--dest", address, "--spacing", 10_000) as client:
            live.read_until(client.stderr, r"1 s  sent")
            [engine] = live.engines_of(server.pid)
            assert os.getpriority(os.PRIO_PROCESS, engine) == min(os.nice(0) + 3, 19)
