"""What `udpmon mesh` writes for a list with `via: serve`."""

import configparser
import json
import re
import subprocess

import pytest

from support import nsi
from support.meshes import FAST, SLOW, correlator, station, write_list
from udpmon import cli
from udpmon.dispatch import Dispatcher
from udpmon.model import plan
from udpmon.network import stations
from udpmon.safety import policy, secret

LISTED = [
    station("A", host="192.0.2.1:5000", circuit_address="198.51.100.1", modes=[SLOW, FAST]),
    station("B", host="192.0.2.2"),
    correlator(host="192.0.2.3"),
]


@pytest.fixture
def write(tmp_path):
    def write(*options, listed=LISTED, **settings):
        path = write_list(tmp_path, *listed, **{"via": "serve", "esmond": None, **settings})
        words = ["mesh", str(path), "--out", str(tmp_path / "out"), "--central", "192.0.2.9"]
        assert cli.main([*words, *options]) == 0
        return tmp_path / "out"

    return write


def test_a_station_serves_the_central_host_and_its_own_peers(write):
    assert (write() / "hosts/a/serve.conf").read_text().splitlines()[-1] == (
        'OPTIONS="--listen 192.0.2.1 --port 5000 --allow 192.0.2.9,192.0.2.3 --require-secret"'
    )


def test_the_secret_is_private_and_is_kept_when_the_list_changes(write, capsys):
    out = write()
    (key,) = secret.read(str(out / "central/secrets.json")).keys
    write(listed=[*LISTED, station("New", host="192.0.2.4")])
    holders = [path for path in out.rglob("*") if path.is_file() and key in path.read_text()]
    assert {(path.name, path.stat().st_mode & 0o777) for path in holders} == {
        ("secrets.json", 0o600)
    }
    assert len(holders) == 5
    assert "192.0.2.4" in json.loads((out / "central/secrets.json").read_text())["servers"]
    said = capsys.readouterr().out
    assert (said.count("The secret is new"), key in said) == (1, False)


def test_the_policy_allows_tests_diagnoses_and_all_together_and_no_more(write, monkeypatch):
    out = write()
    mesh = stations.load(out / "central/stations.yaml")
    monkeypatch.setenv("UDPMON_POLICY", str(out / "hosts/corr/policy.json"))

    def refusal(paths, **keys):
        demand = plan.build(Dispatcher(mesh.settings).spec(paths, {"mode": FAST, **keys})).demand(1)
        return policy.load().refusal("198.51.100.1", demand)

    assert not refusal(mesh.paths[:1], measurement="diagnose")
    assert not refusal(mesh.paths)
    assert "max-duration" in refusal(mesh.paths[:1], duration="PT1H")
    assert "max-bandwidth" in refusal(mesh.paths[:1], mode="VDIF_8000-16384-32-2")


def test_the_timer_and_the_site_follow_the_list(write):
    from udpmon.site import config

    central = write(period="20min", site="https://vlbi.example.net/udpmon") / "central"
    units = configparser.ConfigParser()
    units.read([central / "udpmon-round.timer", central / "udpmon-round.service"])
    site = config.read(str(central / "site.yaml"))
    assert units["Timer"]["OnUnitActiveSec"] == "1200"
    assert units["Service"]["ExecStart"].endswith(f"/stations.yaml --archive {site.archive}")
    assert (site.prefix, len(stations.load(site.stations).paths)) == ("/udpmon", 2)


def test_every_script_is_whole_and_names_only_files_that_are_there(write):
    scripts = [
        path for path in write().rglob("*") if path.is_file() and path.stat().st_mode & 0o100
    ]
    assert len(scripts) == 7
    for script in scripts:
        subprocess.run(["sh", "-n", script], check=True)
        for line in re.findall(r"(?m)^put (.*) /\S+$", script.read_text()):
            assert all((script.parent / word).exists() for word in line.split() if "." in word)


def test_schedules_that_the_services_cannot_see_are_told(write, tmp_path, capsys):
    (tmp_path / "vex").mkdir()
    write(schedules="vex")
    assert "the installed rounds and site cannot read vex" in capsys.readouterr().err


def test_central_needs_via_serve(tmp_path, capsys):
    assert cli.main(["mesh", str(write_list(tmp_path, *LISTED)), "--central", "192.0.2.9"]) == 2
    assert "'via: serve'" in capsys.readouterr().err


def test_a_policy_lets_an_acceptance_fill_a_booked_circuit(tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path))
    with nsi.Provider().serving() as provider:
        path = nsi.write_two_modes(tmp_path, provider, 4_000_000_000, [8400], via="serve")
        assert cli.main(["mesh", str(path), "--out", str(tmp_path / "out")]) == 0
    for host in ("onsala", "jive"):
        written = json.loads((tmp_path / f"out/hosts/{host}/policy.json").read_text())
        assert written["max-bandwidth"] == "8400M"
