"""Measure udpmon beside its peers, and print each figure against its target."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import contenders, measures, scaling, targets, watch
from bench.measures import Round, Sample
from bench.testbed import (
    ROOT,
    SCRATCH,
    BenchError,
    Testbed,
    compiled,
    output_of,
    rerun_in_namespace,
    testbed,
)

BUILD_PATIENCE_S = 600
GROUPS = {**measures.GROUPS, **scaling.GROUPS, **watch.GROUPS}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--only", nargs="+", choices=list(GROUPS), default=list(GROUPS))
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds takes 1 or more")
    return args


def _isolate(folder: Path) -> None:
    """Run this checkout, free of the host's own policy and hold."""
    policy = folder / "policy.json"
    policy.write_text(json.dumps({"schema": 1, "max-bandwidth": "1T", "scratch": SCRATCH}))
    os.environ.update(
        PYTHONPATH=str(ROOT / "src"),
        UDPMON_POLICY=str(policy),
        UDPMON_HOLD=str(folder / "hold.json"),
    )


def _describe(bed: Testbed) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else os.uname().machine}, {os.cpu_count()} CPUs,"
        f" Linux {os.uname().release}, load {os.getloadavg()[0]:.2f};"
        f" veth with MTU 9000, one CPU an end, socket buffers of up to {bed.largest_buffer:,} bytes"
    )


def _measure(args: argparse.Namespace, folder: Path) -> list[Sample]:
    bare, replay = compiled("bare.c", folder / "bare"), folder / "replay"
    if {"counting", "workers"} & set(args.only):
        make = ["make", "-C", ROOT / "engine", f"BUILD={folder}", replay]
        output_of(*make, timeout_s=BUILD_PATIENCE_S)
    found, versions = contenders.find(bare)
    samples: list[Sample] = []
    with testbed(folder) as bed:
        print(_describe(bed), *versions, sep="\n", flush=True)
        for number in range(args.rounds):
            for name in dict.fromkeys(args.only):
                print(f"round {number + 1} of {args.rounds}: {name}", file=sys.stderr)
                samples += GROUPS[name](Round(number, bed, found, replay))
    return samples


def main() -> None:
    args = _arguments()
    if not args.in_namespace:
        rerun_in_namespace([*sys.argv[1:], "--in-namespace"])
    with tempfile.TemporaryDirectory(prefix="udpmon-bench-") as folder:
        _isolate(Path(folder))
        figures = targets.collect(_measure(args, Path(folder)))
    print(f"\nMedians of {args.rounds} interleaved rounds, with their ranges.\n")
    print(targets.markdown(targets.of_all(figures)))
    print(targets.markdown(targets.against_targets(figures)), end="")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
