"""The figures of some flows, under the result's keys. docs/reference/measuring.md defines each."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Sequence

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import histograms, outcome
from udpmon.foreign.legacy.legs import Flow, Leg
from udpmon.foreign.legacy.location import Location
from udpmon.model.modes import Mode

# With a smaller share of packets sent in batches, the gaps still describe the path.
COARSE_SHARE = 0.01


class Layers(NamedTuple):
    """How one packet's size differs from layer to layer."""

    ip_version: int
    overhead: int
    mode: Mode | None

    def rates(self, size: int, packet_rate: float) -> Json:
        rates = {
            "throughput": 8.0 * size * packet_rate,
            "wire-rate": 8.0 * (size + self.overhead) * packet_rate,
        }
        if self.mode:
            rates["data-rate"] = float(self.mode.data_bps / self.mode.packet_rate) * packet_rate
        return rates

    def offered(self, size: int, packet_rate: float, flows: int, seconds: float) -> Json:
        return defined(
            {
                "mode": self.mode.name if self.mode else None,
                "packet-size": size,
                "spacing-us": 1e6 / packet_rate,
                "flows": flows,
                **self.rates(size, packet_rate * flows),
                "duration-s": float(seconds),
                "ip-version": self.ip_version,
            }
        )


def defined(figures: Json) -> Json:
    """Without the figures that are undefined, and the groups that have none."""
    return {key: value for key, value in figures.items() if value is not None and value != {}}


def without_histograms(figures: Any) -> Any:
    if not isinstance(figures, dict):
        return figures
    return {key: without_histograms(value) for key, value in figures.items() if key != "histogram"}


def _sum(flows: Sequence[Flow], key: str) -> int:
    return sum(flow.seen[key] for flow in flows)


def _all(flows: Sequence[Flow], key: str) -> list[Any]:
    return [flow.seen[key] for flow in flows if key in flow.seen]


def packet_counts(sent: int, received: int) -> Json:
    loss = (sent - received) / sent if sent else None
    return defined({"sent": sent, "received": received, "lost": sent - received, "loss": loss})


def counts(flows: Sequence[Flow], where: Location) -> Json:
    """The figures that make sense for flows of different steps, too."""
    sent, received = sum(flow.sent for flow in flows), _sum(flows, "received")
    packets = packet_counts(sent, received)
    packets.update({key: _sum(flows, key) for key in ("duplicated", "reordered", "too-late")})
    return defined(
        {
            "packets": packets,
            "loss-location": where._asdict(),
            "reordering": _reordering(flows) if received else None,
        }
    )


def of_flows(flows: Sequence[Flow], legs: Sequence[Leg], where: Location, layers: Layers) -> Json:
    """For flows that ran at one time, and the legs that they belong to."""
    size = legs[0].tx["size"]
    gaps = [each for each in _all(flows, "gaps") if each["span-ns"] > 0]
    packet_rate = sum(each["count"] * 1e9 / each["span-ns"] for each in gaps)
    jitters = _all(flows, "jitter-ns")
    return defined(
        {
            **(layers.rates(size, packet_rate) if gaps else {}),
            **counts(flows, where),
            "loss-pattern": _loss_pattern(flows),
            "gaps": _gaps(_all(flows, "gaps"), any(map(is_coarse, legs))),
            "delay-variation": _delay_variation(flows, size),
            "jitter": round(max(jitters), 6) / 1e6 if jitters else None,
        }
    )


def of_legs(legs: Sequence[Leg], where: Location, layers: Layers) -> Json:
    """For whole legs that ran at one time."""
    flows = [flow for leg in legs for flow in leg.flows]
    figures = of_flows(flows, legs, where, layers)
    if "corrupted" in legs[0].rx:
        figures["packets"]["corrupted"] = sum(leg.rx["corrupted"] for leg in legs)
    return defined({**figures, "arrived": _arrived(legs), "pacing": _pacing(legs)})


def is_coarse(leg: Leg) -> bool:
    return bool(leg.tx["batched"] > COARSE_SHARE * outcome.sent(leg.tx))


def _loss_pattern(flows: Sequence[Flow]) -> Json:
    bins = histograms.joined(flow.loss_runs for flow in flows)
    outages_s = [length / flow.packet_rate for flow in flows for length, _ in flow.loss_runs]
    heard = [flow for flow in flows if flow.received]
    return defined(
        {
            "head": _sum(heard, "head") if heard else None,
            "tail": sum(flow.tail for flow in heard) if heard else None,
            "runs": histograms.total(bins),
            "longest-run": bins[-1][0] if bins else 0,
            "longest-outage-ms": max(outages_s, default=0.0) * 1000,
            "histogram": histograms.logarithmic(bins, 4) if bins else None,
        }
    )


