"""A result as esmond's records and values. Nothing here talks to a server.

A series has two records. Its *own* record (network-element) holds whole results, which
would hang the stock graphs on a point-to-point record. Its *stock* record (point-to-point)
holds the figures that those graphs draw. esmond keeps one value a second, so a further run
in the same second goes to a further pair of records: the next *lane*.
"""

from __future__ import annotations

import hashlib
from typing import Any

from udpmon.archive.base import Series, series_of
from udpmon.archive.runs import address_of
from udpmon.base import jsonio
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State

FORMAT_VERSION = "1"
RAW = "pscheduler-raw"
HREF = "pscheduler-run-href"
FAILURES = "failures"
LOSS_RATE = "packet-loss-rate"

_NO_ADDRESS = "0.0.0.0"  # esmond insists on an address, even where a name is the key
_LONGEST_INPUT = 128
_SUMS = [{"summary-type": "aggregation", "summary-window": s} for s in (300, 3600, 86400)]
_STOCK_SUMMARIES = {
    "throughput": [{"summary-type": "average", "summary-window": 86400}],
    "throughput-subintervals": [],
    "packet-count-sent": _SUMS,
    "packet-count-lost": _SUMS,
    "packet-duplicates": [],
    "packet-reorders": [],
    LOSS_RATE: _SUMS,
    FAILURES: [],
    HREF: [],
}
_COUNTS = {
    "throughput": "throughput",
    "packet-count-sent": "packets.sent",
    "packet-count-lost": "packets.lost",
    "packet-duplicates": "packets.duplicated",
    "packet-reorders": "packets.reordered",
}


def series_key(result: Json) -> str:
    """A hash of the series' names. Unlike esmond's own checksum, it tells case apart."""
    return hashlib.sha256(jsonio.dumps(series_of(result)[:3]).encode()).hexdigest()[:32]


def own_record(result: Json, lane: int) -> Json:
    """The record that holds a series' whole results.

    It depends on names alone, so that failed runs, which know no address, share it.
    """
    return {
        "subject-type": "network-element",
        **_parameters(result, str(as_address(result["sender"]) or _NO_ADDRESS), lane),
        "event-types": [{"event-type": name} for name in (RAW, HREF, FAILURES)],
    }


def stock_record(result: Json, lane: int, loss_rate: bool) -> Json | None:
    """The record that the stock graphs read, or None if the result lacks an address."""
    source, destination = address_of(result, "sender"), address_of(result, "receiver")
    if not (source and destination):
        return None
    record: Json = {
        "subject-type": "point-to-point",
        **_parameters(result, source, lane),
        "destination": destination,
        "input-destination": result["receiver"][:_LONGEST_INPUT],
        "ip-transport-protocol": "udp",
        "event-types": [
            {"event-type": name, "summaries": summaries}
            for name, summaries in _STOCK_SUMMARIES.items()
            if loss_rate or name != LOSS_RATE
        ],
    }
    offered = result.get("offered", {})
    flows = offered.get("flows") or 1
    if "throughput" in offered:
        record["bw-target-bandwidth"] = str(round(offered["throughput"] / flows))
    if flows > 1:
        record["bw-parallel-streams"] = str(flows)
    if "duration-s" in offered:
        record["time-duration"] = f"{offered['duration-s']:.10g}"
    return record


def series_in(record: Json) -> Series | None:
    """The series of one of our records, or None for an incomplete or another writer's record."""
    *names, mode = (record.get(f"udpmon-{field}") for field in Series._fields)
    if not all(names):
        return None
    sender, receiver, series, measurement = map(str, names)
    return Series(sender, receiver, series, measurement, mode)


def is_plain_stream(result: Json) -> bool:
    """Whether the run is like a stock test: an even stream on one path between two udpmons."""
    return (
        result["measurement"] == "stream"
        and not {"paths", "bursts", "one-ended"} & set(result)
        and not lookup(result, "spec.json.burst-size")
    )


def failure(result: Json) -> Json | None:
    """The failure event of a run that was not made or found the path dead; otherwise None."""
    dead = result["verdict"]["state"] == State.FAIL.word and not lookup(result, "packets.sent")
    if result["succeeded"] and not dead:
        return None
    return {"error": result.get("error") or result["verdict"]["reasons"][0]}


def stock_figures(result: Json, loss_rate: bool) -> dict[str, Any]:
    """Values by event type; none unless the run says something about the path."""
    conclusive = result["succeeded"] and State.named(result["verdict"]["state"]).conclusive
    sent, lost = lookup(result, "packets.sent"), lookup(result, "packets.lost")
    if not (conclusive and sent and is_plain_stream(result)) or result.get("partial"):
        return {}
    counts = {name: lookup(result, path) for name, path in _COUNTS.items()}
    values: dict[str, Any] = {name: round(n) for name, n in counts.items() if n is not None}
    if lookup(result, "intervals.json"):
        values["throughput-subintervals"] = [
            {"start": one["start"], "duration": one["duration"], "val": round(one["throughput"])}
            for one in result["intervals"]["json"]
        ]
    if loss_rate and lost is not None:
        values[LOSS_RATE] = {"numerator": lost, "denominator": sent}
    return values


def reads_back_as(event_type: str, written: Any, read: Any) -> bool:
    """Whether esmond stored what was written. It returns counts and ratios as floats."""
    if event_type == LOSS_RATE:
        return bool(abs(read - written["numerator"] / written["denominator"]) <= 1e-12 * read)
    return bool(read == (float(written) if event_type in _COUNTS else written))


def _parameters(result: Json, source: str, lane: int) -> dict[str, str]:
    names = series_of(result)._asdict()
    return {
        "source": source,
        "measurement-agent": source,
        "input-source": result["sender"][:_LONGEST_INPUT],
        "tool-name": "pscheduler/udpmon",
        "pscheduler-test-type": "udpmon",
        "udpmon-format": FORMAT_VERSION,
        "udpmon-key": series_key(result),
        "udpmon-lane": str(lane),
        **{f"udpmon-{field}": name for field, name in names.items() if name},
    }
