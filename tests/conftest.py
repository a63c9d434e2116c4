import os
from pathlib import Path

import pytest

import lab


def pytest_runtest_setup(item):
    if item.get_closest_marker("root"):
        if os.geteuid() != 0:
            pytest.skip("needs root, for network namespaces or a scratch root")
        if lab.missing_programs():
            pytest.skip("needs iproute2 and nftables")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of captures and vectors from other programs."""
    folder = os.environ.get("UDPMON_REFERENCE_DATA")
    if not folder:
        pytest.skip("UDPMON_REFERENCE_DATA does not name the folder of reference captures")
    return Path(folder)
