"""The sending endpoint: it gives the engine each step of the procedure's program."""

from __future__ import annotations

import errno
import time
from dataclasses import replace
from fractions import Fraction

from udpmon.base.records import Event
from udpmon.host import buffers, route
from udpmon.host.names import Names
from udpmon.model.finding import note
from udpmon.model.observation import Observation, SenderStep, Sending, Stop, Trace
from udpmon.model.plan import Path, Plan
from udpmon.model.procedure import Step
from udpmon.model.progress import Progress
from udpmon.model.spec import Spec
from udpmon.model.timeline import Timeline
from udpmon.run import disks, workers
from udpmon.run.addresses import Addresses, data_port
from udpmon.run.endpoint import Endpoint
from udpmon.run.engine import Settings, engine_path, nanoseconds
from udpmon.run.events import EngineError, IntervalCounts, SenderProgress
from udpmon.run.job import Job

HELLO_SECONDS = 5.0
# The final trace needs this much of the slot and two round trips, so that nobody runs out of time.
TRACE_SECONDS = 4.0
# After a stall the sender runs this much too fast, as jive5ab does all the time. On a reserved
# circuit it stays within the capacity, so that its own haste is not taken for the path's loss.
MOST_CATCH_UP = 0.1
LEAST_CATCH_UP = 0.001
# A tentative step that ends in one of these ways does not end the run.
PATH_FAILURES = ("no-answer", "too-large", "peer-silent", "peer-gone")


def spacing_settings(packet_rate: Fraction) -> Settings:
    """The spacing as an exact fraction of nanoseconds."""
    spacing = (10**9 / packet_rate).limit_denominator(10**6)
    return {"spacing-numerator": spacing.numerator, "spacing-denominator": spacing.denominator}


