"""The vlbi archiver, as pScheduler calls it."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import jsonschema
import pytest

from support.archives import (
    METHODS,
    answer,
    archiver_process,
    ask,
    like_jq,
    pscheduler_record,
    request_line,
)
from support.esmond import BASE, TOKEN, Esmond
from support.results import MODE, SENDER, START, make_result
from support.webserver import serving
from udpmon.archive import open_archive
from udpmon.archive.conform import result_schema
from udpmon.base.errors import InputError
from udpmon.perfsonar import archiver
from udpmon.perfsonar.archiver_data import read_destination

URL = "https://archive.example.net/esmond/perfsonar/archive/"
POLICY = [{"attempts": 2, "wait": "PT5S"}, {"attempts": 1, "wait": "PT1H"}]
FAILED_MERGE = {"succeeded": False, "error": "Tool udpmon failed to merge results\n", "diags": ""}


def call(method, stdin=""):
    command = [sys.executable, METHODS / method]
    return json.loads(subprocess.check_output(command, input=stdin.encode()))


@contextmanager
def answering(status, body=None):
    with serving(lambda *_: (status, body)) as root:
        yield root


@pytest.fixture
def node_archive(tmp_path):
    return open_archive(str(tmp_path / "node.sqlite"), missing_ok=True)


def test_enumerate():
    enumeration = call("enumerate")
    assert enumeration["name"] == METHODS.name
    assert set(enumeration) == {"schema", "name", "description", "version", "maintainer"}


def test_data_is_valid():
    assert call("data-is-valid", json.dumps({"url": URL})) == {"valid": True}
    assert call("data-is-valid", "[]")["valid"] is False


@pytest.mark.parametrize(
    ("data", "backend"),
    [
        ({}, "sqlite"),
        ({"url": URL, "_auth-token": None}, "esmond"),
        ({"url": URL, "packet-loss-rate": True, "bind": "192.0.2.1", "timeout": "PT5S"}, "esmond"),
        ({"url": "https://archive.example.net/opensearch", "_auth-token": "a:b c"}, "opensearch"),
        ({"backend": "esmond", "url": "http://[2001:db8::1]:8085/", "retry-policy": []}, "esmond"),
    ],
)
def test_valid_data(data, backend):
    assert read_destination(data).backend == backend


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"backend": "sqlite", "url": "/tmp/x"}, 'SQLite takes no "url"'),
        ({"backend": "sqlite", "path": "/tmp/x"}, 'unknown key "path"'),
        ({"url": "/tmp/x"}, "http or https"),
        ({"url": "file:///tmp/x"}, "http or https"),
        ({"url": URL, "ca-file": "/tmp/x"}, 'unknown key "ca-file"'),
        ({"backend": "esmond"}, 'needs a "url"'),
        ({"backend": "mysql"}, "one of esmond"),
        ({"schema": 2}, "schema 1"),
        ({"url": "https://me:s3cret@archive.example.net/"}, "must not hold credentials"),
        ({"url": URL + "?key=s3cret"}, "plain path"),
        ({"url": "https://archive.example.net/logstash"}, "stock http archiver"),
        ({"url": URL, "_auth-token": "s3cret\r\nX: y"}, "printable ASCII"),
        ({"url": URL, "_auth-token": ["s3cret"]}, "must be text"),
        ({"url": URL, "verify-ssl": "no"}, "true or false"),
        ({"url": URL, "timeout": "PT2M"}, "at most PT90S"),
        ({"retry-policy": [{"attempts": 0, "wait": "PT1S"}]}, "each step"),
        ({"retry-policy": [{"attempts": 1, "wait": "soon"}]}, "not a duration"),
    ],
)
def test_invalid_data(data, message):
    with pytest.raises(InputError, match=message) as caught:
        read_destination(data)
    assert "s3cret" not in str(caught.value)


def test_one_bad_record_never_stops_the_worker(place, archive, pair):
    result = pair.result()
    good = request_line(place.data, pscheduler_record(like_jq(result)))
    bad = [
        b"\x1e{\n",
        b"\x1e\xff\xfe\n",
        b"\x1e[]\n",
        b"\x1e" + b"[" * 100_000 + b"\n",
        request_line(place.data, "what a transform left"),
        request_line(place.data, {"test": {"type": "udpmon"}, "result": 5}),
        request_line({"backend": 5}, pscheduler_record(result)),
    ]
    with archiver_process() as process:
        for line in bad:
            reply = ask(process, line)
            assert set(reply) == {"succeeded", "error"}
            assert reply["succeeded"] is False
            assert "internal" not in reply["error"]
        assert ask(process, good) == ask(process, good) == {"succeeded": True}
        assert process.communicate() == (b"", b"")
    assert list(archive.history(pair.query())) == [result]


def test_other_test_types_are_passed_over(node_archive):
    record = pscheduler_record({"succeeded": True}, {"dest": "a.example.net"})
    record["test"]["type"] = "rtt"
    assert answer({}, record) == {"succeeded": True}
    assert node_archive.series() == []


@pytest.mark.parametrize("merged", [FAILED_MERGE, None])
def test_a_failed_merge_is_stored_as_a_failure(place, archive, pair, merged):
    spec = {"source": SENDER.upper(), "dest": pair.receiver, "mode": MODE.lower()}
    archive.store(pair.result(series=MODE, start=START - 3600))
    record = pscheduler_record(merged, spec)
    assert answer(place.data, record) == answer(place.data, record, 1) == {"succeeded": True}
    failure, _ = archive.history(pair.query(sender=SENDER, series=MODE, mode=MODE))
    jsonschema.validate(failure, result_schema())
    assert (failure["succeeded"], failure["verdict"]["code"]) == (False, 3)
    assert (failure["id"], failure["start"]) == (record["id"], "2026-05-28T20:26:40.000Z")


@pytest.mark.parametrize(
    ("lead", "host"),
    [
        ("Lead.example.net:8443", "lead.example.net"),
        ("2001:db8::1", "2001:db8::1"),
        ("[2001:db8::1]:443", "2001:db8::1"),
    ],
)
def test_a_failed_reverse_run_with_no_source(node_archive, lead, host):
    spec = {"dest": "far.example.org", "reverse": True}
    answer({}, pscheduler_record(FAILED_MERGE, spec, participants=[lead, "far.example.org"]))
    assert node_archive.latest("far.example.org", host)["succeeded"] is False


def test_an_invalid_result_is_reported_and_leaves_a_failure(node_archive):
    reply = answer({}, pscheduler_record(make_result(extra={"throughput": "fast"})))
    assert "throughput" in reply["error"]
    assert "retry" not in reply
    assert [run["succeeded"] for run in node_archive.history()] == [False]


@pytest.mark.parametrize("path", [BASE, "/opensearch"])
@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_the_retry_policy_is_followed_and_ends(path, status):
    with answering(status) as root:
        data = {"url": root + path, "retry-policy": POLICY}
        replies = [answer(data, attempts=attempts) for attempts in range(4)]
    assert [reply.get("retry") for reply in replies] == ["PT5S", "PT5S", "PT3600S", None]
    assert not any(reply["succeeded"] for reply in replies)
    assert f"answered {status}" in replies[-1]["error"]


@pytest.mark.parametrize("path", [BASE, "/opensearch"])
@pytest.mark.parametrize("status", [200, 301, 400, 401, 403, 404, 405])
@pytest.mark.parametrize("body", [None, {"detail": "No."}])
def test_what_retrying_cannot_mend_is_final(path, status, body):
    with answering(status, body) as root:
        reply = answer({"url": root + path})
    assert set(reply) == {"succeeded", "error"}
    assert root in reply["error"]


def test_silence_is_retried_by_default():
    with serving(lambda *_: time.sleep(5)) as root:
        reply = answer({"url": root, "timeout": "PT0.1S"})
    assert reply["retry"] == "PT60S"
    assert "did not answer within 100 ms" in reply["error"]


def test_an_unanswered_esmond_write_is_given_a_minute():
    esmond = Esmond()

    def timing_out(method, target, *rest):
        return (504, None) if "/throughput/" in target else esmond(method, target, *rest)

    with serving(timing_out) as root:
        data = {"url": root + BASE, "_auth-token": TOKEN, "retry-policy": POLICY}
        assert answer(data)["retry"] == "PT60S"


def test_the_reply_comes_before_pscheduler_gives_up(monkeypatch):
    monkeypatch.setattr(archiver, "DEADLINE_S", 1)
    with serving(lambda *_: time.sleep(60)) as root:
        reply = answer({"url": root, "timeout": "PT90S"})
    assert "took more than 1 s" in reply["error"]
    assert "retry" in reply


def test_runs_wait_while_the_configuration_is_broken(tmp_path):
    (tmp_path / "archives.json").write_text('{"archives": [{"token": ["s3cret"]}]}')
    reply = answer({})
    assert "retry" in reply
    assert "archives.json" in reply["error"]
    assert "s3cret" not in reply["error"]


def test_a_request_recorded_from_pscheduler(reference_data, node_archive):
    calls = json.loads((reference_data / "pscheduler-transcripts/success.json").read_text())
    (line,) = (one["stdin"] for one in calls["calls"] if one["method"] == "archive")
    record = {**json.loads(line[1:])["result"], "result": FAILED_MERGE}
    assert answer({}, record) == {"succeeded": True}
    assert node_archive.latest("198.19.0.1", "198.19.0.2")["start"] == "2026-12-25T08:47:57.000Z"
