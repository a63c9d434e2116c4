"""The participants' observations, sorted by path and paired step by step."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import NamedTuple, Optional, Sequence

from udpmon.model.observation import (
    Bins,
    FlowSeen,
    Observation,
    ReceiverStep,
    Receiving,
    SenderStep,
    Sending,
    Sent,
    Station,
)
from udpmon.model.plan import Path, Plan

Observations = Sequence[Optional[Observation]]  # None for a participant that gave nothing

# After this much silence, a receiver is not waiting for packets in flight.
IN_FLIGHT_NS = 1e9


class Flow(NamedTuple):
    number: int  # in the whole run
    sent: int
    refused: int
    seen: FlowSeen
    packet_rate: float
    sending_ns: float = 0  # from the first packet sent to the last; 0 if that is unknown

    @property
    def received(self) -> int:
        return self.seen.received

    @property
    def lost(self) -> int:
        return self.sent - self.received

    @property
    def tail(self) -> int:
        return self.sent - self.seen.expected

    @property
    def loss_runs(self) -> Bins:
        """The histogram of their lengths. The receiver cannot see the last one."""
        return [*self.seen.runs, *([(self.tail, 1)] if self.tail else [])]


@dataclass(frozen=True)
class Leg:
    """One step on one path, as both ends reported it."""

    tx: SenderStep
    sent: Sent  # the stream of `tx`
    rx: ReceiverStep
    flows: tuple[Flow, ...]

    @property
    def running(self) -> bool:
        """One end's figures are from before the step ended."""
        return self.tx.running or self.rx.running


@dataclass(frozen=True)
class ObservedPath:
    path: Path
    first_flow: int  # in the whole run
    sender_name: str
    receiver_name: str
    sender: Observation | None
    receiver: Observation | None
    station: Station | None  # what the receiver saw of this sender
    legs: tuple[Leg, ...]

    @property
    def send(self) -> Sending | None:
        return self.sender.send if self.sender else None

    @property
    def receive(self) -> Receiving | None:
        return self.receiver.receive if self.receiver else None

    @property
    def sender_steps(self) -> list[SenderStep]:
        return self.send.steps if self.send else []

    @property
    def last_step(self) -> SenderStep | None:
        """The sender's report of the last step that it tried, but for a trace that went well."""
        tried = [step for step in self.sender_steps if (step.phase, step.status) != ("trace", "ok")]
        return tried[-1] if tried else None


def _leg(tx: SenderStep, sent: Sent, rx: ReceiverStep, first_flow: int) -> Leg:
    # A receiver's snapshot and the sender's count are from different moments. While packets still
    # come, only those up to the highest number seen can be judged.
    in_flight = rx.running and rx.silent_ns < IN_FLIGHT_NS
    flows = []
    for number, (sending, seen) in enumerate(zip(sent.flows, rx.flows), first_flow):
        count = seen.expected if in_flight else max(sending.sent, seen.expected)
        sending_ns = (count - 1) * 1e9 / tx.packet_rate if in_flight else sent.last_sent_ns
        flows.append(Flow(number, count, sending.refused, seen, tx.packet_rate, sending_ns))
    return Leg(tx, sent, rx, tuple(flows))


def _name(given: str | None, own: Observation | None, seen_as: str | None) -> str:
    """As the spec names it. A source that it leaves out goes by its address."""
    address, host_name = (own.address, own.host.name) if own else (None, None)
    return (given or address or seen_as or host_name or os.uname().nodename).lower()


def pair(plan: Plan, observations: Observations) -> list[ObservedPath]:
    paired = []
    for index, path in enumerate(plan.paths):
        sender, receiver = observations[path.sender], observations[path.receiver]
        send = sender.send if sender else None
        stations = receiver.receive.stations if receiver and receiver.receive else []
        station = dict(enumerate(stations)).get(path.first_flow // plan.spec.parallel)
        seen = {step.step: step for step in (station.steps if station else ())}
        first_flow = index * plan.spec.parallel
        legs = tuple(
            _leg(step, step.stream, seen[step.step], first_flow)
            for step in (send.steps if send else ())
            if step.stream and step.step in seen
        )
        names = (
            _name(plan.hosts[path.sender], sender, station.address if station else None),
            _name(plan.hosts[path.receiver], receiver, send.facts.peer if send else None),
        )
        paired.append(ObservedPath(path, first_flow, *names, sender, receiver, station, legs))
    return paired
