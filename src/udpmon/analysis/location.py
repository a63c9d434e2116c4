"""Where lost packets went. The path is blamed only for what no host can explain."""

from __future__ import annotations

import enum
from dataclasses import dataclass, replace
from typing import Iterable, NamedTuple, Sequence

from udpmon.analysis import bunching
from udpmon.model.observation import ReceiverStep, SenderStep
from udpmon.model.pairing import Flow, Leg
from udpmon.model.ports import PortEvidence, Rise
from udpmon.model.result import LossLocation

# The ends date the start of a step a little differently, and several stations start after a wait.
CLOCK_SLACK_SECONDS = 0.5


class Cause(enum.Enum):
    """What may have lost packets, with no count of exactly which. Each is a finding's code."""

    SENDER_PORT = "lost-at-sender-port"
    RECEIVER_PORT = "lost-at-receiver-port"
    SOCKET = "lost-at-socket-perhaps"
    BURSTS = "lost-in-bursts"
    NO_SENDER_REPORT = "lost-without-sender-report"
    NO_RECEIVER_REPORT = "lost-without-receiver-report"


class Suspect(NamedTuple):
    cause: Cause
    packets: int  # the most that it can stand for
    counters: tuple[str, ...] = ()


class LossByTime(NamedTuple):
    """How many packets were lost of those sent in each interval."""

    interval_s: float
    lost: Sequence[int]


@dataclass(frozen=True)
class Attribution:
    sender: int
    path: int
    receiver: int
    suspects: tuple[Suspect, ...] = ()
    damaged: int = 0  # of the path's

    @property
    def unknown(self) -> int:
        return sum(suspect.packets for suspect in self.suspects)

    @property
    def lost(self) -> int:
        return self.sender + self.path + self.receiver + self.unknown

    @property
    def location(self) -> LossLocation:
        return LossLocation(self.sender, self.path, self.receiver, self.unknown)

    def __add__(self, other: Attribution) -> Attribution:
        return Attribution(
            self.sender + other.sender,
            self.path + other.path,
            self.receiver + other.receiver,
            _by_cause(self.suspects + other.suspects),
            self.damaged + other.damaged,
        )


def _by_cause(suspects: Sequence[Suspect]) -> tuple[Suspect, ...]:
    groups = {cause: [each for each in suspects if each.cause is cause] for cause in Cause}
    return tuple(
        Suspect(
            cause,
            sum(each.packets for each in group),
            tuple(sorted({name for each in group for name in each.counters})),
        )
        for cause, group in groups.items()
        if any(each.packets for each in group)
    )


def summed(attributions: Iterable[Attribution]) -> Attribution:
    return sum(attributions, Attribution(0, 0, 0))


def attribute(
    lost: int, refused: int, overflowed: int, suspects: Sequence[Suspect] = (), damaged: int = 0
) -> Attribution:
    """Charges the exact counts first, then the suspects, and the rest to the path."""
    sender = min(refused, lost)
    receiver = min(overflowed, lost - sender)
    damaged = min(damaged, lost - sender - receiver)
    left = lost - sender - receiver - damaged
    charged = []
    for suspect in _by_cause(suspects):
        charged.append(suspect._replace(packets=min(suspect.packets, left)))
        left -= charged[-1].packets
    return Attribution(sender, left + damaged, receiver, _by_cause(charged), damaged)


def socket_drops(steps: Sequence[ReceiverStep]) -> int:
    """During these steps, which ran at one time into one socket."""
    return max(step.drops_after for step in steps) - min(step.drops_before for step in steps)


def damaged_among(drops: int, ports: PortEvidence | None) -> int:
    """A socket counts a bad checksum as a drop. The host's UDP counters tell it from overflow."""
    return min(ports.checksum_errors, max(drops - ports.buffer_errors, 0)) if ports else 0


