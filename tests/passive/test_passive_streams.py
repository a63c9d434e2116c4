"""What `udpmon recv` makes of known datagrams at known times."""

import functools
import json
import random

import pytest

from support.drivers import MS, SECOND
from support.live import reasons
from support.sampler import (
    FIRST_ARRIVAL,
    Datagram,
    delayed,
    mark5b_halves,
    mixed,
    udpmon_stream,
    vdif_stream,
    without,
)

either_way = pytest.mark.parametrize("vtp", [None, 1_804_289_383], ids=["bare", "vtp"])


def counts(part):
    return tuple(part["packets"][key] for key in ("sent", "lost", "duplicated", "reordered"))


def rows(result, key):
    return result[key]["json"]


def state(result):
    return result["verdict"]["state"]


def notes(result):
    return " ".join(result["notes"])


@either_way
@pytest.mark.parametrize(("edv", "mode"), [(0, "VDIF_1000-4-8-2"), (False, "VDIFL_1000-4-8-2")])
def test_the_mode_is_worked_out_from_the_frames(receive, vtp, edv, mode):
    result = receive(vdif_stream(threads=(0, 1, 5, 1023), vtp=vtp, edv=edv))
    assert (state(result), counts(result)) == ("pass", (2000, 0, 0, 0))
    assert (result["offered"]["mode"], result["series"]) == (mode, f"recv:{mode}")
    assert result["offered"]["data-rate"] == 4e6
    assert result["data-rate"] == pytest.approx(4e6, rel=0.002)
    assert rows(result, "streams")[0]["vtp"] is (vtp is not None)
    assert [
        (row["station"], row["thread"], row["frames-per-second"], row["frame-time"])
        for row in rows(result, "threads")
    ] == [("Ef", thread, 125, "2026-03-01T12:00:00.400Z") for thread in (0, 1, 5, 1023)]
    assert result["delay-variation"]["max-us"] == 0
    assert not {"head", "tail"} & set(result["loss-pattern"])
    assert "Loss before the first packet and after the last is unknown" in notes(result)


@either_way
def test_each_thread_has_its_own_loss_duplicates_and_reordering(receive, vtp):
    stream = vdif_stream(threads=(0, 1), vtp=vtp)
    stream.insert(901, stream[900])
    result = receive(without(delayed(stream, 400, 6), 11, 13, 601))
    assert counts(result) == (1000, 3, 1, 1)
    assert list(map(counts, rows(result, "threads"))) == [(500, 0, 1, 1), (500, 3, 0, 0)]
    assert result["reordering"]["max-extent"] == (6 if vtp else 3)
    assert result["delay-variation"]["max-us"] == 24_000
    assert [row["lost"] for row in rows(result, "intervals")] == [2, 0, 1, 0]


@either_way
@pytest.mark.parametrize("place", [0, 74, 124], ids=["first", "last of a second", "of an interval"])
def test_late_is_not_lost(receive, vtp, place):
    result = receive(delayed(vdif_stream(vtp=vtp), place, 2))
    assert counts(result) == (500, 0, 0, 1)
    assert {row["lost"] for row in rows(result, "intervals")} == {0}


@either_way
def test_loss_that_hides_the_last_frame_of_every_second(receive, vtp):
    stream = vdif_stream(vtp=vtp, start="2026-03-01T12:00:00")
    result = receive(without(stream, *range(4, 499, 5)))
    assert result["offered"]["mode"] == "VDIF_1000-1-2-2"
    assert (state(result), counts(result)) == ("fail", (500, 99, 0, 0))
    assert "look like the path's doing" in reasons(result)


def test_a_rate_that_is_no_whole_number_of_megabits(receive):
    result = receive(vdif_stream(rate=120, start="2026-03-01T12:00:00"))
    assert (result["offered"]["mode"], counts(result)) == ("VDIF_1000-24/25-2-2", (480, 0, 0, 0))
    assert result["series"] == "recv:VDIF_1000-24:25-2-2"


@pytest.mark.parametrize("first", [0, 4, 2**31 - 10, 2**32 - 10, 2**63 - 10, 2**64 - 10])
def test_any_first_number(receive, first):
    assert counts(receive(without(vdif_stream(vtp=first), 10))) == (500, 1, 0, 0)


@either_way
@pytest.mark.parametrize("epoch", [None, 0, 33], ids=["new epoch", "from 2000", "from 2016"])
@pytest.mark.parametrize(
    ("before", "after"),
    [("2026-06-30T23:59:58", "2026-07-01T00:00:00"), ("2025-12-31T23:59:58", "2026-01-01")],
)
def test_a_sender_that_changes_its_epoch_loses_nothing(receive, vtp, epoch, before, after):
    stream = vdif_stream(2, start=before, vtp=vtp, epoch=epoch)
    stream += vdif_stream(2, start=after, vtp=vtp and vtp + 250, at=FIRST_ARRIVAL + 2 * SECOND)
    result = receive(stream)
    assert (state(result), counts(result)) == ("pass", (500, 0, 0, 0))
    assert rows(result, "threads")[0]["frame-time"] == f"{before}.000Z"
    assert result["delay-variation"]["max-us"] == 0


