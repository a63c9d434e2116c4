"""What a procedure must provide, and the register of procedures.

Each is one module of `udpmon.procedures`, named as the spec's `measurement` names it. Nothing else
knows the procedures by name.
"""

from __future__ import annotations

import abc
import importlib
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, Generator, NamedTuple, Sequence

from udpmon.base import schema

if TYPE_CHECKING:
    from udpmon.model.finding import Finding
    from udpmon.model.observation import SenderStep
    from udpmon.model.pairing import ObservedPath
    from udpmon.model.plan import Plan
    from udpmon.model.result import Measurement, Offered, Result


class Point(NamedTuple):
    size: int
    packet_rate: Fraction


@dataclass(frozen=True)
class Step:
    """An order for the sender."""

    point: Point
    count: int  # in each flow
    limit_seconds: float  # a sender that is behind stops then
    drain_seconds: float = 0.1  # how long the receiver waits for stragglers
    pings: bool = False  # requests that the receiver answers, in place of a stream
    phase: str | None = None
    confirms: str | None = None  # the mode whose size and rate it has
    optional: bool = False  # it is no fault if packets of this size do not pass
    exceeds_reservation: bool = False
    port: int = 0  # which of a single flow's 64 source ports it leaves from; 0 is the usual one
    burst: tuple[int, float] | None = None  # packets in each, and the seconds between them
    tentative: bool = False  # the program goes on even if the path fails this step

    # Probes of the step's size, with these TTLs (1 to 64), go beside the stream from its port.
    hops: tuple[int, ...] = ()
    hop_rate: float = 0  # probes a second for each hop, at most 100
    trace: bool = False  # `count` probes for each hop, in place of a stream; it needs no receiver


# A program yields each step and is sent the sender's report of it, so that it can choose the next.
Program = Generator[Step, "SenderStep", None]


@dataclass
class Judgement:
    measured: Measurement
    findings: list[Finding]
    notes: list[Finding] = field(default_factory=list)
    offered: Offered | None = None  # on this path, if the run can have several
    partial: bool = False  # it ran to its end, but left out some of what was asked
    explains_probes: bool = False  # its findings cover any step that did not get through


_REGISTER: dict[str, Procedure] = {}


class Procedure(abc.ABC):
    """A subclass registers itself under its name."""

    name: ClassVar[str]
    # Of the spec's keys that only some procedures take, the ones that this one takes.
    keys: ClassVar[frozenset[str]]
    default_seconds: ClassVar[Fraction] = Fraction(10)
    least_seconds: ClassVar[Fraction]
    least_packet_size: ClassVar[int] = 0
    # It is one step at the spec's own rate, with real frames and a timeline.
    continuous: ClassVar[bool] = False
    # The spec's rate is a ceiling, which by default is the reserved capacity.
    seeks_limit: ClassVar[bool] = False
    keeps_gap_histograms: ClassVar[bool] = True
    # A receiver waits at least this long for a sender that it does not hear from.
    longest_silence_seconds: ClassVar[float] = 0.0

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _REGISTER[cls.name] = cls()

    @abc.abstractmethod
    def peak(self, plan: Plan) -> Point:
        """The traffic of one flow at its heaviest. The site policy judges this."""

    def offered(self, plan: Plan) -> Point:
        """The traffic of one flow that the result names as offered."""
        return self.peak(plan)

    def warnings(self, plan: Plan) -> list[Finding]:
        """What can be said against the run before anything is sent."""
        return []

    @abc.abstractmethod
    def steps(self, plan: Plan) -> Program: ...

    @abc.abstractmethod
    def judge(
        self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan
    ) -> Judgement | None:
        """One path among all of the run's. None if nothing was measured on it."""

    def total(self, judged: Sequence[tuple[ObservedPath, Judgement]], plan: Plan) -> Judgement:
        """The whole run, from the paths that were measured. Its findings explain the paths' own."""
        return replace(judged[0][1], findings=[])


class OneEnded(Procedure):
    """A stream whose far end is other equipment, so that only this host gives an observation.

    A spec cannot name it. Its command makes it from the spec of a stream.
    """

    continuous = True

    def peak(self, plan: Plan) -> Point:
        return Point(plan.spec.packet_size, plan.spec.packet_rate)

    def steps(self, plan: Plan) -> Program:
        yield from ()

    def judge(self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan) -> None:
        """One end alone cannot measure a path step by step."""

    @abc.abstractmethod
    def complete(self, result: Result, path: ObservedPath, plan: Plan) -> list[Finding]:
        """Adds what this end measured to a result that has no figures, and gives the findings."""


def procedure_named(name: str) -> Procedure:
    if name not in _REGISTER:
        importlib.import_module(f"udpmon.procedures.{name}")
    return _REGISTER[name]


def measurements() -> list[Procedure]:
    """The procedures that a spec may name."""
    return list(map(procedure_named, schema.read("spec")["properties"]["measurement"]["enum"]))
