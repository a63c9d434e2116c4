"""From arrivals, through the engine's counting and the merge, to the figures that users read."""

import json

import pytest

from support.counting import Packet, count, evenly, stretch
from support.drivers import MS, SECOND, US
from support.participants import merged, participants, spec_of
from udpmon.analysis import figures
from udpmon.model.result import Packets
from udpmon.procedures import latency


@pytest.fixture(scope="module")
def vectors(reference_data):
    return json.loads((reference_data / "vectors.json").read_text())


def result_of(drive, script, sent, spec, **hosts):
    spacing = round(SECOND / spec.packet_rate)
    flow = count(drive, script, spacing, interval_ns=round(spec.interval * SECOND))
    return merged(spec, participants(spec, flow, sent, **hosts))


def test_arrival_vectors(drive, vectors):
    for case in vectors["arrivals"]:
        script = evenly(number - case["first_seq"] for number in case["arrivals"])
        result = result_of(drive, script, case["sent"], spec_of(spacing=1))
        packets, pattern = result["packets"], result["loss-pattern"]
        found = {
            "received": packets["received"],
            "duplicates": packets["duplicated"],
            "lost": packets["lost"],
            "lost_head": pattern.get("head"),
            "lost_tail": pattern.get("tail"),
            "loss_ratio": pytest.approx(packets["loss"]),
            "longest_loss_period": pattern["longest-run"],
            "reordered": packets["reordered"],
            "max_extent": result.get("reordering", {}).get("max-extent", 0),
        }
        assert found == {key: case[key] for key in found}, case["name"]
        assert pattern["runs"] == len(case["loss_periods"])


def test_timed_vectors(drive, vectors):
    for case in vectors["timed"]:
        first, zero = min(case["seq"]), min(case["send_ns"])
        times = zip(case["seq"], case["send_ns"], case["recv_ns"])
        script = [Packet(number - first, sent - zero, arrived) for number, sent, arrived in times]
        spec = spec_of(spacing=(case["send_ns"][1] - zero) / US, packet_size=case["datagram_bytes"])
        result = result_of(drive, script, max(case["seq"]) - first + 1, spec)
        found = {
            "gap_mean_ns": result["gaps"]["mean-us"] * US,
            "gap_population_sd_ns": result["gaps"]["deviation-us"] * US,
            "pdv_p50_ns": result["delay-variation"]["median-us"] * US,
            "pdv_p999_ns": result["delay-variation"]["p999-us"] * US,
            "pdv_max_ns": result["delay-variation"]["max-us"] * US,
            "rfc3550_jitter_ns": result["jitter"] * MS,
            "wire_bps_ipv4": result["wire-rate"],
        }
        assert found == pytest.approx({key: case[key] for key in found}), case["name"]


def test_attribution_vectors(drive, vectors):
    for case in vectors["attribution"]:
        hosts = {"refused": case["sender_not_sent"], "drops": case["receiver_socket_drops"]}
        script = [stretch(0, case["received"])]
        result = result_of(drive, script, case["scheduled"], spec_of(spacing=1), **hosts)
        assert result["packets"]["lost"] == case["lost"]
        assert result["loss-location"]["path"] == case["path"]
        assert ("not of the stream" in str(result.get("notes"))) == case["counters_disagree"]


def test_vectors_of_derived_figures(vectors):
    for case in vectors["buffer"]:
        assert figures.buffer_frames(case["pdv_ns"], case["frames_per_second"]) == case["frames"]
    for case in vectors["zero_loss_bounds"]:
        packets = Packets.counted(case["packets"], case["packets"])
        bounds = vars(figures.bounds(packets, case["datagram_bytes"]))
        expected = {"loss": case["loss_ratio_95"], "bit_error": case["ber_95"]}
        assert bounds == pytest.approx(expected, rel=1e-6, abs=0)
    for case in vectors["snr"]:
        packets = Packets.counted(10**6, round(10**6 * (1 - case["loss_ratio"])))
        assert 1 - figures.snr_cost(packets) == pytest.approx(case["snr_factor"])
    for case in vectors["latency_slope"]:
        line = latency.line_through(list(zip(case["size_bytes"], case["min_rtt_ns"])))
        assert line == pytest.approx((case["slope_ns_per_byte"], case["intercept_ns"]))


