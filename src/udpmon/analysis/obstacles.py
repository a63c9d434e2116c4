"""What kept a path from being measured to the end, from what each end says and leaves unsaid."""

from __future__ import annotations

from typing import NamedTuple

from udpmon.model.finding import Finding, fail, idle, inconclusive, note
from udpmon.model.observation import Observation, Receiving, SenderStep, Stop
from udpmon.model.pairing import ObservedPath
from udpmon.model.result import Probes
from udpmon.model.spec import ip_overhead

LONGEST_ERROR = 2000


class Obstacle(NamedTuple):
    finding: Finding
    error: bool = False  # no measurement was made, and not by design


class _Side(NamedTuple):
    role: str
    host: str
    own: Observation


def _sides(path: ObservedPath) -> list[_Side]:
    """Those that gave an observation, the receiver first."""
    both = (
        ("receiver", path.receiver_name, path.receiver),
        ("sender", path.sender_name, path.sender),
    )
    return [_Side(role, host, own) for role, host, own in both if own]


def find(path: ObservedPath, ip_version: int, probes_explained: bool = False) -> Obstacle | None:
    """The first cause, where one trouble brings on another."""
    designed = _by_design(path)
    if designed:
        return Obstacle(designed)
    failure = _failure(path)
    if failure:
        return Obstacle(failure, error=True)
    step, receive = path.last_step, path.receive
    stopped = _stopped(path, step)
    if stopped:
        return stopped
    if not step or not receive:
        return Obstacle(inconclusive("never-began", between=_between(path)), error=True)
    hidden = _misaddressed(path, step, receive)
    if hidden:
        return Obstacle(hidden, error=True)
    probed = None if probes_explained else _handshake(path, step, receive, ip_version)
    return Obstacle(probed) if probed else None


def at_one_end(own: Observation | None) -> Obstacle | None:
    """What leaves the figures of a one-ended run with no say in its verdict."""
    if own and own.idle:
        return Obstacle(idle("held-here" if own.held else "outside-window", why=own.idle))
    if not own or not own.succeeded:
        return Obstacle(
            inconclusive("failed-here", why=_one_line(own.error if own else None)), error=True
        )
    return None


def _between(path: ObservedPath) -> Finding:
    return note("between", sender=path.sender_name, receiver=path.receiver_name)


def _by_design(path: ObservedPath) -> Finding | None:
    step = path.last_step
    effect = note("stream-stopped" if step and step.stream else "nothing-sent")
    for role, host, own in _sides(path):
        if own.held:
            return idle("held", effect=effect, role=role, host=host, why=own.idle)
        if own.idle:
            return idle("outside-window", why=own.idle)
    if step and step.peer_stop == Stop.IDLE:
        return idle("receiver-observing", effect=effect, host=path.receiver_name)
    misfits = [own.misfit for _, _, own in _sides(path) if own.misfit]
    return fail("misfit", why=misfits[0]) if misfits else None


def _failure(path: ObservedPath) -> Finding | None:
    if path.station and path.station.refused:
        return inconclusive("policy-refused", host=path.receiver_name, why=path.station.refused)
    failures = [
        inconclusive("end-failed", role=role, host=host, why=_one_line(own.error))
        for role, host, own in _sides(path)
        if not own.succeeded
    ]
    if len(failures) == 2:  # Either may have caused the other.
        return inconclusive("both-failed", receiver=failures[0], sender=failures[1])
    if failures:
        return failures[0]
    if not path.receiver:
        return inconclusive("no-result", role="receiver", host=path.receiver_name)
    if not path.sender:
        return inconclusive("no-result", role="sender", host=path.sender_name)
    return None


def _one_line(error: str | None) -> str | Finding:
    return " ".join((error or "").split())[:LONGEST_ERROR] or note("no-reason")


def _stopped(path: ObservedPath, step: SenderStep | None) -> Obstacle | None:
    if step and step.peer_stop == Stop.TOO_LATE:
        return Obstacle(inconclusive("missed-common-start", host=path.sender_name), error=True)
    said = [own.stopped for _, _, own in _sides(path) if own.stopped]
    if path.path.sender == 0:  # The lead knows why; the others only that they were told to.
        said.reverse()
    if not said and not (step and step.status in ("stopped", "peer-stopped")):
        return None
    why = said[0] if said else note("run-stopped")
    if not path.legs and not (step and step.pings):
        return Obstacle(inconclusive("stopped-at-once", why=why), error=True)
    return Obstacle(inconclusive("stopped", why=why))


def _misaddressed(path: ObservedPath, step: SenderStep, receive: Receiving) -> Finding | None:
    """Probes that were sent to an address that is not the receiver's say nothing of the path."""
    if step.status != "no-answer" or step.answered or path.station or not path.receiver:
        return None
    address, port = path.receiver.outside_address, receive.facts.port
    if not address:
        return None
    return inconclusive("not-its-address", host=path.receiver_name, address=address, port=port)


def _handshake(
    path: ObservedPath, step: SenderStep, receive: Receiving, ip_version: int
) -> Finding | None:
    between, port = _between(path), receive.facts.port
    if step.status == "too-large" and not step.optional:
        return _too_large(path, step, receive, ip_version)
    if step.status == "peer-gone":
        return inconclusive("port-refused", between=between, port=port)
    if step.status == "peer-silent":
        return inconclusive("receiver-silent", between=between)
    if step.status != "no-answer":
        return None
    if step.answered:
        return fail("path-went-dead", between=between)
    if path.station:
        return inconclusive("return-blocked", between=between, port=port)
    said = note("network-said", error=step.network_error) if step.network_error else None
    return fail("path-dead", between=between, port=port, said=said)


def _probe_arrived(path: ObservedPath, step: SenderStep) -> bool:
    return path.station is not None and path.station.largest_probe >= step.size


def _too_large(
    path: ObservedPath, step: SenderStep, receive: Receiving, ip_version: int
) -> Finding:
    if not step.stream and _probe_arrived(path, step):
        return inconclusive("probe-answers-lost", size=step.size, host=path.receiver_name)
    headers, largest = ip_overhead(ip_version), step.largest_size
    ends = [("sender", path.send.facts)] if path.send else []
    narrow = [
        note("advice-host-mtu", interface=facts.interface, role=role, mtu=facts.mtu)
        for role, facts in [*ends, ("receiver", receive.facts)]
        if facts.mtu and facts.mtu < step.size + headers
    ]
    return fail(
        "mtu",
        size=step.size,
        mtu=step.size + headers,
        how=note("any-more" if step.stream else "unfragmented"),
        largest=note("largest-size", size=largest, mtu=largest + headers) if largest else None,
        advice=narrow[0] if narrow else note("advice-path-mtu"),
    )


def probes(path: ObservedPath) -> Probes | None:
    step = path.last_step
    if not step or step.answered is None or not path.receive:
        return None
    tried = step.size_passed or step.status == "too-large"
    passed = step.size_passed or _probe_arrived(path, step) or step.optional
    return Probes(
        small=path.station is not None,
        answered=step.answered if path.station and step.peer_stop is None else None,
        full_size=passed if tried else None,
        largest_size=step.largest_size,
        round_trip_ms=step.round_trip_ns / 1e6 if step.round_trip_ns else None,
    )
