"""Sends a stream to other equipment, and says what left and how evenly, but never what arrived."""

from __future__ import annotations

import errno
import os
from dataclasses import replace
from typing import Iterator

from udpmon.analysis import pacing, timeline, verdict
from udpmon.base.errors import InputError
from udpmon.model.finding import Finding, fail, inconclusive, note
from udpmon.model.modes import VTP_BYTES
from udpmon.model.observation import EndpointFacts
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.procedure import OneEnded, Program
from udpmon.model.result import Counted, HostFigures, OneEndedPart, Result
from udpmon.model.spec import Spec, ip_overhead
from udpmon.procedures.stream import only_step

MOST_THREADS = 1024


def framed(spec: Spec, threads: int, vtp: bool) -> Spec:
    """A stream's spec for this procedure, with the size really sent. A misfit raises InputError."""
    mode = spec.mode
    if threads != 1 and not (mode and mode.format == "vdif"):
        raise InputError("--threads goes with a VDIF mode")
    if not vtp and not mode:
        raise InputError("--no-vtp goes with a mode")
    if mode:
        shares = [
            each
            for each in range(1, MOST_THREADS + 1)
            if mode.channels % each == 0 and mode.frames_per_second % each == 0
        ]
        if threads not in shares:
            raise InputError(
                f"--threads must divide the {mode.channels} channels and the"
                f" {mode.frames_per_second} frames a second of {mode.name}:"
                f" give one of {', '.join(map(str, shares))}"
            )
    size = spec.packet_size - VTP_BYTES * (not vtp)
    return replace(spec, measurement=Send.name, packet_size=size, threads=threads, vtp=vtp)


class Send(OneEnded):
    name = "send"

    def steps(self, plan: Plan) -> Program:
        yield only_step(plan.spec)

    def complete(self, result: Result, path: ObservedPath, plan: Plan) -> list[Finding]:
        spec, step = plan.spec, path.last_step
        result.series += f"+threads={spec.threads}" * (spec.threads > 1) + "+no-vtp" * (
            not spec.vtp
        )
        result.one_ended = own = OneEndedPart("send")
        if path.send:
            result.hosts.receiver = HostFigures(address=path.send.facts.peer, port=spec.data_port)
        if step and step.stream:
            sent = step.stream
            own.packets = Counted(sent=sent.packets)
            own.duration_s = timeline.sending_seconds(sent, sent.packets, spec)
            own.pacing = pacing.of_steps([step])
            result.partial |= sent.packets < step.count
            if pacing.is_coarse(sent):
                result.notes.append(note("sent-in-batches", packets=sent.batch))
        if step and step.interface_drops:
            result.notes.append(note("own-port-dropped", packets=step.interface_drops))
        return list(_findings(path, own, plan))


def _findings(path: ObservedPath, own: OneEndedPart, plan: Plan) -> Iterator[Finding]:
    step, far = path.last_step, note("host-port", host=path.receiver_name, port=plan.spec.data_port)
    sent = step.stream if step else None
    error, refusal = step and step.network_error, sent and sent.refused_because
    if path.send and os.strerror(errno.EMSGSIZE) in (error, refusal):
        yield _too_large(path.send.facts, plan)
        return
    if path.sender and path.sender.stopped:
        yield inconclusive("interrupted", why=path.sender.stopped)
    if error:
        closed = error == os.strerror(errno.ECONNREFUSED)
        yield inconclusive("port-closed" if closed else "network-error", far=far, error=error)
    if sent and refusal:
        yield inconclusive("refused-here", packets=sent.refused, why=refusal)
    yield from verdict.slow_sender(own.pacing)
    yield inconclusive("arrival-unknown", packets=sent.packets if sent else 0, far=far)


def _too_large(facts: EndpointFacts, plan: Plan) -> Finding:
    size = plan.spec.packet_size
    needed = size + ip_overhead(plan.ip_version)
    where = note("path-mtu-smaller")
    if facts.mtu and facts.mtu < needed:
        where = note("interface-mtu", interface=facts.interface, mtu=facts.mtu)
    return fail("too-large-to-send", size=size, needed=needed, where=where)
