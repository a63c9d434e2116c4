"""A mesh of real `udpmon serve` processes, set up by `udpmon mesh` as the guide says."""

import json
import os
import subprocess
import sys

from support import live
from udpmon.archive import open_archive

# 1,000 small packets a second, which a busy machine can send.
MODE = "VDIF_1000-8-1-2"


def secrets_file(folder, keys, servers=()):
    path = folder / "secrets.json"
    path.write_text(json.dumps({"schema": 1, "secrets": list(keys), "servers": list(servers)}))
    path.chmod(0o600)
    return str(path)


class Mesh:
    """`hosts` gives each station's address, by its name. Those named C... are correlators."""

    def __init__(self, stack, folder, hosts, *, central=(), columns=None, **settings):
        """`central` comes before the central host's commands. `columns` has cells by station."""
        self._stack, self._central, self.folder, self.hosts = stack, central, folder, hosts
        self.list, self.archive = folder / "stations.csv", folder / "runs.sqlite"
        self.out = folder / "vlbi"
        self.env = live.environment(folder / "central", XDG_STATE_HOME=str(folder / "state"))
        settings = {"via": "serve", "modes": MODE, "duration": "1s", "loss-warn": "1%", **settings}
        rows = [
            *({"loss-fail": "2%", **settings}.items()),
            ["name", "role", "host", *(columns or ())],
        ]
        for name, host in hosts.items():
            more = [cells.get(name, "") for cells in (columns or {}).values()]
            rows.append([name, "correlator" if name[0] == "C" else "telescope", host, *more])
        self.list.write_text("".join(",".join(row) + "\n" for row in rows))
        self._put_udpmon_on_the_path()
        made = self.command("mesh", self.list, "--out", self.out)
        assert made.returncode == 0, made.stderr
        self.env["UDPMON_SECRETS"] = str(self.out / "central/secrets.json")

    def _put_udpmon_on_the_path(self):
        program = self.folder / "udpmon"
        program.write_text(f'#!/bin/sh\nexec {sys.executable} -m udpmon "$@"\n')
        program.chmod(0o755)
        self.env["PATH"] = f"{self.folder}:{os.environ['PATH']}"

    def station_env(self, name):
        return live.environment(self.folder / name, PATH=self.env["PATH"])

    def serve(self, *names, prefixes=None):
        """Runs each station's own script, and gives the servers by name."""
        servers = {}
        for name in names or self.hosts:
            words = [*(prefixes or {}).get(name, ()), self.out / "hosts" / name.lower() / "serve"]
            servers[name] = self._stack.enter_context(live.process(words, self.station_env(name)))
        for server in servers.values():
            live.read_until(server.stderr, "listening on", 90)
        return servers

    def start(self, *words):
        started = live.process([*self._central, *live.UDPMON, *words], self.env)
        return self._stack.enter_context(started)

    def command(self, *words, env=None, timeout=100):
        words = list(map(str, [*self._central, *live.UDPMON, *words]))
        options = {"env": env or self.env, "capture_output": True, "text": True, "timeout": timeout}
        done = subprocess.run(words, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def round_words(self, diagnose="no"):
        return ["round", self.list, "--archive", self.archive, "--diagnose", diagnose]

    def round(self, diagnose="no", **options):
        return self.command(*self.round_words(diagnose), **options)

    def runs(self):
        """The archive, oldest first, with each run's ends by name under "ends"."""
        names = {host: name for name, host in self.hosts.items()}
        with open_archive(str(self.archive), missing_ok=True) as archive:
            found = list(archive.history())[::-1]
        return [{**run, "ends": (names[run["sender"]], names[run["receiver"]])} for run in found]
