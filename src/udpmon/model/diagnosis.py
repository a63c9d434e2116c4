"""What a diagnosis found."""

from dataclasses import dataclass, field
from typing import List, Optional

from udpmon.model.finding import Finding


@dataclass
class Fault:
    kind: str
    after: Optional[str] = None  # the last address known to be good
    before: Optional[str] = None  # the first address known to be bad
    after_name: Optional[str] = None
    before_name: Optional[str] = None
    evidence: List[Finding] = field(default_factory=list)
    seconds_to_place: Optional[float] = None  # the duration that could narrow the span

    # Each kind has some of these figures.
    loss: Optional[float] = None
    bit_error_rate: Optional[float] = None
    wire_rate: Optional[float] = None
    bucket_bytes: Optional[int] = None
    queue_bytes: Optional[int] = None
    queue_ms: Optional[float] = None
    ports: Optional[List[int]] = None
    good_ports: Optional[List[int]] = None
    mtu: Optional[int] = None
    outages: Optional[int] = None
    outage_ms: Optional[float] = None
    period_s: Optional[float] = None


@dataclass
class Diagnosis:
    faults: List[Fault]
