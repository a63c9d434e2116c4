"""The figures and the findings of a stream, on one path and on all of a run's together."""

from __future__ import annotations

from typing import Iterator, Sequence

from udpmon.analysis import (
    bottleneck,
    disks,
    figures,
    histograms,
    location,
    pacing,
    timeline,
    verdict,
)
from udpmon.analysis.location import Attribution, Cause, Suspect
from udpmon.model.finding import Finding, fail, note, passed
from udpmon.model.pairing import Flow, Leg, ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.procedure import Judgement
from udpmon.model.result import BurstFigures, Figures, Measurement, OneWayDelay, Packets, Part
from udpmon.model.spec import Spec

PREAMBLE_AND_GAP_BYTES = 24  # with the frame check: on the wire, but not in a queue


def judge(path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan) -> Judgement | None:
    alone = _at_sender_alone(path, plan)
    if alone or not path.legs:
        return alone or _at_receiver_alone(path, plan)
    spec, (leg,) = plan.spec, path.legs
    at_socket = _socket_blame(paths, path.path.receiver, spec)
    blame = location.of_part(leg.flows, at_socket)
    found = figures.of_legs([leg], blame, plan)
    flows = [_flow_part(flow, path, at_socket, plan) for flow in leg.flows]
    arrival_rate = figures.arrival_packet_rate(leg.flows)
    findings = verdict.faults(found, blame, spec, pacing.own_queue_ns(leg.tx, arrival_rate))
    if disks.held_sender_up(path):
        findings = [each for each in findings if each.code != "slow-sender"]
    findings = [*disks.faults(path, plan), *findings]
    findings += verdict.uneven_flows(flows, spec)
    if (found.packets.loss or 0) <= spec.loss_warn:
        findings += verdict.too_short(found.packets.sent, spec)
    offered = figures.offered(
        plan, spec.packet_size, float(spec.packet_rate), spec.parallel, float(spec.duration)
    )
    findings = findings or [_carried(found.packets, offered.rates.throughput, plan)]
    return Judgement(Measurement(found, flows=flows), findings, offered=offered)


def total(judged: Sequence[tuple[ObservedPath, Judgement]], plan: Plan) -> Judgement | None:
    """None if no path has both ends' reports."""
    paired = [
        (path, each.measured)
        for path, each in judged
        if path.legs and not _at_sender_alone(path, plan)
    ]
    if not paired:
        return None
    spec, paths = plan.spec, [path for path, _ in paired]
    legs = [path.legs[0] for path in paths]
    receivers = dict.fromkeys(path.path.receiver for path in paths)
    blames = {each: _socket_blame(paths, each, spec) for each in receivers}
    found = figures.of_legs(legs, location.summed(blames.values()), plan)
    if spec.sender_modes:
        found = figures.of_mixed_modes(found, [each.figures for _, each in paired])
    payload_bytes = sum(leg.tx.size * flow.sent for leg in legs for flow in leg.flows)
    measured = Measurement(
        found,
        duration_s=timeline.longest_s(paths, spec),
        bounds=figures.bounds(found.packets, payload_bytes / max(found.packets.sent, 1)),
        snr_cost=figures.snr_cost(found.packets),
        intervals=timeline.intervals(paths, spec),
        outages=timeline.outages(paths, spec) or None,
        flows=[flow for _, each in paired for flow in each.flows or ()],
        bursts=_bursts(legs[0], plan),
        one_way_delay=_one_way_delay(paths[0]) if spec.one_way_delay else None,
    )
    findings = list(_burst_findings(measured.bursts, found))
    whole = [each for each in paired if each[0].legs[0].tx.status == "ok"]
    whole = [each for each in whole if not each[0].legs[0].running]
    if spec.other_sources and len(whole) > 1:
        shared = bottleneck.shared([p for p, _ in whole], [m.figures for _, m in whole], plan)
        measured.shared_bottleneck = shared is not None
        findings += filter(None, [shared])
    notes = [each for pair in blames.items() for each in _socket_notes(paths, *pair)]
    return Judgement(measured, findings, notes)


def _into(paths: Sequence[ObservedPath], receiver: int) -> list[ObservedPath]:
    return [path for path in paths if path.path.receiver == receiver and path.legs]


def _socket_blame(paths: Sequence[ObservedPath], receiver: int, spec: Spec) -> Attribution:
    into = _into(paths, receiver)
    return location.of_legs([path.legs[0] for path in into], timeline.loss_by_time(into, spec))


def _socket_notes(
    paths: Sequence[ObservedPath], receiver: int, blame: Attribution
) -> Iterator[Finding]:
    into = _into(paths, receiver)
    host, drops = into[0].receiver_name, location.socket_drops([p.legs[0].rx for p in into])
    if blame.damaged:
        yield note("damaged", packets=blame.damaged, host=host)
    if drops > blame.receiver + blame.damaged:
        yield note(
            "other-socket-drops", host=host, drops=drops, ours=blame.receiver + blame.damaged
        )