def test_headers_that_can_be_read_two_ways(receive):
    # 130 is the datagram's length in 8-byte units, here also in the place of a bare frame's.
    stream = vdif_stream(vtp=9, start="2026-01-01T00:02:10")
    assert counts(receive(stream)) == (500, 0, 0, 0)
    assert counts(receive(udpmon_stream(first=8))) == (1000, 0, 0, 0)


@either_way
def test_an_outage_is_loss_with_a_time(receive, vtp):
    result = receive(without(vdif_stream(30, vtp=vtp), *range(625, 3125)))
    assert (state(result), counts(result)) == ("fail", (3750, 2500, 0, 0))
    (outage,) = rows(result, "outages")
    assert (outage["offset-s"], outage["duration-ms"]) == (5, 20_000)
    assert [row["throughput"] > 0 for row in rows(result, "intervals")].count(False) == 20


@either_way
def test_several_senders(receive, vtp):
    one = vdif_stream(threads=(0, 1), vtp=vtp)
    other = vdif_stream(rate=250, vtp=vtp, station="Wb", host=2, start="2019-01-01T00:00:07")
    result = receive(mixed(without(one, 50), other, udpmon_stream(4000, host=3)))
    assert [(row["sender"], row.get("mode"), counts(row)) for row in rows(result, "streams")] == [
        ("192.0.2.3", None, (4000, 0, 0, 0)),
        ("192.0.2.1", "VDIF_1000-2-4-2", (1000, 1, 0, 0)),
        ("192.0.2.2", "VDIF_1000-2-2-2", (1000, 0, 0, 0)),
    ]
    assert (state(result), counts(result)) == ("pass", (6000, 1, 0, 0))


@either_way
def test_two_stations_from_one_socket(receive, vtp):
    stream = mixed(vdif_stream(), vdif_stream(rate=250, station=7, start="2020-05-05T05:05:05"))
    if vtp:
        stream = [
            each._replace(head=(vtp + n).to_bytes(8, "little") + each.head, length=1040)
            for n, each in enumerate(stream)
        ]
    result = receive(stream)
    assert (state(result), counts(result)) == ("pass", (1500, 0, 0, 0))
    assert {row["station"]: counts(row)[:2] for row in rows(result, "threads")} == {
        "Ef": (500, 0),
        "7": (1000, 0),
    }


def test_a_port_for_each_thread_is_one_mode(receive):
    stream = mixed(*(vdif_stream(threads=(n,), vtp=5 * n, port=4000 + n) for n in range(4)))
    result = receive(stream, mode="VDIF_1000-4-8-2")
    assert (state(result), counts(result)) == ("pass", (2000, 0, 0, 0))


def test_only_the_chosen_sender_counts(receive):
    stream = mixed(vdif_stream(), without(vdif_stream(host=2), *range(9, 99)))
    result = receive(stream, engine={"peer": "192.0.2.1"})
    assert (counts(result), result["packets"]["foreign"]) == ((500, 0, 0, 0), 410)


@either_way
def test_strays_change_nothing(receive, vtp):
    chance = random.Random(1)
    noise = [  # With the top bit of a byte set, some would be the sender's invalid frames.
        Datagram(bytes(chance.choices(range(128), k=min(size, 64))), size, FIRST_ARRIVAL + n * MS)
        for n, size in enumerate([0, 1, 7, 8, 15, 23, 24, 1032, 1040, 5016] * 30)
    ]
    far_off = vdif_stream(1 / 125, vtp=vtp and 2**50, start="2026-09-01", at=7 * SECOND)
    loners = [udpmon_stream(1, port=port, at=6 * SECOND)[0] for port in range(200)]
    result = receive(mixed(vdif_stream(vtp=vtp), noise, far_off, loners))
    assert (state(result), counts(result)) == ("pass", (500, 0, 0, 0))
    assert result["packets"]["foreign"] == 501


def test_strays_alone_are_described(receive):
    result = receive([Datagram(b"hello", 1008, FIRST_ARRIVAL)] * 3, mode="VDIF_8000-1024-16-2")
    assert state(result) == "inconclusive"
    assert "3 datagrams" in reasons(result)
    assert "1008 bytes from 192.0.2.1" in reasons(result)
    assert "8040 bytes" in reasons(result)


