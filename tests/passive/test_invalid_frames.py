"""Fill frames and frames marked as invalid: they arrived, and say nothing else."""

import functools
import io
import random

import numpy as np
import pytest
from baseband import mark5b

from support.live import reasons
from support.sampler import (
    FILL_PATTERN,
    FILLS,
    filled,
    mark5b_halves,
    mixed,
    renumbered,
    vdif_stream,
    without,
)

either_way = pytest.mark.parametrize("vtp", [None, 2**31 - 1000], ids=["bare", "vtp"])
PLACES = {
    "scattered": range(60, 2000, 101),
    "first": range(21),
    "last": range(1979, 2000),
    "in a row": range(290, 1101),
    "a long start": range(700),
    "each second's end": [n for n in range(2000) if 288 <= n % 500 < 300],
}


@functools.lru_cache(maxsize=None)
def sampler(threads, vtp):
    """2,000 frames in 4 s."""
    return vdif_stream(rate=500 // threads, threads=range(1, threads + 1), vtp=vtp, payload=2000)


def counts(result):
    packets = result["packets"]
    assert (packets["duplicated"], packets["foreign"]) == (0, 0)
    assert sum(row["lost"] for row in result["intervals"]["json"]) == packets["lost"]
    invalid = sum(row.get("invalid", 0) for row in result["streams"]["json"])
    assert packets["invalid"] == invalid
    return packets["sent"], packets["lost"], invalid


def by_thread(result):
    return [
        (row["station"], row["thread"], row["packets"]["lost"], row["invalid"])
        for row in result["threads"]["json"]
    ]


def check_all_delivered(receive, vtp, threads, places, kind):
    result = receive(filled(sampler(threads, vtp), places, kind))
    assert (result["verdict"]["state"], counts(result)) == ("warn", (2000, 0, len(places)))
    (reason,) = result["verdict"]["reasons"]
    assert f"{len(places)} frames marked as invalid" in reason
    assert result["offered"]["mode"] == f"VDIF_2000-8-{2 * threads}-2"
    assert [row[:3] for row in by_thread(result)] == [("Ef", n + 1, 0) for n in range(threads)]
    assert result["delay-variation"]["max-us"] == 0


@either_way
@pytest.mark.parametrize("kind", FILLS)
def test_each_kind_of_fill_is_invalid_and_not_lost(receive, vtp, kind):
    check_all_delivered(receive, vtp, 4, [*range(9), *range(60, 1900, 101), 1998, 1999], kind)


@either_way
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("where", PLACES)
def test_fill_anywhere_is_invalid_and_not_lost(receive, vtp, threads, where):
    check_all_delivered(receive, vtp, threads, PLACES[where], "zeros")


@either_way
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("share", [0.02, 0.3])
def test_loss_beside_fill_is_exact(receive, vtp, threads, share):
    chance = random.Random(share)
    places = chance.sample(range(12, 1988), round(2000 * share) + 40)
    fill = [*range(8), *places[40:], *range(1992, 2000)]
    result = receive(without(filled(sampler(threads, vtp), fill, "garbage"), *places[:40]))
    assert (result["verdict"]["state"], counts(result)) == ("fail", (2000, 40, len(fill)))
    assert result["offered"]["mode"] == f"VDIF_2000-8-{2 * threads}-2"


@either_way
def test_each_thread_has_the_invalid_frames_that_fill_its_gaps(receive, vtp):
    result = receive(without(filled(sampler(4, vtp), [100, 104, 500, 803]), 201, 1001))
    assert by_thread(result) == [("Ef", 1, 0, 3), ("Ef", 2, 2, 0), ("Ef", 3, 0, 0), ("Ef", 4, 0, 1)]


def test_extra_fill_does_not_cancel_loss_elsewhere(receive):
    stream = without(sampler(1, None), 900, 901, 1500)
    stream[300:300] = filled([stream[300]] * 5, range(5))
    assert counts(receive(stream)) == (2005, 3, 5)


@either_way
@pytest.mark.parametrize(
    ("lost", "longest"), [(range(520, 1100, 20), 1), (range(700, 729), 29)], ids=["even", "outage"]
)
def test_loss_amid_a_long_run_of_fill_keeps_its_pattern(receive, vtp, lost, longest):
    result = receive(without(filled(sampler(1, vtp), range(500, 1100)), *lost))
    assert counts(result) == (2000, 29, 571)
    assert result["loss-pattern"]["longest-run"] == longest
    assert [row["offset-s"] for row in result.get("outages", {}).get("json", [])] == (
        [1.4] if longest > 1 else []
    )


@either_way
@pytest.mark.parametrize(
    "span", [(0, 2000), (0, 1200), (400, 1600), (800, 2000)], ids=["all", "start", "middle", "end"]
)
def test_a_thread_of_invalid_frames_hides_no_loss_of_the_others(receive, vtp, span):
    fill, lost = range(span[0] + 2, span[1], 4), range(101, 1900, 200)
    result = receive(without(filled(sampler(4, vtp), fill, "marked"), *lost))
    assert (result["verdict"]["state"], counts(result)) == ("warn", (2000, 9, len(fill)))
    assert by_thread(result)[1] == ("Ef", 2, 9, 0)
    assert result["offered"].get("mode") == (None if len(fill) == 500 else "VDIF_2000-8-8-2")


@either_way
def test_fill_among_two_stations_of_one_socket(receive, vtp):
    frames = mixed(vdif_stream(), vdif_stream(rate=250, station="Wb", start="2020-05-05T05:05:05"))
    fill = [*range(100, 130), *range(200, 1400, 50)]
    result = receive(without(renumbered(filled(frames, fill), vtp), 777))
    assert counts(result) == (1500, 1, len(fill))
    assert [row[0] for row in by_thread(result)] == ["Ef", "Wb"]


@either_way
def test_one_senders_fill_hides_no_loss_of_another(receive, vtp):
    other = without(vdif_stream(vtp=vtp, station="Wb", host=2), 100, 101)
    result = receive(mixed(filled(vdif_stream(vtp=vtp), [100, 101]), other))
    assert by_thread(result) == [("Ef", 0, 0, 2), ("Wb", 0, 2, 0)]


@either_way
@pytest.mark.parametrize("kind", ["zeros", "pattern"])
def test_nothing_but_fill(receive, vtp, kind):
    result = receive(filled(sampler(1, vtp), range(2000), kind))
    assert result["verdict"]["state"] in ("warn", "inconclusive")
    assert "2,000 frames marked as invalid" in reasons(result)
    assert "threads" not in result
    assert "mode" not in result["offered"]


def test_a_fill_frame_that_comes_twice_is_one_invalid_frame(receive):
    stream = filled(sampler(1, 5), [700])
    result = receive([*stream[:701], *stream[700:]])
    assert (result["packets"]["duplicated"], result["streams"]["json"][0]["invalid"]) == (1, 1)


@pytest.mark.parametrize("header", [True, False], ids=["with a header", "all pattern"])
@pytest.mark.parametrize("whole", [True, False], ids=["whole", "halves"])
def test_mark5b_fill(receive, header, whole):
    head = mark5b.Mark5BHeader.fromvalues(kday=61000, jday=5, seconds=7, frame_nr=30000)
    file = io.BytesIO()
    mark5b.Mark5BFrame.fromdata(np.ones((10000, 4)), head, bps=2, valid=False).tofile(file)
    fill = file.getvalue() if header else FILL_PATTERN * 2504
    stream, each = mark5b_halves(), 1 if whole else 2
    for place in (n * 2 + half for n in (0, 1, 99, 199, 200, 299, 399) for half in (0, 1)):
        head = stream[place].head[:8] + fill[place % 2 * 5008 :][:32]
        stream[place] = stream[place]._replace(head=head)
    if whole:
        stream = renumbered([d._replace(head=d.head[8:], length=10016) for d in stream[::2]])
    result = receive(without(stream, 50), mode="Mark5B-8-4-2")
    assert (result["verdict"]["state"], counts(result)) == ("warn", (400 * each, 1, 7 * each))
    assert result["streams"]["json"][0]["mode"] == "Mark5B-8"
