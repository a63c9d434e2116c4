"""Dates and lengths of time as people and spreadsheets write them."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from typing import Iterable

from udpmon.base.errors import InputError
from udpmon.network.reading.listing import plain

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_EXAMPLE = "write it like 2027-03-16 13:00, in UTC"
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_VEX = re.compile(r"(\d{4})y(\d{1,3})d(\d\d?)h(\d\d?)m(?:(\d\d?)s)?")
_BASIC = re.compile(r"^(\d{4})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)(\d\d)?(?!\d)")
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?:z|utc?|gmt)? ?(?:(?P<sign>[+-])(?P<zh>[01]?\d)(?::?(?P<zm>[0-5]\d))?)?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)|(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED = (
    re.compile(_DAY + r"[- /]?(?P<month>[a-z]{3,})\.?[-, /]*(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<month>[a-z]{3,})\.?[- ]" + _DAY + r"[-, ]+(?P<year>\d{4})"),
    re.compile(r"(?P<year>\d{4})[- ](?P<month>[a-z]{3,})[- ]" + _DAY),
)
_UNITS_S = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}


class Calendar:
    """Reads the dates of one file. 03/04/2027 is read only if others there show the order."""

    def __init__(self, texts: Iterable[str]) -> None:
        orders = set()
        for text in texts:
            found = _YEAR_LAST.match(plain(text))
            if found and found.group(2) != "." and max(int(found[1]), int(found[3])) > 12:
                orders.add(int(found[1]) > 12)
        self._day_first = orders.pop() if len(orders) == 1 else None

    def start(self, text: str) -> float:
        return self._instant(text, needs_clock=False)

    def end(self, text: str) -> float:
        return self._instant(text, needs_clock=True)

    def _instant(self, written: str, needs_clock: bool) -> float:
        text = _BASIC.sub(
            lambda m: "{}-{}-{} {}:{}:{}".format(*m.groups("00")), plain(written).lower()
        )
        text = _WEEKDAY.sub("", text)
        try:
            vex = _VEX.fullmatch(text)
            if vex:
                moment = datetime.strptime(
                    "{} {} {} {} {}".format(*vex.groups("0")), "%Y %j %H %M %S"
                )
                if moment.year != int(vex[1]):
                    raise ValueError("the year has no such day")
                return _in_range(moment)
            clock = _CLOCK.search(text)
            day = datetime(*self._date(text[: clock.start()] if clock else text, written))
            if clock is None and needs_clock:
                raise InputError(
                    f"{written!r} could be the start or the end of that day; add the time, "
                    "00:00 or 24:00"
                )
            return _in_range(day + _since_midnight(clock) if clock else day)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{written!r} is not a date ({error}); {_EXAMPLE}") from None

    def _date(self, text: str, written: str) -> tuple[int, int, int]:
        found = _YEAR_FIRST.fullmatch(text)
        if found:
            year, month, day = (int(part) for part in found.groups() if part)
            return year, month, day
        found = _YEAR_LAST.fullmatch(text)
        if found:
            return self._year_last(found, written)
        for pattern in _NAMED:
            found = pattern.fullmatch(text)
            for number, name in enumerate(_MONTHS, 1):
                if found and name.startswith(found["month"]):
                    return _year(found["year"]), number, int(found["day"])
        raise InputError(f"{written!r} is not a date and time in a known form; {_EXAMPLE}")

    def _year_last(self, found: re.Match[str], written: str) -> tuple[int, int, int]:
        first, second = int(found[1]), int(found[3])
        if found[2] == "." or first > 12 or first == second:
            day_first: bool | None = True
        else:
            day_first = False if second > 12 else self._day_first
        if day_first is None:
            raise InputError(f"in {written!r} either number could be the month; {_EXAMPLE}")
        if day_first and len(found[4]) == 2 and found[2] != ".":
            raise InputError(f"in {written!r} either end could be the year; {_EXAMPLE}")
        return (_year(found[4]), second, first) if day_first else (_year(found[4]), first, second)


def seconds(written: str) -> int:
    """A length of time in whole seconds, from PT1H, 90 min, 1h30m or 01:30:00."""
    text = plain(written).lower().replace(",", ".")
    text = {"hourly": "1h", "daily": "1d"}.get(text, text)
    clock = re.fullmatch(r"(\d{1,4}):([0-5]\d):([0-5]\d)", text)
    iso = re.fullmatch(r"p(\d+d)?(?:t(.+))?", text)
    if clock:
        text = "{}h{}m{}s".format(*clock.groups())
    elif iso:
        text = "".join(iso.groups(""))
    part = r"(\d{1,9}(?:\.\d{1,2})?) ?([a-z]+|$) ?"
    parts = re.findall(part, text) if re.fullmatch(f"(?:{part})+", text) else []
    bare_tail = len(parts) > 1 and not parts[-1][1]
    if parts and not bare_tail and all(unit in _UNITS_S for _, unit in parts):
        total = round(sum(float(number) * _UNITS_S[unit] for number, unit in parts), 6)
        if total >= 1 and total.is_integer():
            return int(total)
    raise InputError(
        f"{written!r} is not a whole number of seconds; write it like 30s, 20min or 1h"
    )


def _year(text: str) -> int:
    return int(text) + (2000 if len(text) == 2 else 0)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = (int(clock[name] or 0) for name in "hms")
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("with AM or PM the hour is 1 to 12")
        hour = hour % 12 + (12 if clock["half"].startswith("p") else 0)
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise ValueError("a day has no such time")
    offset = timedelta(hours=int(clock["zh"] or 0), minutes=int(clock["zm"] or 0))
    local = timedelta(hours=hour, minutes=minute, seconds=second)
    return local + offset if clock["sign"] == "-" else local - offset


def _in_range(moment: datetime) -> float:
    if not 2000 <= moment.year <= 2200:
        raise ValueError("the year is not from 2000 to 2200")
    return moment.replace(tzinfo=timezone.utc).timestamp()
