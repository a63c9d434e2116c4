"""The Nagios objects of a mesh: a service for the whole, and one for each path and mode."""

from __future__ import annotations

import re

from udpmon.network.model import Mesh

_HEAD = """\
# Written by 'udpmon mesh'. It uses the templates generic-host and generic-service, which come with
# Nagios and say whom to notify.
"""


def text(mesh: Mesh, archive: str, list_path: str) -> str:
    """`archive` and `list_path` are where the Nagios host finds those. Neither needs escaping."""
    host = f"udpmon-{mesh.settings.id}"
    check = f"/usr/bin/udpmon check --archive '{archive}'"
    one_path = "--sender '$ARG1$' --receiver '$ARG2$' --series '$ARG3$' --idle-unknown"
    service = {"use": "generic-service", "host_name": host}
    objects = [
        _command(f"{host}-mesh", f"{check} --stations {list_path}"),
        _command(f"{host}-path", f"{check} {one_path} --max-age {mesh.max_age_s}s"),
        _define("host", use="generic-host", host_name=host, max_check_attempts="1"),
        _define(
            "service", **service, service_description="All paths", check_command=f"{host}-mesh"
        ),
    ]
    for cell in mesh.cells():
        title = f"{cell.path.sender.id} to {cell.path.receiver.id} in {cell.series}"
        objects.append(
            _define(
                "service",
                **service,
                service_description=re.sub("[^A-Za-z0-9 _.:+-]", "_", title),
                check_command="!".join((f"{host}-path", *cell.key)),
                # An idle path is unknown here, and should wake nobody.
                notification_options="c,r",
            )
        )
    return "\n".join([_HEAD, *objects])


def _command(name: str, line: str) -> str:
    return _define("command", command_name=name, command_line=line)


def _define(kind: str, **directives: str) -> str:
    lines = "".join(f"    {name:<22}{value}\n" for name, value in directives.items())
    return f"define {kind} {{\n{lines}}}\n"
