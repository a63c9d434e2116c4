"""Vectors that were computed without this project's code."""

import json
import math

import pytest

from support.counting import Packet, assert_histogram, count, evenly, percentile
from support.drivers import SECOND, line


@pytest.fixture(scope="module")
def vectors(reference_data):
    found = json.loads((reference_data / "vectors.json").read_text())
    assert all(found.values())
    return found


def packets_of(case):
    first = min(case.get("seq", [0]))
    numbers = [number - first for number in case.get("seq", range(len(case["send_ns"])))]
    return [Packet(*fields) for fields in zip(numbers, case["send_ns"], case["recv_ns"])]


def test_vdif_headers(drive, vectors):
    cases = vectors["vdif_headers"]
    script = [
        line(
            "header",
            epoch=case["ref_epoch"],
            frame=case["frame_number"],
            log2_channels=case["channels"].bit_length() - 1,
            thread=case["thread_id"],
            station=case["station_id"],
            **{key: case[key] for key in ("invalid", "legacy", "complex", "version")},
            **{key: case[key] for key in ("seconds", "frame_bytes", "bits")},
        )
        for case in cases
    ]
    assert [event["hex"] for event in drive("frames", script)] == [case["hex"] for case in cases]


def test_vdif_epochs(drive, vectors):
    for case in vectors["vdif_epochs"]:
        [found] = drive("frames", [line("epoch", unix=case["unix"])])
        assert found["epoch"] == case["ref_epoch"]
        assert case["unix"] - found["start"] == case["seconds"]


def test_vtp_prefixes(drive, vectors):
    for case in vectors["vtp_prefixes"]:
        script = [line("packets", size=8040, first=case["sequence"])]
        [packet] = drive("frames", script, payload="vdif", frames_per_second=2**24)
        assert packet["hex"][:16] == case["hex"]


def test_udpmon_data_headers(drive, vectors):
    for case in vectors["udpmon_data_headers"]:
        time = case["send_time_100ns"]
        script = [line("packets", size=64, first=case["frame_num"], time=time % 2**32 * 100)]
        [packet] = drive("frames", script, payload="udpmon")
        # The original's time wraps at 2^31 and goes negative. Ours keeps counting.
        digits = 48 if time >= 0 else 40
        assert packet["hex"][:digits] == case["hex"][:digits]


def test_arrivals(drive, vectors):
    for case in vectors["arrivals"]:
        first = case["first_seq"]
        flow = count(drive, evenly(number - first for number in case["arrivals"]))
        tail = case["sent"] - flow["expected"]
        runs = flow.runs + [(flow["expected"], tail)] * (tail > 0)
        found = {
            "received": flow["received"],
            "duplicates": flow["duplicated"],
            "lost": flow.lost + tail,
            "lost_head": flow["head"] if flow["received"] else None,
            "lost_tail": tail if flow["received"] else None,
            "loss_periods": [[start + first, length] for start, length in runs],
            "longest_loss_period": max([tail, *(length for length, _ in flow["runs"])]),
            "reordered": flow["reordered"],
        }
        assert found == {key: case[key] for key in found}, case["name"]
        assert_histogram(flow["extents"], case["reorder_extents"])


def test_timed(drive, vectors):
    for case in vectors["timed"]:
        options = {"histogram_origin_ns": 0, "histogram_width_ns": case["bin_width_ns"]}
        flow = count(drive, packets_of(case), case["send_ns"][1] - case["send_ns"][0], **options)
        gaps, variation = flow["gaps"], flow["delay"]["variation"]
        found = {
            "gap_mean_ns": gaps["span-ns"] / gaps["count"],
            "gap_population_sd_ns": math.sqrt(gaps["variance"]),
            "pdv_p50_ns": percentile(variation, 0.5),
            "pdv_p999_ns": percentile(variation, 0.999),
            "pdv_max_ns": percentile(variation, 1),
            "rfc3550_jitter_ns": flow["jitter-ns"],
            "wire_bps_ipv4": 8e9 * (case["datagram_bytes"] + 66) * gaps["count"] / gaps["span-ns"],
        }
        assert found == pytest.approx({key: case[key] for key in found}), case["name"]
        assert gaps["bins"] == case["histogram_bin_and_count"]
        assert flow["max-lateness-ns"] == max(case["late_time_ns"], default=0)
        assert_histogram(variation, case["pdv_ns"])


def test_drift(drive, vectors):
    for case in vectors["drift"]:
        assert case["window_ns"] == SECOND
        delay = count(drive, packets_of(case), case["send_ns"][1])["delay"]
        assert delay["drift-ppm"] == pytest.approx(case["skew_ppm"])
        assert_histogram(delay["variation"], case["pdv_ns"])


def test_pacing(drive, vectors):
    for case in vectors["pacing"]:
        script = [line("due", index=case["index"])]
        [due] = drive("schedule", script, numerator=SECOND, denominator=case["frames_per_second"])
        assert due["ns"] == case["offset_ns"]
