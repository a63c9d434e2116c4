"""A diagnosis varies the rate, the source port, the packet size and the burstiness, sees what the
loss follows, and then places each fault with probes that expire on the way."""

from __future__ import annotations

import contextlib
import itertools
from dataclasses import replace
from fractions import Fraction
from typing import Generator, Sequence

from udpmon.analysis import barriers, figures, placing, samples, suspects, trials, verdict
from udpmon.analysis.faults import Faults
from udpmon.analysis.samples import Sample
from udpmon.analysis.suspects import Suspect
from udpmon.analysis.symptoms import BURSTS, Symptoms, achieved_rate, scattered
from udpmon.model.budget import Budget, timed
from udpmon.model.diagnosis import Diagnosis
from udpmon.model.finding import Finding, inconclusive, note, passed
from udpmon.model.observation import SenderStep
from udpmon.model.pairing import Leg, ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.procedure import Judgement, Point, Procedure, Program, Step
from udpmon.model.result import Measurement

DEFAULT_SECONDS = 80
# Steps last this long by default, and are shorter in a shorter run.
GLANCE_SECONDS = 3.0
WATCH_SECONDS = 15.0
# A calm step is at this share of what came through an overload.
CALM = 0.7
FLAT_OUT = 50  # times the full rate, within a burst
PORTS = 32
PORT_PACKETS = 600  # enough to show a loss of 1 %
PORTS_WHEN_BLOCKED = 6
# A comparison is given enough packets to lose this many.
EVENTS = 50
SMALLEST_SIZE = 64
MOST_HOPS = 30
HOP_RATE = 97.1  # probes a second; an odd figure cannot keep in step with a loss that recurs
SLOW_HOP_RATE = 0.9  # Every router that answers at all answers this often.
PING_RATE = 2500
# What a stream would warn of, and a diagnosis has no kind for.
OTHER_WARNINGS = ("corrupted", "duplicates", "reordering", "delay-varies")

Attempt = Generator[Step, SenderStep, "Sample | None"]
Order = Generator[Step, SenderStep, SenderStep]


class _OutOfTime(Exception):
    pass


