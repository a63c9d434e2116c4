"""Cases in which a page could give a better, or another, picture than the runs do."""

import csv
import io
import re
import time

import pytest

from support.meshes import SLOW, correlator, station, write_list
from support.pages import cells, link, reload_s
from support.results import both_ways, failed_result, idle_result
from support.site import JIVE, NOTO, ONSALA, run_of, served, store, words, write_config
from udpmon import cli
from udpmon.base.times import iso_time

PAIR = f"/pair?sender={ONSALA}&receiver={JIVE}"
PATH = {"sender": ONSALA, "receiver": JIVE, "series": SLOW}
HOUR, DAY = 3600, 86400
NEXT_MONTH = (time.time() // DAY + 30) * DAY


def booking(start=NEXT_MONTH, **keys):
    return {"id": "B1", "start": iso_time(start), "end": iso_time(start + 2 * DAY), **keys}


@pytest.mark.parametrize(
    ("onsala", "jive", "standing"),
    [
        ([{"capacity": "2G", "mtu": 9000}, booking()], [], "Closed Until {opens}"),
        ([{"capacity": "2G", "mtu": 9000}, booking(capacity="10G")], [], "Closed Until {opens}"),
        ([{"capacity": "2G", "mtu": 9000}, booking(peer="JIVE")], [], "Closed Until {opens}"),
        ([{"capacity": "2G", "mtu": 9000}], [booking(peer="Onsala")], "Closed Until {opens}"),
        ([{"capacity": "2G", "mtu": 9000}, booking(NEXT_MONTH - 30 * DAY)], [], "Open now Until"),
        ([{"capacity": "2G", "mtu": 9000}, booking(NEXT_MONTH - 34 * DAY)], [], "Closed Until a"),
    ],
)
def test_limits_alone_do_not_make_a_circuit_permanent(tmp_path, open_site, onsala, jive, standing):
    write_list(
        tmp_path, station("Onsala", reservations=onsala), correlator("JIVE", reservations=jive)
    )
    text = words(open_site().get("/reservations"))
    assert "Permanent" not in text
    assert "Onsala " + standing.format(opens=iso_time(NEXT_MONTH)[:10]) in text
    assert "B1 2 Gbit/s 9000" in text


def test_limits_are_permanent_on_the_paths_that_no_booking_closes(tmp_path, open_site):
    write_list(
        tmp_path,
        station("Onsala", reservations=[{"capacity": "2G"}, booking(peer="JIVE")]),
        station("Noto", reservations=[{"capacity": "3G"}]),
        correlator("JIVE"),
        correlator("Bonn"),
    )
    text = words(open_site().get("/reservations"))
    assert re.search("Onsala Partly closed Until .* Always open with Bonn.* Noto Permanent", text)


def test_a_file_that_has_moved_is_no_empty_archive(tmp_path, stations, open_site):
    store(tmp_path, run_of())
    client = open_site()
    assert client.get("/").status_code == 200
    (tmp_path / "runs.sqlite").rename(tmp_path / "moved.sqlite")
    for address in ("/", "/map", PAIR, "/runs", "/runs.csv", "/runs.json", "/run/x"):
        reply = client.get(address)
        assert reply.status_code == 503 and "no archive at" in words(reply), address
    assert not (tmp_path / "runs.sqlite").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "warning"),
    [("rnus.sqlite", "no archive at"), ("empty.sqlite", "holds no runs"), ("runs.sqlite", None)],
)
def test_the_archive_is_tried_at_the_start(tmp_path, name, warning):
    store(tmp_path, run_of())
    (tmp_path / "empty.sqlite").touch()
    with served(write_config(tmp_path, archive=name)):
        log = (tmp_path / "site.log").read_text()
    assert (warning in log and name in log) if warning else "Warning" not in log


def test_a_page_loads_again_when_its_verdict_goes_stale(tmp_path, stations, open_site):
    run = run_of(age_s=3 * HOUR - 40)
    store(tmp_path, run)
    client = open_site()
    for address in ("/", "/map", PAIR, f"/run/{run['id']}"):
        assert 0 < reload_s(client.get(address)) <= 41, address


def test_the_last_run_of_a_path_that_has_stopped_is_stale(tmp_path, stations, open_site):
    older, last, fresh = run_of(age_s=4 * DAY), run_of(age_s=3 * DAY), run_of(sender=NOTO)
    store(tmp_path, older, last, fresh)
    pages = [open_site().get(f"/run/{run['id']}") for run in (older, last, fresh)]
    assert ["Stale" in words(page) for page in pages] == [False, True, False]
    assert "The latest run is 3 d old" in words(pages[1]) and reload_s(pages[1]) is None


