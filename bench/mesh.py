"""Times `udpmon mesh` on 300 stations and `udpmon check` on a month of runs, as whole processes.

    python3 bench/mesh.py [ARCHIVE_URL ...]

The check is timed on SQLite, and on each esmond or OpenSearch that is named. Those are sent
made-up runs, so name only a scratch server.
"""

from __future__ import annotations

import csv
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from support.results import make_result  # noqa: E402
from udpmon.archive import open_archive  # noqa: E402

ROUNDS = 7
TELESCOPES, CORRELATORS = 290, 10
MODES = ["VDIF_8000-1024-16-2", "VDIF_8000-2048-16-2", "VDIF_8000-4096-32-2"]
SETTINGS = {
    "period": "2h",
    "esmond": "https://archive.example.net",
    "logstash": "https://archive.example.net",
}


def medians(*words: object) -> str:
    """ROUND in a word becomes the round's number."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "src")}
    elapsed, cpu = [], []
    for number in range(ROUNDS):
        options = (str(word).replace("ROUND", str(number)) for word in words)
        command = [sys.executable, "-m", "udpmon", *options]
        start, used = time.perf_counter(), cpu_s()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        elapsed.append(time.perf_counter() - start)
        cpu.append(cpu_s() - used)
    return f"{statistics.median(elapsed):.2f} s, {statistics.median(cpu):.2f} s of CPU"


def cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stations() -> list[dict[str, str]]:
    """Each telescope sends three modes to one correlator; every second one has a circuit."""
    listed = [{"name": f"C{n}", "role": "correlator"} for n in range(CORRELATORS)]
    for n in range(TELESCOPES):
        row = {"name": f"T{n}", "role": "telescope", "modes": " ".join(MODES)}
        row["sends-to"] = f"C{n % CORRELATORS}"
        row.update({"observing-start": "2031-03-02 08:00", "observing-end": "2031-03-03 08:00"})
        if n % 2:
            row["circuit-address"] = f"192.0.2.{n // 2 + 1}"
            row["reservation-start"] = "2031-03-01 00:00"
            row["reservation-end"] = "2031-04-01 00:00"
        listed.append(row)
    return [{**row, "host": f"{row['name']}.example.net"} for row in listed]


def write_csv(path: Path) -> Path:
    rows = stations()
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(SETTINGS.items())
        writer = csv.DictWriter(file, list(rows[-1]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_yaml(path: Path) -> Path:
    def nested(row: dict[str, str]) -> dict[str, object]:
        lists = {
            key: [{end: row.pop(f"{prefix}-{end}") for end in ("start", "end")}]
            for prefix, key in (("observing", "observing"), ("reservation", "reservations"))
            if f"{prefix}-start" in row
        }
        return {**row, **lists}

    path.write_text(yaml.safe_dump({**SETTINGS, "stations": list(map(nested, stations()))}))
    return path


def time_check(location: str) -> str:
    sender, receiver = "telescope.example.net", f"c{uuid.uuid4().hex}.example.net"
    cell = {"sender": sender, "receiver": receiver, "series": MODES[0]}
    with open_archive(location, missing_ok=True) as archive:
        for hours in reversed(range(30 * 24)):
            archive.store(make_result(start=time.time() - 3600 * hours, seconds=30, **cell))
    time.sleep(2)  # OpenSearch shows a document a second after it takes it.
    return medians("check", "--archive", location, *(f"--{k}={v}" for k, v in cell.items()))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in (write_yaml(folder / "list.yaml"), write_csv(folder / "list.csv")):
            taken = medians("mesh", path, "--out", f"{path}.ROUND")
            print(f"mesh, 300 stations, {path.suffix[1:]}: {taken} (target 2 s)")
        for location in (str(folder / "runs.sqlite"), *sys.argv[1:]):
            shown = location if "://" in location else "SQLite"
            print(f"check, 720 runs, {shown}: {time_check(location)} (target 0.3 s)")


if __name__ == "__main__":
    main()
