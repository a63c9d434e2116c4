"""Runs the product in a lab network, as a user would: `udpmon serve` far, and `udpmon run` near."""

import contextlib

from lab.topology import RANGES
from support import live


class Udpmon:
    """The commands of the near host."""

    def __init__(self, network, env):
        self.network, self.env = network, env
        self._prefix = network.near.prefix

    def run(self, *options, dest=None, timeout=100):
        """The checked result of `udpmon run`, to the far host unless `dest` says otherwise."""
        ends = ["--dest", dest or self.network.far.address]
        result = live.run(self.env, *ends, *options, prefix=self._prefix, timeout=timeout)
        self.network.check()
        return result

    def start(self, *words):
        """Any command, as a child process for a `with` statement."""
        return live.process([*self._prefix, *live.UDPMON, *words], self.env)


@contextlib.contextmanager
def serving(network, folder):
    """Starts a server on every host but the near one. `folder` takes their policies and holds."""
    with contextlib.ExitStack() as stack:
        for host in network.hosts[1:]:
            env = live.environment(folder / host.name)
            stack.enter_context(live.serving("::", env, "--allow", RANGES, prefix=host.prefix))
        yield Udpmon(network, live.environment(folder / network.near.name))
