"""A circuit as its provider describes it. These records are also the form of the stored answer."""

import math
from dataclasses import dataclass
from typing import Optional

from udpmon.base.windows import Window

_ENDINGS = {
    "Terminated": "terminated",
    "Terminating": "terminated",
    "PassedEndTime": "ended",
    "Failed": "failed",  # The provider forced its end.
}
_UNCOMMITTED = {"ReserveFailed": "refused", "ReserveTimeout": "timed out", "ReserveHeld": "held"}


@dataclass(frozen=True)
class Terms:
    """What a circuit joins, when, and at what rate."""

    source: str  # An STP, with its label.
    dest: str
    capacity: int  # bit/s
    start: Optional[float] = None  # None means from when it was booked.
    end: Optional[float] = None  # None means until it is released.
    mtu: Optional[int] = None
    one_way: bool = False

    @property
    def window(self) -> Window:
        return self.start or -math.inf, self.end or math.inf


@dataclass(frozen=True)
class Circuit:
    id: str
    requester: str
    # The states of the standard's three machines, in its own words.
    reservation: str
    provision: str
    lifecycle: str
    active: bool
    terms: Optional[Terms] = None  # Most providers give none until they are committed.
    global_id: str = ""
    description: str = ""

    @property
    def provisioned(self) -> bool:
        return self.provision == "Provisioned"

    @property
    def committed(self) -> bool:
        """A provisioned circuit keeps its terms while a change to them is held or refused."""
        settled = self.reservation == "ReserveStart" or self.provision != "Released"
        return settled and self.terms is not None

    @property
    def terminated(self) -> bool:
        return self.lifecycle == "Terminated"

    def ending(self, now: float) -> Optional[str]:
        """How it came to be over, if it is. Not every provider notes that the end has passed."""
        passed = self.terms is not None and self.terms.window[1] <= now
        return _ENDINGS.get(self.lifecycle, "ended" if passed else None)

    def stands(self, now: float) -> bool:
        """Whether it is booked, for now or for later."""
        return self.committed and not self.ending(now)

    def state(self, now: float) -> str:
        """The four states in a word or two."""
        ending = self.ending(now)
        if ending:
            return ending
        if not self.terms or not self.committed:
            return _UNCOMMITTED.get(self.reservation, "pending")
        if self.active:
            return "active"
        if not self.provisioned:
            return "not provisioned"
        return "scheduled" if now < self.terms.window[0] else "not active"
