"""Gives each fault of a diagnosis its figures, its span, its evidence and its finding."""

from __future__ import annotations

import math
import statistics
from dataclasses import replace
from typing import Iterator, NamedTuple, Sequence

from udpmon.analysis import barriers, histograms, location, suspects, timeline, verdict
from udpmon.analysis.barriers import Barrier
from udpmon.analysis.chance import Count
from udpmon.analysis.location import Cause
from udpmon.analysis.placing import Hop, Span
from udpmon.analysis.samples import Sample, shortest_outage
from udpmon.analysis.suspects import Suspect
from udpmon.analysis.symptoms import CALM_BELOW, Symptoms, achieved_rate, scattered
from udpmon.model.diagnosis import Fault
from udpmon.model.finding import Finding, fail, finding, inconclusive, note
from udpmon.model.load import MAX_SECONDS
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.spec import ip_overhead
from udpmon.model.state import State

# A run that is to place a fault needs this long for all else, and then probes each hop this often.
SECONDS_BEFORE_PLACING = 60
PROBES_A_SECOND = 60
# Outages are regular if they begin within this share of a period of when they are due.
PERIOD_TOLERANCE = 0.05


class Found(NamedTuple):
    fault: Fault
    finding: Finding


def _counted(code: str, count: Count, **values: float) -> Finding:
    return note(code, lost=count.lost, sent=count.sent, share=count.share, **values)


def _delay_ns(sample: Sample, thousandths: int) -> int:
    return histograms.percentile(sample.delays, thousandths) if sample.delays else 0


def period_of(starts: Sequence[float]) -> float | None:
    """Outages between steps go unseen, so a gap may be several periods."""
    gaps = [later - earlier for earlier, later in zip(starts, starts[1:])]
    if len(gaps) < 2:
        return None
    period = statistics.median(gap for gap in gaps if gap < 1.5 * min(gaps))
    tolerance = PERIOD_TOLERANCE if len(gaps) > 2 else PERIOD_TOLERANCE / 3
    due = sum(abs(gap / period - round(gap / period)) < tolerance for gap in gaps)
    return period if due >= max(0.7 * len(gaps), 2) else None


