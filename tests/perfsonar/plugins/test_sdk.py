import importlib
import logging
import sys
from types import SimpleNamespace

import pytest

from udpmon.perfsonar import sdk


class FakeLog:
    """With the signature of pScheduler 5.2.5's."""

    def __init__(
        self,
        name=None,
        prefix=None,
        level=logging.INFO,
        facility=None,
        debug=False,
        verbose=False,
        quiet=None,
        signals=True,
        propagate=False,
        syslog=True,
    ):
        self.settings = (quiet, signals)


@pytest.fixture
def install(monkeypatch):
    monkeypatch.delenv("PSCHEDULER_LOG_STATE", raising=False)
    importlib.reload(sdk)
    yield lambda module: monkeypatch.setitem(sys.modules, "pscheduler", module)
    importlib.reload(sdk)


def test_the_sdk_is_used_where_it_is_present(install):
    state = {"time": "", "synchronized": True, "source": "chrony", "offset": 0.002}
    install(SimpleNamespace(Log=FakeLog, clock_state=lambda: state, api_local_host=str))
    assert sdk.on_node()
    assert sdk.log().settings == (True, False)
    assert sdk.clock_synchronized() is True


@pytest.mark.parametrize("module", [None, SimpleNamespace()], ids=["absent", "unrelated"])
def test_everything_works_without_it(install, module, capfd):
    install(module)
    assert not sdk.on_node()
    assert sdk.clock_synchronized() is None
    assert isinstance(sdk.log(), logging.Logger)
    assert capfd.readouterr() == ("", "")
