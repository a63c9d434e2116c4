"""What the packages are made from. .ci/packages builds and installs them."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from configparser import ConfigParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from udpmon import __version__
from udpmon.cli import COMMANDS, command_parser
from udpmon.model.spec import PSCHEDULER_PORT, SERVE_PORT

ROOT = Path(__file__).parents[2]
SPEC = (ROOT / "rpm/pscheduler-udpmon.spec").read_text()
PROJECT = (ROOT / "pyproject.toml").read_text()


def output(*command):
    variables = {**os.environ, "PYTHONPATH": str(ROOT / "src"), "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    for script in ("manpages.py", "completion.py"):
        output(sys.executable, ROOT / "packaging" / script, folder)
    return folder


def test_both_changelogs_have_an_entry_for_this_version():
    version = re.escape(re.sub(r"(\d)-?(a|b|rc)", r"\1~\2", __version__))
    assert re.search(rf"^Version: +{version}$", SPEC, re.MULTILINE)
    assert re.search(rf"%changelog\n\* .* - {version}-\d+\n", SPEC)
    assert re.match(rf"\S+ \({version}-\d+\)", (ROOT / "debian/changelog").read_text())


def test_both_sets_have_the_same_packages():
    debian = re.findall(r"^Package: (.*)", (ROOT / "debian/control").read_text(), re.MULTILINE)
    assert debian == re.findall(r"^%package -n (.*)", SPEC, re.MULTILINE)


def test_both_sets_require_every_library_that_pip_would_install():
    listed = re.search(r"^dependencies = \[(.*?)\]", PROJECT, re.MULTILINE | re.DOTALL)[1]
    needs = re.findall(r'"([\w-]+)>=([\d.]+)"', listed.lower())
    assert len(needs) == listed.count(",")
    for name, version in needs:
        assert re.search(rf"^Requires: +python3-{name} >= {version}$", SPEC, re.MULTILINE)
        debians = f" python3-{name.replace('pyyaml', 'yaml')} (>= {version}),"
        assert debians in (ROOT / "debian/control").read_text()


def test_a_wheel_gets_every_kind_of_file_that_the_library_reads():
    library = ROOT / "src/udpmon"
    files = set(library.rglob("*.*")) - {library / "site/site.yaml"}  # It is a sample, for /etc.
    kinds = {each.suffix for each in files if "__pycache__" not in each.parts} - {".py", ""}
    assert kinds <= set(re.findall(r'"\*\*/\*(\.\w+)"', PROJECT))


def test_the_tarball_has_the_sources_and_nothing_built(tmp_path):
    output(ROOT / "packaging/build", "source", tmp_path)
    (tarball,) = tmp_path.iterdir()
    with tarfile.open(tarball) as archive:
        names = [name.partition("/")[2] for name in archive.getnames()]
    assert {
        "engine/control/main.c",
        "packaging/install",
        "pscheduler-tool-udpmon/udpmon/run",
    } <= set(names)
    assert not [name for name in names if re.search(r"\.pyc$|\.o$|udpmon-engine|egg-info", name)]


def test_the_firewall_files_open_the_default_ports():
    wanted = {(SERVE_PORT, "tcp"), (SERVE_PORT, "udp"), (PSCHEDULER_PORT, "udp")}
    service = ElementTree.parse(ROOT / "packaging/files/firewalld.xml")
    assert {
        (int(each.get("port")), each.get("protocol")) for each in service.iter("port")
    } == wanted
    profile = ConfigParser()
    profile.read(ROOT / "packaging/files/ufw.ini")
    groups = (group.split("/") for group in profile["udpmon"]["ports"].split("|"))
    assert {(int(port), kind) for ports, kind in groups for port in ports.split(",")} == wanted


@pytest.mark.parametrize("name", COMMANDS)
def test_a_manual_page_shows_every_option_as_it_is_typed(generated, name):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    page = output("groff", "-man", "-wmac", "-Tutf8", "-P-cbou", generated / f"udpmon-{name}.1")
    shown = set(re.findall(r"--[a-z-]+", page))
    assert set(re.findall(r"--[a-z-]+", command_parser(name).format_usage())) <= shown


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("do", ["doctor"]),
        ("doctor --m", ["--mode"]),
        ("run --dest host --mode VDIF_8000-4", ["VDIF_8000-4096-32-2"]),
        ("run --measurement = r", ["ramp"]),
        ("hold --until ''", []),
        ("mesh --o", ["--out"]),
    ],
)
def test_completion(generated, typed, offered):
    script = (
        f". {generated}/udpmon; COMP_WORDS=(udpmon {typed})"
        '; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _udpmon; echo "${COMPREPLY[@]}"'
    )
    assert output("bash", "-c", script).split() == offered
