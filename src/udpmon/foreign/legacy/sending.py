"""The sending end: it gives the engine each step of the measurement's program."""

from __future__ import annotations

import errno
from fractions import Fraction

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import outcome, steps
from udpmon.foreign.legacy.addresses import Addresses, data_port
from udpmon.foreign.legacy.end import End
from udpmon.foreign.legacy.engine import Settings, nanoseconds
from udpmon.foreign.legacy.job import Job, Progress, Stop
from udpmon.foreign.legacy.plan import Path, Plan
from udpmon.foreign.legacy.timerows import Timeline
from udpmon.host import buffers

HELLO_SECONDS = 5.0
# After a stall the sender runs this much too fast, as jive5ab does all the time. On a reserved
# circuit it stays within the capacity, so that its own haste is not taken for the path's loss.
MOST_CATCH_UP = 0.1
LEAST_CATCH_UP = 0.001


def spacing_settings(packet_rate: Fraction) -> Settings:
    """The spacing as an exact fraction of nanoseconds."""
    spacing = (10**9 / packet_rate).limit_denominator(10**6)
    return {"spacing-numerator": spacing.numerator, "spacing-denominator": spacing.denominator}


class Sending(End):
    role = "send"

    def __init__(self, job: Job, plan: Plan, addresses: Addresses, path: Path) -> None:
        self._program = steps.program(plan, addresses.ip_version)
        self._step: steps.Step | None = None
        self._reports: list[Json] = []
        self._latest: Json | None = None  # of the step under way
        self._timeline = Timeline()
        self._stopping = False
        settings: Settings = {
            "peer": addresses.peer,
            "port": data_port(plan, path, job),
            "local": addresses.source,
            "tos": job.spec.ip_tos,
            "buffer": job.spec.buffer_size or buffers.SMALLEST_REQUEST,
            "first-flow": path.first_flow,
            "flows": job.spec.parallel,
            "patience-ns": nanoseconds(HELLO_SECONDS),
        }
        super().__init__(job, plan, addresses, settings)
        self.facts["peer"] = addresses.peer

    def explain(self, error: Json) -> str:
        if error.get("errno") in (errno.ENETUNREACH, errno.EHOSTUNREACH):
            return f"There is no route to {self.addresses.peer}. Check the host's interfaces."
        return super().explain(error)

    def handle(self, kind: str, event: Json) -> None:
        if kind == "ready":
            self.settle(self.facts["peer"], event["address"], self.job.spec.sender_cpu)
            self._order(next(self._program, None))
        elif kind == "interval":
            self._timeline.add(event)
        elif kind == "progress":
            self._take_progress(event)
        elif kind == "step":
            self._take_step(event)

    def _described(self, event: Json) -> Json:
        step = self._step
        assert step
        return {
            "size": step.point.size,
            "packet-rate": float(step.point.packet_rate),
            "count": step.count,
            "phase": step.phase,
            "optional": step.optional,
            **event,
        }

    def _take_progress(self, event: Json) -> None:
        number = len(self._reports)
        self._latest = self._described({**event, "step": number, "status": "ok", "running": True})
        self.job.on_progress(
            Progress(
                seconds=event["elapsed-ns"] / 1e9,
                sent=outcome.sent(event),
                received=event["peer-received"],
                missing=event["peer-expected"] - event["peer-received"],
                silent_seconds=event["peer-silent-ns"] / 1e9,
                step=number,
                packet_size=self._latest["size"],
            )
        )

    def _take_step(self, event: Json) -> None:
        report = self._described({**event, "interface-drops": self.interface_drops()})
        self._reports.append(report)
        self._latest = None
        if self.job.spec.measurement != "stream":
            received = report.get("outcome", report).get("received", 0)
            self.job.on_progress(Progress(report["step"], report["size"], received))
        try:
            self._order(self._program.send(report) if report["status"] == "ok" else None)
        except StopIteration:
            self._order(None)

    def _order(self, step: steps.Step | None) -> None:
        self._step = None if self._stopping else step
        if step is None or self._stopping:
            self.engine.order("quit")
            return
        spec = self.job.spec
        settings: dict[str, int | str | None] = {
            "step": len(self._reports),
            "size": step.point.size,
            "count": step.count,
            "limit-ns": nanoseconds(step.limit_seconds),
        }
        if spec.measurement == "latency":
            self.allow_silence(step.limit_seconds)
            spacing = nanoseconds(float(1 / step.point.packet_rate))
            self.engine.order("ping", {**settings, "spacing-ns": spacing})
            return
        settings.update(spacing_settings(step.point.packet_rate))
        settings["drain-ns"] = nanoseconds(step.drain_seconds)
        settings["catch-up-ppm"] = round(self._catch_up(step) * 1e6)
        if spec.measurement == "stream":
            settings["interval-ns"] = nanoseconds(float(spec.interval))
        if spec.burst_size:
            settings["burst-size"] = spec.burst_size
            settings["burst-gap-ns"] = nanoseconds(float(spec.burst_gap))
        self.engine.order("stream", settings)

    def _catch_up(self, step: steps.Step) -> float:
        spec = self.job.spec
        if not spec.reservation.capacity or step.phase == "overload":
            return MOST_CATCH_UP
        wire_rate = spec.parallel * self.plan.wire_rate(step.point, self.addresses.ip_version)
        headroom = float(spec.reservation.capacity / wire_rate) - 1
        return min(max(headroom, LEAST_CATCH_UP), MOST_CATCH_UP)

    def tick(self) -> None:
        """The engine keeps the sender's time."""

    def stop(self, why: Stop) -> None:
        self._stopping = True
        self.engine.order("stop")

    def measured(self) -> Json:
        under_way = [self._latest] if self._latest else []
        return {"steps": self._reports + under_way, "timeline": self._timeline.stored()}
