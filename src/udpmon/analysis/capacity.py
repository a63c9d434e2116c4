"""What the trials of a ramp show of the rate that a path carries.

A step can pass by luck, or on the credit in a policer's bucket. So a rate is claimed only if no
more than it arrived under overload, and if the loss above it is not as likely below it.
"""

from __future__ import annotations

import itertools
from typing import Sequence

from udpmon.analysis import chance, trials
from udpmon.analysis.location import Cause
from udpmon.analysis.trials import Limit, Trial

# A step this far below the sustained rate cannot have been an overload.
WELL_BELOW = 0.95
# The chance of calling loss that does not follow the rate an overload.
RISK = 0.001


class Evidence:
    """Takes trials of one packet size."""

    def __init__(self, tried: Sequence[Trial], loss_limit: float) -> None:
        judged = list(zip(tried, trials.limits(tried, loss_limit)))
        self.queued = [trial for trial, limit in judged if limit is Limit.QUEUE]
        self.spoilt = [trial for trial, limit in judged if limit is Limit.HOST]
        self.clean = [trial for trial, limit in judged if limit is None]
        lossy = [trial for trial, limit in judged if limit is Limit.LOSS]
        steady = [trial for trial in lossy if trial.runs >= trials.STEADY_RUNS]

        # The most that came through a step which the path did not carry, if there was one.
        rates = (trial.sustained_rate for trial in self.queued + steady)
        self.sustained = max(rates, default=None)

        # One lost packet fails a short step, but not the steps of its kind together.
        calm = [trial for trial in tried if not self.overloads(trial)]
        if sum(t.blame.path for t in calm) <= loss_limit * sum(t.sent.packets for t in calm):
            lossy = list(filter(self.overloads, lossy))
        self.lossy = lossy
        self.failed = self.queued + lossy

    def overloads(self, trial: Trial) -> bool:
        return self.sustained is not None and trial.wire_rate > WELL_BELOW * self.sustained

    @property
    def roof(self) -> float:
        """No rate from here up has passed, whatever a step says."""
        sustained = float("inf") if self.sustained is None else self.sustained
        return min([sustained, *(trial.wire_rate for trial in self.failed)])

    @property
    def best(self) -> Trial | None:
        passed = [trial for trial in self.clean if trial.wire_rate < self.roof]
        return max(passed, key=lambda trial: (trial.wire_rate, trial.sent.packets), default=None)

    @property
    def barrier(self) -> Trial | None:
        """The slowest step that the path failed, or else that a host spoilt above the best."""
        floor = self.best.wire_rate if self.best else 0
        above = self.failed or [trial for trial in self.spoilt if trial.wire_rate > floor]
        return min(above, key=lambda trial: trial.wire_rate, default=None)

    @property
    def loses_at_any_rate(self) -> bool:
        """Half the rate or less loses about as much, although the path delivered more than that."""
        return any(
            slow.wire_rate < 0.55 * fast.wire_rate
            and 4 * slow.loss > fast.loss
            and not self.overloads(slow)
            for slow, fast in itertools.permutations(self.lossy, 2)
        )

    @property
    def limited_by_rate(self) -> bool:
        """Whether it was the rate that stopped the steps above the best one."""
        barrier = self.barrier
        if barrier is None or self.loses_at_any_rate:
            return False
        if not self.failed:
            only_bursts = {each.cause for each in barrier.blame.suspects} == {Cause.BURSTS}
            return not only_bursts or self._loss_is_confined_to(self.spoilt)
        if self.sustained is None:
            return False
        near = self.failed
        if not self.overloads(barrier):
            near = [trial for trial in near if trial.wire_rate < 1.25 * barrier.wire_rate]
        elif self.best is None or self._levels_off:
            return True
        return any(trial in self.queued for trial in near) or self._loss_is_confined_to(near)

    @property
    def _levels_off(self) -> bool:
        """Much more was sent in one failed step than in another, and no more came through."""
        return any(
            fast.wire_rate > 1.25 * slow.wire_rate
            and abs(fast.sustained_rate - slow.sustained_rate) < 0.1 * slow.sustained_rate
            and min(slow.runs, fast.runs) >= trials.STEADY_RUNS
            for slow, fast in itertools.permutations(self.lossy, 2)
        )

    def _loss_is_confined_to(self, lossy: Sequence[Trial]) -> bool:
        """Loss that struck any packet, or any second, alike would have shown in the clean steps."""
        clean = [trial for trial in self.clean if trial.wire_rate < self.roof]
        both = [*clean, *lossy]
        share = min(
            sum(t.sent.packets for t in clean) / sum(t.sent.packets for t in both),
            sum(t.sent.elapsed_ns for t in clean) / max(sum(t.sent.elapsed_ns for t in both), 1),
        )
        runs = sum(trial.runs for trial in clean)
        return chance.of_at_most(runs, sum(trial.runs for trial in both), share) < RISK
