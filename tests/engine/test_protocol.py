"""The receiver's side of the conversation, driven from memory."""

import time

import pytest

from support.drivers import MS, SECOND, US, named
from support.protocol import (
    BYE,
    ECHO,
    ELSEWHERE,
    END,
    GO,
    HELLO,
    HERE,
    OUTCOME,
    PROBE,
    READY,
    STATUS,
    STOP,
    TAG,
    WAIT,
    Talk,
    data,
    message,
    start,
    streaming,
)

TOO_LATE = 1


def test_a_whole_step(drive):
    talk = Talk()
    talk.admit()
    talk.send(message(HELLO, clock=11))
    talk.send(message(PROBE, 9000, size=9000, clock=12))
    talk.send(start(clock=13))
    talk.stream([0, 1, 3, 2, 2, 6])
    talk.send(message(END, count=10, clock=14))
    talk.wait(400 * MS, drops=2)
    talk.send(message(END, count=10, clock=15))
    talk.send(message(BYE))
    talk.finish(drive)

    assert talk.kinds == [READY, ECHO, GO, WAIT, OUTCOME]
    assert [reply["clock"] for reply in talk.replies] == [11, 12, 13, 14, 15]
    outcome, [step], [flow] = talk.replies[-1], talk.steps, talk.flows
    assert (outcome["received"], outcome["expected"], outcome["drops"]) == (5, 7, 2)
    assert (step["ended"], step["drops-after"] - step["drops-before"]) == (True, 2)
    assert (flow["received"], flow["reordered"], flow["duplicated"]) == (5, 1, 1)
    assert [event["largest-probe"] for event in named(talk.events, "bye")] == [9000]
    assert talk.foreign == 0


def test_an_answer_says_how_long_the_request_was_held(plain):
    talk = Talk()
    talk.now = time.monotonic_ns() - SECOND
    talk.admit()
    talk.send(message(HELLO))
    least = time.monotonic_ns() - talk.now
    [answer] = talk.finish(plain.run).answers
    assert least <= answer["turnaround"] <= time.monotonic_ns() - talk.now


def test_nothing_is_answered_or_counted_until_the_parent_admits_the_peer(drive):
    talk = Talk()
    for datagram in message(HELLO), message(HELLO), message(PROBE, size=128), start(), data(0):
        talk.send(datagram, "2001:db8::1")
    talk.wait(SECOND)
    talk.finish(drive)
    assert (talk.answers, talk.steps) == ([], [])
    assert [event["address"] for event in named(talk.events, "peer")] == ["2001:db8::1"]


def test_a_refused_peer_is_told_why_and_cannot_start(drive):
    talk = Talk()
    talk.send(message(HELLO))
    talk.order("refuse", station=0, why=7)
    talk.order("admit", station=0)
    for datagram in message(HELLO), start(), data(0):
        talk.send(datagram)
    talk.finish(drive)
    assert [(answer["kind"], answer["stop"]) for answer in talk.answers] == [(STOP, 7)] * 2
    assert talk.steps == []


def test_answers_follow_the_peer_to_a_new_port_but_not_to_a_new_address(drive):
    talk = Talk()
    talk.admit()
    talk.send(message(HELLO), port=6000)
    talk.send(message(HELLO), ELSEWHERE)
    talk.finish(drive)
    assert [(answer["to"], answer["port"]) for answer in talk.answers] == [(HERE, 6000)]
    assert talk.foreign == 1


def test_a_probe_that_was_cut_short_is_not_echoed(drive):
    talk = Talk()
    talk.admit()
    talk.send(message(PROBE, 1472, size=8040))
    assert talk.finish(drive).answers == []


@pytest.mark.parametrize(
    "fields",
    [
        {"size": 23},
        {"size": 65_508},
        {"spacing": 0},
        {"spacing": 2**62},
        {"count": 2**62},
        {"span": 2**62},
        {"length": 56},
    ],
    ids=str,
)
def test_an_impossible_step_does_not_start(drive, fields):
    talk = streaming(**fields).finish(drive)
    assert (talk.answers, talk.steps) == ([], [])


