"""The parser of dates and times, wherever they are typed.

docs/reference/values.md lists the spellings.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from typing import Iterable

from udpmon.base.errors import InputError, escaped
from udpmon.base.jsonio import utc
from udpmon.base.units import LONGEST_QUANTITY, plain, tidied

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "

# Each form of date ends with what may separate it from the time of day.
_GAP = r"(?:(?P<gap>t|_|,|,? (?:at |- )?)(?=\d)|(?![\d:.]))"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,})"
_YEAR_LAST = r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)"
_DATES = (
    r"(?P<year>\d{4})[-/.]?(?P<month>\d\d)[-/.]?(?P<day>\d\d)" + _GAP,
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?P<gap>)(?=\d{4})",
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)" + _GAP,
    r"(?P<year>\d{4})(?P<vex>y)(?P<day_of_year>\d{1,3})d(?P<gap> ?)",
    r"(?P<year>\d{4})[-/.:](?P<day_of_year>\d{3})(?:(?P<gap>[-/.:t ])(?=\d\d:)|$)",
    _YEAR_LAST + _GAP,
    _DAY + r"[- /]?" + _MONTH_NAME + r"\.?[-, /]*(?P<year>\d{4}|\d\d)" + _GAP,
    _MONTH_NAME + r"\.?[- ]" + _DAY + r"[-, ]+(?P<year>\d{4})" + _GAP,
    r"(?P<year>\d{4})[- ]" + _MONTH_NAME + "[- ]" + _DAY + _GAP,
)
_CLOCKS = (
    r"(?:\d\d?:|\d\d)\d\d(?::?\d\d(?P<fraction>[.,]\d+)?)?",  # 13:00:00.25 and 1300
    r"\d\d?\.\d\d(?:\.\d\d)?",  # 13.00
    r"\d\d? ?h(?:\d\d|\d\d?m(?:\d\d?s)?)?",  # 13h00 and 13h00m00s
    r"\d\d?(?= ?(?:[ap]\.?m|z|ut|gmt))",  # 1 pm and 13 UT
)
_TIME_OF_DAY = (
    rf"(?:(?P<clock>{'|'.join(_CLOCKS)}) ?(?:(?P<half>[ap])\.?m\.?|h|hrs|uhr)?)?"
    r" ?(?P<zone>z|utc?|gmt|\((?:utc?|gmt)\))?"
    r" ?(?:(?P<sign>[+-])(?P<offset_hours>[01]?\d)(?::?(?P<offset_minutes>[0-5]\d))?)?"
)


def parse_time(
    written: str,
    *,
    assume_utc: bool = False,
    needs_clock: bool = False,
    day_first: bool | None = None,
) -> float:
    """Unix seconds. The time must state its zone, unless ``assume_utc`` is set.

    ``needs_clock`` refuses a date alone. ``day_first`` settles a date such as 03/04/2027.
    """
    example = "write it like " + ("2027-03-16 13:00, in UTC" if assume_utc else "2027-03-16T13:00Z")
    found = _match(written)
    if found is None:
        named_zone = re.search(r"\d ?(?![AP]M|UT|GMT)([A-Z]{2,5})$", written.strip())
        if named_zone and _match(written.strip()[: named_zone.start(1)]):
            raise InputError(
                f"{escaped(written)} has the zone name {named_zone[1]}, and such names are "
                "ambiguous; write UTC, or an offset such as +01:00"
            )
        raise InputError(f"{escaped(written)} is not a time in a known form; {example}")
    parts = found.groupdict()
    try:
        moment = _date(parts, day_first) + _since_midnight(parts)
        if assume_utc:
            _check_offset(parts)
    except ValueError as error:
        raise InputError(f"{escaped(written)} is not a time: {error}; {example}") from None
    except _Ambiguous as error:
        raise InputError(f"in {escaped(written)} {error}; {example}") from None
    unix = moment.timestamp()
    if not (assume_utc or parts["zone"] or parts["sign"] or parts.get("vex")):
        raise InputError(f"{escaped(written)} has no time zone: for UTC, write {iso_time(unix)}")
    if needs_clock and not parts["clock"]:
        raise InputError(
            f"{escaped(written)} could be the start or the end of that day; add the time, "
            "00:00 or 24:00"
        )
    return unix


def is_date(written: str) -> bool:
    """Whether the text has the form of a date, with or without a time of day."""
    return len(written) <= LONGEST_QUANTITY and _match(written) is not None


def has_clock(written: str) -> bool:
    """Whether the text has the form of a date with a time of day."""
    found = _match(written) if len(written) <= LONGEST_QUANTITY else None
    return found is not None and found["clock"] is not None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """The order of day and month that dates such as 16/03/2027 show, if they agree on one."""
    orders = set()
    for text in texts:
        found = re.match(_YEAR_LAST + r"(?!\d)", plain(text))
        if found and found["mark"] != "." and max(int(found["first"]), int(found["second"])) > 12:
            orders.add(int(found["first"]) > 12)
    return orders.pop() if len(orders) == 1 else None


def iso_time(unix: float) -> str:
    """A time in UTC as 2026-01-31T12:00:00Z, with a fraction only if there is one."""
    return utc(unix).replace(".000Z", "Z")


class _Ambiguous(Exception):
    """The text has two readings. The message says which."""


def _match(written: str) -> re.Match[str] | None:
    text = re.sub(_WEEKDAY, "", tidied(written).lower())
    for date in _DATES:
        found = re.fullmatch(date + _TIME_OF_DAY, text, re.ASCII)
        if found and (found["gap"] is not None or not found["clock"]):
            return found
    return None


def _date(parts: dict[str, str], day_first: bool | None) -> datetime:
    """Midnight UTC at the start of the day."""
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if not 1970 <= year < 9000:
        raise ValueError("the year is out of range")
    if "day_of_year" in parts:
        day = datetime(year, 1, 1, tzinfo=timezone.utc) + timedelta(int(parts["day_of_year"]) - 1)
        if day.year != year:
            raise ValueError("the year has no such day")
        return day
    if "first" in parts:
        return datetime(year, *_month_and_day(parts, day_first), tzinfo=timezone.utc)
    if parts["month"].isdigit():
        return datetime(year, int(parts["month"]), int(parts["day"]), tzinfo=timezone.utc)
    if parts["zone"] and not parts["clock"]:
        raise _Ambiguous("the last number could be the year or the time of day")
    for number, name in enumerate(_MONTHS, 1):
        if name.startswith(parts["month"]):
            return datetime(year, number, int(parts["day"]), tzinfo=timezone.utc)
    raise ValueError(f"{parts['month']!r} is not the English name of a month")


def _month_and_day(parts: dict[str, str], day_first: bool | None) -> tuple[int, int]:
    """Order the first two numbers of a date that ends in its year. With dots the day is first."""
    first, second, dotted = int(parts["first"]), int(parts["second"]), parts["mark"] == "."
    if dotted or first > 12 or first == second:
        day_first = True
    elif second > 12:
        day_first = False
    if day_first is None:
        raise _Ambiguous("either number could be the month")
    if day_first and len(parts["year"]) == 2 and not dotted:
        raise _Ambiguous("either end could be the year")
    return (second, first) if day_first else (first, second)


def _since_midnight(parts: dict[str, str]) -> timedelta:
    """The time of day in UTC. An offset can make it negative, or longer than a day."""
    numbers = [int(digits) for digits in re.findall(r"\d\d?", parts["clock"] or "")]
    hour, minute, second = (*numbers, 0, 0, 0)[:3]
    if parts["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("with AM or PM the hour is 1 to 12")
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    if minute > 59 or second > 60 or (hour, minute, second) > (24, 0, 0):
        raise ValueError("a day has no such time")
    fraction = float((parts["fraction"] or "0").replace(",", "."))
    return timedelta(hours=hour, minutes=minute, seconds=second + fraction) - _offset(parts)


def _offset(parts: dict[str, str]) -> timedelta:
    hours, minutes = (int(parts[name] or 0) for name in ("offset_hours", "offset_minutes"))
    return timedelta(hours=hours, minutes=minutes) * (-1 if parts["sign"] == "-" else 1)


def _check_offset(parts: dict[str, str]) -> None:
    """Where a zone is optional, refuse an offset that may be a time of day, as in 0800-1000."""
    if parts["sign"] != "-" or parts["zone"] or parts["gap"] in ("t", ""):
        return
    if ":" not in (parts["clock"] or "") or _offset(parts) < timedelta(hours=-12):
        raise _Ambiguous("the last part could be an offset from UTC or a time of day")
