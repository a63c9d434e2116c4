"""Are the three plugins whole, of this version, and known to pScheduler?"""

from __future__ import annotations

import importlib
import os
import stat
from contextlib import closing
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from udpmon import __version__
from udpmon.base import jsonio
from udpmon.doctor.finding import FAIL, OK, Finding
from udpmon.doctor.host import Host
from udpmon.perfsonar import rest

API = ("localhost", 443)
_API_TIMEOUT_S = 10
_FOLDERS = ("/usr/libexec/pscheduler/classes", "/usr/lib/pscheduler/classes")
_WARMBOOT = "sudo pscheduler internal warmboot"


class Plugin(NamedTuple):
    kind: str
    name: str

    @property
    def package(self) -> str:
        return f"pscheduler-{self.kind}-{self.name}"

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}"


# Our plugins, each with the module that holds its methods.
OURS = {
    Plugin("test", "udpmon"): "testtype",
    Plugin("tool", "udpmon"): "tool",
    Plugin("archiver", "vlbi"): "archiver",
}


def folder(host: Host, plugin: Plugin) -> Path | None:
    names = (f"{classes}/{plugin.kind}/{plugin.name}" for classes in _FOLDERS)
    return next((host.path(name) for name in names if host.has(name)), None)


def check(host: Host, api: tuple[str, int] = API) -> Iterator[Finding]:
    whole = []
    for plugin in OURS:
        finding = _files(host, plugin)
        yield finding
        if finding.state == OK:
            whole.append(plugin)
    if whole:
        yield _registration(whole, api)


def _files(host: Host, plugin: Plugin) -> Finding:
    found = folder(host, plugin)
    if found is None:
        text = f"This node lacks {plugin}, which is in the package {plugin.package}."
        return Finding(plugin.kind, FAIL, text, host.install_ours(plugin.package))
    fault = _fault(host, plugin, found)
    if fault:
        text = f"The package {plugin.package} is not usable: {fault}."
        return Finding(plugin.kind, FAIL, text, host.install_ours(plugin.package, again=True))
    return Finding(plugin.kind, OK, f"{plugin.name} {__version__} is in {found}.")


def _fault(host: Host, plugin: Plugin, found: Path) -> str | None:
    if found.is_symlink():
        return f"{found} is a link, which pScheduler does not follow"
    methods = importlib.import_module(f"udpmon.perfsonar.{OURS[plugin]}").METHODS
    # pScheduler calls them as postgres and as pscheduler.
    for path in (found, *(found / method for method in methods)):
        if not _open_to_all(path):
            return f"{path} is missing, or not every user can read and run it"
    answer = host.run(str(found / "enumerate"))
    version = _version(answer.out) if answer.status == 0 else None
    if version is None:
        return f"its enumerate fails ({(answer.err.splitlines() or ['no version'])[-1]})"
    if version != __version__:
        return f"it runs version {version}, and this command is {__version__}"
    return None


def _open_to_all(path: Path) -> bool:
    wanted = stat.S_IROTH | stat.S_IXOTH
    try:
        return os.stat(path).st_mode & wanted == wanted
    except OSError:
        return False


def _version(enumeration: str | bytes) -> Any:
    try:
        return jsonio.loads(enumeration)["version"]
    except (ValueError, TypeError, KeyError):
        return None


def _registration(plugins: list[Plugin], api: tuple[str, int]) -> Finding:
    try:
        listed = {plugin: _listed_version(plugin, api) for plugin in plugins}
    except rest.NoAnswer as error:
        text = f"pScheduler does not answer on this host: {error}."
        return Finding("registration", FAIL, text, "pscheduler troubleshoot")
    faults = [
        f"lists {plugin} as version {version}" if version else f"does not list {plugin}"
        for plugin, version in listed.items()
        if version != __version__
    ]
    if faults:
        return Finding("registration", FAIL, f"pScheduler {', and '.join(faults)}.", _WARMBOOT)
    return Finding("registration", OK, f"pScheduler lists {', '.join(map(str, plugins))}.")


def _listed_version(plugin: Plugin, api: tuple[str, int]) -> Any:
    # No certificate names localhost, and nothing secret is sent.
    with closing(rest.Client("{}:{}".format(*api), _API_TIMEOUT_S, ca_file=None)) as node:
        reply = node.request("GET", f"{plugin.kind}s/{plugin.name}", _API_TIMEOUT_S)
    if reply.status not in (200, 404):
        raise rest.NoAnswer(f"its API gave status {reply.status}")
    return _version(reply.content) if reply.status == 200 else None
