"""Counts the streams that other equipment sends to a port, and sends nothing. It is `recv`."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Iterator, Sequence

from udpmon.analysis import location, passive_figures, passive_findings, verdict
from udpmon.analysis.location import Attribution
from udpmon.analysis.passive_streams import Stream, streams_of
from udpmon.host import buffers
from udpmon.model.finding import Finding, inconclusive, note, passed, warn
from udpmon.model.load import MAX_SECONDS
from udpmon.model.pairing import ObservedPath
from udpmon.model.passive import MOST_ROWS, PassiveReceiving
from udpmon.model.plan import Plan
from udpmon.model.procedure import OneEnded
from udpmon.model.result import Counted, HostFigures, Measurement, OneEndedPart, Result, Stated
from udpmon.model.spec import Spec
from udpmon.model.state import State

UNKNOWN = "unknown"
MOST_FINDINGS = 20  # of those that each stream can add, and as many notes


def listening(spec: Spec, wait_seconds: float, open_ended: bool) -> Spec:
    """A stream's spec for this procedure."""
    return replace(
        spec,
        measurement=Listen.name,
        duration=Fraction(MAX_SECONDS) if open_ended else spec.duration,
        wait_seconds=wait_seconds,
        open_ended=open_ended,
    )


class Listen(OneEnded):
    name = "listen"

    def complete(self, result: Result, path: ObservedPath, plan: Plan) -> list[Finding]:
        spec, stopped = plan.spec, path.receiver.stopped if path.receiver else None
        seen = path.receive if isinstance(path.receive, PassiveReceiving) else PassiveReceiving([])
        streams = streams_of(seen, spec.mode)
        wanted = [stream for stream in streams if stream.wanted]
        main = max(wanted or streams, key=lambda each: each.counts.datagrams, default=None)
        stated = passive_figures.stated(wanted, plan)
        result.sender = spec.source or (main.origin.address.lower() if main else UNKNOWN)
        result.series, result.offered = _series(stated, main), None
        result.one_ended = own = OneEndedPart("recv", offered=stated)
        if path.receiver and path.receiver.held:
            result.notes.append(note("watch-instead"))
        if not main:
            return list(_no_stream(seen, spec, stopped))

        result.start = passive_figures.start(seen)
        own.streams = list(passive_figures.stream_rows(streams, seen))
        own.threads = list(passive_figures.thread_rows(wanted, seen)) or None
        others = seen.port.strays + sum(s.counts.datagrams for s in streams if not s.wanted)
        cut_short = [inconclusive("interrupted", why=stopped)] * bool(
            stopped and not spec.open_ended
        )
        result.partial |= seen.full or bool(cut_short)
        faults, rest = [], [*cut_short, *_stream_findings(streams, seen, spec)]
        counted = [stream for stream in wanted if stream.flows]
        if counted:
            result.measured, blame = passive_figures.measure(counted, seen, plan)
            result.measured.figures.packets.foreign = others
            faults = _faults(result.measured, blame, spec)
            rest += _count_findings(result.measured, blame, seen, spec)
            result.notes[:0] = _notes(wanted, result.measured, seen, spec)
        else:
            invalid = sum(stream.counts.invalid for stream in wanted)
            own.packets = Counted(
                received=None if wanted else 0, invalid=invalid or None, foreign=others
            )
        _describe_hosts(result, main, seen)
        rest.sort(key=lambda each: -each.state)
        findings = faults + rest[:MOST_FINDINGS]
        # Without figures or findings, the engine is still learning the streams.
        measured = result.measured
        return findings or [_carried(measured, stated) if measured else inconclusive("running")]


def _series(stated: Stated, main: Stream | None) -> str:
    """With a mode to expect, even a run that receives nothing joins that mode's series."""
    word = stated.mode or (f"{main.origin.format}-{main.origin.size}B" if main else UNKNOWN)
    return f"recv:{word.replace('/', ':')}{'+ipv6' * (stated.ip_version == 6)}"


