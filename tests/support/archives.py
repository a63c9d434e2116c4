"""What tests of the archiver share: pScheduler's requests, and the method as a process."""

import json
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import requests

from support.results import make_result
from udpmon.perfsonar import archiver
from udpmon.perfsonar.archiver_data import OpenArchives

METHODS = Path(__file__).parents[2] / "pscheduler-archiver-vlbi" / "vlbi"
REAL_RESULTS = sorted((Path(__file__).parents[1] / "data" / "results").glob("*.json"))
TASK = "https://telescope.example.net/pscheduler/tasks/0a8f6e0c-52c1-4d6b-9d55-0d1f6f0f3b11"


def pscheduler_record(result, spec=None, start="2026-05-28T20:26:40+00:00", **more):
    """pScheduler's record of a run, with the keys that we read."""
    run_id = str(uuid.uuid4())
    spec = spec or result["spec"]["json"]
    return {
        "id": run_id,
        "schedule": {"start": start, "duration": "PT14S"},
        "test": {"type": "udpmon", "spec": spec},
        "tool": {"name": "udpmon", "version": "1.0"},
        "run": {"href": f"{TASK}/runs/{run_id}"},
        "task": {"href": TASK},
        "participants": [spec.get("source", "lead.example.net"), spec.get("dest")],
        "result": result,
        **more,
    }


def request_line(data, record, attempts=0):
    request = {"data": data, "result": record, "attempts": attempts, "last-attempt": None}
    return b"\x1e" + json.dumps(request).encode() + b"\n"


def answer(data, record=None, attempts=0):
    """The archiver's reply to one request, without a process."""
    line = request_line(data, record or pscheduler_record(make_result()), attempts)
    with closing(OpenArchives()) as archives:
        return archiver.answer(line, archives)


def like_jq(value):
    """JSON as it is after jq, which writes 0.0 as 0."""
    return json.loads(
        json.dumps(value),
        parse_float=lambda text: int(float(text)) if float(text).is_integer() else float(text),
    )


@contextmanager
def archiver_process():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, METHODS / "archive"], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, line):
    """The archiver's reply; None if it died."""
    process.stdin.write(line)
    process.stdin.flush()
    reply = process.stdout.readline()
    assert reply[:1] in (b"\x1e", b"")
    return json.loads(reply[1:]) if reply else None


def http(method, url, body=None, **params):
    """A request that does not go through our client."""
    with requests.Session() as session:
        session.trust_env = False
        reply = session.request(method, url, json=body, params=params, timeout=60)
    assert reply.ok, reply.text
    return reply.json()


def stock_values(url, receiver):
    """{event type: [value, ...]} on esmond's point-to-point records, as a stock client reads."""
    found = {}
    root = url[: url.index("/esmond/")]
    for record in http("GET", url, **{"input-destination": receiver}):
        for one in record["event-types"]:
            values = found.setdefault(one["event-type"], [])
            if one["time-updated"]:
                values += [item["val"] for item in http("GET", root + one["base-uri"])]
    return found
