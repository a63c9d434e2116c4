"""The figures of some flows. docs/reference/measuring.md defines each."""

from __future__ import annotations

import math
from dataclasses import astuple, replace
from typing import Sequence, TypeVar

from udpmon.analysis import histograms, pacing
from udpmon.analysis.location import Attribution
from udpmon.model.pairing import Flow, Leg
from udpmon.model.plan import Plan
from udpmon.model.result import (
    Arrived,
    Bounds,
    DelayVariation,
    Figures,
    GapFigures,
    LossLocation,
    LossPattern,
    Offered,
    Packets,
    Rates,
    Reordering,
)

T = TypeVar("T")


def rates(plan: Plan, size: int, packet_rate: float) -> Rates:
    mode = plan.frames
    return Rates(
        throughput=8.0 * size * packet_rate,
        wire_rate=8.0 * (size + plan.overhead) * packet_rate,
        data_rate=float(mode.data_bps / mode.packet_rate) * packet_rate if mode else None,
    )


def offered(plan: Plan, size: int, packet_rate: float, flows: int, seconds: float) -> Offered:
    return Offered(
        mode=plan.frames.name if plan.frames else None,
        packet_size=size,
        spacing_us=1e6 / packet_rate,
        flows=flows,
        rates=rates(plan, size, packet_rate * flows),
        duration_s=seconds,
        ip_version=plan.ip_version,
    )


def all_offered(parts: Sequence[Offered]) -> Offered:
    """Of several senders together. It has a mode, a size or a spacing only if they share one."""
    return Offered(
        mode=_shared([part.mode for part in parts]),
        packet_size=_shared([part.packet_size for part in parts]),
        spacing_us=_shared([part.spacing_us for part in parts]),
        flows=sum(part.flows for part in parts),
        rates=all_rates([part.rates for part in parts]),
        duration_s=max(part.duration_s for part in parts),
        ip_version=parts[0].ip_version,
    )


def _shared(values: Sequence[T]) -> T | None:
    return values[0] if len(set(values)) == 1 else None


def all_rates(parts: Sequence[Rates]) -> Rates:
    data_rates = [part.data_rate for part in parts if part.data_rate is not None]
    return Rates(
        throughput=math.fsum(part.throughput for part in parts),
        wire_rate=math.fsum(part.wire_rate for part in parts),
        data_rate=math.fsum(data_rates) if data_rates else None,
    )


def summed(parts: Sequence[Figures]) -> Figures:
    """The counts and the rates of several senders together."""
    sent = sum(part.packets.sent for part in parts)
    places = zip(*(astuple(part.loss_location) for part in parts))
    arrived = [part.rates for part in parts if part.rates]
    return Figures(
        Packets.counted(sent, sum(part.packets.received for part in parts)),
        LossLocation(*map(sum, places)),
        all_rates(arrived) if arrived else None,
    )


def of_mixed_modes(whole: Figures, parts: Sequence[Figures]) -> Figures:
    """The whole run's figures, less those that need one packet size and one spacing."""
    variation = whole.delay_variation
    if variation:
        variation = replace(variation, buffer_frames=None, buffer_bytes=None)
    return replace(whole, rates=summed(parts).rates, gaps=None, delay_variation=variation)


def counts(flows: Sequence[Flow], blame: Attribution) -> Figures:
    """The figures that make sense for flows of different steps, too."""
    packets = Packets.counted(sum(f.sent for f in flows), sum(f.received for f in flows))
    packets.duplicated = sum(flow.seen.duplicated for flow in flows)
    packets.reordered = sum(flow.seen.reordered for flow in flows)
    packets.too_late = sum(flow.seen.too_late for flow in flows)
    packets.damaged = blame.damaged or None
    return Figures(packets, blame.location, reordering=_reordering(flows))


def of_flows(
    flows: Sequence[Flow], blame: Attribution, plan: Plan, size: int, coarse: bool | None
) -> Figures:
    """For flows that ran at one time. `coarse` says that they were sent in batches, if known."""
    packet_rates = [rate for rate in map(_packet_rate, flows) if rate is not None]
    jitters = [flow.seen.jitter_ns for flow in flows if flow.seen.jitter_ns is not None]
    return replace(
        counts(flows, blame),
        rates=rates(plan, size, sum(packet_rates)) if packet_rates else None,
        loss_pattern=_loss_pattern(flows),
        gaps=_gaps(flows, coarse),
        delay_variation=_delay_variation(flows, size),
        jitter=round(max(jitters), 6) / 1e6 if jitters else None,
    )


def _packet_rate(flow: Flow) -> float | None:
    """Over the whole run. The arrivals alone do not span it if an end of the stream was lost."""
    gaps = flow.seen.gaps
    count, span_ns = (gaps.count, gaps.span_ns) if gaps else (flow.received, 0)
    seconds = max(span_ns, flow.sending_ns if flow.seen.head or flow.tail else 0) / 1e9
    return count / seconds if seconds > 0 else None


def arrival_packet_rate(flows: Sequence[Flow]) -> float:
    """How fast packets came while they came, from the first arrival to the last."""
    spans = [flow.seen.gaps for flow in flows if flow.seen.gaps and flow.seen.gaps.span_ns > 0]
    return sum(gaps.count * 1e9 / gaps.span_ns for gaps in spans)


