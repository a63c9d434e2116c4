"""Every file of a mesh, as text. The same list always gives the same bytes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator

from udpmon.base import jsonio
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.network.model import Mesh
from udpmon.perfsonar.grafana import agent as grafana_agent
from udpmon.perfsonar.grafana import grid, pair
from udpmon.perfsonar.maddash import agent as maddash_agent
from udpmon.perfsonar.maddash import dialect, plugins, server
from udpmon.perfsonar.mesh import archives, hosts, template
from udpmon.perfsonar.mesh.tasks import Task
from udpmon.perfsonar.mesh.workload import Workload
from udpmon.safety import secret

PLUGIN_FOLDER = "maddash/plugins/"


def render(
    mesh: Mesh, tasks: list[Task], loads: list[Workload], datasource: str | None = None
) -> dict[str, str]:
    """Each file's text, by its path within the output folder. `datasource` is Grafana's."""
    contents = _contents(mesh, tasks, loads, datasource)
    return {path: _text(path, content) for path, content in contents}


def write(folder: Path, texts: dict[str, str]) -> None:
    """Write the files. An agent that reads one meanwhile sees the old or the new, never half."""
    try:
        for name, text in texts.items():
            path = folder / name
            if path.is_file() and path.read_bytes() == text.encode():
                continue  # Its date then shows whether it must be installed again.
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}")
            try:
                draft.touch(_mode(path, text), exist_ok=False)
                draft.write_text(text, encoding="utf-8")
                draft.replace(path)
            except OSError:
                draft.unlink(missing_ok=True)
                raise
    except OSError as error:
        raise InputError(f"cannot write into {folder}: {error}; check --out") from None


def _mode(path: Path, text: str) -> int:
    if path.name == secret.FILE_NAME:
        return 0o600
    return 0o777 if text.startswith("#!") else 0o666


def leftovers(folder: Path, texts: dict[str, str]) -> list[str]:
    """Files that look like ours, but belong to an earlier list. They are the user's to remove."""
    patterns = ("hosts/*/*.json", "hosts/*/default-archives/*", "maddash/*.*", "grafana/*.json")
    found = (path.relative_to(folder).as_posix() for glob in patterns for path in folder.glob(glob))
    return sorted(name for name in found if name not in texts)


def _contents(
    mesh: Mesh, tasks: list[Task], loads: list[Workload], datasource: str | None
) -> Iterator[tuple[str, Json]]:
    settings = mesh.settings
    yield "template.json", template.build(mesh, tasks)
    if archives.check_url(settings):
        yield "maddash/agent-grids.json", maddash_agent.build(mesh, tasks)
        yield "maddash/maddash.yaml", server.build(mesh, tasks)
        yield from ((PLUGIN_FOLDER + path, content) for path, content in plugins.files().items())
    if archives.opensearch_url(settings):
        yield "grafana/agent-displays.json", grafana_agent.build(mesh, tasks)
        yield "grafana/grid.json", grid.build(mesh, datasource)
        yield "grafana/pair.json", pair.build(mesh, datasource)
    for load in loads:
        home = f"hosts/{load.station.id}"
        yield f"{home}/policy.json", hosts.policy(load)
        yield f"{home}/limits.json", hosts.limits(mesh, load)
        if load.sends:
            for name, archive in archives.for_failed_runs(settings, load.station.address).items():
                # Not named for the mesh: two meshes on one archive need it only once.
                yield f"{home}/default-archives/udpmon-{name}.json", archive


def _text(path: str, content: Json) -> str:
    return dialect.dumps(content) if path.endswith(".yaml") else jsonio.dumps(content, 2) + "\n"
