"""Every check, in the order in which it is shown."""

from __future__ import annotations

import os
from shlex import quote
from typing import Iterator, Sequence

from udpmon.base.errors import UdpmonError
from udpmon.doctor import installation, interface, kernel, limits, meshes, peer, plugins, ports
from udpmon.doctor.finding import FAIL, OK, Finding, sentence
from udpmon.doctor.host import Host
from udpmon.doctor.stream import Stream
from udpmon.safety import policy


def examine(
    host: Host, stream: Stream, address: str | None, templates: Sequence[str] = ()
) -> Iterator[Finding]:
    libraries = installation.libraries(host)
    yield libraries
    if libraries.state == FAIL:
        return  # the other checks need them
    yield installation.engine(host)
    if host.is_node():
        yield from plugins.check(host)
    else:
        text = "This host has no pScheduler server, so it needs no plugins and no limits rule."
        yield Finding("pscheduler", OK, text)
    yield from meshes.check(host, templates)
    yield installation.archive(host)
    yield from _safety(host, stream, address)

    finding, link = peer.route(host, address)
    yield from ports.check(host, link.name if link else None)
    yield finding
    if link:
        yield from interface.check(host, link, stream)
    yield from kernel.check(host, stream)


def _safety(host: Host, stream: Stream, address: str | None) -> Iterator[Finding]:
    site_policy = None
    try:
        site_policy = policy.load()
    except UdpmonError as error:
        path = os.environ.get("UDPMON_POLICY") or policy.DEFAULT_PATH
        yield Finding("policy", FAIL, sentence(error), f"sudoedit {quote(path)}")
    else:
        closed = installation.closed_policy(site_policy.path)
        yield closed or peer.permission(host, site_policy, stream, address)
    if host.is_node():
        yield from limits.check(host, site_policy)
    yield from filter(None, [installation.secrets()])
    yield installation.held()
