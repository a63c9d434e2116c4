"""The lists in the result of `udpmon recv`: streams, threads, intervals and outages."""

from __future__ import annotations

from typing import Iterator, Sequence

from udpmon.base.jsonio import Json, utc
from udpmon.foreign.hearing import Hearing
from udpmon.foreign.legacy.figures import defined, packet_counts
from udpmon.foreign.legacy.verdict import OUTAGE_WARN_MS
from udpmon.foreign.streams import Stream, sources, span_seconds, station_name


def _listed(rows: Sequence[Json]) -> Json | None:
    return {"json": list(rows)} if rows else None


def tables(hearing: Hearing, utc_offset_ns: int) -> Json:
    names: dict[int, set[str]] = {}
    for source in sources(hearing.streams):
        for stream in source.streams:
            names.setdefault(stream.number, set()).add(source.name)
    wanted = hearing.wanted
    streams = [
        {
            **_stream(stream, names.get(stream.number, set()), utc_offset_ns),
            **(_counted(stream) if stream in wanted else {}),
        }
        for stream in hearing.streams
    ]
    threads = [
        _thread(stream, thread, utc_offset_ns)
        for stream in wanted
        if stream.format == "vdif"
        for thread in sorted(stream.threads, key=lambda each: (each["station"], each["thread"]))
    ]
    return defined({"streams": _listed(streams), "threads": _listed(threads)})


def _packets(counts: Sequence[Json], unplaced: int = 0) -> Json:
    sent, received, duplicated, reordered = (
        sum(each[key] for each in counts)
        for key in ("expected", "received", "duplicated", "reordered")
    )
    sent, received = sent + unplaced, received + unplaced
    more = {"duplicated": duplicated, "reordered": reordered}
    return {**packet_counts(sent, received), **more} if sent else {}


def _timed(holder: Json, utc_offset_ns: int) -> Json:
    return {
        "start": utc((holder["first-ns"] + utc_offset_ns) / 1e9),
        "duration-s": span_seconds(holder),
    }


def _stream(stream: Stream, modes: set[str], utc_offset_ns: int) -> Json:
    return defined(
        {
            "stream": stream.number,
            "sender": stream.address,
            "port": stream.facts["port"],
            "format": stream.format,
            "vtp": None if stream.format == "udpmon" else stream.facts["vtp"],
            "station": stream.stations[0] if len(stream.stations) == 1 else None,
            "mode": min(modes) if len(modes) == 1 else None,
            "packet-size": stream.size,
            **_timed(stream.facts, utc_offset_ns),
        }
    )


def _counted(stream: Stream) -> Json:
    packets = _packets([flow.seen for flow in stream.flows()], stream.unplaced)
    bits = 8.0 * stream.size * (packets.get("received", 0) - 1)
    throughput = bits / stream.seconds if bits > 0 and stream.seconds > 0 else None
    invalid = stream.facts["invalid"] or None
    return defined({"packets": packets, "throughput": throughput, "invalid": invalid})


def _thread(stream: Stream, thread: Json, utc_offset_ns: int) -> Json:
    rate = thread["frames-per-second"]
    # A frame with a wrong time would count as lost, though it came.
    counted = "counts" in thread and not thread["mistimed"]
    return defined(
        {
            "stream": stream.number,
            "station": station_name(thread["station"]),
            "thread": thread["thread"],
            "frames-per-second": None if thread["rate-open"] else rate or None,
            "frame-time": utc(
                thread["first-second"] + (thread["first-frame"] / rate if rate else 0)
            ),
            **_timed(thread, utc_offset_ns),
            "invalid": thread["invalid"],
            "packets": _packets([thread["counts"]]) if counted else None,
        }
    )


def timeline(hearing: Hearing, interval_s: float, utc_offset_ns: int) -> Json:
    outages = sorted(_outages(hearing, utc_offset_ns), key=lambda each: each["offset-s"])
    return defined(
        {"intervals": _listed(_intervals(hearing, interval_s)), "outages": _listed(outages)}
    )


def _intervals(hearing: Hearing, interval_s: float) -> list[Json]:
    """Lost packets count in the interval in which the next one arrived."""
    streams, width = hearing.wanted, interval_s * hearing.timeline.width
    end = (max(stream.facts["last-ns"] for stream in streams) - hearing.latest["start-ns"]) / 1e9
    datagrams = sum(stream.facts["datagrams"] for stream in streams)
    size = sum(stream.size * stream.facts["datagrams"] for stream in streams) / datagrams
    keys = ("sent", "received", "duplicated", "reordered")
    rows = [{key: row.get(key, 0) for key in keys} for row in hearing.timeline.rows]
    # A packet that came late was missing in an earlier interval, and belongs there.
    for later, earlier in zip(rows[::-1], rows[-2::-1]):
        late = max(later["received"] - later["sent"], 0)
        later["received"] -= late
        earlier["received"] += late
    while len(rows) > 1 and end - (len(rows) - 1) * width < width / 10:
        rows[-2:] = [{key: rows[-2][key] + rows[-1][key] for key in keys}]
    found = []
    for index, row in enumerate(rows if end > 0 else ()):
        start = index * width
        duration = end - start if index == len(rows) - 1 else width
        found.append(
            {
                "start": round(start, 9),
                "duration": round(duration, 9),
                **row,
                "lost": row["sent"] - row["received"],
                "throughput": round(8 * size * row["received"] / duration, 1),
            }
        )
    return found


def _outages(hearing: Hearing, utc_offset_ns: int) -> Iterator[Json]:
    flows = {
        flow.number: (stream.number, holder["first-ns"], flow.packet_rate)
        for stream in hearing.wanted
        for flow, (holder, _) in zip(stream.flows(), stream.counted())
    }
    for outage in (each for each in hearing.outages if each["flow"] in flows):
        number, first_ns, rate = flows[outage["flow"]]
        began_ns = first_ns + outage["first"] / rate * 1e9
        if outage["packets"] * 1000 / rate >= OUTAGE_WARN_MS:
            yield {
                "start": utc((began_ns + utc_offset_ns) / 1e9),
                "offset-s": (began_ns - hearing.latest["start-ns"]) / 1e9,
                "duration-ms": outage["packets"] * 1000 / rate,
                "packets": outage["packets"],
                "flow": number,
            }
