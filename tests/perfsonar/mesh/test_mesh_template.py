"""The template, as pSConfig expands it."""

import itertools
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from jsonschema import Draft4Validator

from support import nsi
from support.meshes import ESMOND, EXAMPLE_LISTS, FAST, SLOW, correlator, day, station
from udpmon.model.load import load
from udpmon.model.spec import PSCHEDULER_PORT
from udpmon.perfsonar.archiver_data import read_destination

LOGSTASH = "https://archive.example.net/logstash"
GENERATOR = """
import json, sys
from psconfig.client.psconfig.api_connect import ApiConnect
from psconfig.client.psconfig.parsers.task_generator import TaskGenerator
config = ApiConnect(url=sys.argv[1]).get_config()
assert not (config.validate() or config.validate_refs())
for name in config.task_names():
    tasks = TaskGenerator(psconfig=config, task_name=name)
    assert tasks.start()
    while tasks.next():
        assert not tasks.error, tasks.error
        print(json.dumps(tasks.pscheduler_task().data["test"]))
"""


def by_psconfig(path):
    python = os.environ.get("UDPMON_TEST_PSCONFIG_PYTHON")
    if not python:
        pytest.skip("UDPMON_TEST_PSCONFIG_PYTHON does not name a Python that has pSConfig")
    lines = subprocess.check_output([python, "-c", GENERATOR, path], text=True, timeout=100)
    return [json.loads(line) for line in lines.splitlines()]


def by_jq(path):
    """The little of pSConfig that our templates use."""
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    template, tests = json.loads(path.read_text()), []
    for task in template["tasks"].values():
        program = json.dumps(template["tests"][task["test"]])
        program = re.sub(r'"{% jq (.*?) %}"', lambda m: f"({m[1]})".replace('\\"', '"'), program)
        program = re.sub(r'"{% address(\[\d]) %}"', r".addresses\1.address", program)
        program = re.sub(
            r'"{% pscheduler_\w+(\[\d]) %}"', r'.addresses\1["pscheduler-address"]', program
        )
        pairs = "".join(map(json.dumps, label_pairs(template, template["groups"][task["group"]])))
        lines = subprocess.check_output(["jq", "-c", program], input=pairs, text=True)
        tests += map(json.loads, lines.splitlines())
    return tests


def label_pairs(template, group):
    excludes = group.get("excludes", [])
    left = [
        (one["local-address"], target) for one in excludes for target in one["target-addresses"]
    ]
    for pair in itertools.product(group["a-addresses"], group["b-addresses"]):
        if pair[0] != pair[1] and pair not in left:
            labels = (template["addresses"][end["name"]]["labels"] for end in pair)
            yield {"addresses": [found[group["default-address-label"]] for found in labels]}


@pytest.fixture(params=[by_jq, by_psconfig])
def expand(request):
    return lambda done: request.param(done.out / "template.json")


@pytest.fixture(params=[*EXAMPLE_LISTS, "awkward"], ids=["evlbi", "on-demand", "pair", "awkward"])
def done(request, generate):
    if request.param != "awkward":
        return generate(path=request.param)
    return generate(
        station("A", code="Aa", reservations=[day(1, peer="Corr", id="urn:a&b 'é'", vlan=7)]),
        station("B", "both", modes=[SLOW, "Mark5B-512-8-2", "VDIF_8000-64/5-2-2"], sends_to="Corr"),
        station("Six", host="[2001:db8::1]:8443", observing=[day(3)], modes=[SLOW, FAST]),
        correlator(host="corr.example.net:8443", circuit_address="corr-data.example.net"),
        mesh="Réseau 1/2 + more",
        logstash=LOGSTASH,
        companions="latency trace tcp",
        ip_tos=184,
        loss_warn=0.001,
        period="2h",
    )


def test_it_expands_to_exactly_the_cells(done, expand):
    def essence(spec):
        nodes = (spec.raw["source-node"], spec.raw["dest-node"])
        return repr((replace(spec, raw=None), nodes))

    tests = [test["spec"] for test in expand(done) if test["type"] == "udpmon"]
    found = sorted(essence(load(spec, PSCHEDULER_PORT)) for spec in tests)
    assert found == sorted(essence(cell.spec) for cell in done.mesh.cells())


