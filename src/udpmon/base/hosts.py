"""Host names and addresses: one spelling for each, and look-ups that cannot hang."""

from __future__ import annotations

import ipaddress
import re
from contextlib import suppress
from typing import Iterable, Union

from udpmon.base.errors import InputError, escaped, quoted

Address = Union[ipaddress.IPv4Address, ipaddress.IPv6Address]

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"


def as_address(text: str) -> Address | None:
    """The address that the text spells, if it is one. An IPv4-mapped address is IPv4."""
    # Refuse zones and leading zeros: Python versions disagree on both, and C reads 010 as octal.
    if "%" in text or (":" not in text and re.search(r"(^|\.)0\d", text)):
        return None
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def canonical_host(text: str) -> str:
    """A name in lower case with no final dot, or an address in its standard form."""
    host = text.strip().lower()
    address = as_address(host[1:-1] if host[:1] + host[-1:] == "[]" else host)
    if address:
        if address.is_multicast or address.is_unspecified or str(address) == "255.255.255.255":
            raise InputError(f"{escaped(text)} is not the address of one host")
        return str(address)
    name = host[:-1] if host.endswith(".") else host
    # Refuse a name that ends in a number: the resolver would take 127.1 for an address.
    numeric = re.fullmatch(r"\d+|0x[0-9a-f]*", name.rpartition(".")[2])
    if numeric or len(name) > 253 or not re.fullmatch(rf"{_LABEL}(?:\.{_LABEL})*", name):
        raise InputError(
            f"{escaped(text)} is not a host name or an IP address (give no port or URL)"
        )
    return name


def refuse_link_local(text: str) -> None:
    """Refuses an address in fe80::/10, with or without a zone, brackets or a port."""
    address = as_address(re.split(r"[%\]]", text.strip().lstrip("["))[0])
    if address and address.version == 6 and address.is_link_local:
        raise InputError(
            f"{quoted(text)} is a link-local address, which udpmon cannot use. Give a global or a"
            " unique local (fd00::/8) address of that host"
        )


def canonical_node(text: str) -> str:
    """Where control goes: HOST or HOST:PORT, with an IPv6 address in brackets."""
    with_port = re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", text.strip())
    if with_port and not 0 < int(with_port[2]) < 65536:
        raise InputError(f"the port in {escaped(text)} must be from 1 to 65535")
    host = canonical_host(with_port[1] if with_port else text)
    return (f"[{host}]" if ":" in host else host) + (f":{with_port[2]}" if with_port else "")


def resolve(hosts: Iterable[str], timeout_seconds: float) -> dict[str, list[Address]]:
    """Each host's addresses. A name that fails, or is too slow, has none."""
    import socket
    import threading
    import time

    found: dict[str, list[Address]] = {}

    def look_up(name: str) -> None:
        with suppress(OSError, UnicodeError):
            answers = socket.getaddrinfo(name, None, type=socket.SOCK_DGRAM)
            found[name] = list(filter(None, (as_address(str(answer[4][0])) for answer in answers)))

    threads = []
    for host in set(hosts):
        address = as_address(host)
        found[host] = [address] if address else []
        if not address:
            # Each look-up gets a thread, which is abandoned if it is too slow.
            threads.append(threading.Thread(target=look_up, args=(host,), daemon=True))
            threads[-1].start()
    deadline = time.monotonic() + timeout_seconds
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return dict(found)
