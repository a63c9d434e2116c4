"""The tests of interfaces and queues, inside Debian's stock kernels. One boot runs them all."""

import os
import shlex
import shutil

import pytest

from lab import kernels
from support.engines import shim_in

# A whole run is slow to emulate, so those that every kernel can make are left to the host's.
CASES = "tests/host/test_readers.py tests/kernels/guest_cases.py tests/kernels/guest_engines.py"
TIMEOUT_S = 1800


@pytest.mark.slow
@pytest.mark.timeout(TIMEOUT_S + 300)
@pytest.mark.parametrize("version", kernels.VERSIONS)
def test_the_cases_pass_in_a_stock_kernel(version, tmp_path, monkeypatch):
    folder = os.environ.get("UDPMON_TEST_KERNELS")
    if not folder:
        pytest.skip("UDPMON_TEST_KERNELS does not name the folder that .ci/kernels filled")
    assert [name for name in kernels.PROGRAMS if not shutil.which(name)] == []
    monkeypatch.setenv("UDPMON_TEST_SHIM", str(shim_in(tmp_path)))  # A guest compiles too slowly.
    cases = shlex.split(os.environ.get("UDPMON_TEST_KERNEL_CASES", CASES))
    outcome = kernels.run(folder, version, cases, tmp_path, TIMEOUT_S)
    print(outcome.console)
    assert outcome.release.startswith(f"{version}.")
    assert outcome.passed and not outcome.not_passed
