"""The end that listens to other programs' streams. It sends nothing."""

from __future__ import annotations

import errno
from typing import Callable, NamedTuple

from udpmon.base.jsonio import Json
from udpmon.foreign.hearing import Hearing
from udpmon.foreign.legacy.addresses import Addresses
from udpmon.foreign.legacy.end import End
from udpmon.foreign.legacy.engine import Settings, nanoseconds
from udpmon.foreign.legacy.job import Job, Stop
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.sending import Show
from udpmon.foreign.streams import sources
from udpmon.host import buffers
from udpmon.model.load import MAX_SECONDS

# Without a duration, the run is over when every stream has been silent for this long.
SILENCE_SECONDS = 3


class Watch(NamedTuple):
    show: Show
    on_ready: Callable[[int], None]  # the port


def is_timed(plan: Plan) -> bool:
    return "duration" in plan.spec.raw


def longest_seconds(plan: Plan) -> float:
    return float(plan.spec.duration) if is_timed(plan) else MAX_SECONDS


class Listening(End):
    role = "passive"

    def __init__(
        self, job: Job, plan: Plan, addresses: Addresses, wait_s: float, watch: Watch
    ) -> None:
        spec = job.spec
        self._watch = watch
        self._hearing = Hearing(spec.mode)
        self._interface_drops = 0
        usual = buffers.wanted(spec.packet_size, float(spec.packet_rate))
        origin, width = spec.histogram_origin, spec.histogram_width
        settings: Settings = {
            "local": addresses.listen,
            "port": spec.data_port,
            "peer": addresses.peer,
            "buffer": spec.buffer_size or (usual if spec.mode else buffers.LARGEST_REQUEST),
            "expected-frames-per-second": spec.mode.frames_per_second if spec.mode else None,
            "patience-ns": nanoseconds(wait_s),
            "duration-ns": nanoseconds(longest_seconds(plan)),
            "silence-ns": None if is_timed(plan) else nanoseconds(SILENCE_SECONDS),
            "interval-ns": nanoseconds(float(spec.interval)),
            "histogram-origin-ns": None if origin is None else round(origin * 1000),
            "histogram-width-ns": None if width is None else round(width * 1000),
        }
        super().__init__(job, plan, addresses, settings)

    def explain(self, error: Json) -> str:
        if error["what"] != "cannot listen":
            return super().explain(error)
        fix = {
            errno.EADDRINUSE: "Stop the program that holds it, or give another --data-port.",
            errno.EACCES: "Give a --data-port above 1023.",
        }.get(error["errno"], "Check --listen.")
        where = f"UDP port {self.job.spec.data_port} of {self.addresses.listen}"
        return f"Cannot listen on {where}: {error['why']}. {fix}"

    def handle(self, kind: str, event: Json) -> None:
        self._hearing.take(kind, event)
        if kind == "ready":
            self._watch.on_ready(event["port"])
        elif kind == "found" and event["stream"] == 1:
            self.facts["address"] = event["local"]
            self.settle(event["address"], event["local"], self.job.spec.receiver_cpu)
        elif kind in ("progress", "step"):
            self._interface_drops += self.interface_drops()
        if kind == "progress":
            self._show_progress(event)
        if kind in ("found", "progress") and self._hearing.is_full:
            self.engine.order("quit")

    def _show_progress(self, event: Json) -> None:
        hearing = self._hearing
        if not hearing.streams:
            return
        flows = [flow for stream in hearing.wanted for flow in stream.flows()]
        names = dict.fromkeys(source.name for source in sources(hearing.streams))
        state = f"{sum(flow.lost for flow in flows):,} missing so far"
        if not flows:
            state = "learning the stream" if hearing.wanted else "not of the mode expected"
        silent_s = (event["now-ns"] - max(each.facts["last-ns"] for each in hearing.streams)) / 1e9
        if silent_s > 1:
            state = f"nothing for {silent_s:.0f} s"
        self._watch.show(
            (event["now-ns"] - event["start-ns"]) / 1e9,
            sum(stream.facts["datagrams"] * stream.size for stream in hearing.streams),
            "  ".join([state, *list(names)[:2]]),
        )

    def tick(self) -> None:
        """The engine keeps the time."""

    def stop(self, why: Stop) -> None:
        self.engine.order("quit")

    def measured(self) -> Json:
        step = {**self._hearing.latest, "interface-drops": self._interface_drops}
        return {"hearing": self._hearing, "stations": [{"steps": [{"step": 0, **step}]}]}
