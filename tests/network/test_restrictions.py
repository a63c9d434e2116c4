"""What a station list allows a spec that a user has typed."""

import pytest

from support.meshes import FAST, SLOW, correlator, station, write_list
from udpmon.base.errors import InputError
from udpmon.model.load import load
from udpmon.network import stations
from udpmon.network.restrictions import within_list

ENDS = {"schema": 2, "source": "onsala.example.net", "dest": "jive.example.net"}
BOTH = {"other-sources": ["noto.example.net"]}


@pytest.fixture
def allowed(tmp_path):
    def allowed(keys, onsala=None, noto=None, **jive):
        senders = [
            station(name, reservations=[booked] if booked else [])
            for name, booked in (("Onsala", onsala), ("Noto", noto))
        ]
        mesh = stations.load(write_list(tmp_path, *senders, correlator("JIVE", **jive)))
        return load(within_list({**ENDS, **keys}, mesh)).reservation

    return allowed


@pytest.mark.parametrize(
    ("typed", "capacity", "mtu"),
    [
        ({"capacity": "10M", "mtu": 9000}, 10_000_000, 4470),
        ({"capacity": "1G", "mtu": 1500}, 60_000_000, 1500),
        ({}, 60_000_000, 4470),
    ],
)
def test_the_stricter_limit_counts(allowed, typed, capacity, mtu):
    found = allowed({"measurement": "ramp", "reservation": typed}, {"capacity": "60M", "mtu": 4470})
    assert (found.capacity, found.mtu) == (capacity, mtu)


@pytest.mark.parametrize("noto", [{"capacity": "1G"}, {"mtu": 1500}])
def test_a_further_sender_must_fit_its_own_reservation(allowed, noto):
    with pytest.raises(InputError, match=f"Noto to JIVE: {SLOW} needs"):
        allowed({**BOTH, "mode": SLOW}, {"capacity": "10G"}, noto)


def test_each_mode_is_held_to_its_own_senders_reservation(allowed):
    keys = {**BOTH, "mode": SLOW, "other-source-modes": [FAST]}
    assert allowed(keys, {"capacity": "2G"}, {"capacity": "5G"}).capacity is None
    with pytest.raises(InputError, match=f"Noto to JIVE: {FAST} needs"):
        allowed(keys, {"capacity": "5G"}, {"capacity": "2G"})


@pytest.mark.parametrize("jive", [{"total_capacity": "2G"}, {"reservations": [{"capacity": "2G"}]}])
def test_the_senders_must_fit_the_receiver_together(allowed, jive):
    # Each sends 16,000 frames a second, of 8,040 bytes and 66 more on the wire.
    with pytest.raises(InputError, match=r"need 2\.075 Gbit/s .* JIVE takes 2 Gbit/s"):
        allowed({**BOTH, "mode": SLOW}, **jive)
    assert allowed({**BOTH, "measurement": "ramp"}, **jive).capacity == 1_000_000_000


def test_a_joint_ramp_stays_within_the_smallest_reservation(allowed):
    found = allowed({**BOTH, "measurement": "ramp"}, {"capacity": "10G"}, {"capacity": "60M"})
    assert found.capacity == 60_000_000