def _reordering(flows: Sequence[Flow]) -> Json:
    bins = histograms.joined(_all(flows, "extents"))
    return defined(
        {
            "ratio": _sum(flows, "reordered") / _sum(flows, "received"),
            "max-extent": bins[-1][0] if bins else 0,
            "max-lateness-ms": max(_all(flows, "max-lateness-ns")) / 1e6,
            "window": min(_all(flows, "window")),
            "histogram": histograms.logarithmic(bins, 4) if bins else None,
        }
    )


def _gaps(flows: Sequence[Json], coarse: bool) -> Json:
    if not flows:
        return {}
    count = sum(gaps["count"] for gaps in flows)
    mean = sum(gaps["span-ns"] for gaps in flows) / count
    squares = sum(
        gaps["count"] * (gaps["variance"] + (gaps["span-ns"] / gaps["count"] - mean) ** 2)
        for gaps in flows
    )
    histogram, mode = histograms.of_gaps(flows) if "bins" in flows[0] else (None, None)
    return defined(
        {
            "mean-us": mean / 1000,
            "mode-us": mode,
            "deviation-us": math.sqrt(max(squares / count, 0)) / 1000,
            "min-us": min(gaps["min-ns"] for gaps in flows) / 1000,
            "max-us": max(gaps["max-ns"] for gaps in flows) / 1000,
            "coarse": coarse,
            "histogram": histogram,
        }
    )


def buffer_frames(variation_ns: int, packet_rate: float) -> int:
    return math.ceil(round(variation_ns * packet_rate / 1e9, 9))


def _delay_variation(flows: Sequence[Flow], size: int) -> Json:
    flows = [flow for flow in flows if flow.received > 1]
    delays = _all(flows, "delay")
    bins = histograms.joined(delay["variation"] for delay in delays)
    if not bins:
        return {}
    drifts = [delay["drift-ppm"] for delay in delays if "drift-ppm" in delay]
    frames = buffer_frames(bins[-1][0], sum(flow.packet_rate for flow in flows))
    return defined(
        {
            "median-us": histograms.percentile(bins, 500) / 1000,
            "p999-us": histograms.percentile(bins, 999) / 1000,
            "max-us": bins[-1][0] / 1000,
            "drift-ppm": float(max(drifts, key=abs)) if drifts else None,
            "growing": any(delay.get("growing") for delay in delays) if drifts else None,
            "buffer-frames": frames,
            "buffer-bytes": frames * size,
            "histogram": histograms.logarithmic(bins, 4, 1000),
        }
    )


def _arrived(legs: Sequence[Leg]) -> Json:
    seen = {key: sorted({each for leg in legs for each in leg.rx[key]}) for key in ("dscp", "ttl")}
    marked = sum(leg.rx["ecn-marked"] for leg in legs)
    return {**seen, "ecn-marked": marked} if seen["dscp"] else {}


def _pacing(legs: Sequence[Leg]) -> Json:
    steps = [leg.tx for leg in legs if leg.tx["sends"]]
    if not steps:
        return {}
    timed = [step for step in steps if step["sends"] > 1]
    ratios = [step["last-due-ns"] / step["last-sent-ns"] for step in timed]
    reached = sum(
        8.0 * step["size"] * step["packet-rate"] * len(step["flows"]) * ratio
        for step, ratio in zip(timed, ratios)
    )
    gaps = sum(step["sends"] - 1 for step in timed)
    return defined(
        {
            "throughput": reached if timed else None,
            "rate-ratio": min(ratios, default=None),
            "held": all(outcome.held_rate(step) for step in steps),
            "on-time": sum(step["on-time"] for step in timed) / gaps if timed else None,
            "max-late-us": max(step["max-late-ns"] for step in steps) / 1000,
            "end-late-us": max(step["last-sent-ns"] - step["last-due-ns"] for step in steps) / 1000,
            "longest-stall-us": max(step["longest-stall-ns"] for step in steps) / 1000,
            "burst": max(step["batch"] for step in steps),
            "burst-share": sum(step["batched"] for step in steps) / sum(map(outcome.sent, steps)),
        }
    )


def consequences(packets: Json, payload_bytes: int) -> Json:
    """What the loss, or its absence, means."""
    if not packets["sent"]:
        return {}
    bounds = {"loss": min(3 / packets["sent"], 1.0), "bit-error": 3 / (8 * payload_bytes)}
    loss = packets["loss"]
    return defined(
        {
            "bounds": None if packets["lost"] else bounds,
            "snr-cost": loss / (1 + math.sqrt(1 - loss)),  # 1 - sqrt(1 - loss), without cancelling
        }
    )
