"""The real site on each kind of archive server, before, during and after an outage."""

import csv
import io
import json
import os
import time
import uuid
from contextlib import ExitStack

import pytest
import requests

from support.cutting_proxy import cutting_proxy
from support.esmond import BASE, TOKEN, Esmond
from support.meshes import SLOW, correlator, station, write_list
from support.pages import cells, link
from support.results import both_ways, idle_result
from support.site import NOTO, ONSALA, run_of, served, words, write_config
from support.webserver import serving
from udpmon.archive import open_archive
from udpmon.archive.config import Access

pytestmark = pytest.mark.slow


def _real(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} does not name a real server")


@pytest.fixture(params=["esmond-double", "esmond", "opensearch"])
def archive(request):
    with ExitStack() as stack:
        token = None
        if request.param == "esmond-double":
            url, token = stack.enter_context(serving(Esmond())) + BASE, TOKEN
        elif request.param == "esmond":
            url, token = _real("UDPMON_TEST_ESMOND"), _real("UDPMON_TEST_ESMOND_TOKEN")
        else:
            root = _real("UDPMON_TEST_OPENSEARCH").rstrip("/")
            stream = f"pscheduler_udpmon_test_{uuid.uuid4().hex}"
            url = f"{root}/{stream}"
            for what in ("_index_template", "_data_stream"):
                stack.callback(requests.delete, f"{root}/{what}/{stream}", timeout=60)
        yield stack.enter_context(open_archive(url, access=Access(token=token), timeout_s=60))


class Reply:
    """As much of Flask's test client as the helpers read."""

    def __init__(self, url):
        reply = requests.get(url, timeout=120)
        self.status, self.text = reply.status_code, reply.text

    def get_data(self, as_text):
        return self.text


def test_the_pages_through_an_outage(tmp_path, archive):
    far = f"c{uuid.uuid4().hex}.example.org"  # A real esmond cannot be emptied.
    places = {"latitude": 50.0, "longitude": 7.0}
    write_list(tmp_path, station("Onsala"), station("Noto"), correlator("JIVE", host=far, **places))
    older, latest = run_of("warn", 7200, receiver=far), run_of(receiver=far)
    failed = run_of("fail", 900, sender=NOTO, receiver=far, lost=1600)
    idle = idle_result(start=time.time(), sender=NOTO, receiver=far, series=SLOW)
    two_way = both_ways(run_of(age_s=99, receiver=far), run_of("fail", sender=far, receiver=ONSALA))
    for run in (older, latest, failed, idle, two_way):
        archive.store(run)
    assert archive.latest(ONSALA, far, SLOW) == latest  # This also has OpenSearch show them.
    pair, runs = f"/pair?sender={ONSALA}&receiver={far}", f"?receiver={far}"

    def all_is_shown():
        assert [tone for tone, _ in cells(Reply(base))] == ["pass", "fail"]
        assert Reply(f"{base}/map").status == 200
        history = Reply(f"{base}{pair}&series={SLOW}")
        assert "1 warn" in words(history) and "1 pass" in words(history)
        page = Reply(base + link(history, "Latest run"))
        before = Reply(base + link(page, "Previous run"))
        assert older["id"] in words(before) and latest["id"] in link(before, "Next run")
        assert "Onsala → JIVE" in words(Reply(base + link(page, "Download report")))
        both = words(Reply(f"{base}{pair}&series={SLOW}%2Bbidirectional"))
        assert "Onsala → JIVE ✓ Pass" in both and "JIVE → Onsala ✕ Fail" in both
        assert Reply(f"{base}/runs{runs}").text.count('href="/run/') == 5
        assert json.loads(Reply(f"{base}/runs.json{runs}&verdict=warn").text) == [older]
        rows = csv.DictReader(io.StringIO(Reply(f"{base}/runs.csv{runs}&verdict=fail").text))
        assert [row["id"] for row in rows] == [failed["id"]]

    with ExitStack() as stack:
        proxy = stack.enter_context(cutting_proxy(archive.location))
        base = stack.enter_context(served(write_config(tmp_path, archive=proxy.url)))
        all_is_shown()
        for moment in ("before", "mid-reply"):
            proxy.cut_all(moment)
            for address in ("/", "/map", pair, "/runs", "/runs.csv", "/runs.json", "/run/other"):
                reply = Reply(base + address)
                assert reply.status == 503 and "archive cannot be read" in words(reply), address
            assert {tone for tone, _ in cells(Reply(base))} == {"unknown"}
        proxy.mend()
        all_is_shown()
