"""What runs between the test hosts along a path say of where its fault lies."""

from dataclasses import dataclass
from typing import List, Optional

from udpmon.model.finding import Finding, Verdict

AT_FAULT, CLEARED, OPEN, UNMEASURED = "at-fault", "cleared", "open", "unmeasured"


@dataclass
class Segment:
    sender: str
    receiver: str
    id: str  # of its own run
    verdict: Verdict  # likewise
    status: str
    reason: Finding
    sent: Optional[int] = None
    lost: Optional[int] = None
    lost_on_path: Optional[int] = None


@dataclass
class Segments:
    conclusion: List[Finding]
    codes: List[str]
    json: List[Segment]
    seconds_needed: Optional[float] = None  # the duration that could settle the open segments
