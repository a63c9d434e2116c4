"""The receiving end: it admits each sender, collects the engine's figures, and knows when no more
will come."""

from __future__ import annotations

import errno
import time
from fractions import Fraction

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy.addresses import Addresses, data_port
from udpmon.foreign.legacy.end import End
from udpmon.foreign.legacy.engine import Settings, nanoseconds
from udpmon.foreign.legacy.job import Job, Progress, Stop
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.legacy.timerows import Timeline
from udpmon.host import buffers

BIND_SECONDS = 2.0  # pScheduler's previous run may still hold the port
FIRST_HELLO_SECONDS = 7.0
BETWEEN_STEPS_SECONDS = 3.0
FAREWELL_SECONDS = 1.0
MOST_OUTAGES = 100


class _Station:
    """One sender, once it has been heard."""

    def __init__(self, address: str) -> None:
        self.facts: Json = {"address": address}
        self.steps: list[Json] = []
        self.latest: Json | None = None  # of the step under way
        self.timeline = Timeline()
        self.outages: list[Json] = []
        self.gone_at = 0.0  # unless it is heard again

    def expect_within(self, seconds: float) -> None:
        self.gone_at = time.monotonic() + seconds

    def add_outage(self, outage: Json) -> None:
        self.outages.append(outage)
        if len(self.outages) > MOST_OUTAGES:
            self.outages.remove(min(self.outages, key=lambda each: each["packets"]))

    def report(self) -> Json:
        return {
            **self.facts,
            "steps": self.steps + ([self.latest] if self.latest else []),
            "timeline": self.timeline.stored(),
            "outages": self.outages,
        }


def _microseconds_as_ns(value: Fraction | None) -> int | None:
    return None if value is None else round(value * 1000)


