"""What the dashboard files ask for, and where their cells lead."""

import re
import time
from urllib.parse import parse_qs

import pytest
import yaml

from support.esmond import BASE, TOKEN, Esmond
from support.meshes import SLOW, correlator, station
from support.results import make_result
from support.webserver import serving
from udpmon import cli
from udpmon.archive import open_archive
from udpmon.archive.config import Access

LOGSTASH = "https://archive.example.net/logstash"
SERIES = f"{SLOW}+tos=184"
PAIR = (station("Tel", circuit_address="192.0.2.1"), correlator(circuit_address="198.51.100.1"))


def cells(done):
    """Each grid's command and link for the one pair, with MaDDash's variables filled in."""
    config = yaml.safe_load((done.out / "maddash/maddash.yaml").read_bytes())
    addresses = {member["id"]: member["map"]["default"] for member in config["groupMembers"]}
    found = {}
    for grid in config["grids"]:
        params = config["checks"][grid["checks"][0]]["params"]
        values = {"%maUrl": params["maUrl"]["default"]}
        for name, group in (("row", "rows"), ("col", "columns")):
            (member,) = config["groups"][grid[group]]
            values[f"%{name}.map.data"] = addresses[member]["data"]
        texts = (params["command"], params["graphUrl"])
        found[grid["name"]] = [
            re.sub("|".join(values), lambda m, v=values: v[m[0]], t) for t in texts
        ]
    assert [one["name"] for one in config["dashboards"][0]["grids"]] == list(found)
    return found


def test_maddashs_commands_find_the_circuits_run_in_esmond(generate):
    with serving(Esmond()) as root:
        done = generate(*PAIR, esmond=root + BASE, ip_tos=184, companions="none")
        with open_archive(root + BASE, access=Access(token=TOKEN)) as archive:
            ends = {"sender": "192.0.2.1", "receiver": "198.51.100.1", "series": SERIES}
            archive.store(make_result("fail", lost=800, start=time.time() - 60, **ends))
        statuses = {
            name.split(" - ")[-1]: cli.main(command.split()[1:])
            for name, (command, _) in cells(done).items()
        }
    assert statuses == {
        "Current verdict": 2,
        "Loss": 2,
        "Wire rate": 1,
        "Reordering": 0,
        "Jitter": 3,
    }


@pytest.mark.parametrize(
    ("settings", "page", "query"),
    [
        (
            {"site": "https://vlbi.example.net/udpmon/"},
            "https://vlbi.example.net/udpmon/pair",
            {"sender": "192.0.2.1", "receiver": "198.51.100.1", "series": SERIES},
        ),
        (
            {"esmond": None, "logstash": LOGSTASH},
            "/grafana/d/udpmon-pair-vlbi",
            {"var-sender": "192.0.2.1", "var-receiver": "198.51.100.1", "var-series": SERIES},
        ),
        ({}, "/perfsonar-graphs/", {"source": "192.0.2.1", "dest": "198.51.100.1"}),
    ],
)
def test_a_cell_links_to_the_pairs_history(generate, settings, page, query):
    done = generate(*PAIR, ip_tos=184, **settings)
    url, asked = cells(done)[f"VLBI - {SLOW} tos=184 - Current verdict"][1].split("?")
    assert url == page
    assert {key: parse_qs(asked)[key][0] for key in query} == query
    entry = done.read("maddash/agent-grids.json")["grids"]["vlbi_verdict"]["visualization"]
    plugin = done.read(f"maddash/plugins/visualization/{entry['type']}.json")
    assert (entry["base-url"], set(plugin["http-get-opts"])) == (page, set(parse_qs(asked)))


def test_every_task_has_a_grid_with_and_without_the_agent(generate):
    done = generate(*PAIR, companions="latency trace tcp", period="20min")
    entries = done.read("maddash/agent-grids.json")["grids"].values()
    selected = [name for entry in entries for name in entry["selector"]["task-name"]]
    assert set(selected) == set(done.read("template.json")["tasks"])
    assert len(selected) == len(cells(done)) == 5 + 5
    ages = {entry["check"]["params"].get("max-age") for entry in entries}
    assert ages == {"PT3600S", None}


