"""Each fast path, and what the engine does on a kernel that lacks it. Loopback loses nothing, so
every packet is received once, in order, unless the receiver's socket says that it dropped it."""

import csv

import pytest

from support.drivers import MS

pytestmark = pytest.mark.slow

# A send takes 1 ms under "slow-sends", so this spacing needs batches on any host.
NEEDS_BATCHES = ["--spacing", "250", "--count", "1500"]


def assert_exact(result):
    packets = result["packets"]
    dropped = result["hosts"]["receiver"]["socket-drops"] * result["pacing"]["burst"]
    assert packets["lost"] <= dropped
    assert packets["received"] > 0
    faults = [packets.get(key, 0) for key in ("duplicated", "reordered", "foreign", "corrupted")]
    assert faults == [0, 0, 0, 0]


def offloads(result):
    return [result["hosts"][end]["offload"] for end in ("sender", "receiver")]


def notes(result):
    return " ".join(result.get("notes", ()))


def times_of(path):
    """The number, send time and delay of each packet."""
    with open(path) as file:
        rows = list(csv.DictReader(file))
    start = int(rows[0]["sent_ns"])
    return [(int(r["sequence"]), int(r["sent_ns"]) - start, int(r["delay_ns"])) for r in rows]


@pytest.mark.parametrize(
    ("faults", "size", "used"),
    [
        ([], 1472, ["gso", "gro"]),
        ([], 8040, ["gso", "gro"]),
        (["no-segment"], 1472, ["sendmmsg", "gro"]),
        (["no-segment", "short-count"], 1472, ["sendmmsg", "gro"]),
        (["segment-eio"], 8040, ["sendmmsg", "gro"]),
        (["no-gro"], 8040, ["gso", "none"]),
        (["no-connect"], 8040, ["gso", "gro"]),
        (["no-peek"], 8040, ["gso", "gro"]),
        (["peek-ignored"], 8040, ["gso", "gro"]),
    ],
)
def test_batches_are_counted_exactly_and_named(run_with, faults, size, used):
    result, struck = run_with(["slow-sends", *faults], *NEEDS_BATCHES, "--packet-size", size)
    assert struck == {"slow-sends", *faults}
    assert_exact(result)
    assert offloads(result) == used
    assert result["loss-location"]["sender"] == 0
    assert result["gaps"]["coarse"]
    assert ("batched with sendmmsg" in notes(result)) == ("sendmmsg" in used)


def test_a_payload_check_reads_all_of_each_joined_packet(run_with):
    result, _ = run_with(["slow-sends"], *NEEDS_BATCHES, "--packet-size", 8040, "--check-payload")
    assert offloads(result) == ["gso", "gro"]
    assert result["packets"]["corrupted"] == 0
    assert_exact(result)


def test_a_slow_sender_without_offload_gives_the_rate_that_it_reached(run_with):
    result, _ = run_with(["slow-sends"], "--spacing", 250, "--duration", "0.5s", "--no-offload")
    assert_exact(result)
    assert offloads(result) == ["none", "none"]
    assert result["pacing"]["burst"] == 1
    assert result["pacing"]["rate-ratio"] < 0.26
    assert result["verdict"]["state"] == "inconclusive"


def test_without_kernel_timestamps_the_receiver_reads_its_clock(run_with):
    result, _ = run_with(["no-stamps"], "--spacing", 1000, "--count", 300)
    assert_exact(result)
    assert result["hosts"]["receiver"]["timestamps"] == "user"
    assert "no kernel timestamps" in notes(result)
    assert result["gaps"]["mean-us"] > 500


@pytest.mark.paced
@pytest.mark.parametrize("fault", ["no-preload", "segment-eio", "no-segment"])
def test_a_preload_that_the_kernel_refuses_loses_no_packet(run_with, fault):
    result, struck = run_with([fault], "--spacing", 5000, "--count", 60, "--check-payload")
    assert_exact(result)
    assert (result["packets"]["sent"], result["loss-location"]["sender"]) == (60, 0)
    assert struck, "the sender was never far enough ahead of a deadline to preload"


@pytest.mark.paced
def test_a_preload_that_misses_its_deadline_is_withdrawn_and_stamped_again(run_with, tmp_path):
    table = tmp_path / "times.csv"
    options = ["--spacing", 50_000, "--count", 20, "--check-payload", "--packet-times", table]
    result, struck = run_with(["late-odd-preloads"], *options)
    assert_exact(result)
    # With their first stamps, the packets that were held would seem 20 ms longer on the way.
    delays = sorted(delay for _, _, delay in times_of(table))
    assert delays[15] - delays[0] < 10 * MS
    assert struck, "the sender was never far enough ahead of a deadline to preload"


def test_repeated_stalls_bring_bursts_that_are_reported_and_capped(run_with, tmp_path):
    table = tmp_path / "times.csv"
    spacing = MS // 5
    options = ["--spacing", spacing // 1000, "--count", 4000, "--packet-times", table]
    result, _ = run_with(["stalls"], *options)
    assert_exact(result)
    assert result["pacing"]["burst"] > 1
    assert result["gaps"]["coarse"]

    # The longest nap is 8 ms, and waking may take half as long again. A batch adds its own span.
    allowed = 12 * MS + (45 * spacing if offloads(result)[0] != "none" else spacing)
    furthest_behind = float("-inf")
    for number, sent, _ in times_of(table):
        behind = sent - number * spacing / 1.1
        furthest_behind = max(furthest_behind, behind)
        assert furthest_behind - behind <= allowed


def test_without_offload_repeated_stalls_bring_no_bursts(run_with, tmp_path):
    table = tmp_path / "times.csv"
    options = ["--spacing", 200, "--count", 2000, "--no-offload", "--packet-times", table]
    result, _ = run_with(["stalls"], *options)
    assert_exact(result)
    assert result["pacing"]["burst"] == 1
    sent = [time for _, time, _ in times_of(table)]
    # Catching up may halve a gap of 200 us, counting from a release up to 0.1 us late.
    assert min(after - before for before, after in zip(sent, sent[1:])) >= MS / 10 - 100


@pytest.mark.parametrize("faults", [[], ["no-txtime"]], ids=["no-queue", "old-kernel"])
def test_launch_times_that_nothing_heeds_leave_the_pacing_to_the_sender(run_with, faults):
    result, struck = run_with(faults, "--launch-time", "fq", "--spacing", 2000, "--count", 100)
    assert struck == set(faults)
    assert_exact(result)
    assert "launch-time" not in result["hosts"]["sender"]
    assert "did not hold packets" in notes(result)
    assert "on-time" in result["pacing"]
