"""How long a round of 30 telescopes and 3 correlators takes, and /metrics of 900 paths.

    python bench/round.py [--duration 10] [--idle-runs 200]

The round is real: 33 servers on loopback, set up by ``udpmon mesh``, and streams of 8 Mbit/s. It is
compared with the time for which the busiest host's streams were asked to run, which no order of
the tests can beat. The archive behind /metrics is made up, and is the hard case: every path failed,
and has been idle since.
"""

from __future__ import annotations

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import live
from support.meshes import SLOW, correlator, station, write_list
from support.results import idle_result, make_result
from support.rounds import Mesh
from support.site import served, write_config
from udpmon.archive import open_archive, sqlite

TELESCOPES, CORRELATORS = 30, 3
SCRAPES = 9


def time_round(folder: Path, seconds: int) -> None:
    names = [*(f"T{n}" for n in range(TELESCOPES)), *(f"C{n}" for n in range(CORRELATORS))]
    with contextlib.ExitStack() as stack:
        hosts = {name: live.loopback_address() for name in names}
        mesh = Mesh(stack, folder, hosts, duration=f"{seconds}s")
        mesh.serve()
        began = time.perf_counter()
        tally = mesh.round(timeout=3 * TELESCOPES * (seconds + 10)).stdout.splitlines()[-1]
        took, least = time.perf_counter() - began, TELESCOPES * seconds
    print(f"Round: {took:.1f} s, {took / least:.3f} times {least} s; target 1.2. {tally}")


def time_metrics(folder: Path, idle_runs: int) -> None:
    senders, receivers = (
        [station(f"T{n}") for n in range(30)],
        [correlator(f"C{n}") for n in range(30)],
    )
    write_list(folder, *senders, *receivers)
    with open_archive(str(folder / "runs.sqlite")).writing() as db:
        for hours in reversed(range(idle_runs + 1)):
            start = time.time() - 3600 * hours - 60
            for sender, receiver in ((s["host"], r["host"]) for s in senders for r in receivers):
                keys = {"start": start, "sender": sender, "receiver": receiver, "series": SLOW}
                failed = hours == idle_runs
                sqlite.insert(
                    db, make_result("fail", lost=400, **keys) if failed else idle_result(**keys)
                )
    times = []
    with served(write_config(folder)) as base:
        for _ in range(SCRAPES):
            began = time.perf_counter()
            with urllib.request.urlopen(base + "/metrics", timeout=60) as reply:
                lines = reply.read().decode().splitlines()
            times.append(time.perf_counter() - began)
    failing = sum(line.startswith("udpmon_path_failing") and line[-1] == "1" for line in lines)
    print(
        f"/metrics: {statistics.median(times):.3f} s ({min(times):.3f} to {max(times):.3f});"
        f" target 1 s. {failing} paths failing, {len(lines):,} lines"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--duration", type=int, default=10, help="seconds of each test; 0 skips it")
    parser.add_argument("--idle-runs", type=int, default=200, help="of each path, since it failed")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        time_metrics(Path(scratch), args.idle_runs)
    if args.duration:
        with tempfile.TemporaryDirectory() as scratch:
            time_round(Path(scratch), args.duration)


if __name__ == "__main__":
    main()
