"""Flows on several threads at both ends: how many there are, and that every count stays exact."""

import os
import socket

import pytest

from support import live
from support.participants import spec_of
from udpmon.host import cores
from udpmon.model.plan import build
from udpmon.run import workers

SPREAD = ["--parallel", 4, "--workers", 3, "--packet-size", 200]


@pytest.mark.parametrize(
    ("loads", "cpus", "expected"),
    [
        ([0.1] * 4, 8, 1),
        ([0.3] * 4, 8, 2),
        ([0.4] * 4, 8, 4),  # Three would leave the first worker two flows.
        ([0.4] * 4, 3, 2),  # The third would not help that worker.
        ([5.0], 8, 1),
        ([0.6, 0.05, 0.05, 0.05], 8, 2),
    ],
)
def test_there_are_only_as_many_workers_as_the_rate_needs(loads, cpus, expected):
    assert cores.workers(loads, cpus) == expected


@pytest.mark.parametrize(
    ("keys", "least", "most"),
    [
        ({}, 1, 1),
        ({"mode": "VDIF_8000-1024-16-2", "parallel": 4}, 1, 1),
        ({"mode": "VDIF_8000-16384-32-2", "parallel": 8}, 2, 8),
        ({"mode": "VDIF_8000-16384-32-2", "parallel": 8, "sender-cpu": 1, "receiver-cpu": 1}, 1, 1),
        ({"parallel": 2, "workers": 5}, 2, 2),
    ],
)
def test_a_spec_gets_its_workers(monkeypatch, keys, least, most):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    plan = build(spec_of(**keys))
    assert least <= workers.to_send(plan, plan.paths[0]) <= most
    assert least <= workers.to_receive(plan, plan.paths) <= most


def loads(result):
    return [len(result["hosts"][end]["worker-loads"]) for end in ("sender", "receiver")]


def assert_all_came(result, packets):
    keys = ("sent", "received", "duplicated", "reordered", "foreign")
    assert [result["packets"][key] for key in keys] == [packets, packets, 0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ([], [3, 3]),
        (["no-steering"], [3, 1]),
        # The kernel then spreads by source port, so workers are handed each other's flows.
        (["steering-ignored"], [3, 3]),
    ],
)
def test_counts_are_exact_however_the_kernel_steers(run_with, faults, expected):
    result, struck = run_with(faults, *SPREAD, "--spacing", 2000, "--count", 100, "--no-offload")
    assert struck == set(faults)
    assert loads(result) == expected
    assert_all_came(result, 400)


@pytest.mark.slow
def test_workers_batch_and_merge_too(run_with):
    result, _ = run_with(["slow-sends"], *SPREAD, "--spacing", 250, "--count", 1500)
    assert [result["hosts"][end]["offload"] for end in ("sender", "receiver")] == ["gso", "gro"]
    assert_all_came(result, result["packets"]["sent"])


@pytest.mark.slow
def test_every_worker_runs_on_the_chosen_cpus_and_no_other_run_can_share_their_port(tmp_path):
    env, address = live.environment(tmp_path), live.loopback_address()
    first = min(os.sched_getaffinity(0))
    options = ["--parallel", 2, "--workers", 2, "--spacing", 10_000, "--receiver-cpu", first]
    with live.serving(address, env) as server, live.running(
        env, "--dest", address, *options
    ) as run:
        live.read_until(run.stderr, r"1 s  sent")
        [engine] = live.engines_of(server.pid)
        threads = [int(name) for name in os.listdir(f"/proc/{engine}/task")]
        assert len(threads) == 3  # with the control thread, which is left where it was
        wanted = {first, first + 1} & os.sched_getaffinity(0)
        assert [os.sched_getaffinity(thread) for thread in threads].count(wanted) >= 2
        with socket.socket(type=socket.SOCK_DGRAM) as other, pytest.raises(OSError, match="in use"):
            other.bind((address, server.port))


def test_the_manuals_table_of_cores_is_the_models():
    manual = (live.ROOT / "docs/guide/tuning.md").read_text()
    costs = {
        "To send in batches": cores.SENDING,
        "To send one packet a deadline": cores.SENDING_SINGLY,
        "To receive": cores.RECEIVING,
    }
    for name, cost in costs.items():
        for size in (8040, 1472):
            needed = (cores.needed(cost.load(size, rate / 8 / size)) for rate in (25e9, 1e11, 4e11))
            assert f"| {name} | {size:,} B | {' | '.join(map(str, needed))} |" in manual
