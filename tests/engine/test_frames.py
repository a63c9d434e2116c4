"""The sender's packets, read by baseband."""

import io
import struct
from collections import Counter
from datetime import datetime, timezone

import pytest
from astropy import units
from astropy.time import Time
from astropy.utils import iers
from baseband import mark5b, vdif

from support.drivers import SECOND, line

TAG = 0xC0FFEE11


@pytest.fixture(autouse=True)
def offline():
    """Astropy would otherwise fetch a newer table of leap seconds."""
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        yield


def unix_ns(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp()) * SECOND


def packets_of(drive, order, **options):
    return [bytes.fromhex(event["hex"]) for event in drive("frames", [order], **options)]


def seconds_after(time, text):
    return (time - Time(text, scale="utc")).to_value("s")


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(("legacy", "is_complex"), [(False, False), (True, False), (False, True)])
def test_vdif_frames(drive, legacy, is_complex, threads, bare):
    start, rate, prefix = "2026-03-15T12:34:56", 4000, 0 if bare else 8
    size = prefix + (16 if legacy else 32) + 8000
    utc = unix_ns(start) + 999_400_000  # within frame 3997
    packets = packets_of(
        drive,
        line("packets", size=size, utc=utc, count=5 * threads, batch=3),
        payload="vdif",
        frames_per_second=rate,
        threads=threads,
        legacy=legacy,
        complex=is_complex,
        bare=bare,
        log2_channels=4,
        bits=2,
        station=0x4566,
    )
    assert len(packets) == 5 * threads
    for number, packet in enumerate(packets):
        assert packet[:prefix] == struct.pack("<Q", number)[:prefix]
        frame = vdif.VDIFFrame.fromfile(io.BytesIO(packet[prefix:]), verify=True)
        header = frame.header
        assert (header.station, header["thread_id"], header.bps) == ("Ef", number % threads, 2)
        assert (header["legacy_mode"], header["complex_data"]) == (legacy, is_complex)
        assert frame.valid
        assert frame.data.shape == (1000 if is_complex else 2000, 16)
        assert header["frame_nr"] == (3997 + number // threads) % rate
        time = seconds_after(header.get_time(frame_rate=rate * units.Hz), start)
        assert time == pytest.approx((3997 + number // threads) / rate, abs=1e-9)


@pytest.mark.parametrize(
    ("start", "epoch"),
    [
        ("2025-06-30T23:59:59", 50),
        ("2025-12-31T23:59:59", 51),
        ("2026-01-01T00:00:00", 52),
        ("2024-06-30T23:59:59", 48),
        ("2024-07-01T00:00:00", 49),
        ("2024-12-31T23:59:59", 49),
    ],
)
def test_a_stream_keeps_its_epoch_and_the_right_time(drive, start, epoch):
    order = line("packets", size=104, utc=unix_ns(start), count=12)
    packets = packets_of(drive, order, payload="vdif", frames_per_second=4)
    assert [struct.unpack_from("<Q", packet)[0] for packet in packets] == list(range(12))
    for number, packet in enumerate(packets):
        header = vdif.VDIFHeader.fromfile(io.BytesIO(packet[8:]))
        assert header["ref_epoch"] == epoch
        time = seconds_after(header.get_time(frame_rate=4 * units.Hz), start)
        assert time == pytest.approx(number / 4, abs=1e-9)


def test_every_epoch_begins_on_its_day(drive):
    starts = [unix_ns(f"{2000 + e // 2}-0{1 + e % 2 * 6}-01T00:00:00") // SECOND for e in range(66)]
    first = drive("frames", [line("epoch", unix=start) for start in starts])
    last = drive("frames", [line("epoch", unix=start - 1) for start in starts[1:]])
    expected = [{"event": "epoch", "epoch": e, "start": starts[e]} for e in [*range(64), 63, 63]]
    assert (first, last) == (expected, expected[:-1])


def test_a_frame_after_a_day_at_4_gbit_s(drive):
    start, number = "2026-03-15T12:00:00", 86_400 * 64_000 + 1
    order = line("packets", size=8040, utc=unix_ns(start), first=number)
    [packet] = packets_of(drive, order, payload="vdif", frames_per_second=64_000)
    header = vdif.VDIFHeader.fromfile(io.BytesIO(packet[8:]))
    assert struct.unpack_from("<Q", packet) == (number,)
    time = seconds_after(header.get_time(frame_rate=64_000 * units.Hz), "2026-03-16T12:00:00")
    assert time == pytest.approx(1 / 64_000, abs=1e-9)


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("start", "rate"), [("2025-12-31T23:59:59", 25_600), ("2025-11-20T23:59:59", 6400)]
)
def test_mark5b_frames_in_halves(drive, start, rate, bare):
    """The second case crosses MJD 61000, where the header's three digits wrap."""
    prefix = 0 if bare else 8
    utc = unix_ns(start) + (rate - 3) * SECOND // rate + 1
    order = line("packets", size=prefix + 5008, utc=utc, count=12, batch=5)
    packets = packets_of(drive, order, payload="mark5b", frames_per_second=rate, bare=bare)
    reader = io.BytesIO(b"".join(packet[prefix:] for packet in packets))
    for index in range(rate - 3, rate + 3):
        frame = mark5b.Mark5BFrame.fromfile(reader, ref_time=Time(start), sample_shape=(16,), bps=2)
        assert frame.valid
        assert frame.data.shape == (2500, 16)
        time = frame.header.get_time(frame_rate=rate * units.Hz)
        assert seconds_after(time, start) == pytest.approx(index / rate, abs=1e-9)
        # This has the fraction of a second and the check code, too.
        theirs = mark5b.Mark5BHeader.fromvalues(time=time, frame_rate=rate * units.Hz)
        assert tuple(frame.header.words) == tuple(theirs.words)


def test_the_samples_are_like_noise(drive):
    order = line("packets", size=8040, count=2, utc=unix_ns("2026-01-01T00:00:00"))
    first, second = packets_of(drive, order, payload="vdif")
    assert first[100:] != second[100:]
    levels = Counter(vdif.VDIFFrame.fromfile(io.BytesIO(first[8:])).data.ravel().tolist())
    assert sorted(levels.values()) == pytest.approx([8000] * 4, rel=0.05)


@pytest.mark.parametrize("size", [24, 25, 1472, 8040, 65_507])
def test_batches_carry_the_same_bytes_as_single_packets(drive, size):
    fields = {"size": size, "first": 2**32 - 5, "count": 70 if size < 2000 else 10}
    fields.update(tag=TAG, step=513, flow=31, time=2**40)
    single, batched = (packets_of(drive, line("packets", batch=n, **fields)) for n in (1, 64))
    for number, (one, other) in enumerate(zip(single, batched), fields["first"]):
        assert struct.unpack_from("<QIHBBQ", one) == (number, TAG, 513, 31, 1, 2**40)
        # Byte 15 is the batch's size, and byte 16 holds the class.
        assert one[:15] + one[17:] == other[:15] + other[17:]
    assert len(single) == len(batched) == fields["count"]
