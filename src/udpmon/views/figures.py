"""Numbers with their units. Rounding never hides a loss or tightens a bound."""

from __future__ import annotations

from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context, Decimal


def _significant(value: float, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    # Twelve digits first, so that 3e-4 is not rounded up for the noise in its last bit.
    return Context(digits, rounding).create_decimal(f"{value:.12g}").normalize()


def number(value: float, digits: int = 3) -> str:
    """At least that many significant digits, and every digit before the point."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{_significant(value, digits) + 0:f}"


def count(value: int) -> str:
    return f"{value:,}"


def rate(bits_per_s: float) -> str:
    """Always Mbit/s, the unit of observing modes, so that a column compares at a glance."""
    if 0 < bits_per_s < 1e5:
        return f"{number(bits_per_s / 1e6)} Mbit/s"
    return f"{bits_per_s / 1e6:,.2f} Mbit/s"


def percent(ratio: float) -> str:
    """Only exactly 0 and 1 read as 0 % and 100 %."""
    digits = 3
    while ratio != 1 and digits < 12 and _significant(ratio * 100, digits) == 100:
        digits += 1
    return f"{_significant(ratio * 100, digits):f} %"


def percent_bound(ratio: float) -> str:
    return f"{_significant(min(ratio, 1) * 100, 2, ROUND_CEILING):f} %"


def ratio_bound(ratio: float) -> str:
    return f"{_significant(min(ratio, 1), 2, ROUND_CEILING):.1e}"


def microseconds(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{number(value / 1e6)} s"
    if abs(value) >= 1e3:
        return f"{number(value / 1e3)} ms"
    return f"{number(value)} us"


def milliseconds(value: float) -> str:
    return microseconds(value * 1000)


def seconds(value: float) -> str:
    if value < 600:
        return f"{number(value)} s"
    minutes = round(value / 60)
    return f"{minutes} min" if minutes < 120 else f"{minutes // 60} h {minutes % 60:02d} min"


def moment(utc: str) -> str:
    """2026-01-31T12:00:00.250Z as 2026-01-31 12:00:00 UTC."""
    return utc[:19].replace("T", " ") + " UTC"
