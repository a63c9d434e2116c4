"""A ramp finds the highest rate that a path carries, and the highest mode that fits it."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Generator, Sequence

from udpmon.analysis import figures, trials, verdict
from udpmon.analysis.capacity import Evidence
from udpmon.analysis.location import Attribution, Cause
from udpmon.analysis.trials import Limit, Trial
from udpmon.model.budget import SHORTEST_STEP_SECONDS, Budget, timed
from udpmon.model.finding import Finding, finding, inconclusive, note, passed
from udpmon.model.modes import Mode, standard_modes_within
from udpmon.model.observation import SenderStep
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.procedure import Judgement, Point, Procedure, Program, Step
from udpmon.model.result import Part, Ramp
from udpmon.model.state import State
from udpmon.procedures import ramp_together

PERCENTS = (25, 50, 75, 100)
STEPS = 12  # the duration is cut into this many
RESOLUTION = 1.02
OVERLOAD = Fraction(5, 4)
# A policer that works lets through less than this share of the rate that it is set to.
POLICED_BELOW = 1.1
ROUNDING = 1 + 1e-9

# It returns the trial, or None if there was no time for one or its count did not come back.
Attempt = Generator[Step, SenderStep, "Trial | None"]


def _mode_point(mode: Mode) -> Point:
    return Point(mode.datagram_bytes, Fraction(mode.packet_rate))


def fitting_modes(wire_rate: float, plan: Plan) -> list[Mode]:
    """The spec's own mode and the standard ones that fit this rate and size, the fastest first."""
    modes = [*filter(None, [plan.spec.mode]), *standard_modes_within(plan.spec.packet_size)]
    fitting = [mode for mode in modes if plan.wire_rate(_mode_point(mode)) <= wire_rate * ROUNDING]
    return sorted(fitting, key=lambda mode: -mode.data_bps)


def _is_of(trial: Trial, mode: Mode) -> bool:
    same_rate = 1 / ROUNDING <= trial.step.packet_rate / mode.packet_rate <= ROUNDING
    return same_rate and trial.step.size == mode.datagram_bytes


