"""A checked station list."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterator, Mapping

from udpmon.base.jsonio import Json
from udpmon.base.windows import Window
from udpmon.model.spec import Reservation, Spec

PERIODS_UNTIL_STALE = 3


@dataclass(frozen=True)
class Booking:
    """One reservation, as a station lists it."""

    id: str | None
    peer: str | None  # A station's id. Without one, it covers every path of the station.
    window: Window | None  # None means always.
    capacity: int | None  # wire bit/s
    mtu: int | None
    vlan: int | None
    where: str = field(default="", compare=False)
    from_provider: bool = False  # The NSI provider gave it, and nobody typed it.


@dataclass(frozen=True)
class Station:
    id: str  # the name in a form fit for a file name, a URL and a pSConfig key
    name: str
    code: str | None  # two letters
    role: str  # telescope, correlator or both
    host: str  # the perfSONAR host's management name or address
    node: str  # where its pScheduler answers: the host, with a port if the list gives one
    circuit_address: str | None
    latitude: float | None  # degrees north
    longitude: float | None  # degrees east
    modes: tuple[str, ...]  # In standard spelling. A correlator with none takes any mode.
    sends_to: tuple[str, ...]  # The receivers' ids. Empty means every receiver.
    reservations: tuple[Booking, ...]
    observing: tuple[Window, ...]
    total_capacity: int | None = None  # wire bit/s that it can take from all senders together
    stp: str | None = None  # its port at the circuit provider
    on_demand: bool = False  # Two such stations have a path only while a circuit joins them.
    where: str = field(default="", compare=False)  # its place in the file, for messages

    @property
    def address(self) -> str:
        """Where the data goes. Results carry this as their sender or receiver."""
        return self.circuit_address or self.host

    @property
    def label(self) -> str:
        return f"{self.name} ({self.code})" if self.code not in (None, self.name) else self.name

    @property
    def sends(self) -> bool:
        return self.role != "correlator"

    @property
    def receives(self) -> bool:
        return self.role != "telescope"


@dataclass(frozen=True)
class Provider:
    """The NSI provider of the stations' circuits."""

    url: str
    provider: str  # its NSA identifier
    requester: str  # ours


@dataclass(frozen=True)
class Settings:
    id: str  # Made from the name, like a station's id.
    name: str
    period_s: int
    duration_s: int
    archives: Mapping[str, str]  # The URL of each kind of archive. That of sqlite is empty.
    site_url: str | None
    grafana_url: str | None
    companions: tuple[str, ...]  # of latency, trace and tcp
    options: Json  # further spec keys, alike on every path
    via: str = "pscheduler"  # or serve: how the hosts are driven
    nsi: Provider | None = None
    schedules: tuple[str, ...] = ()  # VEX files or folders of them, as the list gives them


@dataclass(frozen=True)
class Path:
    """One direction between two stations."""

    sender: Station
    receiver: Station
    reservation: Reservation  # The times and limits that the bookings of both ends allow.
    quiet: tuple[Window, ...]  # when either end observes
    bookings: tuple[Booking, ...]  # The bookings that apply to this path.

    @property
    def permanent(self) -> bool:
        return not self.reservation.windows

    def __str__(self) -> str:
        return f"{self.sender.name} to {self.receiver.name}"


@dataclass(frozen=True)
class Cell:
    """One path in one mode: a task, and a series in the archive."""

    path: Path
    mode: str
    series: str
    spec: Spec  # Of the provider's circuits, it has those that can carry the mode.

    @property
    def key(self) -> tuple[str, str, str]:
        """The sender, receiver and series of its results."""
        return self.path.sender.address, self.path.receiver.address, self.series


@dataclass(frozen=True)
class Grid:
    """One series: senders down, receivers across."""

    mode: str
    series: str
    senders: tuple[Station, ...]
    receivers: tuple[Station, ...]
    cells: Mapping[tuple[str, str], Cell]  # by the two ids; a pair that is not tested is absent


@dataclass(frozen=True)
class Mesh:
    settings: Settings
    stations: tuple[Station, ...]  # in the list's order
    paths: tuple[Path, ...]  # those that are tested
    grids: tuple[Grid, ...]  # slowest mode first
    notes: tuple[str, ...] = field(default=(), compare=False)  # What was ignored or assumed.

    @property
    def max_age_s(self) -> int:
        """A cell whose latest run is older than this is unknown."""
        return PERIODS_UNTIL_STALE * self.settings.period_s

    def cells(self) -> Iterator[Cell]:
        for grid in self.grids:
            yield from grid.cells.values()

    def station(self, key: str) -> Station | None:
        """The station with this id, or with this address in a result."""
        for attribute in ("id", "address", "host"):
            for station in self.stations:
                if getattr(station, attribute) == key:
                    return station
        return None

    def find(self, word: str) -> Station | None:
        """The station that a person means by a data address, id, name or code."""
        wanted = word.strip().casefold()
        for attribute in ("address", "id", "name", "code"):
            for station in self.stations:
                if wanted and (getattr(station, attribute) or "").casefold() == wanted:
                    return station
        return None
