"""The results of a watch: one for each station and window, and one of the whole."""

from __future__ import annotations

import hashlib
import os
import uuid
from dataclasses import replace
from typing import Iterator, Sequence

from udpmon import __version__
from udpmon.analysis import figures, location, timeline, verdict
from udpmon.analysis.location import Attribution, Cause
from udpmon.base.jsonio import Json, dumps, utc
from udpmon.model.finding import Finding, Verdict, inconclusive, note, warn
from udpmon.model.result import (
    SCHEMA,
    Counted,
    DatedOutage,
    Figures,
    HostFigures,
    Hosts,
    Interval,
    LostSeconds,
    Measurement,
    OneEndedPart,
    Rates,
    Result,
    ScanRow,
    Stated,
    StationRow,
)
from udpmon.model.spec import Spec, wire_overhead
from udpmon.model.watched import DARK_CODES, SUMMARY_SERIES
from udpmon.views.results import as_json
from udpmon.watch import findings
from udpmon.watch.account import Account, Seconds
from udpmon.watch.feeds import Counter
from udpmon.watch.ledger import SLACK_SECONDS, Chart, Ledger, ScanAccount, Who
from udpmon.watch.session import Session

MOST_FINDINGS = 60  # and as many notes
_NOBODY = Who("unknown", "unknown", SUMMARY_SERIES)


def of_window(
    session: Session, ledger: Ledger, start: float, end: float, receiver: str
) -> Json | None:
    """None if nothing came, and no schedule has anything to say of that time."""
    account, spec, experiment = ledger.window, session.spec, session.roster.experiment
    observing = (
        ledger.duty and experiment and start < experiment.window[1] and end > experiment.window[0]
    )
    if not (account.received or account.seconds != Seconds() or observing):
        return None
    found = findings.of_station(ledger, account, spec, session.source.undated, _nameless(session))
    found += [*findings.too_short(account, spec), *_doubts(found)]
    result = _blank(spec, ledger.who, receiver, start, found)
    whose = findings.blame(account, ledger.counter, session.source.undated)
    _measure(result, [ledger], account, whose, _rates(ledger, account))
    if result.measured:
        result.measured.duration_s = end - start
        result.measured.intervals = _intervals(ledger.charts[-1], account, start, end)
        result.measured.outages = list(_outages(account, start)) or None
    assert result.one_ended
    # A monitor tells by this when the next result is due, even of a station that sent nothing.
    result.one_ended.duration_s = None if result.measured else end - start
    result.one_ended.stations = [_station_row(ledger, account, whose, Verdict(found))]
    result.notes += findings.notes(ledger)
    written = as_json(result)
    # A capture that is read twice is then archived once.
    digest = hashlib.sha256(dumps({**written, "id": ""}).encode()).digest()
    return {**written, "id": str(uuid.UUID(bytes=digest[:16], version=4))}


def of_whole(session: Session, receiver: str, cut_short: Finding | None = None) -> Json:
    spec, source, ledgers = session.spec, session.source, session.ledgers
    accounts, total = [ledger.whole() for ledger in ledgers], Account()
    found, rows, blames, nameless = [], [], [], _nameless(session)
    for ledger, account in zip(ledgers, accounts):
        total.add(account)
        own = findings.of_station(ledger, account, spec, source.undated, nameless)
        found += own if account.received or ledger.duty else []
        blames.append(findings.blame(account, ledger.counter, source.undated))
        rows.append(_station_row(ledger, account, blames[-1], Verdict(own)))
    heard = [ledger for ledger, account in zip(ledgers, accounts) if account.received]
    main = (
        max(zip(ledgers, accounts), key=lambda each: each[1].received)[0].who
        if ledgers
        else _NOBODY
    )
    who = main if len(ledgers) == 1 else main._replace(series=SUMMARY_SERIES)
    start = min((ledger.first_arrival for ledger in heard), default=session.began)
    result = _blank(spec, who, receiver, start, [inconclusive("running")])
    whose = _summed(blames, source.missed)
    _measure(result, heard, total, whose, _summed_rates(list(map(_rates, ledgers, accounts))))
    if result.measured and session.chart:
        end = max(ledger.last_arrival for ledger in heard)
        result.measured.duration_s = end - start
        result.measured.intervals = _intervals(session.chart, total, start, end)
        result.measured.outages = list(_outages(total, start)) or None
    assert result.one_ended
    result.one_ended.stations = rows or None
    result.one_ended.scans = [
        row for each in ledgers for row in _scan_rows(each, session.now)
    ] or None
    result.notes += _schedule_notes(session, result.one_ended.scans or [])
    result.notes += [each for ledger in ledgers for each in findings.notes(ledger)]

    found += [*source.complete(result), *findings.too_short(total, spec)]
    found += _doubts(found)
    result.verdict = _verdict([*filter(None, [cut_short]), *found] or [inconclusive("running")])
    result.partial |= bool(cut_short)
    result.notes = list(dict.fromkeys(result.notes))[:MOST_FINDINGS]
    return as_json(result)


