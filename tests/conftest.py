import os
from pathlib import Path

import pytest

import lab
from support import paced, skips

pytest.register_assert_rewrite("lab.cases")


def pytest_runtest_setup(item):
    if item.get_closest_marker("root"):
        if os.geteuid() != 0:
            pytest.skip("needs root, for network namespaces or a scratch root")
        if lab.missing_programs():
            pytest.skip("needs iproute2 and nftables")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("paced"):
            item.obj = paced.repeated_while_busy(item.obj)
            item.add_marker(pytest.mark.timeout(400))


@pytest.fixture(autouse=True)
def _time_for_paced_tests(request):
    if request.node.get_closest_marker("paced"):
        folder = request.getfixturevalue("tmp_path_factory").mktemp("paced")
        paced.prepare(folder, request.getfixturevalue("monkeypatch"))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    skips.fail_if_unexpected((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    skips.fail_if_unexpected((yield).get_result())


@pytest.fixture(scope="session")
def reference_data():
    """The folder of captures and vectors from other programs."""
    folder = os.environ.get("UDPMON_REFERENCE_DATA")
    if not folder:
        pytest.skip("UDPMON_REFERENCE_DATA does not name the folder of reference captures")
    return Path(folder)
