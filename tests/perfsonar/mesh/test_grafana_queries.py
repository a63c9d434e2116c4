"""Every query of both dashboards, against a real OpenSearch."""

import os
import time
import uuid
from types import SimpleNamespace

import pytest
import requests

from support import grafana
from support.meshes import FAST, SLOW, correlator, station, write_list
from support.results import failed_result, idle_result, make_result
from udpmon import cli
from udpmon.archive import open_archive
from udpmon.archive.opensearch_mapping import document
from udpmon.network import stations
from udpmon.perfsonar.grafana import common, grid, pair

RECEIVER = "corr.example.net"
HOUR = 3600
IPV6 = "2001:db8::7"
# Each station's runs, as (age in hours, builder, arguments), and the colour of its cell.
CASES = {
    "clean": ([(2, make_result, {"state": "fail", "lost": 8000}), (1, make_result, {})], "green"),
    "lossy": ([(2, make_result, {}), (1, make_result, {"state": "fail", "lost": 8000})], "red"),
    "marginal": ([(1, make_result, {"state": "warn", "lost": 80})], "yellow"),
    "died": ([(2, make_result, {}), (1, failed_result, {})], "orange"),
    "slowhost": ([(2, make_result, {}), (1, make_result, {"state": "inconclusive"})], "orange"),
    "partial": ([(1, make_result, {"extra": {"partial": True}})], "orange"),
    "observing": ([(2, make_result, {}), (1, idle_result, {})], "blue"),
    "stale": ([(3.1, make_result, {})], common.GREY),
    "future": ([(-1, make_result, {})], common.GREY),
    "silent": ([], common.GREY),
    "othermode": ([(1, make_result, {"mode": FAST, "series": FAST})], common.GREY),
    "otherseries": ([(1, make_result, {"series": f"{SLOW}+flows=2"})], common.GREY),
    "reversed": ([], common.GREY),
    "unmerged": ([(2, make_result, {})], "orange"),
    "newword": ([], "orange"),
}


def runs(now):
    for name, (listed, _) in CASES.items():
        for age, make, more in listed:
            ends = {"sender": f"{name}.example.net", "receiver": RECEIVER}
            run = make(start=now - age * HOUR, **{"series": SLOW, **ends, **more})
            yield {**run, "delay-variation": {"p999-us": 250.0}} if "packets" in run else run
    yield make_result(start=now - HOUR, sender=IPV6, receiver=RECEIVER, series=f"{SLOW}+ipv6")
    spec = {"source": "reversed.example.net", "dest": RECEIVER, "mode": SLOW, "reverse": True}
    ends = {"sender": RECEIVER, "receiver": spec["source"], "extra": {"spec": {"json": spec}}}
    yield make_result(start=now - HOUR, series=SLOW, **ends)


def foreign_documents(now):
    """What Logstash would take, and our archiver would not."""
    changes = {
        "unmerged": lambda _: {"succeeded": False, "error": "Process took too long to run."},
        "newword": lambda run: {**run, "verdict": {**run["verdict"], "state": "great"}},
    }
    for name, change in changes.items():
        ends = {"sender": f"{name}.example.net", "receiver": RECEIVER}
        run = make_result(start=now - HOUR, series=SLOW, **ends)
        yield {**document(run, {}), "result": change(run)}