def _doubts(found: Sequence[Finding]) -> list[Finding]:
    return [warn("sender-or-path")] if any(each.cause == "path-loss" for each in found) else []


def _nameless(session: Session) -> str | None:
    strangers = (
        each for each in session.ledgers if not each.duty and each.who.name == each.who.sender
    )
    return next((each.who.sender for each in strangers), None)


def _verdict(found: Sequence[Finding]) -> Verdict:
    """Of findings that weigh the same, a station that is dark now comes first."""
    ordered = sorted(found, key=lambda each: (-each.state, each.cause not in DARK_CODES))
    return Verdict(ordered[:MOST_FINDINGS])


def _blank(spec: Spec, who: Who, receiver: str, start: float, found: Sequence[Finding]) -> Result:
    host = os.uname()
    return Result(
        schema=SCHEMA,
        succeeded=True,
        id=str(uuid.uuid4()),
        start=utc(start),
        sender=who.sender,
        receiver=receiver,
        series=who.series,
        measurement="stream",
        verdict=_verdict(found),
        one_ended=OneEndedPart("watch"),
        hosts=Hosts(receiver=HostFigures(host.nodename, host.release, __version__)),
        spec=spec.raw,
    )


def _ip_version(ledger: Ledger) -> int:
    captured = ledger.latest and ledger.counter is Counter.CAPTURE
    return 6 if captured and ledger.latest and ":" in ledger.latest.address else 4


def _measure(
    result: Result,
    ledgers: Sequence[Ledger],
    account: Account,
    whose: Attribution,
    rates: Rates | None,
) -> None:
    assert result.one_ended
    if not account.received:
        return
    modes = [name for name, seconds in account.modes.items() if seconds > SLACK_SECONDS]
    mode = account.mode if len(ledgers) == 1 or len(modes) == 1 else None
    result.one_ended.offered = Stated(_ip_version(ledgers[0]), mode)
    if any(ledger.counter is Counter.RECORDER_WITHOUT_NUMBERS for ledger in ledgers):
        result.one_ended.packets = Counted(received=account.received)
        return
    packets, size = findings.packets(account), account.payload_bytes / account.received
    result.measured = Measurement(
        Figures(packets, whose.location, rates),
        bounds=figures.bounds(packets, size) if size else None,
        snr_cost=figures.snr_cost(packets),
    )


def _summed(blames: Sequence[Attribution], missed: int) -> Attribution:
    """A packet that the capture missed excuses any station, but only one packet of them all."""
    whole = location.summed(blames)
    if not missed:
        return whole
    others = [each for each in whole.suspects if each.cause is not Cause.SOCKET]
    perhaps = whole.unknown - sum(each.packets for each in others)
    return location.attribute(whole.lost, 0, min(perhaps, missed), others)


def _rates(ledger: Ledger, account: Account) -> Rates | None:
    """While it was sending."""
    seconds = account.flowing_s + account.seconds.unseen
    if not account.payload_bytes or not account.flowing_s:
        return None
    overhead = account.received * wire_overhead(_ip_version(ledger))
    return Rates(
        throughput=8 * account.payload_bytes / seconds,
        wire_rate=8 * (account.payload_bytes + overhead) / seconds,
        data_rate=account.data_bits / seconds or None,
    )


def _summed_rates(each: Sequence[Rates | None]) -> Rates | None:
    known = list(filter(None, each))
    data = sum(rates.data_rate or 0 for rates in known)
    whole = Rates(sum(r.throughput for r in known), sum(r.wire_rate for r in known), data or None)
    return whole if known else None


