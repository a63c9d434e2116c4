"""Builds and runs the engine's test drivers and fuzz targets."""

import fcntl
import json
import os
import subprocess
from pathlib import Path

from hypothesis import HealthCheck, settings

ENGINE = Path(__file__).resolve().parents[2] / "engine"
SANITIZE = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"

US = 10**3
MS = 10**6
SECOND = 10**9
HOUR = 3600 * SECOND


def seeded(examples):
    """Hypothesis settings that give the same examples on every run, however slow the host."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


def line(verb, **keys):
    """One order for a driver. Keys whose value is None are left out."""
    words = [
        f"{key.rstrip('_').replace('_', '-')}={int(value) if isinstance(value, bool) else value}"
        for key, value in keys.items()
        if value is not None
    ]
    return " ".join([verb, *words])


def named(events, name):
    return [event for event in events if event["event"] == name]


def can_build(folder, compiler, flags, source):
    """Whether this compiler and the run-time libraries for these flags are installed."""
    command = [*compiler.split(), *flags.split(), "-x", "c", "-", "-o", str(folder / "probe")]
    try:
        done = subprocess.run(command, input=source.encode(), capture_output=True, timeout=100)
    except FileNotFoundError:
        return False
    return done.returncode == 0


class Build:
    """One build folder, which parallel test processes share."""

    def __init__(self, folder, *make_arguments):
        self.folder = folder
        self._arguments = make_arguments
        self._built = set()

    def program(self, name):
        path = self.folder / name
        if name not in self._built:
            self.folder.mkdir(exist_ok=True)
            with open(self.folder / "lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not path.exists():
                    self._make(path)
            self._built.add(name)
        return path

    def _make(self, path):
        command = ["make", "-sj2", "-C", ENGINE, f"BUILD={self.folder}", *self._arguments, path]
        environment = {**os.environ, "MAKEFLAGS": ""}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr

    def run(self, name, script=(), timeout_s=100, **options):
        done = subprocess.run(
            [self.program(name), *line("run", **options).split()],
            input="".join(f"{order}\n" for order in script),
            capture_output=True,
            text=True,
            timeout=timeout_s,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr + done.stdout[-500:]
        return [json.loads(text, parse_constant=_refuse) for text in done.stdout.splitlines()]


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")