class Receiving(End):
    role = "receive"

    def __init__(self, job: Job, plan: Plan, addresses: Addresses, refuse: Stop | None) -> None:
        """With `refuse`, it listens only to tell the senders not to start."""
        spec = job.spec
        self._paths = plan.paths_to(job.participant)
        self._refuse = refuse
        self._stations: dict[int, _Station] = {}
        self._detail: dict[str, list[list[int]]] = {}
        self._hello_by = time.monotonic() + FIRST_HELLO_SECONDS
        self._leave_at = float("inf")
        self._leaving = False
        self._port = data_port(plan, self._paths[0], job)
        flows = len(self._paths) * spec.parallel
        peak = plan.peak(addresses.ip_version)
        stream = spec.measurement == "stream"
        settings: Settings = {
            "local": addresses.listen,
            "port": self._port,
            "patience-ns": nanoseconds(BIND_SECONDS),
            "buffer": spec.buffer_size
            or buffers.wanted(peak.size, float(peak.packet_rate * flows)),
            "stations": len(self._paths),
            "flows": flows,
            "interval-ns": nanoseconds(float(spec.interval)) if stream else None,
            "histogram-origin-ns": _microseconds_as_ns(spec.histogram_origin),
            "histogram-width-ns": _microseconds_as_ns(spec.histogram_width),
            "check-payload": spec.check_payload,
            "times": job.detail.times,
            "times-skip": job.detail.times_skip,
            "lost": job.detail.lost,
        }
        super().__init__(job, plan, addresses, settings)

    def explain(self, error: Json) -> str:
        where = f"UDP port {self._port} on {self.addresses.listen}"
        if error.get("errno") == errno.EADDRINUSE:
            return f"{where} is in use. Stop the program that holds it, or give another data-port."
        if error.get("errno") == errno.EACCES:
            return f"{where} needs privileges. Give a data-port above 1023."
        return super().explain(error)

    def handle(self, kind: str, event: Json) -> None:
        if kind == "peer":
            self._consider(event["station"], event["address"], event["local"])
        elif kind in ("times", "lost"):
            self._detail.setdefault(kind, []).extend(event["rows"])
        elif kind == "interval":
            self._station_of(event["flow"]).timeline.add(event)
        elif kind == "outage" and self.job.spec.measurement == "stream":
            self._station_of(event["flow"]).add_outage(event)
        elif "station" in event:
            self._follow(self._stations[event.pop("station")], kind, event)

    def _station_of(self, flow: int) -> _Station:
        return self._stations[flow - flow % self.job.spec.parallel]

    def _consider(self, number: int, address: str, local: str) -> None:
        """The address that the stream really comes from decides what the policy allows."""
        if not self._stations:
            self.facts["address"] = local
            self.settle(address, local, self.job.spec.receiver_cpu)
        station = self._stations[number] = _Station(address)
        why, policy = self._refuse, self.job.policy
        if why is None and policy:
            demand = self.plan.demand(self.job.participant, self.addresses.ip_version)
            refusal = policy.refusal(address, demand)
            if refusal:
                station.facts["refused"] = refusal
                why = Stop.POLICY
        if why is None:
            self.engine.order("admit", {"station": number})
        else:
            self.engine.order("refuse", {"station": number, "why": why.value})
        station.expect_within(FAREWELL_SECONDS if why else BETWEEN_STEPS_SECONDS)

    def _follow(self, station: _Station, kind: str, event: Json) -> None:
        if kind in ("alive", "bye"):
            station.facts.update(event)
        if kind == "bye":
            station.expect_within(0)
        elif kind == "alive" and not (station.steps and self._single_step()):
            station.expect_within(BETWEEN_STEPS_SECONDS)
        elif kind == "started":
            self._hello_by = 0  # The common start has passed for any that are missing.
            station.expect_within(float("inf"))  # The engine ends the step in any case.
        elif kind == "progress":
            station.latest = {**event, "running": True}
            self._show_progress()
        elif kind == "step":
            station.latest = None
            station.steps.append(self._kept(event))
            station.expect_within(self._wait_after(event))

    def _single_step(self) -> bool:
        return self.job.spec.measurement == "stream"

    def _wait_after(self, step: Json) -> float:
        if not self._single_step():
            return BETWEEN_STEPS_SECONDS
        return FAREWELL_SECONDS if step["ended"] else 0

    def _kept(self, step: Json) -> Json:
        if self.job.spec.measurement == "sweep":  # Hundreds of histograms would serve nobody.
            for flow in step["flows"]:
                if flow["received"] == flow["expected"]:  # Otherwise it helps to place the loss.
                    flow.pop("delay", None)
                flow.get("gaps", {}).pop("bins", None)
        # Cut off by us, it cannot tell a packet that is lost from one still on its way.
        cut_off = {"running": True} if self._leaving and not step["ended"] else {}
        return {**step, **cut_off, "interface-drops": self.interface_drops()}

    def _show_progress(self) -> None:
        latest = [station.latest for station in self._stations.values() if station.latest]
        if self.plan.paths_from(self.job.participant):
            return  # The sending end speaks for this host.
        flows = [flow for step in latest for flow in step["flows"]]
        received = sum(flow["received"] for flow in flows)
        self.job.on_progress(
            Progress(
                seconds=latest[0]["elapsed-ns"] / 1e9,
                sent=None,
                received=received,
                missing=sum(flow["expected"] for flow in flows) - received,
                silent_seconds=min(step["silent-ns"] for step in latest) / 1e9,
                step=latest[0]["step"],
                packet_size=self.job.spec.packet_size,
            )
        )

    def tick(self) -> None:
        now = time.monotonic()
        all_heard = len(self._stations) == len(self._paths) or now > self._hello_by
        all_gone = all(now >= station.gone_at for station in self._stations.values())
        if not self._leaving and ((all_heard and all_gone) or now > self._leave_at):
            self._leaving = True
            self.engine.order("quit")

    def stop(self, why: Stop) -> None:
        self._refuse = why
        self._leave_at = time.monotonic() + FAREWELL_SECONDS
        self.engine.order("stop", {"why": why.value})

    def measured(self) -> Json:
        stations = [self._stations.get(path.first_flow) for path in self._paths]
        return {"stations": [each and each.report() for each in stations], **self._detail}
