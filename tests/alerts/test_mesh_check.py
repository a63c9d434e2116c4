"""`udpmon check` of a whole mesh, and of one path with its past and its real stream."""

import pytest

from support.meshes import SLOW
from udpmon import cli
from udpmon.commands import check

PAIR = ["--sender", "On", "--receiver", "jive", "--series", SLOW]


@pytest.mark.parametrize(
    ("states", "status"),
    [
        (["pass"], 0),
        (["warn"], 1),
        (["fail"], 2),
        (["inconclusive"], 3),
        ([], 3),
        (["idle"], 0),
        (["pass", "idle"], 0),
        (["fail", "idle"], 2),
        (["pass", "fail", "inconclusive", "idle", "idle"], 2),
        (["fail", "idle", "pass"], 0),
        (["fail", "pass", "idle"], 0),
    ],
)
def test_the_worst_path_decides_and_only_a_pass_mends_one(mesh, states, status):
    mesh.store("mets", "pass")
    mesh.store("onsala", *states)
    found, line = mesh.check()
    assert (found, "Onsala (On) to JIVE" in line) == (status, status != 0)


def test_the_line_counts_all_and_names_those_in_trouble(mesh):
    mesh.store("mets", "pass", age_s=4 * 3600)
    mesh.store("onsala", "fail", reason="The path lost 2 %.")
    assert mesh.check()[1] == (
        f"UDPMON CRITICAL - fail: 2 tests: 1 fail, 1 stale. Onsala (On) to JIVE {SLOW}:"
        f" The path lost 2 %. Also Metsahovi to JIVE {SLOW} (stale)"
        " | idle=0;; pass=0;; warn=0;; inconclusive=1;; fail=1;;"
    )


def test_one_idle_path_tells_of_its_failure_and_nagios_does_not_recover(mesh):
    mesh.store("onsala", "fail", "idle")
    status, line = mesh.check(*PAIR)
    assert (status, "idle since it failed at 20" in line) == (4, True)
    assert mesh.check(*PAIR, "--idle-unknown")[0] == 2


@pytest.mark.parametrize(
    ("state", "code", "age_s", "of_pair", "of_mesh"),
    [
        ("pass", "clean", 300, 4, 0),
        ("idle", "not-scheduled", 300, 4, 0),
        ("fail", "station-dark", 300, 2, 2),
        ("fail", "station-dark", 3600, 4, 0),
    ],
)
def test_the_real_stream_stands_beside_idle_while_it_is_watched(
    mesh, state, code, age_s, of_pair, of_mesh
):
    mesh.store("mets", "idle")
    mesh.store("onsala", "idle")
    mesh.watched("onsala", state, code, age_s=age_s)
    status, line = mesh.check(*PAIR)
    assert (status, f"It is {code}" in line) == (of_pair, age_s < 3600)
    status, line = mesh.check()
    assert (status, f"1 real stream: 1 {state}" in line) == (of_mesh, age_s < 3600)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "archive error: there is no archive"),
        (["--sender", "On"], "bad usage: give --receiver, --series"),
        (["--sender", "Onsla", *PAIR[2:]], "no station is called 'Onsla'; did you mean"),
        (["--metric", "loss"], "bad usage: --metric judges one path"),
        ([*PAIR, "--textfile", "x"], "bad usage: --textfile is for a whole mesh"),
        (["--textfile", "/nowhere/udpmon.prom"], "bad usage: --textfile: cannot write"),
        (["--stations", "/nowhere.csv"], "bad station list: /nowhere.csv: cannot be read"),
    ],
)
def test_whatever_goes_wrong_is_one_unknown_line(mesh, words, cause):
    status, line = mesh.check(*words)
    assert (status, cause in line) == (3, True), line


@pytest.mark.parametrize("sender", [None, "On", "ONSALA", "Onsala.Example.NET"])
def test_stations_are_taken_and_shown_by_name(mesh, sender):
    mesh.store("onsala", "fail", reason="Nothing reached jive.example.net.")
    status, line = mesh.check(*(["--sender", sender, *PAIR[2:]] if sender else []))
    assert status == 2
    assert f"Onsala (On) to JIVE {SLOW}: Nothing reached JIVE at jive.example.net" in line


def test_a_station_that_died_after_failing_is_unknown_and_the_failure_is_told(mesh):
    mesh.store("mets", "pass")
    mesh.store("onsala", "fail", "inconclusive")
    status, line = mesh.check()
    assert (status, "The last verdict was fail, at 20" in line) == (3, True)


def test_a_list_alone_finds_the_archive_of_the_installed_rounds(mesh, monkeypatch):
    mesh.store("onsala", "fail")
    monkeypatch.delenv("UDPMON_ARCHIVE", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(mesh.folder / "own"))
    monkeypatch.setattr(check, "NODE_SQLITE", str(mesh.archive))
    assert cli.main(["check", "--stations", str(mesh.list)]) == 2
