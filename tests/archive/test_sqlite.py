"""The SQLite file: whose it is, who may read it, and several processes at once."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support.archives import archiver_process, pscheduler_record, request_line
from support.results import START, make_result
from udpmon.archive import ArchiveError, ArchiveUnavailable, open_archive


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def test_reading_creates_nothing(tmp_path):
    path = tmp_path / "new" / "runs.sqlite"
    with pytest.raises(ArchiveError, match="there is no archive"):
        open_archive(str(path)).series()
    assert open_archive(str(path), missing_ok=True).grid() == []
    assert not path.parent.exists()


@pytest.mark.parametrize("name", [":memory:", "a?mode=ro#b", "100% å", "file:x"])
def test_a_path_is_only_a_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    open_archive(name).store(make_result())
    assert execute(tmp_path / name, "SELECT count(*) FROM runs") == [(1,)]


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "upgrade udpmon"), ("PRAGMA application_id = 0", "another")],
)
def test_an_unknown_database_is_left_alone(tmp_path, statement, message):
    path = tmp_path / "runs.sqlite"
    archive = open_archive(str(path))
    archive.prepare()
    execute(path, statement)
    before = path.read_bytes()
    for use in (lambda: archive.store(make_result()), archive.series):
        with pytest.raises(ArchiveError, match=message):
            use()
    assert path.read_bytes() == before


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda p: p.write_text("{}" * 500)])
def test_what_is_no_database_is_final(tmp_path, make):
    make(tmp_path / "it")
    with pytest.raises(ArchiveError, match=r"not a") as caught:
        open_archive(str(tmp_path / "it")).store(make_result())
    assert not caught.value.retryable


def test_a_lock_is_worth_a_retry(tmp_path):
    archive = open_archive(str(tmp_path / "runs.sqlite"), timeout_s=0.05)
    with closing(sqlite3.connect(archive.location)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(ArchiveUnavailable, match="locked"):
            archive.store(make_result())
    assert archive.store(make_result())


def test_a_slow_reader_does_not_hold_up_a_writer(tmp_path):
    archive = open_archive(str(tmp_path / "runs.sqlite"), timeout_s=0.05)
    for number in range(3):
        archive.store(make_result(start=START + number))
    reading = archive.history()
    next(reading), next(reading)
    assert archive.store(make_result(start=START + 9))
    assert len(list(reading)) == 1


def test_processes_create_and_fill_one_file_at_once(tmp_path):
    results = [make_result(start=START - number) for number in range(20)]
    lines = [request_line({}, pscheduler_record(result)) for result in results]
    with ExitStack() as stack:
        processes = [stack.enter_context(archiver_process()) for _ in range(4)]
        for line in lines:
            for process in processes:
                process.stdin.write(line)
        for process in processes:
            assert process.communicate()[0] == b'\x1e{"succeeded": true}\n' * len(lines)
    assert list(open_archive(str(tmp_path / "node.sqlite")).history()) == results


@pytest.mark.root
def test_a_user_who_may_only_read():
    as_nobody = """
import os, sys
from udpmon.archive import open_archive
archive = open_archive(sys.argv[1])
os.setuid(65534)
print(len(archive.grid()))
"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "runs.sqlite")
        open_archive(str(path)).store(make_result())
        path.parent.chmod(0o755), path.chmod(0o644)
        environment = {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-c", as_nobody, path]
        assert subprocess.check_output(command, env=environment) == b"1\n"