def of_legs(legs: Sequence[Leg], blame: Attribution, plan: Plan) -> Figures:
    """For whole legs that ran at one time."""
    flows = [flow for leg in legs for flow in leg.flows]
    coarse = any(pacing.is_coarse(leg.sent) for leg in legs)
    figures = of_flows(flows, blame, plan, legs[0].tx.size, coarse)
    if legs[0].rx.corrupted is not None:
        figures.packets.corrupted = sum(leg.rx.corrupted or 0 for leg in legs)
    figures.arrived = _arrived(legs)
    figures.pacing = pacing.of_steps([leg.tx for leg in legs])
    return figures


def brief(figures: Figures) -> Figures:
    """A copy without the histograms, for a row of a table."""
    pattern, order = figures.loss_pattern, figures.reordering
    gaps, variation = figures.gaps, figures.delay_variation
    return replace(
        figures,
        packets=replace(figures.packets),
        loss_pattern=replace(pattern, histogram=None) if pattern else None,
        reordering=replace(order, histogram=None) if order else None,
        gaps=replace(gaps, histogram=None) if gaps else None,
        delay_variation=replace(variation, histogram=None) if variation else None,
    )


def _loss_pattern(flows: Sequence[Flow]) -> LossPattern:
    bins = histograms.joined(flow.loss_runs for flow in flows)
    outages_s = [length / flow.packet_rate for flow in flows for length, _ in flow.loss_runs]
    arrived = [flow for flow in flows if flow.received]
    return LossPattern(
        head=sum(flow.seen.head for flow in arrived) if arrived else None,
        tail=sum(flow.tail for flow in arrived) if arrived else None,
        runs=histograms.total(bins),
        longest_run=bins[-1][0] if bins else 0,
        longest_outage_ms=max(outages_s, default=0.0) * 1000,
        histogram=histograms.logarithmic(bins, 4),
    )


def _reordering(flows: Sequence[Flow]) -> Reordering | None:
    received = sum(flow.received for flow in flows)
    if not received:
        return None
    bins = histograms.joined(flow.seen.extents for flow in flows)
    return Reordering(
        ratio=sum(flow.seen.reordered for flow in flows) / received,
        max_extent=bins[-1][0] if bins else 0,
        max_lateness_ms=max(flow.seen.max_lateness_ns for flow in flows) / 1e6,
        window=min(flow.seen.window for flow in flows),
        histogram=histograms.logarithmic(bins, 4),
    )


def _gaps(flows: Sequence[Flow], coarse: bool | None) -> GapFigures | None:
    each = [flow.seen.gaps for flow in flows if flow.seen.gaps]
    if not each:
        return None
    count = sum(gaps.count for gaps in each)
    mean = sum(gaps.span_ns for gaps in each) / count
    squares = sum(
        gaps.count * (gaps.variance + (gaps.span_ns / gaps.count - mean) ** 2) for gaps in each
    )
    histogram, mode = histograms.of_gaps(each)
    return GapFigures(
        mean_us=mean / 1000,
        mode_us=mode,
        deviation_us=math.sqrt(max(squares / count, 0)) / 1000,
        min_us=min(gaps.min_ns for gaps in each) / 1000,
        max_us=max(gaps.max_ns for gaps in each) / 1000,
        coarse=coarse,
        histogram=histogram,
    )


def buffer_frames(variation_ns: int, packet_rate: float) -> int:
    return math.ceil(round(variation_ns * packet_rate / 1e9, 9))


def _delay_variation(flows: Sequence[Flow], size: int) -> DelayVariation | None:
    flows = [flow for flow in flows if flow.received > 1]
    delays = [flow.seen.delay for flow in flows if flow.seen.delay]
    bins = histograms.joined(delay.variation for delay in delays)
    if not bins:
        return None
    drifts = [delay.drift_ppm for delay in delays if delay.drift_ppm is not None]
    frames = buffer_frames(bins[-1][0], sum(flow.packet_rate for flow in flows))
    return DelayVariation(
        median_us=histograms.percentile(bins, 500) / 1000,
        p999_us=histograms.percentile(bins, 999) / 1000,
        max_us=bins[-1][0] / 1000,
        drift_ppm=max(drifts, key=abs) if drifts else None,
        growing=any(delay.growing for delay in delays) if drifts else None,
        buffer_frames=frames,
        buffer_bytes=frames * size,
        histogram=histograms.logarithmic(bins, 4, 1000),
    )


def _arrived(legs: Sequence[Leg]) -> Arrived | None:
    dscp = sorted({each for leg in legs for each in leg.rx.dscp})
    ttl = sorted({each for leg in legs for each in leg.rx.ttl})
    return Arrived(dscp, ttl, sum(leg.rx.ecn_marked for leg in legs)) if dscp else None


def bounds(packets: Packets, size: float) -> Bounds | None:
    """What a run without loss shows, at 95 % confidence."""
    if packets.lost or not packets.sent:
        return None
    return Bounds(loss=min(3 / packets.sent, 1.0), bit_error=3 / (8 * packets.sent * size))


def snr_cost(packets: Packets) -> float | None:
    """This is 1 - sqrt(1 - loss), in a form that keeps its digits when the loss is small."""
    return None if packets.loss is None else packets.loss / (1 + math.sqrt(1 - packets.loss))