@pytest.mark.parametrize(
    ("vtp", "again"),
    [
        (10**9, {"vtp": 5}),
        (5, {"vtp": 10**9}),
        (0, {"vtp": 0, "at": 9 * SECOND, "start": "2026-03-01T12:00:04.4"}),
        (0, {"vtp": 500, "port": 4001}),
        (None, {}),
        (None, {"start": "2026-03-01T13:00:00"}),
        (None, {"start": "2026-03-01T12:00:06", "rate": 250}),
    ],
    ids=["lower", "higher", "at once", "new port", "replayed", "clock set", "faster mode"],
)
def test_a_sender_that_restarts(receive, vtp, again):
    second = vdif_stream(**{"at": 11 * SECOND, **again})
    result = receive(without(vdif_stream(vtp=vtp), 100) + second)
    assert len(rows(result, "streams")) == 2
    assert result["packets"]["received"] == 499 + len(second)
    assert (result["packets"]["duplicated"], result["packets"]["foreign"]) == (0, 0)
    assert "started afresh once" in reasons(result)
    if "rate" not in again:  # A change of rate shows only at the first frame that is too high.
        assert (state(result), result["packets"]["lost"]) == ("warn", 1)


@pytest.mark.slow
def test_endless_restarts_keep_the_result_small(receive):
    parts = [udpmon_stream(4, port=n, at=(2 + n) * 2 * SECOND) for n in range(1200)]
    result = receive(mixed(*parts))
    assert (state(result), result["partial"]) == ("inconclusive", True)
    assert "too many streams" in reasons(result)
    assert len(json.dumps(result)) < 10**6


def test_more_threads_than_room_is_no_pass(receive):
    result = receive(vdif_stream(threads=range(4)), engine={"room": 3})
    assert state(result) == "inconclusive"
    assert "more threads than can be followed" in reasons(result)


@either_way
def test_a_full_backlog_loses_nothing(receive, vtp):
    result = receive(without(vdif_stream(vtp=vtp), 300), engine={"backlog": 128})
    assert counts(result) == (500, 1, 0, 0)


def test_frames_of_another_size_than_expected(receive):
    result = receive(vdif_stream(payload=8000, vtp=1), mode="VDIF_8192-1024-16-2")
    assert (state(result), result["packets"]) == ("fail", {"received": 0, "foreign": 500})
    assert "8192-byte payloads" in reasons(result)
    assert "8000-byte payloads" in reasons(result)
    assert not {"throughput", "intervals", "threads"} & set(result)
    assert result["series"] == "recv:VDIF_8192-1024-16-2"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("VDIF_1000-2-4-2", "pass"), ("VDIF_1000-2-8-1", "warn"), ("VDIF_1000-4-8-2", "fail")],
)
def test_the_frames_against_the_expected_mode(receive, mode, expected):
    result = receive(vdif_stream(threads=(0, 1)), mode=mode)
    assert state(result) == expected
    assert expected == "pass" or f"sent VDIF_1000-2-4-2, not {mode}" in reasons(result)


@either_way
def test_a_thread_that_stops_is_no_pass(receive, vtp):
    stream = vdif_stream(3, threads=(0, 1), vtp=vtp)
    stream += vdif_stream(2, vtp=vtp and vtp + 750, start="2026-03-01T12:00:03.4", at=8 * SECOND)
    result = receive(stream)
    assert state(result) == "inconclusive"
    assert "Thread 1 of station Ef was absent for the last 2.0 s" in reasons(result)


def test_a_stream_that_ends_before_the_duration_is_no_pass(receive):
    result = receive(vdif_stream(), duration="PT10S", ended=FIRST_ARRIVAL + 10 * SECOND)
    assert state(result) == "inconclusive"
    assert "fell silent 6.0 s before the end" in reasons(result)


def test_a_run_that_ends_in_silence_is_no_pass(receive):
    result = receive(vdif_stream(), ended=FIRST_ARRIVAL + 7 * SECOND)
    assert state(result) == "inconclusive"
    assert "fell silent 3.0 s before the end" in reasons(result)


def test_one_sender_falling_silent_beside_another_is_no_pass(receive):
    other = [each._replace(host=2) for each in vdif_stream(seconds=8, station=7)]
    result = receive(mixed(vdif_stream(), other))
    assert state(result) == "inconclusive"
    assert "fell silent 4.0 s before the end" in reasons(result)


def test_frames_that_the_sender_never_numbered(receive):
    frames = without(vdif_stream(), *range(10, 30))
    stream = [
        each._replace(head=n.to_bytes(8, "little") + each.head, length=1040)
        for n, each in enumerate(frames)
    ]
    result = receive(stream)
    assert (counts(result), counts(rows(result, "threads")[0])) == ((480, 0, 0, 0), (500, 20, 0, 0))
    assert "lacks 20 frames more than it lacks VTP numbers" in reasons(result)


