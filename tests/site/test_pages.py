"""The pages that only read."""

import csv
import io
import json
import re
import time
from xml.etree import ElementTree

import pytest

from support.meshes import FAST, SLOW, correlator, station, write_list
from support.pages import cells, listed
from support.results import failed_result, hops, idle_result, ramp_result
from support.site import JIVE, NOTO, ONSALA, run_of, store, words
from udpmon import cli
from udpmon.base import jsonio
from udpmon.site.views import listing

PAIR = f"/pair?sender={ONSALA}&receiver={JIVE}"
PATH = {"sender": ONSALA, "receiver": JIVE, "series": SLOW}
HOUR = 3600


def test_each_grid_shows_its_own_mode(tmp_path, stations, open_site):
    store(
        tmp_path,
        run_of(age_s=2.5 * HOUR),
        run_of("fail", 2 * HOUR, mode=FAST, lost=32_000),
        run_of("fail", lost=8_000, series="latency:x", measurement="latency"),
    )
    assert cells(open_site().get("/")) == [
        ("pass", "✓ Pass 2 h 30 min ago"),
        ("unknown", "? No data"),
        ("fail", "✕ Fail 20 % lost 2 h ago"),
    ]


@pytest.mark.parametrize(
    ("latest", "tone", "label"),
    [
        (lambda: run_of("pass", 4 * HOUR), "unknown", "stale"),
        (lambda: run_of("pass", 400 * 24 * HOUR), "unknown", "stale"),
        (lambda: run_of("pass", -HOUR), "unknown", "future"),
        (lambda: run_of("pass", extra={"partial": True}), "unknown", "partial"),
        (lambda: run_of("inconclusive"), "unknown", "inconclusive"),
        (lambda: failed_result(start=time.time(), **PATH), "unknown", "not measured"),
        (lambda: idle_result(start=time.time(), **PATH), "idle", "idle"),
        (lambda: run_of("warn", lost=80), "warn", "warn"),
    ],
)
def test_a_cell_says_what_the_check_says(
    tmp_path, stations, open_site, latest, tone, label, capsys
):
    store(tmp_path, run_of("pass", 500 * 24 * HOUR), latest())
    shown_tone, text = cells(open_site().get("/"))[0]
    assert shown_tone == tone
    assert label in text.lower()
    options = [f"--{key}={value}" for key, value in PATH.items()]
    command = ["check", f"--archive={tmp_path}/runs.sqlite", "--max-age=3h", *options]
    cli.main(command)
    assert f"{label}: " in capsys.readouterr().out


def test_without_a_list_the_grid_comes_from_the_archive(tmp_path, open_site):
    store(tmp_path, run_of(), run_of("fail", sender=NOTO, receiver="other.example.org"))
    page = open_site().get("/")
    assert [tone for tone, _ in cells(page)] == ["fail", "pass"]
    assert words(page).count("not tested") == 2


def test_pair_shows_both_directions_of_one_series(tmp_path, stations, open_site):
    out, back = run_of(), run_of("warn", sender=JIVE, receiver=ONSALA, lost=80)
    other, old = run_of("fail", 1, mode=FAST), run_of("fail", 8 * 24 * HOUR)
    store(tmp_path, out, back, other, old)
    client = open_site()
    assert set(listed(client.get(f"{PAIR}&series={SLOW}"))) == {out["id"], back["id"]}
    assert old["id"] in listed(client.get(f"{PAIR}&series={SLOW}&period=30d"))
    assert set(listed(client.get(PAIR))) == {other["id"]}, "the latest series is the default"


def test_pair_says_since_when_even_if_that_is_before_its_period(tmp_path, open_site):
    good, first = run_of(age_s=10 * 24 * HOUR), run_of("fail", 9 * 24 * HOUR)
    store(tmp_path, good, first, run_of("fail"), run_of(sender=JIVE, receiver=ONSALA))
    client = open_site()
    page = words(client.get(PAIR))
    passed, failed = (run["start"][:16].replace("T", " ") for run in (good, first))
    assert f"Failing since {failed} UTC. It began between the runs of {passed} and {failed}" in page
    assert page.count("Failing since") == 1
    store(tmp_path, run_of("inconclusive", 30))
    page = words(client.get(PAIR))
    assert "Failing since" not in page and "Its present state is unknown" in page


