"""The table of figures, and the outputs that are made from it."""

import re

import pytest

from support.participants import spec_of
from support.results import make_result, ramp_result
from support.shapes import with_every_key
from support.simulated import Path, Run
from udpmon import cli
from udpmon.archive import open_archive
from udpmon.archive.runs import summarize
from udpmon.base.jsonio import lookup
from udpmon.base.times import parse_time
from udpmon.model.state import State
from udpmon.views import figures, html, summary, text
from udpmon.views.check.judge import judge
from udpmon.views.csvout import csv_lines

ALL = (*figures.RUN_FIGURES, *figures.FIGURES)


def history(folder, capsys, result):
    with open_archive(str(folder / "runs.sqlite")) as archive:
        archive.store(result)
    assert cli.main(["history", "--archive", str(folder / "runs.sqlite")]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_every_figure_is_a_key_of_the_schema_and_can_be_shown():
    result = with_every_key()
    assert [each.key for each in ALL if not each.text(result)] == []
    assert [each.needs for each in ALL if each.needs and not lookup(result, each.needs)] == []
    host = result["hosts"]["receiver"]
    assert [each.key for each in figures.HOST_FIGURES if not each.text(host)] == []


def test_each_column_has_a_number_of_its_own():
    for numbers in ([f.csv for f in ALL if f.csv], [f.nagios[0] for f in ALL if f.nagios]):
        assert sorted(numbers) == list(range(1, len(numbers) + 1))


def test_the_first_releases_columns_keep_their_places():
    released = (
        "start sender receiver series measurement offered.mode succeeded verdict.state duration-s "
        "offered.throughput throughput wire-rate packets.sent packets.received packets.lost "
        "packets.loss packets.duplicated packets.reordered loss-location.sender loss-location.path "
        "loss-location.receiver loss-location.unknown jitter verdict.reasons error id"
    )
    assert " ".join(figures.csv_keys()).startswith(released)
    released = "sent lost loss wire_rate reordered max_extent delay_variation_us jitter_ms"
    assert " ".join(figures.nagios_keys()).startswith(released)


def test_an_archives_summary_holds_every_figure_of_a_list():
    kept = summarize(with_every_key())
    missing = [f.key for f in ALL if (f.csv or f.listed) and lookup(kept, f.key) is None]
    assert missing == [], "add their top-level keys to x-summary in schemas/result.json"


def test_one_row_shows_a_figure_everywhere(monkeypatch, tmp_path, capsys):
    row = figures.Figure(
        "packets.foreign", "packets", "Strays", "{} seen", csv=99, nagios=(99, "s"), listed="Strays"
    )
    monkeypatch.setattr(figures, "FIGURES", (*figures.FIGURES, row))
    result = make_result()
    result["packets"]["foreign"] = 4321
    for shown in (text.render(result), html.render(result)):
        assert "Strays" in shown and "4,321 packets seen" in shown
    heading, line = csv_lines([result])
    assert heading.endswith(',"packets.foreign"\r\n') and line.endswith(",4321\r\n")
    assert ("s", 4321) in judge(result, 1_780_000_000, 60).performance
    assert "0 % 4,321 packets" in history(tmp_path, capsys, result)


def test_one_loss_reads_alike_throughout_an_output():
    shown = text.render(make_result("fail", lost=159_936))
    assert "99.96 %" in shown and "100 %" not in shown


@pytest.mark.parametrize(("state", "loss"), [("fail", "-"), ("pass", "0 %")])
def test_a_best_steps_loss_is_not_shown_as_that_of_a_failed_ramp(tmp_path, capsys, state, loss):
    ramp = ramp_result(state, [(180, 0, "pass"), (2000, 10, "fail")], best=0)
    assert f"{state} 11.673 Mbit/s {loss} " in history(tmp_path, capsys, ramp)
    assert dict(summary.rows(ramp))["Loss"] == "0 lost in the best step"


def test_damaged_packets_are_named():
    result = make_result("fail", lost=1200)
    assert "damaged" not in text.render(result)
    result["packets"]["damaged"] = 1200
    assert "1,200 damaged on the way" in dict(summary.rows(result))["Packets"]


def test_a_ramp_through_random_loss_shows_that_loss_and_no_rate(tmp_path, capsys):
    ramp = Run(spec_of(measurement="ramp", mode="VDIF_8000-128-2-2"), Path(loss=0.005)).result
    rows = dict(summary.rows(ramp))
    assert rows["Ramp"].startswith("no rate is stated")
    assert not {"Highest mode", "Payload rate", "Wire rate"} & set(rows)
    now = parse_time(ramp["start"])
    assert judge(ramp, now, 60, "loss").state is State.FAIL
    listed = history(tmp_path, capsys, ramp)
    for shown in (rows["Loss"], listed, judge(ramp, now, 60, "loss").detail):
        assert 0.35 < float(re.search(r"([\d.]+) %", shown)[1]) < 0.65
