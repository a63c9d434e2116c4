"""What a preflight sends next and concludes, against a network that is a formula."""

import time
import uuid
from dataclasses import dataclass, field

import pytest

from support import schedules
from support.meshes import correlator, station, write_list
from support.results import failed_result, make_result
from udpmon.dispatch import Dispatcher
from udpmon.model import plan
from udpmon.model.state import State
from udpmon.model.windows import idle_reason

WHOLE, HALF, QUARTER = "VDIF_1000-32-4-2", "VDIF_1000-16-2-2", "VDIF_1000-8-1-2"


def result(state, code="carried", **keys):
    verdict = {"state": state, "code": State.named(state).value, "reasons": [code], "codes": [code]}
    return {**make_result(state), "id": str(uuid.uuid4()), "verdict": verdict, **keys}


@dataclass
class Network:
    """Senders go by their codes, in lower case."""

    limits: dict = field(default_factory=dict)  # wire bit/s
    faults: dict = field(default_factory=dict)  # a kind that no lower rate mends
    script: dict = field(default_factory=dict)  # results that come first
    shared: float = 1e12
    sharers: str = "ef on mc"
    sent: list = field(default_factory=list)

    def run(self, spec):
        whole = plan.build(spec)
        rates = {whole.hosts[p.sender][:2]: float(whole.peak_wire_rate(p)) for p in whole.paths}
        self.sent.append((spec.measurement, *rates))
        code = spec.source[:2]
        if idle_reason(spec, time.time(), time.time() + 1):
            return result("idle", "outside-window")
        if self.script.get(code):
            return self.script[code].pop(0)
        if spec.measurement == "diagnose":
            faults = [{"kind": self.faults[code]}] if code in self.faults else []
            faults += (
                [{"kind": "policer", "wire-rate": self.limits[code]}] if code in self.limits else []
            )
            return result("fail" if faults else "pass", "fault", diagnosis={"faults": faults})
        share = min(self.shared / (sum(rates[c] for c in rates if c in self.sharers) or 1), 1)
        parts = []
        for code, rate in rates.items():
            arrived = min(
                rate * (share if code in self.sharers else 1), self.limits.get(code, rate)
            )
            state = "fail" if arrived < rate or code in self.faults else "pass"
            parts.append({"wire-rate": arrived, "verdict": result(state)["verdict"]})
        state = min(part["verdict"]["state"] for part in parts)
        return result(state, paths={"json": parts}, **{"wire-rate": parts[0]["wire-rate"]})


@pytest.fixture
def through(preflight, tmp_path, monkeypatch):
    def run(network, ef=None, jive=None, **schedule):
        monkeypatch.setattr(Dispatcher, "run", lambda _, spec: network.run(spec))
        listed = [station("Ef", code="Ef", **ef or {}), station("On"), station("Mc")]
        listed = write_list(tmp_path, *listed, correlator("JIVE", **jive or {}))
        return preflight(
            schedules.write(tmp_path, {"Ef": {}, "On": {}, "Mc": {}}, **schedule), listed
        )

    return run


def modes_together(found):
    return {each["code"]: each["mode"] for each in found["together"]["stations"]}


def test_a_clean_experiment_takes_a_stream_each_and_one_more(through, tmp_path):
    network = Network()
    found = through(network)
    assert [found[code]["state"] for code in ("Ef", "On", "Mc", "together")] == ["go"] * 4
    assert [sent[1:] for sent in network.sent] == [("ef",), ("on",), ("mc",), ("ef", "on", "mc")]
    assert (found["exit"], found["together"]["data-rate"], found["Ef"]["transfer-s"]) == (
        0,
        96e6,
        600,
    )
    page = (tmp_path / "trial-preflight.html").read_text()
    assert "Preflight of TRIAL" in page and '"verdict pass"' in page


def test_the_page_is_not_green_while_a_station_cannot_go(through, tmp_path):
    assert through(Network(faults={"ef": "loss"}))["together"]["state"] == "go"
    page = (tmp_path / "trial-preflight.html").read_text()
    assert '"verdict warn"' in page and '"verdict pass"' not in page