def _intervals(chart: Chart, account: Account, start: float, end: float) -> list[Interval] | None:
    width, size = chart.interval_s * chart.timeline.width, account.payload_bytes / account.received
    rows, found = chart.timeline.rows, []
    first_row = max(int((start - chart.origin) / width), 0)
    last_row = max(int((end - chart.origin - width / 10) / width), first_row)
    for index in range(first_row, last_row + 1) if size and end > start else ():
        began = max(chart.origin + index * width, start)
        ended = end if index == last_row else chart.origin + (index + 1) * width
        own = rows[0 if index == first_row else index : None if index == last_row else index + 1]
        row = timeline.interval(
            own, round(began - start, 6), round(max(ended - began, 1e-6), 6), size
        )
        row.sent, row.lost = max(row.sent, row.received), max(row.lost, 0)
        found.append(replace(row, duplicated=max(row.duplicated, 0)))
    return found or None


def _outages(account: Account, start: float) -> Iterator[DatedOutage]:
    for each in sorted(account.silences, key=lambda silence: silence.start):
        if each.packets and each.seconds * 1000 >= verdict.OUTAGE_WARN_MS:
            yield DatedOutage(
                utc(each.start), each.start - start, each.seconds * 1000, each.packets
            )


def _lost(seconds: Seconds, most: float = float("inf")) -> LostSeconds:
    silent, wrong = min(seconds.silent, most), min(seconds.wrong_mode, most)
    in_packets = min(max(seconds.in_packets, 0), most)
    parts = (min(silent + in_packets + wrong, most), silent, in_packets, wrong, seconds.unseen)
    return LostSeconds(*(round(each, 6) for each in parts))


def _station_row(
    ledger: Ledger, account: Account, whose: Attribution, judged: Verdict
) -> StationRow:
    rates = _rates(ledger, account)
    counts = account.received and ledger.counter is not Counter.RECORDER_WITHOUT_NUMBERS
    return StationRow(
        station=ledger.who.name,
        sender=ledger.who.sender,
        code=ledger.who.code,
        verdict=judged,
        mode=account.mode,
        packets=findings.packets(account) if counts else None,
        loss_location=whose.location if counts else None,
        throughput=rates.throughput if rates else None,
        clock_offset_s=None if ledger.clock_offset is None else round(ledger.clock_offset, 6),
        restarts=account.restarts,
        seconds=_lost(account.seconds),
    )


def _scan_rows(ledger: Ledger, end: float) -> Iterator[ScanRow]:
    for first, last, scan in ledger.duty.during(ledger.began, end) if ledger.duty else ():
        account = ledger.scans.get(scan) or ScanAccount(Seconds())
        if last - first < min(SLACK_SECONDS, scan.end - scan.start) or account == ScanAccount(
            Seconds()
        ):
            continue  # The watch saw no more of it than its ragged edge.
        seconds, wanted = _lost(account.seconds, last - first), ledger.wanted_at((first + last) / 2)
        yield ScanRow(
            station=ledger.who.name,
            scan=scan.name,
            start=utc(scan.start),
            duration_s=scan.end - scan.start,
            watched_s=round(last - first, 3),
            outcome=_outcome(seconds, last - first),
            expected_mode=wanted.name if wanted else None,
            mode=account.mode,
            seconds=seconds,
        )


def _outcome(seconds: LostSeconds, watched_s: float) -> str:
    if seconds.silent_s > max(watched_s - SLACK_SECONDS, watched_s / 2):
        return "missing"
    if seconds.wrong_mode_s > min(findings.PASSING_SECONDS, watched_s / 2):
        return "wrong mode"
    if seconds.silent_s:
        return "dark"
    return "loss" if seconds.lost_s else "unseen" if seconds.unseen_s else "whole"


def _schedule_notes(session: Session, rows: Sequence[ScanRow]) -> Iterator[Finding]:
    experiment = session.roster.experiment
    if experiment and not rows:
        start, end = map(utc, experiment.window)
        yield note("no-scan-watched", experiment=experiment.name, times=(start, end))
    scans = sum(len(ledger.duty.scans) for ledger in session.ledgers if ledger.duty)
    if 0 < len(rows) < scans:
        yield note("scans-unwatched", unwatched=scans - len(rows), scans=scans)
    for ledger in session.ledgers if experiment else ():
        if not ledger.duty:
            yield note("not-in-schedule", station=ledger.who.name)
