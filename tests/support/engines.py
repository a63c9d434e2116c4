"""Engines as real processes, with the test as their parent."""

import contextlib
import fcntl
import json
import os
import subprocess

from support import live
from support.drivers import line
from support.protocol import TOKEN

F_SETPIPE_SZ = 1031
PIPE_BYTES = 4096


def shim_in(folder):
    """Builds the library that gives an engine an older or a slower kernel."""
    library, source = folder / "shim.so", live.ROOT / "tests/fastpath/shim.c"
    words = [*os.environ.get("CC", "cc").split(), "-shared", "-fPIC", "-D_GNU_SOURCE"]
    subprocess.run([*words, "-o", library, source, "-ldl"], check=True, timeout=100)
    return library


class Engine:
    def __init__(self, child):
        self.child = child
        self.events = []

    def order(self, text):
        self.child.stdin.write(f"{text}\n".encode())

    def read_until(self, name):
        for text in self.child.stdout:
            self.events.append(json.loads(text))
            if self.events[-1]["event"] == name:
                return self.events[-1]
        raise AssertionError(f"no {name} event after {self.events[-3:]}")


@contextlib.contextmanager
def engine(program, role, prefix=(), lifetime_s=100, disk=None, **options):
    files = [disk.fileno()] if disk else []
    options["disk_file"] = disk and disk.fileno()
    words = line(role, token=TOKEN.hex(), lifetime_s=lifetime_s, **options).split()
    with live.process([*prefix, program, *words], stdin=-1, pass_fds=files) as child:
        fcntl.fcntl(child.stdout, F_SETPIPE_SZ, PIPE_BYTES)
        yield Engine(child)


@contextlib.contextmanager
def pair(program, address="127.0.0.1", near=(), far=(), disks=(None, None), **options):
    """A sender, and a receiver that has admitted it."""
    with engine(
        program, "receive", far, local=address, port=0, disk=disks[1], **options
    ) as receiver:
        port = receiver.read_until("ready")["port"]
        with engine(
            program, "send", near, peer=address, port=port, disk=disks[0], **options
        ) as sender:
            sender.order(line("probe", size=200))
            receiver.read_until("peer")
            receiver.order("admit station=0")
            assert sender.read_until("step")["status"] == "ok"
            yield sender, receiver
