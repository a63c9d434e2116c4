"""Numbers with their units, for people to read. There is one function for each kind of quantity.

Rounding never hides a loss or tightens a bound. Output that programs read (JSON, CSV and Nagios
performance data) does not pass through here.
"""

from __future__ import annotations

from datetime import datetime, timezone
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction


def _significant(value: float, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    # Twelve digits first, so that 3e-4 is not rounded up for the noise in its last bit.
    return Context(digits, rounding).create_decimal(f"{value:.12g}").normalize()


def format_number(value: float, digits: int = 3) -> str:
    """A number with at least that many significant digits, and every digit before the point."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{_significant(value, digits) + 0:f}"


def format_count(count: int, noun: str = "") -> str:
    """A whole number, such as 12,500. A noun is added in the singular or plural: 1 packet."""
    return f"{count:,} {noun}{'s' * (count != 1)}" if noun else f"{count:,}"


def format_rate(bps: Fraction | float) -> str:
    """A rate such as 4.096 Gbit/s, to three decimals at most."""
    # Just under a unit rounds up to it, so that nothing reads '1000 Mbit/s'.
    power = sum(abs(bps) >= 0.9999995 * 1000**step for step in range(1, 5))
    number = f"{float(bps) / 1000**power:.3f}".rstrip("0").rstrip(".")
    return f"{number} {('', 'k', 'M', 'G', 'T')[power]}bit/s"


def format_percent(ratio: Fraction | float) -> str:
    """A ratio as a percentage with three significant digits.

    Only 0 reads "0 %", and only 1 reads "100 %": a ratio close to 1 gets the digits it needs.
    """
    exact = Decimal(repr(float(ratio))).scaleb(2)
    digits = 3
    while exact != 100 and Context(digits).plus(exact) == 100:
        digits += 1
    return f"{Context(digits).plus(exact).normalize():f} %"


def format_percent_bound(ratio: float) -> str:
    """An upper bound on a ratio as a percentage, rounded up to two significant digits."""
    return f"{_significant(min(ratio, 1) * 100, 2, ROUND_CEILING):f} %"


def format_ratio_bound(ratio: float) -> str:
    """An upper bound on a very small ratio, rounded up: 8.8e-15."""
    return f"{_significant(min(ratio, 1), 2, ROUND_CEILING):.1e}"


def format_duration(seconds: Fraction | float, exact: bool = False) -> str:
    """A length of time in the unit that suits it: 62.5 us, 1.5 ms, 190 s, 2 h 30 min, 3.5 d.

    `exact` gives unrounded seconds, for a setting or a limit that must not be misquoted.
    """
    value = float(seconds)
    if exact:
        return f"{format_number(value, 12)} s"
    if value < 0:
        return "-" + format_duration(-value)
    if 0 < value < 999.5e-6:
        return f"{format_number(value * 1e6)} us"
    if 0 < value < 999.5e-3:
        return f"{format_number(value * 1e3)} ms"
    if value < 600:
        return f"{format_number(value)} s"
    hours, minutes = divmod(round(value / 60), 60)
    if hours >= 48:
        return f"{format_number(value / 86400)} d"
    if hours < 2:
        return f"{60 * hours + minutes} min"
    return f"{hours} h {minutes} min" if minutes else f"{hours} h"


def format_size(size: float) -> str:
    """A number of bytes. Packet sizes are exact (8,972 bytes); buffers and files are in MiB."""
    if size < 2**20:
        return format_count(round(size), "byte")
    power = sum(size >= 1024**step for step in range(3, 5))
    return f"{format_number(size / 1024 ** (power + 2))} {('MiB', 'GiB', 'TiB')[power]}"


def format_volume(size: float) -> str:
    """An amount of recorded data, in the decimal units that disk packs are counted in: 2.76 TB."""
    power = sum(size >= 1000**step for step in range(3, 6))
    return f"{format_number(size / 1000 ** (power + 2))} {('MB', 'GB', 'TB', 'PB')[power]}"


def format_time(unix: float, seconds: bool = True) -> str:
    """A moment such as 2026-01-31 12:00:00 UTC, with or without its seconds."""
    moment = datetime.fromtimestamp(unix // 1, timezone.utc)
    return moment.strftime("%Y-%m-%d %H:%M:%S UTC" if seconds else "%Y-%m-%d %H:%M UTC")


def format_between(first: float, last: float) -> str:
    """Two moments, such as 13:10 and 14:10 UTC on 2026-01-31. Seconds appear if they are needed."""
    seconds = last - first < 120
    (day, clock, _), (last_day, last_clock, _) = (
        format_time(moment, seconds).split() for moment in (first, last)
    )
    if day == last_day:
        return f"{clock} and {last_clock} UTC on {day}"
    return f"{day} {clock} and {last_day} {last_clock} UTC"
