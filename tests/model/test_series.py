import re

import pytest

from support.specs import spec_of
from udpmon.model.series import series

MODE = "--mode VDIF_8000-1024-16-2"


@pytest.mark.parametrize(
    "options, word",
    [
        ("", "50000000bps-1452B"),
        (MODE, "VDIF_8000-1024-16-2"),
        ("--mode VDIF_8000-64/5-2-2", "VDIF_8000-64:5-2-2"),
        (f"{MODE} --measurement ramp --overload", "ramp:VDIF_8000-1024-16-2+overload"),
        (f"{MODE} -P 2 --ip-tos 0xb8 --dest ::1", "VDIF_8000-1024-16-2+flows=2+tos=184+ipv6"),
        (f"{MODE} --other-sources c,B", "VDIF_8000-1024-16-2+with=b+with=c"),
        (f"{MODE} --bidirectional --no-offload", "VDIF_8000-1024-16-2+bidirectional+no-offload"),
        ("--burst-size 9", "50000000bps-1452B+burst=9+gap=0.1s"),
        ("--measurement ramp --reservation-capacity 4G", "ramp:auto-1452B"),
        (
            "--measurement sweep --packet-sizes 1000,64 --spacings 8,12.5",
            "sweep:1000000000bps-1000B+sizes=64:1000+spacings=12.5:8",
        ),
    ],
)
def test_the_words_that_archives_hold(options, word):
    assert series(spec_of(options)) == word


@pytest.mark.parametrize(
    "one, other",
    [
        ("", "--spacing 232.32 -P 1 --ip-tos 0 --ip-version 4 --measurement stream"),
        ("", "-t 1h --reverse --loss-fail 1 --reservation-capacity 1G"),
        (MODE, "--mode vdif_8000-2048/2-16-2/2 --station Ef"),
    ],
)
def test_equal_traffic_has_one_word(one, other):
    assert series(spec_of(one)) == series(spec_of(other))


def test_long_words_are_cut_and_stay_distinct():
    hosts = ",".join(f"2001:db8::{number}" for number in range(1, 20))
    words = {series(spec_of(f"--other-sources {hosts},{last}")) for last in ("y", "z")}
    assert len(words) == 2
    assert all(re.fullmatch(r"[\w.:+=-]{100}", word, re.ASCII) for word in words)
