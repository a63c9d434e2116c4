"""The engine's events, where they are not already records of an observation."""

from dataclasses import dataclass, field
from typing import List, Optional

from udpmon.base import records
from udpmon.model.observation import LogRow, Sent
from udpmon.model.timeline import Row


@dataclass
class EngineError:
    what: str
    errno: Optional[int] = None
    why: str = "this is a bug"


@dataclass
class IntervalCounts:
    index: int
    flow: int = 0
    stream: int = 0  # at a passive receiver
    row: Row = records.inline()


@dataclass
class SenderProgress:
    sent: Sent = records.inline()
    peer_received: int = 0
    peer_expected: int = 0
    peer_silent_ns: int = 0


@dataclass
class Peer:
    """A sender has said hello."""

    station: int
    address: str
    local: str
    interface: Optional[int] = None


@dataclass
class StationNews:
    """What any of a receiver's events about one sender may hold."""

    station: int
    step: int = 0
    largest_probe: int = 0
    silent_ns: int = 0
    interfaces: List[int] = field(default_factory=list)  # on which its data arrived


@dataclass
class LogRows:
    rows: List[LogRow]
