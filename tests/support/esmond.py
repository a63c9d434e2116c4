"""A stand-in for esmond 4.4 with its traps: 201 for dropped writes, stumps, 409, paging."""

import ipaddress
import json
import math
import threading
import time
import uuid
from urllib.parse import parse_qsl, urlsplit

BASE = "/esmond/perfsonar/archive/"
TOKEN = "example-token"

_LARGEST_BODY = 2_621_440
_ADDRESSES = ("source", "destination", "measurement-agent")
_SHORT_TEXTS = ("input-source", "input-destination", "tool-name")
_RATIO = "packet-loss-rate"
_COUNTERS = (
    "throughput",
    "packet-count-sent",
    "packet-count-lost",
    "packet-duplicates",
    "packet-reorders",
    _RATIO,
)
_OVERWRITTEN = ("throughput-subintervals", "failures", "pscheduler-run-href", "pscheduler-raw")
_PAGING_AND_TIME = ("limit", "offset", "time", "time-start", "time-end", "time-range")


class Refusal(Exception):
    def __init__(self, status, detail=None):
        self.status = status
        self.body = None if detail is None else {"detail": detail}


class Esmond:
    """Call it with a request; it returns a status and a JSON body (None for an HTML page)."""

    def __init__(self):
        self.records = {}  # key: fields
        self.event_types = {}  # key: {event type: summaries}
        self.values = {}  # (key, event type): {ts: value}
        self._keys = {}  # checksum: key
        self._written = {}  # (key, event type): time
        self._lock = threading.Lock()

    def __call__(self, method, target, headers, body):
        url = urlsplit(target)
        try:
            self._authorize(method, headers.get("Authorization", ""))
            if not url.path.startswith(BASE):
                raise Refusal(404)
            if len(body) > _LARGEST_BODY:
                raise Refusal(400)
            steps = [step for step in url.path[len(BASE) :].split("/") if step]
            with self._lock:
                if method == "GET":
                    return 200, self._get(steps, dict(parse_qsl(url.query)))
                return 201, self._write(method, steps, json.loads(body))
        except Refusal as refusal:
            return refusal.status, refusal.body

    def _authorize(self, method, header):
        if header.startswith("Token ") and header != f"Token {TOKEN}":
            raise Refusal(401, "Invalid token.")
        if method != "GET" and not header.startswith("Token "):
            raise Refusal(401, "Authentication credentials were not provided.")

    def _write(self, method, steps, body):
        if not steps:
            return self._create(body)
        if method == "PUT":
            for item in body["data"]:
                for one in item["val"]:
                    self._put(steps[0], one["event-type"], item["ts"], one["val"])
        elif steps[2:] == ["base"]:
            self._put(steps[0], steps[1], body["ts"], body["val"])
        return ""

    def _create(self, body):
        types = {one["event-type"]: one.get("summaries", []) for one in body.pop("event-types")}
        checksum = str([sorted((k, str(v)) for k, v in body.items()), sorted(types.items())])
        if checksum.lower() not in self._keys:
            key = self._keys[checksum.lower()] = uuid.uuid4().hex
            # What esmond leaves behind when the rest fails.
            self.records[key], self.event_types[key] = {"subject-type": body["subject-type"]}, {}
            self.records[key], self.event_types[key] = _fields(body), types
            return {**self._record(key), "source": body["source"]}  # as written, this once
        return self._record(self._keys[checksum.lower()])

    def _put(self, key, event_type, ts, value):
        if event_type not in (*_COUNTERS, *_OVERWRITTEN):
            raise Refusal(400, f"Invalid event type {event_type}")
        if value == []:
            raise Refusal(400, "Invalid subintervals provided")
        if event_type == _RATIO and value["denominator"] <= 0:
            raise Refusal(400, "The field 'denominator' must be greater than 0")
        if ts > 10**11:
            raise Refusal(500)
        if event_type not in self.event_types.get(key, {}):
            return
        values, ts = self.values.setdefault((key, event_type), {}), int(ts)
        if event_type in _COUNTERS and ts in values:
            detail = f"Time series value already exists with event type {event_type} at time {ts}"
            raise Refusal(409, detail)
        values[ts] = value
        self._written[key, event_type] = int(time.time())

    def _get(self, steps, query):
        if len(steps) == 1:
            if steps[0] not in self.records:
                raise Refusal(404, "Not found.")
            return self._record(steps[0])
        found = self._read(*steps, query=query) if steps else self._search(query)
        offset = int(query.get("offset", 0))
        return found[offset : offset + int(query.get("limit", 1500))]

    def _search(self, query):
        def matches(key, name, wanted):
            if name == "event-type":
                return wanted in self.event_types[key]
            return self.records[key].get(name) == (_ip(wanted) if name in _ADDRESSES else wanted)

        filters = [item for item in query.items() if item[0] not in _PAGING_AND_TIME]
        keys = [key for key in sorted(self.records) if all(matches(key, *f) for f in filters)]
        return [self._record(key) for key in keys]

    def _read(self, key, event_type, kind, window=1, *, query):
        if event_type not in (*_COUNTERS, *_OVERWRITTEN):
            raise Refusal(400, f"Unsupported event type '{event_type}' provided")
        first, last = _span(query)
        bins = {}
        for ts, value in sorted(self.values.get((key, event_type), {}).items()):
            bins.setdefault(ts - ts % int(window), []).append(value)
        return [
            {"ts": ts, "val": _combined(event_type, kind, values)}
            for ts, values in bins.items()
            if first <= ts <= last
        ]

    def _record(self, key):
        def described(name, summaries):
            uri, written = f"{BASE}{key}/{name}", self._written.get((key, name))
            return {
                "base-uri": f"{uri}/base",
                "event-type": name,
                "time-updated": written,
                "summaries": [
                    {
                        "uri": f"{uri}/{one['summary-type']}s/{one['summary-window']}",
                        "summary-type": one["summary-type"],
                        "summary-window": str(one["summary-window"]),
                        "time-updated": written,
                    }
                    for one in summaries
                ],
            }

        return {
            **{name.replace("_", "-"): value for name, value in self.records[key].items()},
            "metadata-key": key,
            "uri": f"{BASE}{key}/",
            "event-types": [described(*item) for item in sorted(self.event_types[key].items())],
        }


def _fields(body):
    too_long = any(len(body.get(name, "")) > 128 for name in _SHORT_TEXTS)
    misplaced = body["subject-type"] == "network-element" and "destination" in body
    if too_long or misplaced or None in body.values() or "measurement-agent" not in body:
        raise Refusal(500)
    return {name: _ip(v) if name in _ADDRESSES else str(v) for name, v in body.items()}


def _ip(text):
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        raise Refusal(500) from None


def _span(query):
    try:
        at, first, last, length = (
            int(query[name]) if name in query else None for name in _PAGING_AND_TIME[2:]
        )
    except ValueError:
        raise Refusal(400, "Time parameter must be an integer") from None
    now = int(time.time())
    if at is not None:
        return at, at
    if length is not None and first is None:
        first = (now if last is None else last) - length
    elif length is not None and last is None:
        last = first + length
    if last is None:
        last = now if first is None else now + 3600
    if (first or 0) > last and "time-end" in query:
        raise Refusal(400, "Requested start time must be less than end time")
    return first or 0, last


def _combined(event_type, kind, values):
    if event_type == _RATIO:
        return sum(v["numerator"] for v in values) / sum(v["denominator"] for v in values)
    if event_type in _COUNTERS:
        return sum(map(math.trunc, values)) / (len(values) if kind == "averages" else 1)
    return values[0]
