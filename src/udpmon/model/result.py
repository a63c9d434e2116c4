"""The result of a run. schemas/result.json describes each key, and `views.results` writes it.

A figure that is undefined is None, and is left out of the JSON.
"""

from dataclasses import dataclass, field
from typing import Any, Dict, List, Optional

from udpmon.base import records
from udpmon.model.diagnosis import Diagnosis
from udpmon.model.finding import Finding, Verdict
from udpmon.model.route import Route
from udpmon.model.segments import Segments

SCHEMA = 1


@dataclass
class Histogram:
    low: List[float]
    high: List[float]
    count: List[int]


@dataclass
class Rates:
    throughput: float
    wire_rate: float
    data_rate: Optional[float] = None


@dataclass
class Offered:
    flows: int
    duration_s: float
    ip_version: int
    # Senders that differ in one of the next three have it in their own rows.
    packet_size: Optional[int] = None
    spacing_us: Optional[float] = None
    mode: Optional[str] = None
    rates: Rates = records.inline()


@dataclass
class Packets:
    sent: int
    received: int
    lost: int
    loss: Optional[float] = None
    duplicated: Optional[int] = None
    reordered: Optional[int] = None
    too_late: Optional[int] = None
    corrupted: Optional[int] = None
    damaged: Optional[int] = None
    invalid: Optional[int] = None
    foreign: Optional[int] = None

    @classmethod
    def counted(cls, sent: int, received: int) -> "Packets":
        return cls(sent, received, sent - received, (sent - received) / sent if sent else None)


@dataclass
class LossLocation:
    sender: int
    path: int
    receiver: int
    unknown: int


@dataclass
class LossPattern:
    runs: int
    longest_run: int
    longest_outage_ms: float
    head: Optional[int] = None
    tail: Optional[int] = None
    histogram: Optional[Histogram] = None


@dataclass
class Reordering:
    ratio: float
    max_extent: int
    max_lateness_ms: float
    window: int
    histogram: Optional[Histogram] = None


@dataclass
class GapFigures:
    mean_us: float
    deviation_us: float
    min_us: float
    max_us: float
    coarse: Optional[bool] = None
    mode_us: Optional[float] = None
    histogram: Optional[Histogram] = None


@dataclass
class DelayVariation:
    median_us: float
    p999_us: float
    max_us: float
    buffer_frames: Optional[int] = None
    buffer_bytes: Optional[int] = None
    drift_ppm: Optional[float] = None
    growing: Optional[bool] = None
    histogram: Optional[Histogram] = None


@dataclass
class Arrived:
    dscp: List[int]
    ttl: List[int]
    ecn_marked: int


@dataclass
class Pacing:
    held: bool
    max_late_us: float
    end_late_us: float
    longest_stall_us: float
    burst: int
    burst_share: float
    throughput: Optional[float] = None
    rate_ratio: Optional[float] = None
    on_time: Optional[float] = None


@dataclass
class Figures:
    """What is measured of a whole run, and alike of one flow, path or step."""

    packets: Packets
    loss_location: LossLocation
    rates: Optional[Rates] = records.inline()
    loss_pattern: Optional[LossPattern] = None
    reordering: Optional[Reordering] = None
    gaps: Optional[GapFigures] = None
    delay_variation: Optional[DelayVariation] = None
    jitter: Optional[float] = None
    arrived: Optional[Arrived] = None
    pacing: Optional[Pacing] = None


@dataclass
class DiskFigures:
    bytes: int
    longest_stall_ms: float
    buffer_ms: float
    rate: Optional[float] = None
    file_bytes: Optional[int] = None
    waited_ms: Optional[float] = None
    dropped: Optional[int] = None


@dataclass
class HostFigures:
    name: Optional[str] = None
    kernel: Optional[str] = None
    version: Optional[str] = None
    address: Optional[str] = None
    port: Optional[int] = None
    interface: Optional[str] = None
    mtu: Optional[int] = None
    cpus: Optional[str] = None
    cpu_load: Optional[float] = None
    worker_loads: Optional[List[float]] = None
    memory_bytes: Optional[int] = None
    buffer_asked: Optional[int] = None
    buffer_granted: Optional[int] = None
    buffer_ms: Optional[float] = None
    offload: Optional[str] = None
    timestamps: Optional[str] = None
    socket_drops: Optional[int] = None
    interface_drops: Optional[int] = None
    clock_synchronized: Optional[bool] = None
    launch_time: Optional[str] = None
    disk: Optional[DiskFigures] = None
    counters: Optional[Dict[str, int]] = records.opaque()


@dataclass
class Hosts:
    sender: HostFigures = field(default_factory=HostFigures)
    receiver: HostFigures = field(default_factory=HostFigures)


@dataclass
class Probes:
    small: bool
    answered: Optional[bool] = None
    full_size: Optional[bool] = None
    largest_size: Optional[int] = None
    round_trip_ms: Optional[float] = None


@dataclass
class Part:
    """A row of the table of flows, of paths or of steps."""

    flow: Optional[int] = None
    step: Optional[int] = None
    phase: Optional[str] = None
    source_port: Optional[int] = None
    sender: Optional[str] = None
    receiver: Optional[str] = None
    verdict: Optional[Verdict] = None
    error: Optional[Finding] = None
    offered: Optional[Offered] = None
    figures: Optional[Figures] = records.inline()
    probes: Optional[Probes] = None
    route: Optional[Route] = None
    hosts: Hosts = field(default_factory=Hosts)
    sender_cpu_load: Optional[float] = None
    receiver_cpu_load: Optional[float] = None