class _Steering:
    """Chooses each step from the outcomes so far. Probes count towards a step's rate."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._budget = Budget(plan.spec.duration, from_now=True)
        self._scale = min(float(plan.spec.duration) / DEFAULT_SECONDS, 1)
        self._size = plan.spec.packet_size
        self._ceiling = float(plan.wire_rate(plan.peak))
        self._rate = self._ceiling  # the highest that nothing is known to limit
        self._port = 0  # a Step's number for it
        self._port_numbers: dict[int, int] = {}  # by source port
        self._hops: tuple[int, ...] = ()
        self._steps: list[SenderStep] = []
        self._samples: list[Sample] = []

    @property
    def _symptoms(self) -> Symptoms:
        return Symptoms(self._samples, self._plan.spec.loss_warn)

    def program(self) -> Program:
        with contextlib.suppress(_OutOfTime):
            if (yield from self._get_through()):
                yield from self._find_hops()
                yield from self._vary_rate()
                yield from self._vary_burstiness()
                yield from self._vary_port()
                yield from self._vary_size()
                yield from self._place()
                yield from self._watch_on()

    # Steps.

    def _order(self, step: Step) -> Order:
        report = yield replace(step, tentative=True)
        self._budget.record(report, None if report.stream else step.limit_seconds)
        self._steps.append(report)
        self._port_numbers[report.source_port or 0] = step.port
        return report

    def _packet_rate(self, wire_rate: float) -> float:
        return wire_rate / 8 / (self._size + self._plan.overhead)

    def _step(self, phase: str, wire_rate: float, seconds: float, hop_rate: float = 0) -> Step:
        seconds = min(seconds, self._budget.share(1))
        if seconds < 0.1:
            raise _OutOfTime
        hops, packet_rate = self._hops if hop_rate else (), self._packet_rate(wire_rate)
        hop_rate *= min(packet_rate / 2 / (HOP_RATE * len(hops)), 1) if hops else 0
        point = Point(self._size, Fraction(packet_rate - hop_rate * len(hops)))
        step = timed(point, seconds)
        return replace(step, phase=phase, port=self._port, hops=hops, hop_rate=hop_rate)

    def _send(self, step: Step) -> Attempt:
        sample = samples.at_sender((yield from self._order(step)), self._plan)
        self._samples += filter(None, [sample])
        return sample

    def _trace(self, port: int, size: int, count: int, hop_rate: float) -> Order:
        hop_rate = min(hop_rate, self._ceiling / 8 / (size + self._plan.overhead) / MOST_HOPS)
        wait = 0.2 + 1.5 * self._budget.round_trip if self._budget.round_trip else 1.0
        if count / hop_rate + wait > self._budget.left:
            raise _OutOfTime
        step = Step(Point(size, Fraction(hop_rate)), count, count / hop_rate, wait, phase="trace")
        hops = tuple(range(1, MOST_HOPS + 1))
        return (
            yield from self._order(
                replace(step, trace=True, port=port, hops=hops, hop_rate=hop_rate)
            )
        )

    # What stops packets altogether.

    def _get_through(self) -> Generator[Step, SenderStep, bool]:
        """Finds a port and a size that pass, and loads the path with them."""
        for _ in range(PORTS_WHEN_BLOCKED + 2):
            if (yield from self._send(self._step("load", self._rate, self._glance))):
                return True
            report = self._steps[-1]
            if report.status == "too-large":
                yield from self._look_at_mtu(report)
            elif barriers.is_silent(report):
                self._port += 1
            if self._port == PORTS_WHEN_BLOCKED:
                break
        yield from self._trace(0, SMALLEST_SIZE, 3, SLOW_HOP_RATE)
        return False

    def _look_at_mtu(self, report: SenderStep) -> Program:
        large = yield from self._trace(self._port, report.size, 4, SLOW_HOP_RATE)
        if not barriers.reached(large):  # Otherwise an outage took the probes.
            yield from self._trace(self._port, SMALLEST_SIZE, 3, SLOW_HOP_RATE)
            self._size = report.largest_size or min(self._size // 2, 1200)

    def _find_hops(self) -> Program:
        for _ in range(2):
            trace = yield from self._trace(self._port, SMALLEST_SIZE, 6, 20)
            if barriers.reached(trace):
                hops = [hop.number for hop in placing.hops_of([trace]) if hop.address]
                self._hops = tuple(hops) if len(hops) > 1 else ()
                return

    # What the loss follows.

    @property
    def _glance(self) -> float:
        return max(GLANCE_SECONDS * self._scale, 1.5)

    def _vary_rate(self) -> Program:
        """A long load finds outages, and a policer whose bucket hides it from a short one."""
        yield from self._compare_with_calm(self._samples[-1])
        for _ in range(2):
            if not self._symptoms.overloaded:
                watch = self._step("load", self._rate, WATCH_SECONDS * self._scale)
                load = yield from self._send(watch)
                if load:
                    yield from self._compare_with_calm(load)
                    break
        symptoms = self._symptoms
        if symptoms.limit:
            self._rate = CALM * symptoms.limit
            yield from self._send(self._step("calm", self._rate, 2 * self._glance, HOP_RATE))
        elif symptoms.spoilt:
            self._rate = CALM * max(map(achieved_rate, symptoms.spoilt)) or self._rate

    def _compare_with_calm(self, load: Sample) -> Program:
        if not self._symptoms.is_strained(load) or not load.sustained_rate:
            return
        if not self._symptoms.calm_beside(load):
            calm = CALM * load.sustained_rate
            yield from self._send(self._step("calm", calm, self._glance, HOP_RATE))
        for _ in range(2):  # An outage may strike the first.
            if self._symptoms.may_be_bursts(load):
                yield from self._repeat_bursts(load)
        if self._symptoms.overloads(load):
            yield from self._send(self._step("load", self._rate, self._to_overload(load)))

    def _repeat_bursts(self, load: Sample) -> Program:
        """Sends the longest burst of a busy sender again and again, at a calm average rate."""
        length, calm = load.trial.sent.batch, self._step("burst", CALM * load.sustained_rate, 1.5)
        rest = float(length / calm.point.packet_rate)
        flat_out = Point(self._size, FLAT_OUT * self._plan.peak.packet_rate)
        yield from self._send(replace(calm, point=flat_out, burst=(length, rest)))

    def _to_overload(self, load: Sample) -> float:
        """The seconds that take a step well past the point where this one began to lose."""
        return max(1.3 * load.seconds_to_onset + 2, min(load.seconds, 4))

    def _vary_burstiness(self) -> Program:
        """Bursts with rests between them measure a bucket that is too shallow to time."""
        symptoms = self._symptoms
        if not symptoms.limit:
            return
        packet_rate = self._packet_rate(self._ceiling)
        length = round(2 * (symptoms.absorbed + 10) / (1 - symptoms.limit / self._ceiling))
        rest = 2 * (symptoms.absorbed + 10) / self._packet_rate(symptoms.limit)
        seconds = BURSTS * (length / packet_rate + rest)
        if seconds < min(self._glance, self._budget.share(2)):
            step = self._step("burst", self._ceiling, seconds + 0.5)
            yield from self._send(replace(step, count=BURSTS * length, burst=(length, rest)))

    def _seconds_for(self, packets: float, longest: float) -> float:
        return min(max(1.1 * packets / self._packet_rate(self._rate), 0.12), longest * self._scale)

    def _vary_port(self) -> Program:
        silent, end = list(range(self._port)), self._budget.left - 20 * self._scale
        for port in range(self._port, PORTS):
            if self._budget.left < end or len(silent) > 2:
                break
            step = replace(
                self._step("port", self._rate, self._seconds_for(PORT_PACKETS, 1)), port=port
            )
            if not (yield from self._send(step)) and barriers.is_silent(self._steps[-1]):
                silent.append(port)
        for port in silent[:1]:
            yield from self._trace(port, SMALLEST_SIZE, 3, SLOW_HOP_RATE)
        yield from self._try_ports_again()

    def _try_ports_again(self) -> Program:
        """Of many ports, one is the unluckiest. Only a second, longer step shows it to be bad."""
        symptoms = self._symptoms
        counts = {
            port: scattered([sample for sample in symptoms.unloaded if sample.port == port])
            for port in symptoms.by_port
        }
        if len(counts) < 2:
            return
        best, *_, worst = sorted(counts, key=lambda port: counts[port].least_share)
        high = counts[worst]
        if high.events > 1 and high.share > 2 * counts[best].share:
            seconds = self._seconds_for(EVENTS * high.sent / high.events, 5)
            for port in (worst, best):
                step = self._step("port", self._rate, max(seconds, 1.0))
                yield from self._send(replace(step, port=self._port_numbers[port]))
        split = self._symptoms.ports
        if split:
            self._port = self._port_numbers[split.best]

    def _vary_size(self) -> Program:
        symptoms = self._symptoms
        small = max(self._size // 8, SMALLEST_SIZE)
        if symptoms.loses and 2 * small < self._size:
            seconds = self._seconds_for(EVENTS * symptoms.large.sent / symptoms.large.events, 6)
            for size in (small, self._size):
                yield from self._send(_of_size(self._step("size", self._rate, seconds), size))

    # Where it is.

    def _place(self) -> Program:
        found = suspects.find(self._symptoms, self._steps)
        if found and self._hops:
            rarest = min(suspect.share for suspect in found)
            yield from self._ping(max(EVENTS / rarest / PING_RATE, 0.5))
            if suspects.echoes(self._steps).lost:  # Its size matters now, and takes more to know.
                yield from self._ping(2 * GLANCE_SECONDS)
        for turn in itertools.count():
            found = [
                each for each in suspects.find(self._symptoms, self._steps) if self._wants(each)
            ]
            if not found:
                break
            for suspect in found:
                yield from self._send(self._placing_step(suspect, turn))

    def _watch_on(self) -> Program:
        """A period takes several outages to show, and a pass takes enough packets."""
        spec, sent = self._plan.spec, sum(each.trial.sent.packets for each in self._samples)
        if verdict.too_short(sent, spec) and not suspects.find(self._symptoms, self._steps):
            seconds = 1 + (verdict.needed_to_pass(spec) - sent) / self._packet_rate(self._rate)
            if seconds < self._budget.share(1):
                yield from self._send(self._step("calm", self._rate, seconds))
        while 0 < self._symptoms.outages.events < 4 and self._budget.share(1) > self._glance:
            seen = self._symptoms.outages.events
            yield from self._send(self._step("calm", self._rate, WATCH_SECONDS))
            if self._symptoms.outages.events == seen:
                return

    def _wants(self, suspect: Suspect) -> bool:
        """More probes could narrow its span, in the time that is left."""
        more = suspect.wanted - suspect.probes
        in_reach = more < 3 * HOP_RATE * self._budget.left
        return bool(self._hops and suspect.wanted) and in_reach

    def _ping(self, seconds: float) -> Program:
        """Measures the loss on the way back, which would otherwise pass for a router's."""
        most = self._rate / 8 / (SMALLEST_SIZE + self._plan.overhead)
        point = Point(SMALLEST_SIZE, Fraction(min(PING_RATE, most)))
        seconds = min(seconds, self._budget.share(8))
        if seconds > 0.1:
            step = replace(timed(point, seconds), pings=True, port=self._port)
            yield from self._order(
                replace(step, limit_seconds=seconds + 1 + self._budget.round_trip)
            )

    def _placing_step(self, suspect: Suspect, turn: int) -> Step:
        seconds = max(self._glance, turn / 2)
        if suspect.kind == "rate":
            # The probes that expire early must leave an overload for the links beyond.
            spare = self._packet_rate(self._ceiling) * suspect.share / 2
            seconds = self._to_overload(self._symptoms.overloaded[-1])
            # Only at the rate of the calm steps is it known which routers answer every probe.
            known = max(each.step.hop_rate for each in self._symptoms.of_phase("calm"))
            hop_rate = min(spare / len(self._hops), placing.slower(0) * known)
            step = self._step("overload", self._ceiling, seconds, hop_rate)
        else:
            # A router that limits its answers shows it by the difference between two rates.
            hop_rate = HOP_RATE * (1 if turn % 2 else placing.slower(suspect.share))
            step = _of_size(self._step("place", self._rate, seconds, hop_rate), suspect.size)
        return replace(step, port=self._port_numbers[suspect.port])


