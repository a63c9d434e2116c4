"""The passive endpoint: it collects the engine's figures of other equipment's streams."""

from __future__ import annotations

import errno
import time
from dataclasses import replace

from udpmon.analysis.passive_streams import progress
from udpmon.base.records import Event
from udpmon.host import buffers, history, route
from udpmon.model.modes import Mode
from udpmon.model.observation import EndpointFacts, Observation, Outage, Stop
from udpmon.model.passive import (
    MOST_ROWS,
    Origin,
    PassiveReceiving,
    PortCounts,
    SeenStream,
    StreamCounts,
)
from udpmon.model.plan import Plan
from udpmon.model.ports import PortEvidence
from udpmon.model.timeline import Timeline
from udpmon.run.addresses import Addresses
from udpmon.run.endpoint import Endpoint
from udpmon.run.engine import Settings, nanoseconds
from udpmon.run.events import EngineError, IntervalCounts
from udpmon.run.job import Job
from udpmon.run.receiver import histogram_settings, keep_longest

# A run without a duration is over when every stream has been silent for this long.
END_SILENCE_SECONDS = 3


class Collector:
    """Keeps the passive engine's events, in bounded memory."""

    def __init__(self, expected: Mode | None) -> None:
        self._expected = expected
        self._port = PortCounts()
        self._streams: dict[int, SeenStream] = {}
        self._timeline = Timeline.empty()
        self._outages: list[Outage] = []

    @property
    def full(self) -> bool:
        counts = [each.counts for each in self._streams.values() if each.counts]
        return len(self._streams) + sum(len(each.threads) for each in counts) >= MOST_ROWS

    def add_stream(self, origin: Origin) -> None:
        if not self.full:
            self._streams[origin.stream] = SeenStream(origin)

    def take(self, event: Event) -> None:
        if event.kind == "stream":
            self._update(event.read(StreamCounts))
        elif event.kind in ("progress", "step"):
            self._port = event.read(PortCounts)
            for counts in self._port.streams:
                self._update(counts)
        elif event.kind == "interval":
            interval = event.read(IntervalCounts)
            stream = self._streams.get(interval.stream)
            if stream and stream.is_of(self._expected):
                self._timeline.add(interval.index, interval.row)
        elif event.kind == "outage":
            keep_longest(self._outages, event.read(Outage))

    def _update(self, counts: StreamCounts) -> None:
        if counts.stream in self._streams:
            self._streams[counts.stream] = replace(self._streams[counts.stream], counts=counts)

    def so_far(self, facts: EndpointFacts, ports: PortEvidence | None = None) -> PassiveReceiving:
        return PassiveReceiving(
            stations=[],
            facts=facts,
            port=self._port,
            streams=list(self._streams.values()),
            timeline=self._timeline.copy(),
            outages=list(self._outages),
            ports=ports,
            full=self.full,
        )


class Listener(Endpoint):
    """The streams may flow before it starts and after it ends, so the host's drop counters are
    never seen at rest. They are watched as one step that has no end."""

    role = "passive"

    def __init__(self, job: Job, plan: Plan, addresses: Addresses) -> None:
        spec = job.spec
        self._collector = Collector(spec.mode)
        self._ready_at = self._ended_at = 0.0
        usual = buffers.wanted(spec.packet_size, float(spec.packet_rate))
        settings: Settings = {
            "local": addresses.listen,
            "port": spec.data_port,
            "peer": job.peers.get(0),
            "buffer": spec.buffer_size or (usual if spec.mode else buffers.LARGEST_REQUEST),
            "expected-frames-per-second": spec.mode.frames_per_second if spec.mode else None,
            "patience-ns": nanoseconds(spec.wait_seconds),
            "duration-ns": nanoseconds(float(spec.duration)),
            "silence-ns": nanoseconds(END_SILENCE_SECONDS) if spec.open_ended else None,
            "interval-ns": nanoseconds(float(spec.interval)),
            **histogram_settings(spec),
        }
        super().__init__(job, plan, addresses, settings)

    def explain(self, error: EngineError) -> str:
        if error.what != "cannot listen":
            return super().explain(error)
        fix = {
            errno.EADDRINUSE: "Stop the program that holds it, or give another --data-port."
            " To count beside a recorder, use 'udpmon watch'.",
            errno.EACCES: "Give a --data-port above 1023.",
        }.get(error.errno or 0, "Check --listen.")
        where = f"UDP port {self.job.spec.data_port} of {self.addresses.listen}"
        return f"Cannot listen on {where}: {error.why}. {fix}"

    def handle(self, event: Event) -> None:
        self._collector.take(event)
        if event.kind == "ready":
            self._ready_at = time.monotonic()
            self.drops.begin(0)
        elif event.kind == "found":
            self._follow(event.read(Origin))
        elif event.kind == "progress":
            shown = progress(self._collector.so_far(self.facts), self.job.spec.mode)
            if shown:
                self.job.on_progress(shown)
        elif event.kind == "end":
            self._ended_at = time.monotonic()
        if event.kind in ("found", "progress") and self._collector.full:
            self.engine.order("quit")

    def _follow(self, origin: Origin) -> None:
        self._collector.add_stream(origin)
        if origin.stream == 1:
            self.facts.address = origin.local
            self.settle(route.interface_named(origin.interface), self.job.spec.receiver_cpu)
        self.drops.watch([origin.interface])

    def stop(self, why: Stop) -> None:
        self.engine.order("quit")

    def lost_packets(self) -> bool:
        shown = progress(self._collector.so_far(self.facts), self.job.spec.mode)
        return bool(shown and shown.missing)

    def linger_seconds(self) -> float:
        cached = self._ended_at + history.CACHE_SECONDS - time.monotonic()
        return min(super().linger_seconds(), cached)

    def add_to(self, observation: Observation) -> None:
        ports = self.drops.evidence(0)
        observation.receive = seen = self._collector.so_far(self.facts_now(), ports)
        waited = seen.port.start_ns / 1e9 - self._ready_at
        ports.rises = [replace(r, start=r.start - waited, end=r.end - waited) for r in ports.rises]
