"""What kept a path from being measured to the end, from what each end says and leaves unsaid."""

from __future__ import annotations

from typing import NamedTuple

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy.figures import defined
from udpmon.foreign.legacy.job import Stop
from udpmon.foreign.legacy.legs import Ends
from udpmon.foreign.legacy.verdict import Finding
from udpmon.model.spec import ip_overhead


class Obstacle(NamedTuple):
    finding: Finding
    error: bool = False  # no measurement was made, and not by design


def _error(reason: str) -> Obstacle:
    return Obstacle(Finding("inconclusive", reason), error=True)


def _sides(ends: Ends) -> list[tuple[str, Json]]:
    return [
        (f"receiver, {ends.receiver_name}", ends.receiver),
        (f"sender, {ends.sender_name}", ends.sender),
    ]


def find(ends: Ends, ip_version: int) -> Obstacle | None:
    """The first cause, where one trouble brings on another."""
    return _by_design(ends) or _failure(ends) or _stopped(ends) or _handshake(ends, ip_version)


def _by_design(ends: Ends) -> Obstacle | None:
    effect = "The stream was stopped" if "flows" in ends.last_step else "Nothing was sent"
    for side, result in _sides(ends):
        if result.get("held"):
            return Obstacle(Finding("idle", f"{effect}, because of the {side}. {result['idle']}"))
        if "idle" in result:
            return Obstacle(Finding("idle", result["idle"]))
    if ends.last_step.get("peer-stop") == Stop.IDLE:
        return Obstacle(Finding("idle", f"{effect}: {ends.receiver_name} is observing."))
    for _, result in _sides(ends):
        if "misfit" in result:
            return Obstacle(Finding("fail", result["misfit"]))
    return None


def _failure(ends: Ends) -> Obstacle | None:
    if "refused" in ends.station:
        return _error(f"The receiver, {ends.receiver_name}, refused. {ends.station['refused']}")
    failures = [
        f"The {side}, failed. {result.get('error') or 'It gave no reason.'}"
        for side, result in _sides(ends)
        if result and not result.get("succeeded")
    ]
    if failures:  # Either may have caused the other.
        return _error(" ".join(failures))
    for side, result in _sides(ends):
        if not result:
            return _error(
                f"The {side}, gave no result: it was killed, frozen or never started."
                " See the log on that host."
            )
    return None


def _stopped(ends: Ends) -> Obstacle | None:
    said = [result["stopped"] for _, result in _sides(ends) if "stopped" in result]
    if ends.path.sender == 0:  # The lead knows why; the others only that they were told to.
        said.reverse()
    status = ends.last_step.get("status")
    if ends.last_step.get("peer-stop") == Stop.TOO_LATE:
        return _error(f"The sender, {ends.sender_name}, was not ready for the common start.")
    if not said and status not in ("stopped", "peer-stopped"):
        return None
    reason = said[0] if said else "The run was stopped."
    if not ends.legs and "round-trips" not in ends.last_step:
        return _error(f"{reason} Nothing had been measured.")
    return Obstacle(
        Finding("inconclusive", f"{reason} The figures cover what was sent until then.")
    )


def _handshake(ends: Ends, ip_version: int) -> Obstacle | None:
    step, port = ends.last_step, ends.receive.get("port")
    between = f"from {ends.sender_name} to {ends.receiver_name}"
    if not step or not ends.receive:
        return _error(f"The stream {between} never began.")
    if step["status"] == "too-large" and not step["optional"]:
        return _too_large(ends, ip_version)
    if step["status"] == "peer-gone":
        reason = (
            f"The stream {between} was cut short, because UDP port {port} began to be refused"
            " while the receiver was still listening. Look for a firewall change."
        )
        return Obstacle(Finding("inconclusive", reason))
    if step["status"] != "no-answer":
        return None
    if step["answered"]:
        reason = f"The path {between} passed the first probes and then went dead. Run it again."
        return Obstacle(Finding("fail", reason))
    if ends.station:
        reason = (
            f"Probes {between} arrived, but no answer came back, so nothing was streamed."
            f" Let UDP from port {port} of the receiver return to the sender."
        )
        return Obstacle(Finding("inconclusive", reason))
    said = f" (the network said: {step['network-error']})" if "network-error" in step else ""
    reason = (
        f"The path {between} is dead: the receiver listened on UDP port {port}, and no probe"
        f" arrived{said}. Check the circuit and the firewalls, and that the two clocks agree."
    )
    return Obstacle(Finding("fail", reason))


def _too_large(ends: Ends, ip_version: int) -> Obstacle:
    step, headers = ends.last_step, ip_overhead(ip_version)
    size, largest = step["size"], step.get("largest-size")
    if "flows" not in step and ends.station.get("largest-probe", 0) >= size:
        reason = (
            f"Probes of {size} bytes reached {ends.receiver_name}, but their answers were lost,"
            " so nothing was streamed. Check the return path."
        )
        return Obstacle(Finding("inconclusive", reason))
    reason = f"Packets of {size} bytes need an MTU of {size + headers}, and do not pass"
    reason += " any more." if "flows" in step else " unfragmented."
    if largest:
        reason += f" The largest that passes is {largest} bytes, an MTU of {largest + headers}."
    for side, end in (("sender", ends.send), ("receiver", ends.receive)):
        if end.get("mtu", size + headers) < size + headers:
            advice = f"Raise the MTU of {end['interface']} on the {side}, which is {end['mtu']},"
            break
    else:
        advice = "Have the MTU raised along the path,"
    return Obstacle(Finding("fail", f"{reason} {advice} or use smaller packets."))


def probes(ends: Ends) -> Json:
    step = ends.last_step
    if "answered" not in step or not ends.receive:
        return {}
    passed = step["size-passed"] or ends.station.get("largest-probe", 0) >= step["size"]
    tried = step["size-passed"] or step["status"] == "too-large"
    return defined(
        {
            "small": bool(ends.station),
            "answered": step["answered"] if ends.station and "peer-stop" not in step else None,
            "full-size": (passed or step["optional"]) if tried else None,
            "largest-size": step.get("largest-size"),
            "round-trip-ms": step["round-trip-ns"] / 1e6 if "round-trip-ns" in step else None,
        }
    )
