"""The paragraph for another network's operators, and the drawing of the route."""

import json
import re
import shlex

import pytest

from support.release import GOLDEN
from support.results import diagnosis_result, failed_result, hops, make_result
from support.shapes import each_key_absent, with_every_key
from udpmon.model.options import cli_to_spec

pytest.importorskip("matplotlib", reason="the site extra is not installed")

from udpmon.views.report import document, route, ticket
from udpmon.views.report.article import article

SENDER, RECEIVER = "192.0.2.1", "198.51.100.1"
POLICER = {
    "kind": "policer",
    "after": "192.0.2.9",
    "before": "203.0.113.5",
    "before-name": "core.example.net",
    "evidence": ["Hop 1 answered 99 of 99 probes.", "Hop 3 answered 70 of 99 probes."],
}
RECORDED = {path.stem: json.loads(path.read_text())["result"] for path in GOLDEN.glob("*.json")}


def marked(drawing):
    """The links that may hold a fault, each by the label of the stop before it."""
    return [stop.label for stop in drawing.stops if stop.suspect]


def test_a_diagnosis_gives_times_addresses_ports_evidence_and_the_route():
    result = diagnosis_result(POLICER, reason="A policer drops the rest.")
    result["hosts"]["receiver"]["port"] = 5201
    result["steps"] = {"json": [{"source-port": port} for port in (40001, 40002, 40001)]}
    text = article(result).ticket
    assert text.startswith(
        f"At 2026-05-28 20:26:40 UTC, for 10 s, we tested UDP from {SENDER} (telescope.example.net)"
        f" ports 40001, 40002 to {RECEIVER} (correlator.example.org) port 5201."
    )
    assert f"A policer drops the rest. Evidence: {' '.join(POLICER['evidence'])}" in text
    assert f"192.0.2.9, *, 203.0.113.5, 203.0.113.9, {RECEIVER} (* did not answer)." in text


@pytest.mark.parametrize("name", sorted(RECORDED))
def test_every_recorded_failure_has_a_ticket_that_repeats_it_and_no_other_run_has_one(name):
    result = RECORDED[name]
    text = article(result).ticket
    assert bool(text) == (result["verdict"]["state"] == "fail")
    if text:
        assert result["start"][:19].replace("T", " ") + " UTC" in text
        assert all(reason in text for reason in result["verdict"]["reasons"])
        task = re.findall("`pscheduler task udpmon ([^`]*)`", text)
        assert [cli_to_spec(shlex.split(words)) for words in task] == [result["spec"]["json"]]


def test_the_report_opens_with_the_ticket_and_its_words_stay_text():
    fault = {**POLICER, "before-name": "<i>", "evidence": ["<i>"]}
    result = diagnosis_result(fault)
    del result["intervals"], result["gaps"]
    page = document.render([result])
    assert page.index("we tested UDP") < page.index('class="verdict') < page.index('class="route"')
    assert "<i>" not in page and "Evidence: &lt;i&gt;" in page
    assert "into a ticket" not in document.render([failed_result()])


def test_a_fault_is_marked_on_every_link_that_may_hold_it():
    last = {"kind": "loss", "after": "203.0.113.9", "before": RECEIVER}
    forward, reverse = route.drawings(diagnosis_result(POLICER, last))
    assert marked(forward) == ["Hop 1", "Hop 2", "Hop 4"] and not marked(reverse)
    assert [stop.faults for stop in forward.stops] == [[], ["policer"], [], [], ["loss"], []]
    assert forward.stops[3].name == "core.example.net"


def test_a_hosts_fault_marks_no_link():
    fault = {"kind": "host", "after": RECEIVER, "before": RECEIVER}
    forward, _ = route.drawings(diagnosis_result(fault))
    assert not marked(forward) and forward.stops[-1].host_faults == ["host"]


def test_a_fault_off_the_traced_route_is_drawn_apart():
    forward, apart, _ = route.drawings(diagnosis_result({**POLICER, "before": "203.0.113.77"}))
    assert not marked(forward) and marked(apart)
    assert [stop.address for stop in apart.stops] == ["192.0.2.9", "203.0.113.77"]


def test_a_trace_that_stops_short_is_not_drawn_as_reaching_the_receiver():
    (drawing,) = route.drawings(make_result(extra={"route": {"forward": hops("192.0.2.9")}}))
    assert [stop.untraced for stop in drawing.stops] == [False, True, False]


@pytest.mark.slow
def test_any_optional_key_may_be_absent():
    whole = with_every_key(measurement="stream", verdict={"state": "fail"}, succeeded=True)
    del whole["error"]
    one_path = {key: value for key, value in whole.items() if key != "paths"}
    for result in (whole, *each_key_absent(one_path)):
        if {"start", "id", "measurement"} <= set(result):
            assert not re.search(r"None|[{}]", ticket.paragraph(result, []))
            assert route.drawings(result)