def _one_ended_settings(spec: Spec) -> Settings:
    """Other equipment is sent the stream alone, as a sampler or the original UDPmon frames it."""
    settings = {"blind": True, "local-port": spec.source_port}
    if spec.mode is None:
        return {**settings, "payload": "udpmon"}
    return {
        **settings,
        "threads": spec.threads,
        "frames-per-second": spec.mode.frames_per_second // spec.threads,
        "log2-channels": (spec.mode.channels // spec.threads).bit_length() - 1,
        "bare": not spec.vtp,
    }


class Sender(Endpoint):
    role = "send"

    def __init__(self, job: Job, plan: Plan, addresses: Addresses, path: Path) -> None:
        self._program = plan.procedure.steps(plan)
        self._step: Step | None = None
        self._reports: list[SenderStep] = []
        self._latest: SenderStep | None = None  # of the step under way
        self._timeline = Timeline.empty()
        self._traces: list[Trace] = []
        self._stopping = False
        self._names = Names()
        self.workers = workers.to_send(plan, path)
        settings: Settings = {
            "peer": addresses.peer,
            "port": data_port(plan, path, job),
            "local": addresses.source,
            "tos": job.spec.ip_tos,
            "buffer": job.spec.buffer_size or buffers.SMALLEST_REQUEST,
            "first-flow": path.first_flow,
            "flows": job.spec.parallel,
            "patience-ns": nanoseconds(HELLO_SECONDS + plan.buffering_seconds),
            "give-up-ns": nanoseconds(job.give_up_seconds) or None,
            "launch-time": job.spec.launch_time,
            **(_one_ended_settings(job.spec) if plan.one_ended else {"route": True}),
        }
        super().__init__(job, plan, addresses, settings, disks.open_for(plan, [path], "sender"))
        self.facts.peer = addresses.peer

    def explain(self, error: EngineError) -> str:
        if error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH):
            return f"There is no route to {self.addresses.peer}. Check the host's interfaces."
        if "etf" in error.what and error.errno == errno.EPERM:
            return (
                "Launch times for etf need a privilege. Use fq, or run:"
                f" sudo setcap cap_net_admin+ep {engine_path()}"
            )
        port = self.job.spec.source_port
        if port and error.errno in (errno.EADDRINUSE, errno.EACCES):
            return f"Cannot send from UDP port {port}: {error.why}. Give another."
        return super().explain(error)

    def handle(self, event: Event) -> None:
        number = len(self._reports)
        if event.kind == "ready":
            way_out = route.route_to(self.addresses.peer or "", self.facts.address)
            self.settle(way_out, self.job.spec.sender_cpu)
            self._order(next(self._program, None))
        elif event.kind == "started":
            self.heard()
            self.drops.begin(number)
        elif event.kind == "sent":
            self.drops.end(number)
        elif event.kind == "interval":
            counts = event.read(IntervalCounts)
            self._timeline.add(counts.index, counts.row)
        elif event.kind == "progress":
            self._take_progress(number, event.read(SenderProgress))
        elif event.kind == "step":
            self._take_step(event.read(SenderStep))
        elif event.kind == "route":
            self._traces.append(event.read(Trace))
            if self._traces[-1].final:
                self.engine.order("quit")

    def _may_trace(self) -> bool:
        """Whether to trace the route once more, now that the steps are over."""
        if self.plan.one_ended or self._stopping or not self._reports:
            return False
        last = self._reports[-1]
        needed = TRACE_SECONDS + 2 * (last.round_trip_ns or 0) / 1e9
        return last.status in ("ok", *PATH_FAILURES) and time.time() + needed < self.job.deadline

    def _as_ordered(self, report: SenderStep) -> SenderStep:
        step = self._step
        assert step, "the engine reports only a step that was ordered"
        return replace(
            report,
            size=step.point.size,
            packet_rate=float(step.point.packet_rate),
            count=step.count,
            phase=step.phase,
            hop_rate=step.hop_rate,
            confirms=step.confirms,
            optional=step.optional,
        )

    def _take_progress(self, number: int, progress: SenderProgress) -> None:
        self.heard(progress.peer_silent_ns)
        self._latest = self._as_ordered(
            SenderStep(number, "ok", running=True, stream=progress.sent)
        )
        remark = note("sent-so-far", packets=progress.sent.packets)
        self.job.on_progress(
            Progress(
                seconds=progress.sent.elapsed_ns / 1e9,
                sent=progress.sent.packets,
                received=progress.peer_received,
                missing=progress.peer_expected - progress.peer_received,
                silent_seconds=progress.peer_silent_ns / 1e9,
                step=number,
                packet_size=self._latest.size,
                remark=remark if self.plan.one_ended else None,
            )
        )

    def _take_step(self, report: SenderStep) -> None:
        if report.status == "ok":
            self.heard()
        if report.pings:
            self.drops.end(report.step)
        report = self._as_ordered(report)
        self._reports.append(report)
        if report.phase == "trace":
            routers = [row.address for row in report.hops or ()]
            self._names.look_up([self.facts.address, self.facts.peer, *routers])
        self._latest = None
        if not self.plan.procedure.continuous and (report.stream or report.hops is None):
            counted = report.stream.outcome if report.stream else report.pings
            received = counted.received if counted else 0
            self.job.on_progress(Progress(report.step, report.size, received))
        tentative = self._step is not None and self._step.tentative
        goes_on = report.status == "ok" or (tentative and report.status in PATH_FAILURES)
        try:
            self._order(self._program.send(self.with_drops(report)) if goes_on else None)
        except StopIteration:
            self._order(None)

    def _order(self, step: Step | None) -> None:
        self._step = None if self._stopping else step
        if step is None or self._stopping:
            self.engine.order("route" if self._may_trace() else "quit")
            return
        spec = self.job.spec
        settings: dict[str, int | str | None] = {
            "step": len(self._reports),
            "size": step.point.size,
            "count": step.count,
            "limit-ns": nanoseconds(step.limit_seconds),
            "drain-ns": nanoseconds(step.drain_seconds),
            "port": step.port,
            "hops": ",".join(map(str, step.hops)) or None,
            "hop-period-ns": nanoseconds(1 / step.hop_rate) if step.hop_rate else None,
        }
        if step.trace:
            self.allow_silence(step.count / (step.hop_rate or 1) + step.drain_seconds)
            self.engine.order("trace", settings)
            return
        if step.pings:
            self.allow_silence(step.limit_seconds)
            self.drops.begin(len(self._reports))
            spacing = nanoseconds(float(1 / step.point.packet_rate))
            self.engine.order("ping", {**settings, "spacing-ns": spacing})
            return
        settings.update(spacing_settings(step.point.packet_rate))
        settings["catch-up-ppm"] = round(self._catch_up(step) * 1e6)
        self.allow_silence(self.plan.filling_seconds)
        settings["workers"] = self.workers
        if self.plan.procedure.continuous:
            settings["interval-ns"] = nanoseconds(float(spec.interval))
        burst_size, burst_gap = step.burst or (spec.burst_size, float(spec.burst_gap))
        if burst_size:
            settings["burst-size"] = burst_size
            settings["burst-gap-ns"] = nanoseconds(burst_gap)
        self.engine.order("stream", settings)

    def _catch_up(self, step: Step) -> float:
        spec = self.job.spec
        if not spec.reservation.capacity or step.exceeds_reservation:
            return MOST_CATCH_UP
        wire_rate = spec.parallel * self.plan.wire_rate(step.point)
        headroom = float(spec.reservation.capacity / wire_rate) - 1
        return min(max(headroom, LEAST_CATCH_UP), MOST_CATCH_UP)

    def stop(self, why: Stop) -> None:
        self._stopping = True
        self.engine.order("stop")

    def lost_packets(self) -> bool:
        streams = [report.stream for report in self._reports if report.stream]
        return any(not sent.outcome or sent.outcome.received < sent.packets for sent in streams)

    def add_to(self, observation: Observation) -> None:
        steps = [*self._reports, *filter(None, [self._latest])]
        observation.send = Sending(
            list(map(self.with_drops, steps)),
            self._timeline.copy(),
            self.facts_now(),
            list(self._traces),
            self._names.known(),
        )
