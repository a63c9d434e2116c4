"""`--plan`. VDIF_1000-32-4-2 is 4,000 packets/s of 1,106 bytes on the wire: 35.392 Mbit/s."""

import pytest

from support import schedules
from support.meshes import correlator, station, write_list
from udpmon.dispatch import Dispatcher

DAY = {"start": "2099-03-16 00:00", "end": "2099-03-17 00:00"}
LATER = schedules.scan("No0002", ["Ef"], "2099y075d14h")


@pytest.fixture
def plan(preflight, tmp_path, monkeypatch):
    monkeypatch.delattr(Dispatcher, "run")

    def run(*bookings, jive=None, more=(), scans=None, options=()):
        ef = station("Effelsberg", code="Ef", modes=[], reservations=list(bookings))
        on = station("Onsala", code="On", modes=[])
        listed = write_list(tmp_path, ef, on, correlator("JIVE", **jive or {}), *more)
        scans = scans or [schedules.scan("No0001", ["Ef", "On"]), LATER]
        schedule = schedules.write(tmp_path, {"Ef": {}, "On": {}, "Mc": {}}, scans=scans)
        return preflight(schedule, listed, "--plan", *options)

    return run


def test_what_fits_is_not_called_go(plan, tmp_path):
    found = plan({**DAY, "capacity": 35_392_000, "mtu": 1068})
    assert (found["exit"], found["tested"], found["together"]["state"]) == (0, False, "unknown")
    assert (found["Ef"]["state"], found["Ef"]["mode"]) == ("unknown", "VDIF_1000-32-4-2")
    assert not list(tmp_path.glob("*.html")) and not list(tmp_path.glob("*.sqlite"))


@pytest.mark.parametrize(
    ("booking", "said"),
    [
        ({**DAY, "end": "2099-03-16 14:09:59"}, "1 of its 2 scans, the first being No0002"),
        ({"capacity": 35_391_999}, "VDIF_1000-16-2-2 fits on paper"),
        ({"capacity": 35_392_000, "vlan": 7}, "needs 35.52 Mbit/s on the wire"),
        ({"capacity": "1M"}, "its reservation has 1 Mbit/s"),
        ({"mtu": 1067}, "needs an MTU of 1068 bytes"),
    ],
)
def test_a_reservation_that_does_not_hold_the_schedule(plan, booking, said):
    found = plan(booking)
    assert (found["exit"], found["Ef"]["state"], found["On"]["state"]) == (1, "no-go", "unknown")
    assert said in " ".join(found["Ef"]["reasons"]) and found["Ef"]["fallback-mode"] is None


def test_the_limits_of_another_days_reservation_do_not_count(plan):
    small = {"start": "2099-01-01 00:00", "end": "2099-01-02 00:00", "capacity": "1M", "mtu": 600}
    assert plan(DAY, small)["exit"] == 0


@pytest.mark.parametrize(
    "jive", [{"total_capacity": "70M"}, {"reservations": [{"capacity": "70M"}]}]
)
def test_the_correlator_must_take_those_that_observe_at_one_time(plan, jive):
    found = plan(jive=jive)
    assert (found["exit"], found["together"]["state"]) == (1, "no-go")
    assert "need 70.784 Mbit/s" in found["together"]["reasons"][0]
    assert plan(jive=jive, scans=[schedules.scan("No0001", ["On"]), LATER])["exit"] == 0


def test_a_station_that_the_list_lacks_is_named(plan):
    found = plan(scans=[schedules.scan("No0001", ["Ef", "Mc"])])
    assert (found["exit"], found["Mc"]["state"]) == (3, "unknown")
    assert "no station with the code Mc" in found["Mc"]["reasons"][0]


def test_one_of_several_correlators_must_be_chosen(plan):
    bonn = [correlator("Bonn")]
    assert "give --correlator, one of JIVE, Bonn" in plan(more=bonn)["error"]
    assert plan(more=bonn, options=["--correlator", "bonn"])["correlator"] == "Bonn"
    assert plan(more=bonn, options=["--correlator", "Ef"])["exit"] == 2


def test_the_schedules_text_stays_text_in_the_page(preflight, tmp_path):
    schedule = schedules.write(tmp_path, {"<b>": {}})
    schedule.write_text(schedule.read_text().replace("TRIAL", '"<script>\u00e9"'), encoding="utf-8")
    preflight(schedule, write_list(tmp_path, correlator()), "--plan", "--out", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Preflight of &lt;script&gt;&#233;" in page and "<b>" not in page
