"""Which rises of a drop counter may excuse loss, on a made-up host with a made-up clock."""

import tracemalloc

import pytest

from udpmon.host.drops import DropWatch
from udpmon.host.links import Link
from udpmon.host.queues import Queue
from udpmon.host.sampler import BUFFER_ERRORS, CHECKSUM_ERRORS, Counter, Sample

VETH, NIC, VLAN, OTHER = 2, 3, 4, 5
DROPPED = Counter(VETH, "rx_dropped")
FILTER = Counter(VETH, "ingress filter")
CODEL = Counter(VETH, "fq_codel queue", queued=True)
MISSED = Counter(NIC, "rx_missed_errors", cached=True)
NIC_DROPPED = Counter(NIC, "rx_dropped", cached=True)
OUT_OF_BUFFER = Counter(NIC, "rx_out_of_buffer", cached=True, repeated=True)


class Bench:
    """A host whose counters gain what the test says, between samples that are 0.2 s apart."""

    def __init__(self, watched=VETH, sending=False):
        self.now, self.gains, self.queues = 1000.0, {}, []
        links = [
            Link(VETH, "veth0", kind="veth"),
            Link(NIC, "eth0"),
            Link(VLAN, "eth0.7", kind="vlan", parent=NIC),
            Link(OTHER, "veth1", kind="veth"),
        ]
        self.links = {link.number: link for link in links}
        self.watch = DropWatch(sending, self.read, lambda: self.now)
        self.watch.watch([watched])

    def read(self):
        gains, self.gains = self.gains, {}
        return Sample(dict(self.links), self.queues, gains)

    def wait(self, seconds, each_sample=None, tick=0.2):
        for _ in range(round(seconds / tick)):
            self.now += tick
            for counter, drops in (each_sample or {}).items():
                self.gains[counter] = self.gains.get(counter, 0) + drops
            self.watch.sample()

    def step(self, seconds, each_sample=None, number=0):
        self.watch.begin(number)
        self.wait(seconds, each_sample)
        self.watch.end(number)

    def linger(self, each_sample=None):
        started = self.now
        while self.watch.linger_seconds():
            self.wait(0.2, each_sample)
        return self.now - started

    def excused(self, step=0):
        return sum(rise.drops for rise in self.watch.evidence(step).rises)


def test_a_rise_is_placed_at_its_time_in_the_step():
    bench = Bench()
    bench.wait(1)
    bench.watch.begin(0)
    bench.wait(3)
    bench.watch.begin(0)
    bench.wait(0.2, {FILTER: 70})
    while_running = bench.watch.evidence(0)
    bench.wait(3)
    bench.watch.end(0)
    assert bench.linger() == pytest.approx(1.1, abs=0.11)
    assert bench.watch.evidence(0) == while_running
    (rise,) = while_running.rises
    assert (rise.counter, rise.drops, while_running.total) == ("veth0 ingress filter", 70, 70)
    assert 2.9 <= rise.start <= 3.0 and 3.2 <= rise.end <= 3.5


@pytest.mark.parametrize("sampled_first", [False, True])
def test_a_step_that_is_announced_late_keeps_its_drops_and_their_times(sampled_first):
    bench = Bench()
    bench.wait(1)
    # The process is held up for 30 s, and the step begins at the start of that.
    bench.now += 30
    bench.gains[FILTER] = 900
    if sampled_first:
        bench.watch.sample()
    bench.step(1)
    bench.linger()
    (rise,) = bench.watch.evidence(0).rises
    assert (rise.drops, rise.start, rise.end) == (900, 0, 30)


def test_a_quiet_virtual_interface_needs_no_lingering():
    bench = Bench()
    bench.step(5, {Counter(OTHER, "rx_dropped"): 9})
    assert (bench.linger(), bench.watch.evidence(0).total, bench.excused()) == (0, 0, 0)


