"""Rates, sizes, durations and times, as people write them."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from fractions import Fraction

from udpmon.base.errors import InputError

_NUMBER = r"\d{1,20}(?:\.\d{1,20})?|\.\d{1,20}"
_SCALED = rf"({_NUMBER})(?:[eE]\+?(\d{{1,2}}))? ?(?:([kKmMgGtT])(i?))?"
_RATE = _SCALED + r"(?:bps|bit/s|b/s|bit)?"
_SIZE = _SCALED + r"B?"

_ISO_DURATION = (
    rf"P(?=.)(?:({_NUMBER})W)?(?:({_NUMBER})D)?"
    rf"(?:T(?=.)(?:({_NUMBER})H)?(?:({_NUMBER})M)?(?:({_NUMBER})S)?)?"
)
_ISO_SECONDS = (604800, 86400, 3600, 60, 1)
_UNIT_SECONDS = {
    "us": Fraction(1, 10**6),
    "ms": Fraction(1, 1000),
    "s": Fraction(1),
    "m": Fraction(60),
    "min": Fraction(60),
    "h": Fraction(3600),
    "d": Fraction(86400),
}
_TIME = (
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d):?([0-5]\d)(?::?((?:[0-5]\d|60)(?:\.\d{1,9})?))?)?"
    r" ?(Z|UTC|([+-])([01]\d)(?::?([0-5]\d))?)?"
)


def parse_rate(text: str) -> int:
    """Bit/s. K, M, G and T are powers of 1000; Ki, Mi, Gi and Ti of 1024."""
    return _scaled(_RATE, text, "a rate: write whole bit/s (not bytes), such as 50M or 1.5G")


def parse_size(text: str) -> int:
    """Bytes, with the same suffixes as a rate."""
    return _scaled(_SIZE, text, "a size: write whole bytes, such as 8972 or 64Mi")


def _scaled(pattern: str, text: str, expected: str) -> int:
    match = re.fullmatch(pattern, text.strip(), re.ASCII)
    if match:
        number, exponent, prefix, binary = match.groups()
        value: Fraction = Fraction(number) * 10 ** int(exponent or 0)
        if prefix:
            value *= (1024 if binary else 1000) ** ("kmgt".index(prefix.lower()) + 1)
        if value.denominator == 1 or binary:
            return round(value)
    raise InputError(f"{text!a} is not {expected}")


def parse_duration(text: str) -> Fraction:
    """Seconds, from ISO 8601 (PT30S) or a number and a unit (30s, 100ms, 5m, 2h)."""
    iso = re.fullmatch(_ISO_DURATION, text.strip().upper(), re.ASCII)
    if iso:
        parts = (Fraction(part or 0) * unit for part, unit in zip(iso.groups(), _ISO_SECONDS))
        return sum(parts, Fraction(0))
    plain = re.fullmatch(rf"({_NUMBER}) ?([a-z]+)", text.strip(), re.ASCII)
    if plain and plain[2] in _UNIT_SECONDS:
        return Fraction(plain[1]) * _UNIT_SECONDS[plain[2]]
    raise InputError(
        f"{text!a} is not a duration: write a number and a unit (100ms, 30s, 5m, 2h, 1d)"
        " or ISO 8601 without months or years (PT30S)"
    )


def iso_duration(seconds: Fraction | float) -> str:
    """ISO 8601, in seconds alone: PT90S."""
    return f"PT{decimal(seconds)}S"


def decimal(value: Fraction | float) -> str:
    """A number that is not negative, to nine places, with no exponent or trailing zeros."""
    whole, billionths = divmod(round(Fraction(value) * 10**9), 10**9)
    return f"{whole}.{billionths:09d}".rstrip("0").rstrip(".")


def parse_time(text: str) -> float:
    """Unix seconds, from an ISO 8601 time that states its zone."""
    match = re.fullmatch(_TIME, text.strip().upper(), re.ASCII)
    if not match:
        raise InputError(f"{text!a} is not a time: write it like 2026-01-31T12:00Z")
    year, month, day, hour, minute, second, zone, sign, zone_hours, zone_minutes = match.groups()
    if not zone:
        fixed = f"{year}-{month}-{day}T{hour or '00'}:{minute or '00'}:{second or '00'}Z"
        raise InputError(f"{text!a} has no time zone: for UTC, write {fixed}")
    clock = timedelta(hours=int(hour or 0), minutes=int(minute or 0), seconds=float(second or 0))
    offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    try:
        midnight = datetime(int(year), int(month), int(day), tzinfo=timezone.utc)
    except ValueError as error:
        raise InputError(f"{text!a} is not a date: {error}") from None
    if clock > timedelta(days=1) or not 1970 <= midnight.year < 9000:
        raise InputError(f"{text!a} is not a time: the hour or the year is out of range")
    return midnight.timestamp() + (clock + (offset if sign == "-" else -offset)).total_seconds()
