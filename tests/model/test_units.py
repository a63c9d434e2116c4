from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from udpmon.base import units
from udpmon.base.errors import InputError

NOON = 1769860800  # date -u -d 2026-01-31T12:00Z +%s


@pytest.mark.parametrize(
    "text, bps",
    [
        ("1M", 1_000_000),
        ("1Mi", 1_048_576),
        ("1.5G", 1_500_000_000),
        ("4.096g", 4_096_000_000),
        ("10 Gbit/s", 10**10),
        ("100Mbps", 10**8),
        ("1e9", 10**9),
        (" 800 ", 800),
    ],
)
def test_rates(text, bps):
    assert units.parse_rate(text) == bps


@pytest.mark.parametrize(
    "text", ["1MB", "1MB/s", "1MBps", "1,5G", "-1", "1.5", "", "inf", "\u0661"]
)
def test_a_doubtful_rate_is_refused(text):
    with pytest.raises(InputError, match="not a rate"):
        units.parse_rate(text)


def test_sizes_are_in_bytes():
    assert [units.parse_size(text) for text in ("8972", "64Ki", "4MiB")] == [8972, 65536, 4 << 20]
    with pytest.raises(InputError, match="not a size"):
        units.parse_size("4Mbit")


@pytest.mark.parametrize(
    "text, seconds",
    [
        ("PT30S", 30),
        ("P1DT2H3M4.5S", Fraction("93784.5")),
        ("P1W", 604800),
        ("100ms", Fraction(1, 10)),
        ("5m", 300),
        ("1.5h", 5400),
    ],
)
def test_durations(text, seconds):
    assert units.parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["30", "P", "PT", "P1DT", "P1M", "P1Y", "-5s", "5M", "PT1S1M"])
def test_a_doubtful_duration_is_refused(text):
    with pytest.raises(InputError, match="not a duration"):
        units.parse_duration(text)


@given(st.integers(0, 10**15))
def test_a_duration_survives_iso_8601(nanoseconds):
    seconds = Fraction(nanoseconds, 10**9)
    assert units.parse_duration(units.iso_duration(seconds)) == seconds


@pytest.mark.parametrize(
    "text, unix",
    [
        ("2026-01-31T12:00Z", NOON),
        ("2026-01-31T12:00:00.250Z", NOON + 0.25),
        ("2026-01-31T17:30:00+05:30", NOON),
        ("2026-01-31T08:30-0330", NOON),
        ("2026-01-31 12:00 UTC", NOON),
        ("20260131T120000Z", NOON),
        ("2026-01-31T24:00Z", NOON + 12 * 3600),
    ],
)
def test_times(text, unix):
    assert units.parse_time(text) == unix


def test_a_time_with_no_zone_is_refused_with_the_fix():
    with pytest.raises(InputError, match="write 2026-01-31T12:00:00Z"):
        units.parse_time("2026-01-31 12:00")


@pytest.mark.parametrize(
    "text", ["2026-02-30T00:00Z", "2026-01-31T25:00Z", "31/01/2026", "0001-01-01T00:00+10", "noon"]
)
def test_an_impossible_time_is_refused(text):
    with pytest.raises(InputError):
        units.parse_time(text)
