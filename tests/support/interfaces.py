"""VLANs, macvlans and bonds on the hosts of a lab network, and ways to make their ports drop."""

import contextlib
import json
import sys

from lab import kernels
from support import live

# Not every kernel that runs the tests has VLANs and bonds, so those are left to the stock ones.
STACKS = ["macvlan", *(["vlan", "bond"] if kernels.GUEST else [])]
TOP = "data0"

_VLAN = f"link add {TOP} link {{}} type vlan id 7"
_BOND = [
    "link add {0} mtu 9000 type bond mode active-backup",
    "link add spare0 mtu 9000 type veth peer spare1",
    "link set eth0 down",
    "link set eth0 master {0}",
    "link set spare0 master {0}",
    "link set {0} up",
]
_BUILD = {
    "macvlan": [f"link add {TOP} link eth0 type macvlan"],
    "vlan": [_VLAN.format("eth0")],
    "bond": [line.format(TOP) for line in _BOND],
    "vlan-on-bond": [*(line.format("bond0") for line in _BOND), _VLAN.format("bond0")],
    "bridge": [f"link add {TOP} type bridge", f"link set eth0 master {TOP}"],
}


def stack(net, kind):
    """Moves both hosts' IPv4 addresses from eth0 to an interface on top of it. One router only."""
    first, last = net.links
    for host, gateway in ((net.near, first.far[0]), (net.far, last.near[0])):
        host.sysctl({"ipv4/conf/all/arp_ignore": 1, "ipv6/conf/all/disable_ipv6": 1})
        host.ip(
            "address flush dev eth0",
            *_BUILD[kind],
            f"address add {host.address}/24 dev {TOP}",
            f"link set {TOP} up",
            f"route add default via {gateway.address}",
        )
        if kind.startswith("vlan"):
            tagged = f"{gateway.interface}.7"
            gateway.node.ip(
                f"address flush dev {gateway.interface}",
                f"link add {tagged} up link {gateway.interface} type vlan id 7",
                f"address add {gateway.address}/24 dev {tagged}",
            )


def drop_on_arrival(host, share, interface="eth0"):
    """The port's ingress filter drops this share of large IPv4 UDP packets, and counts them."""
    program = [
        "48 0 0 23",  # Load the IP protocol.
        "21 0 5 17",  # Pass the packet unless it is UDP.
        "128 0 0 0",  # Load its length.
        "37 0 3 900",  # Pass it unless it is large.
        f"32 0 0 {2**32 - 0x1000 + 56}",  # Load a random number.
        f"37 1 0 {round(share * (2**32 - 1))}",  # Pass it if that is above the share.
        "6 0 0 2",  # Drop.
        "6 0 0 0",  # Pass.
    ]
    code = ",".join([str(len(program)), *program])
    host.run(f"tc qdisc add dev {interface} ingress")
    host.run([*f"tc filter add dev {interface} ingress bpf direct-action bytecode".split(), code])


def rx_dropped(host, interface="eth0"):
    (link,) = json.loads(host.run(f"ip -json -statistics link show dev {interface}"))
    return link["stats64"]["rx"]["dropped"]


def foreign_frame(mac):
    """A frame of a protocol that is set aside for experiments, and that no kernel knows."""
    return bytes.fromhex(mac.replace(":", "") + "0200000000fe" + "88b5") + bytes(50)


_FLOOD = """
import signal, socket, sys, time
signal.alarm(600)
frame, count, period = bytes.fromhex(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4])
sock = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
sock.bind((sys.argv[1], 0))
print("flooding", flush=True)
while True:
    for _ in range(count):
        sock.send(frame)
    time.sleep(period)
"""


@contextlib.contextmanager
def foreign_flood(link, count, period):
    """Sends `count` foreign frames along a link each `period` seconds, until the block ends."""
    source, frame = link.near[0], foreign_frame(link.far[0].mac)
    words = [sys.executable, "-Sc", _FLOOD, source.interface, frame.hex(), count, period]
    with live.process([*source.node.prefix, *words]) as flood:
        live.read_until(flood.stdout, "flooding")
        yield
