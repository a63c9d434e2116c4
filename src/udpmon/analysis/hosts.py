"""The two hosts of a path: what they were granted, and notes on what they were not."""

from __future__ import annotations

from typing import Iterator, Sequence

from udpmon.analysis import disks, location, pacing
from udpmon.host import buffers, cores, cpus
from udpmon.model.finding import Finding, note
from udpmon.model.observation import (
    EndpointFacts,
    Observation,
    ReceiverStep,
    SenderStep,
    Sent,
)
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.result import HostFigures, Hosts


def cpu_load(steps: Sequence[Sent | ReceiverStep]) -> float | None:
    elapsed = sum(step.elapsed_ns for step in steps)
    return sum(step.cpu_ns for step in steps) / elapsed if elapsed > 0 else None


def _worker_loads(steps: Sequence[Sent | ReceiverStep]) -> list[float] | None:
    elapsed = sum(step.elapsed_ns for step in steps)
    times = zip(*(step.workers_cpu_ns for step in steps if elapsed > 0))
    return [sum(each) / elapsed for each in times] or None


def _host(
    own: Observation | None,
    facts: EndpointFacts | None,
    steps: Sequence[SenderStep | ReceiverStep],
    plan: Plan,
) -> HostFigures:
    if own is None:
        return HostFigures()
    known = facts or EndpointFacts()
    host = HostFigures(
        name=own.host.name,
        kernel=own.host.kernel,
        version=own.host.version,
        address=known.address or None,
        port=known.port,
        interface=known.interface,
        mtu=known.mtu,
        cpus=known.cpus,
        memory_bytes=known.memory_bytes,
        buffer_asked=known.buffer_asked,
        buffer_granted=known.buffer_granted,
        offload=known.offload,
        timestamps=known.timestamps,
        counters=known.counters,
    )
    if steps and known.interface:
        host.interface_drops = sum(step.interface_drops for step in steps)
    if plan.spec.one_way_delay and facts:
        said = own.clock_synchronized
        host.clock_synchronized = facts.clock_error_ns is not None if said is None else said
    return host


def _workers(host: HostFigures) -> int:
    return len(host.worker_loads or ()) or 1


def _sender(path: ObservedPath, plan: Plan) -> HostFigures:
    host = _host(path.sender, path.send.facts if path.send else None, path.sender_steps, plan)
    streams = [step.stream for step in path.sender_steps if step.stream]
    host.cpu_load, host.worker_loads = cpu_load(streams), _worker_loads(streams)
    host.disk = disks.describe(path, plan, "sender")
    host.launch_time = plan.spec.launch_time if any(sent.launched for sent in streams) else None
    ports = {step.source_port for step in path.sender_steps if step.source_port}
    if len(ports) == 1:
        host.port = ports.pop()
    used = {sent.offload for sent in streams}
    host.offload = next((kind for kind in ("sendmmsg", "gso", "none") if kind in used), None)
    if path.sender and not host.address and path.path.sender == 0 and not plan.spec.source:
        host.address = path.sender.address
    return host


def _receiver(path: ObservedPath, plan: Plan) -> HostFigures:
    steps = path.station.steps if path.station else []
    host = _host(path.receiver, path.receive.facts if path.receive else None, steps, plan)
    host.cpu_load, host.worker_loads = cpu_load(steps), _worker_loads(steps)
    host.disk = disks.describe(path, plan, "receiver")
    if path.receiver and path.send and not host.address:
        host.address = path.send.facts.peer
    if path.legs:
        paths = plan.paths_to(path.path.receiver)
        size, rate = plan.peak_of(paths)
        share = cores.largest_share(len(paths) * plan.spec.parallel, _workers(host))
        host.buffer_ms = buffers.held_ms(host.buffer_granted or 0, size, float(rate) * share)
        host.socket_drops = sum(location.socket_drops([leg.rx]) for leg in path.legs)
    return host


