"""The limits on the size of a station list."""

import pytest

from support.meshes import EXAMPLE_LISTS, FAST, SLOW, correlator, day, station, write_list
from udpmon.base.errors import InputError
from udpmon.model.load import load
from udpmon.model.spec import PSCHEDULER_PORT
from udpmon.network import stations

HEADER = "name,role,host,modes,observing start,observing end\n"
WINDOW = "2027-03-01 00:00,2027-03-02 00:00"


def rows(count, role):
    return "".join(f"{role}{n},{role},{role}{n}.example.net,{SLOW}\n" for n in range(count))


TOO_LARGE = {
    "aliases.yaml": (
        f"notes: [&w {{start: a}}, &l [{'*w,' * 700}], &s {{observing: *l}}]\n"
        f"stations: [{'*s,' * 700}]",
        "line 2: with its aliases written out, the file has over 100,000",
    ),
    "long-aliases.yaml": (f"notes: &a {'x' * 10**5}\nmodes: [{'*a,' * 100}]", "8 MiB of text"),
    "value.yaml": (f"mesh: {'x' * 10**6}", r"line 1, mesh: 'x+'... \(1,000,000 characters\)"),
    "key.yaml": (f"? {'x' * 10**6}\n: 1", "line 1: the key 'x+'.* is unknown"),
    "both.csv": (HEADER + rows(300, "both"), "over 10,000 tests"),
    "stations.csv": (HEADER + rows(1001, "telescope"), "1,001 stations, and the most is 1,000"),
    "windows.csv": (
        HEADER + rows(2, "both") + f",,,,{WINDOW}\n" * 10_001,
        "10,001 reservations and observations",
    ),
    "windows-in-tests.csv": (
        HEADER + rows(600, "telescope") + rows(1, "correlator") + f",,,,{WINDOW}\n" * 900,
        "over 500,000 reservations and observations",
    ),
    "cells.csv": (HEADER + "a,b,c,d,e\n" * 10_000, "over 50,000 filled cells"),
    "columns.csv": (HEADER.strip() + ",notes" * 1000, "over 1,000 columns"),
    "lines.csv": (HEADER + "\n" * 1_100_000, "over 1,100,000 lines"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_list_over_a_limit_is_refused_in_a_short_message(tmp_path, name):
    content, cause = TOO_LARGE[name]
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause) as refusal:
        stations.load(tmp_path / name)
    assert len(str(refusal.value)) < 500


@pytest.mark.slow
def test_a_hundred_stations_may_all_test_each_other(tmp_path):
    (tmp_path / "list.csv").write_text(HEADER + rows(100, "both"))
    assert len(stations.load(tmp_path / "list.csv").paths) == 9900


def test_a_copied_spec_is_the_one_that_loading_it_gives(tmp_path):
    mixed = write_list(
        tmp_path,
        station("A", code="Aa", modes=[SLOW, FAST], observing=[day(1), day(5)]),
        station("B", reservations=[day(2, id="b", capacity="9G", mtu=9000, vlan=7)]),
        station("C", circuit_address="2001:DB8::1", code="Cc"),
        station("D", circuit_address="192.0.2.1"),
        station("E", "both", circuit_address="e-data.example.net", sends_to=["Corr"]),
        correlator(),
    )
    for path in (mixed, *EXAMPLE_LISTS):
        for cell in stations.load(path).cells():
            assert cell.spec == load(cell.spec.raw, PSCHEDULER_PORT)
