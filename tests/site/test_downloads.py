"""Downloads take turns, give way to pages, and end with their clients."""

import itertools
import socket
import threading
import time
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
import requests

from support.results import bare_result
from support.site import run_of, served, store, words, write_config
from udpmon.archive import open_archive, sqlite
from udpmon.site import exports


def test_a_search_that_finds_nothing_ends_with_its_client():
    answers = iter([False, False, True])
    assert list(exports.Exports().paced(itertools.repeat(""), lambda: next(answers))) == []


def test_a_download_waits_for_a_page(monkeypatch):
    monkeypatch.setattr(exports, "_LONGEST_PAUSE_S", 60)
    turns, made = exports.Exports(), []
    turns.page_begins()
    download = threading.Thread(target=made.extend, args=[turns.paced(iter("ab"), lambda: False)])
    download.start()
    download.join(0.2)
    assert made == []
    turns.page_ends()
    download.join(30)
    assert "".join(made) == "ab"


def test_a_place_is_given_back_however_a_download_ends(tmp_path, open_site, monkeypatch):
    monkeypatch.setattr(exports, "_SLICE_S", 0)
    client = open_site()
    assert {client.get("/runs.csv").status_code for _ in range(9)} == {503}  # There is no file.
    store(tmp_path, run_of(), run_of())
    assert {client.get("/runs.csv").data.count(b"\n") for _ in range(9)} == {3}
    unread = [client.get("/runs.json") for _ in range(exports.AT_ONCE)]
    refused = client.get("/runs.json")
    assert refused.status_code == 503 and "downloads are under way" in words(refused)
    assert client.get("/").status_code == 200
    unread.pop().close()
    assert len(client.get("/runs.json").json) == 2


@pytest.mark.parametrize("verdict", ["pass", "fail", "inconclusive", "not measured"])
def test_a_download_of_one_verdict_has_its_runs_alone(tmp_path, open_site, verdict):
    runs = {state: run_of(state) for state in ("pass", "fail", "inconclusive")}
    runs["not measured"] = run_of("inconclusive", extra={"succeeded": False, "error": "No host."})
    store(tmp_path, *runs.values())
    assert open_site().get(f"/runs.json?verdict={verdict}").json == [runs[verdict]]


@pytest.mark.slow
def test_the_grid_answers_beside_stalled_downloads_and_their_places_come_back(tmp_path):
    with open_archive(str(tmp_path / "runs.sqlite")).writing() as db:
        for number in range(300):  # 30 MB of JSON, which no socket's buffer holds
            sqlite.insert(db, bare_result("fail", start=1.7e9 + number, reason="x" * 100_000))
    with served(write_config(tmp_path)) as base:
        address = urlsplit(base)
        with ExitStack() as clients:
            for _ in range(exports.AT_ONCE):
                client = socket.create_connection((address.hostname, address.port), 60)
                clients.enter_context(closing(client))
                client.sendall(b"GET /runs.json HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert client.recv(12) == b"HTTP/1.1 200"
            assert requests.get(base, timeout=60).status_code == 200
            assert requests.get(f"{base}/runs.csv?verdict=pass", timeout=60).status_code == 503
        deadline = time.monotonic() + 60
        while requests.get(f"{base}/runs.csv?verdict=pass", timeout=60).status_code != 200:
            assert time.monotonic() < deadline
            time.sleep(0.1)
