"""Living in one data stream with perfSONAR's Logstash, on a real OpenSearch."""

import json
import uuid
from urllib.parse import urlsplit

import pytest

from support.archives import REAL_RESULTS, http, like_jq, pscheduler_record
from support.results import MODE, SENDER, START, diagnosis_result
from support.shapes import with_every_key
from support.webserver import serving
from udpmon.archive import ArchiveError, open_archive
from udpmon.base import jsonio

# Each holds a key in a type that would clash with an earlier one.
AWKWARD_SPECS = [
    {"bandwidth": 10**9, "quiet": [], "reservation": {"id": 7, "capacity": 10**10, "vlan": 7}},
    {"bandwidth": "1G", "quiet": "", "reservation": {"id": "x", "capacity": "10G", "vlan": ""}},
    {"buffer-size": 1, "spacing": 1, "reservation": {"windows": "2031-01-31T12:00:00Z"}},
    {"buffer-size": "64Mi", "spacing": 0.5, "reservation": {"windows": ["2031-01-31T12Z/PT1H"]}},
]
AWKWARD_REFERENCES = [{"a": 1}, {"a": {"ip": "x"}}, {"display-task-name": {}}, {"": 1, "a.": 2}]


@pytest.fixture
def place(make_place):
    return make_place("opensearch")


def use_perfsonar_rules(place, **settings):
    """A template that, like perfSONAR's, leaves nearly every type to the first value seen."""
    off = {"type": "object", "enabled": False}
    rules = {"ip": {"type": "ip"}, "histogram": off, "json": off}
    dynamic = [{key: {"match": key, "mapping": rule}} for key, rule in rules.items()]
    template = {"settings": settings, "mappings": {"dynamic_templates": dynamic}}
    body = {"index_patterns": [place.stream], "data_stream": {}, "template": template}
    http("PUT", f"{place.root}/_index_template/{place.stream}", body)


def through_logstash(place, record, start=START):
    """Index a record as Logstash would: no id of its own, and the result untouched."""
    document = {key: record[key] for key in ("id", "test", "result", "reference") if key in record}
    document["@timestamp"] = jsonio.utc(start + 3600)
    document["pscheduler"] = {
        "start_time": jsonio.utc(start)[:19] + "+00:00",
        "participants": record["participants"],
    }
    http("POST", f"{place.location}/_doc", like_jq(document), refresh="true")


def field_count(place):
    return json.dumps(http("GET", f"{place.location}/_mapping")).count('"type"')


def total(place, field):
    http("POST", f"{place.location}/_refresh")
    body = {"size": 0, "aggs": {"it": {"sum": {"field": field}}}}
    return http("POST", f"{place.location}/_search", body)["aggregations"]["it"]["value"]


def test_layout(place, archive, pair):
    result = pair.result(extra={"spec": {"json": {"source": SENDER, "dest": pair.receiver}}})
    record = pscheduler_record(result, reference={"display-task-name": "1G", "experiment": "n1"})
    archive.store(result, record)
    archive.close()
    asked = 'reference.display-task-name.keyword:"1G" AND test.type.keyword:udpmon'
    (hit,) = http("GET", f"{place.location}/_search", q=asked)["hits"]["hits"]
    document = hit["_source"]
    assert hit["_id"] == f"run-{result['id']}"
    assert document["@timestamp"] == document["pscheduler"]["start_time"] == result["start"]
    assert document["pscheduler"]["run_id"] == record["id"]
    assert document["test"]["spec"] == {"source": SENDER, "dest": pair.receiver}
    assert document["meta"]["destination"] == {"hostname": pair.receiver, "ip": "198.51.100.1"}
    assert document["reference"]["json"] == record["reference"]


@pytest.mark.parametrize("process", ["same", "new"])
def test_a_repeat_just_after_rollover(place, archive, pair, process):
    use_perfsonar_rules(place, refresh_interval=-1)  # only we refresh
    result = pair.result()
    archive.store(result)
    assert http("POST", f"{place.location}/_rollover")["rolled_over"]
    archive = archive if process == "same" else open_archive(place.location)
    assert archive.store(result) is False
    assert archive.store(pair.result(start=START + 1))
    archive.close()
    assert http("GET", f"{place.location}/_count")["count"] == 2


