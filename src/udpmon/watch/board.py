"""The live rows, and a line for each station whose state changes. Both go to stderr."""

from __future__ import annotations

import os
import shutil
from collections import deque
from typing import Sequence

from udpmon.base.formatting import (
    format_count,
    format_duration,
    format_percent,
    format_rate,
    format_time,
)
from udpmon.run.background import Background
from udpmon.views.progress import say
from udpmon.views.tables import Column, Table
from udpmon.views.text import printable, table_lines
from udpmon.watch.duty import Fit, fit
from udpmon.watch.feeds import Beat, Counter
from udpmon.watch.ledger import DARK_SECONDS, FORGOTTEN_SECONDS, Ledger

_COLUMNS = [
    *(Column(heading, "", numeric=False) for heading in ("Station", "State", "Mode")),
    *(Column(heading, "") for heading in ("Rate", "Loss now", "Lost in all", "Reordered", "Clock")),
]
_NOW_SECONDS = 1.2
_MOST_UNSAID = 1000


def state(ledger: Ledger, now: float) -> str:
    """Words for how the station is doing at this moment. Those in capitals are faults."""
    heard = max(ledger.heard, ledger.began)
    blind = [each for each in ledger.blind if each.end > max(heard, now - 1)]
    rate = ledger.latest.packet_rate if ledger.latest and ledger.heard > 0 else 1000
    silent = now - heard - sum(each.seconds for each in blind)
    if now - ledger.heard < max(DARK_SECONDS, 3 / rate):
        if not ledger.pending:
            return "learning"
        shape, wanted = (
            ledger.shape_of(ledger.pending[-1]),
            ledger.wanted_at(ledger.pending[-1].first),
        )
        found = fit(shape, wanted) if shape and wanted else Fit.RIGHT
        return {Fit.RIGHT: "arriving", Fit.DOUBTFUL: "other channels", Fit.WRONG: "WRONG MODE"}[
            found
        ]
    if blind and (silent < DARK_SECONDS or not all(each.packets for each in blind)):
        return "unseen" if ledger.counter is Counter.CAPTURE else "NO ANSWER"
    if not ledger.duty:
        return "waiting" if ledger.heard < 0 else "DARK" if silent < FORGOTTEN_SECONDS else "gone"
    scans = ledger.duty.scans
    if not (ledger.duty.at(now) and ledger.duty.at(now - DARK_SECONDS)) or silent < DARK_SECONDS:
        between = scans and scans[0].end <= now < scans[-1].end
        return (
            "between scans"
            if between
            else "finished"
            if scans and now > scans[0].end
            else "waiting"
        )
    return "DARK" if ledger.heard > 0 else "MISSING"


def _row(ledger: Ledger, now: float, words: str) -> list[str]:
    counted: Sequence[Beat] = ledger.pending
    recent = [beat for beat in counted if beat.last > now - _NOW_SECONDS]
    sent, received, reordered = (
        sum(getattr(part, name) for part in (ledger.closed, ledger.window, *counted))
        for name in ("sent", "received", "reordered")
    )
    shape = ledger.shape_of(recent[-1]) if recent else None
    rate, loss_now, loss = "", "", ""
    if recent:
        seconds = max(each.last for each in recent) - min(each.first for each in recent)
        packets = sum(each.received for each in recent)
        seconds += 1 / recent[-1].feed.packet_rate
        bits = 8 * sum(each.received * each.feed.size for each in recent)
        rate = (
            format_rate(round(bits / seconds, -3))
            if bits
            else f"{packets / seconds:,.0f} packets/s"
        )
        loss_now = format_percent(max(1 - packets / max(sum(each.sent for each in recent), 1), 0))
    if received:
        lost = max(sent - received, 0)
        loss = f"{format_count(lost)} ({format_percent(lost / (received + lost))})"
    if ledger.counter is Counter.RECORDER_WITHOUT_NUMBERS:
        loss_now = loss = ""
    if words in ("DARK", "gone"):
        words += f" for {format_duration(round(now - ledger.heard))}"
    offset = ledger.clock_offset
    clock = "" if offset is None else "+" * (offset > 0) + format_duration(round(offset, 4))
    order = format_count(reordered) if loss and ledger.latest and ledger.latest.sees_order else ""
    return [ledger.who.name, words, shape.name if shape else "", rate, loss_now, loss, order, clock]


class Board:
    """On a terminal the rows are drawn again in place. Writing never holds the watch up."""

    def __init__(self, every_s: float | None) -> None:
        """With no `every_s` it shows only the changes."""
        self._every_s, self._next = every_s, 0.0
        self._states: dict[Ledger, str] = {}
        self._unsaid: deque[str] = deque(maxlen=_MOST_UNSAID)
        self._in_place = os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._drawn = 0  # lines
        self._writer: Background[list[str]] = Background(self._write)

    def say(self, line: str) -> None:
        self._unsaid.append(printable(line))
        self._writer.offer([])

    def show(self, ledgers: Sequence[Ledger], now: float) -> None:
        changed = False
        for ledger in ledgers:
            words = state(ledger, now)
            if words != self._states.get(ledger, "waiting") and words != "learning":
                changed = True
                since = f", silent since {format_time(ledger.heard)}" if words == "DARK" else ""
                self._unsaid.append(
                    printable(f"{format_time(now)}  {ledger.who.name}: {words}{since}")
                )
            self._states[ledger] = words
        table = []
        if self._every_s and ledgers and (now >= self._next or (changed and self._in_place)):
            self._next = now + self._every_s - 0.25
            rows = [_row(ledger, now, self._states[ledger]) for ledger in ledgers]
            table = table_lines(Table(format_time(now), _COLUMNS, rows))
        if table or changed:
            self._writer.offer(table)

    def close(self) -> None:
        self._writer.close(0.5)

    def _write(self, table: list[str]) -> None:
        said = [self._unsaid.popleft() for _ in range(len(self._unsaid))]
        erase = ""
        if self._in_place:
            columns, height = shutil.get_terminal_size()
            table = [line[: columns - 1] for line in table[: height - 1]]
            erase, self._drawn = f"\x1b[{self._drawn}A\x1b[J" * bool(self._drawn), len(table)
        if said or table:
            say(erase + "\n".join(said + table))
