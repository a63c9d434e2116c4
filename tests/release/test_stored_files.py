"""What release 07008f4 stored or read opens whole, and its archives take new runs."""

import json
import os
import shutil
import uuid

import pytest
import requests

from support import live
from support.esmond import BASE, TOKEN, Esmond
from support.release import GOLDEN, STORED, differences, stored
from support.results import hops
from support.webserver import serving
from udpmon import cli


def golden_result(name):
    return json.loads((GOLDEN / f"{name}.json").read_text())["result"]


ARCHIVED = [
    golden_result(name)
    for name in (
        *("mode", "stream-lossy", "latency", "sweep", "ramp-through-shaper"),
        *("stations-one-missing", "dead-path", "idle", "no-server"),
    )
]


def by_id(results):
    return {result["id"]: result for result in results}


def history(version, location):
    listed = version.command("history", "--archive", location, "--json", "--limit", 100)
    return by_id(json.loads(listed))


def result_files(folder, results):
    for result in results:
        (folder / result["id"]).write_text(json.dumps(result))
    return [folder / result["id"] for result in results]


@pytest.fixture
def sqlite(tmp_path):
    return shutil.copy(STORED / "runs.sqlite", tmp_path)


@pytest.fixture
def esmond(today, tmp_path):
    """A stand-in for esmond that has had the release's writes, with the release's credentials."""
    double, keys = Esmond(), {}
    for write in stored("esmond-writes.json"):
        target = write["target"]
        for then, now in keys.items():
            target = target.replace(then, now)
        body = json.dumps(write["body"])
        status, reply = double(write["method"], target, {"Authorization": f"Token {TOKEN}"}, body)
        assert status == 201
        if "key" in write:
            keys[write["key"]] = reply["metadata-key"]
    with serving(double) as url:
        config = (STORED / "archives.json").read_text().replace("https://archive.example.net", url)
        (tmp_path / "archives.json").write_text(config)
        today.env["UDPMON_ARCHIVE_CONFIG"] = str(tmp_path / "archives.json")
        yield url + BASE


@pytest.fixture
def opensearch():
    """A data stream with the release's template and documents."""
    root = os.environ.get("UDPMON_TEST_OPENSEARCH", "").rstrip("/")
    if not root:
        pytest.skip("UDPMON_TEST_OPENSEARCH does not name a real server")
    stream = f"pscheduler_udpmon_test_{uuid.uuid4().hex}"
    old = json.loads((STORED / "opensearch.json").read_text().replace("pscheduler_udpmon", stream))
    writes = {f"_index_template/{stream}": old["template"]}
    for document in old["documents"]:
        writes[f"{stream}/_create/run-{document['result']['id']}?refresh=true"] = document
    try:
        for target, body in writes.items():
            requests.put(f"{root}/{target}", json=body, timeout=60).raise_for_status()
        yield f"{root}/{stream}"
    finally:
        for what in ("_data_stream", "_index_template"):
            requests.delete(f"{root}/{what}/{stream}", timeout=60)


@pytest.mark.parametrize("kind", ["sqlite", "esmond", "opensearch"])
def test_an_archive_gives_its_runs_whole_and_takes_more(request, today, tmp_path, kind):
    location = request.getfixturevalue(kind)
    assert history(today, location) == by_id(ARCHIVED)
    further = {**golden_result("stream-clean"), "route": {"forward": hops(None, "192.0.2.9")}}
    today.command("archive", "--to", location, *result_files(tmp_path, [ARCHIVED[0], further]))
    assert history(today, location) == by_id([*ARCHIVED, further])


def test_every_result_file_can_be_archived_and_shown(today, tmp_path, capsys):
    results = [golden_result(path.stem) for path in GOLDEN.glob("*.json")]
    archive = tmp_path / "new.sqlite"
    today.command("archive", "--to", archive, *result_files(tmp_path, results))
    assert history(today, archive) == by_id(results)
    for result in results:
        assert cli.main(["history", "--archive", str(archive), "--id", result["id"]]) == 0
        shown = " ".join(capsys.readouterr().out.split())
        assert result["verdict"]["reasons"][0][:30] in shown


@pytest.mark.parametrize("kind", ["yaml", "csv"])
def test_a_station_list_gives_the_same_mesh(today, tmp_path, kind):
    today.command("mesh", STORED / f"stations.{kind}", "--out", tmp_path / "mesh")
    template = json.loads((tmp_path / "mesh" / "template.json").read_text())
    assert dict(differences(stored(f"template-from-{kind}.json"), template)) == {}


def test_a_hold_still_holds(today):
    shutil.copy(STORED / "hold.json", today.env["UDPMON_HOLD"])
    result = json.loads(today.command("run", "--dest", live.loopback_address(), "--json"))
    assert result["verdict"]["state"] == "idle"
    assert "2099-01-01" in live.reasons(result)


@pytest.mark.parametrize(
    ("dest", "asked", "allowed"),
    [
        ("127.0.1.1", {"bandwidth": 200_000_000, "parallel": 8, "duration": "PT10M"}, True),
        ("127.0.1.1", {"bandwidth": 2_000_000_000}, False),
        ("127.0.1.1", {"duration": "PT11M"}, False),
        ("127.0.1.1", {"parallel": 9}, False),
        ("127.0.1.1", {"data-port": 20001}, False),
        ("127.0.2.1", {}, True),
        ("127.0.2.1", {"bandwidth": 60_000_000}, False),
    ],
)
def test_a_policy_allows_what_it_allowed(today, tmp_path, dest, asked, allowed):
    policy = (STORED / "policy.json").read_text().replace("192.0.2.0/24", "127.0.1.0/24")
    (tmp_path / "policy.json").write_text(policy)
    today.env["UDPMON_POLICY"] = str(tmp_path / "policy.json")
    spec = {"dest": dest, "single-ended": True, **asked}
    answer = today.method("tool", "can-run", {"type": "udpmon", "spec": spec})
    assert answer["can-run"] is allowed
    assert allowed or "site policy" in answer["reasons"][0]
