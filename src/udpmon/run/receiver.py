"""The receiving endpoint: it admits each sender, collects the engine's figures, and knows when no
more will come."""

from __future__ import annotations

import errno
import time
from dataclasses import replace

from udpmon.base.records import Event
from udpmon.host import buffers, cores, route
from udpmon.model.observation import (
    MOST_OUTAGES,
    LogRow,
    Observation,
    Outage,
    ReceiverStep,
    Receiving,
    Station,
    Stop,
    Trace,
)
from udpmon.model.plan import Plan
from udpmon.model.progress import Progress
from udpmon.model.spec import Spec
from udpmon.model.timeline import Timeline
from udpmon.run import disks, workers
from udpmon.run.addresses import Addresses, data_port
from udpmon.run.endpoint import Endpoint
from udpmon.run.engine import Settings, nanoseconds
from udpmon.run.events import EngineError, IntervalCounts, LogRows, Peer, StationNews
from udpmon.run.job import Job

BIND_SECONDS = 2.0  # pScheduler's previous run may still hold the port
FIRST_HELLO_SECONDS = 7.0
BETWEEN_STEPS_SECONDS = 3.0
FAREWELL_SECONDS = 1.0


class _Visitor:
    """One sender that has said hello."""

    def __init__(self, address: str) -> None:
        self.station = Station([], Timeline.empty(), [], address)
        self.latest: ReceiverStep | None = None  # of the step under way
        self.streaming = False
        self.step = 0  # the latest to start
        self.gone_at = 0.0  # unless more comes from it

    def expect_within(self, seconds: float) -> None:
        self.gone_at = time.monotonic() + seconds

    @property
    def steps(self) -> list[ReceiverStep]:
        return [*self.station.steps, *filter(None, [self.latest])]


def keep_longest(outages: list[Outage], outage: Outage) -> None:
    outages.append(outage)
    if len(outages) > MOST_OUTAGES:
        outages.remove(min(outages, key=lambda each: each.packets))


def histogram_settings(spec: Spec) -> Settings:
    given = {"origin": spec.histogram_origin, "width": spec.histogram_width}
    return {f"histogram-{key}-ns": round(us * 1000) for key, us in given.items() if us is not None}


