"""The two hosts of a path: what they were granted, and notes on what they were not."""

from __future__ import annotations

from typing import Iterator, Sequence

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import figures, location
from udpmon.foreign.legacy.legs import Ends
from udpmon.foreign.legacy.plan import Plan, Point
from udpmon.host import buffers

_COPIED = ("address", "port", "interface", "mtu", "cpus", "memory-bytes")
_GRANTED = ("buffer-asked", "buffer-granted", "offload", "timestamps")


def cpu_load(steps: Sequence[Json]) -> float | None:
    elapsed = sum(step.get("elapsed-ns", 0) for step in steps)
    return sum(step.get("cpu-ns", 0) for step in steps) / elapsed if elapsed > 0 else None


def _host(result: Json, end: Json, steps: Sequence[Json], plan: Plan) -> Json:
    host = {key: result.get("host", {}).get(key) for key in ("name", "kernel", "version")}
    host.update({key: end.get(key) or None for key in _COPIED + _GRANTED})
    host["cpu-load"] = cpu_load(steps)
    if steps and "interface" in end:
        host["interface-drops"] = sum(step.get("interface-drops", 0) for step in steps)
    if plan.spec.one_way_delay and end:
        host["clock-synchronized"] = result.get("clock-synchronized", "clock-error-ns" in end)
    if "counters" in end:
        host["counters"] = {"json": end["counters"]}
    return host


def describe(ends: Ends, plan: Plan, peak: Point) -> Json:
    sent, seen = ends.send.get("steps", ()), ends.station.get("steps", ())
    sender = _host(ends.sender, ends.send, sent, plan)
    receiver = _host(ends.receiver, ends.receive, seen, plan)
    if not sender["address"] and ends.path.sender == 0 and not plan.spec.source:
        sender["address"] = ends.sender.get("address")
    if ends.receiver and not receiver["address"]:
        receiver["address"] = ends.send.get("peer")
    used = {step["offload"] for step in sent if "offload" in step}
    sender["offload"] = next((kind for kind in ("sendmmsg", "gso", "none") if kind in used), None)
    if ends.legs:
        flows = plan.spec.parallel * len(plan.paths_to(ends.path.receiver))
        rate = float(peak.packet_rate * flows)
        receiver["buffer-ms"] = buffers.held_ms(receiver["buffer-granted"], peak.size, rate)
        receiver["socket-drops"] = sum(location.socket_drops([leg]) for leg in ends.legs)
    return figures.defined(
        {"sender": figures.defined(sender), "receiver": figures.defined(receiver)}
    )


def notes(ends: Ends, hosts: Json, plan: Plan) -> Iterator[str]:
    spec = plan.spec
    for role, name, sysctl, cpu in (
        ("sender", ends.sender_name, "wmem_max", spec.sender_cpu),
        ("receiver", ends.receiver_name, "rmem_max", spec.receiver_cpu),
    ):
        host = hosts.get(role, {})
        asked, granted = host.get("buffer-asked", 0), host.get("buffer-granted", 0)
        cramped = host.get("buffer-ms", buffers.COMFORTABLE_MS) < buffers.COMFORTABLE_MS
        if granted < asked and (spec.buffer_size or cramped):
            yield (
                f"The {role}, {name}, asked for a socket buffer of {asked:,} bytes and was granted"
                f" {granted:,}. To allow it, run there: sysctl -w net.core.{sysctl}={asked}"
            )
        if cpu is not None and host.get("cpus", str(cpu)) != str(cpu):
            yield f"The {role}, {name}, could not use CPU {cpu}, and ran on {host['cpus']}."
    if hosts.get("sender", {}).get("offload") == "sendmmsg":
        yield f"{ends.sender_name} has no UDP segmentation offload, so it batched with sendmmsg."
    if hosts.get("receiver", {}).get("timestamps") == "user":
        yield f"{ends.receiver_name} gave no kernel timestamps: gaps include its scheduling delays."
    if ends.receive.get("clock-steps"):
        yield f"The wall clock of {ends.receiver_name} was stepped; arrival times are corrected."
    yield from _leg_notes(ends, plan)


def _leg_notes(ends: Ends, plan: Plan) -> Iterator[str]:
    legs = ends.legs
    coarse = [leg.tx["batch"] for leg in legs if figures.is_coarse(leg)]
    if coarse:
        yield (
            f"To hold the rate, {ends.sender_name} sent up to {max(coarse)} packets at a time."
            " The gaps therefore describe the hosts, not the path."
        )
    if any(leg.rx["joined"] > 1 and location.socket_drops([leg]) for leg in legs):
        yield (
            f"{ends.receiver_name} read packets in batches, and its socket counts a dropped batch"
            " once. Loss that such drops could explain is put down as unknown."
        )
    refusals = {leg.tx["refused-because"] for leg in legs if "refused-because" in leg.tx}
    for refusal in sorted(refusals):
        yield f"The kernel of {ends.sender_name} refused packets: {refusal}."
    if any(leg.tx["blocked-ns"] > 0.01 * leg.tx["elapsed-ns"] for leg in legs):
        yield f"{ends.sender_name} had to wait for its interface, which is slower than the stream."
    asked = plan.spec.ip_tos >> 2
    other = sorted({dscp for leg in legs for dscp in leg.rx["dscp"]} - {asked})
    if other:
        yield f"The path re-marked DSCP {asked} as {', '.join(map(str, other))}."
    if len({ttl for leg in legs for ttl in leg.rx["ttl"]}) > 1:
        yield "Packets arrived with more than one TTL, so they took more than one route."
    too_late = sum(flow.seen["too-late"] for leg in legs for flow in leg.flows)
    if too_late:
        yield f"{too_late:,} packets came too late to be placed; first copies among them are lost."
