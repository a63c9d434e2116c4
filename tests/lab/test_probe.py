"""The probe, and what the suite does with it and with skips."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lab import probe
from support import live, paced


def test_the_probe_notices_a_stall():
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    before = set(children.read_text().split())
    with probe.watching() as reading:
        (pid,) = map(int, set(children.read_text().split()) - before)
        time.sleep(0.2)
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.2)
        os.kill(pid, signal.SIGCONT)
    assert reading.busy and reading.longest_stall > 0.05


@pytest.mark.parametrize("busy, attempts", [(False, 1), (True, 3)])
def test_a_failure_is_repeated_only_on_a_busy_machine_and_never_hidden(monkeypatch, busy, attempts):
    monkeypatch.setattr(probe.Reading, "busy", busy)
    monkeypatch.setattr(probe, "wait_for_quiet", lambda seconds: None)
    calls = []

    def failing():
        calls.append(None)
        raise AssertionError

    with pytest.raises(AssertionError):
        paced.repeated_while_busy(failing)()
    assert len(calls) == attempts


SKIPPING = """
import pytest
def test_expected():
    pytest.skip("UDPMON_TEST_ESMOND does not name a real server")
def test_unexpected():
    pytest.skip("this machine is too busy")
"""


@pytest.mark.parametrize("strict, summary", [("", "3 skipped"), ("1", "1 failed, 1 skipped, 1 er")])
def test_an_unexpected_skip_fails_a_strict_run(tmp_path, strict, summary):
    (tmp_path / "test_one.py").write_text(SKIPPING)
    (tmp_path / "test_two.py").write_text("import pytest\npytest.importorskip('absent')\n")
    env = {
        "PYTHONPATH": str(live.ROOT / "tests"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "UDPMON_STRICT_SKIPS": strict,
    }
    words = [sys.executable, "-m", "pytest", "-p", "conftest", "--continue-on-collection-errors"]
    done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60)
    assert summary in done.stdout.splitlines()[-1]
    assert done.returncode == bool(strict)
