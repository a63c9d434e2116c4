"""The parsers of numbers, rates, sizes, ratios and durations, wherever they are typed.

A parser reads every spelling that has one meaning. The range that a value must lie in is the
caller's to check. docs/reference/values.md lists the spellings.
"""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

from udpmon.base.errors import InputError, escaped

# No number, duration or time is longer than this. The limit keeps the patterns below quick.
LONGEST_QUANTITY = 200
# The smallest ratio other than 0. No run can send enough packets to tell a smaller one from 0.
SMALLEST_RATIO = 1e-18

_DECIMAL = r"[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+"
_GROUPED = r"[0-9]{1,3}([ ,.'\u2019])[0-9]{3}(?:\1[0-9]{3})*"
_SCALED = r"(?P<number>.*[0-9]) ?(?:(?P<prefix>[kKmMgGtT])(?P<binary>i?))?"
_RATE = _SCALED + r"(?:(?i:bits?(?:/s(?:ec)?|ps)?)|b/s|bps|b)?"
_SIZE = _SCALED + r"(?:B|(?i:bytes?))?"

_UNIT_SECONDS = {
    **dict.fromkeys(("us", "\u03bcs"), Fraction(1, 10**6)),
    "ms": Fraction(1, 1000),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), Fraction(1)),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), Fraction(60)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), Fraction(3600)),
    **dict.fromkeys(("d", "day", "days"), Fraction(86400)),
    **dict.fromkeys(("w", "week", "weeks"), Fraction(604800)),
}
_DURATION_PART = r"([0-9]{1,20}(?:[.,][0-9]{1,20})?|\.[0-9]{1,20}) ?([a-z\u03bc]+|$) ?"


def plain(text: str) -> str:
    """The text with a word processor's dashes, spaces and wide digits turned back into ASCII."""
    if text.isascii():
        return text
    return re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))


def tidied(written: str) -> str:
    """A typed quantity in plain characters, with single spaces. A huge one is refused."""
    text = written.strip()
    if len(text) > LONGEST_QUANTITY:
        raise InputError(f"{escaped(written)} is too long; the most is {LONGEST_QUANTITY}")
    return " ".join(plain(text).split())


def _decimal_value(text: str) -> Fraction | None:
    """The value of 2.5, 2,5 or 25e-1, or None. A comma is always a decimal comma here."""
    text = re.sub("(?<=[0-9])_(?=[0-9])", "", text)
    if not re.fullmatch(rf"[+-]?(?:{_DECIMAL})(?:[eE][+-]?[0-9]{{1,3}})?", text):
        return None
    return Fraction(text.replace(",", "."))


def without_grouping(text: str) -> str:
    """The digits of a number that is written in thousands, as 9,000. Other text is unchanged."""
    return re.sub("[^0-9]", "", text) if re.fullmatch(_GROUPED, text) else text


def _number(text: str, written: str) -> Fraction | None:
    """The value of a number that may have thousands marks. A single point is a decimal point."""
    if re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", text):
        raise InputError(
            f"in {escaped(written)} the comma could be a decimal comma or mark thousands; "
            f"write {text.replace(',', '.')} or {text.replace(',', '')}"
        )
    value = _decimal_value(text)
    return _decimal_value(without_grouping(text)) if value is None else value


def parse_number(written: str) -> float:
    """A number with no unit."""
    value = _number(tidied(written), written)
    if value is None or abs(value) > 10**308:
        raise InputError(f"{escaped(written)} is not a plain number")
    return float(value)


def parse_rate(text: str) -> int:
    """Bit/s. K, M, G and T are powers of 1000; Ki, Mi, Gi and Ti of 1024."""
    return _scaled(_RATE, text, "a rate: write whole bit/s (not bytes), such as 50M or 1.5G")


def parse_size(text: str) -> int:
    """Bytes, with the same prefixes as a rate."""
    return _scaled(_SIZE, text, "a size: write whole bytes, such as 8972 or 64Mi")


def _scaled(pattern: str, written: str, expected: str) -> int:
    match = re.fullmatch(pattern, tidied(written))
    value = _number(match["number"], written) if match else None
    if match and value is not None and 0 <= value < 10**120:
        if match["prefix"]:
            power = "kmgt".index(match["prefix"].lower()) + 1
            value *= (1024 if match["binary"] else 1000) ** power
        # A small value with a fraction, such as 1.5, has probably lost its prefix.
        if value.denominator == 1 or match["binary"] or value >= 10**6:
            return round(value)
    raise InputError(f"{escaped(written)} is not {expected}")


def parse_ratio(written: str) -> float:
    """A ratio from 0 to 1, from a number (0.001) or a percentage (0.1 %)."""
    number, percent, rest = tidied(written).partition("%")
    value = None if rest else _decimal_value(number.strip())
    if value is None or not 0 <= value <= (100 if percent else 1):
        raise InputError(f"{escaped(written)} is not a ratio from 0 to 1, such as 0.001 or 0.1%")
    value /= 100 if percent else 1
    if value and float(value) < SMALLEST_RATIO:
        raise InputError(f"{escaped(written)} is too small; give 0, or {SMALLEST_RATIO:g} or more")
    return float(value)


def parse_duration(written: str) -> Fraction:
    """Seconds, from 30, 100ms, 1h30m, 90 minutes, 01:30:00 or ISO 8601 (PT1H30M)."""
    text = tidied(written)
    if re.fullmatch("[0-9.,]+ ?M", text):
        raise InputError(f"{escaped(written)} is not a duration: M could be months; write min")
    text = _in_units(text.lower())
    parts = re.findall(_DURATION_PART, text) if re.fullmatch(f"(?:{_DURATION_PART})+", text) else []
    # A number alone counts seconds, but the last number of 1h30 has no clear unit.
    units = [unit or ("s" if len(parts) == 1 else "") for _, unit in parts]
    if not parts or not all(unit in _UNIT_SECONDS for unit in units):
        raise InputError(
            f"{escaped(written)} is not a duration: write it like 100ms, 30s, 1h30m or 2d,"
            " or in ISO 8601 without months or years (PT30S)"
        )
    numbers = (_number(number, written) or 0 for number, _ in parts)
    return sum((number * _UNIT_SECONDS[unit] for number, unit in zip(numbers, units)), Fraction(0))


def _in_units(text: str) -> str:
    """Rewrite the other forms of a duration as numbers with units, as in 1h30m."""
    clock = re.fullmatch("([0-9]{1,4}):([0-5][0-9]):([0-5][0-9])", text)
    if clock:
        return "{}h{}m{}s".format(*clock.groups())
    iso = re.fullmatch("p([0-9.,]+w)?([0-9.,]+d)?(?:t(.+))?", text)
    if iso:
        return "".join(iso.groups(""))
    return {"hourly": "1h", "daily": "1d", "weekly": "1w"}.get(text, text)


def iso_duration(seconds: Fraction | float) -> str:
    """ISO 8601, in seconds alone: PT90S."""
    return f"PT{decimal(seconds)}S"


def decimal(value: Fraction | float) -> str:
    """A number that is not negative, to nine places, with no exponent or trailing zeros."""
    whole, billionths = divmod(round(Fraction(value) * 10**9), 10**9)
    return f"{whole}.{billionths:09d}".rstrip("0").rstrip(".")
