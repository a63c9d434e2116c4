#!/usr/bin/env python3
"""How fast the archives store and read. Each figure is a median of several rounds.

UDPMON_TEST_OPENSEARCH adds a real OpenSearch. A million runs need about 2 GB in TMPDIR.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from support.archives import (  # noqa: E402
    archiver_process,
    ask,
    http,
    pscheduler_record,
    request_line,
)
from support.results import START, make_result  # noqa: E402
from udpmon.archive import Archive, Query  # noqa: E402
from udpmon.archive.sqlite import SqliteArchive, insert  # noqa: E402
from udpmon.base import jsonio  # noqa: E402

PAIRS = [(f"t{t}.example.net", f"c{c}.example.org") for t in range(30) for c in range(3)]
HOURS_IN_A_YEAR = 8760
RUNS_IN_A_ROUND = 200
TYPICAL = ROOT / "tests" / "data" / "results" / "stream-pass.json"


def median_s(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def report_storing(name: str, data: jsonio.Json) -> None:
    """Through one archiver process, as pScheduler does it: each reply before the next run."""
    typical = jsonio.loads(TYPICAL.read_bytes())

    def store_round() -> None:
        for _ in range(RUNS_IN_A_ROUND):
            record = pscheduler_record({**typical, "id": str(uuid.uuid4())})
            assert ask(process, request_line(data, record)) == {"succeeded": True}

    with archiver_process() as process:
        rate = RUNS_IN_A_ROUND / median_s(store_round, 5)
    print(f"{name}: stores {rate:.0f} runs/s of {len(jsonio.dumps(typical))} bytes")


def fill(archive: SqliteArchive, numbers: range) -> None:
    """Hourly runs of every pair, as a mesh would store them: copies of each pair's first run."""
    with archive.writing() as db:
        db.execute("PRAGMA cache_size = -500000")
        if not numbers.start:
            for sender, receiver in PAIRS:
                insert(db, make_result(seconds=1, sender=sender, receiver=receiver))
        firsts = db.execute(
            "SELECT series_key, summary, zlib_json FROM runs JOIN results USING (id)"
            " WHERE results.rowid <= ? ORDER BY series_key",
            (len(PAIRS),),
        ).fetchall()
        for number in range(max(numbers.start, len(PAIRS)), numbers.stop):
            hour, pair = divmod(number, len(PAIRS))
            (key, summary, packed), run_id = firsts[pair], os.urandom(18).hex()
            start_us = int(START + 3600 * hour) * 10**6
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", (key, start_us, run_id, summary))
            db.execute("INSERT INTO results VALUES (?, ?)", (run_id, packed))


def report_reading(archive: Archive, runs: int) -> None:
    sender, receiver = PAIRS[44]
    hours = min(runs // len(PAIRS), HOURS_IN_A_YEAR)
    history = Query(sender, receiver, since=START, until=START + 3600 * hours)
    assert len(list(archive.summaries(history))) == hours
    assert len(archive.grid()) == len(PAIRS)
    jobs = {
        "latest run of a pair": (lambda: archive.latest(sender, receiver), 501),
        "30 by 3 grid": (archive.grid, 51),
        f"{hours} summaries of a pair": (lambda: list(archive.summaries(history)), 7),
    }
    for name, (work, rounds) in jobs.items():
        print(f"SQLite, {runs:,} runs: {name} in {median_s(work, rounds) * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="*", default=[100_000, 1_000_000])
    sizes = sorted(parser.parse_args().runs)
    with tempfile.TemporaryDirectory() as folder:
        archive = SqliteArchive(f"{folder}/runs.sqlite", timeout_s=20)
        for before, runs in zip([0, *sizes], sizes):
            fill(archive, range(before, runs))
            report_reading(archive, runs)
        config = Path(folder, "archives.json")
        config.write_text(jsonio.dumps({"sqlite": archive.location}))
        os.environ["UDPMON_ARCHIVE_CONFIG"] = str(config)
        report_storing(f"SQLite, {max(sizes, default=0):,} runs", {})
        report_opensearch()


def report_opensearch() -> None:
    root = os.environ.get("UDPMON_TEST_OPENSEARCH", "").rstrip("/")
    if not root:
        print("OpenSearch: left out, as UDPMON_TEST_OPENSEARCH is not set")
        return
    stream = f"pscheduler_udpmon_bench_{uuid.uuid4().hex}"
    report_storing("OpenSearch", {"url": f"{root}/{stream}"})
    for what in ("_data_stream", "_index_template"):
        http("DELETE", f"{root}/{what}/{stream}")


if __name__ == "__main__":
    main()