@pytest.mark.parametrize(("limit", "fallback"), [(30e6, HALF), (17e6, QUARTER), (8e6, None)])
def test_a_limit_is_met_with_fewer_channels(through, limit, fallback):
    found = through(Network(limits={"ef": limit}))
    assert (found["Ef"]["state"], found["exit"]) == ("reduce" if fallback else "no-go", 1)
    assert (found["Ef"]["mode"], found["Ef"]["fallback-mode"]) == (WHOLE, fallback)
    assert (found["together"]["state"], modes_together(found).get("Ef")) == ("go", fallback)
    assert found["Ef"]["transfer-s"] == pytest.approx(600 * 35.392e6 / limit, abs=0.1)


def test_a_fallback_that_fails_too_is_not_offered(through):
    found = through(Network(limits={"ef": 30e6}, faults={"ef": "loss"}))
    assert (found["Ef"]["state"], found["Ef"]["fallback-mode"]) == ("no-go", None)


@pytest.mark.parametrize("kind", ["loss", "mtu", "outages", "blocked"])
def test_fewer_channels_are_not_tried_against_other_faults(through, kind):
    network = Network(faults={"ef": kind})
    assert through(network)["Ef"]["state"] == "no-go"
    assert [sent[0] for sent in network.sent if "ef" in sent] == ["stream", "diagnose"]


def test_a_small_reservation_is_tested_with_what_fits_it(through):
    found = through(Network(), ef={"reservations": [{"capacity": "20M"}]})
    assert (found["Ef"]["state"], found["Ef"]["fallback-mode"]) == ("reduce", HALF)


@pytest.mark.parametrize(
    ("script", "state"),
    [
        ([failed_result("It is dead.")], "unknown"),
        ([result("idle", "held")], "unknown"),
        ([result("fail", "misfit")], "unknown"),
        ([result("inconclusive"), result("inconclusive")], "unknown"),
        ([result("inconclusive")], "go"),
        ([result("warn", "reordering")], "go"),
        ([result("fail", "path-loss")], "unknown"),  # The diagnosis then finds nothing.
    ],
)
def test_only_evidence_gives_go_or_no_go(through, script, state):
    found = through(Network(script={"ef": list(script)}))
    assert (found["Ef"]["state"], found["exit"]) == (state, 0 if state == "go" else 3)
    assert (found["together"]["state"], "Ef" in modes_together(found)) == ("go", state == "go")
    assert script[0]["verdict"]["state"] != "warn" or "reordering" in found["Ef"]["reasons"]


def test_a_slower_mode_with_larger_frames_must_get_through_too(through):
    more = schedules.setup("big", 1, frame="VDIF8032")
    more += "$MODE; def big; ref $FREQ = big; ref $TRACKS = big; enddef;"
    scans = [schedules.scan("a", ["Ef"]), schedules.scan("b", ["Ef"], "2099y076d", "big")]
    blocked = result("fail", "mtu", probes={"small": True, "full-size": False})
    found = through(Network(script={"ef": [result("pass"), blocked]}), scans=scans, more=more)
    assert (found["Ef"]["state"], found["Ef"]["reasons"]) == ("no-go", ["mtu"])


def test_only_those_that_share_a_bottleneck_drop_channels(through):
    found = through(Network(shared=60e6, sharers="on mc"))
    assert (found["together"]["state"], found["exit"]) == ("reduce", 1)
    assert modes_together(found) == {"Ef": WHOLE, "On": HALF, "Mc": WHOLE}
    assert len(found["together"]["runs"]) == 2 and "alone" in found["On"]["reasons"][-1]


def test_the_correlator_is_never_sent_more_than_it_takes(through):
    found = through(Network(), jive={"total_capacity": "60M"})
    assert modes_together(found) == dict.fromkeys(("Ef", "On", "Mc"), HALF)
    assert (found["together"]["state"], len(found["together"]["runs"])) == ("reduce", 1)


@pytest.mark.parametrize(("hours", "state"), [(-2, "go"), (-0.01, "unknown")])
def test_a_past_schedule_is_tested_and_one_under_way_is_left_alone(through, hours, state):
    scans = [schedules.scan("a", ["Ef"], schedules.epoch(time.time() + hours * 3600))]
    found = through(Network(), scans=scans)
    assert found["Ef"]["state"] == state
    assert any("in the past" in note for note in found["notes"]) == (state == "go")
