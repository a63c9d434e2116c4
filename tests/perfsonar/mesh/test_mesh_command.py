import os
import re
import subprocess
import sys

import pytest

from support.meshes import EXAMPLE_LISTS, EXAMPLES, FAST, SLOW, correlator, day, station
from udpmon import cli
from udpmon.model import plan


def texts(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize("path", EXAMPLE_LISTS, ids=lambda path: path.parent.name)
def test_the_examples_are_in_step(generate, path):
    """After a change, run mesh-configs/regenerate."""
    kept = {name: text for name, text in texts(path.parent).items() if name != path.name}
    for name, text in texts(EXAMPLES / "maddash-plugins").items():
        kept[f"maddash/plugins/{name}"] = text
    kept.update(
        (f"prometheus/{name}", text) for name, text in texts(EXAMPLES / "prometheus").items()
    )
    assert texts(generate(path=path).out) == kept


def test_there_are_three_examples():
    assert [path.parent.name for path in EXAMPLE_LISTS] == ["european-evlbi", "on-demand", "pair"]


def test_the_files_do_not_depend_on_the_process(tmp_path):
    for seed, zone in (("1", "UTC"), ("2", "NZST-12")):
        command = [
            sys.executable,
            "-m",
            "udpmon",
            "mesh",
            EXAMPLE_LISTS[1],
            "--out",
            tmp_path / seed,
        ]
        environment = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": seed, "TZ": zone}
        subprocess.run(command, env=environment, check=True, capture_output=True, timeout=60)
    assert texts(tmp_path / "1") == texts(tmp_path / "2") != {}


def test_it_prints_each_hosts_load(generate):
    done = generate(station("A", modes=[SLOW, FAST]), station("B"), correlator(), period="10min")
    slots = sum(plan.build(cell.spec).slot_seconds for cell in done.mesh.cells())
    row = next(line for line in done.stdout.splitlines() if line.startswith("corr "))
    expected = f"corr corr.example.net 3 {slots} s {slots / 6:.0f} % 4.161 Gbit/s"
    assert (done.status, " ".join(row.split()), done.stderr) == (0, expected, "")


@pytest.mark.parametrize(
    ("listed", "settings", "cause"),
    [
        (
            [station("A", reservations=[day(1, id="C-7", capacity="1G")])],
            {},
            rf"line \d+: {SLOW} from A to Corr needs 1.038 Gbit/s .* reservation C-7 has 1 Gbit/s",
        ),
        ([station("A", reservations=[{"capacity": 1038_079_999, "vlan": 5}])], {}, "book more"),
        ([station("A", reservations=[{"mtu": 8067}])], {}, "needs an MTU of 8068"),
        ([station(f"T{n}") for n in range(20)], {"period": "10min"}, r"Corr would need \d+ s of"),
        ([station("A"), station("B")], {"sqlite": True}, "2 senders would each keep their own"),
        ([station("A")], {"esmond": None}, "no archive is set"),
        ([station("A")], {"duration": "1s"}, "could never pass .* 16,000 packets are too few"),
        ([station("A")], {"esmond": "https://a:token@archive.example.net"}, "is published"),
    ],
)
def test_a_mesh_that_cannot_work_is_refused_and_nothing_written(generate, listed, settings, cause):
    done = generate(*listed, correlator(), **settings)
    assert (done.status, done.stdout, done.out.exists()) == (2, "", False)
    assert re.search(cause, done.stderr), done.stderr


def test_a_mode_that_just_fits_is_taken(generate):
    booked = [{"capacity": 1038_080_000, "vlan": 5, "mtu": 8068}]
    assert generate(station("A", reservations=booked), correlator(), duration="2s").status == 0


def test_the_period_that_a_refusal_offers_works(generate):
    listed = [*(station(f"T{n}") for n in range(20)), correlator()]
    period = re.search(r"period to (\w+)", generate(*listed, period="10min").stderr)[1]
    done = generate(*listed, period=period)
    assert (done.status, done.stderr) == (0, "")


def test_too_many_windows_for_a_url(generate):
    times = [{"start": f"{2027 + n}-01-01", "end": f"{2027 + n}-01-01 09:00"} for n in range(101)]
    assert (
        "has 101 reservations and" in generate(station("A", observing=times), correlator()).stderr
    )


@pytest.mark.parametrize(
    ("telescope", "settings", "note"),
    [
        ({"reservations": [day(1, peer="Corr")]}, {}, "no reservation covers A to Other"),
        ({"reservations": [{"start": "2020-01-01", "end": "2020-01-02 00:00"}]}, {}, "is over"),
        ({"observing": [day(1)]}, {"companions": "tcp"}, "no TCP test on 2 of the paths"),
        ({}, {"esmond": None, "sqlite": True}, "no companion tasks"),
        ({}, {"period": "90s"}, "A is so busy"),
    ],
)
def test_notes(generate, telescope, settings, note):
    done = generate(station("A", **telescope), correlator(), correlator("Other"), **settings)
    assert (done.status, note in done.stderr) == (0, True), done.stderr


def test_files_of_an_earlier_list_are_named_and_left(generate):
    generate(station("A"), station("B"), correlator())
    done = generate(station("A"), correlator())
    assert "hosts/b/policy.json is not of this mesh" in done.stderr
    assert (done.out / "hosts/b/policy.json").exists()
    assert "hosts/a/" not in done.stderr


def test_only_files_that_change_are_touched(generate):
    out = generate(station("A"), correlator()).out
    before = {path: path.stat().st_ino for path in out.rglob("*.json")}
    generate(station("A", observing=[day(1)]), correlator())
    assert [path.name for path in before if path.stat().st_ino != before[path]] == ["template.json"]


def test_without_out_it_only_checks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["mesh", str(EXAMPLE_LISTS[2])]) == 0
    assert ("onsala" in capsys.readouterr().out, list(tmp_path.iterdir())) == (True, [])


def test_an_output_folder_that_is_a_file(generate, tmp_path):
    (tmp_path / "out").write_text("mine")
    done = generate(station("A"), correlator())
    assert (done.status, "check --out" in done.stderr, done.out.read_text()) == (2, True, "mine")
