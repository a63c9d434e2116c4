"""Judges a station's account."""

from __future__ import annotations

from typing import Iterator

from udpmon.analysis import location, passive_findings, verdict
from udpmon.analysis.location import Attribution, Cause, Suspect
from udpmon.base.jsonio import utc
from udpmon.model.finding import Finding, fail, finding, idle, inconclusive, note, passed, warn
from udpmon.model.result import Figures, Packets
from udpmon.model.spec import Spec
from udpmon.model.state import State
from udpmon.watch.account import Account
from udpmon.watch.feeds import Counter
from udpmon.watch.ledger import DARK_SECONDS, Ledger

# A mode that is seen for less is that of a station whose threads do not all begin at once.
PASSING_SECONDS = 1.0
# A recorder is asked twice a second, so the ends of its stream are known no better.
_SHORT_SECONDS, _SHORT_SHARE = 2.0, 0.05


def blame(account: Account, counter: Counter, undated: int = 0) -> Attribution:
    """`undated` packets were missed by the capture at some time or other."""
    if counter is not Counter.CAPTURE:
        return location.attribute(account.lost, 0, 0, [Suspect(Cause.SOCKET, account.lost)])
    suspects = [
        Suspect(Cause.SOCKET, account.missed + undated),
        Suspect(Cause.RECEIVER_PORT, account.dropped),
    ]
    return location.attribute(account.lost, 0, 0, suspects)


def packets(account: Account) -> Packets:
    counted = Packets.counted(account.received + account.lost, account.received)
    counted.duplicated, counted.reordered = max(account.duplicated, 0), account.reordered
    counted.invalid = account.invalid or None
    return counted


def of_station(
    ledger: Ledger, account: Account, spec: Spec, undated: int = 0, nameless: str | None = None
) -> list[Finding]:
    """Never none. `nameless` is the address of a stream that might be a missing station's."""
    found = [
        *_silences(ledger, account, undated, nameless),
        *_modes(ledger, account),
        *_loss(ledger, account, spec, undated),
        *_flaws(ledger, account, spec),
    ]
    if not found and account.received:
        what = account.mode or note("its-stream")
        seconds, sent = account.flowing_s, account.received + account.lost
        found = [passed("arrived", what=what, seconds=seconds, lost=account.lost, sent=sent)]
    found = found or [idle("not-scheduled") if ledger.duty else inconclusive("nothing-yet")]
    return [each.within("of-station", station=ledger.who.name) for each in found]


def _silences(
    ledger: Ledger, account: Account, undated: int, nameless: str | None
) -> Iterator[Finding]:
    dark = ledger.silence if ledger.dark and account.seconds.silent else None
    if dark and ledger.last_arrival < 0:
        doubt = note("perhaps-nameless", address=nameless) if nameless else None
        state = State.INCONCLUSIVE if nameless else State.FAIL
        yield finding(state, "station-missing", seconds=dark.seconds, doubt=doubt)
    elif dark:
        state, why = State.FAIL, note("though-scheduled")
        if not ledger.duty:
            state, why = State.INCONCLUSIVE, note("finished-or-failed")
        yield finding(state, "station-dark", since=utc(ledger.last_arrival), why=why)
    over = [each for each in account.silences if each is not dark]
    if over:
        longest = max(over, key=lambda each: each.seconds)
        proven = ledger.duty or longest.packets > undated
        state = State.FAIL if proven and longest.seconds >= DARK_SECONDS else State.WARN
        if 0 < longest.packets <= undated:
            state = State.INCONCLUSIVE
        often = note("longest-silence", times=len(over)) if len(over) > 1 else None
        start, seconds = utc(longest.start), longest.seconds
        yield finding(state, "station-was-dark", seconds=seconds, start=start, often=often)
    if account.seconds.unseen >= DARK_SECONDS and not account.missed + account.dropped:
        why = note("recorder-silent" if ledger.counter is not Counter.CAPTURE else "capture-blind")
        yield inconclusive("unseen", seconds=account.seconds.unseen, why=why)


def _modes(ledger: Ledger, account: Account) -> Iterator[Finding]:
    least = min(PASSING_SECONDS, account.flowing_s / 2)
    for (sent, mode), seconds in account.wrong.items():
        if seconds > least:
            yield fail("wrong-mode", sent=sent, mode=mode, seconds=seconds)
    for (sent, mode), seconds in account.doubtful.items():
        if seconds > least:
            yield warn("doubtful-mode", sent=sent, mode=mode)
    if account.unconfirmed_s > account.flowing_s / 2:
        yield inconclusive("mode-unconfirmed", mode=note("the-mode-expected"))
    modes = tuple(name for name, seconds in account.modes.items() if seconds > least)
    if len(modes) > 1 and not ledger.duty and not account.wrong:
        yield warn("mode-changed", modes=modes)
    if account.short_s > _SHORT_SECONDS + _SHORT_SHARE * account.flowing_s:
        share = 1 - account.short_s / account.flowing_s
        yield inconclusive("slower-than-stated", stream=note("the-stream-here"), share=share)


def _loss(ledger: Ledger, account: Account, spec: Spec, undated: int) -> Iterator[Finding]:
    counted, whose = packets(account), blame(account, ledger.counter, undated)
    share = counted.loss or 0
    if account.unnumbered:
        yield inconclusive("numbers-jumped", packets=account.unnumbered)
    if ledger.counter is Counter.RECORDER_WITHOUT_NUMBERS and account.received:
        yield inconclusive("recorder-sees-no-loss", packets=account.received)
    elif ledger.counter is Counter.RECORDER and share > spec.loss_warn:
        state, limit = (
            (State.FAIL, spec.loss_fail) if share > spec.loss_fail else (State.WARN, spec.loss_warn)
        )
        yield finding(
            state, "recorder-loss", lost=counted.lost, sent=counted.sent, share=share, limit=limit
        )
    elif ledger.counter is Counter.CAPTURE:
        for each in verdict.loss(Figures(counted, whose.location), whose, spec):
            if each.code == Cause.SOCKET.value:
                missed = min(account.missed + undated, account.lost)
                yield inconclusive("capture-missed", packets=missed, share=missed / counted.sent)
            else:
                yield each


def _flaws(ledger: Ledger, account: Account, spec: Spec) -> Iterator[Finding]:
    yield from verdict.disorder(Figures(packets(account), Attribution(0, 0, 0).location), spec)
    if account.extent > verdict.EXTENT_WARN:
        yield warn("reordering", extent=account.extent, window=verdict.EXTENT_WARN)
    if account.invalid:
        yield warn("invalid-frames", stream=note("the-stream-here"), frames=account.invalid)
    if account.restarts and ledger.latest:
        often = note("once") if account.restarts == 1 else note("times", times=account.restarts)
        if ledger.counter is Counter.CAPTURE:
            yield warn("restarted", address=ledger.latest.address, often=often)
        else:
            yield warn("counters-reset", often=often)


def too_short(account: Account, spec: Spec) -> list[Finding]:
    clean = account.received and account.lost <= spec.loss_warn * account.sent
    return verdict.too_short(account.received + account.lost, spec) if clean else []


def notes(ledger: Ledger) -> Iterator[Finding]:
    if ledger.latest and not ledger.latest.sees_order:
        yield note("recorder-sees-no-order")
    if ledger.clock_offset is not None:
        yield from passive_findings.clock_note(ledger.who.name, ledger.clock_offset)
