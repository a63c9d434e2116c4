"""Real runs before and after a reroute onto a narrow link, through an archive to `udpmon why`."""

import json

import pytest

from udpmon import cli

pytestmark = [pytest.mark.root, pytest.mark.paced, pytest.mark.slow]

SHORT = ["--bandwidth", "2M", "--duration", "1s", "--loss-warn", "5%", "--loss-fail", "10%"]
NOTE_SOURCE_PORTS = """table ip seen {
    set ports { type inet_service; flags dynamic; }
    chain note { type filter hook prerouting priority 0; iifname to-near add @ports { udp sport }; }
}"""


def test_why_names_the_new_link_and_its_mtu(path, tmp_path_factory, capsys):
    udpmon, archive = path(routers=3), str(tmp_path_factory.mktemp("why") / "runs.sqlite")
    net = udpmon.network
    first, last = net.routers[0], net.routers[-1]
    passed = udpmon.run(*SHORT, "--archive", archive)
    first.ip(f"link add short mtu 1300 type veth peer short mtu 1300 netns {last.name}")
    for router, place in ((first, 1), (last, 2)):
        router.ip(f"address add 198.18.99.{place}/24 dev short", "link set short up")
    first.ip(f"route add {net.far.address} via 198.18.99.2")
    last.ip(f"route add {net.near.address} via 198.18.99.1")
    first.run("nft -f -", NOTE_SOURCE_PORTS)
    failed = udpmon.run(*SHORT, "--archive", archive)
    assert [run["verdict"]["state"] for run in (passed, failed)] == ["pass", "fail"]
    assert f"{{ {failed['hosts']['sender']['port']} }}" in first.run("nft list set ip seen ports")

    assert cli.main(["why", net.far.address, "--archive", archive, "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["paths"]
    changes = {change["code"]: change for change in found["differences"]}
    assert "198.18.1.2, 198.18.2.2; then by 198.18.99.2." in changes["rerouted"]["text"]
    assert "then by 198.18.99.1." in changes["rerouted-back"]["text"]
    assert changes["path-mtu-fell"]["values"]["now"] == 1300 - 28
