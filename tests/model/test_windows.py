import pytest

from udpmon.base.errors import InputError
from udpmon.base.windows import parse_windows
from udpmon.model.load import load
from udpmon.model.windows import idle_reason

HOUR = 3600


def window(first, last):
    return f"1970-01-01T{first:02}:00Z/1970-01-01T{last:02}:00Z"


def test_every_form_of_interval():
    text = f"{window(1, 2)}, 1970-01-01T01:00Z/PT1H,1h/1970-01-01T03:00+01:00,"
    assert parse_windows(text) == parse_windows(text.split(",")) == ((HOUR, 2 * HOUR),) * 3


@pytest.mark.parametrize(
    "text", [window(2, 1), window(1, 1), "1970-01-01T01:00Z", "1h/2h", "/", "2026-01-01/2026-01-02"]
)
def test_a_bad_interval_is_refused(text):
    with pytest.raises(InputError):
        parse_windows(text)


@pytest.mark.parametrize(
    "start, end, reason",
    [
        (1, 2, None),
        (1.5, 3.5, None),
        (0.5, 1.5, "next window is from 1970-01-01T01:00:00Z to 1970-01-01T04:00:00Z"),
        (3.5, 6.5, "reservation c1 ends at 1970-01-01T04:00:00Z"),
        (4.5, 5, "next window is from 1970-01-01T06:00:00Z"),
        (8, 9, "ended at 1970-01-01T07:00:00Z"),
    ],
)
def test_a_run_must_lie_wholly_inside_the_joined_windows(start, end, reason):
    windows = [window(6, 7), window(3, 4), window(1, 3), window(1, 2)]
    spec = load({"dest": "a", "reservation": {"id": "c1", "windows": windows}})
    found = idle_reason(spec, start * HOUR, end * HOUR)
    assert found is None if reason is None else reason in found


@pytest.mark.parametrize(
    "start, end, idle",
    [(0, 1, False), (0, 1.01, True), (0, 3, True), (1.9, 3, True), (2, 3, False)],
)
def test_a_run_must_not_overlap_a_quiet_window(start, end, idle):
    spec = load({"dest": "a", "quiet": window(1, 2)})
    assert bool(idle_reason(spec, start * HOUR, end * HOUR)) == idle
