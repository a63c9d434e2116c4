"""The tests of real engines once more, under ThreadSanitizer. A race ends the engine at once."""

import os
import platform
import subprocess
import sys

import pytest

from support.drivers import Build, can_build

THREADS = "-fsanitize=thread"
FILES = ("test_workers.py", "test_disks.py", "test_shortcut.py", "test_process.py")


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_engine_has_no_data_race(build_root, tmp_path):
    if not can_build(tmp_path, os.environ.get("CC", "cc"), THREADS, "int main(void) {}"):
        pytest.skip("the compiler lacks the sanitizers' libraries")
    build = Build(build_root / "engine-threads", f"CFLAGS=-O1 -g {THREADS}")
    env = {
        **{key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")},
        "UDPMON_ENGINE": str(build.program("udpmon-engine")),
        "TSAN_OPTIONS": f"halt_on_error=1 log_path={tmp_path}/race",
    }
    # Older libraries cannot map their shadow where a kernel places programs with 32 random bits.
    command = ["setarch", platform.machine(), "-R", sys.executable, "-m", "pytest", "-q"]
    command += ["-p", "no:cacheprovider", "-m", "not root and not slow", *FILES]
    folder = os.path.dirname(__file__)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=500)
    assert [report.read_text() for report in tmp_path.glob("race*")] == []
    assert done.returncode == 0, done.stdout
