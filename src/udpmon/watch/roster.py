"""Who is who: gives each feed to a station, by the station list, the schedule or its address."""

from __future__ import annotations

from typing import Sequence

from udpmon.base.errors import InputError, quoted
from udpmon.model.watched import watch_series
from udpmon.network import schedules, vex
from udpmon.network.model import Mesh, Station
from udpmon.watch.duty import Duty, Wanted
from udpmon.watch.feeds import Feed
from udpmon.watch.ledger import Ledger, Who

MOST_STATIONS = 256  # Any more share one row.
_OTHERS = Who("others", "others", watch_series())


class Roster:
    def __init__(
        self, mesh: Mesh | None, experiment: vex.Experiment | None, wanted: Wanted | None
    ) -> None:
        self._mesh, self._wanted = mesh, wanted
        self._listed = mesh.stations if mesh else ()
        self.experiment = experiment and schedules.as_listed(experiment, self._listed)
        self._scheduled: dict[Who, vex.ScheduledStation] = {}
        for each in self.experiment.stations.values() if self.experiment else ():
            station = schedules.listed(each, self._listed)
            name = station.name if station else each.code
            sender = station.address if station else each.code.lower()
            self._scheduled[Who(name, sender, watch_series(), each.code)] = each
        self._unknown: dict[tuple[str, str | None], Who] = {}
        self.ledgers: dict[Who, Ledger] = {}

    @property
    def scheduled(self) -> list[Who]:
        return list(self._scheduled)

    def named(self, word: str) -> Who:
        """The station that a person means."""
        station = self._mesh.find(word) if self._mesh else None
        who = self._of_listed(station) if station else self._by_code(word)
        if who:
            return who
        known = [each.code or each.name for each in self._scheduled or self._listed]
        if known:
            raise InputError(f"no station is called {quoted(word)}; choose from {', '.join(known)}")
        return Who(word, word.lower(), watch_series(), word)

    def at_address(self, address: str) -> Who | None:
        senders = (each for each in self._listed if each.sends)
        station = next((s for s in senders if address in (s.address, s.host)), None)
        return self._of_listed(station) if station else None

    def receiver(self, word: str | None, hints: Sequence[str]) -> str | None:
        """The listed receiver that is named, or is the only one, or is at one of these hosts."""
        if word:
            station = self._mesh.find(word) if self._mesh else None
            if self._mesh and not station:
                raise InputError(f"--receiver: the station list has no {quoted(word)}")
            return station.address if station else word.lower()
        receivers = [each for each in self._listed if each.receives]
        here = [each for each in receivers if {each.address, each.host} & set(hints)]
        return next((found[0].address for found in (here, receivers) if len(found) == 1), None)

    def open(self, who: Who, began: float) -> Ledger:
        if who not in self.ledgers:
            duty = Duty(self._scheduled[who]) if who in self._scheduled else None
            self.ledgers[who] = Ledger(who, began, duty, self._wanted)
        return self.ledgers[who]

    def identify(self, feed: Feed) -> Who:
        """The address counts for more than the code, which a sampler may have been left with."""
        who = self.at_address(feed.address)
        if not who and feed.code:  # Some samplers write the two letters the other way round.
            who = self._by_code(feed.code) or self._by_code(feed.code[::-1])
        return who or self._stranger(feed)

    def _of_listed(self, station: Station) -> Who:
        scheduled = (who for who in self._scheduled if who.sender == station.address)
        return next(scheduled, Who(station.name, station.address, watch_series(), station.code))

    def _by_code(self, code: str) -> Who | None:
        known = (*self._scheduled, *map(self._of_listed, self._listed))
        return next((who for who in known if (who.code or "").casefold() == code.casefold()), None)

    def _stranger(self, feed: Feed) -> Who:
        key = (feed.address, feed.code)
        if key not in self._unknown:
            if len(self._unknown) >= MOST_STATIONS:
                return _OTHERS
            shared = any(address == feed.address for address, _ in self._unknown)
            series = watch_series((feed.code or "none") if shared else None)
            name = f"{feed.code} at {feed.address}" if feed.code else feed.address
            self._unknown[key] = Who(name, feed.address, series, feed.code)
        return self._unknown[key]