class Receiver(Endpoint):
    role = "receive"

    def __init__(self, job: Job, plan: Plan, addresses: Addresses, refuse: Stop | None) -> None:
        """With `refuse`, it listens only to tell the senders not to start."""
        spec = job.spec
        self._paths = plan.paths_to(job.participant)
        self._refuse = refuse
        silence = 0 if refuse else plan.procedure.longest_silence_seconds
        self._between_steps = max(BETWEEN_STEPS_SECONDS, silence)
        self._visitors: dict[int, _Visitor] = {}  # by the first of their flows
        self._logs: dict[str, list[LogRow]] = {"times": [], "lost": []}
        self._hello_by = time.monotonic() + max(
            FIRST_HELLO_SECONDS + plan.buffering_seconds, silence
        )
        self._leave_at = float("inf")
        self._leaving = False
        self._port = data_port(plan, self._paths[0], job)
        flows, peak = len(self._paths) * spec.parallel, plan.peak_of(self._paths)
        self.workers = workers.to_receive(plan, self._paths)
        packet_rate = float(peak.packet_rate) * cores.largest_share(flows, self.workers)
        settings: Settings = {
            "local": addresses.listen,
            "port": self._port,
            "patience-ns": nanoseconds(BIND_SECONDS),
            "buffer": spec.buffer_size or buffers.wanted(peak.size, packet_rate),
            "stations": len(self._paths),
            "flows": flows,
            "filling-ns": nanoseconds(plan.filling_seconds) or None,
            "workers": self.workers,
            "interval-ns": nanoseconds(float(spec.interval)) if plan.procedure.continuous else None,
            **histogram_settings(spec),
            "check-payload": spec.check_payload,
            "times": job.detail.times,
            "times-skip": job.detail.times_skip,
            "lost": job.detail.lost,
        }
        super().__init__(
            job,
            plan,
            addresses,
            settings,
            disks.open_for(plan, self._paths, "receiver") if refuse is None else None,
        )

    def explain(self, error: EngineError) -> str:
        where = f"UDP port {self._port} on {self.addresses.listen}"
        if error.errno == errno.EADDRINUSE:
            return f"{where} is in use. Stop the program that holds it, or give another data-port."
        if error.errno == errno.EACCES:
            return f"{where} needs privileges. Give a data-port above 1023."
        return super().explain(error)

    def handle(self, event: Event) -> None:
        if event.kind == "peer":
            self._consider(event.read(Peer))
        elif event.kind in self._logs:
            self._logs[event.kind] += event.read(LogRows).rows
        elif event.kind == "interval":
            counts = event.read(IntervalCounts)
            self._visitor_of(counts.flow).station.timeline.add(counts.index, counts.row)
        elif event.kind == "outage":
            outage = event.read(Outage)
            visitor = self._visitor_of(outage.flow)
            keep_longest(visitor.station.outages, replace(outage, step=visitor.step))
        elif event.kind == "route":
            visitor = self._visitors[event.read(StationNews).station]
            visitor.station.traces.append(event.read(Trace))
        elif event.kind in ("alive", "bye", "started", "progress", "step"):
            self._follow(event)

    def _visitor_of(self, flow: int) -> _Visitor:
        return self._visitors[flow - flow % self.job.spec.parallel]

    def _consider(self, peer: Peer) -> None:
        """The address that the stream really comes from decides what the policy allows."""
        if not self._visitors:
            self.facts.address = peer.local
            arrival = route.interface_named(peer.interface) if peer.interface else None
            self.settle(arrival, self.job.spec.receiver_cpu)
        visitor = self._visitors[peer.station] = _Visitor(peer.address)
        why, policy = self._refuse, self.job.policy
        if why is None and policy:
            refusal = policy.refusal(peer.address, self.plan.demand(self.job.participant))
            if refusal:
                visitor.station.refused, why = refusal, Stop.POLICY
        if why is None:
            self.engine.order("admit", {"station": peer.station})
        else:
            self.engine.order("refuse", {"station": peer.station, "why": why.value})
        visitor.expect_within(FAREWELL_SECONDS if why else self._between_steps)

    def _follow(self, event: Event) -> None:
        news, continuous = event.read(StationNews), self.plan.procedure.continuous
        visitor = self._visitors[news.station]
        station = visitor.station
        station.largest_probe = max(station.largest_probe, news.largest_probe)
        self.drops.watch(news.interfaces)
        # A server watches for its client, whose flows come first, and a client for any server.
        if news.station == 0 or self.job.participant == 0:
            self.heard(news.silent_ns)
        if event.kind == "bye":
            visitor.expect_within(0)
        elif event.kind == "alive" and not (station.steps and continuous):
            visitor.expect_within(self._between_steps)
        elif event.kind == "started":
            self._hello_by = 0  # The common start has passed for any that are missing.
            self.drops.begin(news.step)
            visitor.streaming, visitor.step = True, news.step
            visitor.expect_within(float("inf"))  # The engine ends the step in any case.
        elif event.kind == "progress":
            visitor.latest = replace(event.read(ReceiverStep), running=True)
            self._show_progress()
        elif event.kind == "step":
            step = self._kept(event.read(ReceiverStep))
            station.steps.append(step)
            visitor.latest, visitor.streaming = None, False
            if not any(each.streaming for each in self._visitors.values()):
                self.drops.end(step.step)
            farewell = FAREWELL_SECONDS if step.ended else 0
            visitor.expect_within(farewell if continuous else self._between_steps)

    def _kept(self, step: ReceiverStep) -> ReceiverStep:
        if not self.plan.procedure.keeps_gap_histograms:
            for flow in step.flows:
                if flow.received == flow.expected:  # Otherwise it helps to place the loss.
                    flow.delay = None
                if flow.gaps:
                    flow.gaps.bins = None
        # Cut off by us, it cannot tell a packet that is lost from one still on its way.
        step.running = self._leaving and not step.ended
        return step

    def _show_progress(self) -> None:
        if self.plan.paths_from(self.job.participant):
            return  # The sender speaks for this host.
        latest = [visitor.latest for visitor in self._visitors.values() if visitor.latest]
        sizes = {path.first_flow: self.plan.along(path).spec.packet_size for path in self._paths}
        payload_bytes = sum(
            sizes[first] * flow.received
            for first, visitor in self._visitors.items()
            for flow in (visitor.latest.flows if visitor.latest else ())
        )
        flows = [flow for step in latest for flow in step.flows]
        received = sum(flow.received for flow in flows)
        self.job.on_progress(
            Progress(
                seconds=latest[0].elapsed_ns / 1e9,
                received=received,
                missing=sum(flow.expected for flow in flows) - received,
                silent_seconds=min(step.silent_ns for step in latest) / 1e9,
                step=latest[0].step,
                packet_size=payload_bytes // max(received, 1),
            )
        )

    def tick(self) -> None:
        now = time.monotonic()
        all_came = len(self._visitors) == len(self._paths) or now > self._hello_by
        all_gone = all(now >= visitor.gone_at for visitor in self._visitors.values())
        if not self._leaving and ((all_came and all_gone) or now > self._leave_at):
            self._leaving = True
            self.engine.order("quit")

    def stop(self, why: Stop) -> None:
        self._refuse = why
        self._leave_at = time.monotonic() + FAREWELL_SECONDS
        self.engine.order("stop", {"why": why.value})

    def lost_packets(self) -> bool:
        """Loss at the very end leaves no gap in the numbers, but makes the engine wait for it."""
        steps = [step for visitor in self._visitors.values() for step in visitor.steps]
        return any(
            step.silent_ns > 1e8 or any(flow.received < flow.expected for flow in step.flows)
            for step in steps
        )

    def add_to(self, observation: Observation) -> None:
        visitors = (self._visitors.get(path.first_flow) for path in self._paths)
        stations = [
            replace(
                each.station,
                steps=list(map(self.with_drops, each.steps)),
                timeline=each.station.timeline.copy(),
                outages=list(each.station.outages),
                traces=list(each.station.traces),
            )
            if each
            else None
            for each in visitors
        ]
        observation.receive = Receiving(stations, self.facts_now(), **self._logs)
