"""The Unix times are from GNU date."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.times import parse_time

NOON = 1769860800  # 2026-01-31T12:00Z
DECEMBER_26_AT_13 = 1798290000  # day 360 of 2026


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
        ("2026y031d12h00m00s", NOON),
        ("31 Jan 2026 1200 UT", NOON),
    ],
)
def test_times_that_state_their_zone(text, unix):
    assert parse_time(text) == unix


@pytest.mark.parametrize(
    "date", ["26.12.2026", "26. 12. 26", "26 Dec 2026", "Dec 26, 2026", "2026-12-26", "26/12/2026"]
)
def test_any_date_goes_with_any_time_of_day(date):
    clocks = ["13:00", "13.00", "13.00.00", "1300", "1300 UT", "1300Z", "130000", "13h00", "13h"]
    clocks += ["13 UT", "1 pm", "1.00 PM", "13.00 Uhr", "13:00 (UTC)", "14.00 UTC+1", "at 1300 hrs"]
    for clock in clocks:
        assert parse_time(f"{date} {clock}", assume_utc=True) == DECEMBER_26_AT_13, clock


@pytest.mark.parametrize(
    "text", ["2026y360d13h", "2026-360 13:00", "2026.360.13:00:00", "2026:360:13:00:00"]
)
def test_the_day_of_the_year(text):
    assert parse_time(text, assume_utc=True) == DECEMBER_26_AT_13


@pytest.mark.parametrize("text", ["2026-01-31 12:00", "31 Jan 2026 12.00"])
def test_a_time_with_no_zone_is_refused_with_the_fix(text):
    with pytest.raises(InputError, match="write 2026-01-31T12:00:00Z"):
        parse_time(text)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("2026-02-30T00:00Z", "range"),
        ("2026-01-31T25:00Z", "no such time"),
        ("0001-01-01T00:00+10", "year"),
        ("noon", "known form"),
        ("26.12.2026 13.5", "known form"),
        ("26.12.2026 130", "known form"),
        ("26.12. 13.00", "known form"),
        ("26 Dec 2030 UT", "the year or the time of day"),
        ("26 Dez 2026 13:00", "name of a month"),
        ("26 Dec 2026 1300 CET", "zone name CET"),
        ("26 Dec 2026 0800-1000", "offset from UTC or a time of day"),
        ("2026-12-26 13:00-15:00", "offset from UTC or a time of day"),
        ("2026-12-26-11:00", "offset from UTC or a time of day"),
    ],
)
def test_an_impossible_or_ambiguous_time_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(text, assume_utc=True)


@pytest.mark.parametrize(
    "text, unix", [("30", NOON + 30), ("1h30m", NOON + 5400), ("2026y031d13h00m00s", NOON + 3600)]
)
def test_an_end_is_a_time_or_a_duration(text, unix):
    assert windows.parse_end(text, NOON) == unix


@pytest.mark.parametrize("text", ["20:00", "20:00:00", "2000", "2027", "1769860800"])
def test_an_end_that_could_be_either_is_refused(text):
    with pytest.raises(InputError, match="a duration or part of a time"):
        windows.parse_end(text, NOON)


WINDOWS = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 6))).map(
    lambda pairs: [(start, start + length) for start, length in pairs]
)


@given(WINDOWS, WINDOWS)
def test_union_and_intersection_agree_with_sets(these, those):
    def seconds(some):
        return [second for start, end in some for second in range(start, end)]

    assert seconds(windows.union(these)) == sorted(set(seconds(these)))
    shared = set(seconds(these)) & set(seconds(those))
    assert seconds(windows.intersection(these, those)) == sorted(shared)
