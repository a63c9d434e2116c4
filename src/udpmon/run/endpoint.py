"""What a sender and a receiver have in common: an engine to follow, and a host to describe."""

from __future__ import annotations

import abc
import time
from contextlib import nullcontext
from dataclasses import replace
from typing import ClassVar, TypeVar

from udpmon.base.errors import UdpmonError
from udpmon.base.records import Event
from udpmon.host import counters, cpus, route
from udpmon.host.drops import DropWatch
from udpmon.model.observation import (
    DiskUse,
    EndpointFacts,
    Observation,
    ReceiverStep,
    SenderStep,
    Stop,
)
from udpmon.model.plan import Plan
from udpmon.model.spec import MIXED_STAMP_OFFSET
from udpmon.run.addresses import Addresses
from udpmon.run.disks import Disk
from udpmon.run.engine import Engine, Settings, payload_settings
from udpmon.run.events import EngineError
from udpmon.run.job import Job

# A streaming engine reports every second, and no wait of its own is this long.
SILENCE_SECONDS = 12.0
# An engine keeps its reports this long past the deadline, for a supervisor that has been stalled.
ENGINE_GRACE_SECONDS = 60.0

AnyStep = TypeVar("AnyStep", SenderStep, ReceiverStep)


class Endpoint(abc.ABC):
    role: ClassVar[str]  # as the engine's command line names it
    workers = 1

    def __init__(
        self,
        job: Job,
        plan: Plan,
        addresses: Addresses,
        settings: Settings,
        disk: Disk | None = None,
    ) -> None:
        self.job, self.plan, self.addresses = job, plan, addresses
        spec = job.spec
        self.facts = EndpointFacts(buffer_asked=int(settings["buffer"] or 0))
        self.ready = self.ended = False
        self.heard_at = time.monotonic()  # when the other end last showed life on the data path
        self.drops = DropWatch(sending=self.role == "send")
        self._counters: dict[str, int] | None = None
        self.allow_silence(0)
        settings = {
            **payload_settings(plan.frames, spec.station),
            "stamp-offset": MIXED_STAMP_OFFSET if plan.frames and spec.sender_modes else None,
            "offload": spec.offload,
            "clock": spec.one_way_delay,
            "disk-file": disk.file.fileno() if disk else None,
            "disk-buffer": disk.buffer_bytes if disk else None,
            **settings,
        }
        lifetime = job.deadline - time.time() + ENGINE_GRACE_SECONDS
        with disk.file if disk else nullcontext():  # The file then lasts as long as the engine.
            files = [disk.file.fileno()] if disk else []
            self.engine = Engine(self.role, settings, job.token, lifetime, files)

    def advance(self) -> None:
        """Takes all the engine's events, and then does what is due."""
        began = time.monotonic()  # If this process stalls below, the engine is not to blame.
        for event in self.engine.events():
            self.allow_silence(0)
            if event.kind == "error":
                raise UdpmonError(self.explain(event.read(EngineError)))
            if event.kind == "disk":
                self.facts.disk = event.read(DiskUse)
            if event.kind in ("ready", "end"):
                self.facts = event.onto(self.facts)
                self.ready, self.ended = True, event.kind == "end"
            self.handle(event)
        self.drops.sample()
        if self.ended:
            return
        if self.engine.exited:
            raise UdpmonError(f"The engine {self.engine.close()} before the run was over.")
        if began > self._expect_event_by:
            raise UdpmonError("The engine stopped answering, and was ended.")
        self.tick()

    def heard(self, ago_ns: int = 0) -> None:
        self.heard_at = max(self.heard_at, time.monotonic() - ago_ns / 1e9)

    def allow_silence(self, seconds: float) -> None:
        seconds += SILENCE_SECONDS + self.plan.procedure.longest_silence_seconds
        self._expect_event_by = time.monotonic() + seconds

    def settle(self, interface: route.Route | None, cpu: int | None) -> None:
        """Once the stream's interface is known, chooses the CPUs and starts watching counters."""
        if interface:
            self.facts.interface, self.facts.mtu = interface.interface, interface.mtu
            self.drops.watch([interface.interface_index])
        self.facts.cpus = cpus.place(
            self.engine.pid, cpu, self.facts.interface, workers=self.workers
        )
        if self.job.spec.host_counters:
            self._counters = counters.counters(self.facts.interface)

    def facts_now(self) -> EndpointFacts:
        if self._counters is None:
            return replace(self.facts)
        risen = counters.rise(self._counters, counters.counters(self.facts.interface))
        return replace(self.facts, counters=risen)

    def with_drops(self, step: AnyStep) -> AnyStep:
        evidence = self.drops.evidence(step.step)
        return replace(step, ports=evidence, interface_drops=evidence.total)

    def linger_seconds(self) -> float:
        """How much longer the counters must be watched before they can speak for any loss."""
        return self.drops.linger_seconds() if self.lost_packets() else 0.0

    def explain(self, error: EngineError) -> str:
        return f"The engine failed: {error.what}: {error.why}."

    def tick(self) -> None:  # noqa: B027
        """Does what is due by the clock."""

    @abc.abstractmethod
    def handle(self, event: Event) -> None: ...

    @abc.abstractmethod
    def stop(self, why: Stop) -> None:
        """Winds the run up, keeping what has been measured."""

    @abc.abstractmethod
    def lost_packets(self) -> bool:
        """Whether any packet may have been lost so far."""

    @abc.abstractmethod
    def add_to(self, observation: Observation) -> None:
        """Adds a copy of what has been measured so far."""