def _of_size(step: Step, size: int) -> Step:
    return replace(step, point=step.point._replace(size=size))


def _tabled(legs: Sequence[Leg], tried: Sequence[trials.Trial], plan: Plan) -> Measurement:
    limits = trials.limits(tried, plan.spec.loss_warn)
    parts = [
        replace(trials.judge_step(leg, trial, limit, plan), source_port=leg.tx.source_port)
        for leg, trial, limit in zip(legs, tried, limits)
    ]
    return trials.measurement(legs, parts, trials.totals(legs, tried)[0])


def _without_faults(symptoms: Symptoms, measured: Measurement, plan: Plan) -> list[Finding]:
    if len(symptoms.loads) < 2 or len(symptoms.by_port) < 2:
        return [inconclusive("diagnosis-unfinished")]
    watch = max(symptoms.loads, key=lambda load: load.seconds)
    if symptoms.is_spoilt(watch):
        causes = verdict.host_loss(watch.trial.blame, watch.trial.sent.packets)
        why = next(causes, note("host-slow", rate=achieved_rate(watch)))
        return [inconclusive("diagnosis-unsteady", why=why)]
    packets = measured.figures.packets
    measured.figures.rates = figures.rates(plan, watch.step.size, watch.step.packet_rate)
    return [
        *verdict.too_short(packets.sent, plan.spec),
        passed(
            "diagnosis-clean",
            step=trials.described(watch.trial),
            lost=packets.lost,
            sent=packets.sent,
            ports=len(symptoms.by_port),
        ),
    ]