@pytest.mark.parametrize("rules", ["ours", "perfSONAR's"])
def test_no_run_conflicts_or_adds_fields(place, archive, pair, rules):
    if rules != "ours":
        use_perfsonar_rules(place)

    def store_round():
        for spec, reference in zip(AWKWARD_SPECS, AWKWARD_REFERENCES):
            result = like_jq(pair.result(extra={"spec": {"json": {**spec, uuid.uuid4().hex: 1}}}))
            result["hosts"]["sender"]["counters"] = {"json": {uuid.uuid4().hex: 1}}
            archive.store(result, pscheduler_record(result, reference=reference))
        for address, number in (("192.0.2.9", 2.0), ("2001:db8::9", 0.25)):
            faults = with_every_key(address, number)["diagnosis"]["faults"]
            archive.store(like_jq(diagnosis_result(*faults)))
        for path in REAL_RESULTS:
            archive.store(like_jq({**json.loads(path.read_text()), "id": str(uuid.uuid4())}))

    store_round()
    fields = field_count(place)
    store_round()
    assert field_count(place) == fields < 500
    before = total(place, "result.packets.loss")
    archive.store(pair.result("fail", lost=40_000))
    assert total(place, "result.packets.loss") == pytest.approx(before + 0.25)


def test_our_template_also_protects_logstash(place, archive, pair):
    archive.prepare()
    for spec, reference in zip(AWKWARD_SPECS, AWKWARD_REFERENCES[:2] * 2):
        through_logstash(place, pscheduler_record(pair.result(), spec, reference=reference))
    through_logstash(place, pscheduler_record(pair.result("fail", lost=40_000)))
    assert len(list(archive.history(pair.query()))) == 5
    assert total(place, "result.packets.loss") == 0.25


@pytest.mark.parametrize("rules", ["ours", "perfSONAR's"])
def test_runs_from_logstash_are_read_once(place, archive, pair, rules):
    archive.prepare() if rules == "ours" else use_perfsonar_rules(place)
    old, new = pair.result(), pair.result(start=START + 60)
    for result in (old, new, new, old):
        through_logstash(place, pscheduler_record(result))
    assert list(archive.history(pair.query())) == [new, old]
    assert list(archive.history(pair.query(limit=1))) == [new]
    assert archive.get(old["id"]) == old
    assert archive.store(new) is False


@pytest.mark.parametrize("rules", ["ours", "perfSONAR's"])
def test_a_failed_merge_from_logstash_hides_the_pass_before(place, archive, pair, rules):
    archive.prepare() if rules == "ours" else use_perfsonar_rules(place)
    good = pair.result(series=MODE)
    crashed = {"succeeded": False, "error": "Tool udpmon failed to merge results", "diags": "..."}
    record = pscheduler_record(crashed, good["spec"]["json"])
    through_logstash(place, record, START + 60)
    through_logstash(place, pscheduler_record(crashed, {"dest": "else.example.org"}), START + 70)
    through_logstash(place, pscheduler_record(crashed, {"dest": "not valid"}), START + 80)
    archive.store(good)
    latest = archive.latest(SENDER, pair.receiver, MODE)
    assert (latest["succeeded"], latest["error"]) == (False, crashed["error"])
    assert [cell["id"] for cell in archive.grid(pair.query(mode=MODE))] == [record["id"]]
    assert archive.get(record["id"]) == latest
    assert list(archive.history(pair.query())) == [latest, good]


def test_a_damaged_document_is_not_passed_over(place, archive, pair):
    archive.store(pair.result())
    damaged = pair.result(start=START + 1)
    del damaged["verdict"]
    through_logstash(place, pscheduler_record(damaged))
    with pytest.raises(ArchiveError, match="damaged"):
        archive.latest(SENDER, pair.receiver)


def test_an_older_template_is_replaced(place, archive):
    url = f"{place.root}/_index_template/{place.stream}"
    http("PUT", url, {"index_patterns": [place.stream], "data_stream": {}, "version": 1})
    archive.prepare()
    assert http("GET", url)["index_templates"][0]["index_template"]["version"] > 1


def test_a_user_who_may_not_manage_templates(place, pair):
    use_perfsonar_rules(place)

    def guarded(method, target, _, body):
        if "_index_template" in target or "_refresh" in target:
            return 403, {"error": {"reason": "no permissions"}}
        return 200, http(method, place.root + target, json.loads(body))

    with serving(guarded) as root:
        archive = open_archive(root + urlsplit(place.location).path)
        assert archive.store(pair.result())
        with pytest.raises(ArchiveError, match=r"403 \(no permissions\)"):
            archive.prepare()