@pytest.mark.parametrize(
    ("routers", "changes", "varies"),
    [
        ("aaa*aa-a", [], False),
        ("aaabbb", [3], False),
        ("aa*-bb", [4], False),
        ("aabaa", [3, 2], False),
        ("abbabaab" * 4, [], True),
        ("abbabaab" * 4 + "ccc", [32], True),
    ],
)
def test_pair_marks_route_changes(tmp_path, open_site, routers, changes, varies):
    """Each letter is a run's first router. * is a silent one, and - a run that was not traced."""
    runs = []
    for hour, letter in enumerate(routers):
        route = {"forward": hops(letter.isalpha() and f"2001:db8::{letter}", "2001:db8:1::1")}
        extra = {} if letter == "-" else {"route": route}
        runs.append(run_of(age_s=(len(routers) - hour) * HOUR, extra=extra))
    store(tmp_path, *runs)
    page = open_site().get(PAIR).get_data(as_text=True)
    named = re.findall(r'<a href="/run/([^"]*)">The route changed', page)
    assert named == [runs[hour]["id"] for hour in changes]
    assert page.count('class="reroute"') == len(changes)
    assert ("varies from run to run" in page) == varies


@pytest.mark.parametrize(
    "query",
    [
        f"sender=ONSALA.example.net.&receiver={JIVE}&series={SLOW}+tos=184",
        f"sender=Onsala&receiver=jive&series={SLOW}%2Btos%3D184",
        f"sender={ONSALA}&receiver={JIVE}&mode={SLOW.lower()}",
    ],
)
def test_spellings_of_a_pairs_address(tmp_path, open_site, query):
    write_list(tmp_path, station("Onsala"), correlator("JIVE"), ip_tos=184)
    run = run_of(series=f"{SLOW}+tos=184")
    store(tmp_path, run, run_of("fail", 1, mode=FAST))
    assert set(listed(open_site().get(f"/pair?{query}"))) == {run["id"]}


def test_one_bad_hour_shows_in_a_year(tmp_path, open_site):
    bad = run_of("fail", 200 * 24 * HOUR, lost=1600)
    neighbours = [run_of("pass", (200 * 24 + hours) * HOUR) for hours in (-2, -1, 1, 2)]
    store(tmp_path, run_of("pass", 360 * 24 * HOUR), *neighbours, bad, run_of())
    page = open_site().get(f"{PAIR}&period=365d").get_data(True)
    assert page.count('class="mark fail"') == 1
    assert re.search(rf'/run/{bad["id"]}"[^>]*>\s*<title>Fail, 1 % lost', page)
    assert "1 fail" in words(page) and "6 pass" in words(page)


def test_a_run_with_its_plots_and_files(tmp_path, open_site):
    run = run_of("fail", lost=48_000)
    store(tmp_path, run)
    client, address = open_site(), f"/run/{run['id']}"
    assert "48,000 lost, 30 %" in words(client.get(address))
    assert ElementTree.fromstring(client.get(f"{address}/plot/loss.svg").data).tag.endswith("svg")
    assert client.get(f"{address}/plot/loss.png").data.startswith(b"\x89PNG")
    assert client.get(f"{address}/plot/ramp.png").status_code == 404
    assert client.get(f"{address}/result.json").json == run
    assert b"data:image/svg+xml" in client.get(f"{address}/report.html").data


def test_a_run_is_found_once_it_has_been_stored(tmp_path, open_site):
    store(tmp_path, run_of())
    run, client = run_of(), open_site()
    assert client.get(f"/run/{run['id']}").status_code == 404
    store(tmp_path, run)
    assert client.get(f"/run/{run['id']}").status_code == 200


