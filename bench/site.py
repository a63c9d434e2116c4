"""How quickly the real ``udpmon site`` answers from a large SQLite archive.

    python bench/site.py [--runs 1000000] [--keep FILE]

The archive holds made-up hourly runs of 30 telescopes and 3 correlators, and of one pair in
the other direction too. Times are for the whole page over HTTP, as the median of the rounds.
Last, it times the grid beside eight downloads, and sees what they use once they are cancelled.
"""

from __future__ import annotations

import argparse
import math
import os
import re
import socket
import statistics
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.meshes import SLOW, correlator, station, write_list
from support.results import make_result
from support.site import served, words, write_config
from udpmon.archive import open_archive, sqlite

TELESCOPES = [station(f"T{n}", latitude=36 + n * 0.75, longitude=n * 7 % 30) for n in range(30)]
CORRELATORS = [correlator(f"C{n}", latitude=45 + n * 4, longitude=6.5) for n in range(3)]
PAIR = (TELESCOPES[0]["host"], CORRELATORS[0]["host"])
ROUNDS = 9
DOWNLOADS = 8


def fill(path: Path, runs: int) -> None:
    ways = [(t["host"], c["host"]) for t in TELESCOPES for c in CORRELATORS] + [PAIR[::-1]]
    hours, now = math.ceil(runs / len(ways)), time.time()
    with open_archive(str(path)).writing() as db:
        db.execute("PRAGMA cache_size = -200000")
        for hour in reversed(range(hours)):
            for index, (sender, receiver) in enumerate(ways):
                lost = 400 if (hour + index) % 97 == 0 else 0
                result = make_result(
                    "fail" if lost else "pass",
                    lost=lost,
                    seconds=1,
                    start=now - hour * 3600 - index * 30,
                    sender=sender,
                    receiver=receiver,
                    series=SLOW,
                )
                sqlite.insert(db, result)


def timed(url: str) -> tuple[float, str]:
    began = time.perf_counter()
    with urllib.request.urlopen(url, timeout=60) as reply:
        page = reply.read().decode()
    return time.perf_counter() - began, page


def server_figures() -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of the site, which is this process's one child."""
    (pid,) = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    peak_kb = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak_kb) / 1000


def beside_downloads(base: str, address: str) -> None:
    """Eight clients read one download for five seconds, and then hang up."""

    def read(client: socket.socket) -> int:
        client.sendall(f"GET {address} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        assert client.recv(12) in (b"HTTP/1.0 200", b""), "the download was refused"
        size = 0
        with suppress(ConnectionError):
            while chunk := client.recv(1 << 16):
                size += len(chunk)
        return size

    server, times = urlsplit(base), []
    with ThreadPoolExecutor(DOWNLOADS) as pool, ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection((server.hostname, server.port), 60))
            for _ in range(DOWNLOADS)
        ]
        sizes = pool.map(read, clients)
        for _ in range(ROUNDS):
            time.sleep(5 / ROUNDS)
            times.append(timed(base + "/")[0])
        for client in clients:
            with suppress(OSError):  # It may have ended.
                client.shutdown(socket.SHUT_RDWR)
        megabytes = sum(sizes) / 1e6
    time.sleep(1)
    before, _ = server_figures()
    time.sleep(2)
    after, peak = server_figures()
    print(
        f"Grid beside {DOWNLOADS} of {address}: {statistics.median(times):.3f} s (at most "
        f"{max(times):.3f}); target 1 s; {megabytes:.1f} MB read; peak memory {peak:.0f} MB; "
        f"{after - before:.2f} s of CPU in 2 s once cancelled"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="the archive; made only if it is not there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        archive = (args.keep or folder / "runs.sqlite").resolve()
        if not archive.exists():
            print(f"Storing {args.runs:,} runs", file=sys.stderr)
            fill(archive, args.runs)
        write_list(folder, *TELESCOPES, *CORRELATORS)
        history = f"/pair?sender={PAIR[0]}&receiver={PAIR[1]}&series={SLOW}&period=365d"
        print(f"{archive.stat().st_size / 1e9:.2f} GB; median (fastest to slowest) of {ROUNDS}")
        config = write_config(folder, archive=str(archive), **{"max-age": "30d"})
        with served(config) as base:
            for name, address, target in (
                ("Grid of 30 by 3", "/", "0.3 s"),
                ("A year of one pair, both ways", history, "1 s"),
                ("Map", "/map", "none"),
                ("Archive, first page", "/runs", "none"),
            ):
                times, pages = zip(*(timed(base + address) for _ in range(ROUNDS)))
                tally = re.findall(r"[✓✕] ([\d,]+ \w+)", words(pages[-1]))
                print(
                    f"{name:<31}{statistics.median(times):.3f} s ({min(times):.3f} to "
                    f"{max(times):.3f}); target {target}; {', '.join(tally)}".rstrip("; ")
                )
        with served(config) as base:  # a new one, so that the peak of memory is the downloads'
            for address in ("/runs.csv?verdict=fail", "/runs.csv?verdict=idle", "/runs.json"):
                beside_downloads(base, address)


if __name__ == "__main__":
    main()
