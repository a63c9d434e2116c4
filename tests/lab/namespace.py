"""One network namespace, and the commands that run in it."""

import contextlib
import json
import shutil
import subprocess

_TIMEOUT_S = 60  # An emulated kernel is slow.


class LabError(Exception):
    """The lab did not do what it was asked to, so the run says nothing about the product."""


def missing_programs():
    return [name for name in ("ip", "tc", "nft") if not shutil.which(name)]


def output_of(words, stdin=None):
    words = [str(word) for word in words]
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, timeout=_TIMEOUT_S)
    if done.returncode:
        raise LabError(f"{' '.join(words)}: {done.stderr}{stdin or ''}")
    return done.stdout


class Namespace:
    def __init__(self, name):
        self.name = name
        self.prefix = ["ip", "netns", "exec", name]

    @contextlib.contextmanager
    def created(self):
        output_of(["ip", "netns", "add", self.name])
        try:
            yield self
        finally:
            output_of(["ip", "netns", "del", self.name])

    def run(self, command, stdin=None):
        """Runs a command, given as a string or as a list of words, and returns its output."""
        words = command.split() if isinstance(command, str) else command
        return output_of([*self.prefix, *words], stdin)

    def ip(self, *lines):
        output_of(["ip", "-netns", self.name, "-batch", "-"], "\n".join(lines))

    def sysctl(self, settings):
        """Sets kernel parameters, which are named by their paths under /proc/sys/net."""
        lines = [f"echo {value} >/proc/sys/net/{path}" for path, value in settings.items()]
        self.run(["sh", "-ec", "\n".join(lines)])

    def queue_drops(self, interface):
        """How many packets the interface's queue has dropped."""
        queues = json.loads(self.run(f"tc -statistics -json qdisc show dev {interface}"))
        return sum(queue["drops"] for queue in queues if queue.get("root"))