def test_frames_with_false_times_are_counted_by_their_numbers(receive):
    stream = vdif_stream(vtp=0)
    stream[300] = vdif_stream(1, vtp=300, start="2001-01-01")[0]._replace(
        arrived=stream[300].arrived
    )
    result = receive(stream)
    assert (state(result), counts(result)) == ("pass", (500, 0, 0, 0))
    assert "1 frames whose times do not follow" in notes(result)
    assert "delay-variation" not in result
    assert "packets" not in rows(result, "threads")[0]


@pytest.mark.parametrize(("stretch", "expected"), [(0.1, "pass"), (1.25, "inconclusive")])
def test_a_recording_that_is_not_played_in_real_time(receive, stretch, expected):
    result = receive([each._replace(arrived=int(each.arrived * stretch)) for each in vdif_stream()])
    assert (state(result), counts(result)) == (expected, (500, 0, 0, 0))
    assert not {"delay-variation", "jitter"} & set(result)
    assert "10 times as fast" in notes(result) or "80 % of the rate" in reasons(result)


def test_the_receivers_own_drops_are_not_the_paths(receive):
    result = receive(without(vdif_stream(), *range(50, 90)), drops=40)
    assert (state(result), result["loss-location"]["receiver"]) == ("inconclusive", 40)
    assert state(receive(vdif_stream(), drops=40)) == "inconclusive"


@either_way
@pytest.mark.parametrize("frames", [1, 2, 20])
def test_too_few_frames_to_show_a_rate(receive, vtp, frames):
    result = receive(vdif_stream(frames / 125, vtp=vtp))
    assert (state(result), counts(result)) == ("inconclusive", (frames, 0, 0, 0))
    assert "mode" not in result["offered"]
    assert ("throughput" in result) == (frames > 1)


def test_mark5b_halves_across_midnight(receive):
    result = receive(without(mark5b_halves(), 101, 300), mode="Mark5B-8-4-2")
    assert (state(result), counts(result)) == ("pass", (800, 2, 0, 0))
    assert rows(result, "streams")[0]["mode"] == "Mark5B-8"
    assert result["delay-variation"]["max-us"] == 0


def test_the_original_udpmon(receive):
    stream = udpmon_stream(size=1472)
    stream.insert(701, stream[700])
    result = receive(without(delayed(stream, 3, 2), 500))
    assert (state(result), counts(result)) == ("pass", (1000, 1, 1, 1))
    assert result["series"] == "recv:udpmon-1472B"
    assert result["throughput"] == pytest.approx(1472 * 8 * 998 / 0.999)
    assert result["delay-variation"]["max-us"] == 2000


def test_the_originals_stamps_overflow_without_harm(receive):
    result = receive(udpmon_stream(3000, stamp=2**31 - 2000 * 10_000))
    assert (state(result), counts(result)) == ("pass", (3000, 0, 0, 0))
    assert result["delay-variation"]["max-us"] == 0
    assert "no usable send time in 1,000 packets" in notes(result)


def test_the_original_started_again_from_the_same_port(receive):
    result = receive(udpmon_stream() + udpmon_stream(2000, at=FIRST_ARRIVAL + SECOND))
    assert list(map(counts, rows(result, "streams"))) == [(1000, 0, 0, 0), (2000, 0, 0, 0)]


@pytest.mark.parametrize("seed", range(15))
def test_any_jumble_gives_a_valid_result_with_no_more_packets_than_came(receive, seed):
    chance = random.Random(seed)
    pieces = []
    for _ in range(chance.randint(1, 4)):
        stream = chance.choice(_whole_streams())
        first = chance.randrange(len(stream))
        stretch, shift = chance.choice([0, 0.01, 1, 1, 3]), chance.choice([1, 1, 2, 9]) * SECOND
        port, kept = chance.choice([1, 2]), chance.choice([0.1, 0.9, 1])
        pieces += [
            each._replace(
                arrived=int(each.arrived * stretch) + shift + chance.choice([0, 0, 0, 90 * MS]),
                port=port,
            )
            for place, each in enumerate(stream[first : first + chance.choice([1, 5, 50, 500])])
            if place == 0 or chance.random() < kept
        ]
    keys = chance.choice([{}, {"mode": "VDIF_1000-2-4-2"}, {"duration": "PT60S"}])
    packets = receive(mixed(pieces), **keys).get("packets", {})
    others = sum(packets.get(key, 0) for key in ("duplicated", "too-late", "foreign"))
    assert packets.get("received", 0) + others in (0, len(pieces))


@functools.lru_cache(maxsize=None)
def _whole_streams():
    vdif = [vdif_stream(threads=(0, 1), vtp=vtp) for vtp in (None, 3)]
    return [*vdif, vdif_stream(rate=50, vtp=700), mark5b_halves(), udpmon_stream()]
