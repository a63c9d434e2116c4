"""Engines as real processes, with the test as their parent."""

import contextlib
import fcntl
import json

from support import live
from support.drivers import line
from support.protocol import TOKEN

F_SETPIPE_SZ = 1031
PIPE_BYTES = 4096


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
def engine(program, role, prefix=(), lifetime_s=100, **options):
    words = line(role, token=TOKEN.hex(), lifetime_s=lifetime_s, **options).split()
    with live.process([*prefix, program, *words], stdin=-1) as child:
        fcntl.fcntl(child.stdout, F_SETPIPE_SZ, PIPE_BYTES)
        yield Engine(child)


@contextlib.contextmanager
def pair(program, address="127.0.0.1", near=(), far=(), **options):
    """A sender, and a receiver that has admitted it."""
    with engine(program, "receive", far, local=address, port=0, **options) as receiver:
        port = receiver.read_until("ready")["port"]
        with engine(program, "send", near, peer=address, port=port, **options) as sender:
            sender.order(line("probe", size=200))
            receiver.read_until("peer")
            receiver.order("admit station=0")
            assert sender.read_until("step")["status"] == "ok"
            yield sender, receiver
