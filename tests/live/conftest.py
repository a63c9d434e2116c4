import contextlib

import pytest

import lab
from support import live
from udpmon.demo.relay import Relay
from udpmon.model.spec import SERVE_PORT


class Pair:
    """A server, and a client's view of it. Each has its own policy and hold."""

    def __init__(self, stack, folder, source, dest, prefixes=((), ())):
        self._stack, self._prefix = stack, prefixes[0]
        self.source, self.dest = source, dest
        self.env = live.environment(folder / "client")
        self.server_env = live.environment(folder / "server")
        allow = ["--allow", "127.0.0.0/8,198.51.100.0/24,2001:db8::/64"]
        listen = "::" if prefixes[1] else dest
        serving = live.serving(listen, self.server_env, *allow, prefix=prefixes[1])
        self.server = stack.enter_context(serving)

    def start(self, *options):
        ends = ["--source", self.source, "--dest", self.dest]
        running = live.running(self.env, *ends, *options, prefix=self._prefix)
        return self._stack.enter_context(running)

    def streaming(self, *options):
        """A run that has been under way for a second."""
        client = self.start(*options)
        live.read_until(client.stderr, r"1 s  (sent|received)")
        return client

    def run(self, *options):
        return live.result_of(self.start(*options))

    def relay(self, **faults):
        """From now on, runs go through a faulty path."""
        address = live.loopback_address()
        self._stack.enter_context(Relay(address, self.dest, SERVE_PORT, SERVE_PORT, **faults))
        self.dest = address


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def pair(stack, tmp_path):
    return Pair(stack, tmp_path, live.loopback_address(), live.loopback_address())


@pytest.fixture
def bridged(stack, tmp_path):
    """Makes a network of namespaces: the client on its first host, the server on the next."""

    def make(hosts=2, mtu=9000):
        network = stack.enter_context(lab.network(0, hosts - 1, mtu=mtu))
        near, far = network.hosts[:2]
        return network, Pair(stack, tmp_path, near.address, far.address, (near.prefix, far.prefix))

    return make
