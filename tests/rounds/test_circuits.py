"""`udpmon round` and `udpmon mesh` with an NSI provider's circuits as the reservations."""

import json
import time

import pytest

from support import nsi
from support.meshes import FAST, SLOW, correlator, station
from support.nsi import Criteria
from support.results import make_result
from udpmon import cli
from udpmon.archive import open_archive
from udpmon.commands import delivery
from udpmon.dispatch import Dispatcher
from udpmon.model.windows import idle_reason

DAY = 86400


@pytest.fixture
def provider():
    with nsi.Provider().serving() as double:
        yield double


@pytest.fixture
def listed(provider, tmp_path, monkeypatch):
    """Onsala and Noto need a circuit to JIVE, and Routed does not."""
    (tmp_path / "nsi.json").write_text("{}")
    monkeypatch.setenv("UDPMON_NSI_CONFIG", str(tmp_path / "nsi.json"))
    for name in ("CACHE_DIRECTORY", "STATE_DIRECTORY"):
        monkeypatch.setenv(name, str(tmp_path / name))
    stations = (
        station("Onsala", stp=nsi.stp("onsala"), modes=[SLOW, FAST]),
        station("Noto", stp=nsi.stp("noto")),
        station("Routed"),
        correlator("JIVE", stp=nsi.stp("jive")),
    )
    return nsi.write_list(tmp_path, provider.url, *stations, via="serve", esmond=None)


@pytest.fixture
def one_round(listed, tmp_path, monkeypatch):
    """The latest states in the slow mode, by sender, from hosts that pass whatever is open."""

    def run(_, spec):
        state = "idle" if idle_reason(spec, time.time(), time.time() + 20) else "pass"
        ends = {"sender": spec.source, "receiver": spec.dest, "series": spec.mode.name}
        return make_result(state, start=time.time(), **ends)

    monkeypatch.setattr(Dispatcher, "run", run)
    monkeypatch.setattr(delivery, "catch_signals", lambda: lambda: None)

    def one_round():
        cli.main(["round", str(listed), "--archive", str(tmp_path / "runs.sqlite")])
        with open_archive(str(tmp_path / "runs.sqlite")) as archive:
            runs = [run for run in archive.grid() if run["series"] == SLOW]
        return {run["sender"].partition(".")[0]: run["verdict"]["state"] for run in runs}

    return one_round


def fall_silent(provider):
    provider.tricks["querySummarySync"] = lambda request, usual: None


def test_a_round_tests_a_path_only_during_its_circuit(provider, one_round):
    provider.add("A")
    provider.add("B", Criteria(source=nsi.stp("noto", 1783), start=int(time.time()) + DAY))
    assert one_round() == {"onsala": "pass", "noto": "idle", "routed": "pass"}


def test_a_provider_that_never_answered_stops_no_other_test(provider, one_round, capsys):
    fall_silent(provider)
    assert one_round() == {"onsala": "inconclusive", "noto": "inconclusive", "routed": "pass"}
    assert "the circuits are unknown" in capsys.readouterr().out


@pytest.mark.parametrize(("age_s", "unbooked"), [(3600, "idle"), (DAY, "inconclusive")])
def test_only_a_recent_answer_excuses_a_path(provider, one_round, tmp_path, age_s, unbooked):
    provider.add("A")
    one_round()
    fall_silent(provider)
    (stored,) = tmp_path.glob("CACHE_DIRECTORY/*.json")
    stored.write_text(json.dumps({**json.loads(stored.read_text()), "time": time.time() - age_s}))
    assert one_round() == {"onsala": "pass", "noto": unbooked, "routed": "pass"}


def test_a_circuit_too_small_for_one_mode_does_not_stop_the_mesh(provider, listed, capsys):
    provider.add("A")
    assert cli.main(["mesh", str(listed)]) == 0
    notes = capsys.readouterr().err
    assert f"and {FAST} needs" in notes
    assert "no circuit is booked for Noto to JIVE" in notes
