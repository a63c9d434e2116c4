"""Who is charged with a loss, from made-up reports in which the truth is known."""

import random

import pytest

from support.live import reasons
from support.participants import merged, participants, spec_of

SENT = 40_000  # in ten seconds


class Counted(dict):
    """One flow's figures as the receiver's engine gives them, for these lost packets."""

    def __init__(self, lost, number=0, classes=None, duplicated=0):
        lost = set(lost)
        super().__init__(
            {"flow": number, "expected": SENT, "received": SENT - len(lost), "head": 0},
            **{"duplicated": duplicated, "reordered": 0, "too-late": 0, "window": 1 << 20},
            **{"max-lateness-ns": 0, "extents": [], "runs": [[1, len(lost)]] if lost else []},
        )
        if classes:
            arrived = [kind for number, kind in enumerate(classes) if number not in lost]
            self["received-by-class"] = [arrived.count(kind) for kind in range(3)]
        seconds = [number // 4000 for number in lost]
        self.intervals = [{"index": i, "received": 4000 - seconds.count(i)} for i in range(10)]
        self.outages = []


def result_of(lost, classes=None, duplicated=0, **hosts):
    spec = spec_of(spacing=250)
    reports = participants(spec, Counted(lost, 0, classes, duplicated), SENT, **hosts)
    if classes:
        step = reports[0]["send"]["steps"][0]
        step["flows"][0]["sent-by-class"] = [classes.count(kind) for kind in range(3)]
        step.update({"batch": 16, "batched": classes.count(2), "ahead": classes.count(2)})
    return merged(spec, reports)


def in_bursts(size, first=0, last=SENT):
    """0 is for an even packet, 1 for the first of a burst, and 2 for the rest of it."""
    return [(2 if n % size else 1) if first <= n < last else 0 for n in range(SENT)]


def at_random(share, seed):
    return random.Random(seed).sample(range(SENT - 1), round(share * SENT))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("share", [0.01, 0.03, 0.3])
@pytest.mark.parametrize("classes", [in_bursts(16), in_bursts(4, 0, 9000)], ids=["all", "some"])
def test_bursts_do_not_excuse_loss_that_strikes_every_packet_alike(classes, share, seed):
    result = result_of(at_random(share, seed), classes)
    assert result["verdict"]["state"] == "fail"
    assert result["loss-location"]["path"] == result["packets"]["lost"]


def test_a_run_of_losses_during_bursts_is_the_paths_although_no_even_packet_was_lost():
    lost = [first + n for first in (1000, 3000, 5000) for n in range(100)]
    assert result_of(lost, in_bursts(16, 0, 6000))["loss-location"]["path"] == 300


@pytest.mark.parametrize("strays", [[], [16, 3200]], ids=["exact", "two-leaders-too"])
def test_a_shallow_policer_that_takes_the_tails_of_bursts_is_not_blamed(strays):
    tails = [n for n in range(SENT - 1) if n % 16 >= 12]
    result = result_of(tails + strays, in_bursts(16))
    assert result["loss-location"]["path"] <= 2 * len(strays)
    assert result["verdict"]["codes"] == ["lost-in-bursts"]
    assert "interface" not in reasons(result)


def test_a_lossy_link_behind_a_shallow_policer_still_fails():
    tails = [n for n in range(SENT - 1) if n % 16 >= 12]
    result = result_of(tails + at_random(0.02, 1), in_bursts(16))
    assert result["verdict"]["state"] == "fail"
    assert 0.005 * SENT < result["loss-location"]["path"] < 0.02 * SENT


def ports(*rises, **more):
    rows = [dict(zip(("start", "end", "drops"), rise), counter="eth0 missed") for rise in rises]
    return {"ports": {"rises": rows, "total": sum(rise[2] for rise in rises), **more}}


@pytest.mark.parametrize("end, cause", [("tx", "sender"), ("rx", "receiver")])
def test_a_counter_excuses_only_the_loss_of_the_time_when_it_rose(end, cause):
    lost = range(8000, 12000, 10)  # in the third second
    excused = result_of(lost, **{end: ports((2.1, 2.9, 400))})
    assert excused["verdict"]["codes"] == [f"lost-at-{cause}-port"]
    assert "eth0 missed" in reasons(excused) and "bursts" not in reasons(excused)
    assert result_of(lost, **{end: ports((7.0, 8.0, 4000))})["loss-location"]["path"] == 400


@pytest.mark.parametrize(
    "checksums, overflows, path, receiver",
    [(400, 0, 400, 0), (0, 400, 0, 400), (300, 100, 300, 100), (9000, 400, 0, 400)],
)
def test_a_bad_checksum_is_damage_on_the_path_and_no_overflow(checksums, overflows, path, receiver):
    counters = ports(**{"checksum-errors": checksums, "buffer-errors": overflows})
    result = result_of(at_random(0.01, 0), drops=400, rx=counters)
    assert (result["loss-location"]["path"], result["loss-location"]["receiver"]) == (
        path,
        receiver,
    )
    assert result["packets"].get("damaged", 0) == path
    assert ("damaged" in reasons(result)) == (path > 0) != ("rmem_max" in reasons(result))


@pytest.mark.parametrize("twice, state", [(1, "pass"), (400, "warn"), (SENT, "warn")])
def test_duplicates_warn(twice, state):
    assert result_of([], duplicated=twice)["verdict"]["state"] == state


@pytest.mark.parametrize(
    "losses, state, named",
    [
        ({7: 100}, "fail", True),
        ({7: 20}, "warn", True),
        ({7: 3}, "pass", False),
        ({**dict.fromkeys(range(32), 400), 7: 460}, "fail", False),
        ({**dict.fromkeys(range(32), 400), 7: 4000}, "fail", True),
    ],
)
def test_one_lossy_flow_is_not_hidden_by_the_total(losses, state, named):
    spec = spec_of(spacing=250, parallel=32)
    flows = [Counted(range(losses.get(number, 0)), number) for number in range(32)]
    reports = participants(spec, flows[0], SENT, rx={"flows": flows})
    send = reports[0]["send"]
    send["steps"][0]["flows"] = [{"flow": n, "sent": SENT, "refused": 0} for n in range(32)]
    send["timeline"]["rows"] = [{"sent": 32 * SENT}]
    received = sum(flow["received"] for flow in flows)
    reports[1]["receive"]["stations"][0]["timeline"]["rows"] = [{"received": received}]
    result = merged(spec, reports)
    assert (result["verdict"]["state"], "Flow 7 lost" in reasons(result)) == (state, named)


def test_without_the_senders_report_the_receivers_counts_remain_and_blame_nobody():
    spec = spec_of(spacing=250)
    result = merged(spec, [None, participants(spec, Counted(range(50)), SENT)[1]])
    assert (result["succeeded"], result["partial"]) == (False, True)
    assert (result["packets"]["received"], result["loss-location"]["unknown"]) == (SENT - 50, 50)


@pytest.mark.parametrize("change", [{"schema": 2}, {"receive": {"stations": 7}}, {"start": "now"}])
def test_a_report_that_cannot_be_read_names_its_host(change):
    spec = spec_of(spacing=250)
    sender, receiver = participants(spec, Counted([]), SENT)
    result = merged(spec, [sender, {**receiver, **change}])
    assert "correlator.example.net" in result["error"] and "versions" in result["error"]


def test_a_bug_in_the_analysis_is_called_one(monkeypatch):
    monkeypatch.setattr("udpmon.analysis.figures.snr_cost", lambda packets: 1 / 0)
    result = result_of([])
    assert (result["succeeded"], result["verdict"]["codes"]) == (False, ["internal-error"])
    assert "bug in udpmon" in result["error"] and "version" not in result["error"]


def unseen_bursts(lost, runs=None, variation=None, classes=None, **step):
    """The result of a sender that does not see all its bursts, with these keys in its step."""
    spec, counted = spec_of(spacing=250), Counted(lost, 0, classes)
    counted["runs"] = runs or counted["runs"]
    if variation:
        counted["delay"] = {"first-min-ns": 0, "variation": variation}
    reports = participants(spec, counted, SENT)
    reports[0]["send"]["steps"][0].update(step)
    if classes:
        [flow] = reports[0]["send"]["steps"][0]["flows"]
        flow["sent-by-class"] = [classes.count(kind) for kind in range(3)]
    return merged(spec, reports)


TWO_WORKERS = [{"flows": 1, "cpu-ns": 1, "last-due-ns": 10**10, "last-sent-ns": 10**10}] * 2


@pytest.mark.parametrize(("ahead", "path"), [(0, 400), (150, 250), (30_000, 0)])
def test_workers_that_may_have_crowded_each_other_are_not_the_paths_fault(ahead, path):
    result = unseen_bursts(at_random(0.01, 1), workers=TWO_WORKERS, ahead=ahead)
    assert (result["loss-location"]["path"], result["packets"]["lost"]) == (path, 400)
    assert result["verdict"]["state"] == ("fail" if path else "inconclusive")


BATCHING = {"classes": in_bursts(8), "workers": TWO_WORKERS, "batch": 8, "ahead": 35_000}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("share", [0.002, 0.01, 0.03])
def test_random_loss_is_the_paths_however_many_workers_sent(share, seed):
    result = unseen_bursts(at_random(share, seed), **BATCHING)
    assert result["loss-location"]["path"] == result["packets"]["lost"]


@pytest.mark.parametrize(
    ("places", "runs"),
    [(range(8), [[8, 50]]), ([7], [[1, 50]]), ([0], [[1, 50]]), ([3, 5, 7], [[1, 150]])],
    ids=["whole-batches", "tails", "leaders", "every-other"],
)
def test_batches_that_met_another_workers_are_not_the_paths_fault(places, runs):
    lost = [first + place for first in range(0, SENT, 800) for place in places]
    assert unseen_bursts(lost, runs, **BATCHING)["loss-location"]["path"] == 0


def test_an_outage_is_the_paths_however_many_workers_sent():
    result = unseen_bursts(range(1000, 1400), [[400, 1]], workers=TWO_WORKERS, ahead=30_000)
    assert result["loss-location"]["path"] == 400


@pytest.mark.parametrize(("late", "path"), [([], 400), ([[2_500_000, 10]], 300)])
def test_packets_that_the_kernel_launched_late_excuse_only_the_bursts_behind_them(late, path):
    """Ten packets were each ten spacings late."""
    result = unseen_bursts(at_random(0.01, 1), variation=[[5000, 39_000], *late], launched=True)
    assert result["loss-location"]["path"] == path
    assert "on-time" not in result["pacing"]
