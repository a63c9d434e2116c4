import os

import pytest

from support.drivers import SANITIZE, Build, can_build

# These come from the real clocks, so they differ from one run to the next.
UNSTEADY = {"cpu-ns", "packets-per-second", "all-packets-per-second", "memory-bytes"}


@pytest.fixture(scope="session")
def build_root(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def plain(build_root):
    return Build(build_root / "engine-plain", "CFLAGS=-O2")


@pytest.fixture(scope="session")
def sanitized(build_root, tmp_path_factory):
    """None where the compiler lacks the sanitizers' libraries."""
    scratch = tmp_path_factory.mktemp("probe")
    if not can_build(scratch, os.environ.get("CC", "cc"), SANITIZE, "int main(void) {}"):
        return None
    # Older ASan libraries crash at random where a kernel places programs with 32 random bits.
    return Build(build_root / "engine-sanitized", f"CFLAGS=-O1 -g {SANITIZE}", "LDFLAGS=-no-pie")


def steady(events):
    return [{key: event[key] for key in event if key not in UNSTEADY} for event in events]


@pytest.fixture(scope="session")
def drive(plain, sanitized):
    """Runs a script through a driver, both plain and sanitized, and returns its events."""

    def run(name, script=(), **options):
        script = list(script)
        events = plain.run(name, script, **options)
        if sanitized:
            assert steady(sanitized.run(name, script, **options)) == steady(events)
        return events

    return run


@pytest.fixture(scope="session")
def program(plain):
    return os.environ.get("UDPMON_ENGINE") or plain.program("udpmon-engine")