def _flow_part(flow: Flow, path: ObservedPath, at_socket: Attribution, plan: Plan) -> Part:
    leg, blame = path.legs[0], location.of_part([flow], at_socket)
    found = figures.of_flows([flow], blame, plan, leg.tx.size, pacing.is_coarse(leg.sent))
    return Part(
        flow=flow.number,
        sender=path.sender_name,
        receiver=path.receiver_name,
        figures=figures.brief(found),
    )


def _at_sender_alone(path: ObservedPath, plan: Plan) -> Judgement | None:
    """The totals that came over the data path, when the receiver's last report never did."""
    sent = path.last_step.stream if path.last_step else None
    failed = path.receiver and not path.receiver.succeeded
    reported = path.legs and (not path.legs[0].rx.running or not failed)
    if not sent or not sent.outcome or reported:
        return None
    packets = Packets.counted(sent.packets, min(sent.outcome.received, sent.packets))
    unplaced = Suspect(Cause.NO_RECEIVER_REPORT, packets.lost)
    blame = location.attribute(packets.lost, sent.refused, 0, [unplaced])
    seconds = timeline.due_s(max(flow.sent for flow in sent.flows), plan.spec)
    measured = Measurement(Figures(packets, blame.location), duration_s=seconds)
    return Judgement(measured, [], [note("sender-alone")])


def _at_receiver_alone(path: ObservedPath, plan: Plan) -> Judgement | None:
    """The counts up to the last packet that arrived, when the sender's report never did."""
    if not path.station or not path.station.steps:
        return None
    spec, rx = plan.spec, path.station.steps[0]
    flows = [
        Flow(number, seen.expected, 0, seen, float(spec.packet_rate))
        for number, seen in enumerate(rx.flows, path.first_flow)
    ]
    if not any(flow.received for flow in flows):
        return None
    lost = sum(flow.lost for flow in flows)
    blame = location.attribute(
        lost, 0, location.socket_drops([rx]), [Suspect(Cause.NO_SENDER_REPORT, lost)]
    )
    found = figures.of_flows(flows, blame, plan, spec.packet_size, coarse=False)
    seconds = timeline.due_s(max(flow.sent for flow in flows), spec)
    remark = note("receiver-alone", seconds=seconds, silent=rx.silent_ns / 1e9)
    return Judgement(Measurement(found, duration_s=seconds), [], [remark])


def _carried(packets: Packets, throughput: float, plan: Plan) -> Finding:
    spec = plan.spec
    what: str | Finding = spec.mode.name if spec.mode else note("payload-rate", rate=throughput)
    if spec.mode and spec.parallel > 1:
        what = note("flows-of", flows=spec.parallel, what=what)
    if spec.burst_size:
        what = note("bursts-of", size=spec.burst_size, what=what)
    return passed("carried", what=what, lost=packets.lost, sent=packets.sent)


def _bursts(leg: Leg, plan: Plan) -> BurstFigures | None:
    spec, seen = plan.spec, leg.flows[0].seen.bursts
    if not seen or not spec.burst_size:
        return None
    found = BurstFigures(
        spec.burst_size, float(spec.burst_gap * 10**6), histograms.total(seen.queued)
    )
    if seen.queued:
        packets = histograms.percentile(seen.queued, 500)
        wire_bytes = spec.packet_size + plan.overhead
        found.overflowed = 2 * seen.overflowed > found.count and packets > 0
        found.buffer_packets = packets
        found.buffer_bytes = packets * (wire_bytes - PREAMBLE_AND_GAP_BYTES)
        found.drain_wire_rate = 8e9 * wire_bytes * seen.gaps / seen.span_ns
    return found


def _burst_findings(bursts: BurstFigures | None, found: Figures) -> Iterator[Finding]:
    """Says what the loss of a burst test means."""
    if bursts and bursts.overflowed and 2 * found.loss_location.path > found.packets.lost:
        yield fail(
            "bursts-overflow",
            size=bursts.size,
            packets=bursts.buffer_packets,
            bytes=bursts.buffer_bytes,
            rate=bursts.drain_wire_rate,
        )


def _one_way_delay(path: ObservedPath) -> OneWayDelay | None:
    """By the clocks if they vouch for themselves; the round trip bounds it in any case."""
    leg, send, receive = path.legs[0], path.send, path.receive
    delays = [flow.seen.delay.first_min_ns for flow in leg.flows if flow.seen.delay]
    if not (delays and leg.tx.round_trip_ns and send and receive):
        return None
    half = leg.tx.round_trip_ns / 2
    stated = (send.facts.clock_error_ns, receive.facts.clock_error_ns)
    error = sum(half if each is None else each for each in stated)
    denied = any(own and own.clock_synchronized is False for own in (path.sender, path.receiver))
    delay = min(delays) + (receive.facts.utc_offset_ns or 0) - leg.sent.start_utc_ns
    if denied or error >= half or receive.facts.clock_steps or delay < -error:
        return OneWayDelay(half / 1e6, half / 1e6, "round-trip")
    return OneWayDelay(delay / 1e6, error / 1e6, "clocks")
