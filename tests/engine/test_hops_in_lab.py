"""Probes that expire at real routers, and spare source ports, between real engines."""

import pytest

import lab
from support.drivers import MS, SECOND, US, line, named
from support.engines import engine, pair
from support.simulation import stream

pytestmark = pytest.mark.root

PROBES = {"hops": "1,2,3,4", "hop_period_ns": SECOND // 100}


@pytest.fixture
def net():
    with lab.network(routers=2) as made:
        yield made


@pytest.fixture(params=["address", "address6"])
def seen(request, net):
    """The addresses of the two routers and the far host, as the near host meets them."""
    return [getattr(link.far[0], request.param) for link in net.links]


def unlimited(*nodes):
    for node in nodes:
        node.sysctl({"ipv4/icmp_ratemask": 0, "ipv6/icmp/ratemask": 0})


def trace(net, program, peer, size=56, count=3, port=9000, steps=1):
    with engine(program, "send", net.near.prefix, peer=peer, port=port) as sender:
        for _ in range(steps):
            sender.order(line("trace", size=size, count=count, drain_ns=300 * MS, **PROBES))
            step = sender.read_until("step")
        return step


@pytest.mark.parametrize("size", [200, 8000])
def test_probes_cost_the_stream_nothing(net, program, seen, size):
    unlimited(net.routers[0])
    with pair(program, seen[2], net.near.prefix, net.far.prefix) as (sender, receiver):
        sender.order(stream(500 * US, 1500, size, **{**PROBES, "drain_ns": SECOND // 2}))
        step = sender.read_until("step")
        receiver.order("quit")
        assert receiver.read_until("end")["foreign"] == 0
    assert [hop["address"] for hop in step["hops"]] == [*seen, seen[2]]
    assert [hop.get("reached", False) for hop in step["hops"]] == [False, False, True, True]
    generous, stingy, far, _ = step["hops"]
    assert generous["answered"] == generous["sent"] > 10
    assert 0 < generous["min-ns"] <= generous["median-ns"] < SECOND
    assert stingy["answered"] < stingy["sent"]
    assert far["answered"] == far["sent"]
    assert (step["flows"][0]["refused"], step["neighbour-failures"]) == (0, 0)
    assert "network-error" not in step
    (counted,) = named(receiver.events, "step")
    assert counted["flows"][0]["received"] + step["outcome"]["drops"] >= 1500
    assert counted["ttl"] == [62]


def test_a_closed_port_shows_that_the_far_host_was_reached(net, program, seen):
    step = trace(net, program, seen[2])
    assert (step["status"], step.get("network-error")) == ("ok", None)
    assert [(hop["address"], hop["answered"]) for hop in step["hops"][:3]] == [
        (address, 3) for address in seen
    ]
    assert step["hops"][2]["reached"]


def test_a_trace_is_not_foreign_to_a_receiver_that_was_never_greeted(net, program):
    with engine(program, "receive", net.far.prefix, local=net.far.address, port=9000) as receiver:
        receiver.read_until("ready")
        trace(net, program, net.far.address)
        receiver.read_until("peer")
        receiver.order("quit")
        assert receiver.read_until("end")["foreign"] == 0


def test_a_narrow_link_is_found_even_when_the_kernel_remembers_it(net, program, seen):
    unlimited(*net.routers)
    net.plant(lab.Mtu(1400))
    last = trace(net, program, seen[2], size=3000, steps=2)["hops"][2]
    assert (last["address"], last["refused"], last["mtu"]) == (seen[1], "too-big", 1400)


def test_a_size_that_the_hosts_own_port_refuses_is_too_large(net, program):
    step = trace(net, program, net.far.address, size=10_000)
    assert (step["status"], {hop["sent"] for hop in step["hops"]}) == ("too-large", {0})


@pytest.mark.parametrize(
    ("answer", "refused"), [("admin-prohibited", "prohibited"), ("port-unreachable", "unreachable")]
)
def test_a_router_that_rejects_is_named(net, program, seen, answer, refused):
    unlimited(*net.routers)
    rule = f"type filter hook forward priority 0; udp dport 9000 reject with icmpx {answer}"
    net.routers[1].run("nft -f -", f"table inet wall {{\nchain forward {{ {rule}; }}\n}}")
    last = trace(net, program, seen[2])["hops"][2]
    assert (last["address"], last["refused"], last.get("reached")) == (seen[1], refused, None)


def test_steps_move_among_source_ports_and_outlive_one_that_is_blocked(net, program):
    with pair(program, net.far.address, net.near.prefix, net.far.prefix) as (sender, _):

        def step(number, port):
            sender.order(stream(MS, 20, step=number, port=port))
            return sender.read_until("step")

        steps = [step(number, port) for number, port in enumerate([0, 1, 63, 1], 1)]
        ports = [each["source-port"] for each in steps]
        assert len(set(ports)) == 3 and ports[1] == ports[3]
        net.plant(lab.Drop(f"udp sport {ports[2]}"))
        assert step(5, 63)["status"] == "no-answer"
        steps.append(step(6, 0))
    assert [each["outcome"]["received"] for each in steps] == [20] * 5
