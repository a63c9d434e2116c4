import pytest

from udpmon.views import figures


@pytest.mark.parametrize(
    ("ratio", "text"),
    [
        (0, "0 %"),
        (0.3, "30 %"),
        (1, "100 %"),
        (2102 / 4_794_877_189, "0.0000438 %"),
        (1 - 1 / 160_000, "99.999 %"),
        (1.00002, "100.002 %"),
    ],
)
def test_only_nothing_is_0_and_only_all_is_100(ratio, text):
    assert figures.percent(ratio) == text


def test_a_bound_is_rounded_up():
    assert figures.percent_bound(3 / 30_000) == "0.01 %"
    assert figures.percent_bound(3 / 29_999) == "0.011 %"
    assert figures.percent_bound(3 / 2) == "100 %"
    assert figures.ratio_bound(3 / (8 * 8972 * 4_794_303_918)) == "8.8e-15"  # 8.718e-15


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (figures.rate, 1_037_568_000, "1,037.57 Mbit/s"),
        (figures.rate, 1200, "0.0012 Mbit/s"),
        (figures.rate, 0, "0.00 Mbit/s"),
        (figures.microseconds, 62.5, "62.5 us"),
        (figures.microseconds, 1500, "1.5 ms"),
        (figures.milliseconds, -2000, "-2 s"),
        (figures.seconds, 86_400, "24 h 00 min"),
        (figures.number, 99.99, "100"),
        (figures.number, -0.0, "0"),
        (figures.count, 2**32 + 1, "4,294,967,297"),
    ],
)
def test_units(show, value, text):
    assert show(value) == text
