"""The checks of the kernel and the interface. Programs' texts are as ethtool 6.1 and tc print."""

import pytest

from support.fakehost import DEFAULT, FOUR_GIG, ONE_GIG, named
from udpmon.doctor import interface, kernel, peer, stream
from udpmon.doctor.interface import Link
from udpmon.model.modes import parse_mode

RINGS = """Ring parameters for eth0:
Pre-set maximums:
RX:\t\t{}
RX Mini:\tn/a
TX:\t\t4096
Current hardware settings:
RX:\t\t{}
RX Mini:\tn/a
TX:\t\t512"""
COALESCENCE = """Coalesce parameters for eth0:
Adaptive RX: {}  TX: n/a
stats-block-usecs: n/a

rx-usecs: {}
rx-frames: 1
rx-usecs-irq: 900"""
FQ = "qdisc fq 0: parent :1 limit 10000p flow_limit 100p buckets 1024 orphan_mask 1023"
FQ_CODEL = "qdisc fq_codel 0: root refcnt 2 limit 10240p flows 1024 quantum 1514 target 5ms"


def of_interface(host, check, traffic=FOUR_GIG, link=None):
    return named(interface.check(host, link or Link("eth0"), traffic), check)


def test_the_stock_buffer_holds_25_frames_which_is_hopeless_at_4_gbit(host):
    host.write("/proc/sys/net/core/rmem_max", 212992)
    found = named(kernel.check(host, FOUR_GIG), "receive buffer")
    assert found.state == "fail"
    assert "391 us" in found.text  # 25 frames, 15.625 us apart
    assert "sysctl -w net.core.rmem_max=67108864" in found.fix
    assert named(kernel.check(host, DEFAULT), "receive buffer").state == "ok"


@pytest.mark.parametrize(("most", "state"), [(4 << 20, "warn"), (64 << 20, "ok")])
def test_a_receive_buffer_should_hold_10_ms(host, most, state):
    host.write("/proc/sys/net/core/rmem_max", most)
    assert named(kernel.check(host, FOUR_GIG), "receive buffer").state == state


def test_a_limit_that_is_high_enough_is_never_lowered(host):
    host.write("/proc/sys/net/core/rmem_max", 1 << 30)
    flood = stream.of_mode(parse_mode("VDIF_8000-65536-64-2"), 4)
    found = named(kernel.check(host, flood), "receive buffer")
    assert (found.state, found.fix) == ("warn", None)
    assert "--buffer-size 128Mi" in found.text


def test_with_the_package_a_setting_goes_in_its_file(host):
    host.write("/usr/libexec/udpmon/raise-sysctl")
    host.write("/proc/sys/net/core/wmem_max", 212992)
    found = named(kernel.check(host, FOUR_GIG), "send buffer")
    assert found.state == "warn"
    assert found.fix == (
        "echo 'net.core.wmem_max = 67108864' | sudo tee -a /etc/udpmon/sysctl.conf"
        " && sudo /usr/libexec/udpmon/raise-sysctl"
    )


@pytest.mark.parametrize(("packets", "state"), [(639, "warn"), (640, "ok")])
def test_backlog(host, packets, state):
    host.write("/proc/sys/net/core/netdev_max_backlog", packets)
    assert named(kernel.check(host, FOUR_GIG), "backlog").state == state


def test_what_cannot_be_read_never_passes(host):
    findings = [*kernel.check(host, FOUR_GIG), *interface.check(host, Link("eth0"), FOUR_GIG)]
    assert {each.state for each in findings if each.check not in ("clock", "cores")} == {"unknown"}
    assert named(findings, "ring").fix == "sudo dnf install ethtool"


def test_a_stream_that_one_core_cannot_carry_warns(host):
    host.write("/sys/devices/system/cpu/cpu0/online", "1")
    assert named(kernel.check(host, FOUR_GIG), "cores").state == "ok"
    found = named(
        kernel.check(host, stream.of_mode(parse_mode("VDIF_8000-65536-32-2"), 4)), "cores"
    )
    assert found.state == "warn"
    assert "--parallel" in found.text and "only 1 CPU" in found.text


def test_one_slow_cpu_is_enough_to_warn(host):
    governor = "/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor"
    host.write(governor.format(0), "performance")
    assert named(kernel.check(host, DEFAULT), "governor").state == "ok"
    host.write(governor.format(11), "powersave")
    found = named(kernel.check(host, DEFAULT), "governor")
    assert found.state == "warn"
    assert "1 of 2 CPUs use powersave" in found.text


@pytest.mark.parametrize(("answer", "state"), [(0, "ok"), (1, "ok"), (5, "warn"), (-1, "unknown")])
def test_clock_states_of_adjtimex(host, answer, state):
    assert kernel.clock(host, answer).state == state


def test_the_real_clock_answers():
    assert kernel.clock_state() in range(6)


