"""What one participant saw of a run. This is the format in which it crosses between hosts.

docs/develop/observation.md has the rules for changing it. Times that end in `_ns` count from the
start of the step, unless they say otherwise.
"""

import enum
from dataclasses import dataclass, field
from typing import Dict, List, NamedTuple, Optional, Tuple

from udpmon.base import records
from udpmon.model.ports import PortEvidence
from udpmon.model.timeline import Timeline

SCHEMA = 1
MOST_OUTAGES = 100

Bins = List[Tuple[int, int]]  # a histogram: each bin's largest value and count, in rising order
LogRow = Tuple[int, int, int, int]


class Stop(enum.IntEnum):
    """Why a receiver tells a sender to stop. The numbers cross the data path."""

    TOO_LATE = 1
    POLICY = 2
    IDLE = 3
    ASKED = 4


class Classes(NamedTuple):
    """Packets by the gap before them. Only a bunched one can overrun what an even stream passes."""

    even: int
    leading: int  # after a long gap, so probably the first of a burst
    bunched: int  # sooner than the spacing, or just behind a burst


# The sender's side.


@dataclass
class FlowSent:
    sent: int
    refused: int  # numbered, but the kernel would not take them
    flow: int = records.always(0)
    sent_by_class: Optional[Tuple[int, int, int]] = None  # Classes


@dataclass
class Outcome:
    """The receiver's count of a step, as it reached the sender over the data path."""

    received: int
    drops: int  # the most packets that its socket's drops can stand for
    span_ns: int  # from the first arrival to the last
    unbunched_received: Optional[int] = None
    # Of a single flow: its runs of lost packets, the long ones among them, and their packets.
    runs: int = 0
    outages: int = 0
    in_outages: int = 0


@dataclass
class WorkerSent:
    flows: int  # how many it had
    cpu_ns: int
    last_due_ns: int
    last_sent_ns: int


@dataclass
class Sent:
    """The packets of a step, and how they were paced."""

    flows: List[FlowSent]
    start_utc_ns: int
    elapsed_ns: int
    cpu_ns: int
    sends: int
    on_time: int  # sends whose gap was within 1 us of the plan
    last_due_ns: int
    last_sent_ns: int
    max_late_ns: int
    longest_stall_ns: int
    blocked_ns: int  # spent waiting for room in the socket
    batch: int  # the longest burst
    batched: int  # packets that left in bursts
    offload: str
    ahead: Optional[float] = None  # how early the bunched packets were in all, in spacings
    refused_because: Optional[str] = None
    statuses: List[Tuple[int, int]] = field(default_factory=list)  # expected and received, so far
    outcome: Optional[Outcome] = None
    workers: List[WorkerSent] = field(default_factory=list)
    starved_ns: int = 0  # spent waiting for the disk
    launched: bool = False  # the kernel timed the packets, so the times here are those it was given

    @property
    def workers_cpu_ns(self) -> List[int]:
        return [worker.cpu_ns for worker in self.workers]

    @property
    def packets(self) -> int:
        return sum(flow.sent for flow in self.flows)

    @property
    def refused(self) -> int:
        return sum(flow.refused for flow in self.flows)


@dataclass
class Pings:
    sent: int
    received: int
    refused: int
    min_ns: int
    round_trips: Bins
    echoes: int = 0  # that the receiver sent, from the first that came back to the last
    drops: int = 0  # answers that the sender's socket dropped
    peer_drops: int = 0  # requests that the receiver's socket dropped


@dataclass
class HopProbes:
    """The probes that had one TTL, and their answers of any kind."""

    hop: int
    sent: int
    answered: int
    address: Optional[str] = None
    min_ns: Optional[int] = None  # round trip
    median_ns: Optional[int] = None
    reached: bool = False  # the far host itself answered, or said that its port is closed
    refused: Optional[str] = None  # by `address`: too-big, prohibited or unreachable
    mtu: Optional[int] = None  # as too-big gave it


@dataclass
class Trace:
    """The route from this host, up to the last hop that answered."""

    final: bool  # it was made after the last step, and not before the first
    hops: List[HopProbes]
    returned: Optional[HopProbes] = None  # at a sender: the receiver's first hop that reached it


@dataclass
class SenderStep:
    """It has neither a stream nor pings if the probes before them failed, or if it is a trace."""

    step: int
    status: str  # ok, no-answer, too-large, stopped, peer-stopped, peer-gone or peer-silent
    running: bool = False  # the figures are from before its end

    # What was ordered.
    size: int = records.always(0)
    packet_rate: float = records.always(0.0)  # in each flow
    count: int = records.always(0)  # in each flow
    phase: Optional[str] = records.always(None)
    confirms: Optional[str] = None  # the mode whose size and rate it has
    optional: bool = records.always(False)  # it is no fault if packets of this size do not pass

    # What the probes found.
    answered: Optional[bool] = None
    size_passed: Optional[bool] = None
    largest_size: Optional[int] = None
    round_trip_ns: Optional[int] = None
    peer_stop: Optional[int] = None  # Stop
    network_error: Optional[str] = None
    source_port: Optional[int] = None  # of the first flow
    hops: Optional[List[HopProbes]] = None
    hop_rate: float = 0.0  # as ordered

    stream: Optional[Sent] = records.inline("flows")
    pings: Optional[Pings] = records.inline("round-trips")
    interface_drops: int = 0
    ports: Optional[PortEvidence] = None


