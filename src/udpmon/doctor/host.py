"""The doctor's view of a host: its files, its programs' answers and its package manager."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from udpmon import __version__

_TIMEOUT_S = 10
# ethtool, tc and ufw are not on an ordinary user's path on Debian.
_ADMIN_FOLDERS = ("/usr/sbin", "/sbin")


class Answer(NamedTuple):
    status: int | None  # none: it could not be run, or it hung
    out: str
    err: str


class Host:
    def __init__(self, root: Path = Path("/"), search_path: str | None = None) -> None:
        self._root = root
        own = os.environ.get("PATH", os.defpath)
        self._search_path = search_path or os.pathsep.join((own, *_ADMIN_FOLDERS))

    def path(self, name: str) -> Path:
        return self._root / name.lstrip("/")

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def glob(self, pattern: str) -> list[Path]:
        try:
            return sorted(self._root.glob(pattern))
        except OSError:
            return []

    def text(self, name: str) -> str | None:
        try:
            return self.path(name).read_text(errors="replace").strip()
        except OSError:
            return None

    def number(self, name: str) -> int | None:
        try:
            return int(self.text(name) or "")
        except ValueError:
            return None

    def has_program(self, name: str) -> bool:
        return shutil.which(name, path=self._search_path) is not None

    def run(self, program: str, *arguments: str) -> Answer:
        try:
            done = subprocess.run(
                [shutil.which(program, path=self._search_path) or program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                env={**os.environ, "LC_ALL": "C", "PATH": self._search_path},
                timeout=_TIMEOUT_S,
            )
        except OSError as error:
            return Answer(None, "", error.strerror or str(error))
        except subprocess.TimeoutExpired:
            return Answer(None, "", f"no answer within {_TIMEOUT_S} s")
        return Answer(done.returncode, done.stdout, done.stderr.strip())

    def output(self, program: str, *arguments: str) -> str | None:
        """What the program printed, if it succeeded."""
        answer = self.run(program, *arguments)
        return answer.out if answer.status == 0 else None

    def is_node(self) -> bool:
        """Whether pScheduler's server is installed, and not only its client."""
        return self.has("/etc/pscheduler/daemons")

    def is_debian(self) -> bool:
        return self.has("/etc/debian_version")

    def install(self, package: str) -> str:
        """The command that installs one of the distribution's or perfSONAR's packages."""
        return f"sudo {'apt' if self.is_debian() else 'dnf'} install {shlex.quote(package)}"

    def install_ours(self, package: str, again: bool = False) -> str:
        """The command that installs one of our packages from the folder of package files."""
        if self.is_debian():
            return f"sudo apt {'re' * again}install ./{package}_{__version__}-*.deb"
        return f"sudo dnf {'re' * again}install ./{package}-{__version__}-*.rpm"

    def raise_sysctl(self, key: str, value: int) -> str:
        """The command that raises a kernel setting, now and at every boot."""
        if self.has("/usr/libexec/udpmon/raise-sysctl"):
            file, apply = "/etc/udpmon/sysctl.conf", "/usr/libexec/udpmon/raise-sysctl"
        else:
            # Named to sort after the toolkit's perfsonar-sysctl.conf, since the last file wins.
            file = "/etc/sysctl.d/udpmon.conf"
            apply = f"sysctl -w {key}={value}"
        return f"echo '{key} = {value}' | sudo tee -a {file} && sudo {apply}"
