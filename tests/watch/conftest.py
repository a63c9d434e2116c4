import json

import pytest

from support import live
from udpmon import cli
from udpmon.commands import delivery
from udpmon.views import text


@pytest.fixture
def env(tmp_path):
    return live.environment(tmp_path)


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    """The exit status, stdout and stderr of `udpmon watch` for a capture with this content."""
    monkeypatch.setattr(delivery, "catch_signals", lambda: lambda: None)

    def run(content, *options, name="capture"):
        capsys.readouterr()
        (tmp_path / name).write_bytes(content)
        status = cli.main(["watch", "--pcap", str(tmp_path / name), *map(str, options)])
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def watch(command):
    """The result for a capture. These are short, so the limits on loss are wide."""

    def result(content, *options):
        status, out, err = command(
            content, "--json", "--loss-warn=0.02", "--loss-fail=0.05", *options
        )
        assert out, err
        found = live.checked(out)
        print(text.render(json.loads(out)))
        assert status == {"fail": 1, "inconclusive": 3}.get(found["verdict"]["state"], 0)
        return found

    return result


@pytest.fixture
def written(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write
