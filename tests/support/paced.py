"""The marker `paced`, for tests whose answer is known only if the sender gets its CPU in time.

As root, the test's engines run at real-time priority. Otherwise the test waits for a quiet machine,
and skips if none comes. That is decided before the product starts. A test that has started never
skips: if an assertion fails while the probe finds the machine busy, it is run again with the same
fixtures, and its last failure stands. A call of `pytest.fail` is final.
"""

import functools
import os
import shlex
import subprocess

import pytest

from lab import probe
from support import live, skips

ATTEMPTS = 3
PATIENCE_S = 60 if skips.STRICT else 3


@functools.lru_cache
def has_real_time():
    return subprocess.run("chrt --rr 1 true", shell=True, capture_output=True).returncode == 0


def prepare(folder, monkeypatch):
    if has_real_time():
        built = live.UNDER_TEST / "build/engine/udpmon-engine"
        engine = shlex.quote(os.environ.get("UDPMON_ENGINE") or str(built))
        wrapper = folder / "udpmon-engine"
        wrapper.write_text(f'#!/bin/sh\nexec chrt --rr 1 {engine} "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("UDPMON_ENGINE", str(wrapper))
        return
    reading = probe.wait_for_quiet(PATIENCE_S)
    if reading.busy and not skips.STRICT:
        pytest.skip(f"this machine is too busy: {reading}")


def repeated_while_busy(test):
    @functools.wraps(test)
    def attempts(**fixtures):
        for attempt in range(1, ATTEMPTS + 1):
            try:
                with probe.watching() as reading:
                    return test(**fixtures)
            except AssertionError:
                print(f"Attempt {attempt} failed. Meanwhile {reading}.")
                if not reading.busy or attempt == ATTEMPTS:
                    raise
            probe.wait_for_quiet(PATIENCE_S)

    return attempts