@pytest.mark.parametrize(("held", "received"), [(200 * MS, 100), (400 * MS, 91)])
def test_the_tail_is_awaited_for_the_drain_time(drive, held, received):
    talk = streaming(drain=300 * MS)
    talk.stream(range(91))
    talk.send(message(END, count=100))
    talk.wait(held)
    talk.stream(range(91, 100))
    talk.wait(50 * MS)
    talk.send(message(END, count=100))
    talk.finish(drive)
    assert [flow["received"] for flow in talk.flows] == [received]
    assert (talk.replies[-1]["received"], talk.foreign) == (received, 0)


def test_a_duplicate_just_after_the_last_packet_is_counted(drive):
    talk = streaming()
    talk.stream(range(3))
    talk.send(message(END, count=3))
    talk.wait(10 * MS)
    talk.stream([2])
    assert talk.finish(drive).flows[0]["duplicated"] == 1


def test_stragglers_keep_a_step_open_for_two_seconds_at_most(drive):
    talk = streaming()
    talk.send(message(END, count=100))
    for number in range(30):
        talk.stream([number])
        talk.wait(100 * MS)
    assert 2 * SECOND < talk.finish(drive).steps[0]["elapsed-ns"] < 2100 * MS


def test_a_sender_that_vanishes_is_given_up(drive):
    talk = streaming(span=2 * SECOND)
    talk.stream(range(10))
    talk.wait(10 * SECOND)
    [step] = talk.finish(drive).steps
    assert (step["ended"], step["flows"][0]["received"]) == (False, 10)
    assert 2 * SECOND < step["silent-ns"] < step["elapsed-ns"] < 4 * SECOND
    assert [event["flows"][0]["received"] for event in named(talk.events, "progress")] == [10] * 3


def test_status_messages_stop_when_they_would_outweigh_what_came(drive):
    talk = streaming(span=60 * SECOND)
    talk.stream(range(4))
    talk.wait(10 * SECOND)
    talk.finish(drive)
    assert {answer["received"] for answer in talk.answers if answer["kind"] == STATUS} == {4}
    assert sum(answer["length"] for answer in talk.answers) <= 2 * 128 + 4 * 200


def test_a_repeated_start_does_not_reset_the_counts(drive):
    talk = streaming()
    talk.stream(range(5))
    talk.send(start())
    talk.stream(range(5, 10))
    talk.send(message(END, count=10))
    talk.wait(50 * MS)
    talk.send(start())
    assert [flow["received"] for flow in talk.finish(drive).flows] == [10]


def test_what_belongs_to_an_old_step_is_ignored(drive):
    talk = streaming()
    talk.stream(range(5))
    talk.send(start(step=1, size=300))
    talk.stream([0, 1], step=1, size=300)
    talk.stream([5, 6], step=0)
    talk.send(start(step=0))
    talk.send(message(END, step=0, count=7))
    talk.wait(500 * MS)
    talk.stream([2], step=1, size=300)
    talk.finish(drive)
    assert (talk.kinds, talk.foreign) == ([GO, GO], 0)
    assert [(step["step"], step["ended"]) for step in talk.steps] == [(0, False), (1, False)]
    assert [(flow["received"], flow["expected"]) for flow in talk.flows] == [(5, 5), (3, 3)]


def test_a_stop_reaches_the_sender_and_the_step_still_has_its_outcome(drive):
    talk = streaming()
    talk.stream(range(5))
    talk.order("stop", why=3)
    talk.wait(MS)
    talk.send(message(END, count=5))
    talk.wait(50 * MS)
    talk.send(message(END, count=5))
    talk.send(start(step=1))
    talk.finish(drive)
    assert talk.kinds == [GO, STOP, WAIT, OUTCOME, STOP]
    assert (talk.replies[1]["stop"], talk.replies[3]["received"], len(talk.steps)) == (3, 5, 1)


