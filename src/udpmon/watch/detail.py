"""What a capture adds to the result of a whole watch: the tables and timing that `recv` gives."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator, Sequence

from udpmon.analysis import passive_figures, passive_findings, verdict
from udpmon.analysis.passive_streams import Stream, streams_of
from udpmon.model.finding import Finding, inconclusive, note
from udpmon.model.observation import EndpointFacts, Outage
from udpmon.model.passive import (
    MOST_ROWS,
    Origin,
    PassiveReceiving,
    PortCounts,
    SeenStream,
    StreamCounts,
)
from udpmon.model.plan import build
from udpmon.model.result import Counted, Measurement, Result
from udpmon.model.spec import Spec
from udpmon.run.receiver import keep_longest
from udpmon.watch.events import Ending, EnginePulse

MOST_STREAMS = 200  # Each has its histograms, so a longer watch keeps only the first in its tables.
_SAID_OF_STATIONS = ("invalid-frames",)


class Detail:
    def __init__(
        self,
        spec: Spec,
        interfaces: Sequence[str],
        file: str | None,
        ports: Sequence[tuple[int, int]],
    ) -> None:
        self._spec, self._interfaces, self._file = spec, interfaces, file
        self._ports = ", ".join(f"{a}-{b}" if a < b else str(a) for a, b in ports)
        self._streams: dict[int, SeenStream] = {}
        self._outages: list[Outage] = []
        self.found = self.began_ns = 0
        self.ending: Ending | None = None

    def add(self, origin: Origin) -> None:
        self.found += 1
        if len(self._streams) == self.found - 1 < MOST_STREAMS:
            threads = sum(
                len(each.counts.threads) for each in self._streams.values() if each.counts
            )
            if len(self._streams) + threads < MOST_ROWS:
                self._streams[origin.stream] = SeenStream(origin)

    def update(self, counts: StreamCounts) -> None:
        if counts.stream in self._streams:
            self._streams[counts.stream] = replace(self._streams[counts.stream], counts=counts)

    def add_outage(self, outage: Outage) -> None:
        keep_longest(self._outages, outage)

    def complete(self, result: Result, news: EnginePulse) -> list[Finding]:
        self._describe_host(result, news)
        result.notes += self._notes(result, news)
        found = list(self._troubles(news))
        result.partial |= bool(found and self.found)
        known = [each.counts for each in self._streams.values() if each.counts]
        seen = PassiveReceiving(
            stations=[],
            facts=EndpointFacts(utc_offset_ns=news.utc_offset_ns),
            port=PortCounts(start_ns=min((each.first_ns for each in known), default=0)),
            streams=list(self._streams.values()),
            outages=self._outages,
        )
        streams, own = streams_of(seen, None), result.one_ended
        assert own
        if not result.measured:
            own.packets = Counted(received=0, foreign=news.strays)
            return found + ([] if self.found else [self._nothing(news)])
        result.measured.figures.packets.foreign = news.strays
        own.streams = list(passive_figures.stream_rows(streams, seen)) or None
        own.threads = list(passive_figures.thread_rows(streams, seen)) or None
        for stream in streams:
            of_stream = passive_findings.of_stream(stream, self._spec.loss_warn)
            found += [each for each in of_stream if each.code not in _SAID_OF_STATIONS]
            result.notes += passive_findings.stream_notes(stream)
        counted = [stream for stream in streams if stream.flows]
        if self.found > len(self._streams):
            result.notes.insert(
                0, note("first-streams-only", kept=len(streams), streams=self.found)
            )
        elif counted and self.ending:
            found += self._add_timing(result, result.measured, counted, seen)
        return found

    def _add_timing(
        self, result: Result, measured: Measurement, streams: list[Stream], seen: PassiveReceiving
    ) -> Iterator[Finding]:
        assert result.one_ended and result.one_ended.offered
        plan, own = build(self._spec, result.one_ended.offered.ip_version), measured.figures
        result.one_ended.offered = passive_figures.stated(streams, plan)
        timed, _ = passive_figures.measure(streams, seen, plan)
        own.packets.too_late = timed.figures.packets.too_late
        measured.figures = replace(
            timed.figures, packets=own.packets, loss_location=own.loss_location
        )
        measured.outages = timed.outages
        if not own.loss_location.unknown + own.loss_location.receiver:
            yield from verdict.outage(measured.figures)
        yield from verdict.queueing(measured.figures.delay_variation, own_queue_ns=0)
        if measured.figures.delay_variation:
            result.notes.append(note("nominal-times"))

    def _describe_host(self, result: Result, news: EnginePulse) -> None:
        host, elapsed = result.hosts.receiver, news.now_ns - self.began_ns
        host.memory_bytes = self.ending.memory_bytes if self.ending else None
        host.socket_drops = news.drops if news.drops or not self._file else None
        if not self._file:
            host.interface, host.timestamps = ",".join(self._interfaces), "kernel"
            host.interface_drops = news.interface_drops
            host.cpu_load = news.cpu_ns / elapsed if elapsed > 0 else None

    def _troubles(self, news: EnginePulse) -> Iterator[Finding]:
        end = self.ending or Ending()
        if end.ending in ("damaged", "untimed", "unreadable"):
            yield inconclusive("capture-damaged", offset=end.offset)
        if news.crowded_out:
            yield inconclusive("crowded-out", packets=news.crowded_out)
        if end.cut and self.found:
            yield inconclusive("headers-cut", packets=end.cut)

    def _notes(self, result: Result, news: EnginePulse) -> Iterator[Finding]:
        end = self.ending or Ending()
        if end.ending == "cut-off":
            result.partial = True
            yield note("capture-cut-off", packets=end.packets)
        if self.found:
            yield note("ends-unknown")
        if (
            self._file
            and not news.drops
            and result.measured
            and result.measured.figures.packets.lost
        ):
            yield note("file-hides-drops")
        if any(each.counts and each.counts.unread for each in self._streams.values()):
            yield note("joined-unread", packets=news.most_joined)
        if end.clock_steps:
            yield note("capture-clock-stepped")
        if end.other_port and self.found:
            yield note("other-port", port=end.other_port)

    def _nothing(self, news: EnginePulse) -> Finding:
        other = self.ending.other_port if self.ending else 0
        if news.strays and not other:
            return inconclusive(
                "only-strays",
                datagrams=news.strays,
                port=self._ports,
                bytes=news.stray_size,
                address=news.stray_address,
                wanted=note("any-frames").within("from-host", host=self._spec.source)
                if self._spec.source
                else note("any-frames"),
            )
        hint = note("other-port", port=other) if other else note("check-the-tap")
        seconds = (news.now_ns - self.began_ns) / 1e9
        return inconclusive("no-stream-seen", port=self._ports, seconds=seconds, hint=hint)
