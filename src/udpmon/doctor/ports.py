"""Are this host's ports free, and open in its firewall? Nothing is bound or sent to find out."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, Sequence

from udpmon.doctor.finding import OK, UNKNOWN, WARN, Finding
from udpmon.doctor.host import Host
from udpmon.model.spec import PSCHEDULER_PORT, SERVE_PORT

_FIREWALLD_SERVICE = "/usr/lib/firewalld/services/udpmon.xml"
_FIREWALLD_NOT_RUNNING = 252


class Port(NamedTuple):
    number: int
    protocol: str

    def __str__(self) -> str:
        return f"{self.number}/{self.protocol}"


def check(host: Host, interface: str | None) -> Iterator[Finding]:
    node = host.is_node()
    data = Port(PSCHEDULER_PORT if node else SERVE_PORT, "udp")
    yield _data_port(host, data)
    ports = [data] if node else [Port(SERVE_PORT, "tcp"), data]
    yield _ufw(host, ports) or _firewalld(host, ports, interface) or _other_firewall(ports)


def _data_port(host: Host, port: Port) -> Finding:
    tables = [host.text(f"/proc/net/{name}") for name in ("udp", "udp6")]
    if tables[0] is None:
        return Finding("port", UNKNOWN, "/proc/net/udp cannot be read.")
    bound = rf"^ *\d+: [0-9A-F]+:{port.number:04X} "
    if any(re.search(bound, table or "", re.MULTILINE) for table in tables):
        text = f"{port} is in use. Unless a test is under way, the next one cannot receive."
        return Finding("port", WARN, text, f"sudo ss -uapn 'sport = :{port.number}'")
    return Finding("port", OK, f"{port} is free.")


def _listed(ports: Sequence[Port]) -> str:
    return " and ".join(map(str, ports))


def _covers(ranges: str, port: Port) -> bool:
    """Whether a list such as '5201,5890-5900' or '5890:5900' holds the port."""
    spans = re.findall(r"(\d+)(?:[-:](\d+))?", ranges)
    return any(int(low) <= port.number <= int(high or low) for low, high in spans)


def _verdict(name: str, ports: Sequence[Port], closed: Sequence[Port], fix: str) -> Finding:
    if not closed:
        return Finding("firewall", OK, f"{name} lets in {_listed(ports)}.")
    text = f"{name} does not open {_listed(closed)} to all, so this host may be unable to receive."
    return Finding("firewall", WARN, text, fix)


def _firewalld(host: Host, ports: Sequence[Port], interface: str | None) -> Finding | None:
    if not host.has_program("firewall-cmd"):
        return None
    state = host.run("firewall-cmd", "--state")
    if state.status == _FIREWALLD_NOT_RUNNING:
        return None
    zone = _zone(host, interface) if state.status == 0 else None
    settings = host.output("firewall-cmd", f"--info-zone={zone}") if zone else None
    if settings is None:
        return Finding("firewall", UNKNOWN, "firewalld did not answer; try with sudo.")
    opened = _field(settings, "ports")
    for service in _field(settings, "services"):
        opened += _field(host.output("firewall-cmd", f"--info-service={service}") or "", "ports")
    closed = [
        port
        for port in ports
        if _field(settings, "target") != ["ACCEPT"]
        and not any(each.endswith(f"/{port.protocol}") and _covers(each, port) for each in opened)
    ]
    add = " ".join(f"--add-port={port}" for port in closed)
    add = "--add-service=udpmon" if host.has(_FIREWALLD_SERVICE) else add
    fix = f"sudo firewall-cmd --permanent --zone={zone} {add} && sudo firewall-cmd --reload"
    return _verdict(f"firewalld's zone {zone}", ports, closed, fix)


def _zone(host: Host, interface: str | None) -> str | None:
    own = interface and host.output("firewall-cmd", f"--get-zone-of-interface={interface}")
    return (own or host.output("firewall-cmd", "--get-default-zone") or "").strip() or None


def _field(settings: str, name: str) -> list[str]:
    match = re.search(rf"^ +{name}:(.*)$", settings, re.MULTILINE)
    return match[1].split() if match else []


def _ufw(host: Host, ports: Sequence[Port]) -> Finding | None:
    if not re.search(r"^ENABLED=yes", host.text("/etc/ufw/ufw.conf") or "", re.MULTILINE):
        return None
    status = host.output("ufw", "status", "verbose")
    if status is None:
        return Finding("firewall", UNKNOWN, "ufw did not answer; try with sudo.")
    if "Status: active" not in status:
        return None
    closed = [port for port in ports if not _ufw_allows(status, port)]
    fix = " && ".join(f"sudo ufw allow {port}" for port in closed)
    return _verdict("ufw", ports, closed, fix)


def _ufw_allows(status: str, port: Port) -> bool:
    """The first rule for every source that names the port decides, or else the default."""
    rule = r"^([\d,:]+)(?:/(tcp|udp))?(?: \(.*?\))? +([A-Z]+) IN +Anywhere *(?:#.*)?$"
    for ranges, protocol, action in re.findall(rule, status, re.MULTILINE):
        if protocol in ("", port.protocol) and _covers(ranges, port):
            return bool(action == "ALLOW")
    return "allow (incoming)" in status


def _other_firewall(ports: Sequence[Port]) -> Finding:
    text = f"Neither firewalld nor ufw is on. Any other firewall must let in {_listed(ports)}."
    return Finding("firewall", UNKNOWN, text)
