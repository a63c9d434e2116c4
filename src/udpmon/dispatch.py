"""Runs tests between the stations of a list, from any host, in the way that its `via` says."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Callable, Sequence

from udpmon.analysis.merge import failure
from udpmon.base.errors import UdpmonError
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.model.finding import inconclusive
from udpmon.model.spec import Spec
from udpmon.network import specs
from udpmon.network.model import Path, Settings
from udpmon.perfsonar import task
from udpmon.perfsonar.mesh import archives
from udpmon.run import client, third_party
from udpmon.safety import secret
from udpmon.views.results import as_json, merged


@dataclass(frozen=True)
class Dispatcher:
    settings: Settings
    stop: Callable[[], str | None] = lambda: None  # It is polled; a sentence ends the run.
    verify_tls: bool | str = True  # for pScheduler nodes: yes, no, or a file of certificates

    def spec(self, paths: Sequence[Path], keys: Json) -> Spec:
        """The spec of these paths into one receiver. `keys` says what to send, and how long."""
        return specs.of_paths(self.settings, paths, keys)

    def run(self, spec: Spec) -> Json:
        """There is a result whatever the hosts do, and within a bounded time.

        pScheduler also stores it in the list's archives. With `serve`, nothing has stored it.
        """
        try:
            if self.settings.via == "serve":
                with self._open(spec) as whole:
                    return merged(spec, whole.measure())
            trust = task.Trust(self.verify_tls, "with --verify-tls")
            lead = spec.nodes[0].host if spec.nodes[0] else spec.source or ""
            wanted = list(archives.of_udpmon(self.settings, lead).values())
            attempt = partial(task.run, spec, trust, lambda: bool(self.stop()), archives=wanted)
            with suppress(task.Missed):  # That says nothing of the station, so try once more.
                return attempt()
            return attempt()
        except UdpmonError as error:
            return as_json(failure(spec, inconclusive("not-run", why=str(error).rstrip("."))))

    def _open(self, spec: Spec) -> client.Run:
        """Every loopback address is this host's, yet each may be a station with its own server."""
        source = as_address(spec.source or "")
        if source and source.is_loopback:
            return third_party.ThirdPartyRun(spec, stop=self.stop, secrets=secret.load())
        return third_party.open_run(spec, self.stop, prefer_server=True)
