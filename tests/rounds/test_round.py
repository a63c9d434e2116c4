"""`udpmon round` against real servers on loopback."""

import contextlib
import itertools
import signal
import socket
import sqlite3
import time

import pytest

from support import live
from support.rounds import Mesh
from udpmon.archive.runs import start_unix
from udpmon.base.times import iso_time

pytestmark = pytest.mark.slow


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def make(stack, tmp_path):
    def make(*names, **options):
        return Mesh(stack, tmp_path, {name: live.loopback_address() for name in names}, **options)

    return make


def arrived(run):
    return run.get("packets", {}).get("received")


def test_each_path_is_tested_once_and_only_strangers_overlap(make):
    mesh = make("Ta", "Tb", "Ca", "Cb", duration="2s")
    mesh.serve()
    done, runs = mesh.round(), mesh.runs()
    assert sorted(run["ends"] for run in runs) == list(
        itertools.product(("Ta", "Tb"), ("Ca", "Cb"))
    )
    assert [arrived(run) for run in runs] == [2000] * 4
    pairs = list(itertools.combinations(runs, 2))
    overlapping = [(a, b) for a, b in pairs if start_unix(b) - start_unix(a) < 2]
    assert overlapping
    assert all({*a["ends"]}.isdisjoint(b["ends"]) for a, b in overlapping)
    assert done.stdout.splitlines()[-1].startswith("4 tests in ")


def test_stations_that_cannot_take_part_are_recorded_and_hold_up_nobody(make, stack):
    now = time.time()
    columns = {
        "observing start": {"Observes": iso_time(now - 600)},
        "observing end": {"Observes": iso_time(now + 600)},
        "reservation start": {"Unbooked": iso_time(now + 3600)},
        "reservation end": {"Unbooked": iso_time(now + 7200)},
    }
    mesh = make("Dead", "Hung", "Held", "Observes", "Unbooked", "Fine", "Corr", columns=columns)
    mesh.serve("Held", "Fine", "Corr")
    mesh.command("hold", "--until", "1h", env=mesh.station_env("Held"))
    stack.enter_context(socket.create_server((mesh.hosts["Hung"], 14233)))
    # On loopback this host could send for a dead telescope, so the dead one is a correlator.
    mesh.list.write_text(mesh.list.read_text().replace("Dead,telescope", "Dead,correlator"))
    done, runs = mesh.round(), {run["ends"]: run for run in mesh.runs()}
    assert (done.returncode, len(runs), arrived(runs["Fine", "Corr"])) == (3, 10, 1000)
    assert "Cannot connect" in runs["Fine", "Dead"]["error"]
    assert "did not answer" in runs["Hung", "Corr"]["error"]
    for name in ("Held", "Observes", "Unbooked"):
        run = runs[name, "Corr"]
        assert (run["verdict"]["state"], arrived(run) or 0) == ("idle", 0)


@pytest.mark.parametrize(("busy_s", "expected"), [(7, 1000), (60, None)])
def test_a_busy_station_gets_one_more_try(make, stack, busy_s, expected):
    mesh = make("Tele", "Corr")
    mesh.serve()
    ends = ["--source", mesh.hosts["Tele"], "--dest", mesh.hosts["Corr"]]
    other = mesh.start("run", *ends, "--bandwidth", "1M", "--duration", f"{busy_s}s")
    live.read_until(other.stderr, r"\d s  sent")
    mesh.round()
    (run,) = mesh.runs()
    assert arrived(run) == expected
    assert expected or "is busy with another measurement" in run["error"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_round_keeps_its_finished_runs_and_leaves_no_traffic(make, how):
    now = time.time()
    columns = {
        "observing start": {"Ta": iso_time(now)},
        "observing end": {"Ta": iso_time(now + 600)},
    }
    mesh = make("Ta", "Tb", "Corr", duration="60s", columns=columns)
    servers = mesh.serve("Tb", "Corr").values()
    first = mesh.start(*mesh.round_words())
    live.read_until(first.stdout, "Ta to Corr .* idle")
    live.wait_for(lambda: all(live.engines_of(server.pid) for server in servers))
    engines = [engine for server in servers for engine in live.engines_of(server.pid)]

    second = mesh.round()
    assert (second.returncode, "another round" in second.stderr, second.stdout) == (3, True, "")

    first.send_signal(how)
    live.wait_for(lambda: all(map(live.is_gone, engines)), 20)
    first.wait(20)
    assert [run["ends"] for run in mesh.runs()] == [("Ta", "Corr")]


def test_a_run_that_waits_for_the_archive_outlives_a_kill(make):
    mesh = make("Tele", "Corr")
    servers = mesh.serve()
    first = mesh.start(*mesh.round_words())
    live.read_until(servers["Corr"].stderr, "begins")
    with contextlib.closing(sqlite3.connect(mesh.archive, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        live.wait_for(lambda: list(mesh.folder.glob("state/**/*.json")))
        first.kill()
        first.wait()
    assert mesh.runs() == []
    mesh.round()
    assert [arrived(run) for run in mesh.runs()] == [1000, 1000]
    assert not list(mesh.folder.glob("state/**/*.json"))


def test_without_the_secret_nothing_is_measured(make):
    mesh = make("Tele", "Corr")
    mesh.serve()
    del mesh.env["UDPMON_SECRETS"]
    done = mesh.round()
    assert (done.returncode, "has its secret" in done.stdout) == (3, True)
    assert [arrived(run) for run in mesh.runs()] == [None]


def test_an_archive_that_cannot_be_used_is_found_before_anything_is_sent(make):
    mesh = make("Tele", "Corr")
    mesh.archive.write_text("Not a database. " * 100)
    done = mesh.round()
    assert (done.returncode, done.stdout, "is not an archive" in done.stderr) == (3, "", True)
