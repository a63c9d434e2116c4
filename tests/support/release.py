"""Release 07008f4 beside today's code: its stored files, and the programs of either version."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

from support import live

COMMIT = "07008f4"
DATA = Path(__file__).resolve().parents[1] / "data"
STORED = DATA / "release"
GOLDEN = DATA / "golden"
ABSENT = "(absent)"


def stored(name):
    return json.loads((STORED / name).read_text())


def is_sentence(place):
    return place.rpartition(".")[2] in ("reasons", "notes", "error")


def differences(old, new, place=""):
    """Yields each place in `old` at which `new` differs, with the value that `new` has there."""
    if isinstance(old, dict) and isinstance(new, dict):
        # A sentence that appears is a change of wording too, while other keys may be added.
        for key in [*old, *(key for key in new if key not in old and is_sentence(key))]:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and not is_sentence(place):
        if len(old) != len(new):
            yield f"{place[1:]}.length", len(new)
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{place}.{index}")
    elif type(old) is type(new) is float and math.isclose(old, new, rel_tol=1e-12):
        return  # Python 3.12 and later sum floats more exactly.
    elif old != new or type(old) is not type(new):  # OpenSearch tells 1 from 1.0.
        yield place[1:], new


class Version:
    """The commands and the pScheduler methods of one source tree, on a host of their own."""

    def __init__(self, root, folder):
        self.root = root
        self.env = live.environment(folder, PYTHONPATH=str(root / "src"))
        if root != live.ROOT:
            self.env.pop("UDPMON_ENGINE", None)

    def command(self, *words, status=0):
        """What a `udpmon` command prints."""
        return self._output([*live.UDPMON, *words], "", status)

    def method_path(self, kind, name):
        return [sys.executable, self.root / f"pscheduler-{kind}-udpmon" / "udpmon" / name]

    def method(self, kind, name, request):
        """What a method of the test or of the tool answers."""
        return json.loads(self._output(self.method_path(kind, name), json.dumps(request), 0))

    def _output(self, words, stdin, status):
        words = list(map(str, words))
        done = subprocess.run(
            words, input=stdin, env=self.env, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == status, done.stderr + done.stdout
        return done.stdout


def build(folder):
    """Exports the release from git into a new folder, and builds its engine there."""
    archive = subprocess.run(
        ["git", "-C", live.ROOT, "archive", COMMIT], capture_output=True, check=True, timeout=60
    )
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True, timeout=60)
    # Flags that were given to `make test` are meant for today's engine.
    plain = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    subprocess.run(["make", "-s", "-j2", "-C", folder / "engine"], env=plain, check=True)
