"""One run between two loopback addresses, through the real commands."""

from __future__ import annotations

import re
import select
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from typing import Iterator

from udpmon.base import jsonio
from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json
from udpmon.demo.relay import Relay, Rule
from udpmon.model.options import spec_to_cli

UDPMON = (sys.executable, "-m", "udpmon")
_BEHIND_THE_RELAY = "127.0.0.99"
_PATIENCE_S = 60


def measure(spec: Json, faults: Rule | None = None) -> Json:
    """The result of a spec. With ``faults``, its dest is a relay that applies them."""
    address = _BEHIND_THE_RELAY if faults else spec["dest"]
    with ExitStack() as running:
        # Free ports, so that a real 'udpmon serve' on this host is left alone.
        control_port, data_port = running.enter_context(server(address)), free_udp_port()
        if faults:
            running.enter_context(Relay(spec["dest"], address, control_port, data_port, faults))
        words = spec_to_cli({**spec, "single-ended-port": control_port, "data-port": data_port})
        command = [*UDPMON, "run", "--json", "--no-progress", *words]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=_PATIENCE_S)
            result: Json = jsonio.loads(done.stdout)
        except subprocess.TimeoutExpired:
            raise UdpmonError(f"'udpmon run' took more than {_PATIENCE_S} s") from None
        except ValueError:
            raise UdpmonError(done.stderr.strip()) from None
    return result


@contextmanager
def server(address: str) -> Iterator[int]:
    """Gives the control port."""
    command = [*UDPMON, "serve", "--listen", address, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert child.stderr
            has_spoken = select.select([child.stderr], [], [], _PATIENCE_S)[0]
            line = child.stderr.readline().strip() if has_spoken else ""
            listening = re.search(r"listening on \S+ port (\d+)", line)
            if not listening:
                raise UdpmonError(line or "'udpmon serve' did not start")
            yield int(listening[1])
        finally:
            child.kill()  # its engine dies with it


def free_udp_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("", 0))
        return int(probe.getsockname()[1])
