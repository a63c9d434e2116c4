import socket

import pytest

from support.meshes import FAST, SLOW, correlator, station, write_list
from support.site import HASH, ONSALA, USER, Node, write_config
from support.webserver import make_certificate

pytest.importorskip("flask", reason="the site extra is not installed")

from udpmon.perfsonar import task
from udpmon.site import config
from udpmon.site.app import create_app
from udpmon.site.state import Site


@pytest.fixture
def stations(tmp_path):
    """Onsala in two modes and Noto in one, both to JIVE."""
    return write_list(
        tmp_path,
        station("Onsala", modes=[SLOW, FAST], latitude=57.4, longitude=11.9),
        station("Noto", latitude=36.9, longitude=15.0),
        correlator("JIVE", latitude=52.8, longitude=6.4),
    )


@pytest.fixture
def open_site(tmp_path, monkeypatch):
    """Gives a client of a site with these configuration keys."""
    monkeypatch.setattr(task, "POLL_S", 0.01)
    sites = []

    def opened(**keys):
        sites.append(Site(config.read(str(write_config(tmp_path, **keys)))))
        return create_app(sites[-1]).test_client()

    yield opened
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def node(certificate):
    with Node().serving(certificate) as double:
        yield double


@pytest.fixture
def allow_tests(tmp_path, node, certificate):
    """Writes a list in which Onsala's pScheduler is the double; gives the tests section."""

    def allowed(**onsala):
        onsala = {"host": node.name, "circuit_address": ONSALA, "code": "On", **onsala}
        # Noto comes after it and is never the source, so no task leaves this host.
        write_list(tmp_path, station("Onsala", **onsala), station("Noto"), correlator("JIVE"))
        return {"users": {USER: HASH}, "verify-tls": str(certificate)}

    return allowed


@pytest.fixture
def closed_port():
    """A loopback port that is ours and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="module")
def browser():
    from support import chromium  # The other tests need no playwright.

    yield from chromium.launched()


@pytest.fixture
def page(browser):
    from support import chromium

    yield from chromium.watched_page(browser)