def test_filters_apply_to_the_list_and_both_downloads(tmp_path, stations, open_site):
    def at(day, state="fail", **keys):
        return run_of(state, extra={"start": f"2026-03-{day}Z"}, **keys)

    wanted = [at("11T23:59:59.999"), at("10T00:00:00.000")]
    others = [at("12T00:00:00"), at("09T23:59:59"), at("10T12:00:00", "pass")]
    store(tmp_path, *wanted, *others, at("10T01:00:00", sender=NOTO), at("10T02:00:00", mode=FAST))
    query = f"sender=Onsala&series={SLOW}&verdict=fail&from=2026-03-10&to=2026-03-11"
    client, ids = open_site(), [run["id"] for run in wanted]
    assert listed(client.get(f"/runs?{query}")) == ids
    assert json.loads(client.get(f"/runs.json?{query}").data) == wanted
    rows = csv.DictReader(io.StringIO(client.get(f"/runs.csv?{query}").get_data(True)))
    assert [row["id"] for row in rows] == ids


@pytest.mark.parametrize(("query", "count"), [("", 9), ("verdict=fail", 2)])
def test_paging_gives_each_run_once(tmp_path, open_site, monkeypatch, query, count):
    monkeypatch.setattr(listing, "PAGE_RUNS", 2)
    monkeypatch.setattr(listing, "MOST_RUNS_SEARCHED", 3)
    same = {"start": jsonio.utc(time.time())}
    store(tmp_path, *(run_of("fail" if n in (0, 8) else "pass", extra=same) for n in range(9)))
    client, address, seen = open_site(), f"/runs?{query}", []
    while address:
        page = client.get(address)
        seen += listed(page)
        older = re.search(r'href="([^"]*)">Older runs', page.get_data(True))
        address = older and older[1].replace("&amp;", "&")
    assert len(seen) == len(set(seen)) == count


def test_names_and_reasons_stay_text(tmp_path, stations, open_site):
    markup = '"><b>$x^{$</b>'
    runs = [run_of("fail", reason=f"={markup}"), run_of("fail", sender=markup, series=markup)]
    store(tmp_path, *runs)
    client = open_site()
    for address in ("/", "/map", "/runs", PAIR, *(f"/run/{run['id']}" for run in runs)):
        page = client.get(address)
        assert b"<b>" not in page.data and markup in words(page), address
    assert b"<b>" not in client.get(f"/run/{runs[1]['id']}/report.html").data
    plot = ElementTree.fromstring(client.get(f"/run/{runs[1]['id']}/plot/rate.svg").data)
    assert markup in "".join(plot.itertext())
    rows = csv.DictReader(io.StringIO(client.get("/runs.csv").get_data(True)))
    assert f"'={markup}" in [row["verdict.reasons"] for row in rows]


@pytest.mark.parametrize(
    ("address", "status", "message"),
    [
        ("/pair", 400, "needs both ends"),
        (f"{PAIR}&period=soon", 400, "not a duration"),
        (f"{PAIR}&mode=VDIF", 400, "VDIF"),
        (f"{PAIR}&period=99999999999d", 200, "Onsala"),
        (f"{PAIR}&period=0s", 200, "No run in this period"),
        ("/pair?sender=%00&receiver=%ff", 200, "No data"),
        ("/runs?from=2026-02-30", 400, "not a date"),
        ("/runs.csv?verdict=good", 400, "must be one of"),
        ("/runs?before=junk", 200, "Onsala"),
        ("/run/nothing?at=1e999", 404, "no run with this id"),
        ("/map?series=nothing", 200, "Onsala"),
        ("/nowhere", 404, "Not Found"),
    ],
)
def test_odd_addresses(tmp_path, stations, open_site, address, status, message):
    store(tmp_path, run_of())
    reply = open_site().get(address)
    assert reply.status_code == status
    assert message in words(reply)