def _other_warnings(measured: Measurement) -> list[Finding]:
    """Those that every load had."""
    verdicts = [part.verdict for part in measured.steps or () if part.phase == "load"]
    each = [{found.code: found for found in one.findings} for one in verdicts if one]
    return [each[-1][code] for code in OTHER_WARNINGS if each and all(code in one for one in each)]


class Diagnose(Procedure):
    name = "diagnose"
    keys = frozenset({"mode"})
    default_seconds = Fraction(DEFAULT_SECONDS)
    least_seconds = Fraction(10)
    least_packet_size = SMALLEST_SIZE
    # The sender may be trying ports that do not get through.
    longest_silence_seconds = 20.0

    def peak(self, plan: Plan) -> Point:
        return Point(plan.spec.packet_size, plan.spec.packet_rate)

    def steps(self, plan: Plan) -> Program:
        return _Steering(plan).program()

    def judge(
        self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan
    ) -> Judgement | None:
        if not path.send or not path.receive:
            return None
        legs = [leg for leg in path.legs if leg.sent.packets and not leg.running]
        tried = [samples.of_leg(leg, plan) for leg in legs]
        symptoms = Symptoms(tried, plan.spec.loss_warn)
        found = list(Faults(symptoms, path, plan).all())
        if not legs and not found:
            return None
        measured = _tabled(legs, [sample.trial for sample in tried], plan)
        measured.diagnosis = Diagnosis([each.fault for each in found])
        findings = [each.finding for each in found] or _without_faults(symptoms, measured, plan)
        if not symptoms.overloaded:
            findings += _other_warnings(measured)
        back = suspects.echoes(path.sender_steps)
        remark = note("return-loss", lost=back.lost, sent=back.sent, share=back.share)
        notes = [remark] if back.least_share > plan.spec.loss_warn else []
        return Judgement(measured, findings, notes, explains_probes=True)
