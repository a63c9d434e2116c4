"""The checks of a node: its plugins, its meshes, its policy, its limits and its archiver."""

import json
import os
import pwd
import shutil
import sys
from pathlib import Path

import pytest

from support import webserver
from support.fakehost import DEFAULT, FOUR_GIG, named
from support.rounds import secrets_file
from udpmon import __version__
from udpmon.base.errors import InputError
from udpmon.doctor import installation, limits, meshes, peer, plugins
from udpmon.safety import policy

ROOT = Path(__file__).parents[2]
CLASSES = "/usr/libexec/pscheduler/classes"
RULE = json.loads((ROOT / "pscheduler-tool-udpmon/limits-rule.json").read_text())
TRUSTING = policy.Policy(names=("correlator.example.net",))


@pytest.fixture
def node(host, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))
    for plugin in plugins.OURS:
        folder = host.path(f"{CLASSES}/{plugin.kind}/{plugin.name}")
        shutil.copytree(ROOT / plugin.package / plugin.name, folder, symlinks=True)
        body = (folder / "method").read_text().partition("\n")[2]
        host.write(
            f"{CLASSES}/{plugin.kind}/{plugin.name}/method", f"#!{sys.executable}\n{body}", 0o755
        )
        folder.chmod(0o755)
    return host.become_node()


@pytest.fixture
def api(tmp_path):
    """A pScheduler API that lists our plugins, and what it answers for each path."""
    answers = {
        f"/pscheduler/{path}": (200, {"version": __version__})
        for path in ("tests/udpmon", "tools/udpmon", "archivers/vlbi")
    }
    tls = webserver.tls_context(webserver.make_certificate(tmp_path))
    with webserver.serving(lambda _, path, *__: answers.get(path, (404, None)), tls) as url:
        yield ("127.0.0.1", int(url.rpartition(":")[2])), answers


def test_a_whole_node_passes(node, api):
    assert [finding.state for finding in plugins.check(node, api[0])] == ["ok"] * 4


def test_a_missing_plugin_is_named_with_its_package(node, api):
    shutil.rmtree(node.path(f"{CLASSES}/archiver/vlbi"))
    found = named(plugins.check(node, api[0]), "archiver")
    assert found.state == "fail"
    assert found.fix == f"sudo dnf install ./pscheduler-archiver-vlbi-{__version__}-*.rpm"


@pytest.mark.parametrize(
    ("method", "text", "mode", "words"),
    [
        ("run", "", 0o750, "udpmon/run is missing, or not every user"),
        ("enumerate", """echo '{"version": "0.9"}'""", 0o755, "it runs version 0.9"),
        ("enumerate", "echo No module named udpmon >&2; exit 1", 0o755, "No module named udpmon"),
        ("enumerate", "echo []", 0o755, "its enumerate fails"),
    ],
)
def test_a_damaged_plugin(node, api, method, text, mode, words):
    node.write("/etc/debian_version")
    node.path(f"{CLASSES}/tool/udpmon/{method}").unlink()
    node.write(f"{CLASSES}/tool/udpmon/{method}", f"#!/bin/sh\n{text}", mode)
    found = named(plugins.check(node, api[0]), "tool")
    assert found.state == "fail"
    assert words in found.text
    assert found.fix == f"sudo apt reinstall ./pscheduler-tool-udpmon_{__version__}-*.deb"


@pytest.mark.parametrize(
    ("answer", "words", "fix"),
    [
        ((404, None), "does not list the tool udpmon", "warmboot"),
        ((200, {"version": "0.9"}), "lists the tool udpmon as version 0.9", "warmboot"),
        ((500, None), "status 500", "troubleshoot"),
    ],
)
def test_a_plugin_that_is_not_registered(node, api, answer, words, fix):
    api[1]["/pscheduler/tools/udpmon"] = answer
    found = named(plugins.check(node, api[0]), "registration")
    assert found.state == "fail"
    assert words in found.text
    assert found.fix.endswith(fix)


def test_a_mesh_names_archivers_that_the_node_lacks(node):
    shutil.rmtree(node.path(f"{CLASSES}/archiver/vlbi"))
    template = {
        "tests": {"one": {"type": "udpmon"}},
        "tasks": {"a": {"tools": ["udpmon"]}, "b": {"tools": ["iperf2", "iperf3"]}},
        "archives": {
            "a": {"archiver": "vlbi"},
            "b": {"archiver": "http"},
            "c": {"archiver": "{% x %}"},
        },
    }
    node.write("/etc/perfsonar/psconfig/pscheduler.d/evn.json", json.dumps(template))
    node.write("/etc/pscheduler/default-archives/log", '{"archiver": "syslog", "data": {}}')
    assert [(finding.state, finding.fix) for finding in meshes.check(node, [])] == [
        ("fail", f"sudo dnf install ./pscheduler-archiver-vlbi-{__version__}-*.rpm"),
        ("fail", "sudo dnf install pscheduler-archiver-http"),
        ("fail", "sudo dnf install pscheduler-archiver-syslog"),
    ]


