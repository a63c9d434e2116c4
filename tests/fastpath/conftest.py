import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import live


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    compiler = os.environ.get("CC", "cc").split()
    source = Path(__file__).with_name("shim.c")
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE"]
    subprocess.run([*compiler, *flags, "-o", library, source, "-ldl"], check=True, timeout=100)
    return library


@pytest.fixture
def run_with(shim, tmp_path):
    """Runs over loopback with these faults of shim.c. Gives the result and those that struck."""

    def run(faults, *options):
        log = Path(tempfile.mkdtemp(dir=tmp_path))
        shimmed = {"LD_PRELOAD": str(shim), "SHIM_FAULTS": " ".join(faults), "SHIM_LOG": str(log)}
        env = live.environment(tmp_path, **shimmed)
        address = live.loopback_address()
        with live.serving(address, env):
            result = live.run(env, "--dest", address, *options)
        return result, {path.name for path in log.iterdir()}

    return run
