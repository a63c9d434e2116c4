"""How an acceptance follows the provider and the clock, and what it makes of each run.

The runs are made up, and the clock moves only when somebody waits.
"""

import types
from pathlib import Path

import pytest

from support import meshes, nsi
from support.nsi import Criteria
from support.site import words
from udpmon.base.times import iso_time
from udpmon.circuits import acceptance, arrival, promise
from udpmon.dispatch import Dispatcher

START = 4_000_000_000
END = START + 3600


def result(state, *codes, **keys):
    verdict = {"state": state, "codes": list(codes), "reasons": [f"The run said {state}."]}
    return {"verdict": verdict, **keys}


class World:
    """A clock, a circuit that opens at `opens`, and things that happen at given times."""

    def __init__(self):
        self.now, self.opens, self.events, self.specs = START - 100.0, START, [], []
        self.answers = {}  # in place of a pass, by measurement

    def sleep(self, seconds):
        self.now += seconds
        while self.events and self.events[0][0] <= self.now:
            self.events.pop(0)[1]()

    def run(self, spec):
        self.specs.append(spec)
        began = self.now
        if self.opens > began + 5:
            self.sleep(5.5)
            return result("fail", "path-dead", start=iso_time(began), probes={"small": False})
        self.sleep(max(self.opens - began, 0) + float(spec.duration) + 0.3)
        kind = spec.measurement if not spec.count else "probe" if spec.packet_size < 99 else "mtu"
        probes = {"small": True, "answered": True, "full-size": True}
        return self.answers.get(kind) or result(
            "pass", probes=probes, ramp={"policed": True, "overload-wire-rate": 1e9}
        )


@pytest.fixture
def world(monkeypatch, listed):
    made = World()
    clock = types.SimpleNamespace(time=lambda: made.now, sleep=made.sleep)
    for module in (acceptance, arrival, promise):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(Dispatcher, "run", lambda _, spec: made.run(spec))
    return made


@pytest.fixture
def booked(provider):
    return provider.add("A", Criteria(start=START, end=END), active=True)


@pytest.fixture
def accept(circuit):
    def accepted(*options):
        outcome = circuit("accept", "--json", *options)
        report = outcome.json
        assert outcome.status == {"fail": 1, "inconclusive": 3}.get(report["verdict"]["state"], 0)
        return report

    return accepted


def verdict(report):
    return report["verdict"]["state"], report["verdict"]["codes"][0]


def test_the_sequence_waits_for_the_start_and_stays_within_the_promise(world, booked, accept):
    report = accept("--overload")
    assert verdict(report) == ("pass", "circuit-on-time")
    assert report["late"] == {"at-least-s": 0, "at-most-s": 1}
    assert [check["name"] for check in report["checks"]] == [
        *("start", "mtu", "mtu", "capacity", "capacity", "stream", "overload")
    ]
    _, mtu, _, ramp, back, stream, overload = world.specs
    assert mtu.packet_size == 8040  # a frame of the station's mode
    assert (ramp.reverse, back.reverse, ramp.overload, overload.overload) == (0, 1, 0, 1)
    for spec in (ramp, back, stream):
        assert 1_099_999_000 < spec.packet_rate * 8 * (8040 + 70) <= 1_100_000_000


@pytest.mark.parametrize(
    ("late_s", "expected"),
    [
        (3, ("pass", "circuit-on-time")),
        (10.2, ("warn", "circuit-perhaps-late")),
        (19, ("fail", "circuit-late")),
        (100, ("fail", "circuit-late")),
    ],
)
def test_the_true_lateness_lies_within_the_range(world, booked, accept, late_s, expected):
    world.opens += late_s
    report = accept()
    least, most = report["late"].values()
    assert verdict(report) == expected and late_s - 9 < least <= late_s <= most < late_s + 3


@pytest.mark.parametrize(("state", "streams"), [("inconclusive", 3), ("fail", 1)])
def test_a_stream_that_a_slow_sender_spoils_is_sent_again(world, booked, accept, state, streams):
    world.answers["stream"] = result(state, "sender-slow", pacing={"held": False})
    assert verdict(accept())[0] == state
    sent = [spec for spec in world.specs if spec.measurement == "stream" and not spec.count]
    assert len(sent) == streams


def test_a_circuit_is_not_up_until_the_provider_says_so(world, booked, accept):
    booked.active = False
    world.events = [(START + 30, lambda: setattr(booked, "active", True))]
    report = accept()
    assert verdict(report) == ("fail", "circuit-late") and report["late"]["at-least-s"] == 29


