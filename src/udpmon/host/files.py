"""Reading /proc and /sys, where any file may be missing or forbidden."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path


def lines(path: str | Path) -> list[str]:
    """The file's lines, or none if it cannot be read."""
    with suppress(OSError), open(path, encoding="ascii", errors="replace") as file:
        return file.read().splitlines()
    return []


def devices(interface: str | None, sysfs: str = "/sys") -> dict[str, Path]:
    """The hardware behind an interface, by the name of its port.

    A VLAN or a bond has no device of its own, so this looks at what lies under it.
    """
    if interface is None:
        return {}
    folder = Path(sysfs, "class/net", interface)
    with suppress(OSError):
        if (folder / "device").exists():
            return {interface: folder / "device"}
        lower = (link.name[len("lower_") :] for link in folder.glob("lower_*"))
        return {port: device for name in lower for port, device in devices(name, sysfs).items()}
    return {}
