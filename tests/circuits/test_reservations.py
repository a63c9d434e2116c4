"""The provider's circuits as the reservations of a mesh, and on the site."""

import threading
import time

import pytest

from support import live, meshes, nsi
from support.nsi import Criteria
from support.site import words, write_config
from udpmon.base.errors import UdpmonError
from udpmon.model.windows import idle_reason
from udpmon.network import stations

NOW, DAY = int(time.time()), 86400


def spec_of(path, sender="onsala"):
    cells = stations.load(path, with_circuits=True).cells()
    return next(cell.spec for cell in cells if cell.path.sender.id == sender)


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


def test_circuits_at_other_times_do_not_lower_the_capacity_of_this_one(provider, listed):
    for day, megabits in ((-2, 100), (0, 2100), (2, 100), (4, 4200)):
        start = NOW + day * DAY
        provider.add(f"day {day}", Criteria(megabits=megabits, start=start, end=start + DAY))
    spec = spec_of(listed)
    assert spec.reservation.capacity == 2_100_000_000
    assert [bool(idle(spec, NOW + day * DAY)) for day in (0, 2, 4)] == [False, True, False]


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