def test_each_mode_gets_the_circuits_that_can_carry_it(tmp_path, monkeypatch, generate, expand):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path))
    with nsi.Provider().serving() as provider:
        path = nsi.write_two_modes(tmp_path, provider, 4_000_000_000, (1039, 4200, 500))
        done = generate(path=path)
    tests = (test["spec"] for test in expand(done) if test["type"] == "udpmon")
    booked = {spec["mode"]: load(spec, PSCHEDULER_PORT).reservation for spec in tests}
    assert {mode: (one.capacity, len(one.windows)) for mode, one in booked.items()} == {
        SLOW: (1_039_000_000, 2),
        FAST: (4_200_000_000, 1),
    }


def test_companions_run_on_permanent_paths_and_tcp_spares_observations(generate, expand):
    done = generate(
        station("Free"),
        station("Busy", observing=[day(1)]),
        station("Booked", reservations=[day(1)]),
        correlator(),
        companions=["latency", "trace", "tcp"],
    )
    found = {}
    for test in expand(done):
        ends = (test["spec"][end].split(".")[0] for end in ("source", "dest"))
        found.setdefault(test["type"], []).append(">".join(ends))
    assert sorted(found["latencybg"]) == ["busy>corr", "corr>busy", "corr>free", "free>corr"]
    assert (found["trace"], found["throughput"]) == (found["latencybg"], ["free>corr"])


def test_two_sites_that_send_to_each_other_get_each_companion_once(generate, expand):
    tests = expand(generate(station("A", "both"), station("B", "both"), companions="trace"))
    assert [test["type"] for test in tests] == ["udpmon", "udpmon", "trace", "trace"]


def test_the_official_schemas(done, reference_data):
    needed = {"grafana-dashboard-template": "grafana.json.j2"}
    for pattern, schema, more in (
        ("template.json", "psconfig-template-5.0.8", {}),
        ("template.json", "psconfig-template-5.2.4", {}),
        ("maddash/agent-grids.json", "maddash-agent-5.0.8", {}),
        ("maddash/plugins/checks/*", "maddash-check-plugin-5.0.8", {}),
        ("maddash/plugins/visualization/*", "maddash-visualization-plugin-5.0.8", {}),
        ("grafana/agent-displays.json", "grafana-agent-5.2.4", needed),
    ):
        rules = json.loads((reference_data / "schemas" / f"{schema}.json").read_text())
        paths = list(done.out.glob(pattern))
        assert paths or "logstash" not in done.mesh.settings.archives
        for path in paths:
            Draft4Validator(rules).validate({**more, **json.loads(path.read_text())})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"esmond": "vlbi"}),
        ({"logstash": LOGSTASH}, {"esmond": "vlbi", "logstash": "http"}),
        ({"esmond": None, "sqlite": True}, {"sqlite": "vlbi"}),
        ({"esmond": None, "opensearch": "https://os.example.net"}, {"opensearch": "vlbi"}),
        # Written both ways, each run would be there twice.
        (
            {"esmond": None, "opensearch": "https://os.example.net", "logstash": LOGSTASH},
            {"logstash": "http"},
        ),
    ],
)
def test_every_archive_gets_good_runs_by_template_and_failed_ones_by_default(
    generate, settings, expected
):
    done = generate(station("A"), correlator(), **settings)
    template = done.read("template.json")
    archives = {n: template["archives"][n] for n in template["tasks"][f"vlbi_{SLOW}"]["archives"]}
    assert {name: archive["archiver"] for name, archive in archives.items()} == expected
    assert not (done.out / "hosts/corr/default-archives").exists()
    for name, archive in archives.items():
        default = done.read(f"hosts/a/default-archives/udpmon-{name}.json")
        assert ("runs" in archive, default["runs"], "schema" in default) == (False, "failed", False)
        filled = json.dumps(archive["data"]).replace("{% scheduled_by_address %}", "a.example.net")
        assert default["data"] == json.loads(filled)
        if archive["archiver"] == "vlbi":
            assert read_destination(archive["data"]).backend == name


def test_a_bare_server_gets_its_usual_path(generate):
    server = "https://archive.example.net"
    done = generate(station("A"), correlator(), esmond=server, logstash=f"{server}/")
    assert done.mesh.settings.archives == {"esmond": ESMOND, "logstash": LOGSTASH}
