"""The web site for tests: its files, a client, a real server, and a pScheduler double."""

import hashlib
import html
import json
import re
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import yaml

from support.meshes import SLOW
from support.results import make_result
from support.webserver import listening, tls_context
from udpmon.archive import open_archive
from udpmon.base import jsonio

USER, PASSWORD = "alice", "correct horse"
# One round, so that tests log in quickly.
HASH = "pbkdf2:sha256:1$salt$" + hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), b"salt", 1).hex()
ONSALA, NOTO, JIVE = (f"{name}.example.net" for name in ("onsala", "noto", "jive"))


def run_of(state="pass", age_s=60, **keys):
    """A made-up run from Onsala to JIVE."""
    keys = {"sender": ONSALA, "receiver": JIVE, "series": keys.get("mode", SLOW), **keys}
    return make_result(state, start=time.time() - age_s, **keys)


def store(folder, *results):
    with open_archive(str(folder / "runs.sqlite")) as archive:
        for result in results:
            archive.store(result)


def write_config(folder, **keys):
    """It names the folder's archive, and its station list if it has one."""
    usual = {"schema": 1, "archive": "runs.sqlite"}
    if (folder / "stations.yaml").exists():
        usual["stations"] = "stations.yaml"
    path = folder / "site.yaml"
    path.write_text(yaml.safe_dump({**usual, **keys}))
    return path


def words(reply):
    """A page as a reader sees it, on one line."""
    markup = reply if isinstance(reply, str) else reply.get_data(as_text=True)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@contextmanager
def served(config):
    """The real ``udpmon site``; gives its address without the final slash."""
    log = config.with_name("site.log")
    command = ["site", "--config", str(config), "--listen", "127.0.0.1:0"]
    with log.open("w") as errors:
        process = subprocess.Popen([sys.executable, "-m", "udpmon", *command], stderr=errors)
    try:
        deadline = time.monotonic() + 60
        while not (found := re.search(r" at (http://\S+)/ ", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield found[1]
        process.terminate()
        assert process.wait(30) == 0
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()
        process.wait()


class Node:
    """The three calls of pScheduler's REST API that the site makes. Tests set its state."""

    def __init__(self):
        self.name = None  # HOST:PORT, once it serves
        self.tasks = []
        self.cancelled = False
        self.refusal = None  # a status and a text
        self.run = None  # the first run's record; None until it is scheduled

    def reach(self, state, **keys):
        times = {"start-time": jsonio.utc(time.time()), "end-time": jsonio.utc(time.time() + 30)}
        self.run = {"state": state, "state-display": state.title(), **times, **keys}

    def finish(self, result):
        self.reach("finished" if result["succeeded"] else "failed", **{"result-merged": result})

    def answer(self, method, path, body):
        if (method, path) == ("POST", "/pscheduler/tasks"):
            self.tasks.append(json.loads(body))
            # A node names itself as it likes, which need not be a name that we can reach.
            task = f"https://node.invalid/pscheduler/tasks/{uuid.uuid4()}"
            return self.refusal or (200, json.dumps(task))
        if method == "DELETE":
            self.cancelled = path.endswith(f"?key={self.tasks[-1].get('_key', 'unknown')}")
            return (200, "OK") if self.cancelled else (403, "Forbidden")
        if path.endswith("/runs/first?wait=0") and self.run:
            return 200, json.dumps(self.run)
        return 404, "Resource Not found."

    @contextmanager
    def serving(self, certificate):
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, text = answer(self.command, self.path, body)
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text.encode())

            do_POST = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        with listening(Handler, tls_context(certificate)) as root:
            self.name = root.rpartition("/")[2]
            yield self