def _describe_hosts(result: Result, main: Stream, seen: PassiveReceiving) -> None:
    result.hosts.sender = HostFigures(address=main.origin.address)
    host, port, size = result.hosts.receiver, seen.port, main.origin.size
    host.socket_drops = port.drops
    host.cpu_load = port.cpu_ns / port.elapsed_ns if port.elapsed_ns else None
    host.interface_drops = seen.ports.total if seen.ports and host.interface else None
    rates = result.measured.figures.rates if result.measured else None
    if rates and rates.throughput:
        host.buffer_ms = buffers.held_ms(
            host.buffer_granted or 0, size, rates.throughput / 8 / size
        )


def _no_stream(seen: PassiveReceiving, spec: Spec, stopped: str | None) -> Iterator[Finding]:
    port, damaged = seen.port, location.damaged_among(seen.port.drops, seen.ports)
    if damaged:
        yield inconclusive("damaged-without-gap", packets=damaged)
    if port.strays:
        wanted = note("any-frames")
        if spec.mode:
            wanted = note("frames-of-mode", mode=spec.mode.name, bytes=spec.packet_size)
        yield inconclusive(
            "only-strays",
            datagrams=port.strays,
            port=spec.data_port,
            bytes=port.stray_size,
            address=port.stray_address,
            wanted=wanted.within("from-host", host=spec.source) if spec.source else wanted,
        )
    elif not damaged:
        why = note("and-also", what=stopped) if stopped else None
        seconds = port.elapsed_ns / 1e9
        yield inconclusive("nothing-came", port=spec.data_port, seconds=seconds, why=why)


def _stream_findings(
    streams: Sequence[Stream], seen: PassiveReceiving, spec: Spec
) -> Iterator[Finding]:
    wanted = [stream for stream in streams if stream.wanted]
    if seen.full or seen.port.crowded_out:
        yield inconclusive("too-many-streams", rows=MOST_ROWS)
    if spec.mode:
        yield from passive_findings.against_mode(streams, spec.mode)
    for stream in wanted:
        yield from passive_findings.of_stream(stream, spec.loss_warn)
    yield from passive_findings.interruptions(wanted, seen.port.now_ns)


def _faults(measured: Measurement, blame: Attribution, spec: Spec) -> list[Finding]:
    faults = verdict.faults(measured.figures, blame, spec, own_queue_ns=0)
    blames_path = any(each.state in (State.WARN, State.FAIL) for each in faults)
    return faults + [warn("sender-or-path")] * blames_path


def _count_findings(
    measured: Measurement, blame: Attribution, seen: PassiveReceiving, spec: Spec
) -> Iterator[Finding]:
    packets, damaged = measured.figures.packets, location.damaged_among(seen.port.drops, seen.ports)
    for code, dropped in (
        ("overflow-without-gap", seen.port.drops - damaged - blame.receiver),
        ("damaged-without-gap", damaged - blame.damaged),
    ):
        if dropped > spec.loss_warn * packets.sent:
            yield inconclusive(code, packets=dropped)
    if (packets.loss or 0) <= spec.loss_warn:
        yield from verdict.too_short(packets.sent, spec)


def _carried(measured: Measurement, stated: Stated) -> Finding:
    packets, rates = measured.figures.packets, measured.figures.rates
    what = stated.mode or note("payload-rate", rate=rates.throughput if rates else 0)
    if stated.mode and (stated.flows or 1) > 1:
        what = note("from-stations", what=what, stations=stated.flows)
    seconds = measured.duration_s
    return passed("carried-for", what=what, seconds=seconds, lost=packets.lost, sent=packets.sent)


def _notes(
    streams: Sequence[Stream], measured: Measurement, seen: PassiveReceiving, spec: Spec
) -> Iterator[Finding]:
    yield note("ends-unknown")
    if spec.open_ended:
        yield note("no-duration")
    if measured.figures.delay_variation and any(s.origin.format != "udpmon" for s in streams):
        yield note("nominal-times")
    packets = measured.figures.packets
    if packets.damaged:
        yield note("damaged", packets=packets.damaged, host=spec.dest)
    if packets.lost and seen.ports and seen.ports.hidden_port:
        yield note("hidden-port", host=spec.dest, interface=seen.ports.hidden_port)
    each = [found for stream in streams for found in passive_findings.stream_notes(stream)]
    each += passive_findings.clock_notes(streams, seen.facts.utc_offset_ns or 0)
    yield from list(dict.fromkeys(each))[:MOST_FINDINGS]