def describe(path: ObservedPath, plan: Plan) -> Hosts:
    return Hosts(_sender(path, plan), _receiver(path, plan))


def notes(path: ObservedPath, hosts: Hosts, plan: Plan) -> Iterator[Finding]:
    spec = plan.spec
    for role, name, host, sysctl, cpu in (
        ("sender", path.sender_name, hosts.sender, "wmem_max", spec.sender_cpu),
        ("receiver", path.receiver_name, hosts.receiver, "rmem_max", spec.receiver_cpu),
    ):
        asked, granted = host.buffer_asked or 0, host.buffer_granted or 0
        cramped = host.buffer_ms is not None and host.buffer_ms < buffers.COMFORTABLE_MS
        if granted < asked and (spec.buffer_size or cramped):
            yield note(
                "small-buffer", role=role, host=name, asked=asked, granted=granted, sysctl=sysctl
            )
        wanted = None if cpu is None else cpus.chosen(cpu, _workers(host))
        if wanted and host.cpus not in (None, wanted):
            yield note("other-cpu", role=role, host=name, cpu=wanted, cpus=host.cpus)
    if _workers(hosts.sender) > 1 and _lost_in_bursts(path):
        yield note("several-workers", host=path.sender_name, workers=_workers(hosts.sender))
    if spec.launch_time and path.legs and not hosts.sender.launch_time:
        yield note("no-launch-time", host=path.sender_name, queue=spec.launch_time)
    if hosts.sender.offload == "sendmmsg":
        yield note("no-gso", host=path.sender_name)
    if hosts.receiver.timestamps == "user":
        yield note("no-kernel-timestamps", host=path.receiver_name)
    if path.receive and path.receive.facts.clock_steps:
        yield note("clock-stepped", host=path.receiver_name)
    yield from _counter_notes(path)
    yield from _stream_notes(path, plan)


def _lost_in_bursts(path: ObservedPath) -> bool:
    suspects = (each for leg in path.legs for each in location.of_legs([leg]).suspects)
    return any(each.cause is location.Cause.BURSTS for each in suspects)


def _counter_notes(path: ObservedPath) -> Iterator[Finding]:
    lossy = [leg for leg in path.legs if any(flow.lost for flow in leg.flows)]
    for name, evidence in (
        (path.sender_name, [leg.tx.ports for leg in lossy if leg.tx.ports]),
        (path.receiver_name, [leg.rx.ports for leg in lossy if leg.rx.ports]),
    ):
        for ports in evidence:
            if ports.hidden_port:
                yield note("hidden-port", host=name, interface=ports.hidden_port)
            if ports.total and not ports.rises:
                yield note("unrelated-drops", host=name)


def _stream_notes(path: ObservedPath, plan: Plan) -> Iterator[Finding]:
    legs, streams = path.legs, [leg.sent for leg in path.legs]
    coarse = [sent.batch for sent in streams if pacing.is_coarse(sent)]
    if coarse:
        yield note("batched", host=path.sender_name, packets=max(coarse))
    if any(leg.rx.joined > 1 and location.socket_drops([leg.rx]) for leg in legs):
        yield note("gro-drops", host=path.receiver_name)
    for why in sorted({sent.refused_because for sent in streams if sent.refused_because}):
        yield note("kernel-refused", host=path.sender_name, why=why)
    if any(sent.blocked_ns > 0.01 * sent.elapsed_ns for sent in streams):
        yield note("slow-interface", host=path.sender_name)
    asked = plan.spec.ip_tos >> 2
    other = sorted({dscp for leg in legs for dscp in leg.rx.dscp} - {asked})
    if other:
        yield note("dscp-changed", asked=asked, seen=tuple(other))
    if len({ttl for leg in legs for ttl in leg.rx.ttl}) > 1:
        yield note("several-ttls")
    too_late = sum(flow.seen.too_late for leg in legs for flow in leg.flows)
    if too_late:
        yield note("too-late", packets=too_late)