def test_a_modes_three_rates(drive):
    result = result_of(
        drive, [stretch(0, 64000, 15625)], 64000, spec_of(mode="VDIF_8000-4096-32-2")
    )
    rates = [result[key] for key in ("data-rate", "throughput", "wire-rate")]
    assert rates == pytest.approx([4096e6, 4116.48e6, 4150.272e6], rel=1e-9)
    assert result["gaps"]["mode-us"] == pytest.approx(15.625, abs=0.001)
    assert result["verdict"]["state"] == "pass"


@pytest.mark.slow
def test_a_week_with_an_outage_in_every_interval_stays_small_and_exact(drive):
    """Its numbers pass 2^32, and its timeline has coarsened many times."""
    spec = spec_of(mode="VDIF_8000-4096-32-2", duration="P7D", interval="PT10S")
    starts = range(0, 64000 * 7 * 86400, 64000 * 300)
    sent = starts.stop
    result = result_of(drive, [stretch(first, 10, 15625) for first in starts], sent, spec)
    assert result["packets"]["sent"] == 38_707_200_000
    assert result["packets"]["lost"] == sent - 10 * len(starts)
    assert len(result["outages"]["json"]) == 100
    assert sum(row["duration"] for row in result["intervals"]["json"]) == pytest.approx(7 * 86400)
    assert len(json.dumps(result, indent=2)) < 300_000


def scattered(lost, sent=100_000):
    """A stream 100 us apart that lacks single packets, evenly spread."""
    if not lost:
        return [stretch(0, sent, 100 * US)]
    period = sent // lost
    ends = [*range(period, period * lost, period), sent]
    return [stretch(a + 1, b - a - 1, 100 * US) for a, b in zip([0, *ends], ends)]


LATE = {"last-sent-ns": 10_100 * MS}
BATCHED = {"batch": 8, "batched": 100_000, "offload": "gso"}


@pytest.mark.parametrize(
    "lost, hosts, state, where",
    [
        (0, {}, "pass", (0, 0, 0, 0)),
        (10, {}, "pass", (0, 10, 0, 0)),
        (11, {}, "warn", (0, 11, 0, 0)),
        (100, {}, "warn", (0, 100, 0, 0)),
        (101, {}, "fail", (0, 101, 0, 0)),
        (50, {"drops": 50}, "inconclusive", (0, 0, 50, 0)),
        (200, {"refused": 200}, "inconclusive", (200, 0, 0, 0)),
        (200, {"drops": 150}, "inconclusive", (0, 50, 150, 0)),
        (200, {"drops": 50}, "fail", (0, 150, 50, 0)),
        (200, {"rx": {"interface-drops": 500}}, "inconclusive", (0, 0, 0, 200)),
        (200, {"refused": 50, "tx": {"interface-drops": 50}}, "fail", (50, 150, 0, 0)),
        # One counted drop may be a whole batch.
        (200, {"drops": 25, "tx": BATCHED, "rx": {"joined": 8}}, "inconclusive", (0, 0, 25, 175)),
        # The sender's bursts may have overrun a policer, but only those packets were in them.
        (200, {"tx": BATCHED}, "inconclusive", (0, 0, 0, 200)),
        (200, {"tx": {**BATCHED, "batched": 16}}, "fail", (0, 184, 0, 16)),
        (0, {"tx": LATE}, "inconclusive", (0, 0, 0, 0)),
        (200, {"tx": LATE}, "fail", (0, 200, 0, 0)),
        # 15 ms late is over 0.1 %, but one pause at the end explains it.
        (0, {"tx": {"last-sent-ns": 10_015 * MS, "longest-stall-ns": 15 * MS}}, "pass", (0,) * 4),
        (0, {"tx": {"last-sent-ns": 10_015 * MS}}, "inconclusive", (0, 0, 0, 0)),
    ],
)
def test_verdicts(drive, lost, hosts, state, where):
    result = result_of(drive, scattered(lost), 100_000, spec_of(spacing=100), **hosts)
    assert result["verdict"]["state"] == state
    assert result["loss-location"] == dict(zip(("sender", "path", "receiver", "unknown"), where))


