"""The end that streams without an answer: no handshake, no probes and no end marker."""

from __future__ import annotations

import errno
from typing import Callable

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import outcome, steps
from udpmon.foreign.legacy.addresses import Addresses
from udpmon.foreign.legacy.end import End
from udpmon.foreign.legacy.engine import Settings, nanoseconds
from udpmon.foreign.legacy.job import Job, Stop
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.legacy.sending import spacing_settings
from udpmon.host import buffers

# Seconds so far, UDP payload bytes so far, and a remark.
Show = Callable[[float, int, str], None]


class BlindSending(End):
    role = "send"

    def __init__(
        self, job: Job, plan: Plan, addresses: Addresses, framing: Settings, show: Show
    ) -> None:
        self._show = show
        self._step = next(steps.program(plan, addresses.ip_version))
        self._steps: list[Json] = []
        self._source_port = framing.get("local-port")
        settings: Settings = {
            "peer": addresses.peer,
            "port": job.spec.data_port,
            "local": addresses.source,
            "tos": job.spec.ip_tos,
            "buffer": job.spec.buffer_size or buffers.SMALLEST_REQUEST,
            "blind": True,
            **framing,
        }
        super().__init__(job, plan, addresses, settings)
        self.facts["peer"] = addresses.peer

    def explain(self, error: Json) -> str:
        if error.get("errno") in (errno.ENETUNREACH, errno.EHOSTUNREACH):
            return f"There is no route to {self.addresses.peer}. Check the host's interfaces."
        if self._source_port and error.get("errno") in (errno.EADDRINUSE, errno.EACCES):
            return f"Cannot send from UDP port {self._source_port}: {error['why']}. Give another."
        return super().explain(error)

    def handle(self, kind: str, event: Json) -> None:
        step = self._step
        if kind == "ready":
            self.settle(self.facts["peer"], event["address"], self.job.spec.sender_cpu)
            self._order_stream()
        elif kind in ("progress", "step"):
            planned = {"size": step.point.size, "packet-rate": float(step.point.packet_rate)}
            self._steps = [{**planned, "count": step.count, **event}]
        if kind == "progress":
            self._steps[0].update(step=0, status="ok", running=True)
            sent = outcome.sent(event)
            self._show(event["elapsed-ns"] / 1e9, sent * step.point.size, f"{sent:,} packets")
        elif kind == "step":
            self._steps[0]["interface-drops"] = self.interface_drops()
            self.engine.order("quit")

    def _order_stream(self) -> None:
        spec, step = self.job.spec, self._step
        settings: Settings = {
            "size": step.point.size,
            "count": step.count,
            "limit-ns": nanoseconds(step.limit_seconds),
            "burst-size": spec.burst_size,
            "burst-gap-ns": nanoseconds(float(spec.burst_gap)) if spec.burst_size else None,
        }
        self.engine.order("stream", {**settings, **spacing_settings(step.point.packet_rate)})

    def tick(self) -> None:
        """The engine keeps the sender's time."""

    def stop(self, why: Stop) -> None:
        self.engine.order("quit")

    def measured(self) -> Json:
        return {"steps": self._steps}