# The receiver's side.


@dataclass
class Gaps:
    count: int
    span_ns: int
    variance: float
    min_ns: int
    max_ns: int
    origin_ns: int
    width_ns: int
    top_ns: int
    under: int
    over: int
    bins: Optional[List[Tuple[int, int]]] = None  # index and count


@dataclass
class Delay:
    first_min_ns: int  # with the offset between the clocks
    variation: Bins
    drift_ppm: Optional[float] = None
    growing: Optional[bool] = None


@dataclass
class Bursts:
    overflowed: int
    gaps: int
    span_ns: int
    queued: Bins


@dataclass
class FlowSeen:
    flow: int
    expected: int  # the highest sequence number, plus one
    received: int
    duplicated: int
    reordered: int
    too_late: int
    head: int
    window: int
    max_lateness_ns: int
    extents: Bins
    runs: Bins  # of lost packets, but for those after the highest number
    received_by_class: Optional[Tuple[int, int, int]] = None  # Classes
    jitter_ns: Optional[float] = None
    gaps: Optional[Gaps] = None
    delay: Optional[Delay] = None
    bursts: Optional[Bursts] = None


@dataclass
class ReceiverStep:
    step: int
    ended: bool  # the sender said that it had
    elapsed_ns: int
    silent_ns: int  # since the latest packet
    cpu_ns: int
    drops_before: int  # the socket's count
    drops_after: int
    joined: int  # the most packets that GRO made one datagram of
    ecn_marked: int
    dscp: List[int]
    ttl: List[int]
    flows: List[FlowSeen]
    running: bool = False  # the figures are from before its end
    corrupted: Optional[int] = None
    workers_cpu_ns: List[int] = field(default_factory=list)
    interface_drops: int = 0
    ports: Optional[PortEvidence] = None


@dataclass
class Outage:
    flow: int
    first: int
    packets: int
    step: int = 0


@dataclass
class Station:
    """What the receiver saw of one sender."""

    steps: List[ReceiverStep]
    timeline: Timeline
    outages: List[Outage]
    address: Optional[str] = None
    largest_probe: int = 0
    refused: Optional[str] = None  # the policy's words
    traces: List[Trace] = field(default_factory=list)  # of the way back


# Both sides.


@dataclass
class DiskUse:
    bytes: int  # of the stream, written or read
    busy_ns: int  # in the calls that did so
    longest_stall_ns: int  # the longest of those calls
    dropped: int  # packets that came and were never written
    buffer_bytes: int
    file_bytes: int


@dataclass
class EndpointFacts:
    """A socket, its interface and its engine."""

    address: Optional[str] = None
    port: Optional[int] = None
    peer: Optional[str] = None
    interface: Optional[str] = None
    mtu: Optional[int] = None
    cpus: Optional[str] = None
    memory_bytes: Optional[int] = None
    buffer_asked: Optional[int] = None
    buffer_granted: Optional[int] = None
    offload: Optional[str] = None
    timestamps: Optional[str] = None
    utc_offset_ns: Optional[int] = None  # UTC less the receiver's clock
    clock_error_ns: Optional[int] = None
    clock_steps: int = 0
    foreign: Optional[int] = None  # datagrams that were not of this run
    counters: Optional[Dict[str, int]] = None
    disk: Optional[DiskUse] = None


@dataclass
class Sending:
    steps: List[SenderStep]
    timeline: Timeline
    facts: EndpointFacts = records.inline()
    traces: List[Trace] = field(default_factory=list)
    names: Dict[str, str] = field(default_factory=dict)  # of addresses on the path, from DNS


@dataclass
class Receiving:
    stations: List[Optional[Station]]  # None for one that never said hello
    facts: EndpointFacts = records.inline()
    times: List[LogRow] = field(default_factory=list)  # flow, sequence, sent and arrived
    lost: List[LogRow] = field(default_factory=list)  # flow, first, length and 0


@dataclass
class Host:
    name: Optional[str] = None
    kernel: Optional[str] = None
    version: Optional[str] = None


@dataclass
class Observation:
    """pScheduler's own note of a failed participant, {"succeeded", "error"}, reads as one too."""

    succeeded: bool = records.always(False)
    schema: int = records.always(SCHEMA)
    id: Optional[str] = None
    start: Optional[float] = None  # Unix seconds
    host: Host = field(default_factory=Host)
    ip_version: Optional[int] = None
    address: Optional[str] = None  # what to call this host if the spec gives it no name
    outside_address: Optional[str] = None  # where others send to it, if that is not its own
    clock_synchronized: Optional[bool] = None

    # Each of these is a sentence that says why the run did not take its course.
    error: Optional[str] = None
    idle: Optional[str] = None
    misfit: Optional[str] = None
    stopped: Optional[str] = None
    held: bool = False  # it is idle because of this host's hold

    send: Optional[Sending] = None
    receive: Optional[Receiving] = None


def read_observation(value: object) -> Optional[Observation]:
    """None if the participant gave nothing. What cannot be read becomes its error."""
    if not isinstance(value, dict) or not value:
        return None
    try:
        if value.get("schema", SCHEMA) != SCHEMA:
            raise records.FormatError(f"it is not of schema {SCHEMA}")
        return records.read(Observation, value)
    except records.FormatError as error:
        return Observation(error=f"Its report cannot be read: {error}. Compare the versions.")
