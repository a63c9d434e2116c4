"""Loss never changes the mode that `udpmon recv` states, and a wrong clock changes no count."""

import random

import pytest

from support.drivers import MS
from support.live import reasons
from support.sampler import mark5b_halves, mixed, renumbered, vdif_stream, without

either_way = pytest.mark.parametrize("vtp", [None, 77], ids=["bare", "vtp"])
NOON = "2026-03-01T12:00:00"


def counts(result):
    return result["packets"]["sent"], result["packets"]["lost"]


def without_ends(stream, rate, last, seconds=3):
    """Without the last frames of each of the first seconds."""
    return without(stream, *(n for n in range(seconds * rate) if n % rate >= rate - last))


def uneven(stream):
    chance, now, late = random.Random(1), 0, []
    for each in stream:
        now = max(now, each.arrived + chance.choice([0] * 20 + [MS, 3 * MS]))
        late.append(each._replace(arrived=now))
    return late


@either_way
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("last", [1, 3, 40, 125])
def test_the_last_frames_of_each_second_are_lost(receive, vtp, threads, last):
    stream = vdif_stream(3.5, 500, range(threads), vtp, NOON)
    result = receive(without_ends(stream, 500 * threads, last * threads), loss_warn=0.001)
    assert result["offered"]["mode"] == f"VDIF_1000-{4 * threads}-{2 * threads}-2"
    assert counts(result) == (1750 * threads, 3 * last * threads)
    assert result["verdict"]["state"] == "fail"


@either_way
@pytest.mark.parametrize("last", [0, 4, 40])
def test_the_same_from_an_uneven_sender(receive, vtp, last):
    result = receive(uneven(without_ends(vdif_stream(3.5, 500, vtp=vtp, start=NOON), 500, last)))
    assert (result["offered"]["mode"], counts(result)) == ("VDIF_1000-4-2-2", (1750, 3 * last))


def test_without_vtp_half_of_each_second_may_be_loss_or_a_slower_mode(receive):
    stream = without_ends(vdif_stream(3.4, 500, start=NOON), 500, 250)
    result = receive(stream)
    assert (result["verdict"]["state"], result["series"]) == ("inconclusive", "recv:vdif-1032B")
    assert "Give --mode" in reasons(result)
    assert "frames-per-second" not in result["threads"]["json"][0]
    assert counts(receive(stream, mode="VDIF_1000-4-2-2")) == (1700, 750)
    assert counts(receive(stream, mode="VDIF_1000-2-2-2")) == (950, 0)


def test_vtp_numbers_settle_it(receive):
    result = receive(without_ends(vdif_stream(3.4, 500, vtp=3, start=NOON), 500, 250))
    assert (result["offered"]["mode"], counts(result)) == ("VDIF_1000-4-2-2", (1700, 750))


@either_way
def test_a_sender_that_hurries_and_waits_for_the_second_loses_nothing(receive, vtp):
    stream = vdif_stream(rate=500, vtp=vtp, start=NOON)
    result = receive(
        [e._replace(arrived=e.arrived - n % 500 * 10**4) for n, e in enumerate(stream)]
    )
    assert (result["offered"]["mode"], counts(result)) == ("VDIF_1000-4-2-2", (2000, 0))


def test_mark5b_without_the_last_frames_of_each_second(receive):
    result = receive(without_ends(mark5b_halves(), 200, 14))
    assert (result["offered"]["mode"], counts(result)) == ("Mark5B-8", (800, 42))


@either_way
@pytest.mark.parametrize("thread", [0, 3])
@pytest.mark.parametrize("span", [(0, 1500), (200, 1700), (600, 1990)])
def test_a_thread_is_lost_for_a_while(receive, vtp, thread, span):
    lost = range(span[0] + thread, span[1], 4)
    result = receive(without(vdif_stream(threads=range(4), vtp=vtp), *lost))
    assert result["offered"]["mode"] == "VDIF_1000-4-8-2"
    assert result["verdict"]["state"] in ("fail", "inconclusive")
    assert not vtp or "not counted as loss" not in reasons(result)


def test_a_thread_of_which_only_the_vtp_numbers_tell(receive):
    stream = without(vdif_stream(threads=range(4), vtp=0), *range(1, 2000, 4))
    result = receive(stream)
    assert (result["verdict"]["state"], counts(result)) == ("fail", (2000, 500))
    assert "mode" not in result["offered"]
    assert "as fast as" not in " ".join(result["notes"])
    assert "sent VDIF" not in reasons(receive(stream, mode="VDIF_1000-4-8-2"))


def clock_notes(result):
    return [note for note in result["notes"] if " dated " in note]


@either_way
@pytest.mark.parametrize(
    ("start", "apart"),
    [
        ("2026-08-14T12:00:00.4", "166 days"),
        ("2025-09-16T12:00:00.4", "166 days"),
        ("2026-03-01T12:00:02.4", "2 s"),
        ("2026-03-01T11:59:59.4", "1 s"),
    ],
)
def test_threads_that_are_dated_apart(receive, vtp, start, apart):
    plain, result = (
        receive(
            without(renumbered(mixed(vdif_stream(), vdif_stream(threads=[1], start=s)), vtp), 41)
        )
        for s in (f"{NOON}.4", start)
    )
    for key in ("verdict", "packets", "offered", "streams"):
        assert result[key] == plain[key]
    assert (result["verdict"]["state"], result["delay-variation"]["max-us"]) == ("pass", 0)
    assert clock_notes(plain) == []
    (note,) = clock_notes(result)
    assert f"threads of station Ef at 192.0.2.1 are dated {apart} apart" in note


@either_way
@pytest.mark.parametrize(
    ("start", "said"),
    [("12:00:03.4", "3 s ahead of"), ("11:59:59.4", "1 s behind"), ("12:00:00", None)],
)
def test_a_stations_clock_that_is_off(receive, vtp, start, said):
    result = receive(vdif_stream(vtp=vtp, start=f"2026-03-01T{start}"))
    assert (result["verdict"]["state"], counts(result)) == ("pass", (500, 0))
    assert [f"dated {said} this host's clock" in n for n in clock_notes(result)] == [True] * bool(
        said
    )


def test_a_mark5b_clock_that_is_off(receive):
    assert clock_notes(receive(mark5b_halves(start=NOON))) == []
    (note,) = clock_notes(receive(mark5b_halves(start="2026-03-01T12:00:09")))
    assert "8.6 s ahead of" in note
