"""Whatever else reaches the receiver's port is counted as foreign, and changes nothing."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.drivers import MS, SECOND, seeded
from support.protocol import (
    BYE,
    ELSEWHERE,
    END,
    HELLO,
    HERE,
    PROBE,
    READY,
    SIZE,
    SPACING,
    STOP,
    TAG,
    TOKEN,
    Talk,
    data,
    message,
    start,
    streaming,
)


def flipped(datagram, bit):
    changed = bytearray(datagram)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


REQUESTS = [message(HELLO), message(PROBE, size=128), start(step=1), message(END), message(BYE)]
MALFORMED = [
    b"",
    *(message(HELLO, length) for length in (1, 8, 24, 55)),
    message(READY),
    message(STOP),
    message(END, count=2**63),
    message(END, first_flow=1),
    message(END, first_flow=255),
    message(END, flows=2),
    *(data(3, size) for size in (23, 24, SIZE - 1, SIZE + 1)),
    data(100),
    data(2**64 - 1, time=0),
    data(3, tag=TAG ^ 1),
    data(3, flow=1),
    data(3, flow=255),
    data(3, time=2**63),
]
strays = st.one_of(
    st.binary(max_size=300),
    st.sampled_from(MALFORMED),
    st.builds(flipped, st.sampled_from(REQUESTS), st.integers(0, 24 * 8 - 1)),
)


def step_with(drive, intruders, **how):
    """Everything that the receiver says about one step, with these datagrams in the middle."""
    talk = streaming()
    talk.stream([0, 1, 2, 5])
    for datagram in intruders:
        talk.send(datagram, **how)
        talk.now -= SPACING
    talk.stream([4, 6])
    talk.send(message(END, count=8))
    talk.wait(SECOND, drops=1)
    talk.send(message(END, count=8))
    talk.finish(drive)
    assert talk.flows[0]["received"] == 6
    del talk.steps[0]["cpu-ns"]
    return talk.foreign, talk.steps, talk.answers


@pytest.fixture(scope="module")
def undisturbed(drive):
    foreign, *said = step_with(drive, [])
    assert foreign == 0
    return said


def test_every_malformed_datagram_is_foreign(drive, undisturbed):
    assert step_with(drive, MALFORMED) == (len(MALFORMED), *undisturbed)


@pytest.mark.slow
@seeded(30)
@given(intruders=st.lists(strays, min_size=1, max_size=30), whole=st.booleans())
def test_strays_are_only_ever_foreign(drive, undisturbed, intruders, whole):
    assert step_with(drive, intruders, whole=whole) == (len(intruders), *undisturbed)


def test_requests_from_another_address_are_foreign_even_with_the_token(drive, undisturbed):
    assert step_with(drive, REQUESTS, source=ELSEWHERE) == (len(REQUESTS), *undisturbed)


def test_joined_strays_do_not_widen_the_drop_count(drive, undisturbed):
    assert step_with(drive, [bytes(4000)], whole=True, segment=100) == (40, *undisturbed)


def test_every_bit_of_the_token_counts(drive):
    talk = Talk()
    for admitted in (False, True):
        for bit in range(8 * len(TOKEN)):
            talk.send(message(HELLO, token=flipped(TOKEN, bit)))
        if not admitted:
            talk.admit()
    talk.wait(SECOND)
    assert (talk.finish(drive).answers, talk.foreign) == ([], 256)


lengths = st.sampled_from([56, 57, 100, 127, 128, 1472])
steps = st.integers(0, 2)
moves = st.one_of(
    st.builds(message, st.sampled_from([HELLO, END, BYE]), lengths, step=steps),
    lengths.map(lambda length: message(PROBE, length, size=length)),
    st.builds(start, length=lengths, step=steps, size=st.just(24)),
    st.builds(data, st.integers(0, 99), st.just(24), step=steps),
    st.sampled_from([20 * MS, SECOND]),
    st.just("stop"),
)


@pytest.mark.slow
@seeded(40)
@given(script=st.lists(moves, min_size=10, max_size=40))
def test_never_more_bytes_out_than_in(drive, script):
    talk = streaming(size=24, span=60 * SECOND)
    received = [(0, 2 * 128)]
    for move in script:
        if isinstance(move, str):
            talk.order("stop", why=2)
        elif isinstance(move, int):
            talk.wait(move)
        else:
            talk.send(move)
            received.append((talk.now, len(move)))
    answers = talk.finish(drive).answers
    assert {answer["to"] for answer in answers} == {HERE}
    for answer, total in zip(answers, accumulate(answer["length"] for answer in answers)):
        assert total <= sum(length for time, length in received if time <= answer["at"])