class _Steering:
    """Chooses each step from the outcomes so far."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._size = plan.spec.packet_size
        self._ceiling = float(plan.wire_rate(plan.ceiling(self._size)))
        self._budget = Budget(plan.spec.duration)
        self._seconds = float(plan.spec.duration) / STEPS
        self._trials: list[Trial] = []
        # So many steps are still to come after the search: the mode's, and the overload.
        self._reserved = 1 + plan.spec.overload

    @property
    def _evidence(self) -> Evidence:
        return Evidence(self._trials, self._plan.spec.loss_warn)

    def program(self) -> Program:
        yield from self._climb()
        yield from self._look_for_rare_loss()
        yield from self._search()
        self._reserved -= 1
        yield from self._confirm_mode()
        yield from self._use_the_rest()
        if self._plan.spec.overload:
            length = max(min(self._seconds, self._budget.share(1)), SHORTEST_STEP_SECONDS)
            step = timed(_overload(self._plan), length)
            yield replace(step, phase="overload", exceeds_reservation=True)

    def _send(self, point: Point, seconds: float, phase: str, mode: str | None = None) -> Attempt:
        """A step that a host spoils is tried once more, if there is time."""
        trial = None
        for _ in range(2):
            kept_back = self._reserved * (self._seconds / 2 + self._budget.overhead)
            seconds = min(seconds, self._budget.share(1) - kept_back)
            if seconds < self._seconds / 3 or point.packet_rate * seconds < 1:
                break
            report = yield replace(timed(point, seconds), phase=phase, confirms=mode)
            self._budget.record(report)
            trial = trials.at_sender(report, self._plan)
            if trial:
                limit = trials.limits([*self._trials, trial], self._plan.spec.loss_warn)[-1]
                self._trials += [] if mode else [trial]
                if limit is not Limit.HOST:
                    break
        return trial

    def _at(self, wire_rate: float) -> Point:
        top = self._plan.ceiling(self._size)
        return Point(self._size, top.packet_rate * Fraction(wire_rate / self._ceiling))

    def _climb(self) -> Program:
        """Goes on while a faster step delivers more, which tells an overload from other loss."""
        delivered = 0.0
        for percent in PERCENTS:
            trial = yield from self._send(
                self._at(self._ceiling * percent / 100), self._seconds, "step"
            )
            evidence = self._evidence
            if trial is None:
                return
            held_back = trial in evidence.spoilt or (
                trial in evidence.failed and evidence.overloads(trial)
            )
            if held_back and trial.sustained_rate < 1.1 * delivered:
                return
            delivered = trial.sustained_rate

    def _look_for_rare_loss(self) -> Program:
        """A short step cannot show it. Half the time is kept for a search."""
        evidence = self._evidence
        reached = max((trial.sustained_rate for trial in self._trials), default=0)
        roof = min(reached, evidence.sustained or reached)
        if not evidence.loses_at_any_rate and (
            roof > 0.98 * self._ceiling or not (evidence.sustained or evidence.spoilt)
        ):
            yield from self._send(self._at(self._ceiling), self._budget.share(2), "step")

    def _search(self) -> Program:
        for _ in range(2 * STEPS):
            evidence = self._evidence
            barrier = evidence.barrier
            if barrier is None or evidence.loses_at_any_rate:
                return
            if barrier in evidence.lossy and not evidence.overloads(barrier):
                # No overload explains this loss, so only a long, much slower step can tell more.
                rate, seconds = barrier.wire_rate / 2, self._budget.share(2)
                if evidence.best and evidence.best.sent.elapsed_ns > 1e9 * self._seconds:
                    return
            else:
                rate, seconds = self._next_rate(evidence, barrier), self._seconds
            if rate < self._ceiling / 1000:
                return
            if not (yield from self._send(self._at(rate), seconds, "search")):
                return

    def _next_rate(self, evidence: Evidence, barrier: Trial) -> float:
        """0 when the rates that pass and fail are close enough."""
        low = evidence.best.wire_rate if evidence.best else 0.0
        above = [trial for trial in evidence.failed + evidence.spoilt if trial.wire_rate > low]
        high = min([evidence.roof, *(trial.wire_rate for trial in above)])
        if high <= low * RESOLUTION:
            return 0.0
        # What came through an overload is close to the answer.
        carried = evidence.sustained or barrier.sustained_rate
        guesses = (0.99 * carried, 0.96 * carried)
        tried = {round(trial.wire_rate) for trial in self._trials}
        fresh = (rate for rate in guesses if low * 1.002 < rate < high and round(rate) not in tried)
        return next(fresh, (low + high) / 2)

    def _confirm_mode(self) -> Program:
        evidence = self._evidence
        if evidence.best and (evidence.limited_by_rate or not evidence.barrier):
            for mode in fitting_modes(evidence.best.wire_rate, self._plan)[:1]:
                if not any(_is_of(trial, mode) for trial in evidence.clean):
                    yield from self._send(_mode_point(mode), self._seconds, "search", mode.name)

    def _use_the_rest(self) -> Program:
        """A slow ramp needs all its time to send enough packets for a pass."""
        evidence = self._evidence
        packets = sum(trial.sent.packets for trial in evidence.clean)
        if not evidence.barrier and verdict.too_short(packets, self._plan.spec):
            yield from self._send(self._at(self._ceiling), self._budget.share(1), "step")


def _overload(plan: Plan) -> Point:
    size = plan.spec.packet_size
    return Point(size, OVERLOAD * (plan.capacity(size) or plan.spec.packet_rate))


class _Judging:
    """Makes the result from both ends' reports."""

    def __init__(self, path: ObservedPath, plan: Plan) -> None:
        self._plan, self._legs = plan, path.legs
        limit = plan.spec.loss_warn
        self._trials = [trials.of_leg(leg, plan) for leg in path.legs]
        judged = list(zip(path.legs, self._trials, trials.limits(self._trials, limit)))
        self._parts = {each[1].step.step: trials.judge_step(*each, plan) for each in judged}
        self._counted = [(leg, trial) for leg, trial, _ in judged if leg.tx.phase != "overload"]
        whole = [each for each in judged if trials.ran_to_its_end(each[0])]
        self._passed = [trial for _, trial, met in whole if met is None]
        climbed = [t for leg, t, _ in whole if leg.tx.phase != "overload" and not leg.tx.confirms]
        self._evidence = Evidence(climbed, limit)
        self._ceiling = float(plan.wire_rate(plan.ceiling(plan.spec.packet_size)))

    def _part(self, trial: Trial) -> Part:
        return self._parts[trial.step.step]

    def judgement(self) -> Judgement:
        evidence, ramp = self._evidence, Ramp()
        best, barrier = evidence.best, evidence.barrier
        totals, blame = trials.totals(
            [leg for leg, _ in self._counted], [trial for _, trial in self._counted]
        )
        if barrier and not evidence.limited_by_rate:
            best = None
        if best and not self._plan.spec.other_sources:
            ramp.highest_mode = self._highest_mode(best)
        if barrier and evidence.failed and not evidence.limited_by_rate:
            ramp.limit = "loss"
            findings = self._other_loss(barrier, blame, totals.packets.sent)
        elif barrier:
            ramp.limit = "path" if evidence.failed else "host"
            findings = self._below_ceiling(best, barrier, ramp)
        elif best and best.wire_rate * ROUNDING >= self._ceiling:
            ramp.limit = "ceiling"
            findings = self._at_ceiling(best)
        else:
            findings = [inconclusive("ramp-unfinished")]
        self._add_overload(ramp)

        headline = self._part(best).figures if best else None
        if best and headline:
            offered = figures.rates(self._plan, best.step.size, best.step.packet_rate)
            totals = replace(headline, rates=offered)
        measured = trials.measurement(self._legs, list(self._parts.values()), totals)
        measured.ramp = ramp if ramp != Ramp() else None
        return Judgement(measured, findings)

    def _highest_mode(self, best: Trial) -> str | None:
        """It has itself passed, in a step of its own packet size and rate."""
        for mode in fitting_modes(best.wire_rate, self._plan):
            if any(_is_of(trial, mode) for trial in self._passed):
                return mode.name
        return None

    def _at_ceiling(self, best: Trial) -> list[Finding]:
        packets = sum(trial.sent.packets for trial in self._evidence.clean)
        remark = trials.lead_finding(best, self._part(best))
        return [
            *verdict.too_short(packets, self._plan.spec),
            *([remark] if remark.state != State.PASS else []),
            passed("ramp-ceiling", step=trials.described(best)),
        ]

    def _below_ceiling(self, best: Trial | None, barrier: Trial, ramp: Ramp) -> list[Finding]:
        state, who = State.FAIL, "limit-path"
        if ramp.limit == "host":
            bursts = any(each.cause is Cause.BURSTS for each in barrier.blame.suspects)
            state, who = State.INCONCLUSIVE, "limit-perhaps-host" if bursts else "limit-host"
        if best is None:
            lead = finding(state, "ramp-no-rate", who=note(who), step=trials.described(barrier))
        else:
            roof = min(self._evidence.roof, barrier.wire_rate)
            lead = finding(
                state,
                "ramp-below-ceiling",
                who=note(who),
                bound=note("at-least") if roof > 1.01 * RESOLUTION * best.wire_rate else None,
                step=trials.described(best),
                ceiling=self._ceiling,
                mode=note("highest-mode", mode=ramp.highest_mode) if ramp.highest_mode else None,
            )
        return [lead, trials.lead_finding(barrier, self._part(barrier)).at(state)]

    def _other_loss(self, barrier: Trial, blame: Attribution, sent: int) -> list[Finding]:
        evidence, share, limit = self._evidence, blame.path / sent, self._plan.spec.loss_fail
        detail = trials.lead_finding(barrier, self._part(barrier))
        state = State.FAIL if share > limit else State.WARN
        if share <= limit < blame.lost / sent:  # The hosts' share may be the path's too.
            state = State.INCONCLUSIVE
        lead = finding(
            state,
            "loss-at-any-rate" if evidence.loses_at_any_rate else "loss-not-tied-to-rate",
            share=share,
            lowest=barrier.wire_rate,
            highest=max(trial.wire_rate for trial in evidence.failed),
        )
        return [lead, detail.at(state)]

    def _add_overload(self, ramp: Ramp) -> None:
        for trial in self._trials:
            part = self._part(trial)
            if trial.step.phase == "overload" and part.figures and part.figures.rates:
                arrived = part.figures.rates.wire_rate
                ramp.overload_wire_rate = arrived
                bar = POLICED_BELOW * trial.wire_rate / OVERLOAD
                judged = part.verdict and part.verdict.state != State.INCONCLUSIVE
                # A sender that stayed under the bar could not have shown an open circuit.
                if trial.span_ns and judged and trial.sent_rate > bar:
                    ramp.policed = min(arrived, trial.sustained_rate) < bar


class RampProcedure(Procedure):
    name = "ramp"
    keys = frozenset({"mode", "overload", "other-sources"})
    default_seconds = Fraction(30)
    least_seconds = Fraction(3)
    seeks_limit = True

    def peak(self, plan: Plan) -> Point:
        return _overload(plan) if plan.spec.overload else self.offered(plan)

    def offered(self, plan: Plan) -> Point:
        return plan.ceiling(plan.spec.packet_size)

    def warnings(self, plan: Plan) -> list[Finding]:
        most = int(self.offered(plan).packet_rate * plan.spec.duration)
        return verdict.too_short(most, plan.spec)

    def steps(self, plan: Plan) -> Program:
        return ramp_together.steps(plan) if plan.spec.other_sources else _Steering(plan).program()

    def judge(
        self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan
    ) -> Judgement | None:
        if not path.legs:
            return None
        own = _Judging(path, plan).judgement()
        return ramp_together.of_one_sender(own, plan) if plan.spec.other_sources else own

    def total(self, judged: Sequence[tuple[ObservedPath, Judgement]], plan: Plan) -> Judgement:
        if plan.spec.other_sources:
            return ramp_together.total([judgement for _, judgement in judged], plan)
        return super().total(judged, plan)
