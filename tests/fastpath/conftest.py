import tempfile
from pathlib import Path

import pytest

from support import live
from support.engines import shim_in


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    return shim_in(tmp_path_factory.mktemp("shim"))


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