@pytest.mark.parametrize(
    "address", ["/", "/map", PAIR, "/runs", "/runs.csv", "/runs.json", "/run/x"]
)
def test_an_archive_that_is_down_is_never_taken_for_empty(
    stations, open_site, closed_port, address
):
    reply = open_site(archive=f"http://127.0.0.1:{closed_port}/esmond/").get(address)
    assert reply.status_code == 503
    assert "The archive cannot be read" in words(reply)


def test_the_map_shows_a_paths_worst_mode(tmp_path, stations, open_site):
    store(tmp_path, run_of(), run_of("fail", mode=FAST), run_of(sender=NOTO))
    client = open_site()

    def routes(query):
        wide = client.get(f"/map{query}").get_data(True).partition("</svg>")[0]
        return sorted(re.findall(r'class="route (\w+)"', wide))

    assert routes("") == ["fail", "pass"]
    assert routes(f"?series={SLOW}") == ["pass", "pass"]


def test_reservations_and_observations(tmp_path, open_site):
    def hours(start, end, **keys):
        times = (jsonio.utc(time.time() + offset * HOUR)[:19] + "Z" for offset in (start, end))
        return {**dict(zip(("start", "end"), times)), **keys}

    booked = [hours(48, 50, id="LATER"), hours(-1, 1, id="NOW", capacity="2G", vlan=2001)]
    booked += [hours(-5, -4, id="OVER"), hours(-900, -800, id="FORGOTTEN")]
    write_list(
        tmp_path,
        station("Onsala", reservations=booked),
        correlator("JIVE", observing=[hours(-1, 1)]),
    )
    text = words(open_site().get("/reservations"))
    assert re.search("Open now .* NOW 2 Gbit/s 2001 .* In .* LATER .* Ended .* OVER", text)
    assert "JIVE Observing" in text
    assert "FORGOTTEN" not in text


def test_the_list_is_read_again_and_a_fault_is_shown(tmp_path, stations, open_site):
    client = open_site()
    write_list(tmp_path, station("Yebes"), correlator("JIVE"))
    assert "Yebes" in words(client.get("/"))
    stations.write_text("stations: [")
    text = words(client.get("/"))
    assert "Yebes" in text and "The station list cannot be read" in text


@pytest.mark.parametrize("passed_on", ["", "/vlbi/links"])
def test_under_a_prefix_that_the_proxy_keeps_or_strips(tmp_path, stations, open_site, passed_on):
    run = run_of()
    store(tmp_path, run)
    client = open_site(url="https://ps.example.net/vlbi/links/")
    for address in ("", "/", PAIR, "/runs", "/map", f"/run/{run['id']}"):
        page = client.get(passed_on + address, headers={"Host": "ps.example.net"})
        links = re.findall(r'(?:href|src|action)="([^"]*)"', page.get_data(True))
        assert page.status_code == 200
        assert links and all(link.startswith("/vlbi/links/") for link in links)


def test_a_private_site_answers_only_to_its_own_names(tmp_path, open_site):
    store(tmp_path, run_of())
    client = open_site()
    hosts = ("localhost:8233", "127.0.0.1", "[::1]:8233", "other.example.org")
    assert [client.get("/", headers={"Host": h}).status_code for h in hosts] == [200, 200, 200, 400]


def test_a_failed_ramp_shows_its_whole_loss_and_never_its_best_steps(tmp_path, open_site):
    steps = [(180, 0, "pass"), (1820, 10, "fail")]
    now = {"start": jsonio.utc(time.time() - 60), "sender": ONSALA, "receiver": JIVE}
    store(
        tmp_path,
        {**ramp_result("fail", steps, best=0), **now, "series": "best"},
        {**ramp_result("fail", steps, limit="loss"), **now, "series": "whole"},
    )
    site = open_site()
    for series, losses in (("best", set()), ("whole", {"0.5 %"})):
        for page in (f"{PAIR}&series={series}", f"/runs?series={series}"):
            assert set(re.findall(r"[\d.]+ %", site.get(page).get_data(True))) == losses
