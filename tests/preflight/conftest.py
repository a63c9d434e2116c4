import json

import pytest

from support import live
from udpmon import cli
from udpmon.commands import delivery


@pytest.fixture
def preflight(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and gives its JSON with the stations by code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(delivery, "catch_signals", lambda: lambda: None)
    for name, value in live.environment(tmp_path, UDPMON_ARCHIVE="runs.sqlite").items():
        monkeypatch.setenv(name, value)

    def run(schedule, stations, *options):
        words = ["preflight", schedule, "--stations", stations, "--json", "--no-progress", *options]
        status = cli.main(list(map(str, words)))
        out, err = capsys.readouterr()
        found = json.loads(out) if out else {"stations": []}
        return {**found, **{s["code"]: s for s in found["stations"]}, "exit": status, "error": err}

    return run
