"""The programs of steps, against a path that is a formula and a clock that is a number."""

import pytest

from support.participants import spec_of
from udpmon.analysis.stepped import highest_mode
from udpmon.model import plan
from udpmon.procedures import steps


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now


def perform(monkeypatch, spec, capacity, queue_s=0.0, round_trip_s=0.0):
    """Each step with its wire rate and whether it lost nothing and queued nothing."""
    clock = Clock()
    monkeypatch.setattr(steps, "time", clock)
    planned = plan.build(spec)
    program, report, done = steps.program(planned, 4), None, []
    while True:
        try:
            step = program.send(report)
        except StopIteration:
            return done, clock.now
        rate = float(planned.wire_rate(step.point, 4))
        seconds = step.count / float(step.point.packet_rate)
        span = min(seconds * max(rate / capacity, 1), seconds + queue_s)
        received = min(step.count, round(step.count * capacity * span / (rate * seconds)))
        clock.now += span + 2 * round_trip_s + 0.02
        done.append((step, rate, rate <= capacity))
        report = {
            **{"status": "ok", "count": step.count, "elapsed-ns": seconds * 1e9},
            **{"last-due-ns": seconds * 1e9, "last-sent-ns": seconds * 1e9, "longest-stall-ns": 0},
            **{"max-late-ns": 0, "batch": 1, "packet-rate": float(step.point.packet_rate)},
            "round-trip-ns": round_trip_s * 1e9,
            "flows": [{"sent": step.count, "refused": 0}],
            "outcome": {"received": received, "drops": 0, "span-ns": round(span * 1e9)},
        }


@pytest.mark.parametrize("queue_s", [0, 0.02, 0.5])
@pytest.mark.parametrize("share", [0.01, 0.13, 0.25, 0.49, 0.77, 0.985])
def test_a_ramp_closes_in_on_the_capacity_in_its_time(monkeypatch, share, queue_s):
    spec = spec_of(measurement="ramp", mode="VDIF_8000-4096-32-2")
    capacity = share * 4150.272e6
    done, seconds = perform(monkeypatch, spec, capacity, queue_s, round_trip_s=0.1)
    assert max(rate for _, rate, clean in done if clean) >= 0.97 * capacity
    assert seconds <= 30


def test_a_ramp_stays_within_the_reservation_unless_asked(monkeypatch):
    circuit = {"measurement": "ramp", "reservation": {"capacity": "2G"}}
    done, _ = perform(monkeypatch, spec_of(**circuit), 10e9)
    assert [round(rate / 1e6) for _, rate, _ in done] == [500, 1000, 1500, 2000, 2000]
    spec = spec_of(**circuit, overload=True)
    done, seconds = perform(monkeypatch, spec, 10e9)
    assert (done[-1][0].phase, round(done[-1][1] / 1e6)) == ("overload", 2500)
    assert plan.build(spec).demand(0, 4).wire_rate == pytest.approx(2.5e9)
    assert seconds <= 30


@pytest.mark.parametrize("round_trip_s", [0, 0.15])
def test_the_default_sweep_fits_its_time_and_its_demand(monkeypatch, round_trip_s):
    spec = spec_of(measurement="sweep")
    done, seconds = perform(monkeypatch, spec, 1e12, round_trip_s=round_trip_s)
    assert len(done) == 48
    assert seconds <= 30
    assert max(rate for _, rate, _ in done) == plan.build(spec).demand(0, 4).wire_rate


def test_small_packets_of_a_sweep_stay_within_the_reservation(monkeypatch):
    spec = spec_of(measurement="sweep", reservation={"capacity": "1G", "mtu": "1500"})
    done, _ = perform(monkeypatch, spec, 1e12)
    assert max(rate for _, rate, _ in done) == pytest.approx(1e9)
    assert max(step.point.size for step, _, _ in done) == 1452


@pytest.mark.parametrize(
    "wire_rate, size, mode",
    [
        (1e9, 8040, "VDIF_8000-512-8-2"),  # The "1 Gbit/s" mode does not fit Gigabit Ethernet.
        (1037.568e6, 8040, "VDIF_8000-1024-16-2"),
        (1108.8e6, 1452, "VDIF_1280-1024-16-2"),
        (1e6, 8040, None),
        (1e9, 200, None),
    ],
)
def test_the_highest_mode_fits_both_the_rate_and_the_size_tested(wire_rate, size, mode):
    assert highest_mode(wire_rate, spec_of(packet_size=size), 66) == mode
