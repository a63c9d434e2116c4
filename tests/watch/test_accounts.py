"""Who stopped, who sent the wrong mode, and how many seconds each station lost in each scan."""

import csv

import pytest

from support import live, sampler
from support.captures import by_time, packets, pcap
from support.sampler import without
from support.watching import STATION_LIST, codes, counts, schedule, stations, stream
from udpmon.archive import open_archive
from udpmon.model.watched import DARK_CODES, watch_series

SCANS = [(0, 6), (9, 6)]


def capture(*streams):
    return pcap(by_time(*map(packets, streams)))


def scans(result, station):
    rows = (row for row in result["scans"]["json"] if row["station"] == station)
    return [(row["outcome"], pytest.approx(row["lost-s"], abs=0.035)) for row in rows]


def test_without_a_schedule_each_fault_is_put_to_its_station(watch):
    result = watch(
        capture(
            stream(0, 10, vtp=0, station="Ef", host=1),
            without(stream(0, 10, vtp=0, station="Wb", host=2), *range(500, 750)),
            without(stream(0, 10, station="Mc", host=3, threads=(0, 1)), *range(1000, 2000)),
            stream(0, 4, vtp=900, station="Tr", host=4) + stream(5, 5, vtp=0, station="Tr", host=4),
            stream(0, 6, vtp=0, station="O8", host=5),
            stream(0, 5, station="Ys", host=6) + stream(5, 5, station="Ys", host=6, rate=250),
            stream(0, 5, vtp=0, station="Nt", host=7, rate=250)
            + stream(5, 5, vtp=1250, station="Nt", host=7),
        )
    )
    rows = stations(result)
    lost = {code: (row["packets"]["lost"], round(row["lost-s"], 1)) for code, row in rows.items()}
    assert lost == {
        **{"Ef": (0, 0), "Wb": (250, 2), "Mc": (1000, 4), "Tr": (0, 1), "O8": (0, 4)},
        **{"Ys": (0, 0), "Nt": (0, 0)},
    }
    assert codes(rows["Ef"]) == ["arrived"]
    assert codes(rows["Wb"]) == codes(rows["Mc"]) == ["station-was-dark", "path-loss"]
    assert codes(rows["Tr"]) == ["station-was-dark", "restarted"]
    assert (rows["O8"]["verdict"]["state"], codes(rows["O8"])) == ("inconclusive", ["station-dark"])
    assert codes(rows["Ys"]) == codes(rows["Nt"]) == ["mode-changed", "restarted"]
    assert "O8 at 192.0.2.5: Nothing has come since 2026-03-01 12:00:06" in live.reasons(result)
    assert result["packets"]["lost"] == 1250


def test_streams_that_end_within_a_second_of_each_other_are_whole(watch):
    result = watch(capture(stream(0, 6, vtp=0), stream(0, 5.4, vtp=0, station="Wb", host=2)))
    rows = stations(result).values()
    assert [(codes(row), row["lost-s"]) for row in rows] == [(["arrived"], 0)] * 2


def test_packets_that_were_only_held_up_cost_no_seconds(watch):
    frames = stream(0, 8, vtp=0)
    frames[500:600] = [each._replace(arrived=frames[600].arrived) for each in frames[500:600]]
    row = stations(watch(capture(frames)))["Ef"]
    assert (row["lost-s"], codes(row)) == (0, ["arrived"])


def test_one_frame_with_a_wrong_time_is_no_restart(watch):
    frames = stream(0, 8, vtp=0)
    frames[600] = frames[600]._replace(head=stream(900, 1, vtp=600)[0].head)
    result = watch(capture(frames))
    assert (len(result["streams"]["json"]), counts(result)) == (1, (1000, 0, 0, 0))


@pytest.mark.parametrize("numbers", [(None, None), (0, 750), (0, 0), (0, 1125)])
def test_a_gap_between_scans_is_no_loss(watch, written, numbers):
    """The frames are bare, or their numbers go on, begin again, or keep time with the clock."""
    sent = [each for scan, vtp in zip(SCANS, numbers) for each in stream(*scan, vtp=vtp)]
    result = watch(capture(sent), "--schedule", written("w.vex", schedule(["Ef"], SCANS)))
    assert (counts(result), codes(result)) == ((1500, 0, 0, 0), ["arrived"])
    assert scans(result, "Ef") == [("whole", 0), ("whole", 0)]


