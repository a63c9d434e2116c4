"""The route in a result is the one that the lab built."""

import pytest

import lab
from lab.cases import state
from support import live

pytestmark = pytest.mark.root

SHORT = ["--bandwidth", "1M", "--duration", "0.3s"]


def addresses(route):
    for hops in route.values():
        assert [hop["hop"] for hop in hops] == list(range(1, len(hops) + 1))
        assert all(("address" in hop) == ("round-trip-ms" in hop) for hop in hops)
    return {way: [hop.get("address") for hop in hops] for way, hops in route.items()}


def built(net, family="address"):
    return {
        "forward": [getattr(link.far[0], family) for link in net.links],
        "reverse": [getattr(link.near[0], family) for link in reversed(net.links)],
    }


def remarks(result):
    return [note for note in result.get("notes", []) if "route" in note]


def add_rule(router, hook, rule):
    chain = f"chain own {{ type filter hook {hook} priority 0; {rule}; }}"
    router.run("nft -f -", f"table inet own {{\n{chain}\n}}")


def add_shortcut(net):
    """Joins the first router to the last by a link that no route uses yet."""
    first, last = net.routers[0], net.routers[-1]
    first.ip(f"link add short mtu 9000 type veth peer short mtu 9000 netns {last.name}")
    for router, place in ((first, 1), (last, 2)):
        router.ip(f"address add 198.18.99.{place}/24 dev short", "link set short up")


@pytest.mark.slow
@pytest.mark.parametrize("family", ["address", "address6"])
def test_both_ways_are_traced_past_a_silent_router(path, family):
    udpmon = path(routers=3)
    net = udpmon.network
    rule = "icmp type time-exceeded drop; icmpv6 type time-exceeded drop"
    add_rule(net.routers[1], "output", rule)
    result = udpmon.run(*SHORT, dest=getattr(net.far, family))
    expected = built(net, family)
    expected["forward"][1] = expected["reverse"][1] = None
    assert addresses(result["route"]) == expected
    assert (result["packets"]["lost"], result["packets"]["foreign"]) == (0, 0)
    assert result["arrived"]["ttl"] == [61]
    assert remarks(result) == []


def test_the_text_shows_the_route(path):
    udpmon = path()
    with udpmon.start("run", "--dest", udpmon.network.far.address, *SHORT) as child:
        rows = [line.split() for line in child.communicate(timeout=60)[0].decode().splitlines()]
    assert ["Route", "198.51.100.2,", "198.18.1.2"] in rows
    assert ["Route", "back", "198.18.1.1,", "198.51.100.1"] in rows


def test_each_path_of_a_run_has_its_own_route(path):
    udpmon = path(routers=2)
    there, back = (
        addresses(part["route"]) for part in udpmon.run(*SHORT, "--bidirectional")["paths"]["json"]
    )
    assert there == built(udpmon.network)
    assert back == {"forward": there["reverse"], "reverse": there["forward"]}


def test_a_shorter_way_back_is_remarked_on(path):
    """Only what leaves the data port takes it."""
    udpmon = path(routers=3)
    add_shortcut(udpmon.network)
    udpmon.network.routers[2].ip(
        "route add 198.51.100.0/24 via 198.18.99.1 table 9",
        "rule add ipproto udp sport 14233 table 9",
    )
    result = udpmon.run(*SHORT)
    assert [len(result["route"][way]) for way in ("forward", "reverse")] == [4, 3]
    (remark,) = remarks(result)
    assert "is hop 4 from" in remark and "hop 3 on the way back" in remark


@pytest.mark.slow
def test_a_change_during_the_run_is_remarked_on(path):
    udpmon = path(routers=3)
    net = udpmon.network
    add_shortcut(net)
    passed = net.plant(lab.Drop("udp length > 1000 numgen inc mod 100000 == 5"))
    words = ["--dest", net.far.address, "--bandwidth=1M", "--duration=5s", "--json"]
    with udpmon.start("run", *words) as child:
        live.wait_for(passed.count)
        net.routers[0].ip("route replace 198.18.3.0/24 via 198.18.99.2")
        result = live.result_of(child)
    assert addresses(result["route"]) == built(net)
    (remark,) = [each for each in remarks(result) if "TTL" not in each]
    assert "hop 2 from 198.51.100.1 was 198.18.1.2 before it, and 198.18." in remark


@pytest.mark.slow
def test_a_long_path_has_its_round_trips(path):
    udpmon = path(lab.Delay(0.3, link=1), routers=2)
    route = udpmon.run(*SHORT)["route"]
    assert addresses(route) == built(udpmon.network)
    for hops in route.values():
        assert [hop["round-trip-ms"] >= 300 for hop in hops] == [False, True, True]


@pytest.mark.slow
def test_a_dead_path_is_traced_as_far_as_it_goes(path):
    udpmon = path(lab.Drop("", link=2), routers=3)
    result = udpmon.run(*SHORT)
    assert state(result) == "fail"
    assert addresses(result["route"]) == {"forward": built(udpmon.network)["forward"][:2]}


@pytest.mark.slow
def test_a_router_that_rejects_the_stream_ends_the_route(path):
    udpmon = path(routers=3)
    add_rule(udpmon.network.routers[1], "forward", "meta l4proto udp reject")
    route = udpmon.run(*SHORT)["route"]
    assert addresses(route) == {"forward": built(udpmon.network)["forward"][:2]}
