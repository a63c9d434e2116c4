"""Calling the test type's and the tool's methods as pScheduler does: one process each."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def command(kind, method, *arguments):
    return [sys.executable, str(ROOT / f"pscheduler-{kind}-udpmon" / "udpmon" / method), *arguments]


def environment(**variables):
    """As bare as pScheduler's, but for this project's own variables."""
    kept = {key: value for key, value in os.environ.items() if key.startswith("UDPMON_")}
    return {"PATH": os.environ["PATH"], "LC_ALL": "C", **kept, **variables}


def call(kind, method, stdin, *arguments):
    """The finished process. Text is passed as it is, and anything else as JSON."""
    return subprocess.run(
        command(kind, method, *arguments),
        input=stdin if isinstance(stdin, str) else json.dumps(stdin),
        capture_output=True,
        encoding="ascii",
        env=environment(),
        timeout=60,
    )


def text(kind, method, stdin, *arguments):
    done = call(kind, method, stdin, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("\n")
    return done.stdout


def answer(kind, method, stdin, *arguments):
    return json.loads(text(kind, method, stdin, *arguments))
