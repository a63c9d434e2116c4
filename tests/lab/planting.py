"""What all faults share: one direction of a link, and the handle on a fault that is in place."""

import contextlib
import itertools
import json

# nftables runs a port's chains in the order of these priorities. Faults come before both.
DELAY_PRIORITY = 1_000_000
RELEASE_PRIORITY = 2_000_000

_numbers = itertools.count()


class Planted:
    """A fault that is in place.

    `count()` is how many packets it has dropped, damaged or copied, by the kernel's own counters,
    or None if there is no such counter.
    """

    def __init__(self):
        self.undo = contextlib.ExitStack()
        self.counters = []
        self.checks = []

    def count(self):
        return sum(counter() for counter in self.counters) if self.counters else None

    def check(self):
        for check in self.checks:
            check()

    def remove(self):
        self.undo.close()

    def add_table(self, namespace, family, body):
        """Adds an nftables table, and returns its family and name."""
        table = f"{family} fault{next(_numbers)}"
        namespace.run("nft -f -", f"table {table} {{\n{body}\n}}\n")
        self.undo.callback(namespace.run, f"nft delete table {table}")
        return table

    def add_queue(self, namespace, interface, queue):
        namespace.run(f"tc qdisc add dev {interface} root handle 1: {queue}")
        self.undo.callback(namespace.run, f"tc qdisc del dev {interface} root")

    def count_with(self, namespace, table, counter):
        def read():
            listing = json.loads(namespace.run(f"nft --json list counter {table} {counter}"))
            return listing["nftables"][-1]["counter"]["packets"]

        self.counters.append(read)


class Lane:
    """One direction of one link. Packets come from the `entries` and go to the `exits`."""

    def __init__(self, network, link, reverse):
        link = network.links[link]
        self.entries, self.exits = (link.far, link.near) if reverse else (link.near, link.far)

    def chain(self, rules, priority=None):
        """An nftables chain that sees every packet as it enters the lane."""
        priority = next(_numbers) if priority is None else priority
        return ingress_chain("entry", [port.wire for port in self.entries], rules, priority)

    def for_each_exit(self, action):
        """Rules that apply `action`, where {} is an exit's wire, to the packets for that exit."""
        shared = len(self.entries + self.exits) > 2
        return [
            (f"ether daddr {port.mac} " if shared else "") + action.format(port.wire)
            for port in self.exits
        ]


def ingress_chain(name, devices, rules, priority):
    hook = f"type filter hook ingress devices = {{ {', '.join(devices)} }} priority {priority};"
    return "\n".join([f"chain {name} {{", hook, *rules, "}"])
