"""The verdict and the summary rows, alike in the text, the HTML and the report."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from udpmon.base.jsonio import Json, lookup
from udpmon.views.phrases import items, join


class Row(NamedTuple):
    label: str
    text: str


# Each row is a label, then its phrases.
_RUN = (
    ("Sender", "{sender}"),
    ("Receiver", "{receiver}"),
    ("Paths", "{path-count:if}{path-count}, summed below; the hosts are those of the first"),
    ("Started", "{start:moment}", "ran {duration-s:s}", "{partial:if}not to its end"),
    (
        "Traffic",
        "{measurement}",
        "seen by udpmon {one-ended} alone",
        "{offered.mode}",
        "{offered.packet-size:count}-byte packets",
        "every {offered.spacing-us:precise} us",
        "in bursts of {bursts.size:count}",
        "{flows-shown} flows",
        "IPv{offered.ip-version}",
    ),
)
_RAMP = (
    (
        "Ramp",
        "highest rate that passed {throughput:rate} of UDP payload",
        "{ramp-limit}",
    ),
    ("Highest mode", "{ramp.highest-mode}"),
    (
        "Overload",
        "{ramp.policed:if}policed",
        "{ramp.policed:unless}not policed",
        "{ramp.overload-wire-rate:rate} arrived on the wire",
    ),
)
_RATES = tuple(
    (label, f"{{{key}:rate}} {layer} received{{at-best}}", f"{{asked.{key}:rate}} {{how-asked}}")
    for label, key, layer in (
        ("Data rate", "data-rate", "of samples"),
        ("Payload rate", "throughput", "of UDP payload"),
        ("Wire rate", "wire-rate", "on the wire"),
    )
)
_LATENCY = (
    (
        "Round trip",
        "minimum {latency.min-us:us}",
        "median {latency.median-us:us}",
        "99 % within {latency.p99-us:us}",
    ),
    (
        "Latency fit",
        "slope {latency.slope-ns-per-byte:number} ns/byte",
        "intercept {latency.intercept-us:us}",
    ),
)
_LOSS = (
    (
        "Packets",
        "{packets.sent:count} sent",
        "{packets.received:count} received",
        "{packets.duplicated:count} duplicated",
        "{packets.too-late:if}{packets.too-late:count} too late",
        "{packets.corrupted:count} corrupted",
        "{packets.foreign:if}{packets.foreign:count} foreign",
    ),
    (
        "Loss",
        "{packets.lost:count} lost",
        "{packets.loss:if}{packets.loss:percent}",
        "below {bounds.loss:percent-bound} at 95 % confidence",
    ),
    (
        "Where lost",
        "{packets.lost:if}sender {loss-location.sender:count}",
        "{packets.lost:if}path {loss-location.path:count}",
        "{packets.lost:if}receiver {loss-location.receiver:count}",
        "{packets.lost:if}unknown {loss-location.unknown:count}",
    ),
    (
        "Loss runs",
        "{loss-pattern.runs:if}{loss-pattern.runs:count} in all",
        "{loss-pattern.runs:if}the longest {loss-pattern.longest-run:packets}",
        "{loss-pattern.runs:if}lasting {loss-pattern.longest-outage-ms:ms}",
        "{loss-pattern.head:if}{loss-pattern.head:count} lost at the start",
        "{loss-pattern.tail:if}{loss-pattern.tail:count} lost at the end",
    ),
    ("Bit errors", "below {bounds.bit-error:ratio-bound} at 95 % confidence"),
    ("SNR cost", "{snr-cost:percent} of signal-to-noise"),
    (
        "Bottleneck",
        "{shared-bottleneck:if}shared by the stations",
        "{shared-bottleneck:unless}no sign of a shared one",
    ),
)
_TIMING = (
    (
        "Reordering",
        "{packets.reordered:unless}none",
        "{packets.reordered:if}{packets.reordered:count} reordered",
        "{reordering.ratio:if}{reordering.ratio:percent}",
        "{reordering.max-extent:if}largest extent {reordering.max-extent:count}",
        "{reordering.max-extent:if}at most {reordering.max-lateness-ms:ms} late",
    ),
    (
        "Arrival gaps",
        "mean {gaps.mean-us:us}",
        "commonest {gaps.mode-us:us}",
        "deviation {gaps.deviation-us:us}",
        "longest {gaps.max-us:us}",
        "{gaps.coarse:if}batched by the hosts",
    ),
    (
        "Delay variation",
        "median {delay-variation.median-us:us}",
        "99.9 % within {delay-variation.p999-us:us}",
        "largest {delay-variation.max-us:us}",
        "{delay-variation.growing:if}growing by {delay-variation.drift-ppm:number} us/s",
    ),
    (
        "Buffer implied",
        "{delay-variation.buffer-bytes:count} bytes",
        "{delay-variation.buffer-frames:packets}",
    ),
    ("Jitter", "{jitter:ms} (RFC 3550)"),
    (
        "One-way delay",
        "{one-way-delay.min-ms:ms} +/- {one-way-delay.uncertainty-ms:ms}",
        "from the {one-way-delay.method}",
    ),
)
_PATH = (
    (
        "Arrived with",
        "DSCP {arrived.dscp:list}",
        "TTL {arrived.ttl:list}",
        "{arrived.ecn-marked:if}{arrived.ecn-marked:count} ECN congestion marks",
    ),
    (
        "Probes",
        "{probes.small:unless}none arrived",
        "{probes.small:if}{probes.answered:unless}no answer came back",
        "{probes.full-size:if}full size passes",
        "{probes.small:if}{probes.full-size:unless}full size does not pass",
        "largest that passes {probes.largest-size:count} bytes",
        "round trip {probes.round-trip-ms:ms}",
    ),
    (
        "Pacing",
        "{pacing.held:if}held the rate",
        "{pacing.held:unless}did not hold the rate",
        "{pacing.rate-ratio:share} of that offered",
        "{pacing.on-time:percent} of gaps within 1 us",
        "at most {pacing.max-late-us:us} late",
        "{pacing.burst-share:if}{pacing.burst-share:percent} in bursts of up to {pacing.burst}",
    ),
)
_HOST = (
    "{name}",
    "{address}",
    "port {port}",
    "on {interface}",
    "MTU {mtu}",
    "buffer {buffer-asked:count} bytes asked",
    "{buffer-granted:count} granted",
    "holding {buffer-ms:ms}",
    "CPU {cpu-load:load} of a core",
    "offload {offload}",
    "{timestamps} timestamps",
    "{socket-drops:count} socket drops",
    "{interface-drops:count} interface drops",
    "{clock-synchronized:unless}clock not synchronised",
)
_RAMP_LIMITS = {
    "ceiling": "the most that was asked for",
    "path": "limited by the path",
    "host": "limited by a host",
}


def state(result: Json) -> str:
    """The verdict's state, or "not measured" for a run or path that failed."""
    if result.get("succeeded") is False or "error" in result:
        return "not measured"
    return str(lookup(result, "verdict.state") or "not measured")


