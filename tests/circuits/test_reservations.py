"""The provider's circuits as the reservations of a mesh, and on the site."""

import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support import live, meshes, nsi
from support.nsi import Criteria
from support.site import words, write_config
from udpmon.base.errors import UdpmonError
from udpmon.model import plan
from udpmon.model.load import load
from udpmon.model.windows import idle_reason
from udpmon.network import stations
from udpmon.network.restrictions import within_list

NOW, DAY = int(time.time()), 86400


def spec_of(path, sender="onsala"):
    cells = stations.load(path, with_circuits=True).cells()
    return next(cell.spec for cell in cells if cell.path.sender.id == sender)


def udpmon(*words):
    command = [sys.executable, "-m", "udpmon", *map(str, words)]
    return subprocess.run(
        command, capture_output=True, text=True, env=live.environment(Path.cwd()), timeout=60
    )


def idle(spec, moment):
    return idle_reason(spec, moment, moment + 30)


def test_a_path_is_open_only_during_its_circuit(provider, listed):
    provider.add("A", Criteria(start=NOW + DAY, end=NOW + 2 * DAY))
    spec = spec_of(listed)
    assert (spec.reservation.capacity, spec.reservation.vlan) == (1_100_000_000, 1782)
    assert "reservation A is not open" in idle(spec, NOW) and not idle(spec, NOW + DAY)
    assert "no circuit is booked" in idle(spec_of(listed, "noto"), NOW)


@pytest.mark.parametrize(
    "keys",
    [
        {"lifecycle": "Terminated"},
        {"provision": "Released"},
        {"reservation": "ReserveHeld", "provision": "Released"},
    ],
)
def test_a_circuit_that_will_not_be_up_opens_nothing(provider, listed, keys):
    provider.add("A", **keys)
    assert "no circuit is booked" in idle(spec_of(listed), NOW)


def test_a_circuit_with_no_times_is_open_beside_a_typed_one(tmp_path, provider):
    typed = [meshes.day(1, peer="JIVE"), {"mtu": 9000}]
    onsala = meshes.station("Onsala", stp=nsi.stp("onsala"), reservations=typed)
    routed, jive = meshes.station("Noto"), meshes.correlator("JIVE", stp=nsi.stp("jive"))
    path = nsi.write_list(tmp_path, provider.url, onsala, routed, jive)
    assert len(spec_of(path).reservation.windows) == 1
    provider.add("A")
    assert not idle(spec_of(path), NOW) and not idle(spec_of(path), NOW + 9999 * DAY)
    assert spec_of(path).reservation.mtu == 9000
    assert spec_of(path, "noto").reservation.windows == ()


def test_circuits_at_other_times_do_not_lower_the_ceiling_of_a_typed_test(provider, listed):
    for day, megabits in ((-2, 100), (0, 2100), (2, 100), (4, 4200)):
        start = NOW + day * DAY
        provider.add(f"day {day}", Criteria(megabits=megabits, start=start, end=start + DAY))
    ramp = {"source": "onsala.example.net", "dest": "jive.example.net", "measurement": "ramp"}
    mesh = stations.load(listed, with_paths=False, with_circuits=True)
    spec = load(within_list({"schema": 2, **ramp}, mesh))
    assert spec.reservation.capacity == 2_100_000_000
    assert [bool(idle(spec, NOW + day * DAY)) for day in (0, 2, 4)] == [False, True, False]


@pytest.mark.parametrize("megabits", [(1039, 4200, 500), (4200, 500, 1039), (500, 1039, 4200)])
def test_each_mode_is_tested_on_the_circuits_that_can_carry_it(tmp_path, provider, megabits):
    path = nsi.write_two_modes(tmp_path, provider, NOW, megabits)
    mesh = stations.load(path, with_circuits=True)
    days = list(enumerate(megabits))
    assert {
        cell.mode: {rate for day, rate in days if not idle(cell.spec, NOW + 2 * day * DAY)}
        for cell in mesh.cells()
    } == {meshes.SLOW: {1039, 4200}, meshes.FAST: {4200}}
    assert not any(plan.build(cell.spec).misfit() for cell in mesh.cells())
    assert len(mesh.paths) == 1 and len(mesh.notes) == 3
    assert f"circuit 500M has 500 Mbit/s, and {meshes.SLOW} needs 1.038 Gbit/s" in mesh.notes[0]


def test_a_round_is_idle_in_a_mode_that_no_circuit_can_carry(tmp_path, provider):
    path = nsi.write_two_modes(tmp_path, provider, NOW, [500], via="serve")
    done = udpmon("round", path, "--archive", tmp_path / "runs.sqlite")
    assert done.returncode == 0 and "2 idle" in done.stdout and "has 500 Mbit/s" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "mesh LIST --out out --central 127.0.0.1",
        "round LIST --archive runs.sqlite",
        "preflight ex001.vex --stations LIST",
        "run --stations LIST --source Onsala --dest JIVE",
        "circuit accept LIST --ramp 1s",
    ],
)
def test_each_command_gives_the_age_of_a_stored_answer(tmp_path, provider, words):
    path = nsi.write_two_modes(tmp_path, provider, NOW + DAY, [4200], via="serve")
    nsi.write_schedule(tmp_path, NOW + DAY + 60, 600, On=8)
    stations.load(path, with_circuits=True)
    provider.tricks["querySummarySync"] = lambda *_: nsi.fault("Back soon")
    done = udpmon(*words.replace("LIST", path.name).split())
    said = " ".join((done.stdout + done.stderr).split())
    assert re.search("as the provider gave them [0-9]+ s ago.*Back soon", said), said


def test_a_silent_provider_leaves_its_last_answer_and_a_note(provider, listed):
    provider.add("A", Criteria(start=NOW + DAY, end=NOW + 2 * DAY))
    provider.tricks["querySummarySync"] = (
        lambda _, usual: usual() if len(provider.requests) == 2 else None
    )
    with pytest.raises(UdpmonError, match="the circuits are unknown"):
        spec_of(listed)
    assert spec_of(listed) == spec_of(listed)
    assert " s ago, at " in stations.load(listed, with_circuits=True).notes[0]


def test_the_provider_is_asked_only_on_request(provider, listed):
    stations.load(listed)
    stations.load_names(listed)
    assert not provider.requests


@pytest.fixture
def page(tmp_path, listed, monkeypatch):
    pytest.importorskip("flask", reason="the site extra is not installed")
    from udpmon.site import app, config, directory, state

    monkeypatch.setattr(directory, "REREAD_S", 0)
    monkeypatch.setattr(directory, "PROVIDER_WAIT_S", 0.05)
    site = state.Site(config.read(str(write_config(tmp_path))))
    browser = app.create_app(site).test_client()
    yield lambda: words(browser.get("/reservations"))
    site.close()


def test_the_site_follows_the_provider_and_outlasts_its_silence(provider, page):
    provider.add("<b>A</b>", Criteria(end="2127-03-16T13:00:00Z"))
    shown = "Onsala with JIVE Open now Until 2127-03-16 13:00 <b>A</b> from the provider 1.1 Gbit/s"
    live.wait_for(lambda: shown in page())

    over = threading.Event()
    provider.tricks["querySummarySync"] = lambda *_: over.wait(30) and nsi.fault("Back soon")
    assert shown in page()
    over.set()
    live.wait_for(lambda: "Back soon" in page())
    assert shown in page() and "as it gave them" in page()


def test_the_site_starts_without_the_provider_and_says_so(provider, request):
    provider.tricks["querySummarySync"] = lambda *_: None
    text = request.getfixturevalue("page")()
    assert "circuits are unknown" in text and "Nothing is booked" not in text