def test_an_interface_may_be_named_after_its_drops():
    bench = Bench()
    bench.step(5, {Counter(OTHER, "rx_dropped"): 9})
    bench.watch.watch([OTHER, VETH, 99])
    assert (bench.excused(), bench.watch.names()) == (225, ["veth0", "veth1"])


def test_an_interface_that_vanishes_keeps_its_drops():
    bench = Bench()
    bench.step(1, {FILTER: 9})
    del bench.links[VETH]
    bench.linger()
    assert (bench.excused(), bench.watch.names()) == (45, ["veth0"])


@pytest.mark.parametrize(("watched", "counter"), [(VETH, DROPPED), (VLAN, NIC_DROPPED)])
@pytest.mark.parametrize(("before", "after"), [(40, 40), (0, 40), (40, 0)])
def test_a_steady_flood_excuses_nothing(watched, counter, before, after):
    bench = Bench(watched)
    bench.wait(0.6, {counter: before} if before else None)
    bench.step(10, {counter: 40})
    bench.linger({counter: after} if after else None)
    assert bench.excused() == 0
    assert 2000 <= bench.watch.evidence(0).total <= 2120


@pytest.mark.parametrize("period", [0.6, 1, 2])
def test_a_flood_in_bursts_excuses_nothing(period):
    bench = Bench()
    bench.watch.begin(0)
    for sample in range(1, 62):
        bench.wait(0.2, {DROPPED: 500} if sample % round(period / 0.2) == 2 else None)
        if sample == 50:
            bench.watch.end(0)
    assert (bench.watch.linger_seconds() < 0.2, bench.excused()) == (True, 0)


def test_a_small_background_is_subtracted():
    bench = Bench()
    bench.wait(10, {DROPPED: 10})
    bench.step(10, {DROPPED: 110})
    bench.linger({DROPPED: 10})
    assert 5000 <= bench.excused() <= 5100


def test_a_stray_frame_or_two_takes_nothing_from_a_real_rise():
    bench = Bench()
    bench.wait(0.4, {DROPPED: 1})
    bench.wait(0.2)
    bench.step(10, {DROPPED: 1})
    bench.linger()
    assert bench.excused() == 50


def test_a_worthless_counter_does_not_spoil_another():
    bench = Bench()
    bench.step(10, {DROPPED: 100, FILTER: 3})
    bench.linger({DROPPED: 100})
    assert bench.excused() == 150


@pytest.mark.parametrize("trickle", [None, {MISSED: 1}])
def test_a_cached_counter_is_waited_for_and_reaches_back(trickle):
    bench = Bench(VLAN)
    bench.step(5, trickle)
    bench.wait(1.8, trickle)
    assert bench.watch.linger_seconds() > 0.2
    bench.wait(0.2, {MISSED: 8000})
    assert bench.linger(trickle) <= 0.41
    rise = max(bench.watch.evidence(0).rises, key=lambda rise: rise.drops)
    assert (rise.counter, rise.drops) == ("eth0 rx_missed_errors", pytest.approx(8000, abs=15))
    assert rise.start <= 4.8 and rise.end >= 5


def test_a_cached_rise_may_be_either_step_s_but_is_in_one_total():
    bench = Bench(NIC)
    bench.step(1, number=0)
    bench.wait(0.2)
    bench.watch.begin(1)
    bench.wait(0.2, {MISSED: 300})
    bench.watch.end(1)
    bench.wait(3)
    bench.step(1, number=2)
    assert [bench.excused(step) for step in range(3)] == [300, 300, 0]
    assert sum(bench.watch.evidence(step).total for step in range(3)) == 300


def test_steps_that_follow_closely_keep_their_own_drops():
    bench = Bench()
    for number, drops in enumerate([0, 50, 0, 7]):
        bench.step(1, {FILTER: drops} if drops else None, number)
        bench.now += 0.03
    bench.linger()
    assert [bench.excused(step) for step in range(4)] == [0, 250, 0, 35]


