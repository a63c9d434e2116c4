"""The NIC behind a VLAN or a bond, in a made-up /sys and /proc."""

import os

import pytest

from support import live
from udpmon.host import counters, cpus

INTERRUPTS = """\
            CPU0       CPU1
  40:          1          2   PCI-MSI 1-edge      mlx5_comp0@pci:0000:3b:00.0
  41:         10         20   PCI-MSI 2-edge      mlx5_comp1@pci:0000:3b:00.0
 140:       5000       5000   PCI-MSI 3-edge      mlx5_comp0@pci:0000:3b:00.1
  50:        100        200   PCI-MSI 4-edge      eth1-TxRx-0
  51:       7000       7000   PCI-MSI 5-edge      eth10-TxRx-0
  60:       9000       9000   PCI-MSI 6-edge      eth0-TxRx-0
"""
NEAR = max(os.sched_getaffinity(0))


@pytest.fixture
def root(tmp_path):
    """A VLAN on a bond of eth0, which is an mlx5, and eth1. Another namespace has an eth0 too."""
    files = {
        "interrupts": INTERRUPTS,
        "class/net/bond0.7/lower_bond0": "",
        "class/net/bond0/lower_eth0": "",
        "class/net/bond0/lower_eth1": "",
        "class/net/eth0/device/local_cpulist": f"{NEAR}\n",
        "class/net/eth0/device/msi_irqs/40": "",
        "class/net/eth0/device/msi_irqs/41": "",
        "class/net/eth1/device/local_cpulist": "1000-1007\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return str(tmp_path)


def test_the_engine_is_placed_next_to_the_nic_under_a_vlan_on_a_bond(root):
    with live.process(["sleep", "100"]) as child:
        assert cpus.place(child.pid, None, "bond0.7", root) == str(NEAR)


@pytest.mark.parametrize(
    ("interface", "count"), [("eth0", 33), ("eth1", 300), ("bond0.7", 333), (None, 0)]
)
def test_interrupts_are_found_by_the_port_s_name_or_its_device(root, interface, count):
    assert counters.counters(interface, root, root)["InterfaceInterrupts"] == count
