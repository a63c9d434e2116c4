import pytest
from hypothesis import given
from hypothesis import strategies as st

from udpmon.base import formatting as f


@pytest.mark.parametrize(
    ("ratio", "text"),
    [
        (0, "0 %"),
        (0.3, "30 %"),
        (1, "100 %"),
        (0.9996, "99.96 %"),
        (2102 / 4_794_877_189, "0.0000438 %"),
        (1 - 1 / 160_000, "99.999 %"),
        (1.00002, "100.002 %"),
        (1 - 2**-53, "99.99999999999999 %"),
    ],
)
def test_percentages(ratio, text):
    assert f.format_percent(ratio) == text


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_only_nothing_is_0_and_only_all_is_100(ratio):
    assert f.format_percent(ratio) not in ("0 %", "100 %")


def test_a_bound_is_rounded_up():
    assert f.format_percent_bound(3 / 30_000) == "0.01 %"
    assert f.format_percent_bound(3 / 29_999) == "0.011 %"
    assert f.format_percent_bound(3 / 2) == "100 %"
    assert f.format_ratio_bound(3 / (8 * 8972 * 4_794_303_918)) == "8.8e-15"  # 8.718e-15


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (f.format_rate, 0, "0 bit/s"),
        (f.format_rate, 100, "100 bit/s"),
        (f.format_rate, 50e6, "50 Mbit/s"),
        (f.format_rate, 999_999_999, "1 Gbit/s"),
        (f.format_rate, 4_096_000_000, "4.096 Gbit/s"),
        (f.format_duration, 0, "0 s"),
        (f.format_duration, 62.5e-6, "62.5 us"),
        (f.format_duration, 999.7e-6, "1 ms"),
        (f.format_duration, 0.0015, "1.5 ms"),
        (f.format_duration, 0.9999, "1 s"),
        (f.format_duration, -2, "-2 s"),
        (f.format_duration, 190, "190 s"),
        (f.format_duration, 600, "10 min"),
        (f.format_duration, 7199, "2 h"),
        (f.format_duration, 5400, "90 min"),
        (f.format_duration, 9000, "2 h 30 min"),
        (lambda s: f.format_duration(s, exact=True), 3600.25, "3600.25 s"),
        (f.format_duration, 86_400, "24 h"),
        (f.format_duration, 302_400, "3.5 d"),
        (f.format_size, 1, "1 byte"),
        (f.format_size, 8972, "8,972 bytes"),
        (f.format_size, 64 * 2**20, "64 MiB"),
        (f.format_size, 3 * 2**29, "1.5 GiB"),
        (f.format_time, 1769860859.9, "2026-01-31 12:00:59 UTC"),
        (f.format_number, 99.99, "100"),
        (f.format_number, -0.0, "0"),
        (f.format_count, 2**32 + 1, "4,294,967,297"),
    ],
)
def test_units(show, value, text):
    assert show(value) == text
