"""Does this node have every plugin that its meshes and default archives name?

pScheduler refuses a task whose archiver either end lacks, and only an agent's log says so.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Iterator, Sequence

from udpmon.base import jsonio
from udpmon.base.errors import InputError
from udpmon.doctor import plugins
from udpmon.doctor.finding import FAIL, OK, UNKNOWN, Finding
from udpmon.doctor.host import Host
from udpmon.doctor.plugins import Plugin

_FILES = (
    "etc/perfsonar/psconfig/pscheduler.d/*.json",
    "etc/perfsonar/psconfig/archives.d/*.json",
    "etc/pscheduler/default-archives/[!.]*",
)
_MAX_BYTES = 64 << 20


def check(host: Host, templates: Sequence[str]) -> Iterator[Finding]:
    """Check the plugins that the meshes name. An unreadable one of ``templates`` is bad input."""
    named = {Path(name): _given(Path(name)) for name in templates}
    for path in (path for pattern in _FILES for path in host.glob(pattern)):
        try:
            named[path] = _named(_read(path))
        except (OSError, ValueError) as error:
            yield Finding("mesh", UNKNOWN, f"{path} cannot be read: {_cause(error)}.")
    for path, wanted in named.items():
        missing = [plugin for plugin in wanted if plugins.folder(host, plugin) is None]
        for plugin in missing:
            text = f"{path} names {plugin}, but the package {plugin.package} is not installed."
            install = host.install_ours if plugin in plugins.OURS else host.install
            yield Finding("mesh", FAIL, text, install(plugin.package))
        if wanted and not missing:
            yield Finding("mesh", OK, f"This host has every plugin that {path} names.")


def _given(path: Path) -> list[Plugin]:
    try:
        wanted = _named(_read(path))
    except (OSError, ValueError) as error:
        raise InputError(f"the template {path} cannot be read: {_cause(error)}") from None
    if not wanted:
        raise InputError(f"{path} names no test or archiver; give a pSConfig template")
    return wanted


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or f"it is not JSON ({error})"


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        return jsonio.loads(file.read(_MAX_BYTES))


def _named(document: Any) -> list[Plugin]:
    """The plugins of a pSConfig template, or of a file that is one archive."""
    names = [
        *(("test", test.get("type")) for test in _members(document, "tests")),
        *(("tool", tool) for task in _members(document, "tasks") for tool in _only_tool(task)),
        *(("archiver", each.get("archiver")) for each in _members(document, "archives")),
        ("archiver", document.get("archiver") if isinstance(document, dict) else None),
    ]
    # A name with a template variable in it differs from host to host.
    plain = (Plugin(*each) for each in names if _is_name(each[1]))
    return list(dict.fromkeys(plain))


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[A-Za-z0-9][\w.-]*", value) is not None


def _only_tool(task: dict[str, Any]) -> list[Any]:
    """The tool that a task insists on. A task that lists several insists on none."""
    tools = task.get("tools")
    return tools if isinstance(tools, list) and len(tools) == 1 else []


def _members(document: Any, key: str) -> list[dict[str, Any]]:
    section = document.get(key) if isinstance(document, dict) else None
    values = section.values() if isinstance(section, dict) else ()
    return [value for value in values if isinstance(value, dict)]
