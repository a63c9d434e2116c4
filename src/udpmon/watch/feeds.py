"""What a source tells a watch, whether it captures packets or asks a recorder.

Times are Unix seconds.
"""

from __future__ import annotations

import abc
import enum
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Callable, Hashable, Iterator

from udpmon.analysis.passive_streams import stated_name
from udpmon.model.finding import Finding
from udpmon.model.modes import Mode
from udpmon.model.result import Result


class Counter(enum.Enum):
    """Who counted a feed's packets, which decides what can be said of its loss."""

    CAPTURE = enum.auto()
    RECORDER = enum.auto()  # Its own socket's drops are among the loss.
    RECORDER_WITHOUT_NUMBERS = enum.auto()  # It sees no loss at all.


@dataclass(frozen=True, eq=False)
class Shape:
    """The threads that flow in a feed, and their mode."""

    threads: Hashable  # Two feeds with the same carry the same samples.
    mode: Mode
    packet_rate: float

    @cached_property
    def name(self) -> str:
        return stated_name(self.mode)

    @cached_property
    def bits_in_packet(self) -> float:
        """Of samples."""
        return float(self.mode.data_bps) / self.packet_rate


@lru_cache(maxsize=1024)
def together(shapes: tuple[Shape, ...]) -> Shape:
    """The mode of a station whose threads come in several feeds. The first gives the frames."""
    distinct = {shape.threads: shape for shape in reversed(shapes)}.values()
    mode = replace(
        shapes[0].mode,
        channels=sum(shape.mode.channels for shape in distinct),
        data_bps=sum((shape.mode.data_bps for shape in distinct), 0 * shapes[0].mode.data_bps),
    )
    return Shape(None, mode, sum(shape.packet_rate for shape in distinct))


@dataclass(eq=False)
class Feed:
    """One unbroken stream, or a recorder's counters from one reset to the next."""

    address: str  # the sender's, or the recorder's
    local: str  # where it goes
    code: str | None  # the station's, if the frames state one
    size: int  # of a datagram, or 0 if that is unknown
    counter: Counter = Counter.CAPTURE
    shape: Shape | None = None
    first: float = float("inf")  # arrival
    last: float = float("-inf")
    packets: int = 0
    learning: bool = False  # It has arrivals whose beats are still to come.
    ended: bool = False
    sees_order: bool = True  # Its reordering is counted.

    @property
    def packet_rate(self) -> float:
        if self.shape:
            return self.shape.packet_rate
        return max(self.packets, 1) / max(self.last - self.first, 1e-3)


@dataclass(eq=False)
class Beat:
    """A feed's packets in a part of a second. Lost ones count where the next arrived."""

    feed: Feed
    shape: Shape | None
    since: float  # before `first`, if the packets were only held up
    first: float
    last: float
    sent: int
    received: int
    duplicated: int = 0
    reordered: int = 0
    invalid: int = 0
    extent: int = 0  # of the furthest reordering
    clock_offset: float | None = None  # the frames' time less their arrival
    unnumbered: int = 0  # packets among which loss could not be counted


@dataclass
class Blindness:
    """A time in which the source itself missed packets, which may have been any station's."""

    start: float
    end: float
    seconds: float  # for how much of that time it saw nothing
    packets: int = 0
    at_interface: bool = False  # The NIC dropped them, and may have counted them late.
    address: str | None = None  # the one recorder that did not answer


@dataclass
class Pulse:
    """The news of about half a second. The first has the time at which the watch began."""

    now: float
    found: list[Feed] = field(default_factory=list)
    beats: list[Beat] = field(default_factory=list)
    blind: list[Blindness] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # for whoever is looking on
    uncounted_since: float = float("inf")  # the earliest arrival that is not yet in a beat


class Source(abc.ABC):
    name: str  # for people
    live = True
    missed = 0  # packets that it knows it missed
    undated = 0  # those among them of which no pulse told

    @abc.abstractmethod
    def pulses(self, stop: Callable[[], object]) -> Iterator[Pulse]:
        """Until the source ends, or `stop` gives something true. It may raise UdpmonError."""

    def end(self, feed: Feed) -> None:  # noqa: B027 (a recorder's counts are its own)
        """Has whatever follows a silent feed counted afresh, with no loss between the two."""

    def refresh(self) -> None:  # noqa: B027
        """Brings what `complete` adds up to date, by the next pulse."""

    @abc.abstractmethod
    def complete(self, result: Result) -> list[Finding]:
        """Adds what only it knows to the result of the whole watch, and gives its own findings."""