@pytest.mark.parametrize("sent, state", [(29_999, "inconclusive"), (30_000, "pass")])
def test_a_clean_run_can_be_too_short_to_tell(drive, sent, state):
    result = result_of(drive, scattered(0, sent), sent, spec_of(spacing=100))
    assert result["verdict"]["state"] == state


@pytest.mark.parametrize(
    "gap, drops, state",
    [(99, 0, "pass"), (100, 0, "warn"), (10_000, 0, "fail"), (10_000, 10_000, "pass")],
)
def test_an_outage_counts_however_small_the_ratio_unless_a_host_made_it(drive, gap, drops, state):
    script = [stretch(0, 100, 100 * US), stretch(100 + gap, 29_900 - gap, 100 * US)]
    spec = spec_of(spacing=100, loss_warn=0.5, loss_fail=0.5)
    assert result_of(drive, script, 30_000, spec, drops=drops)["verdict"]["state"] == state


def test_a_filling_queue_warns_although_nothing_is_lost(drive):
    result = result_of(
        drive, [stretch(0, 50_000, 100 * US, slope=1000)], 50_000, spec_of(spacing=100)
    )
    assert result["verdict"]["state"] == "warn"
    assert "grew by 10 ms each second" in result["verdict"]["reasons"][0]


@pytest.mark.parametrize(
    "change, state, succeeded",
    [
        (lambda results: [results[0], None], "inconclusive", False),
        (
            lambda results: [{"succeeded": False, "error": "Took too long."}, results[1]],
            "inconclusive",
            False,
        ),
        (
            lambda results: [results[0], {**results[1], "receive": {"stations": 7}}],
            "inconclusive",
            False,
        ),
        (lambda results: [results[0], {"succeeded": True}], "inconclusive", False),
        (
            lambda results: [{**results[0], "stopped": "Cancelled."}, results[1]],
            "inconclusive",
            True,
        ),
        (lambda results: [results[0], {**results[1], "idle": "Held.", "held": True}], "idle", True),
    ],
)
def test_a_clean_stream_is_not_green_unless_both_ends_saw_it_through(
    drive, change, state, succeeded
):
    spec = spec_of(spacing=100)
    flow = count(drive, scattered(0), 100 * US, interval_ns=SECOND)
    result = merged(spec, change(participants(spec, flow, 100_000)))
    assert (result["verdict"]["state"], result["succeeded"]) == (state, succeeded)


@pytest.mark.parametrize(
    "script",
    [
        [stretch(0, 100, 100 * US), stretch(600, 29_400, 100 * US)],
        [stretch(0, 100, 100 * US), stretch(101, 14_950, 100 * US, delay=20 * MS, stride=2)],
    ],
    ids=["an outage", "a standing queue"],
)
def test_bursts_do_not_excuse_what_they_cannot_cause(drive, script):
    result = result_of(drive, script, 30_000, spec_of(spacing=100), tx=BATCHED)
    assert result["loss-location"]["path"] == result["packets"]["lost"]
    assert result["verdict"]["state"] == "fail"


def test_an_outage_is_dated_by_when_it_was_sent_even_if_the_sender_was_late(drive):
    """The sender slept through the second and third second, and lost packets in the fourth."""
    spec = spec_of(spacing=1000)
    flow = count(drive, [stretch(0, 1500, MS), stretch(1600, 400, MS)], MS)
    results = participants(spec, flow, 2000, tx={"last-sent-ns": 3999 * MS})
    results[0]["send"]["timeline"]["rows"] = [{"sent": 1000}, {}, {}, {"sent": 1000}]
    results[1]["receive"]["stations"][0]["timeline"]["rows"] = [
        {"received": 1000},
        {},
        {},
        {"received": 900},
    ]
    (outage,) = merged(spec, results)["outages"]["json"]
    assert (outage["offset-s"], outage["start"]) == (3.5, "2027-01-15T08:00:03.500Z")