@pytest.mark.parametrize(
    ("ip_version", "mtu", "state"),
    [(4, 8067, "fail"), (4, 8068, "ok"), (6, 8087, "fail"), (6, 8088, "ok")],
)
def test_mtu(host, ip_version, mtu, state):
    host.interface("eth0", mtu=mtu)
    assert of_interface(host, "mtu", FOUR_GIG._replace(ip_version=ip_version)).state == state


def test_a_route_can_be_narrower_than_its_interface(host):
    host.interface("eth0", mtu=9000)
    found = of_interface(host, "mtu", link=Link("eth0", 1500))
    assert found.state == "fail"
    assert "The route has an MTU of 1500" in found.text


def test_the_1_gbit_mode_does_not_fit_gigabit_ethernet(host):
    host.interface("eth0", speed=1000)
    found = of_interface(host, "speed", ONE_GIG)
    assert found.state == "fail"
    assert "1.038 Gbit/s on the wire, 104 %" in found.text


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"speed": 10000}, "ok"),
        ({"speed": 4200}, "warn"),
        ({"speed": -1}, "unknown"),
        ({"speed": 10000, "operstate": "down"}, "fail"),
    ],
)
def test_speed(host, files, state):
    host.interface("eth0", **files)
    assert of_interface(host, "speed").state == state


def test_a_vlan_on_a_bond_is_judged_by_the_ports_under_it(host):
    host.interface("vlan7", mtu=1500, speed=20000, uevent="DEVTYPE=vlan", lower_bond0="")
    host.interface("bond0", mtu=1500, speed=20000, lower_eth0="", lower_eth1="")
    for port in ("eth0", "eth1"):
        host.interface(port, mtu=1500, speed=10000, tx_queue_len=1000)
    findings = list(interface.check(host, Link("vlan7"), FOUR_GIG))
    assert "runs at 10 Gbit/s, and the stream takes 4.152 Gbit/s" in named(findings, "speed").text
    assert [each.state for each in findings if each.check == "queue"] == ["ok", "ok"]
    # From the bottom up, since no device may exceed the one under it.
    assert named(findings, "mtu").fix.split(" && ") == [
        f"sudo ip link set dev {name} mtu 9000" for name in ("eth0", "eth1", "bond0", "vlan7")
    ]


@pytest.mark.parametrize(
    ("disciplines", "length", "mode", "fix"),
    [
        ("qdisc noqueue 0: root refcnt 2", 0, "VDIF_8000-4096-32-2", None),
        ("qdisc pfifo_fast 0: root", 1000, "VDIF_8000-4096-32-2", None),
        ("qdisc pfifo_fast 0: root", 1000, "VDIF_8000-8192-32-2", "eth0 txqueuelen 1280"),
        (FQ_CODEL, 1, "VDIF_8000-8192-32-2", None),
        (f"qdisc mq 0: root\n{FQ}", 10000, "VDIF_8000-4096-32-2", None),
        (f"qdisc mq 0: root\n{FQ}", 10000, "VDIF_8000-8192-32-2", "root fq flow_limit 1280"),
    ],
)
def test_send_queue(host, disciplines, length, mode, fix):
    host.interface("eth0", tx_queue_len=length)
    host.program("tc", {"qdisc show dev eth0": disciplines})
    found = of_interface(host, "queue", stream.of_mode(parse_mode(mode), 4))
    assert found.state == ("warn" if fix else "ok")
    assert found.fix is None if fix is None else found.fix.endswith(fix)


@pytest.mark.parametrize(
    ("most", "now", "fix"),
    [(4096, 512, "sudo ethtool -G eth0 rx 4096"), (4096, 1024, None), (256, 256, None)],
)
def test_ring(host, most, now, fix):
    host.program("ethtool", {"-g eth0": RINGS.format(most, now)})
    found = of_interface(host, "ring")
    assert (found.state, found.fix) == ("warn" if fix else "ok", fix)


@pytest.mark.parametrize(
    ("adaptive", "wait_us", "traffic", "fix"),
    [
        ("off", 50, FOUR_GIG, None),
        ("off", 125, DEFAULT, None),
        ("off", 125, FOUR_GIG, "sudo ethtool -C eth0 rx-usecs 25"),
        ("on", 125, FOUR_GIG, "sudo ethtool -C eth0 adaptive-rx off rx-usecs 25"),
    ],
)
def test_coalescence(host, adaptive, wait_us, traffic, fix):
    host.program("ethtool", {"-c eth0": COALESCENCE.format(adaptive, wait_us)})
    found = of_interface(host, "coalescence", traffic)
    assert (found.state, found.fix) == ("warn" if fix else "ok", fix)


def test_without_a_destination_the_best_default_route_is_used(host):
    assert peer.route(host, None)[1] is None
    host.write(
        "/proc/net/route",
        "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT\n"
        "eth2\t000200C0\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\t0\t0\n"
        "eth1\t00000000\t010200C0\t0003\t0\t0\t600\t00000000\t0\t0\t0\n"
        "eth0\t00000000\t010200C0\t0003\t0\t0\t100\t00000000\t0\t0\t0",
    )
    assert peer.route(host, None)[1] == Link("eth0")