def test_what_the_headers_said_is_kept_for_each_step(drive):
    talk = streaming()
    for number, (tos, ttl) in enumerate([(0xB8, 64), (0xBB, 63), (0x02, 255), (-1, -1)]):
        talk.send(data(number), tos=tos, ttl=ttl)
    talk.send(start(step=1))
    found = [(step["dscp"], step["ecn-marked"], step["ttl"]) for step in talk.finish(drive).steps]
    assert found == [([0, 46], 1, [63, 64, 255]), ([], 0, [])]


def test_a_run_shorter_than_its_burst_has_not_overflowed(drive):
    talk = streaming(count=10, burst=100)
    talk.stream(range(10))
    assert talk.finish(drive).flows[0]["bursts"]["overflowed"] == 0


def test_joined_datagrams_are_counted_one_by_one_and_widen_the_drop_count(drive):
    talk = streaming()
    talk.send(b"".join(data(n) for n in (0, 1, 3, 2, 2)), whole=True, segment=200)
    talk.send(data(4) + data(5, tag=1) + data(6) + message(END, count=7), whole=True, segment=200)
    talk.wait(SECOND, drops=3)
    talk.send(message(END, count=7))
    [flow] = talk.finish(drive).flows
    assert (flow["received"], flow["reordered"], flow["duplicated"], talk.foreign) == (6, 1, 1, 1)
    assert (talk.steps[0]["joined"], talk.replies[-1]["drops"]) == (5, 15)


@pytest.mark.parametrize(("payload", "stamp_ends"), [("plain", 24), ("vdif", 56), ("mark5b", 40)])
def test_a_changed_payload_byte_is_corruption_and_not_a_packet(drive, payload, stamp_ends):
    size = 8040
    order = f"packets size={size} tag={TAG} count=20 batch=3"
    packets = [bytearray.fromhex(e["hex"]) for e in drive("frames", [order], payload=payload)]
    for number, place in (3, stamp_ends), (9, 4000), (17, size - 1):
        packets[number][place] ^= 0x10
    packets[12][0] ^= 1  # the sequence number
    talk = streaming({"payload": payload, "check_payload": True}, size=size)
    for packet in packets:
        talk.send(packet, whole=True)
    [flow] = talk.finish(drive).flows
    assert (talk.steps[0]["corrupted"], flow["received"], flow["duplicated"]) == (4, 16, 0)


def test_first_copies_are_counted_by_the_class_in_their_stamps(drive):
    """Each is stamped with the last time of an interval, or the first of the next."""
    talk = streaming({"interval_ns": 1002}, classes=1)
    for number, kind in [(0, 1), (1, 0), (3, 2), (2, 2), (2, 2), (1, 0), (5, 0)]:
        talk.send(data(number, time=1000 + 4 * (number > 2) + kind))
    talk.send(message(END, count=6))
    talk.wait(SECOND)
    talk.send(message(END, count=6))
    talk.finish(drive)
    assert talk.flows[0]["received-by-class"] == [2, 1, 2]
    assert talk.replies[-1]["classes"] == 1 + 3
    assert [(e["index"], e["received"]) for e in named(talk.events, "interval")] == [(0, 3), (1, 2)]


def test_the_times_of_a_sender_without_classes_are_taken_whole(drive):
    talk = streaming({"interval_ns": 1002})
    talk.send(data(0, time=1003))
    talk.send(message(END, count=1))
    talk.wait(SECOND)
    talk.send(message(END, count=1))
    talk.finish(drive)
    assert "received-by-class" not in talk.flows[0]
    assert talk.replies[-1]["classes"] == 0
    assert [event["index"] for event in named(talk.events, "interval")] == [1]