def test_one_that_never_becomes_active_fails_in_the_providers_words(world, booked, accept):
    booked.active, booked.errors = False, ["The <switch> is down"]
    report = accept("--wait", "20s")
    assert verdict(report) == ("fail", "circuit-inactive") and not world.specs
    page = Path("acceptance-A.html").read_text()
    assert "The provider says: The <switch> is down" in words(page) and "<switch>" not in page


def test_a_start_that_was_not_watched_is_not_judged(world, booked, accept):
    world.now = START + 600
    report = accept()
    assert (report["verdict"]["state"], report["checks"][0]["state"]) == ("pass", "idle")
    assert "Whether it came up on time is unknown" in report["notes"][0]


def test_a_start_that_is_moved_is_followed(world, booked, accept):
    world.opens += 500
    world.events = [(START - 50, lambda: booked.versions.append(Criteria(start=START + 500)))]
    report = accept()
    assert verdict(report) == ("pass", "circuit-on-time")
    assert (report["start"], report["end"]) == (iso_time(START + 500), None)


@pytest.mark.parametrize(
    ("machine", "state", "expected"),
    [
        ("lifecycle", "Terminated", ("inconclusive", "circuit-over")),
        ("provision", "Released", ("inconclusive", "circuit-not-provisioned")),
        ("lifecycle", "Failed", ("fail", "circuit-failed")),
    ],
)
@pytest.mark.parametrize("when", [START - 50, START + 20])
def test_the_provider_is_blamed_only_for_its_own_ending(
    world, booked, accept, when, machine, state, expected
):
    def end():
        setattr(booked, machine, state)
        world.opens = END

    world.events = [(when, end)]
    report = accept()["verdict"]
    assert report["state"] == expected[0] and expected[1] in report["codes"]


def test_a_silent_provider_leaves_the_probes_to_decide(world, provider, booked, accept):
    world.events = [(START - 50, lambda: provider.tricks.update(querySummarySync=lambda *_: None))]
    report = accept()
    assert report["verdict"]["state"] == "pass" and "may be out of date" in report["notes"][0]


@pytest.mark.parametrize("kind", ["probe", "mtu", "ramp", "stream"])
@pytest.mark.parametrize("state", ["idle", "inconclusive"])
def test_a_run_that_showed_nothing_is_neither_a_pass_nor_a_fail(world, booked, accept, kind, state):
    world.answers[kind] = result(state)
    assert accept()["verdict"]["state"] == "inconclusive"


@pytest.mark.parametrize(
    ("own_mtu", "expected"), [(9000, ("fail", "circuit-mtu")), (1500, ("inconclusive", "host-mtu"))]
)
def test_a_hosts_own_mtu_is_not_held_against_the_circuit(world, booked, accept, own_mtu, expected):
    hosts = {"sender": {"mtu": 9000}, "receiver": {"mtu": own_mtu}}
    world.answers["mtu"] = result("fail", "mtu", probes={"largest-size": 1472}, hosts=hosts)
    assert verdict(accept()) == expected
    assert world.specs[-1].packet_size == 1472


def test_a_one_way_circuit_is_tested_one_way(world, booked, accept):
    booked.versions[0].direction = "Unidirectional"
    accept()
    assert len(world.specs) == 4 and not any(spec.reverse for spec in world.specs)


def test_a_typed_circuit_is_bound_by_both_of_its_ends(tmp_path, world, accept):
    world.opens = 0
    days = [meshes.day(10, 5, id="T", capacity="2G"), meshes.day(20, capacity="1G")]
    far = [meshes.day(12, 10, capacity="10G", mtu=4000)]
    ends = meshes.station("A", reservations=days), meshes.correlator(reservations=far)
    meshes.write_list(tmp_path, *ends)
    world.now = 1_804_809_590  # ten seconds before the 12th
    report = accept("T")
    assert [report[key] for key in ("start", "end", "capacity")] == [
        *("2027-03-12T00:00:00Z", "2027-03-15T00:00:00Z", 2_000_000_000)
    ]
    assert report["checks"][1]["promised"] == "4000 bytes"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "one of Noto to JIVE, Onsala to JIVE"),
        (("Z",), "no circuit 'Z'"),
        (("C",), "it is terminated"),
        (("A", "--source", "Noto"), "no circuit 'A' joins those"),
        (("A", "--ramp", "1s"), "must be from 3 s"),
        (("A", "--out", "none/report.html"), "cannot write"),
    ],
)
def test_bad_input_is_refused_before_the_wait(world, provider, booked, circuit, options, said):
    provider.add("B", Criteria(source=nsi.stp("noto", 1783)))
    provider.add("C", lifecycle="Terminated")
    outcome = circuit("accept", *options)
    assert (outcome.status, world.now) == (2, START - 100) and said in outcome.err
