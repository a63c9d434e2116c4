"""What a sending and a receiving end have in common: an engine to watch, and a host to describe."""

from __future__ import annotations

import abc
import time

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json
from udpmon.foreign.legacy.addresses import Addresses
from udpmon.foreign.legacy.engine import Engine, Settings, payload_settings
from udpmon.foreign.legacy.job import Job, Stop
from udpmon.foreign.legacy.plan import Plan
from udpmon.host import counters, cpus, route

# A streaming engine reports every second, and no wait of its own is this long.
SILENCE_SECONDS = 12.0


class End(abc.ABC):
    role: str

    def __init__(self, job: Job, plan: Plan, addresses: Addresses, settings: Settings) -> None:
        self.job, self.plan, self.addresses = job, plan, addresses
        spec = job.spec
        self.facts: Json = {"buffer-asked": settings["buffer"]}
        self.ready = self.done = False
        self._route: route.Route | None = None
        self._drops: int | None = None
        self._counters: dict[str, int] | None = None
        self._expect_event_by = time.monotonic() + SILENCE_SECONDS
        self.engine = Engine(
            self.role,
            {
                **payload_settings(plan.frames, spec.station),
                "offload": spec.offload,
                "clock": spec.one_way_delay,
                **settings,
            },
            job.token,
            job.deadline - time.time(),
        )

    def advance(self) -> None:
        """Take the engine's events, and do what is due."""
        for event in self.engine.events():
            self.allow_silence(0)
            kind = event.pop("event")
            if kind == "error":
                raise UdpmonError(self.explain(event))
            if kind in ("ready", "end"):
                self.facts.update(event)
                self.ready, self.done = True, kind == "end"
            self.handle(kind, event)
        if self.done:
            return
        if self.engine.ended:
            raise UdpmonError(f"The engine {self.engine.close()} before the run was over.")
        if time.monotonic() > self._expect_event_by:
            raise UdpmonError("The engine stopped answering, and was ended.")
        self.tick()

    def allow_silence(self, seconds: float) -> None:
        self._expect_event_by = time.monotonic() + SILENCE_SECONDS + seconds

    def settle(self, peer: str, local: str | None, cpu: int | None) -> None:
        """Once the peer is known: choose the CPUs, and read the counters for the first time."""
        self._route = route.route_to(peer, local)
        interface = self._route.interface if self._route else None
        if self._route:
            self.facts.update({"interface": interface, "mtu": self._route.mtu})
        self.facts["cpus"] = cpus.place(self.engine.pid, cpu, interface)
        self.interface_drops()
        if self.job.spec.host_counters:
            self._counters = counters.counters(interface)

    def interface_drops(self) -> int:
        """Since the previous call."""
        before = self._drops
        self._drops = route.drop_count(self._route, self.role == "send") if self._route else None
        return 0 if before is None or self._drops is None else max(self._drops - before, 0)

    def report(self) -> Json:
        """This end's part of the participant's result."""
        if self._counters is not None:
            now = counters.counters(self.facts.get("interface"))
            self.facts["counters"] = counters.rise(self._counters, now)
        return {**self.facts, **self.measured()}

    def explain(self, error: Json) -> str:
        return f"The engine failed: {error['what']}: {error.get('why', 'this is a bug')}."

    @abc.abstractmethod
    def handle(self, kind: str, event: Json) -> None: ...

    @abc.abstractmethod
    def tick(self) -> None: ...

    @abc.abstractmethod
    def stop(self, why: Stop) -> None:
        """Wind the run up, keeping what has been measured."""

    @abc.abstractmethod
    def measured(self) -> Json: ...
