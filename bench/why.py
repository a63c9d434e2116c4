"""How long the real ``udpmon why`` takes on a month of a 30-station mesh in SQLite.

    python bench/why.py [--keep FOLDER]

The mesh is that of tests/support/planted_mesh.py. All pairs need 2.5 GB in TMPDIR, and some
minutes to store. Times are medians for the whole process.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from support import planted_mesh as planted  # noqa: E402
from udpmon.base import jsonio  # noqa: E402

MESHES = {"two-correlators": planted.to_correlators(2), "all-pairs": planted.all_pairs()}
QUESTIONS = (("S8", "S0"), ("S8",), ("S0",))
ROUNDS = 5
# An installed udpmon has its bytecode, so the first round may write it.
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT / "src"), "PYTHONDONTWRITEBYTECODE": ""}


def timed(command: list[str]) -> tuple[float, float, jsonio.Json]:
    """The wall time, the CPU time and the answer."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    printed = subprocess.check_output(command, env=ENVIRONMENT)
    wall_s, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, sum(after[:2]) - sum(before[:2]), json.loads(printed)


def report(name: str, folder: Path) -> None:
    archive, pairs = folder / f"{name}.sqlite", MESHES[name]
    if not archive.exists():
        planted.fill(archive, pairs)
    print(f"{len(pairs)} paths, {len(pairs) * planted.HOURS:,} runs")
    options = ["--archive", str(archive), "--stations", str(planted.write_stations(folder))]
    options += ["--until", jsonio.utc(planted.END), "--json"]
    for names in QUESTIONS:
        command = [sys.executable, "-m", "udpmon", "why", *names, *options]
        walls, cpus, answers = zip(*(timed(command) for _ in range(ROUNDS)))
        paths = answers[0]["paths"]
        print(
            f"  why {' '.join(names)}: {statistics.median(walls):.2f} s, "
            f"{statistics.median(cpus):.2f} s of CPU; "
            f"{sum('first-failure' in path for path in paths)} of {len(paths)} paths fail"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the archives here, and use them again")
    parser.add_argument("--only", choices=MESHES)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [args.only] if args.only else MESHES:
            report(name, args.keep or Path(scratch))


if __name__ == "__main__":
    main()
