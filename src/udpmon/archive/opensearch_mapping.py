"""A result as a document in the layout of perfSONAR's Logstash, and the index template."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from udpmon.archive.conform import resolve, result_schema
from udpmon.archive.runs import address_of, start_unix
from udpmon.base import jsonio
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json, lookup
from udpmon.base.times import parse_time

FORMAT_VERSION = 1

# Strings are mapped as OpenSearch does by default, so that one query suits our template and
# perfSONAR's.
_TEXT = {"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}
_UNINDEXED = {"type": "object", "enabled": False}
_FIELD_TYPES: dict[str, Json] = {
    "string": _TEXT,
    "integer": {"type": "long", "ignore_malformed": True},
    "number": {"type": "double", "ignore_malformed": True},
    "boolean": {"type": "boolean"},
}

# The keys of a spec that are indexed. Any other may change its type from task to task.
_SPEC_KEYS = {
    "source": str,
    "dest": str,
    "source-node": str,
    "dest-node": str,
    "measurement": str,
    "mode": str,
    "duration": str,
    "bandwidth": int,
    "packet-size": int,
    "parallel": int,
    "ip-version": int,
    "ip-tos": int,
    "reverse": bool,
}
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}
# What pSConfig's Grafana panels ask for. The rest of a reference is the user's, and unbounded.
_REFERENCE_KEYS = (
    "display-task-name",
    "display-task-group",
    "display-set-source",
    "display-set-dest",
)


def document(result: Json, record: Json) -> Json:
    """The document that stores a result.

    Each field has one type, since under perfSONAR's own template the first value fixes it.
    """
    spec = lookup(result, "spec.json") or {}
    indexed = {key: spec[key] for key, kind in _SPEC_KEYS.items() if type(spec.get(key)) is kind}
    test = {"type": "udpmon", "spec": indexed}
    body = {
        "@timestamp": result["start"],
        "udpmon": {"format": FORMAT_VERSION},
        "id": str(record.get("id") or result["id"]),
        "test": test,
        "pscheduler": _pscheduler(result, record, spec),
        "meta": _meta(result, reverse=spec.get("reverse") is True),
        "result": result,
    }
    reference = record.get("reference")
    if isinstance(reference, dict):
        labels = {key: reference[key] for key in _REFERENCE_KEYS if _is_text(reference.get(key))}
        body["reference"] = {**labels, "json": reference}
    return body


def template(stream: str) -> Json:
    """The index template.

    It keeps fields that vary from run to run out of the index, also for Logstash's documents.
    """
    address = {"properties": {"ip": {"type": "ip"}, "hostname": _TEXT}}
    spec = {key: _FIELD_TYPES[_JSON_TYPES[kind]] for key, kind in _SPEC_KEYS.items()}
    properties = {
        "result": _mapping(result_schema()),
        "test": _closed({"type": _TEXT, "spec": _closed(spec)}),
        "reference": _closed(dict.fromkeys(_REFERENCE_KEYS, _TEXT)),
        "meta": {"properties": dict.fromkeys(("source", "destination", "observer"), address)},
        "pscheduler": {"properties": {key: {"type": "date"} for key in ("start_time", "added")}},
    }
    places = {"path_match": "*.geo.location", "mapping": {"type": "geo_point"}}
    addresses = {"match": "ip", "mapping": {"type": "ip"}}
    return {
        "index_patterns": [stream],
        # This outranks perfSONAR's template pscheduler_*, which has no priority.
        "priority": 100,
        # Fields are only ever added, so a later release has a higher number.
        "version": jsonio.dumps(properties).count('"type"'),
        "data_stream": {},
        "template": {
            "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-1"},
            "aliases": {"pscheduler": {}},
            "mappings": {
                "dynamic_templates": [{"places": places}, {"addresses": addresses}],
                "properties": properties,
            },
        },
    }


def _closed(properties: Json) -> Json:
    return {"dynamic": False, "properties": properties}


def _mapping(node: Json, key: str = "") -> Json:
    node = resolve(node)
    if key in ("json", "histogram"):
        return _UNINDEXED
    if key == "start":
        return {"type": "date"}
    if node["type"] == "array":
        return _mapping(node["items"])
    if node["type"] == "object":
        parts = node.get("properties", {})
        return _closed({name: _mapping(part, name) for name, part in parts.items()})
    return _FIELD_TYPES[node["type"]]


def _is_text(value: Any) -> bool:
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _pscheduler(result: Json, record: Json, spec: Json) -> Json:
    duration_s = result.get("duration-s", 0.0)
    section = {
        # Without this, elmond fails to list any test, the stock ones included.
        "added": _added(record) or result["start"],
        "start_time": result["start"],
        "end_time": jsonio.utc(start_unix(result) + min(abs(duration_s), 1e9)),
        "duration": duration_s,
        "tool": "udpmon",
        "test_checksum": hashlib.sha256(json.dumps(spec, sort_keys=True).encode()).hexdigest(),
    }
    for kind in ("task", "run"):
        href = lookup(record, f"{kind}.href")
        if isinstance(href, str):
            section.update({f"{kind}_href": href, f"{kind}_id": href.rpartition("/")[2]})
    if _is_text(record.get("participants")):
        section["participants"] = record["participants"]
    return section


def _added(record: Json) -> str | None:
    """When pScheduler put the run on its schedule."""
    try:
        return jsonio.utc(parse_time(str(lookup(record, "run.added"))))
    except InputError:
        return None


def _meta(result: Json, reverse: bool) -> Json:
    """The section that names the hosts.

    As in Logstash, source and destination are the spec's, whichever way the data went.
    """
    ends = ("receiver", "sender") if reverse else ("sender", "receiver")
    meta: Json = {}
    for place, end in zip(("source", "destination"), ends):
        meta[place] = {"hostname": result[end]}
        address = address_of(result, end)
        if address:
            meta[place]["ip"] = address
            meta["ip_version"] = 6 if ":" in address else 4
    meta["observer"] = meta["source"]
    return meta