@dataclass
class Interval:
    start: float
    duration: float
    sent: int
    received: int
    lost: int
    duplicated: int
    reordered: int
    throughput: float
    jitter: Optional[float] = None
    delay_spread_us: Optional[float] = None


@dataclass
class DatedOutage:
    start: str
    offset_s: float
    duration_ms: float
    packets: int
    flow: Optional[int] = None


@dataclass
class Bounds:
    loss: float
    bit_error: float


@dataclass
class Ramp:
    limit: Optional[str] = None
    highest_mode: Optional[str] = None
    policed: Optional[bool] = None
    overload_wire_rate: Optional[float] = None


@dataclass
class RoundTrips:
    packet_size: int
    sent: int
    received: int
    min_us: Optional[float] = None
    median_us: Optional[float] = None
    p99_us: Optional[float] = None
    max_us: Optional[float] = None
    histogram: Optional[Histogram] = None


@dataclass
class Latency:
    json: List[RoundTrips]
    min_us: Optional[float] = None
    median_us: Optional[float] = None
    p99_us: Optional[float] = None
    slope_ns_per_byte: Optional[float] = None
    intercept_us: Optional[float] = None


@dataclass
class BurstFigures:
    size: int
    gap_us: float
    count: int
    overflowed: Optional[bool] = None
    buffer_packets: Optional[int] = None
    buffer_bytes: Optional[int] = None
    drain_wire_rate: Optional[float] = None


@dataclass
class OneWayDelay:
    min_ms: float
    uncertainty_ms: float
    method: str


@dataclass
class Measurement:
    """The part of a result that its procedure fills in."""

    figures: Figures = records.inline()
    duration_s: Optional[float] = None
    bounds: Optional[Bounds] = None
    snr_cost: Optional[float] = None
    intervals: Optional[List[Interval]] = records.opaque()
    outages: Optional[List[DatedOutage]] = records.opaque()
    flows: Optional[List[Part]] = records.opaque()
    steps: Optional[List[Part]] = records.opaque()
    bursts: Optional[BurstFigures] = None
    one_way_delay: Optional[OneWayDelay] = None
    shared_bottleneck: Optional[bool] = None
    ramp: Optional[Ramp] = None
    latency: Optional[Latency] = None
    diagnosis: Optional[Diagnosis] = None


@dataclass
class Stated:
    """The traffic that other equipment offered, as far as its frames state it."""

    ip_version: int
    mode: Optional[str] = None
    packet_size: Optional[int] = None
    spacing_us: Optional[float] = None
    flows: Optional[int] = None
    duration_s: Optional[float] = None
    rates: Optional[Rates] = records.inline()


@dataclass
class Counted:
    """The counts of one end that cannot tell what was lost."""

    sent: Optional[int] = None
    received: Optional[int] = None
    invalid: Optional[int] = None
    foreign: Optional[int] = None


@dataclass
class StreamRow:
    """A row of the table of other equipment's streams, or of their threads."""

    stream: int
    start: str
    duration_s: float
    sender: Optional[str] = None
    port: Optional[int] = None
    format: Optional[str] = None
    vtp: Optional[bool] = None
    station: Optional[str] = None
    mode: Optional[str] = None
    packet_size: Optional[int] = None
    thread: Optional[int] = None
    frames_per_second: Optional[int] = None
    frame_time: Optional[str] = None
    invalid: Optional[int] = None
    packets: Optional[Packets] = None
    throughput: Optional[float] = None


@dataclass
class LostSeconds:
    """Of data that should have come. The first is the sum of the next three."""

    lost_s: float
    silent_s: float
    packet_loss_s: float
    wrong_mode_s: float
    unseen_s: float


@dataclass
class StationRow:
    station: str
    sender: str
    verdict: Verdict
    restarts: int
    seconds: LostSeconds = records.inline()
    code: Optional[str] = None
    mode: Optional[str] = None
    packets: Optional[Packets] = None
    loss_location: Optional[LossLocation] = None
    throughput: Optional[float] = None
    clock_offset_s: Optional[float] = None


@dataclass
class ScanRow:
    station: str
    scan: str
    start: str
    duration_s: float
    watched_s: float
    outcome: str
    seconds: LostSeconds = records.inline()
    expected_mode: Optional[str] = None
    mode: Optional[str] = None


@dataclass
class OneEndedPart:
    """The part of a result that only `udpmon send`, `recv` and `watch` fill in."""

    one_ended: str  # the command
    offered: Optional[Stated] = None
    streams: Optional[List[StreamRow]] = records.opaque()
    threads: Optional[List[StreamRow]] = records.opaque()
    stations: Optional[List[StationRow]] = records.opaque()
    scans: Optional[List[ScanRow]] = records.opaque()
    # These three stand in for a Measurement, when loss is unknown.
    packets: Optional[Counted] = None
    duration_s: Optional[float] = None
    pacing: Optional[Pacing] = None


@dataclass
class Result:
    schema: int
    succeeded: bool
    id: str
    start: str
    sender: str
    receiver: str
    series: str
    measurement: str
    verdict: Verdict
    error: Optional[Finding] = None
    notes: List[Finding] = field(default_factory=list)
    partial: bool = False
    measured: Optional[Measurement] = records.inline()
    one_ended: Optional[OneEndedPart] = records.inline()
    paths: Optional[List[Part]] = records.opaque()
    offered: Optional[Offered] = None
    probes: Optional[Probes] = None
    route: Optional[Route] = None
    hosts: Hosts = field(default_factory=Hosts)
    segments: Optional[Segments] = None
    spec: Optional[Dict[str, Any]] = records.opaque()
