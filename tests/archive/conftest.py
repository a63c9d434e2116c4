"""An archive of each kind. A real esmond cannot be emptied, so each test has its own receiver."""

import functools
import json
import os
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests

from support import results
from support.esmond import BASE, TOKEN, Esmond
from support.webserver import serving
from udpmon.archive import Query, open_archive


@pytest.fixture(autouse=True)
def configure(tmp_path, monkeypatch):
    """Sets this host's archive configuration."""
    path = tmp_path / "archives.json"
    monkeypatch.setenv("UDPMON_ARCHIVE_CONFIG", str(path))
    monkeypatch.setenv("UDPMON_ARCHIVE", str(tmp_path / "default.sqlite"))
    entries = {}

    def add(url=None, **entry):
        if url:
            entries[url] = {"url": url, **{k.replace("_", "-"): v for k, v in entry.items()}}
        sqlite = str(tmp_path / "node.sqlite")
        path.write_text(json.dumps({"sqlite": sqlite, "archives": list(entries.values())}))

    add()
    return add


@pytest.fixture
def make_place(tmp_path, configure):
    """Gives the location of an archive, and the data that a task would name it by."""

    def make(kind):
        place = SimpleNamespace(kind=kind, token=None, double=None)
        if kind == "sqlite":
            place.location, place.data = str(tmp_path / "node.sqlite"), {"backend": "sqlite"}
            return place
        if kind == "esmond-double":
            place.double, place.token = Esmond(), TOKEN
            place.location = stack.enter_context(serving(place.double)) + BASE
        elif kind == "esmond":
            place.location = _real("UDPMON_TEST_ESMOND").rstrip("/") + "/"
            place.token = _real("UDPMON_TEST_ESMOND_TOKEN")
        else:
            place.root = _real("UDPMON_TEST_OPENSEARCH").rstrip("/")
            place.stream = f"pscheduler_udpmon_test_{uuid.uuid4().hex}"
            place.location = f"{place.root}/{place.stream}"
            for what in ("_index_template", "_data_stream"):
                stack.callback(requests.delete, f"{place.root}/{what}/{place.stream}", timeout=60)
        if place.token:
            configure(place.location, token=place.token)
        place.data = {"url": place.location}
        return place

    with ExitStack() as stack:
        yield make


def _real(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} does not name a real server")


@pytest.fixture(params=["sqlite", "esmond-double", "esmond", "opensearch"])
def place(request, make_place):
    return make_place(request.param)


@pytest.fixture
def archive(place):
    with open_archive(place.location, missing_ok=True, timeout_s=60) as opened:
        yield opened


@pytest.fixture
def new_pair():
    """Builders of results for a receiver that no archive has seen, and the query for them."""

    def make():
        receiver = f"c{uuid.uuid4().hex}.example.org"
        return SimpleNamespace(
            receiver=receiver,
            result=functools.partial(results.make_result, receiver=receiver),
            failed=functools.partial(results.failed_result, receiver=receiver),
            idle=functools.partial(results.idle_result, receiver=receiver),
            query=functools.partial(Query, receiver=receiver),
        )

    return make


@pytest.fixture
def pair(new_pair):
    return new_pair()
