"""A store that is broken at any point, then repeated, leaves exactly one whole run."""

import itertools
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from support.archives import (
    archiver_process,
    ask,
    http,
    pscheduler_record,
    request_line,
    stock_values,
)
from support.cutting_proxy import MOMENTS, cutting_proxy
from support.results import START
from udpmon.archive import ArchiveUnavailable, open_archive

# It makes thousands of requests, perhaps on a busy machine.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
on_servers = pytest.mark.parametrize(
    "place", ["esmond-double", "esmond", "opensearch"], indirect=True
)


@pytest.fixture
def proxy(place, configure):
    with cutting_proxy(place.location) as running:
        if place.token:
            configure(running.url, token=place.token, packet_loss_rate=True)
        yield running


def assert_stored_once(place, archive, pair, result):
    if place.kind == "opensearch":
        http("POST", f"{place.location}/_refresh")
    assert list(archive.history(pair.query())) == [result]
    if place.kind == "opensearch":
        wanted = {"query": {"term": {"result.receiver.keyword": pair.receiver}}}
        assert http("POST", f"{place.location}/_count", wanted)["count"] == 1
    else:
        stock = stock_values(place.location, pair.receiver)
        assert stock["packet-count-sent"] == [result["packets"]["sent"]]
        assert stock["packet-count-lost"] == [result["packets"]["lost"]]
        assert stock["packet-loss-rate"] == [result["packets"]["loss"]]
        assert stock["throughput"] == [result["throughput"]]
        assert len(stock["throughput-subintervals"]) == 1


@on_servers
@pytest.mark.parametrize("moment", MOMENTS)
def test_connection_cut_at_each_request(place, archive, proxy, new_pair, moment):
    for number in itertools.count():
        pair = new_pair()
        result = pair.result("fail", lost=1000, seconds=1)
        record = pscheduler_record(result)
        proxy.cut(number, moment)
        try:
            open_archive(proxy.url).store(result, record)
        except ArchiveUnavailable:
            assert list(archive.history(pair.query())) in ([], [result])
        else:
            assert not proxy.has_cut
            break
        open_archive(proxy.url).store(result, record)
        assert_stored_once(place, archive, pair, result)
    assert number >= 3


@pytest.mark.parametrize("place", ["esmond-double", "esmond"], indirect=True)
def test_another_run_takes_the_second_before_the_retry(place, archive, proxy, pair):
    first, second = pair.result(lost=1), pair.result(lost=2, start=START + 0.5)
    proxy.cut(12, "after")
    with open_archive(proxy.url) as through:
        with pytest.raises(ArchiveUnavailable):
            through.store(first)
        assert through.store(second)
        assert through.store(first)
    assert list(archive.history(pair.query())) == [second, first]
    assert sorted(stock_values(place.location, pair.receiver)["packet-count-lost"]) == [1, 2]


@on_servers
def test_archiver_killed_after_each_write(place, archive, proxy, new_pair):
    """Each process first makes good its forerunner's run, as pScheduler would have it do."""
    unfinished = None
    for number in itertools.count():
        with archiver_process() as process:
            if unfinished:
                line, pair, result = unfinished
                assert ask(process, line) == {"succeeded": True}
                assert_stored_once(place, archive, pair, result)
            pair = new_pair()
            result = pair.result("fail", lost=1000, seconds=1)
            line = request_line({"url": proxy.url}, pscheduler_record(result))
            proxy.cut(number, "after", process.kill, count_reads=False)
            if ask(process, line) is not None:
                break
            unfinished = line, pair, result
    assert not proxy.has_cut
    assert number >= 2


@pytest.mark.parametrize("place", ["sqlite"], indirect=True)
def test_archiver_killed_within_a_sqlite_transaction(place, archive, pair, tmp_path):
    earlier, result = pair.result(start=START - 1), pair.result()
    archive.store(earlier)
    line = request_line(place.data, pscheduler_record(result))
    with closing(sqlite3.connect(place.location)) as reader, archiver_process() as process:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM runs").fetchall()  # this lock holds up the commit
        process.stdin.write(line)
        process.stdin.flush()
        while not (tmp_path / "node.sqlite-journal").exists():
            assert process.poll() is None
            time.sleep(0.01)
    assert list(archive.history()) == [earlier]
    with archiver_process() as process:
        assert ask(process, line) == {"succeeded": True}
    assert list(archive.history()) == [result, earlier]


@pytest.mark.parametrize("place", ["sqlite"], indirect=True)
def test_a_reader_undoes_a_half_written_sqlite_file(place, archive, pair, tmp_path):
    result = pair.result()
    archive.store(result)
    before = (tmp_path / "node.sqlite").read_bytes()
    spill_and_die = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")
db.execute("DELETE FROM runs")
db.execute("UPDATE results SET zlib_json = randomblob(1000000)")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", spill_and_die, place.location], check=True)
    assert (tmp_path / "node.sqlite").read_bytes() != before
    assert list(archive.history()) == [result]