def _coinciding(rises: Sequence[Rise], each: int, by_time: LossByTime, slack_s: float) -> int:
    """A counter can explain only the packets that were lost while it rose."""
    left = list(by_time.lost)
    for rise in rises:
        room = rise.drops * each
        first = max(int((rise.start - slack_s) / by_time.interval_s), 0)
        last = int((rise.end + slack_s) / by_time.interval_s)
        for index in range(min(first, len(left) - 1), min(last + 1, len(left))):
            taken = min(room, left[index])
            left[index] -= taken
            room -= taken
    return sum(by_time.lost) - sum(left)


def port_suspect(
    cause: Cause,
    step: SenderStep | ReceiverStep,
    each: int,
    by_time: LossByTime | None = None,
    round_trip_ns: int = 0,
) -> Suspect:
    """What a host's port counters can stand for, if one drop may be `each` packets."""
    if step.ports is None:  # An older release reports only the plain rise.
        return Suspect(cause, step.interface_drops * each)
    return rises_suspect(cause, step.ports, each, by_time, round_trip_ns / 1e9)


def rises_suspect(
    cause: Cause, ports: PortEvidence, each: int, by_time: LossByTime | None, late_s: float
) -> Suspect:
    """`late_s` is by how much the time of a loss may be out."""
    rises = ports.rises
    packets = sum(rise.drops for rise in rises) * each
    if by_time and by_time.lost:
        packets = _coinciding(rises, each, by_time, CLOCK_SLACK_SECONDS + late_s)
    return Suspect(cause, packets, tuple(sorted({rise.counter for rise in rises})))


def segments(step: SenderStep) -> int:
    """The packets that one drop in an interface or queue may stand for, because of GSO."""
    return step.stream.batch if step.stream and step.stream.offload == "gso" else 1


def of_legs(legs: Sequence[Leg], by_time: LossByTime | None = None) -> Attribution:
    """For legs that ran at one time into one socket."""
    flows = [flow for leg in legs for flow in leg.flows]
    refused = sum(min(flow.refused, flow.lost) for flow in flows)
    drops = socket_drops([leg.rx for leg in legs])
    damaged = damaged_among(drops, legs[0].rx.ports)
    joined = max(leg.rx.joined for leg in legs)
    round_trip = max(leg.tx.round_trip_ns or 0 for leg in legs)

    largest = max(joined, *(segments(leg.tx) for leg in legs))
    # Every station's step reports the same counters, but an older release splits them up.
    reports = [leg.rx for leg in (legs[:1] if legs[0].rx.ports else legs)]
    suspects = [
        port_suspect(Cause.RECEIVER_PORT, rx, largest, by_time, round_trip) for rx in reports
    ]
    suspects.append(Suspect(Cause.SOCKET, (drops - damaged) * (joined - 1)))
    for leg in legs:
        port = port_suspect(Cause.SENDER_PORT, leg.tx, segments(leg.tx), by_time, round_trip)
        # The sender's queue also counts the drops that it reported to the sender.
        suspects.append(port._replace(packets=max(port.packets - leg.sent.refused, 0)))

    by_hosts = refused + drops - damaged + sum(suspect.packets for suspect in suspects)
    suspects += [Suspect(Cause.BURSTS, bunching.of_leg(leg, by_hosts)) for leg in legs]
    return attribute(sum(flow.lost for flow in flows), refused, drops - damaged, suspects, damaged)


def of_part(flows: Sequence[Flow], whole: Attribution) -> Attribution:
    """For some of the flows into a socket, whose counters do not say whose packets they were."""
    lost = sum(flow.lost for flow in flows)
    if lost == whole.lost:
        return whole
    refused = sum(min(flow.refused, flow.lost) for flow in flows)
    if whole.path + whole.unknown == 0:
        return attribute(lost, refused, lost)
    part = attribute(lost, refused, 0, [*whole.suspects, Suspect(Cause.SOCKET, whole.receiver)])
    return replace(part, damaged=part.path if whole.damaged == whole.path else 0)
