"""Options take every spelling, write only plain ones, and have limits."""

import pytest

from udpmon import cli
from udpmon.base.errors import InputError
from udpmon.model.load import load
from udpmon.model.options import cli_to_spec

HUGE = "x" * 10**6
WINDOW = "2027-03-16T13:00Z/PT1H"


@pytest.mark.parametrize(
    "key, typed, written",
    [
        ("duration", "1h30m", "PT5400S"),
        ("duration", "30", "PT30S"),
        ("bandwidth", "2,5 Gb/s", 2_500_000_000),
        ("loss-warn", "0,1 %", 0.001),
        ("quiet", "2027y075d13h00m00s/1h30m", ["2027-03-16T13:00:00Z/PT5400S"]),
        ("quiet", "30/16 Mar 2027 1300 UT", ["PT30S/2027-03-16T13:00:00Z"]),
        ("quiet", WINDOW, [WINDOW]),
    ],
)
def test_an_option_writes_what_every_release_reads(key, typed, written):
    assert cli_to_spec([f"--{key}", typed])[key] == written


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"quiet": [WINDOW] * 10_001}, "quiet has 10,001 windows, and the most is 10,000"),
        ({"reservation": {"windows": f"{WINDOW}," * 10_001}}, "windows has 10,001 windows"),
        ({"loss-warn": 1e-320}, "loss-warn: 1e-320 is too small"),
        ({"loss-fail": 1e-19}, "loss-fail: 1e-19 is too small"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_limit_applies_to_a_new_spec_and_not_to_a_stored_one(keys, cause):
    with pytest.raises(InputError, match=cause):
        load({"dest": "a", **keys})
    assert load({"dest": "a", **keys}, stored=True).dest == "a"


@pytest.mark.parametrize(
    "key",
    ["dest", "mode", "station", "duration", "bandwidth", "quiet", "measurement", HUGE],
    ids=len,
)
def test_a_huge_value_in_a_spec_is_not_repeated(key):
    with pytest.raises(InputError) as refusal:
        load(
            {"dest": "a", "mode": "VDIF_8000-64-4-2", key: HUGE}
            if key == "station"
            else {"dest": "a", key: HUGE}
        )
    assert len(str(refusal.value)) < 1000


@pytest.mark.parametrize(
    "words",
    [
        "history --mode",
        "history --since",
        "history --limit",
        "history",
        "hold --until",
        "mesh",
        "check --timeout",
    ],
)
def test_a_huge_argument_is_not_repeated(words, capsys):
    try:
        status = cli.main([*words.split(), HUGE])
    except SystemExit as stop:
        status = stop.code
    assert status in (2, 3)
    assert 0 < len("".join(capsys.readouterr())) < 2000
