"""A run that went both ways is found under each direction, with that direction's own figures."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.archives import REAL_RESULTS
from support.results import SENDER, START, both_ways, make_result
from udpmon import cli
from udpmon.archive import Query, open_archive


def told(runs):
    return sorted((run["sender"], run["verdict"]["state"], run["packets"]["lost"]) for run in runs)


def test_each_direction_has_its_own(archive, pair):
    far = pair.receiver
    run = both_ways(pair.result(), make_result("fail", lost=800, sender=far, receiver=SENDER))
    series, out, back = run["series"], (SENDER, "pass", 0), (far, "fail", 800)
    archive.store(run)
    for ends, wanted in (((SENDER, far), out), ((far, SENDER), back)):
        for query in (Query(*ends), Query(*ends, series)):
            assert told(archive.summaries(query)) == told(archive.grid(query)) == [wanted]
            assert [one[:3] for one in archive.series(query)] == [(*ends, series)]
        assert told([archive.latest(*ends, series)]) == [wanted]
        assert told(archive.last_conclusive([(*ends, series)])) == [wanted]
        assert list(archive.history(Query(*ends, joint=True))) == [run]
    assert told(archive.summaries(Query(sender=far))) == [back]
    assert told(archive.summaries(Query(receiver=far))) == [out]
    assert archive.get(run["id"], pair.query()) == run


def test_runs_led_from_either_end_make_one_history(archive, pair):
    far = pair.receiver
    out, back = pair.result(start=START + 9), make_result(sender=far, receiver=SENDER)
    failed = pair.failed(start=START + 20, series=out["series"] + "+bidirectional")
    one_way = make_result(sender=far, receiver=SENDER, start=START + 30)
    for run in (both_ways(out, back), both_ways(back, out), failed, one_way):
        archive.store(run)
    found = [run["id"] for run in archive.summaries(Query(SENDER, far))]
    assert found == [failed["id"], out["id"], back["id"]]
    newest = {run["id"] for run in archive.grid(Query(far, SENDER))}
    assert newest == {failed["id"], one_way["id"]}
    assert [run["id"] for run in archive.grid(Query(SENDER, far))] == [failed["id"]]


@pytest.mark.parametrize("summary_has_paths", [True, False], ids=["today's", "the release's"])
def test_a_real_run_in_the_history(tmp_path, capsys, summary_has_paths):
    (path,) = (each for each in REAL_RESULTS if each.stem == "bidirectional")
    run, location = json.loads(path.read_text()), str(tmp_path / "runs.sqlite")
    open_archive(location).store(run)
    if not summary_has_paths:
        with closing(sqlite3.connect(location)) as db, db:
            db.execute("UPDATE runs SET summary = json_remove(summary, '$.paths')")
    assert cli.main(["history", "--archive", location, "--csv"]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    for line, way in zip(lines, run["paths"]["json"]):
        assert f'"{way["sender"]}","{way["receiver"]}"' in line and str(way["wire-rate"]) in line
    assert len(lines) == 2
