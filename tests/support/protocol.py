"""The data path's messages, and a scripted conversation with the receiver's protocol."""

import struct

from support.drivers import MS, SECOND, US, line, named

MAGIC = b"UDPMON\x01\xff"
TOKEN = bytes(range(0xA0, 0xB0))
HERE, ELSEWHERE = "192.0.2.1", "192.0.2.2"

HELLO, PROBE, START, END, BYE, REFLECT = range(1, 7)
READY, ECHO, GO, OUTCOME, WAIT, STATUS, STOP = range(16, 23)
FIELDS = (
    *("clock", "turnaround", "size", "spacing", "count", "burst"),
    *("span", "drain", "received", "expected", "drops", "classes"),
)
MESSAGE = struct.Struct("<8s16sBBBBI12Q")
DATA = struct.Struct("<QIHBBQ")
(TAG,) = struct.unpack("<I", TOKEN[-4:])

SIZE = 200
SPACING = 100 * US


def message(kind, length=128, token=TOKEN, first_flow=0, flows=1, step=0, hop=0, **values):
    fields = [values.pop(name, 0) for name in FIELDS]
    assert not values
    whole = MESSAGE.pack(MAGIC, token, kind, hop, first_flow, flows, step, *fields)
    return whole[:length].ljust(length, b"\0")


def start(**fields):
    usual = {"size": SIZE, "spacing": SPACING, "count": 100, "span": SECOND, "drain": 300 * MS}
    return message(START, **{**usual, **fields})


def data(number, size=SIZE, tag=TAG, step=0, flow=0, batch=1, time=None):
    time = number * SPACING if time is None else time
    return DATA.pack(number, tag, step, flow, batch, time)[:size].ljust(size, b"\0")


def read_answer(event):
    raw = bytes.fromhex(event["hex"])
    magic, token, kind, stop, first_flow, _, step, *values = MESSAGE.unpack(raw.ljust(128, b"\0"))
    assert (magic, token) == (MAGIC, TOKEN)
    head = {"kind": kind, "stop": stop, "first_flow": first_flow, "step": step, "length": len(raw)}
    return {**event, **head, **dict(zip(FIELDS, values))}


class Talk:
    """Write what the receiver hears, then call `finish` and read what it made of it."""

    def __init__(self, **options):
        self.options = options
        self.script = []
        self.now = 10**9 * SECOND  # beyond the real clock, so that every turnaround is 0

    def send(self, datagram, source=HERE, port=5000, whole=False, **extra):
        """Like the receiver's socket, it keeps only the first 128 bytes unless asked."""
        self.now += SPACING
        kept = datagram if whole else datagram[:128]
        fields = {"at": self.now, "from_": source, "port": port, "length": len(datagram)}
        self.script.append(line("datagram", hex=kept.hex(), **fields, **extra))

    def stream(self, numbers, **fields):
        for number in numbers:
            self.send(data(number, **fields))

    def wait(self, duration, drops=0):
        end = self.now + duration
        while self.now < end:
            self.now = min(self.now + 10 * MS, end)
            self.script.append(line("tick", at=self.now, drops=drops))
            drops = 0

    def order(self, verb, **keys):
        self.script.append(line(verb, **keys))

    def admit(self, source=HERE, first_flow=0, flows=1):
        self.send(message(HELLO, first_flow=first_flow, flows=flows), source)
        self.order("admit", station=first_flow)

    def finish(self, drive):
        self.events = drive("converse", self.script, token=TOKEN.hex(), **self.options)
        self.answers = [read_answer(event) for event in named(self.events, "answer")]
        self.replies = [answer for answer in self.answers if answer["kind"] != STATUS]
        self.kinds = [answer["kind"] for answer in self.replies]
        self.steps = named(self.events, "step")
        self.flows = [flow for step in self.steps for flow in step["flows"]]
        self.foreign = self.events[-1]["foreign"]
        return self


def streaming(options=None, **fields):
    """A conversation in which one station's first step has just begun."""
    talk = Talk(**(options or {}))
    talk.admit()
    talk.send(start(**fields))
    return talk