@pytest.mark.parametrize(
    ("packets", "period"), [(1000, 20 * MS), (16_000, 100 * MS), (100_000, 250 * MS)]
)
def test_a_step_has_about_sixteen_statuses(drive, packets, period):
    talk = streaming(count=packets, spacing=100 * US, span=20 * SECOND)
    talk.stream(range(50))
    talk.wait(SECOND)
    times = [answer["at"] for answer in talk.finish(drive).answers if answer["kind"] == STATUS]
    assert {after - before for before, after in zip(times, times[1:])} == {period}


def test_the_interfaces_of_the_greeting_and_of_each_steps_data_are_named(drive):
    talk = Talk()
    talk.send(message(HELLO), interface=7)
    talk.order("admit", station=0)
    talk.send(start(), interface=7)
    for number, interface in enumerate([3, 3, 4, 3, 0]):
        talk.send(data(number), interface=interface)
    talk.send(start(step=1))
    for number in range(20):
        talk.send(data(number, step=1), interface=3 + number)
    talk.finish(drive)
    assert named(talk.events, "peer")[0]["interface"] == 7
    assert [step["interfaces"] for step in talk.steps] == [[3, 4], list(range(3, 11))]


@pytest.mark.parametrize(("give_up", "steps"), [(None, 0), (3 * SECOND, 1)])
def test_a_silent_step_is_given_up_early_only_on_request(drive, give_up, steps):
    talk = streaming({"give_up_ns": give_up}, span=60 * SECOND)
    talk.wait(2 * SECOND)
    talk.stream([0])
    talk.wait(2900 * MS)
    talk.stream([1])
    talk.wait(3100 * MS)
    talk.stream([2])
    [step] = talk.finish(drive).steps
    assert (step["ended"], step["flows"][0]["received"]) == (False, 3 - steps)


def test_a_step_on_a_long_path_is_given_its_round_trips_too(drive):
    talk = streaming(span=SECOND, turnaround=2 * SECOND)
    talk.wait(4 * SECOND)
    talk.send(message(END, count=0))
    assert talk.finish(drive).steps[0]["ended"]


def ask_to_start(talk, *stations):
    for station in stations:
        talk.send(start(first_flow=2 * station, flows=2), f"192.0.2.{station + 1}")


def three_stations():
    talk = Talk(flows=6, stations=3)
    for station in range(3):
        talk.admit(f"192.0.2.{station + 1}", 2 * station, 2)
    return talk


def test_stations_wait_for_each_other_and_start_together(drive):
    talk = three_stations()
    ask_to_start(talk, 0, 1)
    talk.wait(SECOND)
    ask_to_start(talk, 2)
    talk.wait(40 * MS)
    ask_to_start(talk, 0, 1)
    for flow in range(6):
        talk.stream(range(flow + 1), flow=flow)
    talk.finish(drive)
    assert talk.kinds == [WAIT, WAIT, GO, GO, GO]
    assert [(go["to"][-1], go["first_flow"]) for go in talk.replies[2:]] == [
        ("3", 4),
        ("1", 0),
        ("2", 2),
    ]
    assert len({go["at"] + go["span"] for go in talk.replies[2:]}) == 1
    assert [(f["flow"], f["received"]) for f in talk.flows] == [(n, n + 1) for n in range(6)]


def test_a_missing_station_delays_the_others_but_does_not_void_them(drive):
    talk = three_stations()
    ask_to_start(talk, 0, 1)
    talk.wait(3 * SECOND)
    ask_to_start(talk, 0, 1)
    talk.wait(SECOND)
    ask_to_start(talk, 2)
    talk.finish(drive)
    assert (talk.kinds, talk.replies[-1]["stop"]) == ([WAIT, WAIT, GO, GO, STOP], TOO_LATE)
    assert [step["station"] for step in talk.steps] == [0, 2]


def test_nobody_waits_for_a_refused_station(drive):
    talk = Talk(flows=4, stations=2)
    talk.admit(HERE, 0, 2)
    talk.send(message(HELLO, first_flow=2, flows=2), ELSEWHERE)
    talk.order("refuse", station=2, why=5)
    ask_to_start(talk, 0)
    assert talk.finish(drive).kinds == [GO]
