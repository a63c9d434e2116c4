"""What one host's own interfaces and queues dropped during a step."""

from dataclasses import dataclass, field
from typing import List, Optional


@dataclass
class Rise:
    """Drops in one counter, and the span within which the dropped packets can have been sent.

    The times are seconds from the step's first packet. The span reaches back as far as the driver
    may have cached the counter, or the packets may have waited in the queue.
    """

    counter: str = ""  # for people, such as "eth0 rx_missed_errors"
    start: float = 0.0
    end: float = 0.0
    drops: int = 0


@dataclass
class PortEvidence:
    """The counters of the interfaces that carried a step, and of all that lies under them."""

    rises: List[Rise] = field(default_factory=list)  # only those that may excuse loss, by time
    total: int = 0  # the plain rise of all the drop counters, for display
    backlog_bytes: int = 0  # the largest backlog in the sending port's queues, without netem's
    checksum_errors: int = 0  # the rise of InCsumErrors, for UDP on the receiving host
    buffer_errors: int = 0  # the same for RcvbufErrors
    hidden_port: Optional[str] = None  # an interface whose underlying port cannot be read
