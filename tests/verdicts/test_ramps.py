"""A ramp claims only what it has shown. test_cases.py has shorter ramps."""

import csv
import io
import re
import socket
import urllib.parse
import urllib.request
import uuid

import pytest

import lab
from lab import cases
from support import live

pytestmark = [pytest.mark.root, pytest.mark.slow, pytest.mark.paced]

RAMP = ["--measurement", "ramp", "--mode", "VDIF_8000-128-2-2"]


def test_a_deep_bucket_does_not_raise_the_rate_and_the_mode_named_passes(path):
    udpmon = path()
    policer = udpmon.network.plant(lab.Policer(45e6))
    result = udpmon.run(*RAMP)
    cases.finds_the_policers_rate(result, policer.count())
    mode = ["--mode", result["ramp"]["highest-mode"], "--duration", "4s", "--loss-warn", 0.002]
    assert cases.state(udpmon.run(*mode)) == "pass"


def test_outages_do_not_make_a_rate(path):
    udpmon = path()
    outages = udpmon.network.plant(lab.Outage(0.2, after=2, every=5))
    cases.finds_no_rate(udpmon.run(*RAMP), outages.count())


def test_a_long_path_whose_delay_wanders_is_no_bottleneck(path):
    """Only some steps happen to meet a rising delay, so it takes several ramps to meet one."""
    udpmon = path(lab.Delay(0.15, wander=0.008))
    ramp = ["--measurement", "ramp", "--bandwidth", "20M", "--duration", "12s"]
    for _ in range(3):
        result = udpmon.run(*ramp, "--loss-warn", 0.001)
        if cases.state(result) == "fail":
            pytest.fail(live.reasons(result))  # A busy machine is no excuse for this.
        assert cases.state(result) == "pass", live.reasons(result)
        assert result["ramp"]["limit"] == "ceiling"
        assert result["throughput"] == pytest.approx(20e6)


def test_random_loss_makes_no_rate_and_every_view_shows_it(path, tmp_path):
    udpmon, archive = path(), tmp_path / f"{uuid.uuid4()}.sqlite"
    loss = udpmon.network.plant(lab.RandomLoss(0.005))
    result = udpmon.run(*RAMP, "--archive", archive)
    sent = sum(step["packets"]["sent"] for step in result["steps"]["json"])
    truth = pytest.approx(loss.count() / sent, rel=0.05)
    pair = {key: result[key] for key in ("sender", "receiver", "series")}

    def command(*words):
        with udpmon.start(*words, "--archive", archive) as child:
            return child.communicate(timeout=60)[0].decode(), child.returncode

    line, status = command("check", "--metric", "loss", *(f"--{k}={v}" for k, v in pair.items()))
    assert (status, float(re.search(r" loss=([\d.e-]+)", line)[1])) == (2, truth)
    assert truth in ratios_in(command("history")[0])
    assert loss_in(command("history", "--csv")[0]) == truth
    pages = ["runs", f"pair?{urllib.parse.urlencode(pair)}", f"run/{result['id']}"]
    table, *shown = site_pages(udpmon.env, archive, "runs.csv", *pages)
    assert loss_in(table) == truth
    for page in shown:
        assert truth in ratios_in(page)
    cases.finds_no_rate(result, loss.count())


def ratios_in(text):
    return [float(figure) / 100 for figure in re.findall(r"(\d+(?:\.\d+)?)(?:\s|&nbsp;)%", text)]


def loss_in(table):
    (row,) = csv.DictReader(io.StringIO(table))
    return float(row["packets.loss"])


def site_pages(env, archive, *pages):
    with socket.create_server((live.loopback_address(), 0)) as free:
        listen = "{}:{}".format(*free.getsockname())
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with live.process(
        [*live.UDPMON, "site", "--archive", archive, "--listen", listen], env
    ) as site:
        live.read_until(site.stderr, re.escape(listen))
        return [
            opener.open(f"http://{listen}/{page}", timeout=60).read().decode() for page in pages
        ]
