"""The metrics, and the alert rules, as Prometheus's own promtool reads them."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.meshes import SLOW
from support.site import write_config
from udpmon.alerts.prometheus import RULES

ONSALA = f'mesh="VLBI",sender="Onsala",receiver="JIVE",series="{SLOW}"'
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def samples(text):
    lines = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, _, value in lines}


def states(found, labels):
    prefix = f"udpmon_path_state{{{labels},state="
    return [name[len(prefix) + 1 : -2] for name in found if name.startswith(prefix) and found[name]]


def scrape(folder):
    from udpmon.site import app, config, state

    site = state.Site(config.read(str(write_config(folder))))
    reply = app.create_app(site).test_client().get("/metrics")
    assert (reply.status_code, reply.content_type[:25]) == (200, "text/plain; version=0.0.4")
    return reply.get_data(as_text=True)


def test_a_path_has_its_state_age_loss_and_rate(mesh):
    mesh.store("onsala", "warn", sent=160_000, lost=80, seconds=10, age_s=600)
    found = samples(mesh.metrics())
    assert states(found, ONSALA) == ["warn"]
    assert states(found, ONSALA.replace("Onsala", "Metsähovi")) == ["no_data"]
    assert found[f"udpmon_path_loss_ratio{{{ONSALA}}}"] == 0.0005
    assert found[f"udpmon_path_wire_rate_bytes_per_second{{{ONSALA}}}"] == 159_920 * 8106 / 10
    assert 600 <= found[f"udpmon_path_last_run_age_seconds{{{ONSALA}}}"] < 660
    assert 600 <= time.time() - found[f"udpmon_path_last_run_timestamp_seconds{{{ONSALA}}}"] < 660
    assert found['udpmon_max_age_seconds{mesh="VLBI"}'] == 3 * 3600


@pytest.mark.parametrize(
    ("history", "age_s", "state", "failing"),
    [
        (["fail", "idle"], 60, "fail", 1),
        (["fail", "inconclusive"], 60, "inconclusive", 1),
        (["fail"], 86400, "stale", 1),
        (["pass"], 86400, "stale", 0),
        (["fail", "pass", "idle"], 60, "idle", 0),
    ],
)
def test_a_failure_lasts_until_a_pass_and_old_figures_go(mesh, history, age_s, state, failing):
    mesh.store("onsala", *history, age_s=age_s)
    found = samples(mesh.metrics())
    assert (states(found, ONSALA), found[f"udpmon_path_failing{{{ONSALA}}}"]) == ([state], failing)
    assert not [name for name in found if "loss" in name or "rate" in name]


def test_a_station_is_dark_only_while_it_is_silent(mesh):
    mesh.watched("onsala", "fail", "station-dark")
    mesh.watched("mets", "fail", "station-was-dark")
    dark = re.findall(r'udpmon_watch_dark{.*sender="(\w+)".*} (\d)', mesh.metrics())
    assert dict(dark) == {"Onsala": "1", "Metsähovi": "0"}


@pytest.mark.parametrize(("gap_s", "dark"), [(600, "1"), (86400, "0")])
def test_a_gap_between_scans_does_not_clear_a_dark_station(mesh, gap_s, dark):
    mesh.watched("onsala", "fail", "station-dark", age_s=60 + gap_s)
    mesh.watched("onsala", "idle", "not-scheduled")
    assert re.findall(r"udpmon_watch_dark{.*} (\d)", mesh.metrics()) == [dark]


def test_each_of_the_stations_behind_one_address_is_there(mesh):
    mesh.watched("onsala", "pass", "clean")
    mesh.watched("onsala", "fail", "station-dark", series="watch:streams+station=Ow")
    assert re.findall(r"udpmon_watch_dark{.*} (\d)", mesh.metrics()) == ["0", "1"]


def test_a_pass_that_is_dated_ahead_hides_no_failure(mesh):
    mesh.store("onsala", "pass", age_s=-86400)
    mesh.store("onsala", "fail")
    assert samples(mesh.metrics())[f"udpmon_path_failing{{{ONSALA}}}"] == 1


def test_the_site_gives_the_same_text(mesh):
    mesh.store("onsala", "fail", "idle")
    mesh.watched("onsala", "pass", "clean")
    texts = {
        re.sub(r"(_run_age_seconds{.*}) .*", r"\1", t)
        for t in (mesh.metrics(), scrape(mesh.folder))
    }
    assert len(texts) == 1


def test_an_unreadable_archive_is_a_metric_and_no_path_is_green(mesh):
    mesh.archive.write_text("Not a database. " * 100)
    for text in (mesh.metrics(), scrape(mesh.folder)):
        assert (samples(text)['udpmon_archive_up{mesh="VLBI"}'], "udpmon_path" in text) == (
            0,
            False,
        )


@needs_promtool
@pytest.mark.parametrize("listed", [True, False])
def test_promtool_passes_the_metrics(mesh, listed):
    mesh.store("onsala", "pass")
    mesh.store("mets", "fail", series='odd"\\series')
    mesh.watched("onsala", "fail", "station-dark")
    if not listed:
        mesh.list.unlink()
    text = scrape(mesh.folder)
    done = subprocess.run(
        ["promtool", "check", "metrics"], input=text.encode(), capture_output=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
    assert set(re.findall(r"udpmon_\w+", RULES.read_text())) <= set(re.findall(r"udpmon_\w+", text))


@needs_promtool
def test_promtool_passes_the_rules_and_their_tests():
    for words in (
        ["check", "rules", RULES],
        ["test", "rules", Path(__file__).with_name("rules.yml")],
    ):
        done = subprocess.run(["promtool", *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
