"""The participants' results, sorted by path and paired step by step."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import NamedTuple, Sequence

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy.plan import Path, Plan

# A receiver that has heard nothing for this long is not waiting for packets in flight.
IN_FLIGHT_NS = 1e9


class Flow(NamedTuple):
    number: int  # in the whole run
    sent: int
    refused: int
    seen: Json  # the receiver's figures
    packet_rate: float

    @property
    def received(self) -> int:
        return int(self.seen["received"])

    @property
    def lost(self) -> int:
        return self.sent - self.received

    @property
    def tail(self) -> int:
        return self.sent - int(self.seen["expected"])

    @property
    def loss_runs(self) -> list[list[int]]:
        """The histogram of their lengths. The receiver cannot see the last one."""
        return [*self.seen["runs"], *([[self.tail, 1]] if self.tail else [])]


@dataclass(frozen=True)
class Leg:
    """One step on one path, as both ends reported it."""

    tx: Json
    rx: Json
    flows: tuple[Flow, ...]

    @property
    def running(self) -> bool:
        """One end's figures are from before the step ended."""
        return "running" in self.tx or "running" in self.rx


@dataclass(frozen=True)
class Ends:
    """One path. A participant's result is empty if it gave none."""

    index: int
    path: Path
    sender_name: str
    receiver_name: str
    sender: Json
    receiver: Json
    station: Json  # what the receiver saw of this sender
    legs: tuple[Leg, ...]

    @property
    def send(self) -> Json:
        return self.sender.get("send") or {}

    @property
    def receive(self) -> Json:
        return self.receiver.get("receive") or {}

    @property
    def last_step(self) -> Json:
        """The sender's report of the last step that it tried."""
        steps: list[Json] = self.send.get("steps") or [{}]
        return steps[-1]


def _leg(tx: Json, rx: Json, first_number: int) -> Leg:
    # A receiver's snapshot and the sender's count are from different moments. While packets still
    # come, only those up to the highest number seen can be judged.
    in_flight = "running" in rx and rx["silent-ns"] < IN_FLIGHT_NS
    flows = []
    for offset, (sending, seen) in enumerate(zip(tx["flows"], rx["flows"])):
        sent = seen["expected"] if in_flight else max(sending["sent"], seen["expected"])
        flows.append(Flow(first_number + offset, sent, sending["refused"], seen, tx["packet-rate"]))
    return Leg(tx, rx, tuple(flows))


def _name(plan: Plan, number: int, results: Sequence[Json], seen_as: str | None) -> str:
    """As the spec names it. A source that it leaves out goes by its address."""
    result = results[number]
    known = (
        plan.hosts[number],
        result.get("address"),
        seen_as,
        result.get("host", {}).get("name"),
    )
    return str(next(filter(None, known), os.uname().nodename)).lower()


def pair(plan: Plan, results: Sequence[Json]) -> list[Ends]:
    paired = []
    for index, path in enumerate(plan.paths):
        sender, receiver = results[path.sender], results[path.receiver]
        stations = receiver.get("receive", {}).get("stations")
        station = (stations and stations[path.first_flow // plan.spec.parallel]) or {}
        seen = {step["step"]: step for step in station.get("steps", ())}
        legs = tuple(
            _leg(step, seen[step["step"]], index * plan.spec.parallel)
            for step in sender.get("send", {}).get("steps", ())
            if "flows" in step and step["step"] in seen
        )
        names = (
            _name(plan, path.sender, results, station.get("address")),
            _name(plan, path.receiver, results, sender.get("send", {}).get("peer")),
        )
        paired.append(Ends(index, path, *names, sender, receiver, station, legs))
    return paired