@pytest.fixture(scope="module", params=["our template", "mapped by first value"])
def lab(request, tmp_path_factory):
    root = os.environ.get("UDPMON_TEST_OPENSEARCH", "").rstrip("/")
    if not root:
        pytest.skip("UDPMON_TEST_OPENSEARCH does not name a real server")
    listed = [*map(station, CASES), station("Six", circuit_address=IPV6), correlator()]
    mesh = stations.load(write_list(tmp_path_factory.mktemp("mesh"), *listed))
    ours = request.param == "our template"
    name = f"pscheduler_udpmon_test_{uuid.uuid4().hex}"
    url, now = f"{root}/{name}", time.time()
    documents = list(foreign_documents(now))
    try:
        if ours:
            with open_archive(url, timeout_s=60) as archive:
                for run in runs(now):
                    archive.store(run)
        else:
            documents += [document(run, {}) for run in runs(now)]
        for body in documents:
            requests.post(f"{url}/_doc", json=body, timeout=60).raise_for_status()
        requests.post(f"{url}/_refresh", timeout=60).raise_for_status()
        yield SimpleNamespace(url=url, now=now, mesh=mesh)
    finally:
        for path in (f"_data_stream/{name}", f"_index_template/{name}", name):
            requests.delete(f"{root}/{path}", timeout=60)


def colours(lab, panel, since_s):
    """What the matrix panel makes of its rows."""
    (target,) = panel["targets"]
    options = panel["options"]
    assert [b["field"] for b in target["bucketAggs"][:2]] == [
        options["sourceField"],
        options["targetField"],
    ]
    rows = grafana.rows(target, grafana.search(lab.url, target, since_s, lab.now))
    codes = {sender: code for sender, receiver, _, code in rows if receiver == RECEIVER}
    mapped = panel["fieldConfig"]["defaults"]["mappings"][0]["options"]
    return {
        row: mapped[f"{codes[row]:.0f}"]["color"] if row in codes else options["defaultColor"]
        for row in options["staticRows"].split(",")
    }


@pytest.mark.parametrize("since_s", [3 * HOUR, 30 * 24 * HOUR])
def test_a_cell_shows_the_latest_run_within_three_periods(lab, since_s):
    plain, ipv6, _ = grid.build(lab.mesh)["panels"]
    expected = {f"{name}.example.net": colour for name, (_, colour) in CASES.items()}
    assert colours(lab, plain, since_s) == expected
    assert colours(lab, ipv6, since_s) == {IPV6: "green"}


def history(lab, sender, series=SLOW):
    variables = {"sender": sender, "receiver": RECEIVER, "series": series}
    found = {}
    for panel in pair.build(lab.mesh)["panels"]:
        (target,) = panel["targets"]
        reply = grafana.search(lab.url, target, 7 * 24 * HOUR, lab.now, variables)
        if panel["type"] == "table":
            found[panel["title"]] = [hit["_source"]["result"] for hit in reply["hits"]["hits"]]
        else:
            found[panel["title"]] = [value for _, value in grafana.rows(target, reply)]
    return found


def test_every_panel_of_a_pair_has_its_figures(lab):
    found = history(lab, "lossy.example.net")
    listed = found.pop("The last 100 runs")
    assert [run["verdict"]["state"] for run in listed] == ["fail", "pass"]
    assert found == {
        "Verdict": [1, 4],
        "Loss": [0, pytest.approx(0.05)],
        "Wire rate": pytest.approx([1037.568e6, 0.95 * 1037.568e6]),
        "Reordering extent": [0, 0],
        "Delay variation, 99.9th percentile": [250, 250],
    }


@pytest.mark.parametrize("name", ["slowhost", "died", "unmerged"])
def test_a_run_that_shows_nothing_of_the_path_has_a_verdict_and_no_figures(lab, name):
    found = history(lab, f"{name}.example.net")
    assert (found["Verdict"], found["Loss"], len(found["The last 100 runs"])) == ([1, 3], [0], 2)


def test_a_pair_with_colons_and_a_plus(lab):
    assert history(lab, IPV6, f"{SLOW}+ipv6")["Verdict"] == [1]
    assert history(lab, IPV6)["Verdict"] == []


@pytest.mark.parametrize(("name", "status"), [("clean", 0), ("lossy", 2), ("stale", 3)])
def test_the_check_agrees(lab, name, status):
    cell = ["--sender", f"{name}.example.net", "--receiver", RECEIVER, "--series", SLOW]
    assert cli.main(["check", "--archive", lab.url, *cell]) == status
