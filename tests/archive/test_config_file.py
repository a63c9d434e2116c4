"""archives.json as people type it."""

import pytest

from udpmon.archive.config import load_config


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(content):
        (tmp_path / "archives.json").write_text(content)
        monkeypatch.setenv("UDPMON_ARCHIVE_CONFIG", str(tmp_path / "archives.json"))
        return load_config()

    return load


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ('{"archives": [], "archives": [{"url": "http://a", "token": "s3cret"}]}', "archives"),
        ('{"archives": [{"url": "http://a", "token": "old", "token": "s3cret"}]}', "token"),
    ],
    ids=["top", "nested"],
)
def test_a_repeated_key_warns_once_and_the_last_counts(load, capsys, content, key):
    assert load(content).access("http://a").token == "s3cret"
    load(content)
    (warning,) = capsys.readouterr().err.splitlines()
    assert f"the key {key!r} is given twice" in warning
    assert "s3cret" not in warning


def test_comments_may_repeat(load, capsys):
    assert load('{"#": "one", "#": "two"}').archives == {}
    assert capsys.readouterr().err == ""
