"""Test hosts in network namespaces, joined by a bridge in one more. Needs root."""

import contextlib
import itertools
import os
import shutil
import subprocess

import pytest

_numbers = itertools.count()


class Namespace:
    def __init__(self, name):
        self.name = name
        self.prefix = ["ip", "netns", "exec", name]

    def run(self, command, stdin=None):
        words = command.split() if isinstance(command, str) else command
        done = subprocess.run(
            [*self.prefix, *words], input=stdin, capture_output=True, text=True, timeout=30
        )
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout


class Host(Namespace):
    """Its interface is eth0, and `port` is the bridge's end of that link."""

    def __init__(self, name, number):
        super().__init__(name)
        self.address = f"198.51.100.{number}"
        self.address6 = f"2001:db8::{number}"
        self.port = f"port{number}"


class Network:
    def __init__(self, switch, hosts):
        self.switch, self.hosts = switch, hosts

    def shape(self, host, rate, queue_bytes, bucket_bytes=10_000):
        """A bottleneck towards this host. The rate counts every byte on an Ethernet wire."""
        self.switch.run(
            f"tc qdisc replace dev {host.port} root stab overhead 24"
            f" tbf rate {rate} burst {bucket_bytes} limit {queue_bytes}"
        )

    def drop(self, match):
        """The bridge silently drops what this nftables expression matches."""
        if not shutil.which("nft"):
            pytest.skip("needs nftables")
        chain = f"chain faults {{ type filter hook forward priority 0; {match} drop; }}"
        self.switch.run("nft -f -", f"table bridge test {{\n{chain}\n}}\n")

    def mend(self):
        self.switch.run("nft flush ruleset")


@contextlib.contextmanager
def network(hosts=2, mtu=9000):
    if not shutil.which("ip"):
        pytest.skip("needs iproute2")
    stem = f"udpmon-{os.getpid()}-{next(_numbers)}"
    switch = Namespace(f"{stem}-switch")
    members = [Host(f"{stem}-{number}", number) for number in range(1, hosts + 1)]
    with contextlib.ExitStack() as stack:
        for each in [switch, *members]:
            subprocess.run(["ip", "netns", "add", each.name], check=True, timeout=30)
            stack.callback(subprocess.run, ["ip", "netns", "del", each.name], timeout=30)
        lines = ["link add br0 type bridge mcast_snooping 0", "link set br0 up"]
        for host in members:
            lines += [
                f"link add {host.port} mtu {mtu} type veth peer eth0 mtu {mtu} netns {host.name}",
                f"link set {host.port} master br0 up",
            ]
        switch.run("ip -batch -", "\n".join(lines))
        for host in members:
            lines = [
                f"address add {host.address}/24 dev eth0",
                f"address add {host.address6}/64 dev eth0 nodad",
                "link set eth0 up",
                "link set lo up",
            ]
            host.run("ip -batch -", "\n".join(lines))
        yield Network(switch, members)
