"""Reading many series at once takes bounded memory, and the newest runs take few requests."""

import itertools
import time
import tracemalloc

import pytest

from support.results import START, bare_result
from udpmon.archive import Query, base, esmond, esmond_mapping, open_archive, sqlite
from udpmon.archive.runs import summarize

HOUR = 3600


def hourly(sender, runs, newest=START):
    return [bare_result("pass", sender=sender, start=newest - n * HOUR) for n in range(runs)]


def plant(place, runs):
    """Puts one series' entries into the double, without the ten requests that each would take."""
    with open_archive(place.location) as archive:
        key = archive._api.create(esmond_mapping.own_record(runs[0], 0))
    for run in runs:
        entry = {"udpmon-id": run["id"], "udpmon-summary": summarize(run)}
        place.double._put(key, esmond_mapping.HREF, int(base.start_unix(run)), entry)
    return key


@pytest.mark.slow
def test_memory_does_not_grow_with_the_length_of_the_series(tmp_path):
    def peak(runs):
        archive = open_archive(str(tmp_path / f"{runs}.sqlite"))
        with archive.writing() as db:
            for number in range(64):
                for run in hourly(f"t{number}.example", runs):
                    sqlite.insert(db, run)
        tracemalloc.start()
        try:
            assert sum(1 for _ in archive.summaries()) == 64 * runs
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "_RUNS_HELD", 512)
        assert peak(85) < 1.3 * peak(21)


def test_esmond_gives_every_run_once_whatever_their_pace(make_place, monkeypatch):
    monkeypatch.setattr(base, "_RUNS_HELD", 32)
    place, now = make_place("esmond-double"), time.time()
    ages = [-9 * HOUR, *range(30), *range(HOUR, 40 * HOUR, HOUR), *range(10**7, 10**7 + 40), 10**8]
    runs = [bare_result("pass", start=now - age) for age in ages]
    plant(place, runs)
    assert [run["id"] for run in open_archive(place.location).summaries()] == [
        run["id"] for run in runs
    ]


def test_the_newest_runs_on_esmond_take_one_small_read_of_each_series(make_place, monkeypatch):
    place, now, reads = make_place("esmond-double"), time.time(), []
    for number in range(12):
        newest = now - (90 * 24 * HOUR if number % 2 else number)
        key = plant(place, hourly(f"t{number}.example", 100, newest))
        place.double._written[key, esmond_mapping.HREF] = int(newest) + 20
    read = place.double._read
    monkeypatch.setattr(
        place.double, "_read", lambda *a, **k: reads.append(read(*a, **k)) or read(*a, **k)
    )
    first = list(itertools.islice(open_archive(place.location).summaries(Query()), 20))
    assert len(first) == 20 and len(reads) == 12
    assert max(map(len, reads)) < 10


def test_esmond_reads_a_series_only_when_the_runs_reach_its_last_write(make_place, monkeypatch):
    monkeypatch.setattr(esmond, "_SERIES_IN_A_GROUP", 4)
    place, now, keys, runs = make_place("esmond-double"), time.time(), set(), []
    for number in range(20):
        runs += hourly(f"t{number}.example", 2, now - number * 170)
        key = plant(place, runs[-2:])
        place.double._written[key, esmond_mapping.HREF] = int(now - number * 170) + 20
    read = place.double._read
    monkeypatch.setattr(place.double, "_read", lambda k, *a, **q: keys.add(k) or read(k, *a, **q))
    found = open_archive(place.location).summaries()
    first = list(itertools.islice(found, 5))
    assert len(keys) == 8
    runs.sort(key=lambda run: run["start"], reverse=True)
    assert [run["id"] for run in (*first, *found)] == [run["id"] for run in runs]


def test_a_search_for_a_verdict_skips_most_runs_but_lets_its_caller_stop(tmp_path):
    archive = open_archive(str(tmp_path / "runs.sqlite"))
    failed = bare_result("fail", sender="t.example", start=START - 50.5 * HOUR)
    with archive.writing() as db:
        for run in (*hourly("t.example", 100), failed):
            sqlite.insert(db, run)
    given = [run["id"] for run in archive.summaries(Query(state="fail"))]
    assert failed["id"] in given[1:] and len(given) < 10
