"""A result's lists as tables. A column with nothing in it is left out."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from udpmon.base.formatting import format_count
from udpmon.base.jsonio import Json, lookup
from udpmon.views import figures, names, states
from udpmon.views.phrases import fill, items

MAX_INTERVAL_ROWS = 300


class Column(NamedTuple):
    heading: str
    template: str
    numeric: bool = True


class Table(NamedTuple):
    title: str
    columns: list[Column]
    rows: list[list[str]]


_COUNTS = (
    Column("Lost / Sent", "{packets.lost:count} / {packets.sent:count}"),
    Column("Loss", "{packets.loss:percent}"),
    Column("Where", "{where}", numeric=False),
    Column("Reordered", "{packets.reordered:if}{packets.reordered:count}"),
)
_CPU = Column("CPU out / in", "{sender-cpu-load:percent} / {receiver-cpu-load:percent}")
_VERDICT = Column("Verdict", "{state}", numeric=False)
_WIRE_RATES = (
    Column("Offered (wire)", "{offered.wire-rate:rate}"),
    Column("Received (wire)", "{wire-rate:rate}"),
)
_INTERVALS = (
    Column("Interval", "{span}", numeric=False),
    Column("Throughput", "{throughput:rate}"),
    Column("Lost / Sent", "{lost:count} / {sent:count}"),
    Column("Reordered", "{reordered:if}{reordered:count}"),
    Column("Duplicated", "{duplicated:if}{duplicated:count}"),
    Column("Jitter", "{jitter:ms}"),
)
_SWEEP = (
    Column("Bytes", "{offered.packet-size:count}"),
    Column("Spacing", "{offered.spacing-us:precise} us"),
    *_WIRE_RATES,
    *_COUNTS,
    _CPU,
    Column("Sender", "{pacing.held:unless}too slow", numeric=False),
)
_RAMP = (Column("Phase", "{phase}", numeric=False), *_WIRE_RATES, *_COUNTS, _VERDICT)
_DIAGNOSIS = (
    _RAMP[0],
    Column("Port", "{source-port}"),
    _SWEEP[0],
    *_RAMP[1:-1],
)
_STEPS = {"ramp": ("Ramp steps", _RAMP), "diagnose": ("Steps of the diagnosis", _DIAGNOSIS)}
_EVIDENCE = (Column("Fault", "{kind}", numeric=False), Column("Evidence", "{text}", numeric=False))
_PATHS = (
    Column("Sender", "{sender}", numeric=False),
    Column("Receiver", "{receiver}", numeric=False),
    Column("Mode", "{own-mode}", numeric=False),
    _WIRE_RATES[1],
    *_COUNTS,
    _VERDICT,
)
_SEGMENTS = (
    *_PATHS[:2],
    Column("Lost / Sent", "{lost:count} / {sent:count}"),
    Column("On the path", "{lost-on-path:count}"),
    Column("Verdict", "{verdict.state}", numeric=False),
    Column("Segment", "{status}", numeric=False),
)
_FLOWS = (
    Column("Flow", "{flow}"),
    Column("Sender", "{several:if}{sender}", numeric=False),
    Column("Throughput", "{throughput:rate}"),
    *_COUNTS,
    Column("Jitter", "{jitter:ms}"),
)
_STREAMS = (
    Column("Stream", "{stream}"),
    Column("From", "{sender} port {port}", numeric=False),
    Column("Format", "{format}", numeric=False),
    Column("VTP", "{vtp:yes-no}", numeric=False),
    Column("Station", "{station}", numeric=False),
    Column("Mode", "{mode}", numeric=False),
    Column("Bytes", "{packet-size:count}"),
    Column("Lasted", "{duration-s:s}"),
    *_COUNTS,
)
_SECONDS_LOST = (
    Column("Seconds lost", "{lost-s:precise}"),
    Column("Silent", "{silent-s:if}{silent-s:precise}"),
    Column("In packets", "{packet-loss-s:if}{packet-loss-s:precise}"),
    Column("Wrong mode", "{wrong-mode-s:if}{wrong-mode-s:precise}"),
    Column("Unseen", "{unseen-s:if}{unseen-s:precise}"),
)
_STATIONS = (
    Column("Station", "{station}", numeric=False),
    _VERDICT,
    Column("Mode", "{mode}", numeric=False),
    Column("Throughput", "{throughput:rate}"),
    *_COUNTS,
    Column("Clock", "{clock-offset-s:s}"),
    *_SECONDS_LOST,
)
_SCANS = (
    _STATIONS[0],
    Column("Scan", "{scan}", numeric=False),
    Column("Start", "{start:moment}", numeric=False),
    Column("Watched", "{watched-s:precise} s"),
    Column("Outcome", "{outcome}", numeric=False),
    *_SECONDS_LOST,
)
_THREADS = (
    Column("Stream", "{stream}"),
    Column("Station", "{station}", numeric=False),
    Column("Thread", "{thread}"),
    Column("Frames/s", "{frames-per-second:count}"),
    Column("First frame", "{frame-time:moment}", numeric=False),
    *_COUNTS,
    Column("Duplicated", "{packets.duplicated:if}{packets.duplicated:count}"),
    Column("Invalid", "{invalid:if}{invalid:count}"),
)
_LATENCY = (
    Column("Bytes", "{packet-size:count}"),
    Column("Answered / Sent", "{received:count} / {sent:count}"),
    Column("Minimum", "{min-us:us}"),
    Column("Median", "{median-us:us}"),
    Column("99 %", "{p99-us:us}"),
    Column("Longest", "{max-us:us}"),
)
_BURSTS = (
    Column("Bursts", "{count:count}"),
    Column("Packets", "{size:count}"),
    Column("Gap", "{gap-us:us}"),
    Column("Overflowed", "{overflowed:yes-no}", numeric=False),
    Column("Queue (packets)", "{at-least}{buffer-packets:count}"),
    Column("Queue (bytes)", "{at-least}{buffer-bytes:count}"),
    Column("Drained at (wire)", "{drain-wire-rate:rate}"),
)
_OUTAGES = (
    Column("Start (UTC)", "{start}", numeric=False),
    Column("Offset", "{offset-s:precise} s"),
    Column("Length", "{duration-ms:ms}"),
    Column("Packets", "{packets:count}"),
    Column("Sender", "{sender}", numeric=False),
    Column("Flow", "{flow}"),
)
_COUNTERS = (
    Column("Counter", "{name}", numeric=False),
    Column("Sender", "{sender:count}"),
    Column("Receiver", "{receiver:count}"),
)


def tables(result: Json) -> list[Table]:
    """Every table that has rows, the main one first."""
    steps = _STEPS.get(result.get("measurement", ""), ("Sweep steps", _SWEEP))
    flows, paths = items(result, "flows"), items(result, "paths")
    flows = flows if len(flows) > max(len(paths), 1) else []
    found = (
        _table("Segments", _SEGMENTS, list(map(_by_name, items(result, "segments")))),
        _table("Paths", _PATHS, _parts(_with_own_modes(paths))),
        _table("Stations", _STATIONS, _parts(items(result, "stations"))),
        _scans(items(result, "scans")),
        _table("Streams", _STREAMS, items(result, "streams")),
        _table("Threads", _THREADS, items(result, "threads")),
        _intervals(items(result, "intervals")),
        _table("Faults", _EVIDENCE, _evidence(result)),
        _table(*steps, _parts(items(result, "steps"))),
        _table("Round trips", _LATENCY, items(result, "latency")),
        _table("Bursts", _BURSTS, _bursts(result)),
        _table("Flows", _FLOWS, _parts([{**each, "several": bool(paths)} for each in flows])),
        _table("Outages", _OUTAGES, _outages(result)),
        _table("Host counters (all traffic, as hints)", _COUNTERS, _counters(result)),
    )
    return [table for table in found if table.columns]


def hosts(result: Json) -> Table:
    """Everything known of the two ends, side by side."""
    ends = [lookup(result, f"hosts.{end}") or {} for end in ("sender", "receiver")]
    rows = [[figure.label, *map(figure.text, ends)] for figure in figures.HOST_FIGURES]
    columns = [Column(heading, "", numeric=False) for heading in ("", "Sender", "Receiver")]
    return Table("Hosts", columns, [row for row in rows if any(row[1:])])


def _table(title: str, columns: Sequence[Column], sources: Sequence[Json]) -> Table:
    cells = {column: [fill(column.template, source) for source in sources] for column in columns}
    used = [column for column in columns if any(cells[column])]
    return Table(title, used, [list(row) for row in zip(*(cells[column] for column in used))])


def _parts(parts: Sequence[Json]) -> list[Json]:
    return [
        {
            **_by_name(part),
            "where": _where(part.get("loss-location", {})),
            "state": states.label(part) if "verdict" in part or "error" in part else None,
        }
        for part in parts
    ]


def _with_own_modes(paths: Sequence[Json]) -> Sequence[Json]:
    modes = [lookup(path, "offered.mode") for path in paths]
    if len(set(modes)) < 2:
        return paths
    return [{**path, "own-mode": mode} for path, mode in zip(paths, modes)]


def _by_name(part: Json) -> Json:
    ends = [end for end in ("sender", "receiver") if end in part]
    return {**part, **{end: names.end(part, end) for end in ends}}


def _outages(result: Json) -> list[Json]:
    """With several senders, an outage is said to be a sender's. Its flow is, too, if need be."""
    outages, paths, flows = (items(result, key) for key in ("outages", "paths", "flows"))
    if not paths:
        return outages
    senders = {flow.get("flow"): names.end(flow, "sender") for flow in flows}
    flow_shown: Json = {} if len(flows) > len(paths) else {"flow": None}
    return [{**each, "sender": senders.get(each.get("flow")), **flow_shown} for each in outages]


