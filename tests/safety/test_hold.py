import errno
import os
import time

import pytest

from udpmon.cli import main
from udpmon.safety import hold

NEW_YEAR_2100 = 4102444800


@pytest.fixture(autouse=True)
def hold_file(tmp_path, monkeypatch):
    monkeypatch.setenv("UDPMON_HOLD", str(tmp_path / "hold" / "hold.json"))
    return tmp_path / "hold" / "hold.json"


def test_a_hold_lasts_until_its_time_or_its_release(capsys):
    assert hold.active() is None
    assert main(["hold", "--until", "2100-01-01T01:00+01:00"]) == 0
    assert "until 2100-01-01T00:00:00Z" in hold.active(NEW_YEAR_2100 - 1)
    assert hold.active(NEW_YEAR_2100) is None
    assert [main(words) for words in (["hold"], ["hold", "--release"], ["hold", "--release"])] == [
        0
    ] * 3
    said = ["until" in line for line in capsys.readouterr().out.splitlines()]
    assert said == [True, True, False, False]


def test_a_duration_counts_from_now():
    before = time.time()
    main(["hold", "--until", "8h"])
    assert hold.active(before + 8 * 3600 - 1)
    assert hold.active(time.time() + 8 * 3600 + 1) is None


@pytest.mark.parametrize(
    "until, message",
    [("2001-01-01T00:00Z", "has passed"), ("2100-01-01T00:00", "no time zone"), ("", "not a time")],
)
def test_a_bad_time_leaves_the_present_hold_alone(until, message, capsys):
    hold.place(NEW_YEAR_2100)
    assert main(["hold", "--until", until]) == 2
    assert message in capsys.readouterr().err
    assert "2100-01-01T00:00:00Z" in hold.active()


@pytest.mark.parametrize(
    "text", ["", "[]", '{"schema": 2, "until": "2001-01-01T00:00Z"}', '{"schema": 1, "until": 5}']
)
def test_a_hold_that_cannot_be_read_is_a_hold(hold_file, text):
    hold_file.parent.mkdir()
    hold_file.write_text(text)
    assert "counts as held" in hold.active()
    hold.release()
    assert hold.active() is None


def test_every_user_can_read_a_hold_whatever_the_umask(hold_file):
    previous = os.umask(0o077)
    try:
        hold.place(NEW_YEAR_2100)
    finally:
        os.umask(previous)
    assert [path.stat().st_mode & 0o777 for path in (hold_file, hold_file.parent)] == [0o644, 0o755]
    assert os.listdir(hold_file.parent) == ["hold.json"]


def test_a_user_who_may_not_write_is_told_how(monkeypatch, capsys):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "replace", refuse)
    assert main(["hold", "--until", "1h"]) == 3
    out, err = capsys.readouterr()
    assert out == "" and "no hold was placed" in err and "sudo" in err
    assert hold.active() is None


def test_a_hold_that_pscheduler_cannot_see_says_so(capsys):
    main(["hold", "--until", "1h"])
    assert "pScheduler, and any 'udpmon serve'" in capsys.readouterr().err


def test_a_folder_that_shuts_other_users_out_is_named(hold_file, monkeypatch):
    monkeypatch.setattr(hold, "SYSTEM_PATH", str(hold_file))
    hold_file.parent.mkdir(mode=0o700)
    assert f"chmod o+x {hold_file.parent}" in hold.caveat()