class Faults:
    def __init__(self, symptoms: Symptoms, path: ObservedPath, plan: Plan) -> None:
        assert path.send, "a diagnosis is made from the sender's steps"
        self._symptoms, self._path, self._plan, self._send = symptoms, path, plan, path.send

    def all(self) -> Iterator[Found]:
        for barrier in barriers.find(self._send.steps):
            if barrier.kind != "blocked" or not self._path.station:  # Else the way back is.
                yield self._located(self._barrier(barrier), barrier.span)
        for suspect in suspects.find(self._symptoms, self._send.steps):
            for span in suspect.spans:
                share = span.share if len(suspect.spans) > 1 else suspect.share
                yield self._located(self._suspect(suspect._replace(share=share)), span, suspect)
        if self._symptoms.spoilt:
            yield self._host(self._symptoms.spoilt)

    def _located(self, found: Found, span: Span, suspect: Suspect | None = None) -> Found:
        fault, facts, names = found.fault, self._send.facts, self._send.names
        fault.after = span.after.address if span.after else facts.address
        fault.before = span.before.address if span.before else facts.peer
        fault.after_name, fault.before_name = (
            names.get(each or "") for each in (fault.after, fault.before)
        )
        fault.evidence += map(self._of_hop, filter(None, (span.after, *span.between, span.before)))
        if span.queue_ns:
            fault.evidence.append(note("hop-delay", ms=span.queue_ns / 1e6))
        longer = None
        if suspect and suspect.kind != "rate" and 0 < span.wanted < PROBES_A_SECOND * MAX_SECONDS:
            probes = max(span.wanted, 2 * suspect.probes)
            seconds = SECONDS_BEFORE_PLACING + probes / PROBES_A_SECOND
            fault.seconds_to_place = 60.0 * math.ceil(
                max(seconds, float(self._plan.spec.duration) + 1) / 60
            )
            longer = note("run-longer", seconds=fault.seconds_to_place)
        after, before = (
            note("named", address=address, name=name) if name else address
            for address, name in (
                (fault.after, fault.after_name),
                (fault.before, fault.before_name),
            )
        )
        return Found(
            fault, found.finding.within("fault", after=after, before=before, longer=longer)
        )

    def _of_hop(self, hop: Hop) -> Finding:
        sent, lost, _ = hop.count
        address = note("hop-address", address=hop.address) if hop.address else None
        return note("hop-answers", hop=hop.number, address=address, sent=sent, answered=sent - lost)

    def _state(self, share: float) -> State:
        return State.FAIL if share > self._plan.spec.loss_fail else State.WARN

    def _barrier(self, barrier: Barrier) -> Found:
        step, receive = barrier.step, self._path.receive
        if barrier.kind == "mtu":
            headers = ip_overhead(self._plan.ip_version)
            passed = max((each.step.size for each in self._symptoms.samples), default=0)
            mtu = step.largest_size + headers if step.largest_size else None
            evidence = [note("size-unanswered", size=step.size)]
            evidence += [note("size-streamed", size=passed)] * bool(passed)
            figure = note("mtu-is", mtu=mtu) if mtu else None
            return Found(
                Fault("mtu", mtu=mtu, evidence=evidence),
                fail("found-mtu", needed=step.size + headers, figure=figure),
            )
        ports = tuple(barrier.ports)
        evidence = [note("ports-unanswered", ports=ports)]
        if barrier.kind == "blocked":
            port = receive.facts.port if receive else None
            return Found(Fault("blocked", evidence=evidence), fail("found-blocked", port=port))
        good = barriers.working_ports(self._send.steps)
        evidence.append(note("ports-answered", ports=tuple(good)))
        fault = Fault("flow", loss=1.0, ports=barrier.ports, good_ports=good, evidence=evidence)
        return Found(fault, fail("found-flow", ports=ports, share=1.0))

    def _suspect(self, suspect: Suspect) -> Found:
        if suspect.kind == "rate":
            return self._rate()
        describe = {"flow": self._flow, "outages": self._outages}.get(suspect.kind, self._loss)
        fault, found = describe(suspect)
        return Found(replace(fault, loss=suspect.share), found)

    def _rate(self) -> Found:
        symptoms = self._symptoms
        loads, rate = symptoms.overloaded, symptoms.limit or 0
        calm = symptoms.calm_beside(loads[-1])
        size, offered = symptoms.size + self._plan.overhead, loads[0].trial.wire_rate
        evidence = [
            _counted("lost-at-rate", scattered(loads), rate=offered),
            _counted("lost-at-rate", scattered(calm), rate=calm[-1].trial.wire_rate),
        ]
        fault = Fault("policer", wire_rate=rate, loss=1 - rate / offered, evidence=evidence)
        usual_ns = max(_delay_ns(sample, 900) for sample in calm) + 8e9 * size / max(rate, 1)
        if any(load.queue_grew for load in loads) or all(
            _delay_ns(load, 500) > usual_ns for load in loads
        ):
            deepest_ns = max(_delay_ns(load, 950 if load.late.lost else 1000) for load in loads)
            fault.kind, fault.queue_ms = "bottleneck", deepest_ns / 1e6
            fault.queue_bytes = round(rate * deepest_ns / 8e9)
            full = any(load.late.exceeds(scattered(calm), 1e-3, 1.2) for load in loads)
            fault.evidence.append(note("delay-rose", ms=fault.queue_ms))
            return Found(
                fault,
                fail(
                    "found-bottleneck",
                    rate=rate,
                    bound=None if full else note("at-least"),
                    bytes=fault.queue_bytes,
                    ms=fault.queue_ms,
                ),
            )
        fault.bucket_bytes = size * round(symptoms.absorbed)
        fault.evidence.append(note("delay-steady"))
        return Found(fault, fail("found-policer", rate=rate, bytes=fault.bucket_bytes))

    def _flow(self, suspect: Suspect) -> Found:
        split, by_port = self._symptoms.ports, self._symptoms.by_port
        assert split, "a flow is suspected only of ports that differ"
        evidence = [
            _counted("lost-from-port", scattered(by_port[port]), port=port)
            for port in (split.worst, split.best)
        ]
        return Found(
            Fault("flow", ports=split.bad, good_ports=split.good, evidence=evidence),
            finding(
                self._state(suspect.share),
                "found-flow",
                ports=tuple(split.bad),
                share=suspect.share,
            ),
        )

    def _loss(self, suspect: Suspect) -> Found:
        symptoms, state = self._symptoms, self._state(suspect.share)
        large, small = symptoms.large, symptoms.small
        evidence = [_counted("lost-of-size", large, size=symptoms.size)]
        if small.sent:
            size = symptoms.small_samples[0].step.size
            evidence.append(_counted("lost-of-size", small, size=size))
        if suspect.kind == "bit-errors":
            bits = 8 * (symptoms.size + self._plan.overhead)
            errors = -math.log1p(-min(suspect.share, 0.999)) / bits
            return Found(
                Fault("bit-errors", bit_error_rate=errors, evidence=evidence),
                finding(state, "found-bit-errors", errors=errors, share=suspect.share),
            )
        by_rate = sorted(symptoms.ordinary, key=lambda each: each.trial.wire_rate)
        lossy = (
            each for each in by_rate if each.scattered.lost and each.step.size == symptoms.size
        )
        rates = [each.trial.wire_rate for each in lossy]
        evidence.append(note("lost-down-to", rate=rates[0]))
        damaged = sum(each.trial.blame.damaged for each in symptoms.ordinary)
        evidence += [note("advice-damage", damaged=damaged)] * bool(damaged)
        # It is said to strike every size and rate only if small and slow steps lost packets too.
        slowed = rates[0] < CALM_BELOW * symptoms.loads[-1].trial.wire_rate
        code = "found-loss" if symptoms.strikes_small and slowed else "found-rare-loss"
        return Found(Fault("loss", evidence=evidence), finding(state, code, share=suspect.share))

    def _outages(self, suspect: Suspect) -> Found:
        broken = {each.step.step for each in self._symptoms.unloaded if each.outages.events}
        runs = self._path.station.outages if self._path.station else []
        starts: list[float] = []
        whole: list[float] = []  # lengths in ms
        cut: list[float] = []  # of those that a step's start or end cut short
        for leg in self._path.legs:
            step, sent = leg.tx, leg.sent
            spacing = sent.last_sent_ns / 1e9 / max(sent.packets - 1, 1)
            own = (run for run in runs if run.step == step.step)
            for run in timeline.loss_runs(leg, own) if step.step in broken else ():
                if run.packets >= shortest_outage(step):
                    inside = run.first and run.first + run.packets < sent.packets
                    (whole if inside else cut).append(1000 * run.packets * spacing)
                    if run.first:
                        starts.append(sent.start_utc_ns / 1e9 + run.first * spacing)
        count = self._symptoms.outages
        milliseconds = statistics.median(whole or cut or [0])
        period = period_of(sorted(starts))
        long = max(whole + cut, default=0) >= verdict.OUTAGE_FAIL_MS
        evidence = [_counted("lost-in-outages", count, outages=count.events)]
        return Found(
            Fault(
                "outages",
                outages=count.events,
                outage_ms=milliseconds,
                period_s=period,
                evidence=evidence,
            ),
            finding(
                State.FAIL if long else self._state(suspect.share),
                "found-outages",
                ms=milliseconds,
                when=note("outages-every", seconds=period)
                if period
                else note("outages-counted", count=count.events),
            ),
        )

    def _host(self, loads: Sequence[Sample]) -> Found:
        blame = location.summed(load.trial.blame for load in loads)
        theirs = (Cause.RECEIVER_PORT, Cause.SOCKET)
        far = blame.receiver + sum(each.packets for each in blame.suspects if each.cause in theirs)
        sent = sum(load.trial.sent.packets for load in loads)
        at_receiver = 2 * far > blame.lost - blame.path > self._plan.spec.loss_warn * sent
        address = self._send.facts.peer if at_receiver else self._send.facts.address
        name, rate = self._send.names.get(address or ""), max(map(achieved_rate, loads))
        evidence = list(verdict.host_loss(blame, sent)) or [note("host-slow", rate=rate)]
        return Found(
            Fault("host", address, address, name, name, evidence, wire_rate=rate),
            inconclusive(
                "found-host",
                role="receiver" if at_receiver else "sender",
                address=address,
                why=evidence[0],
            ),
        )
