"""Which paths are tested, and when."""

import pytest

from support.meshes import FAST, SLOW, correlator, day, station, write_list
from udpmon.base.errors import InputError
from udpmon.base.times import parse_time
from udpmon.model.windows import idle_reason
from udpmon.network import stations


@pytest.fixture
def load(tmp_path):
    return lambda *listed, **settings: stations.load(write_list(tmp_path, *listed, **settings))


def busy_days(mesh, pair=("tel", "corr")):
    """The days of March 2027 on which the tool would send at noon."""
    spec = mesh.grids[0].cells[pair].spec
    noons = {number: parse_time(f"2027-03-{number:02}T12:00Z") for number in range(1, 10)}
    return [number for number, noon in noons.items() if not idle_reason(spec, noon, noon + 40)]


def test_modes_and_sends_to_choose_the_cells(load):
    mesh = load(
        station("A", modes=[FAST, SLOW]),
        station("B", sends_to="bb"),
        station("Both", "both", code="Bb"),
        correlator(),
    )
    assert [(grid.mode, list(grid.cells)) for grid in mesh.grids] == [
        (SLOW, [("a", "both"), ("a", "corr"), ("b", "both"), ("both", "corr")]),
        (FAST, [("a", "corr")]),
    ]


def test_the_circuit_carries_the_data_and_the_host_the_control(load):
    mesh = load(
        station("Tel", circuit_address="192.0.2.1", host="tel.example.net:8443"),
        correlator(circuit_address="198.51.100.1"),
    )
    (cell,) = mesh.cells()
    ends = [cell.spec.raw[key] for key in ("source", "source-node", "dest", "dest-node")]
    assert ends == ["192.0.2.1", "tel.example.net:8443", "198.51.100.1", "corr.example.net"]
    assert mesh.station("192.0.2.1") is mesh.station("tel") is cell.path.sender


def test_ipv6_paths_have_a_grid_of_their_own(load):
    mesh = load(station("A"), station("B", circuit_address="2001:db8::1"), correlator())
    assert [grid.series for grid in mesh.grids] == [SLOW, f"{SLOW}+ipv6"]


@pytest.mark.parametrize(
    ("telescope", "receiver", "days"),
    [
        ({}, {}, [1, 2, 3, 4, 5, 6, 7, 8, 9]),
        ({"observing": [day(2, 3)]}, {"observing": [day(4, 5)]}, [1, 9]),
        ({"reservations": [day(2), day(5, 2)]}, {}, [2, 5, 6]),
        ({"reservations": [day(2, 4)]}, {"reservations": [day(4, 4)]}, [4, 5]),
        ({"reservations": [day(2, peer="Corr")]}, {"reservations": [day(7, peer="Tel")]}, [2, 7]),
        ({"reservations": [day(2, peer="Corr"), day(4), day(6, peer="Other")]}, {}, [2, 4]),
        ({"reservations": [day(2), {"capacity": "10G"}]}, {}, [2]),
        ({"reservations": [day(2, 3)], "observing": [day(3)]}, {}, [2, 4]),
    ],
)
def test_when_a_path_carries_tests(load, telescope, receiver, days):
    mesh = load(station("Tel", **telescope), correlator(**receiver), correlator("Other"))
    assert busy_days(mesh) == days


def test_the_tightest_limits_hold(load):
    booked = [day(2, capacity="5G", mtu=9000, id="a"), day(4, capacity="2G", id="b")]
    mesh = load(station("Tel", reservations=booked), correlator(reservations=[{"mtu": 8500}]))
    reservation = mesh.paths[0].reservation
    assert (reservation.capacity, reservation.mtu, reservation.id) == (2 * 10**9, 8500, None)


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ([station("A"), station("B")], "needs a telescope and a correlator"),
        ([station("A", modes=None), correlator()], "modes is missing"),
        ([station("A", sends_to="Cor"), correlator()], "no station is called 'Cor'; did you mean"),
        ([station("A", sends_to="B"), station("B"), correlator()], "A cannot send to B"),
        ([station("A"), correlator(sends_to="A")], "sends nothing"),
        ([station("A", sends_to="Corr"), correlator(modes=FAST)], "takes none of the modes"),
        ([station("A", sends_to="Corr"), correlator(), correlator("Idle")], "Idle is on no path"),
        ([station("A", reservations=[{"peer": "A"}]), correlator()], "other end"),
        ([station("A", reservations=[day(1)]), correlator(reservations=[day(2)])], "never overlap"),
        ([station("A", host="192.0.2.1"), correlator(host="2001:db8::1")], "A to Corr: .*IPv6"),
    ],
)
def test_lists_that_make_no_mesh(load, listed, message):
    with pytest.raises(InputError, match=message):
        load(*listed)
