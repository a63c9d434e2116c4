"""Schedules keep tests away from observations."""

import json
import time

import pytest

from support import schedules
from support.meshes import correlator, station, write_list
from udpmon import cli
from udpmon.base.errors import InputError
from udpmon.base.times import parse_time
from udpmon.network import stations
from udpmon.safety import hold

START = parse_time(schedules.FUTURE_UTC)
SCANS = [schedules.scan("a", ["Ef"]), schedules.scan("b", ["Ef", "On"], "2099y075d14h")]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vex").mkdir()
    schedules.write(tmp_path / "vex", {"Ef": {}, "On": {}}, "next.vex", scans=SCANS)
    past = [schedules.scan("a", ["Ef"], "2017y001d")]
    schedules.write(tmp_path / "vex", {"Ef": {}}, "past.VEX2", scans=past)
    (tmp_path / "vex" / "notes.txt").write_text("This is no schedule.")
    return tmp_path


def listed(folder, *places):
    ends = station("Effelsberg", code="Ef"), station("Noto", code="Nt"), correlator()
    return stations.load(write_list(folder, *ends, schedules=list(places)))


@pytest.mark.parametrize("place", ["vex", "vex/next.vex"])
def test_a_lists_schedules_become_quiet_windows(folder, place):
    ef, noto = listed(folder, place).cells()
    assert (ef.spec.quiet, noto.spec.quiet) == (((START, START + 4200),), ())


def test_a_schedule_that_keeps_no_test_away_is_remarked_on(folder):
    schedules.write(folder, {"Zz": {}})
    past, foreign = listed(folder, "vex/past.VEX2", "trial.vex").notes
    assert "is past" in past and "no station has a code of" in foreign


def test_a_missing_or_broken_schedule_is_not_passed_over(folder):
    with pytest.raises(InputError, match=r"gone\.vex: cannot be read"):
        listed(folder, "gone.vex")
    (folder / "vex" / "cut.vex").write_text(schedules.schedule({"Ef": {}})[:-20])
    with pytest.raises(InputError, match=r"cut\.vex: line"):
        listed(folder, "vex")


def test_a_sheets_own_words_are_not_taken_for_the_newer_keys(folder):
    sheet = "Schedule,Spring\nname,role,host,modes,Step\nEf,telescope,a.example,Mark5B-32-4-2,1\n"
    (folder / "list.csv").write_text(sheet + "JIVE,correlator,b.example\n")
    assert len(stations.load(folder / "list.csv").notes) == 2
    (folder / "list.csv").write_text(sheet.replace("Spring", "vex/next.vex"))
    with pytest.raises(InputError, match="did you mean 'schedules'"):
        stations.load(folder / "list.csv")


@pytest.fixture
def holding(folder, monkeypatch):
    monkeypatch.setenv("UDPMON_HOLD", str(folder / "hold.json"))
    monkeypatch.chdir(folder)
    return lambda words: cli.main(["hold", *words.split()])


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        (f"--from {schedules.FUTURE_UTC} --until 1h", 0, 3600),
        ("--schedule vex/next.vex", 0, 4200),
        ("--schedule vex/next.vex --station on", 3600, 4200),
    ],
)
def test_a_hold_can_begin_later(holding, words, start, end):
    assert holding(words) == 0
    moments = (time.time(), START + start - 1, START + start, START + end - 1, START + end)
    assert [bool(hold.active(each)) for each in moments] == [False, False, True, True, False]


def test_holds_now_and_later_do_not_replace_each_other(holding, capsys):
    for words in ("--until 2h", "--schedule vex/next.vex", "--until 1h"):
        assert holding(words) == 0
    moments = (time.time(), time.time() + 5400, START)
    assert [bool(hold.active(each)) for each in moments] == [True, False, True]
    with open(hold.path()) as file:  # The first release reads this key alone.
        assert json.load(file)["until"] == "2099-03-16T14:10:00Z"
    assert holding("--release") == 0 and not hold.active(START)
    assert "until 2099-03-16T14:10:00Z is released too" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--from 1h", "--from needs --until"),
        ("--from 2099-01-02T00:00Z --until 2099-01-01T00:00Z", "not after its start"),
        ("--schedule vex/past.VEX2", "has passed"),
        ("--schedule vex/next.vex --station Nt", "it has Ef, On"),
        ("--station Ef", "goes with --schedule"),
    ],
)
def test_a_hold_that_makes_no_sense_is_refused(holding, capsys, words, cause):
    assert (holding(words), hold.booked(0)) == (2, [])
    assert cause in capsys.readouterr().err