def _scans(scans: Sequence[Json]) -> Table:
    if len(scans) <= MAX_INTERVAL_ROWS:
        return _table("Scans", _SCANS, scans)
    flawed = [scan for scan in scans if scan.get("outcome") != "whole"]
    return _table(f"Scans that were not whole, of {len(scans):,}", _SCANS, flawed)


def _evidence(result: Json) -> list[Json]:
    return [
        {"kind": None if line else fault.get("kind"), "text": text}
        for fault in lookup(result, "diagnosis.faults") or ()
        for line, text in enumerate(fault.get("evidence", ()))
    ]


def _where(location: Json) -> str:
    places = [place for place in ("sender", "path", "receiver", "unknown") if location.get(place)]
    if len(places) == 1:
        return places[0]
    return ", ".join(f"{place} {format_count(location[place])}" for place in places)


def _intervals(intervals: Sequence[Json]) -> Table:
    timed = [each for each in intervals if "start" in each and "duration" in each]
    group = max(1, -(-len(timed) // MAX_INTERVAL_ROWS))
    rows = [_merge(timed[first : first + group]) for first in range(0, len(timed), group)]
    spans = [(row["start"], row["start"] + row["duration"]) for row in rows]
    # As many decimals as it takes to tell the two ends of every interval apart.
    places = next((n for n in (1, 2) if all(round(a, n) != round(b, n) for a, b in spans)), 3)
    for row, (start, end) in zip(rows, spans):
        row["span"] = f"{start:.{places}f} - {end:.{places}f}"
    title = "Intervals (seconds; UDP payload received)"
    return _table(title if group == 1 else f"{title}, {group} to a row", _INTERVALS, rows)


def _merge(intervals: Sequence[Json]) -> Json:
    merged = {**intervals[-1], "start": intervals[0]["start"]}
    for key in ("duration", "sent", "lost", "reordered", "duplicated"):
        if any(key in each for each in intervals):
            merged[key] = sum(each.get(key, 0) for each in intervals)
    if merged["duration"] and all("throughput" in each for each in intervals):
        bits = sum(each["throughput"] * each["duration"] for each in intervals)
        merged["throughput"] = bits / merged["duration"]
    return merged


def _bursts(result: Json) -> list[Json]:
    bursts = result.get("bursts", {})
    return [{**bursts, "at-least": "" if bursts.get("overflowed") else "at least "}]


def _counters(result: Json) -> list[Json]:
    sender, receiver = (
        lookup(result, f"hosts.{end}.counters.json") or {} for end in ("sender", "receiver")
    )
    return [
        {"name": name, "sender": sender.get(name), "receiver": receiver.get(name)}
        for name in sorted({*sender, *receiver})
    ]