@pytest.mark.parametrize(
    "gains",
    [{OUT_OF_BUFFER: 10}, {OUT_OF_BUFFER: 10, MISSED: 10}, {OUT_OF_BUFFER: 10, NIC_DROPPED: 10}],
)
def test_a_driver_counter_that_the_kernel_repeats_counts_once(gains):
    bench = Bench(NIC)
    bench.step(2, gains)
    bench.linger()
    assert (bench.excused(), bench.watch.evidence(0).total) == (100, 100)


def test_a_queue_that_drains_after_the_step_still_drops_the_step_s_packets():
    bench = Bench(sending=True)
    bench.watch.begin(0)
    # The queue sends 100 kB a sample, fills for 2 s, and then takes 2 s to drain.
    for sample in range(1, 21):
        backlog = 100_000 * min(sample, 20 - sample)
        bench.queues = [Queue(VETH, "fq_codel", 0, backlog, sent=100_000 * sample)]
        bench.wait(0.2, {CODEL: 20})
        if sample == 10:
            bench.watch.end(0)
    bench.linger()
    evidence = bench.watch.evidence(0)
    assert (bench.excused(), evidence.backlog_bytes) == (400, 1_000_000)
    assert max(rise.start for rise in evidence.rises) < 2


def test_a_queue_that_other_traffic_overfills_excuses_nothing():
    bench = Bench(sending=True)
    bench.watch.begin(0)
    for sample in range(1, 40):
        bench.queues = [Queue(VETH, "fq_codel", 0, 5000, sent=200_000 * sample)]
        bench.wait(0.2, {CODEL: 20})
        if sample == 30:
            bench.watch.end(0)
    assert bench.excused() == 0


@pytest.mark.parametrize(("sent_each_sample", "stranded"), [(10_000, 80), (60_000, 0)])
def test_packets_that_stay_queued_after_the_step_may_be_missed(sent_each_sample, stranded):
    bench = Bench(sending=True)
    bench.watch.begin(0)
    # Other traffic keeps the queue at 100 packets of 1,000 bytes, even after the step.
    for sample in range(1, 20):
        bench.queues = [Queue(VETH, "tbf", 0, 100_000, 0, sent_each_sample * sample, 100)]
        bench.wait(0.2)
        if sample == 10:
            bench.watch.end(0)
    assert (bench.excused(), bench.watch.evidence(0).total) == (stranded, 0)


def test_netem_s_delay_is_no_backlog():
    bench = Bench(sending=True)
    bench.queues = [Queue(VETH, "netem", 0, backlog=90_000, delayed=89_000, length=90)]
    bench.step(1)
    assert bench.watch.evidence(0).backlog_bytes == 1000
    assert bench.excused() == 1


def test_udp_errors_are_given_apart_from_drops():
    bench = Bench()
    bench.wait(1, {CHECKSUM_ERRORS: 1})
    bench.wait(1)
    bench.step(1, {CHECKSUM_ERRORS: 3, BUFFER_ERRORS: 4})
    evidence = bench.watch.evidence(0)
    assert (evidence.checksum_errors, evidence.buffer_errors, evidence.total) == (15, 20, 0)


def test_a_long_run_keeps_every_drop_in_bounded_memory():
    bench = Bench()
    bench.watch.begin(0)
    tracemalloc.start()
    bench.wait(7 * 86_400, {FILTER: 2, DROPPED: 1}, tick=7 * 86_400 / 4000)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    bench.watch.end(0)
    rises = bench.watch.evidence(0).rises
    assert held < 500_000
    assert len(rises) <= 600 and sum(rise.drops for rise in rises) == 12_000
    assert max(rise.end - rise.start for rise in rises) < 7 * 86_400 / 100


def test_joining_old_rises_never_moves_a_drop_to_another_step():
    bench = Bench()
    for number in range(400):
        bench.step(1, {FILTER: number + 1}, number)
        bench.wait(0.4)
    steps = range(0, 400, 21)
    assert [bench.excused(step) for step in steps] == [5 * (step + 1) for step in steps]
