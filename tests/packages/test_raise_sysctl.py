"""raise-sysctl, on a folder that stands for /proc/sys."""

import subprocess
from pathlib import Path

import pytest

FILES = Path(__file__).parents[2] / "packaging/files"


@pytest.fixture
def core(tmp_path):
    folder = tmp_path / "net/core"
    folder.mkdir(parents=True)
    (folder / "rmem_max").write_text("212992\n")
    (folder / "wmem_max").write_text("536870912\n")
    return folder


def apply(core, text):
    root = core.parents[1]
    (root / "sysctl.conf").write_text(text)
    command = [FILES / "raise-sysctl", root / "sysctl.conf", root]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    return done, {path.name: int(path.read_text()) for path in core.iterdir()}


def test_the_shipped_file_raises_one_value_and_keeps_the_higher(core):
    done, values = apply(core, (FILES / "sysctl.conf").read_text())
    assert (done.returncode, done.stderr) == (0, "")
    assert values == {"rmem_max": 64 << 20, "wmem_max": 512 << 20}


@pytest.mark.parametrize("order", [(300000, 400000), (400000, 300000)])
def test_the_highest_line_wins_in_any_order(core, order):
    _, values = apply(core, "net.core.rmem_max={}\n\t net.core.rmem_max  = {}".format(*order))
    assert values["rmem_max"] == 400000


@pytest.mark.parametrize(
    "line",
    [
        "net.core.wmem_max = 1G",
        "net.core.wmem_max = -1",
        "net.core.wmem_max = 0777777777",  # the kernel would read it as octal, and so lower it
        "net.core.wmem_max = 99999999999999999999",
        "net.core.wmem_max",
        "net.core.absent = 5",
    ],
)
def test_a_bad_line_is_named_and_the_rest_still_apply(core, line):
    done, values = apply(core, f"{line}\nnet.core.rmem_max = 300000\n")
    assert done.returncode == 1
    assert line.split()[0] in done.stderr
    assert values == {"rmem_max": 300000, "wmem_max": 512 << 20}
