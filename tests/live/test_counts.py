"""Through a relay that drops, repeats and holds known packets, every count is exact."""

import csv
import io
import json
import random
import socket
import subprocess
import time

import pytest

from support import live
from udpmon.archive import open_archive
from udpmon.views import text

# Without bursts, every loss is the relay's, even on a busy machine.
SMALL = ["--packet-size", "200", "--spacing", "1000", "--no-offload"]


def in_order(*arrivals):
    """A rule that holds everything back until the last packet, then sends these in this order."""
    seen = {}

    def rule(number, packet):
        seen[number] = packet
        return [(0, seen[each]) for each in arrivals] if number == max(arrivals) else []

    return rule


def dropping(numbers):
    return lambda number, packet: [] if number in numbers else [(0, packet)]


def counts(result):
    return [result["packets"][key] for key in ("sent", "lost", "duplicated", "reordered")]


def test_late_is_not_lost(pair):
    pair.relay(rule=in_order(0, 1, 2, 5, 3, 4, 6, 7, 8, 9))
    result = pair.run(*SMALL, "--count", 10)
    assert counts(result) == [10, 0, 0, 2]
    assert result["reordering"]["max-extent"] == 2


def test_a_duplicate_does_not_cancel_a_loss(pair):
    pair.relay(rule=in_order(0, 1, 2, 5, 4, 4, 6, 7, 8, 9))
    assert counts(pair.run(*SMALL, "--count", 10)) == [10, 1, 1, 1]


def test_head_and_tail_loss_count(pair):
    pair.relay(rule=dropping({0, 1, 50, *range(91, 100)}))
    result = pair.run(*SMALL, "--count", 100)
    assert counts(result) == [100, 12, 0, 0]
    pattern = result["loss-pattern"]
    assert [pattern[key] for key in ("head", "tail", "runs", "longest-run")] == [2, 9, 3, 9]
    assert result["loss-location"]["path"] == 12
    assert result["verdict"]["state"] == "fail"


def test_a_tail_that_is_held_is_not_lost(pair):
    pair.relay(rule=lambda number, packet: [(0.2 if number > 90 else 0, packet)])
    result = pair.run(*SMALL, "--count", 100)
    assert counts(result) == [100, 0, 0, 0]
    assert result["delay-variation"]["max-us"] > 150_000


def test_the_loss_is_one_figure_in_json_text_and_archive(pair, tmp_path):
    pair.relay(rule=lambda number, packet: [] if number % 10 in (2, 5, 6) else [(0, packet)])
    archive = tmp_path / "runs.sqlite"
    result = pair.run(*SMALL, "--count", 200, "--archive", archive)
    assert result["packets"]["loss"] == 0.3
    assert "30 %" in text.render(result)
    assert open_archive(str(archive)).get(result["id"]) == result


@pytest.mark.parametrize("arrive", [0, 1])
def test_undefined_figures_are_absent(pair, arrive):
    pair.relay(rule=dropping(range(arrive, 20)))
    result = pair.run(*SMALL, "--count", 20)
    assert result["packets"]["received"] == arrive
    assert result["verdict"]["state"] == "fail"
    assert (result["throughput"] > 0) == bool(arrive)
    assert not {"gaps", "jitter", "delay-variation"} & set(result)


@pytest.mark.parametrize(("flows", "workers"), [(1, 1), (3, 1), (3, 2), (4, 4)])
def test_seeded_faults_in_every_flow(pair, flows, workers):
    chosen = random.Random(7).sample(range(3, 90, 2), 30)
    dropped, repeated, swapped = chosen[:10], chosen[10:20], chosen[20:]
    held = {}

    def rule(number, packet):
        flow = packet[14]
        if number in swapped:
            held[flow] = packet
            return []
        copies = [packet] * (0 if number in dropped else 2 if number in repeated else 1)
        return [(0, each) for each in copies + ([held.pop(flow)] if flow in held else [])]

    pair.relay(rule=rule)
    spread = ["--parallel", flows, "--workers", workers]
    result = pair.run(*SMALL, "--count", 100, *spread, "--interval", "100ms")
    assert [len(host["worker-loads"]) for host in result["hosts"].values()] == [workers] * 2
    assert counts(result) == [100 * flows, 10 * flows, 10 * flows, 10 * flows]
    assert [counts(flow) for flow in result["flows"]["json"]] == [[100, 10, 10, 10]] * flows


