"""The real sender on the simulated clock and port, with the real receiver at the far end."""

from typing import NamedTuple

from support.drivers import MS, SECOND, line, named
from support.protocol import TOKEN

EVEN, LEADING, BUNCHED = range(3)


class Send(NamedTuple):
    """One call that sent data, as the port saw it."""

    time: int
    packets: int
    kind: int  # the class of its first packet
    flow: int


class Request(NamedTuple):
    time: int
    kind: int
    size: int
    hop: int  # the TTL of a probe that is to expire, or 0


def stream(spacing, count, size=1250, **keys):
    usual = {"limit_ns": 100 * SECOND, "drain_ns": 100 * MS, "spacing_numerator": spacing}
    return line("stream", size=size, count=count, **{**usual, **keys})


def change(**keys):
    return line("set", **keys)


class Simulation:
    def __init__(self, drive, *script, **options):
        self.events = drive("simulate", script, token=TOKEN.hex(), peer="::1", port=9, **options)
        self.sends = [Send(*event["row"]) for event in named(self.events, "data")]
        self.requests = [Request(*event["row"]) for event in named(self.events, "request")]
        self.steps = self.of("sender", "step")
        self.step = self.steps[-1]
        self.gaps = [after.time - before.time for before, after in zip(self.sends, self.sends[1:])]

    def of(self, end, name):
        return [event for event in named(self.events, name) if event["end"] == end]

    def lateness(self, spacing):
        """Of each send, against an exact schedule that begins with the first."""
        late, due = [], self.sends[0].time
        for send in self.sends:
            late.append(send.time - due)
            due += send.packets * spacing
        return late

    def by_class(self):
        """The packets of each class that were sent, and those that were received."""
        sent = [flow["sent-by-class"] for flow in self.step["flows"]]
        received = [flow["received-by-class"] for flow in self.of("receiver", "step")[-1]["flows"]]
        return [sum(each) for each in zip(*sent)], [sum(each) for each in zip(*received)]
