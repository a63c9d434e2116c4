"""A preflight goes by the circuit that is booked for the experiment, whatever comes before it."""

import time

import pytest

from support import nsi
from udpmon.network import stations, vex
from udpmon.preflight import paper
from udpmon.preflight.model import Readiness


@pytest.mark.parametrize(
    ("megabits", "state"),
    [([4200, 18], Readiness.UNKNOWN), ([4200, 17], Readiness.NO_GO), ([4200], Readiness.NO_GO)],
)
def test_the_experiments_own_circuit_decides(tmp_path, monkeypatch, megabits, state):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path))
    now = int(time.time())
    with nsi.Provider().serving() as provider:
        listed = nsi.write_two_modes(tmp_path, provider, now, megabits)
        mesh = stations.load(listed, with_paths=False, with_circuits=True)
    # It needs 17.8 Mbit/s on the wire, during the second circuit.
    schedule = nsi.write_schedule(tmp_path, now + 2 * 86400 + 60, 600, On=8)
    (entry,) = paper.check(vex.load(str(schedule)), mesh, None, now).entries
    assert entry.state is state