def test_an_outage_has_its_time_and_its_packets_are_logged(pair, tmp_path):
    pair.relay(rule=dropping({7, *range(100, 150), 199}))
    lost, times = tmp_path / "lost.csv", tmp_path / "times.csv"
    logs = ["--lost-packets", lost, "--packet-times", times, "--skip-packets", 5]
    result = pair.run(*SMALL, "--count", 200, *logs)
    (outage,) = result["outages"]["json"]
    assert (outage["offset-s"], outage["duration-ms"], outage["packets"]) == (0.1, 50.0, 50)
    assert outage["start"] > result["start"]

    rows = list(csv.DictReader(lost.open()))
    runs = [(row["first_sequence"], row["packets"]) for row in rows]
    assert runs == [("7", "1"), ("100", "50"), ("199", "1")]
    rows = list(csv.DictReader(times.open()))
    assert [int(row["sequence"]) for row in rows] == [5, 6, *range(8, 100), *range(150, 199)]
    assert [row["ipdv_ns"] == "" for row in rows[:4]] == [True, False, True, False]
    assert all(0 < int(row["delay_ns"]) < 5e9 for row in rows)  # one clock serves both ends


def test_the_payload_check_finds_one_changed_bit(pair):
    def rule(number, packet):
        return [(0, packet[:-1] + bytes([packet[-1] ^ (number in (3, 70))]))]

    pair.relay(rule=rule)
    assert pair.run(*SMALL, "--count", 100)["packets"]["lost"] == 0
    packets = pair.run(*SMALL, "--count", 100, "--check-payload")["packets"]
    assert (packets["corrupted"], packets["lost"]) == (2, 2)


@pytest.mark.slow
def test_strays_are_foreign_and_get_no_answer(pair):
    client = pair.streaming(*SMALL, "--duration", "4s")
    strays = [b"", b"x", bytes(200), b"\xff" * 200, b"UDPMON\x01\xff" + bytes(120), bytes(9000)]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
        for stray in strays:
            stranger.sendto(stray, (pair.dest, 14233))
        result = live.result_of(client)
        with pytest.raises(BlockingIOError):
            stranger.recv(100, socket.MSG_DONTWAIT)
    assert counts(result)[1:] == [0, 0, 0]
    assert result["packets"]["foreign"] == len(strays)


def test_baseband_decodes_the_frames_on_the_wire(pair):
    from astropy import units
    from baseband import vdif

    captured = []

    def rule(number, packet):
        captured.append((packet, time.time()))
        return [(0, packet)]

    pair.relay(rule=rule)
    before = time.time()
    result = pair.run("--mode", "VDIF_8000-64/5-2-2", "--station", "Ef", "--count", 250)
    assert [int.from_bytes(packet[:8], "little") for packet, _ in captured] == list(range(250))
    frames = [vdif.VDIFFrame.fromfile(io.BytesIO(packet[8:])) for packet, _ in captured]
    header = frames[0].header
    assert (header.station, header.nchan, header.bps, header.payload_nbytes) == ("Ef", 2, 2, 8000)
    times = [frame.header.get_time(frame_rate=200 * units.Hz).unix for frame in frames]
    assert before < times[0] <= captured[0][1]
    assert [round((each - times[0]) * 200) for each in times] == list(range(250))
    levels = [(frames[9].data == level).mean() for level in set(frames[9].data.ravel())]
    assert levels == pytest.approx([0.25] * 4, abs=0.02)
    assert result["offered"]["data-rate"] == 12.8e6


@pytest.mark.slow
def test_latency_finds_a_known_delay(pair):
    pair.relay(delay_s=0.02)
    result = pair.run("--measurement", "latency", "--duration", "2s", "--packet-sizes", "64,1000")
    assert 20_000 <= result["latency"]["min-us"] < 25_000
    assert [row["packet-size"] for row in result["latency"]["json"]] == [64, 1000]
    assert result["verdict"]["state"] == "pass"


def test_a_foreign_locale_changes_no_number(pair, tmp_path):
    made = subprocess.run(
        ["sh", "-c", 'localedef -i de_DE -f ISO-8859-1 "$0"', tmp_path / "de_DE"],
        capture_output=True,
    )
    if made.returncode:
        pytest.skip("needs localedef and the de_DE locale's source (Debian: locales)")
    pair.env.update(LOCPATH=str(tmp_path), LC_ALL="de_DE")
    output = tmp_path / "result.json"
    result = pair.run(*SMALL, "--count", 50, "--reverse", "--output", output)
    assert counts(result) == [50, 0, 0, 0]
    assert result["gaps"]["deviation-us"] > 0
    assert json.loads(output.read_text()) == result
