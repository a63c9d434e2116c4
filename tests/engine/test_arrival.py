"""Arrival times from the kernel's wall-clock stamps and from a NIC's clock."""

import pytest

from support.drivers import HOUR, MS, SECOND, US, line

OFFSET = 1_800_000_000 * SECOND
TIMES = [100 * SECOND + i * 100 * US for i in range(10)]


def read(time, wait=20 * US, stamped_with=OFFSET, offset=None, nic=None):
    """A packet that the kernel stamped at `time`, read `wait` later."""
    offset = stamped_with if offset is None else offset
    return line("read", now=time + wait, offset=offset, utc=time + stamped_with, nic=nic)


def times_of(drive, script):
    events = drive("stamps", script)
    return [event["time"] for event in events], events[-1]


def test_noise_in_reading_the_clocks_is_not_a_step(drive):
    script = [read(time, offset=OFFSET + i % 3 * 5 * US) for i, time in enumerate(TIMES)]
    times, clock = times_of(drive, script)
    assert (times, clock["steps"], clock["hardware"]) == (TIMES, 0, False)


@pytest.mark.parametrize("step", [HOUR, -HOUR, SECOND, -SECOND, 5 * MS, -5 * MS])
@pytest.mark.parametrize("queued", [0, 3])
def test_a_step_of_the_wall_clock_moves_no_arrival(drive, step, queued):
    """`queued` packets were stamped before the step, and are read after it."""
    after = OFFSET + step
    script = [read(time) for time in TIMES[: 5 - queued]]
    script += [read(time, TIMES[5] - time, offset=after) for time in TIMES[5 - queued : 5]]
    script += [read(time, stamped_with=after) for time in TIMES[5:]]
    times, clock = times_of(drive, script)
    assert (times, clock["steps"]) == (TIMES, 1)


def test_two_steps_are_both_counted(drive):
    arrivals = [(10 * SECOND, 0), (20 * SECOND, SECOND), (30 * SECOND, 0)]
    times, clock = times_of(drive, [read(t, stamped_with=OFFSET + step) for t, step in arrivals])
    assert (times, clock["steps"]) == ([time for time, _ in arrivals], 2)


def test_a_long_wait_in_the_socket_after_a_step_is_not_taken_for_the_old_clock(drive):
    after = OFFSET + 100 * MS
    script = [read(SECOND), read(2 * SECOND, stamped_with=after)]
    script.append(read(2 * SECOND + MS, 100 * MS, stamped_with=after))
    assert times_of(drive, script)[0] == [SECOND, 2 * SECOND, 2 * SECOND + MS]


@pytest.mark.parametrize("nic_ahead", [-99 * SECOND, 3 * MS, OFFSET + 37 * SECOND])
def test_nic_stamps_undo_interrupt_coalescence(drive, nic_ahead):
    clumped = [TIMES[0]] + [TIMES[-1]] * 9
    script = [read(kernel, nic=time + nic_ahead) for kernel, time in zip(clumped, TIMES)]
    times, clock = times_of(drive, script)
    assert (times, clock["hardware"]) == (TIMES, True)


@pytest.mark.parametrize("stamped", [range(5), range(5, 10), range(0, 10, 2)])
def test_packets_without_a_nic_stamp_fall_back_to_the_kernel_with_no_jump(drive, stamped):
    script = [read(time, nic=time + HOUR if i in stamped else 0) for i, time in enumerate(TIMES)]
    assert times_of(drive, script)[0] == TIMES


@pytest.mark.parametrize("step", [37 * SECOND, -37 * SECOND])
def test_a_step_of_the_nic_clock_moves_no_arrival(drive, step):
    script = [read(time, nic=time + HOUR + step * (i >= 5)) for i, time in enumerate(TIMES)]
    assert times_of(drive, script)[0] == TIMES


@pytest.mark.parametrize("spacing", [MS, 25 * MS])
def test_a_host_stall_behind_the_nic_leaves_no_lasting_shift(drive, spacing):
    """The driver sleeps through 30 packets, which the NIC stamps all the same."""
    wire = [100 * SECOND + i * spacing for i in range(50)]
    kernel = [max(time, wire[40]) if time >= wire[10] else time for time in wire]
    times, _ = times_of(drive, [read(k, nic=time + HOUR) for k, time in zip(kernel, wire)])
    assert times == wire
