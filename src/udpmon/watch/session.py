"""A watch under way: takes a source's pulses to the stations' ledgers, and closes the windows."""

from __future__ import annotations

import math
from typing import Callable, Sequence

from udpmon.model.spec import Spec
from udpmon.watch.feeds import Feed, Pulse, Source
from udpmon.watch.ledger import DARK_SECONDS, Chart, Ledger, Who
from udpmon.watch.roster import Roster

SETTLING_SECONDS = 2.0  # for which beats wait before they are entered
_ROWS_IN_WINDOW = 30  # of a timeline, at most, since a day has thousands of windows


class Session:
    """`on_window` is given each station's ledger, with the start and end of its present window."""

    def __init__(
        self,
        spec: Spec,
        source: Source,
        roster: Roster,
        expected: Sequence[Who],
        window_s: float,
        on_window: Callable[[Ledger, float, float], None] | None = None,
    ) -> None:
        self.spec, self.source, self.roster = spec, source, roster
        self._expected, self._window_s, self._on_window = expected, window_s, on_window
        self.began = self.now = self._opened = 0.0
        self.chart: Chart | None = None  # of all the stations
        self.first_local: str | None = None  # where the first feed went
        self._owners: dict[Feed, Ledger] = {}

    @property
    def ledgers(self) -> list[Ledger]:
        return list(self.roster.ledgers.values())

    def take(self, pulse: Pulse) -> None:
        if not self.chart:
            self.began = self._opened = pulse.now
            self.chart = Chart(pulse.now, float(self.spec.interval))
            for who in self._expected:
                self._open(who, pulse.now)
        self.now = pulse.now
        for feed in pulse.found:
            self.first_local = self.first_local or feed.local
            began = max(min(feed.first, pulse.now), self.began)
            self._owners[feed] = self._open(self.roster.identify(feed), began)
            self._owners[feed].follow(feed)
        for beat in pulse.beats:
            self._owners[beat.feed].add(beat)
        self._owners = {feed: owner for feed, owner in self._owners.items() if not feed.ended}
        for ledger in self.ledgers:
            for blindness in pulse.blind:
                if not blindness.address or (
                    ledger.latest and ledger.latest.address == blindness.address
                ):
                    ledger.excuse(blindness)
            for feed in ledger.finished_feeds(pulse.now):
                self.source.end(feed)
        self._enter(min(pulse.now - SETTLING_SECONDS, pulse.uncounted_since))

    def finish(self) -> None:
        """A last window that is too short to judge joins the one before it."""
        self._enter(self.now - SETTLING_SECONDS)
        for ledger in self.ledgers:
            # Unless a schedule says otherwise, streams that end within a second end together.
            ragged = not ledger.duty and self.now - ledger.heard < DARK_SECONDS
            end = ledger.heard if ragged else self.now
            ledger.enter(max([end, *(beat.last for beat in ledger.pending)]))
        self._close(self.now)

    def _open(self, who: Who, began: float) -> Ledger:
        ledger = self.roster.open(who, began)
        if not ledger.charts:
            self._chart(ledger)
        return ledger

    def _chart(self, ledger: Ledger) -> None:
        assert self.chart
        ledger.charts = [self.chart]
        if self._on_window:
            interval = self.chart.interval_s
            width = interval * math.ceil(self._window_s / _ROWS_IN_WINDOW / interval)
            ledger.charts.append(Chart(self._opened, width))

    def _enter(self, until: float) -> None:
        """Windows end at multiples of their length. A leap in time makes one long window."""
        boundary = until // self._window_s * self._window_s
        if boundary > self._opened + min(SETTLING_SECONDS, self._window_s / 2):
            for ledger in self.ledgers:
                ledger.enter(boundary)
            self._close(boundary)
        for ledger in self.ledgers:
            ledger.enter(until)

    def _close(self, end: float) -> None:
        start, self._opened = self._opened, end
        for ledger in self.ledgers:
            if self._on_window and end > max(start, ledger.began):
                self._on_window(ledger, max(start, ledger.began), end)
            ledger.close_window()
            self._chart(ledger)
