"""Paths with faults that are drawn from a seed, and the marking of what is said about them."""

import contextlib
import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import lab

KINDS = ("loss", "bit-errors", "policer", "bottleneck", "flow", "mtu", "outages", "blocked", "host")
# A second fault is of another family. Nothing can be seen behind a block.
FAMILIES = (("loss", "bit-errors"), ("policer", "bottleneck"), ("flow",), ("mtu",), ("outages",))
# ICMP errors a second. "linux" is the kernel's own limit.
ANSWERS = (None, None, None, None, None, None, "linux", 10, 50, 0)


class Truth(NamedTuple):
    kind: str
    link: int
    fault: object


@dataclass(frozen=True)
class Puzzle:
    truths: tuple
    answers: tuple = (None,) * 4  # of each router
    round_trip: float = 0
    size: int = 1452
    rate: float = 20e6
    ip_version: int = 4

    @contextlib.contextmanager
    def network(self):
        with lab.network(routers=len(self.answers)) as network:
            for router, answers in enumerate(self.answers):
                if answers != "linux":
                    network.plant(lab.Answers(router, answers))
            for truth in self.truths:
                network.plant(truth.fault)
            if self.round_trip:
                network.plant(lab.Delay(self.round_trip))
            yield network

    def addresses(self, network):
        """Of the sender, each router and the receiver. Link k lies between numbers k and k + 1."""
        ports = [network.near.port, *(link.far[0] for link in network.links)]
        return [port.address if self.ip_version == 4 else port.address6 for port in ports]

    def diagnose(self, udpmon, *options):
        traffic = ["--bandwidth", round(self.rate), "--packet-size", self.size]
        far = self.addresses(udpmon.network)[-1]
        return udpmon.run("--measurement", "diagnose", *traffic, *options, dest=far, timeout=120)

    def narrowest(self, truth):
        """The two ends of the span that the routers' answers allow, as numbers along the path."""
        if truth.kind == "host":
            return 0, 0
        # One answer is enough to show that a probe got through, but not to show its loss.
        lossy = truth.kind not in ("mtu", "blocked") and getattr(truth.fault, "share", 0) < 1
        useful = [
            number
            for number, answers in enumerate(self.answers, 1)
            if answers is None or (answers != 0 and not lossy)
        ]
        far = len(self.answers) + 1
        after = max((number for number in useful if number <= truth.link), default=0)
        # No probe with the stream's addresses and ports gets past a block.
        beyond = [] if truth.kind == "blocked" else useful
        return after, min((number for number in beyond if number > truth.link), default=far)


class Mark(NamedTuple):
    kinds_right: bool
    narrow: bool  # every fault has a span, and none is wider than the routers allow
    excludes: bool  # a span leaves out every link that has a fault of its kind, or of any
    accuses: bool  # the path is clean, and is said to have a fault


def mark(puzzle, spans):
    """`spans` has a kind and the numbers of the two ends for each fault that was named."""

    def holds(span, truth):
        return span[1] <= truth.link < span[2] or (truth.kind == "host" and span[2] == 0)

    def fits(span, truth):
        after, before = puzzle.narrowest(truth)
        alike = span[0] in (truth.kind, None)
        return alike and holds(span, truth) and span[1] >= after and span[2] <= before

    def misses(span):
        alike = [truth for truth in puzzle.truths if truth.kind == span[0]]
        return not any(holds(span, truth) for truth in alike or puzzle.truths)

    on_path = [span for span in spans if span[0] != "host"]
    return Mark(
        kinds_right=sorted(span[0] or "" for span in spans)
        == sorted(t.kind for t in puzzle.truths),
        narrow=all(any(fits(span, truth) for span in spans) for truth in puzzle.truths),
        excludes=bool(puzzle.truths) and any(map(misses, on_path)),
        accuses=not puzzle.truths and bool(on_path),
    )


def spans_in(result, addresses):
    return [
        (fault["kind"], addresses.index(fault["after"]), addresses.index(fault["before"]))
        for fault in result.get("diagnosis", {}).get("faults", [])
    ]


def _fault(dice, kind, link, size, rate):
    share = math.exp(dice.uniform(math.log(0.01), math.log(0.1)))
    limit = rate * dice.uniform(0.35, 0.85)
    if kind == "loss":
        return lab.RandomLoss(share, link)
    if kind == "bit-errors":
        return lab.BitErrors(share / 8 / size, link)
    if kind == "policer":
        return lab.Policer(limit, dice.choice([None, None, 20, 100]), size + 28, link)
    if kind == "bottleneck":
        return lab.Shaper(limit, dice.choice([100_000, 250_000, 1_000_000]), link=link)
    if kind == "flow":
        members = dice.choice([2, 4, 8])
        return lab.PortLoss(2 * share, members, dice.randrange(members), link)
    if kind == "mtu":
        return lab.Mtu(dice.randrange(max(size // 2, 1280), size), dice.random() < 0.5, link)
    if kind == "outages":
        return lab.Outage(dice.uniform(0.1, 0.4), 1.0, dice.uniform(2, 7), link)
    return lab.Drop("", link) if kind == "blocked" else lab.PortShaper(limit)


def draw(seed):
    """One in ten is clean, and two in ten have two faults."""
    dice = random.Random(seed)
    routers = dice.randint(4, 6)
    size, rate = dice.choice([(1452, 20e6), (1452, 20e6), (8000, 64e6)])
    kinds = [dice.choice(KINDS)]
    if seed % 10 == 0:
        kinds = []
    elif seed % 10 in (4, 8):
        kinds = [dice.choice(family) for family in dice.sample(FAMILIES, 2)]
    links = dice.sample(range(routers + 1), len(kinds))
    return Puzzle(
        truths=tuple(
            Truth(kind, link, _fault(dice, kind, link, size, rate))
            for kind, link in zip(kinds, links)
        ),
        answers=tuple(dice.choice(ANSWERS) for _ in range(routers)),
        round_trip=dice.choice([0, 0.15]),
        size=size,
        rate=rate,
        ip_version=dice.choice([4, 4, 6]),
    )