@pytest.fixture
def night(written):
    def scanning(code, host, **how):
        return [
            each for scan in SCANS for each in stream(*scan, vtp=0, station=code, host=host, **how)
        ]

    content = capture(
        without(scanning("Ef", 1), *range(900, 1100, 8)),
        stream(0, 6, station="Tr", host=2) + stream(9, 6, station="Tr", host=2, rate=250),
        without(scanning("Wb", 4), *range(300, 550), *range(1125, 1500)),
        stream(2, 4, station="cM", host=5),
        scanning("Zz", 6),
    )
    vex = written("w.vex", schedule(["Ef", "Tr", "O8", "Wb", "Mc"], SCANS))
    return content, "--schedule", vex, "--stations", written("stations.yaml", STATION_LIST)


def test_a_schedule_tells_missing_wrong_and_dark_apart(watch, night, tmp_path):
    result = watch(*night, "--csv", tmp_path / "lost.csv")
    assert scans(result, "Effelsberg") == [("whole", 0), ("loss", 25 / 125)]
    assert scans(result, "Toruń") == [("whole", 0), ("wrong mode", 6)]
    assert scans(result, "Onsala") == [("missing", 6), ("missing", 6)]
    assert scans(result, "Wb") == [("dark", 2), ("dark", 3)]
    assert scans(result, "Mc") == [("dark", 2), ("missing", 6)]
    rows = stations(result)
    assert codes(rows["Tr"]) == ["wrong-mode"]
    assert codes(rows["O8"]) == ["station-missing"]
    assert (rows["Wb"]["verdict"]["state"], codes(rows["Wb"])[0]) == ("fail", "station-dark")
    assert "not-in-schedule" in result["note-codes"]

    with (tmp_path / "lost.csv").open(encoding="utf-8", newline="") as file:
        table = [
            (row["station"], row["scan"], float(row["lost-s"])) for row in csv.DictReader(file)
        ]
    assert table == [
        (row["station"], row["scan"], row["lost-s"]) for row in result["scans"]["json"]
    ]


def test_only_the_stations_named_are_expected(watch, night):
    assert "O8" not in stations(watch(*night, "--station", "Effelsberg,tr"))


def test_scans_outside_the_capture_are_not_held_against_anyone(watch, written):
    vex = written("w.vex", schedule(["Ef"], [(-20, 10), (-5, 8), (3, 10), (30, 10)]))
    result = watch(capture(stream(0, 6, vtp=0)), "--schedule", vex)
    assert scans(result, "Ef") == [("whole", 0), ("whole", 0)]
    assert [round(row["watched-s"]) for row in result["scans"]["json"]] == [3, 3]
    assert any("2 of the stations' 4 scans" in each for each in result["notes"])


@pytest.mark.slow
def test_the_text_and_the_report_have_the_account(command, night, tmp_path):
    out = command(*night, "--report", tmp_path / "night.html")[1]
    assert "Onsala: Nothing has come" in out
    assert any({"Onsala", "No0002", "missing"} <= set(line.split()) for line in out.splitlines())
    page = (tmp_path / "night.html").read_text()
    assert all(word in page for word in ("Toru&#324;", "No0002", "wrong mode", "<img"))


def test_each_station_is_archived_window_by_window(watch, night, tmp_path):
    options = (*night, "--archive", tmp_path / "runs.sqlite", "--archive-every", "3s")
    whole = watch(*options)
    watch(*options)
    with open_archive(str(tmp_path / "runs.sqlite")) as archive:
        runs = list(archive.history())[::-1]
    assert {(run["receiver"], run["series"]) for run in runs} == {
        ("jive.example.net", watch_series())
    }
    for row in whole["stations"]["json"]:
        own = [run.get("packets", {}) for run in runs if run["sender"] == row["sender"]]
        for key in ("sent", "lost"):
            assert sum(each.get(key, 0) for each in own) == row.get("packets", {}).get(key, 0)
    onsala = [run["verdict"] for run in runs if run["sender"] == "192.0.2.3"]
    assert [each["state"] for each in onsala[:5]] == ["fail", "fail", "idle", "fail", "fail"]
    assert onsala[0]["codes"][0] in DARK_CODES


def test_a_window_states_its_length_even_if_nothing_came(watch, night, tmp_path):
    watch(*night, "--archive", tmp_path / "runs.sqlite", "--archive-every", "3s")
    with open_archive(str(tmp_path / "runs.sqlite")) as archive:
        onsala = [run for run in archive.history() if run["sender"] == "192.0.2.3"]
    assert [round(run["duration-s"]) for run in onsala] == [3] * 5


def test_a_late_packet_at_the_turn_of_a_window_is_lost_in_neither(watch, tmp_path):
    frames = sampler.delayed(stream(0, 8, vtp=0), 490, by=20)
    watch(capture(frames), "--archive", tmp_path / "runs.sqlite", "--archive-every", "4s")
    with open_archive(str(tmp_path / "runs.sqlite")) as archive:
        assert [run["packets"]["lost"] for run in archive.history()] == [0, 0]
