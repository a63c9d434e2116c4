"""The checks of ports and firewalls. Programs' texts are as firewalld 1.3 and ufw 0.36 print."""

import pytest

from support.fakehost import named
from udpmon.doctor import ports

ZONE = """public (active)
  target: {}
  interfaces: eth0
  services: {}
  ports: {}
  forward-ports: 
  source-ports: 5201/udp"""  # noqa: W291
SERVICE = "udpmon\n  ports: 14233/tcp 14233/udp 5201/udp\n  protocols: \n  source-ports: "
UFW = """Status: active
Logging: on (low)
Default: {} (incoming), allow (outgoing), disabled (routed)
New profiles: skip

To                         Action      From
--                         ------      ----
{}"""


@pytest.mark.parametrize(("local", "state"), [("00000000:1451", "warn"), ("00000000:3799", "ok")])
def test_a_node_needs_port_5201(host, local, state):
    host.become_node().write(
        "/proc/net/udp", f"  sl  local_address\n 1207: {local} 0100007F:1451 07"
    )
    assert named(ports.check(host, None), "port").state == state


def test_a_firewall_that_cannot_be_seen_is_not_passed(host):
    assert named(ports.check(host, None), "firewall").state == "unknown"
    host.program("firewall-cmd", {"--state": 253})
    assert "try with sudo" in named(ports.check(host, None), "firewall").text


@pytest.mark.parametrize(
    ("target", "services", "opened", "state"),
    [
        ("default", "ssh", "", "warn"),
        ("default", "ssh", "5201/tcp", "warn"),
        ("default", "ssh", "443/tcp 5000-5300/udp", "ok"),
        ("default", "ssh udpmon", "", "ok"),
        ("ACCEPT", "", "", "ok"),
    ],
)
def test_firewalld(host, target, services, opened, state):
    host.become_node().write("/usr/lib/firewalld/services/udpmon.xml")
    answers = {
        "--state": "running",
        "--get-zone-of-interface=eth0": "public",
        "--get-default-zone": "trusted",
        "--info-zone=public": ZONE.format(target, services, opened),
        "--info-service=udpmon": SERVICE,
    }
    host.program("firewall-cmd", answers)
    found = named(ports.check(host, "eth0"), "firewall")
    assert found.state == state
    assert state == "ok" or "--zone=public --add-service=udpmon" in found.fix


@pytest.mark.parametrize(
    ("default", "rules", "fix"),
    [
        ("deny", "", "sudo ufw allow 14233/tcp && sudo ufw allow 14233/udp"),
        ("allow", "", None),
        ("deny", "14233                      ALLOW IN    Anywhere", None),
        (
            "deny",
            "14233/tcp ALLOW IN Anywhere\n14233 ALLOW IN 192.0.2.1",
            "sudo ufw allow 14233/udp",
        ),
        (
            "deny",
            "14233/tcp (udpmon) ALLOW IN Anywhere\n5201,14233/udp (udpmon) ALLOW IN Anywhere  ",
            None,
        ),
        ("allow", "14000:15000/udp DENY IN Anywhere", "sudo ufw allow 14233/udp"),
    ],
)
def test_ufw(host, default, rules, fix):
    host.write("/etc/ufw/ufw.conf", "ENABLED=yes")
    host.program("ufw", {"status verbose": UFW.format(default, rules)})
    found = named(ports.check(host, None), "firewall")
    assert (found.state, found.fix) == ("warn" if fix else "ok", fix)
