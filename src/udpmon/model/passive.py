"""What a passive receiver saw of other equipment's streams.

The engine's events are read straight into these records. Times are on its monotonic clock.
"""

from dataclasses import dataclass, field
from typing import List, Optional

from udpmon.model.modes import MARK5B_PAYLOAD_BYTES, VTP_BYTES, Mode
from udpmon.model.observation import FlowSeen, Outage, Receiving
from udpmon.model.ports import PortEvidence
from udpmon.model.timeline import Timeline

MOST_ROWS = 1000  # of streams and threads together, which keeps a result under 1 MB


@dataclass(frozen=True)
class Origin:
    """Where a stream comes from, and what its datagrams hold."""

    stream: int
    address: str
    port: int
    local: str
    format: str  # vdif, mark5b or udpmon
    vtp: bool
    size: int
    legacy: Optional[bool] = None  # unknown if the stream began with invalid frames
    interface: int = 0  # the index of the one on which it arrives
    local_port: int = 0  # known only in a capture
    station: Optional[int] = None  # of its first valid VDIF frame

    @property
    def frame_bytes(self) -> int:
        return self.size - VTP_BYTES * self.vtp

    def payload_bytes(self, legacy: bool) -> int:
        if self.format == "mark5b":
            return MARK5B_PAYLOAD_BYTES
        return self.frame_bytes - (16 if legacy else 32)


@dataclass(frozen=True)
class Thread:
    """One VDIF thread's valid frames. A Mark5B stream has one too."""

    station: int
    thread: int
    legacy: bool
    complex: bool
    channels: int
    bits: int
    frames_per_second: int  # 0 until a second has turned
    rate_open: bool  # the true rate may be higher
    first_second: int  # of its earliest frame, in Unix time
    first_frame: int
    first_ns: int
    last_ns: int
    invalid: int  # frames that fill its gaps
    mistimed: int  # frames whose times do not follow from the others'
    counts: Optional[FlowSeen] = None  # by frame time

    @property
    def frame_time(self) -> float:
        rate = self.frames_per_second
        return self.first_second + (self.first_frame / rate if rate else 0)


@dataclass(frozen=True)
class StreamCounts:
    stream: int
    datagrams: int
    first_ns: int
    last_ns: int
    invalid: int
    valid_span: int  # frames sent from the first valid one to the last, of any thread
    untimed: int
    untracked: int  # of threads for which the engine had no room
    too_early: int
    threads: List[Thread]
    counts: Optional[FlowSeen] = None  # by sequence number
    unread: int = 0  # joined by offload to others, and captured without their headers


@dataclass(frozen=True)
class SeenStream:
    origin: Origin
    counts: Optional[StreamCounts] = None

    @property
    def legacy(self) -> Optional[bool]:
        threads = self.counts.threads if self.counts else []
        return threads[0].legacy if threads else self.origin.legacy

    def is_of(self, mode: Optional[Mode]) -> bool:
        """Whether its frames can be of the mode's kind and size. Any stream is of no mode."""
        return mode is None or (
            self.origin.format == mode.format
            and self.legacy in (None, mode.legacy)
            and self.origin.payload_bytes(mode.legacy) == mode.payload_bytes
        )


@dataclass(frozen=True)
class PortCounts:
    """The engine's report of its whole socket."""

    now_ns: int = 0
    elapsed_ns: int = 0
    cpu_ns: int = 0
    drops: int = 0
    start_ns: int = 0  # the first stream's first arrival
    strays: int = 0
    stray_size: int = 0  # of the latest
    stray_address: str = ""
    crowded_out: int = 0
    streams: List[StreamCounts] = field(default_factory=list)  # those still open


@dataclass
class PassiveReceiving(Receiving):
    """No sender says hello to a passive receiver, so it has streams in place of stations."""

    port: PortCounts = field(default_factory=PortCounts)
    streams: List[SeenStream] = field(default_factory=list)
    timeline: Timeline = field(default_factory=Timeline.empty)  # of the expected mode's streams
    outages: List[Outage] = field(default_factory=list)
    ports: Optional[PortEvidence] = None  # its times count from the first arrival
    full: bool = False  # it stopped at MOST_ROWS
