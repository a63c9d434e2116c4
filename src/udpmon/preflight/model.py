"""What a preflight knows of each station, and of all together. Its stages fill these in."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from udpmon.base.jsonio import Json
from udpmon.model.finding import Finding
from udpmon.model.modes import Mode
from udpmon.model.spec import wire_overhead
from udpmon.network import vex
from udpmon.network.model import Path, Station


class Readiness(enum.Enum):
    GO = "go"
    REDUCE = "reduce"
    NO_GO = "no-go"
    UNKNOWN = "unknown"


def mode_of(setup: vex.Setup) -> Mode:
    mode = setup.mode
    assert mode, "only a setup that has a mode is tested"
    return mode


@dataclass(eq=False)
class Entry:
    """One station of the schedule."""

    scheduled: vex.ScheduledStation
    station: Station | None
    state: Readiness = Readiness.UNKNOWN
    reasons: list[Finding] = field(default_factory=list)
    path: Path | None = None  # as it may be tested now; None if it is not to be tested
    ip_version: int = 4
    capacity: int | None = None  # wire bit/s that are reserved for the experiment
    vlan: bool = False
    passed: vex.Setup | None = None  # the fastest that has passed alone
    measured_wire_rate: float | None = None  # the most that the path is known to deliver
    runs: list[Json] = field(default_factory=list)

    @property
    def code(self) -> str:
        return self.scheduled.code

    @property
    def setup(self) -> vex.Setup:
        """The fastest that the schedule gives it."""
        return self.scheduled.setups[0]

    def wire_rate(self, setup: vex.Setup) -> int:
        mode = mode_of(setup)
        overhead = wire_overhead(self.ip_version, self.vlan)
        return 8 * mode.packet_rate * (mode.datagram_bytes + overhead)

    def within(self, wire_rate: float | None) -> list[vex.Setup]:
        """Its setup and its fallbacks that need no more than this, the fastest first."""
        choices = (self.setup, *self.setup.fallbacks())
        return [each for each in choices if wire_rate is None or self.wire_rate(each) <= wire_rate]

    def decide(self, state: Readiness, *reasons: Finding) -> None:
        self.state, self.reasons = state, [*self.reasons, *reasons]

    @property
    def transfer_seconds(self) -> float | None:
        """How long its recorded data would take at the rate measured."""
        if not self.measured_wire_rate:
            return None
        on_wire = self.wire_rate(self.setup) / float(self.setup.data_bps)
        return 8 * self.scheduled.data_bytes * on_wire / self.measured_wire_rate


@dataclass
class Together:
    state: Readiness = Readiness.UNKNOWN
    reasons: list[Finding] = field(default_factory=list)
    passed: dict[Entry, vex.Setup] = field(default_factory=dict)  # the set that is confirmed
    runs: list[Json] = field(default_factory=list)

    def decide(self, state: Readiness, *reasons: Finding) -> None:
        self.state, self.reasons = state, [*self.reasons, *reasons]


def wire_rate(chosen: dict[Entry, vex.Setup]) -> int:
    return sum(entry.wire_rate(setup) for entry, setup in chosen.items())


@dataclass
class Preflight:
    experiment: vex.Experiment
    correlator: Station
    entries: list[Entry]
    total_capacity: int | None  # wire bit/s into the correlator, during the experiment
    started: float
    tested: bool = False  # It went beyond the plan.
    together: Together = field(default_factory=Together)
    notes: list[Finding] = field(default_factory=list)