@pytest.mark.parametrize("listed", [True, False], ids=["list", "no list"])
@pytest.mark.parametrize(
    ("later", "cell", "status"),
    [
        (lambda: idle_result(start=time.time(), **PATH), "Fail then idle", 2),
        (lambda: run_of("pass", -9 * DAY), "Future after a failure", 3),
        (lambda: idle_result(start=time.time() + DAY, **PATH), "Future after a failure", 3),
    ],
)
def test_a_failure_stays_in_view(tmp_path, open_site, listed, later, cell, status):
    failures = [run_of("fail", n * 600, reason="It lost too much.") for n in (1, 2, 3)]
    store(tmp_path, *failures, later())
    if listed:
        stations = write_list(tmp_path, station("Onsala"), correlator("JIVE"))
        check = ["check", f"--stations={stations}", f"--archive={tmp_path}/runs.sqlite"]
        assert cli.main(check) == status
    client = open_site()
    grid, failed = client.get("/"), failures[0]["start"][:19]
    assert cell in cells(grid)[0][1]
    assert failed in words(grid).partition("Needs attention")[2]
    assert re.search(f"{cell.split()[0]} .*{failed}", words(client.get(PAIR)))


def test_each_direction_of_a_two_way_run_is_its_own(tmp_path, open_site):
    back = run_of("fail", sender=JIVE, receiver=ONSALA, lost=80_000)
    run = both_ways(run_of(), back)
    store(tmp_path, run)
    client = open_site()
    assert [tone for tone, _ in cells(client.get("/"))] == ["fail", "pass"]
    out_text, back_text = map(words, client.get(PAIR).get_data(True).split("card direction")[1:])
    assert "1.038 Gbit/s 0 %" in out_text and "Fail" not in out_text
    assert "518.784 Mbit/s 50 %" in back_text and "Pass" not in back_text
    headlines = words(client.get(f"/run/{run['id']}"))
    assert f"Wire rate to {JIVE} 1.038 Gbit/s" in headlines
    assert f"Loss to {ONSALA} 50 %" in headlines


def test_the_sum_of_several_senders_is_not_shown_as_the_firsts(tmp_path, open_site):
    store(tmp_path, run_of(series=f"{SLOW}+with={NOTO}"))
    client = open_site()
    assert f"{ONSALA} and others" in words(client.get("/runs"))
    assert "figures are of all together" in words(client.get(PAIR))


@pytest.mark.parametrize("dropped", [(), ("wire-rate",), ("wire-rate", "packets")])
def test_a_run_that_delivered_nothing_is_a_point_at_zero(tmp_path, open_site, dropped):
    """An earlier release stored no rate for it, and a path that is dead at once has no counts."""
    dead = run_of("fail", lost=160_000)
    store(tmp_path, run_of(age_s=HOUR), {key: dead[key] for key in dead if key not in dropped})
    track = open_site().get(PAIR).get_data(True).split("<h3>")[2]
    heights = [float(y) for y in re.findall(r'<line class="range"[^>]* y1="([\d.]+)%', track)]
    assert len(heights) == 2 and heights[0] < 20 and heights[1] == 100


def test_the_csv_tells_not_measured_from_cut_short(tmp_path, open_site):
    store(
        tmp_path,
        failed_result(start=time.time(), **PATH),
        run_of("inconclusive", 60, extra={"partial": True}),
        run_of("inconclusive", 120),
    )
    rows = csv.DictReader(io.StringIO(open_site().get("/runs.csv").get_data(True)))
    told = [(row["succeeded"], row["partial"]) for row in rows]
    assert told == [("false", "false"), ("true", "true"), ("true", "false")]


def test_a_saved_report_and_its_plots_name_the_stations(tmp_path, stations, open_site):
    run = run_of("fail", reason=f"The path from {ONSALA} is dead.")
    store(tmp_path, run)
    client = open_site()
    page = client.get(f"/run/{run['id']}")
    report = client.get(link(page, "Download report"))
    assert "Onsala → JIVE" in words(report) and f"from Onsala at {ONSALA} is" in words(report)
    assert "udpmon_Onsala_JIVE_" in report.headers["Content-Disposition"]
    assert b"Onsala to JIVE" in client.get(link(page, "SVG")).data
    assert client.get(link(page, "JSON")).json == run