def test_grafanas_cells_lead_to_its_pair_dashboard(generate):
    done = generate(*PAIR, logstash=LOGSTASH, ip_tos=184, mesh="A very long name " * 3)
    pair = done.read("grafana/pair.json")
    options = done.read("grafana/grid.json")["panels"][0]["options"]
    page, query = options["url"].split("?")
    assert (page, parse_qs(query)) == (f"/grafana/d/{pair['uid']}", {"var-series": [SERIES]})
    assert len(pair["uid"]) <= 40
    choices = {one["name"]: one["query"] for one in pair["templating"]["list"]}
    assert choices[options["urlVar1"]] == options["staticRows"] == "192.0.2.1"
    assert choices[options["urlVar2"]] == options["staticColumns"] == "198.51.100.1"


# The names that a toolkit and pSConfig's Grafana agent give their OpenSearch data sources.
TOOLKIT = ["Exporter Metrics Local", "perfSONAR Local"]
AGENTS = [f"pSConfig pScheduler - https://{host}.example.net/opensearch" for host in ("a", "b")]


@pytest.mark.parametrize(
    ("settings", "named", "present", "expected"),
    [
        ({"logstash": "https://b.example.net/logstash"}, None, TOOLKIT, TOOLKIT[1]),
        ({"logstash": "https://b.example.net:8443/logstash"}, None, TOOLKIT + AGENTS, AGENTS[1]),
        ({"opensearch": "https://b.example.net/opensearch"}, None, TOOLKIT + AGENTS, AGENTS[1]),
        ({"opensearch": "https://b.example.net/opensearch"}, None, AGENTS[:1], None),
        ({"logstash": LOGSTASH}, "VLBI (a+b)", [*TOOLKIT, "VLBI (a+b)"], "VLBI (a+b)"),
        ({"logstash": LOGSTASH}, "Mistyped", TOOLKIT, None),
    ],
)
def test_both_grafana_dashboards_read_the_meshs_archive(
    generate, settings, named, present, expected
):
    done = generate(*PAIR, options=["--grafana-datasource", named] if named else [], **settings)
    for name in ("grid", "pair"):
        variable = done.read(f"grafana/{name}.json")["templating"]["list"][0]
        admitted = [one for one in present if re.search(variable["regex"][1:-1], one)]
        current = [one for one in admitted if one == variable["current"]["text"]]
        assert next(iter(current or admitted), None) == expected
        assert variable["hide"] == 2  # A cell's link could not carry another choice.


def test_a_data_source_is_refused_where_there_are_no_dashboards(generate):
    done = generate(*PAIR, options=["--grafana-datasource", "VLBI"])
    assert (done.status, "no other has Grafana dashboards" in done.stderr) == (2, True)


def test_the_grafana_agents_panels_cannot_see_age_and_so_are_never_green(generate):
    done = generate(*PAIR, logstash=LOGSTASH, companions="latency trace tcp")
    displays = done.read("grafana/agent-displays.json")["displays"]
    assert set(displays) == set(done.read("template.json")["tasks"])
    assert "green" not in {step["color"] for one in displays.values() for step in one["thresholds"]}


def test_maddash_yaml_keeps_names_and_the_style_that_its_parser_needs(generate):
    names = ["O'Higgins: #1", "No", "Metsähovi", "007"]
    listed = [station(name, host=f"h{n}.example.net") for n, name in enumerate(names)]
    text = (generate(*listed, correlator()).out / "maddash/maddash.yaml").read_text("utf-8")
    assert [member["label"] for member in yaml.safe_load(text)["groupMembers"]] == [*names, "Corr"]
    assert not re.search(r"(?m)^-|^ *- \w+:|\\", text)
