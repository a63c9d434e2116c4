"""Several workers in real engines, on loopback."""

import pytest

from support.drivers import MS, named
from support.engines import pair
from support.simulation import stream


def counts(step, key):
    return [flow[key] for flow in step["flows"]]


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_workers_keep_one_schedule_and_one_log(program, address):
    with pair(program, address, flows=5, workers=3, times=45, times_skip=5) as (sender, receiver):
        sender.order(stream(10 * MS, 10, step=1, workers=2))
        sent = sender.read_until("step")
        seen = receiver.read_until("step")
        receiver.order("quit")
        receiver.read_until("end")
    assert counts(sent, "sent") == counts(seen, "received") == [10] * 5
    assert [worker["flows"] for worker in sent["workers"]] == [3, 2]
    assert len(seen["workers-cpu-ns"]) == 3
    rows = [row for event in named(receiver.events, "times") for row in event["rows"]]
    assert len({(flow, number) for flow, number, _, _ in rows}) == len(rows) == 45
    # The flows take turns 2 ms apart, and no packet leaves before its own.
    assert all(left >= (5 * number + flow) * 2 * MS for flow, number, left, _ in rows)


def test_a_stop_reaches_every_worker_and_their_intervals_add_up(program):
    with pair(program, flows=4, workers=4, interval_ns=20 * MS) as (sender, receiver):
        sender.order(stream(4 * MS, 10_000, step=1, workers=4, interval_ns=20 * MS))
        sender.read_until("progress")
        sender.order("stop")
        sent = sender.read_until("step")
        seen = receiver.read_until("step")
    assert sent["status"] == "stopped"
    assert all(0 < count < 10_000 for count in counts(sent, "sent"))
    assert counts(seen, "received") == counts(sent, "sent")
    for engine, key in ((sender, "sent"), (receiver, "received")):
        intervals = named(engine.events, "interval")
        assert sum(each[key] for each in intervals) == sum(counts(sent, "sent"))


def test_each_step_has_its_own_workers(program):
    with pair(program, flows=2, workers=2) as (sender, _):
        for step, workers in enumerate([2, 1, 2], 1):
            sender.order(stream(MS, 20, step=step, workers=workers))
            sent = sender.read_until("step")
            assert (len(sent["workers"]), sent["outcome"]["received"]) == (workers, 40)
            assert [sum(classes) for classes in counts(sent, "sent-by-class")] == [20, 20]
