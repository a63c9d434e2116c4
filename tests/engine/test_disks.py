"""Real engines that read their packets from a file, and write them to one."""

import contextlib
import tempfile

import pytest

from support.drivers import MS, named
from support.engines import pair
from support.simulation import stream

SIZE = 60_000  # so that a block of 4 MiB holds 69, and a ring of four blocks 276
STAMP_END = 24


@contextlib.contextmanager
def scratch_files(*sizes):
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in sizes]
        for file, size in zip(files, sizes):
            file.truncate(size)
        yield files


def finished(engine):
    engine.order("quit")
    engine.read_until("end")
    [disk] = named(engine.events, "disk")
    return disk


@pytest.mark.parametrize(("flows", "count"), [(1, 300), (2, 80)])
def test_the_receivers_file_holds_what_the_senders_did(program, flows, count):
    with scratch_files(8 << 20, 32 << 20) as files:
        with pair(program, disks=files, flows=flows, workers=flows, check_payload=True) as ends:
            ends[0].order(stream(3 * MS, count, SIZE, step=1, workers=flows))
            assert ends[0].read_until("step")["status"] == "ok"
            step = ends[1].read_until("step")
            played, recorded = map(finished, ends)
        source, copy = (file.seek(0) or file.read() for file in files)
    # Only the socket may lose a packet here, on a host that is very busy.
    received = sum(flow["received"] for flow in step["flows"])
    assert (received + step["drops-after"], step["corrupted"]) == (flows * count, 0)
    assert (recorded["bytes"], recorded["dropped"]) == (received * SIZE, 0)
    assert played["bytes"] >= flows * count * SIZE
    assert played["file-bytes"] == 8 << 20

    packets = [copy[at : at + SIZE] for at in range(0, recorded["bytes"] // flows, SIZE)][:69]
    numbers = [int.from_bytes(packet[:8], "little") for packet in packets]
    assert numbers == sorted(set(numbers))
    assert {packet[STAMP_END:] for packet in packets} == {source[STAMP_END:SIZE]}
    assert len(set(source[:SIZE])) == 256
