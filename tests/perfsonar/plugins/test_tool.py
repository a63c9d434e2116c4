"""The tool's methods that come before and after a run."""

import json
import re

import jsonschema
import pytest

from support.methods import answer, call, text
from udpmon.base import schema
from udpmon.base.units import parse_duration

HERE, THERE, YONDER = "127.0.0.1", "192.0.2.1", "192.0.2.2"
MODE = {"mode": "VDIF_8000-4096-32-2"}
SPEC_KEYS = set(schema.read("spec")["properties"])


def can_run(spec):
    found = answer("tool", "can-run", {"type": "udpmon", "spec": spec})
    assert found["can-run"] == ("reasons" not in found)
    return " ".join(found.get("reasons", ()))


@pytest.mark.parametrize("measurement", ["stream", "latency"])
@pytest.mark.parametrize("peer", [THERE, "2001:db8::1"])
def test_a_stranger_may_run_the_defaults(measurement, peer):
    spec = {"source": peer, "dest": peer + "0", "measurement": measurement, "duration": "PT60S"}
    assert can_run(spec) == ""


@pytest.mark.parametrize(
    "hosts",
    [
        {"source": HERE, "dest": THERE},
        {"source": THERE, "dest": HERE},
        {"source": THERE, "dest": HERE, "reverse": True},
        {"dest": THERE, "single-ended": True},
    ],
)
def test_a_mode_needs_a_trusted_peer_whichever_part_this_host_plays(site, hosts):
    assert f'"trusted": ["{THERE}"]' in can_run({**hosts, **MODE})
    (site / "policy.json").write_text(json.dumps({"trusted": [THERE]}))
    assert can_run({**hosts, **MODE}) == ""


def test_a_receiver_counts_every_station_and_a_station_only_itself(site):
    (site / "policy.json").write_text(json.dumps({"trusted": [THERE], "max-bandwidth": "5G"}))
    assert can_run({"source": HERE, "dest": THERE, "other-sources": [YONDER], **MODE}) == ""
    refusal = can_run({"source": THERE, "dest": HERE, "other-sources": [YONDER], **MODE})
    assert "8.301 Gbit/s" in refusal and f'"trusted": ["{YONDER}"]' in refusal


def test_a_host_that_cannot_tell_its_part_leaves_the_refusal_to_the_run(site):
    (site / "policy.json").write_text(json.dumps({"trusted": [THERE]}))
    assert can_run({"source": THERE, "dest": YONDER, **MODE}) == ""
    assert "max-bandwidth" in can_run({"dest": YONDER, "bandwidth": "11G"})


def test_what_cannot_run_is_declined_with_the_reason(site):
    assert "reads schema 1 or 2" in can_run({"dest": THERE, "schema": 3})
    assert "'rtt'" in answer("tool", "can-run", {"type": "rtt", "spec": {}})["reasons"][0]
    (site / "policy.json").write_text("{")
    assert "policy.json cannot be used" in can_run({"dest": THERE})


def test_the_slot_is_the_same_for_the_input_of_every_version():
    spec = {"dest": THERE, "duration": "PT30S"}
    slot = answer("tool", "duration", {"type": "udpmon", "spec": spec, "new-key": 1})
    assert slot == answer("tool", "duration", spec)
    assert 30 < parse_duration(slot["duration"]) < 45


def test_each_run_gets_a_new_hidden_token():
    spec = {"dest": THERE}
    tests = (spec, {"type": "udpmon", "spec": spec})
    shares = [answer("tool", "participant-data", {"participant": 0, "test": t}) for t in tests]
    assert len({bytes.fromhex(share["_token"]) for share in shares}) == 2


SCHEDULE = {"start": "2026-01-31T12:00:00+00:00", "duration": "PT9S"}


@pytest.mark.parametrize(
    "extra, error",
    [
        ({"test": None}, "no test"),
        ({"test": {"type": "udpmon", "spec": {}}}, "needs 'dest'"),
        ({"schedule": {}}, "no schedule"),
        ({"participant": 2}, "no participant 2"),
        ({"participant-data": [{"_token": None}, {}]}, "lacks a token"),
        ({"participant-data": None}, "Submit the task again"),
    ],
)
def test_a_run_that_cannot_start_fails_in_the_way_that_reaches_the_user(extra, error):
    request = {"test": {"spec": {"dest": HERE}}, "schedule": SCHEDULE, "participant": 1, **extra}
    result = answer("tool", "run", request)
    assert result["succeeded"] is False and error in result["error"]


@pytest.mark.parametrize(
    "spec, results",
    [
        ({}, [{"succeeded": False, "error": "Process took too long to run."}, None]),
        ({"single-ended": True}, [{"succeeded": False, "error": "Process took too long to run."}]),
    ],
)
def test_pschedulers_own_failure_is_merged_into_a_valid_result(spec, results):
    spec = {"source": HERE, "dest": THERE, **spec}
    merged = answer("tool", "merged-results", {"test": {"spec": spec}, "results": results})
    jsonschema.validate(merged, schema.read("result"))
    assert merged["succeeded"] is False and "too long" in merged["error"]
    assert "too long" in text("test", "result-format", {"spec": spec, "result": merged})


def recorded_calls(folder):
    """One of each shape of call that real nodes made, but for those meant to be refused."""
    calls = {}
    for path in sorted((folder / "pscheduler-transcripts").glob("*.json")):
        record = json.loads(path.read_text())
        for case in [record, *record.get("cases", {}).values()]:
            for each in case.get("calls", ()):
                kind, stdin = each["plugin"].partition("/")[0], each.get("stdin", "")
                ours = "dest" in stdin and not re.search(
                    r'mode|"_|--(schema|_)|"schema": ?2', stdin
                )
                if kind != "archiver" and ours:
                    found = (kind, each["method"], stdin, *each.get("argv", ()))
                    keys = frozenset(re.findall(r'"([a-z-]+)":', stdin)) - SPEC_KEYS
                    calls.setdefault((each["method"], keys, *found[3:]), found)
    return sorted(calls.values())


@pytest.mark.slow
def test_the_calls_of_real_nodes_are_answered(reference_data):
    # The recorded runs lack a token, so they end before they could send.
    calls = recorded_calls(reference_data)
    assert {"cli-to-spec", "can-run", "run", "merged-results"} <= {each[1] for each in calls}
    for kind, method, stdin, *arguments in calls:
        done = call(kind, method, stdin, *arguments)
        assert (done.returncode, done.stderr) == (0, ""), (method, stdin)
        if method in ("spec-is-valid", "can-run"):
            assert next(iter(json.loads(done.stdout).values())) is True or "policy" in done.stdout
