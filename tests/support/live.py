"""Real `udpmon serve` and `udpmon run` processes, on loopback or in a namespace."""

import contextlib
import itertools
import json
import os
import re
import select
import subprocess
import sys
import time
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
# The checkout whose commands are run. Naming an older one shows that a test can fail.
UNDER_TEST = Path(os.environ.get("UDPMON_UNDER_TEST") or ROOT).resolve()
RESULT_SCHEMA = json.loads((UNDER_TEST / "src/udpmon/schemas/result.json").read_text())
UDPMON = [sys.executable, "-m", "udpmon"]

_numbers = itertools.count()


def loopback_address():
    """An address in 127/8 that no other test, in this process or another, is using."""
    pid = os.getpid()
    return f"127.{pid // 250 % 250 + 1}.{pid % 250}.{next(_numbers) % 250 + 2}"


def environment(folder, **more):
    """Keeps the host's own policy and hold out of the test."""
    folder.mkdir(parents=True, exist_ok=True)
    policy = folder / "policy.json"
    if not policy.exists():
        policy.write_text('{"schema": 1, "max-bandwidth": "1T"}')
    return {
        **os.environ,
        "PYTHONPATH": str(UNDER_TEST / "src"),
        "UDPMON_POLICY": str(policy),
        "UDPMON_HOLD": str(folder / "hold.json"),
        **more,
    }


@contextlib.contextmanager
def process(words, env=None, **options):
    """A child that is gone when the block ends."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0, **options}
    with subprocess.Popen(list(map(str, words)), env=env, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def read_until(stream, pattern, timeout=30):
    """The first match in what a child writes."""
    seen, deadline = "", time.monotonic() + timeout
    while select.select([stream], [], [], max(deadline - time.monotonic(), 0))[0]:
        chunk = os.read(stream.fileno(), 4096).decode()
        seen += chunk
        match = re.search(pattern, seen)
        if match:
            return match
        if not chunk:
            break
    raise AssertionError(f"no {pattern!r} in {seen!r}")


def wait_for(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        value = condition()
        if value:
            return value
        time.sleep(0.02)
    raise AssertionError(f"{condition} did not come true in {timeout} s")


@contextlib.contextmanager
def serving(address, env, *options, prefix=()):
    """`udpmon serve` on its usual ports, unless the options say otherwise."""
    with process([*prefix, *UDPMON, "serve", "--listen", address, *options], env) as server:
        server.port = int(read_until(server.stderr, r"listening on \S+ port (\d+)\n")[1])
        yield server


def running(env, *options, prefix=()):
    return process([*prefix, *UDPMON, "run", "--json", *options], env)


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def _check_floats(value, schema):
    """OpenSearch fixes a field's type by its first value, so a number must look like a float."""
    if "$ref" in schema:
        schema = RESULT_SCHEMA["definitions"][schema["$ref"].rpartition("/")[2]]
    if schema.get("type") == "number":
        assert isinstance(value, float), f"{value!r} for {schema}"
    for key, inner in schema.get("properties", {}).items():
        if key in value:
            _check_floats(value[key], inner)
    for item in value if "items" in schema else ():
        _check_floats(item, schema["items"])


def checked(text):
    """A result from its JSON, after the checks that every result must pass."""
    result = json.loads(text, parse_constant=_refuse)
    jsonschema.Draft7Validator(RESULT_SCHEMA).validate(result)
    _check_floats(result, RESULT_SCHEMA)
    parts = [
        row for key in ("flows", "paths", "steps") for row in result.get(key, {}).get("json", ())
    ]
    for part in [result, *parts]:
        if "loss-location" in part:
            assert sum(part["loss-location"].values()) == part["packets"]["lost"]
    if "intervals" in result and not result.get("partial"):
        for key in ("sent", "received", "lost"):
            assert sum(row[key] for row in result["intervals"]["json"]) == result["packets"][key]
    return result


def result_of(child, timeout=60):
    """Waits for `running`, and checks that the exit status goes with the verdict."""
    out, err = child.communicate(timeout=timeout)
    assert b"Traceback" not in err, err.decode()
    assert out, err.decode()
    result = checked(out)
    assert child.returncode == {"fail": 1, "inconclusive": 3}.get(result["verdict"]["state"], 0)
    return result


def run(env, *options, prefix=(), timeout=60):
    with running(env, *options, prefix=prefix) as child:
        return result_of(child, timeout)


def reasons(result):
    return " ".join(result["verdict"]["reasons"])


def engines_of(pid):
    """The process ids of a process's engines."""
    children = Path(f"/proc/{pid}/task").glob("*/children")
    found = []
    with contextlib.suppress(OSError):  # A thread or a child may end meanwhile.
        for child in (child for path in children for child in path.read_text().split()):
            if Path(f"/proc/{child}/comm").read_text() == "udpmon-engine\n":
                found.append(int(child))
    return found


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True
