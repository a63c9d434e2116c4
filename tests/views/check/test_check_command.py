import os
import socket
import subprocess
import sys
import time

import pytest

from support.results import MODE, RECEIVER, SENDER, failed_result, idle_result, make_result
from udpmon import cli
from udpmon.archive import open_archive

CELL = ["--sender", SENDER, "--receiver", RECEIVER, "--series", MODE]


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "runs.sqlite")


@pytest.fixture
def store(location):
    def store(make, *args, age_s=60, series=MODE, **more):
        with open_archive(location) as archive:
            archive.store(make(*args, start=time.time() - age_s, series=series, **more))

    return store


@pytest.fixture
def check(location, capsys):
    def check(*more):
        status = cli.main(["check", "--archive", location, *CELL, *more])
        (line,) = capsys.readouterr().out.splitlines()
        return status, line

    return check


def test_the_line_is_as_maddash_reads_it(store, check):
    store(make_result, "warn", lost=80, reason="The path lost 80 packets.")
    status, line = check()
    text, figures = line.split(" | ")
    assert (status, text) == (1, "UDPMON WARNING - warn: The path lost 80 packets.")
    assert figures.startswith("sent=160000;; lost=80;; loss=0.0005;; wire_rate=1037049216;; ")


def test_a_small_figure_has_no_exponent(store, check):
    store(make_result, sent=10**10, lost=1)
    assert " loss=0.0000000001;;" in check()[1]


def test_a_later_failure_ends_a_green(store, check):
    store(make_result, age_s=600)
    assert check()[0] == 0
    store(failed_result)
    assert check() == (
        3,
        "UDPMON UNKNOWN - not measured: The receiver gave no result. | age_s=60;;",
    )


def test_an_old_pass_is_unknown_with_its_age(store, check):
    store(make_result, age_s=4 * 3600)
    status, line = check()
    assert (status, line.split(" - ")[1][:32]) == (3, "stale: the latest run is 4 h old")
    assert check("--max-age", "PT5H")[0] == check("--max-age", "18000")[0] == 0


def test_each_grid_shows_its_own_series_and_direction(store, check):
    fast = "VDIF_8000-4096-32-2"
    store(make_result, age_s=300)
    store(make_result, "fail", lost=32000, series=fast, mode=fast, age_s=200)
    store(make_result, "fail", lost=8000, series="latency:x", measurement="latency", mode=None)
    store(make_result, "fail", sender=RECEIVER, receiver=SENDER)
    assert check("--metric", "loss")[0] == 0
    assert check("--metric", "loss", "--series", fast.lower(), "--sender", SENDER.upper())[0] == 2
    status, line = check("--series", "VDIF_8000-2048-16-2")
    assert (status, "no data" in line) == (3, True)


def test_idle(store, check):
    store(idle_result)
    assert check()[0] == 4
    status, line = check("--idle-unknown")
    assert (status, line[:22]) == (3, "UDPMON UNKNOWN - idle:")


def test_a_reason_stays_one_short_line_of_text(store, check):
    reason = "5 \u00b5s | a=1;;\n<img src=x> \uff1cb\uff1e Mets\u00e4hovi " + "x" * 5000
    store(make_result, "fail", reason=reason)
    line = check()[1]
    assert "5 us / a=1;; (img src=x) (b) Metsahovi" in line
    assert (line.count("|"), line.isascii(), len(line) < 2000) == (1, True, True)


def test_a_missing_or_damaged_archive(check, location):
    assert check()[1].startswith("UDPMON UNKNOWN - archive error: ")
    with open(location, "w") as file:
        file.write("not a database" * 100)
    status, line = check()
    assert (status, "archive error" in line) == (3, True)


@pytest.mark.parametrize("path", ["/esmond/perfsonar/archive/", ""])
@pytest.mark.parametrize("listens", [False, True])
def test_a_server_that_is_down_or_silent(check, path, listens):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        url = f"http://127.0.0.1:{server.getsockname()[1]}{path}"
        status, line = check("--archive", url, "--timeout", "500ms")
    assert (status, "archive error" in line) == (3, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--metric", "colour"], "invalid choice"),
        (["--max-age", "soon"], "not a duration"),
        (["--sender", "a b"], "not a host name"),
        (["--warning", "1"], "add --metric"),
        (["--metric", "loss", "--warning", "nan"], "not a plain number"),
        (["--metric", "loss", "--critical", "5"], "shares below 1"),
        (["--metric", "jitter", "--warning", "9", "--critical", "1"], "must not be above"),
        (["--nonsense"], "unrecognized"),
    ],
)
def test_bad_usage_is_unknown_and_says_why_on_stdout(check, words, cause):
    status, line = check(*words)
    assert (status, "bad usage" in line, cause in line) == (3, True, True)


def test_a_fault_of_our_own_is_unknown(check, monkeypatch):
    monkeypatch.setattr("udpmon.commands.check.open_archive", lambda *_, **__: 1 / 0)
    assert check() == (3, "UDPMON UNKNOWN - check failed: ZeroDivisionError: division by zero")


def test_as_a_process_with_no_locale_or_home(store, location):
    store(idle_result)
    command = [sys.executable, "-m", "udpmon", "check", "--archive", location, *CELL]
    environment = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout[:19], done.stderr) == (4, "UDPMON IDLE - idle:", "")
