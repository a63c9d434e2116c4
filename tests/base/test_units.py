import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from udpmon.base import units
from udpmon.base.errors import InputError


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
        ("2,5 Gb/s", 2_500_000_000),
        ("1 100 Mbps", 1_100_000_000),
        ("0,125G", 125_000_000),
    ],
)
def test_rates(text, bps):
    assert units.parse_rate(text) == bps


@pytest.mark.parametrize(
    "text", ["1MB", "1MB/s", "1MBps", "1,100M", "-1", "1.5", "", "inf", "\u0661"]
)
def test_a_doubtful_rate_is_refused(text):
    with pytest.raises(InputError, match=r"not a rate|mark thousands"):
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
        *((text, 5400) for text in ("1.5h", "1h30m", "1H 30M", "90 minutes", "01:30:00", "5400")),
    ],
)
def test_durations(text, seconds):
    assert units.parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "1:30", "1h30", "P", "PT", "P1DT", "P1M", "P1Y", "-5s", "5M"])
def test_a_doubtful_duration_is_refused(text):
    with pytest.raises(InputError, match="not a duration"):
        units.parse_duration(text)


@given(st.integers(0, 10**15))
def test_a_duration_survives_iso_8601(nanoseconds):
    seconds = Fraction(nanoseconds, 10**9)
    assert units.parse_duration(units.iso_duration(seconds)) == seconds


@pytest.mark.parametrize("text", ["0.001", "0,001", "1e-3", "1,00E-03", "0.1%", "0,1 %", "+.001"])
def test_ratios(text):
    assert units.parse_ratio(text) == 0.001


@pytest.mark.parametrize(
    "text, cause",
    [
        *((text, "not a ratio") for text in ("1.1", "101%", "-0.1", "nan", "", "%", "1%%")),
        *((text, "too small") for text in ("1e-320", "1e-999", "1e-17%")),
    ],
)
def test_a_bad_ratio_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        units.parse_ratio(text)


PARSERS = [
    getattr(units, f"parse_{kind}") for kind in ["number", "rate", "size", "ratio", "duration"]
]


@pytest.mark.parametrize("parse", PARSERS)
def test_a_comma_that_could_mark_thousands_is_refused(parse):
    with pytest.raises(InputError):
        parse("1,500")


@given(st.sampled_from(PARSERS), st.text("0123456789.,e-+ :%kMGiPThms", max_size=12))
def test_any_text_gives_a_value_or_a_message(parse, text):
    try:
        assert math.isfinite(parse(text))
    except InputError as error:
        assert repr(text) in str(error)