def test_our_own_example_mesh_needs_the_archiver(node):
    template = [str(ROOT / "mesh-configs/pair/template.json")]
    assert not any(
        "vlbi" in finding.text.split(".json")[-1] for finding in meshes.check(node, template)
    )
    shutil.rmtree(node.path(f"{CLASSES}/archiver/vlbi"))
    assert any("pscheduler-archiver-vlbi" in each.text for each in meshes.check(node, template))


@pytest.mark.parametrize("text", ["{", "[]", '{"tests": 5, "archives": {"a": {"archiver": 5}}}'])
def test_a_template_that_names_nothing_is_bad_input(host, text):
    with pytest.raises(InputError, match=r"mesh\.json"):
        list(meshes.check(host, [str(host.write("/mesh.json", text))]))


def test_a_node_file_that_cannot_be_read_is_not_passed(host):
    host.write("/etc/pscheduler/default-archives/one.json", "{")
    assert named(meshes.check(host, []), "mesh").state == "unknown"


def write_limits(host, applied, classifier="default", require="all", more=(RULE,)):
    application = {"classifier": classifier, "apply": [{"require": require, "limits": applied}]}
    host.write(limits.LIMITS, json.dumps({"limits": more, "applications": [application]}))
    host.write("/usr/share/udpmon/limits-rule.json", json.dumps(RULE))


def test_the_rule_is_wanted_once_a_peer_is_trusted(host):
    assert named(limits.check(host, policy.Policy()), "limits").state == "ok"
    found = named(limits.check(host, TRUSTING), "limits")
    assert (found.state, found.fix) == ("warn", "sudo /usr/libexec/udpmon/add-limits-rule")


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({}, "ok"),
        ({"applied": []}, "warn"),
        ({"classifier": "friendlies"}, "warn"),
        ({"require": "any"}, "warn"),
        ({"more": [{**RULE, "invert": True}]}, "warn"),
        ({"more": [{**RULE, "data": {"script": ["true"]}}]}, "warn"),
        ({"more": []}, "fail"),
        ({"more": 5}, "fail"),
    ],
)
def test_the_rule_counts_only_where_it_binds_everybody(host, settings, state):
    write_limits(host, **{"applied": [RULE["name"]], **settings})
    assert named(limits.check(host, TRUSTING), "limits").state == state


@pytest.mark.parametrize(
    ("types", "invert", "warns"),
    [
        (["rtt"], False, True),
        (["udpmon"], False, False),
        (["idleex"], True, False),
        (["udpmon"], True, True),
    ],
)
def test_a_list_of_test_types(host, types, invert, warns):
    listing = {"name": "allowed", "type": "test-type", "data": {"types": types}, "invert": invert}
    write_limits(host, ["allowed", RULE["name"]], more=[RULE, listing])
    assert any('"allowed" refuses' in each.text for each in limits.check(host, TRUSTING)) == warns


def test_a_mode_needs_a_trusted_peer_on_a_node(node):
    trusting = policy.load(["192.0.2.0/24"])
    assert peer.permission(node, policy.load(), DEFAULT, None).state == "ok"
    assert peer.permission(node, policy.load(), FOUR_GIG, None).state == "fail"
    assert peer.permission(node, trusting, FOUR_GIG, None).state == "ok"
    assert peer.permission(node, trusting, FOUR_GIG, "192.0.2.9").state == "ok"
    refused = peer.permission(node, trusting, FOUR_GIG, "198.51.100.1")
    assert refused.state == "fail"
    assert '"trusted": ["198.51.100.1"]' in refused.text


def test_a_recorder_needs_no_trusted_peer(host):
    assert peer.permission(host, policy.load(), FOUR_GIG, "198.51.100.1").state == "ok"


def test_credentials_that_all_can_read(host, tmp_path):
    config = tmp_path / "archives.json"
    entry = {"url": "https://archive.example.net/esmond/", "token": "SECRET"}
    config.write_text(json.dumps({"archives": [entry]}))
    config.chmod(0o644)
    found = installation.archive(host)
    assert found.state == "warn"
    assert "SECRET" not in str(found)
    config.chmod(0o640)
    assert installation.archive(host).state == "ok"
    config.write_text("{")
    assert installation.archive(host).state == "fail"


def test_the_archiver_must_be_able_to_write_its_folder(node, tmp_path):
    account, folder = pwd.getpwuid(os.getuid()).pw_name, tmp_path / "state"
    (tmp_path / "archives.json").write_text(json.dumps({"sqlite": str(folder / "runs.sqlite")}))
    assert "is missing" in installation.archive(node, account).text
    folder.mkdir(0o555)
    assert "cannot write" in installation.archive(node, account).text
    folder.chmod(0o755)
    assert installation.archive(node, account).state == "ok"


def test_a_file_of_secrets_that_all_can_read_gets_its_fix(tmp_path, monkeypatch):
    path = secrets_file(tmp_path, ["a1" * 32])
    monkeypatch.setenv("UDPMON_SECRETS", path)
    assert installation.secrets().state == "ok"
    (tmp_path / "secrets.json").chmod(0o644)
    assert installation.secrets()[1::2] == ("fail", f"sudo chmod o= {path}")
