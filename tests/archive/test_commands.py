"""``udpmon history`` and ``udpmon archive``."""

import csv
import io
import json
import time

import pytest

from support.esmond import BASE
from support.results import MODE, SENDER, START, failed_result, make_result
from support.webserver import serving
from udpmon.archive import default_location, open_archive
from udpmon.cli import main


@pytest.fixture
def udpmon(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def stored():
    def store(*results):
        for result in results:
            open_archive(default_location()).store(result)
        return list(results)

    return store


def test_table(udpmon, stored):
    failed, lossy = stored(
        failed_result(start=START + 60, sender="Metsähovi"), make_result("fail", lost=48_000)
    )
    status, out, _ = udpmon("history")
    _, first, second = out.splitlines()
    assert status == 0
    assert all(word in first for word in ("20:27:40", "not measured", failed["id"]))
    assert all(word in second for word in (SENDER, " fail ", " 30 % ", lossy["id"]))
    assert "Verdict: FAIL" in udpmon("history", "--id", lossy["id"])[1]
    assert json.loads(udpmon("history", "--id", lossy["id"], "--json")[1]) == lossy
    assert udpmon("history", "--id", "none")[0] == 3


def test_a_table_says_when_it_is_cut_short(udpmon, stored):
    stored(*(failed_result(start=START + number) for number in range(51)))
    _, out, err = udpmon("history")
    assert (len(out.splitlines()), "--limit" in err) == (51, True)
    assert len(udpmon("history", "--limit", 10**30)[1].splitlines()) == 52
    assert len(json.loads(udpmon("history", "--json")[1])) == 51


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--sender", SENDER.upper() + "."], [0, 2]),
        (["--sender", "2001:DB8:0::1"], [1]),
        (["--mode", MODE.lower()], [1, 2]),
        *((["--since", age], [0]) for age in ("2h", "1h60m", "7200")),
        (["--since", "20260528", "--until", "2026y148d20h26m40s"], [2]),
        (["--since", "2026-05-28", "--until", "2026-05-28T22:26:40+02:00"], [2]),
        (["--limit", "2"], [0, 1]),
        (["--receiver", "nobody.example.org"], []),
    ],
)
def test_filters(udpmon, stored, monkeypatch, options, expected):
    runs = stored(
        make_result(start=START + 86400, mode=None),
        make_result(sender="2001:db8::1"),
        make_result(start=START - 1),
    )
    monkeypatch.setattr(time, "time", lambda: START + 86400 + 7199)
    assert json.loads(udpmon("history", "--json", *options)[1]) == [runs[i] for i in expected]


def test_csv_keeps_text_as_text(udpmon, stored):
    result = make_result("fail", sent=2**33, lost=3, sender="=1+1", reason=' @a,"b"\r\n=c;\td')
    stored(result, failed_result("-2", start=START - 1))
    first, second = csv.DictReader(io.StringIO(udpmon("history", "--csv")[1]))
    assert (first["sender"], first["verdict.reasons"]) == ("'=1+1", '\' @a,"b"  =c; d')
    assert (first["packets.sent"], float(first["packets.loss"])) == ("8589934592", 3 / 2**33)
    assert (second["error"], second["packets.loss"], second["succeeded"]) == ("'-2", "", "false")


@pytest.mark.parametrize(
    "words",
    [
        "history --since yesterday",
        "history --since 1d --until 2d",
        "history --limit 0",
        "history --mode VDIF",
        "history --archive ftp://archive.example.net",
        "archive",
        "archive a.json --from b.sqlite",
        "archive a.json --since 1d",
    ],
)
def test_bad_input(udpmon, words):
    status, out, err = udpmon(*words.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"]])
def test_an_unreachable_archive_prints_no_list(udpmon, form):
    with serving(lambda *_: (503, None)) as root:
        status, out, err = udpmon("history", "--archive", root + BASE, *form)
    assert (status, out, "503" in err) == (3, "", True)


def test_files_in_each_shape_and_bad_ones(udpmon, tmp_path):
    runs = [make_result(start=START - number) for number in range(5)]
    contents = {
        "cut.json": json.dumps(runs[0], indent=2)[:200],
        "one.json": "\ufeff" + json.dumps(runs[0], indent=2),
        "list.json": json.dumps([runs[1], {"not": "a result"}, runs[2], runs[0]]),
        "lines.json": f'{json.dumps(runs[3])}\n\n{json.dumps(runs[4])}\n{{"schema": ',
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    status, out, err = udpmon("archive", *(tmp_path / name for name in ("absent", *contents)))
    assert status == 2
    assert out.endswith(": 5 stored, 1 already there, 4 refused.\n")
    assert all(
        part in err for part in ("absent: No such", "cut.json: not JSON", "list.json, run 2")
    )
    assert list(open_archive(default_location()).history()) == runs


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("esmond-double", "sqlite"),
        ("sqlite", "esmond-double"),
        ("esmond-double", "opensearch"),
        ("esmond", "opensearch"),
    ],
)
def test_copy(udpmon, make_place, pair, old, new):
    old, new = make_place(old).location, make_place(new).location
    runs = [pair.failed(start=START + 2), pair.idle(start=START + 1), pair.result()]
    for run in runs:
        open_archive(old).store(run)
    copy = ("archive", "--from", old, "--to", new, "--receiver", pair.receiver)
    assert "1 stored, 0 already there" in udpmon(*copy, "--limit", 1)[1]
    assert "2 stored, 1 already there" in udpmon(*copy)[1]
    assert list(open_archive(new).history()) == runs


def test_prepare(udpmon):
    assert udpmon("history")[0] == 3
    assert udpmon("archive", "--prepare")[0] == 0
    assert udpmon("history", "--json")[:2] == (0, "[\n]\n")
