"""Every option, key, column and route of release 07008f4 is still there."""

import csv
import io
import json
import shutil

import jsonschema
import pytest
import requests

from support import live
from support.release import GOLDEN, STORED, stored
from udpmon.cli import command_parser

INVENTORY = stored("inventory.json")


def schema(name):
    return json.loads((live.ROOT / f"src/udpmon/schemas/{name}.json").read_text())


def keys_of(node, root, place=""):
    """Yields the dotted name of each key that a schema describes."""
    if "$ref" in node:
        yield from keys_of(root["definitions"][node["$ref"].rpartition("/")[2]], root, place)
    if "items" in node:
        yield from keys_of(node["items"], root, place)
    for key, inner in node.get("properties", {}).items():
        yield place + key
        yield from keys_of(inner, root, f"{place}{key}.")


@pytest.mark.parametrize("command", INVENTORY["commands"])
def test_every_option_still_parses(command):
    parser, known = command_parser(command), INVENTORY["commands"][command]
    for option in known["options"]:
        _, left_over = parser.parse_known_args(f"{known['required']} {option}".split())
        assert not left_over, f"udpmon {command} no longer takes {option}"


@pytest.mark.slow
@pytest.mark.parametrize("task", INVENTORY["tasks"], ids=range(len(INVENTORY["tasks"])))
def test_options_give_the_same_task(today, task):
    """Each node works out the slot for itself, so the two versions must agree on it."""
    spec = task["spec"]
    assert today.method("test", "cli-to-spec", task["options"].split()) == spec
    assert today.method("test", "participants", spec)["participants"] == task["participants"]
    slot = today.method("tool", "duration", {"type": "udpmon", "spec": spec})
    assert slot["duration"] == task["duration"]


@pytest.mark.parametrize("name", INVENTORY["keys"])
def test_every_key_is_still_in_its_schema(name):
    assert set(INVENTORY["keys"][name]) - set(keys_of(schema(name), schema(name))) == set()


@pytest.mark.parametrize("name", ["spec", "result"])
def test_todays_schemas_admit_what_the_release_wrote(name):
    validator = jsonschema.Draft7Validator(schema(name))
    for path in GOLDEN.glob("*.json"):
        validator.validate(json.loads(path.read_text())[name])


def test_the_columns_of_the_history_keep_their_places_and_values(today, tmp_path):
    archive = shutil.copy(STORED / "runs.sqlite", tmp_path)
    old = list(csv.reader(io.StringIO((STORED / "history.csv").read_text())))
    new = csv.reader(io.StringIO(today.command("history", "--archive", archive, "--csv")))
    assert [row[: len(old[0])] for row in new] == old


@pytest.fixture
def site(today, tmp_path):
    """The address of today's site on the release's configuration, station list and archive."""
    config = shutil.copytree(STORED, tmp_path / "site") / "site.yaml"
    with live.process([*live.UDPMON, "site", "--config", config], today.env) as server:
        yield live.read_until(server.stderr, r"(http://127.0.0.1:\d+/udpmon)/")[1]


@pytest.fixture
def browser():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.mark.parametrize("plots", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_every_route_answers_as_it_did(site, browser, plots):
    routes = INVENTORY["routes"]
    expected = {p: routes[p] for p in routes if ("/plot/" in p or "report.html" in p) == plots}
    replies = {path: browser.get(site + path, allow_redirects=False) for path in expected}
    assert expected == {
        path: f"{reply.status_code} {reply.headers['Content-Type'].partition(';')[0]}"
        for path, reply in replies.items()
    }


def test_a_stored_password_opens_the_routes_for_tests(site, browser):
    def post(path, **form):
        page = browser.get(f"{site}/login").text
        token = page.partition('name="token" value="')[2].partition('"')[0]
        return browser.post(site + path, {"token": token, **form})

    assert "Links of the release" in browser.get(site).text
    assert post("/login", name="operator", password="another-password").status_code == 403
    assert post("/login", name="operator", password="example-password").url == f"{site}/test"
    assert browser.get(f"{site}/test/advanced", allow_redirects=False).status_code == 200
    for reply in (browser.get(f"{site}/tests/0"), post("/tests/0")):
        assert (reply.status_code, "remembers this test" in reply.text) == (404, True)
    assert post("/logout").ok
    assert browser.get(f"{site}/test", allow_redirects=False).status_code == 303
