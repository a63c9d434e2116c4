"""What `udpmon watch` archives, as `check`, the metrics and the site then show it."""

import html
import re
import time
from contextlib import closing

import pytest

from support import site
from support.captures import by_time, packets, pcap
from support.meshes import SLOW, correlator, station, write_list
from support.watching import NOON, schedule, stream
from udpmon import cli


@pytest.fixture
def observed(watch, written, tmp_path):
    """Options for a mesh whose tests are idle. Noto stopped in mid-scan, and Onsala did not."""
    listed = station("Onsala", code="On"), station("Noto", code="Nt"), correlator("JIVE")
    files = ["--stations", write_list(tmp_path, *listed), "--archive", tmp_path / "runs.sqlite"]
    site.store(tmp_path, *(site.run_of("idle", sender=host) for host in (site.ONSALA, site.NOTO)))
    zero = int(time.time() - 60) // 5 * 5
    sent = stream(0, 10, vtp=0, station="On"), stream(0, 3, vtp=0, station="Nt", host=2)
    came = [p._replace(time=p.time + (zero - NOON) * 10**9) for p in by_time(*map(packets, sent))]
    vex = written("w.vex", schedule(["On", "Nt"], [(0, 20)], zero))
    watch(pcap(came), *files, "--schedule", vex, "--archive-every=5s")
    return list(map(str, files))


def test_check_shows_the_real_stream_beside_idle(observed, capsys):
    def check(sender):
        path = ["--sender", sender, "--receiver=JIVE", "--series", SLOW]
        return cli.main(["check", *observed, *path]), capsys.readouterr().out

    status, line = check("Onsala")
    assert (status, "The real stream: pass" in line) == (4, True), line
    status, line = check("Noto")
    assert (status, "Noto: Nothing has come since" in line) == (2, True), line


def test_the_metrics_name_the_station_that_went_dark(observed, tmp_path):
    assert cli.main(["check", *observed, "--textfile", str(tmp_path / "udpmon.prom")]) == 2
    dark = re.findall(
        r'watch_dark{.*sender="(\w+)".*} (\d)', (tmp_path / "udpmon.prom").read_text()
    )
    assert sorted(dark) == [("Noto", "1"), ("Onsala", "0")]


def test_a_dark_station_stays_in_view_until_its_next_result_is_due(watch, written, tmp_path):
    """Its latest window began 20 minutes ago, which is longer than the usual one is shown."""
    listed = station("Onsala", code="On"), correlator("JIVE")
    files = ["--stations", write_list(tmp_path, *listed), "--archive", tmp_path / "runs.sqlite"]
    zero = int(time.time()) - 1200
    others = packets(stream(0, 1, station="Zz") + stream(900, 1, station="Zz"))
    came = [each._replace(time=each.time + (zero - NOON) * 10**9) for each in others]
    vex = written("w.vex", schedule(["On"], [(0, 3600)], zero))
    watch(pcap(came), *files, "--schedule", vex, "--archive-every=7d")
    assert cli.main(["check", *map(str, files)]) == 2


@pytest.mark.slow
def test_the_grid_shows_the_real_stream_beside_idle(observed, tmp_path):
    pytest.importorskip("flask", reason="the site extra is not installed")
    from udpmon.site import app, config, state

    with closing(state.Site(config.read(str(site.write_config(tmp_path))))) as opened:
        client = app.create_app(opened).test_client()
        grid = client.get("/")
        links = set(re.findall(r'href="([^"]*watch[^"]*)"', grid.text))
        pages = [client.get(html.unescape(link)) for link in links]
    rows = re.search(r"Onsala (.*?) Noto (.*)", site.words(grid))
    assert re.search(r"Idle.*Real stream: pass", rows[1])
    assert re.search(r"Idle.*Real stream: fail.*Noto: Nothing has come since", rows[2])
    assert [page.status_code for page in pages] == [200, 200]
