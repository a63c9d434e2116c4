"""The text and HTML results."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support.results import failed_result, idle_result, make_result
from support.shapes import REAL, each_key_absent, with_every_key
from udpmon.views import html, summary, tables, text


def lines(result):
    return [" ".join(line.split()) for line in text.render(result).splitlines()]


def rows(result):
    return dict(summary.rows(result))


def test_the_verdict_then_intervals_then_the_summary_then_notes():
    result = make_result("fail", lost=48_000, reason="Why.", extra={"notes": ["Mind this."]})
    shown = lines(result)
    assert shown[:2] == ["Verdict: FAIL", "- Why."]
    wanted = [
        "Interval Throughput Lost / Sent",
        "9.0 - 10.0 720.384 Mbit/s 4,800 / 16,000",
        "Summary",
        "Loss 48,000 lost, 30 %",
        "Where lost sender 0, path 48,000, receiver 0, unknown 0",
        "Notes",
        "- Mind this.",
    ]
    assert [line for line in shown if line in wanted] == wanted


def test_each_rate_is_named_for_its_layer():
    shown = rows(make_result(extra={"data-rate": 1.024e9}))
    assert shown["Data rate"].startswith("1.024 Gbit/s of samples")
    assert shown["Payload rate"].startswith("1.029 Gbit/s of UDP payload")
    assert shown["Wire rate"].startswith("1.038 Gbit/s on the wire")


def test_no_loss_is_given_as_a_bound():
    bounds = {"loss": 3 / 160_000, "bit-error": 3 / (160_000 * 8040 * 8)}
    shown = rows(make_result(extra={"bounds": bounds, "snr-cost": 0.0}))
    assert shown["Loss"] == "0 lost, below 0.0019 % at 95 % confidence"
    assert shown["Bit errors"] == "below 3.0e-10 at 95 % confidence"
    assert shown["SNR cost"] == "0 % of signal-to-noise"
    assert "Where lost" not in shown


def test_a_failed_and_an_idle_run_show_no_figures():
    assert lines(failed_result("No answer."))[:3] == ["Verdict: NOT MEASURED", "- No answer.", ""]
    assert lines(failed_result("No answer.", reason="Try again."))[1:3] == [
        "- No answer.",
        "- Try again.",
    ]
    assert lines(idle_result())[:2] == ["Verdict: IDLE", "- The station is observing."]
    assert list(rows(idle_result())) == ["Sender", "Receiver", "Started", "Traffic"]


def test_a_long_timeline_is_merged_and_keeps_its_counts():
    (table,) = tables.tables(make_result(seconds=1000, sent=16_000_000, lost=1234))
    assert len(table.rows) == 250 and "4 to a row" in table.title
    counts = [[int(n.replace(",", "")) for n in row[2].split("/")] for row in table.rows]
    assert [sum(column) for column in zip(*counts)] == [1234, 16_000_000]


def test_every_list_has_its_table():
    result = with_every_key()
    result["flows"]["json"] *= 2
    titles = [table.title.split(" (")[0] for table in tables.tables(result)]
    assert titles == [
        *("Segments", "Paths", "Stations", "Scans", "Streams", "Threads", "Intervals", "Faults"),
        *("Sweep steps", "Round trips", "Bursts", "Flows", "Outages"),
    ]
    result = with_every_key(measurement="ramp")
    result["hosts"]["receiver"]["counters"]["json"] = {"UdpInErrors": 1200}
    assert {"Ramp steps", "UdpInErrors 1,200"} <= set(lines(result))


@pytest.mark.slow
def test_any_key_may_be_absent():
    empty = with_every_key(number=0, integer=0, flag=False, measurement="ramp")
    for result in ({}, empty, *each_key_absent(with_every_key())):
        assert not re.search(r"None|[{}]|\bnan\b", text.render(result))


def test_key_order_changes_nothing():
    result = with_every_key()
    result["hosts"]["sender"]["counters"]["json"] = {"b": 1, "a": 2}
    shuffled = json.loads(json.dumps(result), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
    assert text.render(shuffled) == text.render(result)
    assert html.render(shuffled) == html.render(result)


def test_the_far_ends_words_stay_text():
    result = with_every_key("<b>&ö\x1b[2J\nVerdict: PASS\0\ud800")
    shown = text.render(result)
    assert re.fullmatch(r"[ -~\nö]*", shown) and "<b>&ö\\x1b[2J" in shown
    assert len(re.findall("^Verdict", shown, re.M)) == 1
    markup = html.render(with_every_key("<b>&ö"))
    assert markup.isascii()
    assert ElementTree.fromstring(markup).find("ul/li").text == "<b>&ö"
    assert "<b>" not in markup


@pytest.mark.parametrize("name", REAL)
def test_a_real_result_reads_alike_in_text_and_html(name):
    result = REAL[name]
    in_text = " ".join(text.render(result).split())
    page = ElementTree.fromstring(html.render(result))
    cells = [cell.text for tag in ("td", "li") for cell in page.iter(tag) if cell.text]
    assert set(result["verdict"]["reasons"]) <= set(cells)
    assert [cell for cell in cells if cell not in in_text] == []


def test_rendering_needs_no_slow_library():
    program = "import sys, udpmon.views.html, udpmon.views.text; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"flask", "matplotlib", "jinja2", "jsonschema", "requests"} & set(loaded)
