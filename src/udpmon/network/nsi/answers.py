"""The provider's last answer. It is stored, to stand in while the provider cannot be asked."""

import hashlib
import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import List, Optional

from udpmon.base import jsonio, records
from udpmon.base.errors import UdpmonError, warn
from udpmon.base.formatting import format_duration, format_time
from udpmon.base.outputfile import OutputFile
from udpmon.network.model import Provider
from udpmon.network.nsi.circuit import Circuit
from udpmon.network.nsi.client import Client

SCHEMA = 1


@dataclass(frozen=True)
class Answer:
    time: float
    circuits: List[Circuit]
    schema: int = records.always(SCHEMA)
    trouble: Optional[str] = None  # Why there is no newer one.

    def caveat(self, now: float) -> Optional[str]:
        """What must be said wherever an old answer is used."""
        age = format_duration(max(round(now - self.time), 0))
        return self.trouble and (
            f"the circuits are as the provider gave them {age} ago, at {format_time(self.time)}, "
            f"because {self.trouble}"
        )


def fresh(client: Client) -> Answer:
    """Asks the provider, and stores what it says."""
    answer = Answer(time.time(), client.circuits())
    path = _path(client.provider)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        OutputFile(path).replace([jsonio.dumps(records.write(answer))])
    except (OSError, UdpmonError):
        warn(f"cannot store the provider's answer in {path}; set XDG_CACHE_HOME to another folder")
    return answer


def latest(provider: Provider) -> Answer:
    """A fresh answer, or else the stored one. Silence never means that there are no circuits."""
    client = Client(provider)
    try:
        return fresh(client)
    except UdpmonError as error:
        last = stored(provider)
        if last is None:
            raise UdpmonError(
                f"the circuits are unknown, since no earlier answer is stored and {error}"
            ) from None
        return replace(last, trouble=str(error))


def stored(provider: Provider) -> Optional[Answer]:
    with suppress(OSError, ValueError, records.FormatError), open(_path(provider), "rb") as file:
        answer = records.read(Answer, jsonio.loads(file.read()))
        return answer if answer.schema == SCHEMA else None
    return None


def _path(provider: Provider) -> str:
    """systemd gives a service its own folder, as CACHE_DIRECTORY."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.environ.get("CACHE_DIRECTORY", "").partition(":")[0] or f"{home}/udpmon"
    whose = " ".join((provider.url, provider.provider, provider.requester))
    return f"{folder}/circuits-{hashlib.sha256(whose.encode()).hexdigest()[:16]}.json"
