import json
import signal
from typing import NamedTuple

import pytest

from support import nsi
from udpmon import cli
from udpmon.network.nsi import client


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _own_files(tmp_path, monkeypatch):
    """Keeps the user's stored answers and certificates out, and polls without delay."""
    (tmp_path / "nsi.json").write_text("{}")
    monkeypatch.setenv("UDPMON_NSI_CONFIG", str(tmp_path / "nsi.json"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CACHE_DIRECTORY", raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "FIRST_POLL_S", 0.001)


@pytest.fixture
def provider():
    with nsi.Provider().serving() as double:
        yield double


@pytest.fixture
def listed(tmp_path, provider):
    return nsi.write_list(tmp_path, provider.url)


@pytest.fixture
def circuit(tmp_path, capfd):
    """Runs `udpmon circuit ACTION` on the folder's station list, in this process."""
    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}

    def run(action, *words):
        status = cli.main(["circuit", action, str(tmp_path / "stations.yaml"), *map(str, words)])
        return Outcome(status, *capfd.readouterr())

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)
