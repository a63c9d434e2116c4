import os
import re
import subprocess

import pytest

from support.methods import ROOT, answer, call, command, environment, text
from udpmon.perfsonar import testtype, tool

MODE = {"dest": "b", "mode": "VDIF_8000-4096-32-2"}


@pytest.mark.parametrize(
    "kind, table, own_keys",
    [("test", testtype, {"scheduling-class"}), ("tool", tool, {"tests", "preference"})],
)
def test_a_plugin_has_every_method_and_an_enumeration_that_registers(kind, table, own_keys):
    folder = ROOT / f"pscheduler-{kind}-udpmon" / "udpmon"
    assert {path.name for path in folder.iterdir() if os.access(path, os.X_OK)} == {
        "method",
        *table.METHODS,
    }
    found = answer(kind, "enumerate", "")
    assert set(found) == {"schema", "name", "description", "version", "maintainer"} | own_keys
    assert (found["schema"], found["name"]) == (1, folder.name)
    assert re.fullmatch(r"\d+\.\d+\.\d+(-?rc\d+)?", found["version"])


@pytest.mark.parametrize("kind", ["test", "tool"])
def test_enumerate_imports_nothing_slow(kind):
    python, method = command(kind, "enumerate")
    done = subprocess.run(
        [python, "-X", "importtime", method], capture_output=True, text=True, env=environment()
    )
    assert "udpmon.perfsonar.method" in done.stderr
    assert not re.search(r"jsonschema|udpmon\.(spec|measure|present)", done.stderr)


def test_words_come_on_stdin_or_as_arguments_and_go_back():
    words = ["--dest", "b", "--mode", "VDIF_8000-4096-32-2"]
    spec = answer("test", "cli-to-spec", words)
    assert spec == answer("test", "cli-to-spec", "", *words) == {"schema": 1, **MODE}
    assert answer("test", "spec-to-cli", spec) == words


@pytest.mark.parametrize("flag", ["--help", "-h"])
def test_help_goes_to_stderr_with_a_failure(flag):
    done = call("test", "cli-to-spec", [flag])
    assert (done.returncode, done.stdout) == (1, "")
    assert "--mode MODE" in done.stderr and "examples:" in done.stderr


def test_being_invalid_is_an_answer():
    assert answer("test", "spec-is-valid", MODE) == {"valid": True}
    for stdin in ({"dest": "b\u00e9"}, {**MODE, "bandwidth": 1}, [], "{", '{"spacing": NaN}'):
        found = answer("test", "spec-is-valid", stdin)
        assert found["valid"] is False and found["error"]


@pytest.mark.parametrize(
    "spec, nodes",
    [
        ({"source": "A", "dest": "b", "reverse": True, "mode": "unchecked"}, ["a", "b"]),
        ({"dest": "2001:db8::2", "single-ended": False}, [None, "[2001:db8::2]"]),
        ({"source": "a", "source-node": "m:8443", "dest": "b", "dest-node": "n"}, ["m:8443", "n"]),
        ({"source": "a", "dest": "b", "single-ended": True}, ["a"]),
        ({"source": "a", "dest": "b", "other-sources": ["c", "d"]}, ["a", "b", "c", "d"]),
        ({"dest": "b", "other-sources": ["c"], "other-source-nodes": ["n"]}, [None, "b", "n"]),
    ],
)
def test_participants(spec, nodes):
    found = answer("test", "participants", spec)
    assert found["participants"] == nodes
    assert ("null-reason" in found) == (nodes[0] is None)


@pytest.mark.parametrize(
    "method, stdin, arguments, message",
    [
        ("cli-to-spec", {"dest": "b"}, [], "not a list of words"),
        ("cli-to-spec", ["--bandwidth", "1MB"], [], "not a rate"),
        ("participants", {"source": "a"}, [], "needs 'dest'"),
        ("spec-to-cli", "", [], "not JSON"),
        ("spec-format", MODE, ["image/png"], "not text/plain or text/html"),
        ("result-format", {"spec": MODE}, ["text/plain"], "no result"),
        ("limit-passes", {"spec": MODE}, [], "must be an object"),
        ("method", "", [], "not a method"),
    ],
)
def test_bad_input_gives_one_line(method, stdin, arguments, message):
    done = call("test", method, stdin, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_a_spec_is_shown_with_its_defaults_and_its_text_stays_text():
    assert re.search(r"Payload rate \.+ 4\.116 Gbit/s", text("test", "spec-format", MODE))
    spec = {"dest": "b", "reservation": {"id": "<script>"}}
    page = text("test", "spec-format", spec, "text/html")
    assert "&lt;script&gt;" in page and "<td>10 s</td>" in page


LIMIT = {
    "bandwidth": {"range": {"upper": "50M"}},
    "duration": {"description": "A minute", "range": {"lower": "PT1S", "upper": "PT60S"}},
    "parallel": {"range": {"lower": 3}, "invert": True},
}


def test_limits_of_pscheduler_4_4_are_checked():
    assert answer("test", "limit-is-valid", LIMIT) == {"valid": True}
    for limit in ({"udp": {}}, {"duration": {}}, {"parallel": {"range": {"lower": 2, "upper": 1}}}):
        assert answer("test", "limit-is-valid", limit)["valid"] is False


@pytest.mark.parametrize(
    "spec, error",
    [
        ({}, None),
        (MODE, "bandwidth comes to 4.116 Gbit/s"),
        ({"bidirectional": True}, "bandwidth comes to 100 Mbit/s"),
        ({"measurement": "ramp"}, "bandwidth comes to 1 Gbit/s"),
        ({"count": 10**6}, "duration comes to 232.32 s"),
        ({"bandwidth": 10**6, "parallel": 3}, "must be outside"),
        ({"bandwidth": "lots"}, "not a rate"),
    ],
)
def test_a_4_4_limit_applies_to_what_the_spec_amounts_to(spec, error):
    found = answer("test", "limit-passes", {"spec": {"dest": "b", **spec}, "limit": LIMIT})
    assert found["passes"] == (error is None)
    assert error is None or error in found["errors"][0]