def reasons(result: Json) -> list[str]:
    """Why, and what to do. A failed run's error is among them."""
    given = list(lookup(result, "verdict.reasons") or [])
    error = result.get("error")
    if error and not any(error.rstrip(".").lower() in reason.lower() for reason in given):
        given.insert(0, error)
    return given


def run_rows(result: Json) -> list[Row]:
    """Which run this is."""
    flows = lookup(result, "offered.flows")
    view = {**result, "flows-shown": None if flows == 1 else flows}
    view["path-count"] = len(items(result, "paths"))
    if result.get("measurement") in ("sweep", "ramp", "latency"):
        # Size and spacing change from step to step; the table has them.
        view["offered"] = {**result.get("offered", {}), "packet-size": None, "spacing-us": None}
    return _rows(_RUN, view)


def figure_rows(result: Json) -> list[Row]:
    """What was measured."""
    measurement = result.get("measurement", "stream")
    view = {**result, "ramp-limit": _RAMP_LIMITS.get(lookup(result, "ramp.limit"))}
    view["at-best"] = " at best" if measurement == "sweep" else ""
    if measurement == "stream":
        offered = "offered within a burst" if "bursts" in result else "offered"
        view["asked"] = result.get("offered")
        view["how-asked"] = offered if "packets" in result else "planned"
    ramp = _RAMP if measurement == "ramp" else ()
    return _rows((*ramp, *_RATES, *_LATENCY, *_LOSS, *_TIMING, *_PATH), view)


def host_rows(result: Json) -> list[Row]:
    """Each end in a line."""
    rows = (
        Row(f"{end.title()} host", join(_HOST, lookup(result, f"hosts.{end}") or {}))
        for end in ("sender", "receiver")
    )
    return [row for row in rows if row.text]


def rows(result: Json) -> list[Row]:
    return run_rows(result) + figure_rows(result) + host_rows(result)


def _rows(layout: Sequence[Sequence[str]], view: Json) -> list[Row]:
    filled = (Row(label, join(phrases, view)) for label, *phrases in layout)
    return [row for row in filled if row.text]
