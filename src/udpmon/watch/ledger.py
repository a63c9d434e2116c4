"""Enters one station's beats and silences in its accounts. It reads no clock.

Beats wait a little before they are entered, for packets that were overtaken and for the capture's
count of what it missed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Iterator, NamedTuple

from udpmon.model.timeline import Row, Timeline
from udpmon.watch.account import Account, Seconds, Silence
from udpmon.watch.duty import Duty, Fit, Scan, Wanted, fit
from udpmon.watch.feeds import Beat, Blindness, Counter, Feed, Shape, together

SLACK_SECONDS = 0.1  # A shorter pause is no silence.
DARK_SECONDS = 0.95  # With two pulses a second, a station is then named within 1.5 s.
# Without a schedule, a station that has been silent for this long is no longer expected.
FORGOTTEN_SECONDS = 3600
# A clock that is nearer than this is right, and the rest is the delay on the path.
LONGEST_DELAY_SECONDS = 1.0
_DROP_SLACK_SECONDS = {False: 0.6, True: 2.5}  # A driver may count the NIC's drops late.
_MOST_ENDED_FEEDS = 64


class Who(NamedTuple):
    name: str
    sender: str  # as results spell it
    series: str
    code: str | None = None


@dataclass
class ScanAccount:
    """It is small, because a schedule may have thousands."""

    seconds: Seconds
    received: int = 0
    mode: str | None = None  # a wrong one, if any was sent


class Chart:
    """A timeline whose rows begin at multiples of its interval."""

    def __init__(self, start: float, interval_s: float) -> None:
        self.origin, self.interval_s = start // interval_s * interval_s, interval_s
        self.timeline = Timeline.empty()

    def add(self, time: float, row: Row) -> None:
        self.timeline.add(max(int((time - self.origin) / self.interval_s), 0), row)


class Ledger:
    def __init__(self, who: Who, began: float, duty: Duty | None, wanted: Wanted | None) -> None:
        self.who, self.began, self.duty, self._wanted = who, began, duty, wanted
        self.closed, self.window = Account(), Account()  # before the present window, and in it
        self.charts: list[Chart] = []
        self.scans: dict[Scan, ScanAccount] = {}
        self.feeds: list[Feed] = []
        self.latest: Feed | None = None
        self.pending: list[Beat] = []
        self.blind: list[Blindness] = []
        self.clock_offset: float | None = None
        self.first_arrival, self.last_arrival = math.inf, -math.inf  # of those entered
        self.silence: Silence | None = None  # the present one, once some of it was unexpected
        self._entered = began  # Time is accounted for up to here.
        self._quiet = False  # and that is the middle of a silence
        self._delay = 0.0
        self._new: set[Feed] = set()
        self._replaced: set[Feed] = set()
        # Loss that the numbers show just after a silence was in it, and is not counted twice.
        self._credit_s, self._credit_ends, self._credited = 0.0, began, Silence(began)

    @property
    def counter(self) -> Counter:
        return self.latest.counter if self.latest else Counter.CAPTURE

    @property
    def heard(self) -> float:
        return max([self.last_arrival, *(feed.last for feed in self.feeds)])

    @property
    def dark(self) -> bool:
        """Whether it was silent, though expected, as far as beats have been entered."""
        return bool(self.silence and self.silence.seconds >= DARK_SECONDS)

    def whole(self) -> Account:
        account = Account()
        account.add(self.closed)
        account.add(self.window)
        return account

    def wanted_at(self, time: float) -> Wanted | None:
        if not self.duty:
            return self._wanted
        scan = self.duty.at(time - self._delay)
        return (self._wanted or scan.wanted) if scan else None

    def shape_of(self, beat: Beat) -> Shape | None:
        """The station's, with the feeds that flowed beside this one."""
        middle = (beat.first + beat.last) / 2
        others = [f.shape for f in self.feeds if f is not beat.feed and f.first <= middle <= f.last]
        if not others or not beat.shape:
            return beat.shape
        return together((beat.shape, *filter(None, others))) if all(others) else None

    def follow(self, feed: Feed) -> None:
        self.feeds.append(feed)
        self._new.add(feed)
        self.latest = feed

    def add(self, beat: Beat) -> None:
        """A packet that came late was missing in an earlier beat, and belongs there."""
        for earlier in reversed(self.pending) if beat.received > beat.sent else ():
            late = min(beat.received - beat.sent, earlier.sent - earlier.received)
            if earlier.feed is beat.feed and late > 0:
                earlier.sent -= late
                beat.sent += late
        self.pending.append(beat)
        if beat.clock_offset is not None:
            self.clock_offset = beat.clock_offset

    def excuse(self, blindness: Blindness) -> None:
        self.blind.append(replace(blindness))  # Each station uses up a copy of its own.

    def finished_feeds(self, now: float) -> Iterator[Feed]:
        """Those that another has replaced, or that fell silent for a gap between scans."""
        for feed in self.feeds:
            silent = now - feed.last - 3 / feed.packet_rate > SLACK_SECONDS
            if silent and not feed.ended and feed.packets:
                since, until = feed.last - self._delay + SLACK_SECONDS, now - self._delay
                if feed in self._replaced or (self.duty and self.duty.rests(since, until)):
                    yield feed

    def enter(self, until: float) -> None:
        """Accounts for the time up to `until`."""
        due = [beat for beat in self.pending if beat.first + beat.last <= 2 * until]
        self.pending = [beat for beat in self.pending if beat.first + beat.last > 2 * until]
        for beat in sorted(due, key=lambda each: each.first):
            self._enter_beat(beat)
        end = min([until, *(beat.since for beat in self.pending)])
        if end - self._entered > (0 if self._quiet else SLACK_SECONDS):
            self._enter_silence(end, resumes=False)
        self.blind = [each for each in self.blind if each.end > until - _DROP_SLACK_SECONDS[True]]
        gone = [feed for feed in self.feeds if feed.ended and feed.last < until - 1]
        for feed in (*self._replaced.intersection(gone), *gone[:-_MOST_ENDED_FEEDS]):
            if feed in self.feeds:
                self.feeds.remove(feed)
                self._replaced.discard(feed)
                self._new.discard(feed)

    def close_window(self) -> None:
        self.closed.add(self.window)
        self.window = Account()

    def _scan_account(self, scan: Scan) -> ScanAccount:
        if scan not in self.scans:
            self.scans[scan] = ScanAccount(Seconds())
        return self.scans[scan]

    def _expected(self, start: float, end: float) -> Iterator[tuple[float, float, Scan | None]]:
        """The parts of this time in which its packets should have been arriving."""
        if self.duty:
            for first, last, scan in self.duty.during(start - self._delay, end - self._delay):
                yield first + self._delay, last + self._delay, scan
        elif start < self.last_arrival + FORGOTTEN_SECONDS:
            yield start, min(end, self.last_arrival + FORGOTTEN_SECONDS), None

    def _enter_silence(self, end: float, resumes: bool) -> None:
        start = self._entered
        for first, last, scan in self._expected(start, end):
            by_packets = (first - start < 1e-6 and not self._quiet) or (
                resumes and end - last < 1e-6
            )
            if by_packets and last - first < SLACK_SECONDS and not self.silence:
                continue  # It is the ragged edge of a scan.
            unseen = self._use_blind_seconds(first, last)
            silent = last - first - unseen
            for seconds in self._books(scan):
                seconds.silent += silent
                seconds.unseen += unseen
            if silent > 1e-6:
                self.silence = self.silence or Silence(first)
                self.silence.seconds += silent
                self.window.note(self.silence)
        self._entered, self._quiet = end, True

    def _books(self, scan: Scan | None) -> Iterator[Seconds]:
        yield self.window.seconds
        if scan:
            yield self._scan_account(scan).seconds

    def _use_blind_seconds(self, start: float, end: float) -> float:
        left = end - start
        for each in self.blind:
            overlap = min(end, each.end + SLACK_SECONDS) - max(start, each.start - SLACK_SECONDS)
            used = max(min(overlap, each.seconds, left), 0)
            each.seconds -= used
            left -= used
        return end - start - left

    def _enter_beat(self, beat: Beat) -> None:
        offset, feed = beat.clock_offset, beat.feed
        if offset is not None:
            self._delay = -offset if abs(offset) < LONGEST_DELAY_SECONDS else 0.0
        if self._quiet or beat.since - self._entered > SLACK_SECONDS:
            self._enter_silence(max(beat.since, self._entered), resumes=True)
            self._credit_s = beat.first - self.last_arrival if feed.first < beat.first else 0.0
            self._credit_ends = beat.first + DARK_SECONDS
            self._credited = self.silence or Silence(beat.first)
            self._quiet, self.silence = False, None
        if feed in self._new:
            self._note_restart(feed)
        shape = self.shape_of(beat)
        rate = shape.packet_rate if shape else feed.packet_rate
        start, self._entered = self._entered, max(self._entered, beat.last + 1 / rate)
        self.first_arrival = min(self.first_arrival, beat.first)
        self.last_arrival = max(self.last_arrival, beat.last)
        self._count(beat)
        self._enter_seconds(beat, shape, rate, self._entered - start)

    def _note_restart(self, feed: Feed) -> None:
        """It is no fault to begin afresh for a new scan."""
        self._new.remove(feed)
        earlier = {
            each
            for each in self.feeds
            if each.first < feed.first and each.last <= feed.first and each not in self._replaced
        }
        self._replaced |= earlier
        if earlier and self.duty:
            before = self.duty.at(max(each.last for each in earlier) - DARK_SECONDS)
            self.window.restarts += bool(
                before and before is self.duty.at(feed.first + DARK_SECONDS)
            )
        elif earlier:
            self.window.restarts += feed.first - self.last_arrival < FORGOTTEN_SECONDS

    def _count(self, beat: Beat) -> None:
        account, shape = self.window, beat.shape
        account.sent += beat.sent
        account.received += beat.received
        account.duplicated += beat.duplicated
        account.reordered += beat.reordered
        account.invalid += beat.invalid
        account.unnumbered += beat.unnumbered
        account.extent = max(account.extent, beat.extent)
        account.payload_bytes += beat.received * beat.feed.size
        if shape:
            account.data_bits += beat.received * shape.bits_in_packet
        row = Row(beat.sent, beat.received, beat.duplicated, beat.reordered)
        for chart in self.charts:
            chart.add((beat.first + beat.last) / 2, row)

    def _use_blind_packets(self, beat: Beat) -> int:
        """How many of the beat's missing packets the source may have missed itself."""
        left = missing = max(beat.sent - beat.received, 0)
        for each in self.blind:
            slack = _DROP_SLACK_SECONDS[each.at_interface]
            if each.start - slack <= beat.last and beat.since <= each.end + slack:
                used = min(left, each.packets)
                each.packets -= used
                left -= used
                self.window.dropped += used * each.at_interface
                self.window.missed += used * (not each.at_interface)
        return missing - left

    def _enter_seconds(self, beat: Beat, shape: Shape | None, rate: float, flowed: float) -> None:
        account, middle = self.window, (beat.first + beat.last) / 2
        missing, excused = beat.sent - beat.received, self._use_blind_packets(beat)
        in_silence = 0.0
        if missing > 0 and beat.first < self._credit_ends:
            in_silence = min(missing, self._credit_s * rate)
            self._credit_s -= in_silence / rate
            self._credited.packets += round(min(in_silence, missing - excused))
        unseen_s = max(excused - in_silence, 0) / rate
        lost_s = (missing - in_silence + beat.invalid) / rate - unseen_s

        account.flowing_s += flowed
        wanted = self.wanted_at(middle)
        found = fit(shape, wanted) if shape and wanted else Fit.RIGHT
        if shape:
            account.modes[shape.name] = account.modes.get(shape.name, 0.0) + flowed
            account.short_s += flowed - (beat.sent - in_silence) / rate
        elif wanted:
            account.unconfirmed_s += flowed
        if shape and wanted and found is not Fit.RIGHT:
            book, names = (
                (account.wrong if found is Fit.WRONG else account.doubtful),
                (shape.name, wanted.name),
            )
            book[names] = book.get(names, 0.0) + flowed

        scan = self.duty.at(middle - self._delay) if self.duty else None
        if scan:
            own = self._scan_account(scan)
            own.received += beat.received
            if shape and flowed and (found is not Fit.RIGHT or not own.mode):
                own.mode = shape.name
        for seconds in self._books(scan) if scan or not self.duty else ():
            if found is Fit.WRONG:
                seconds.wrong_mode += flowed
            else:
                seconds.in_packets += lost_s
                seconds.unseen += unseen_s
