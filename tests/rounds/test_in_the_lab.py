"""From a spreadsheet to a grid and a woken operator, with real Prometheus and Alertmanager.

Every program listens inside the lab's namespaces.
"""

import contextlib
import json
import shutil
import subprocess
import sys

import pytest
import yaml

import lab
from support import live
from support.rounds import Mesh
from support.site import words

pytestmark = [pytest.mark.root, pytest.mark.slow, pytest.mark.timeout(300)]

ROUNDS_TRIED = 6
WEBHOOK = """
import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        with open(sys.argv[1], "ab") as calls:
            calls.write(self.rfile.read(int(self.headers["Content-Length"])).strip() + b"\\n")
        self.send_response(200)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", 5001), Handler).serve_forever()
"""


def start_alerting(stack, host, folder, rules):
    """Gives a function that lists the critical alerts that the webhook has been told of."""
    calls = folder / "calls"
    calls.touch()
    prometheus = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(rules)],
        "scrape_configs": [
            {"job_name": "udpmon", "static_configs": [{"targets": ["127.0.0.1:8233"]}]}
        ],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": ["127.0.0.1:9093"]}]}]},
    }
    alertmanager = {
        "route": {
            "receiver": "hook",
            "group_by": ["..."],
            "group_wait": "0s",
            "group_interval": "1s",
        },
        "receivers": [{"name": "hook", "webhook_configs": [{"url": "http://127.0.0.1:5001/"}]}],
    }
    for program, settings, port, *options in (
        (
            "prometheus",
            prometheus,
            9090,
            f"--storage.tsdb.path={folder}/tsdb",
            "--rules.alert.resend-delay=1s",
        ),
        (
            "prometheus-alertmanager",
            alertmanager,
            9093,
            f"--storage.path={folder}/alerts",
            "--cluster.listen-address=",
        ),
    ):
        path = folder / f"{program}.yml"
        path.write_text(yaml.safe_dump(settings))
        options += [f"--config.file={path}", f"--web.listen-address=127.0.0.1:{port}"]
        log = stack.enter_context(path.with_suffix(".log").open("w"))
        stack.enter_context(live.process([*host.prefix, program, *options], stderr=log))
    hook = [*host.prefix, sys.executable, "-c", WEBHOOK, calls]
    stack.enter_context(live.process(hook, stderr=subprocess.DEVNULL))

    def told():
        whole = calls.read_text().split("\n")[:-1]
        alerts = [alert for line in whole for alert in json.loads(line)["alerts"]]
        return [
            (alert["status"], alert["labels"]["alertname"], alert["labels"].get("sender"))
            for alert in alerts
            if alert["labels"]["severity"] == "critical"
        ]

    return told


def conclusive_round(mesh):
    """A stall of this machine leaves a test inconclusive, and a timer would then run the next."""
    for _ in range(ROUNDS_TRIED):
        done = mesh.round()
        if "The sender reached only" not in done.stdout:
            break
    return done


@pytest.mark.paced
@pytest.mark.skipif(not shutil.which("prometheus-alertmanager"), reason="needs Alertmanager")
def test_a_fault_is_diagnosed_once_and_wakes_someone_until_it_is_mended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mesh")
    with lab.network(routers=1, stations=3) as network, contextlib.ExitStack() as stack:
        onsala, jive, noto, central = network.hosts
        hosts = {"Onsala": onsala, "Noto": noto, "Corr": jive}
        addresses = {name: host.address for name, host in hosts.items()}
        mesh = Mesh(stack, folder, addresses, central=central.prefix)
        mesh.serve(prefixes={name: host.prefix for name, host in hosts.items()})
        site = mesh.start("site", "--stations", mesh.list, "--archive", mesh.archive)
        told = start_alerting(stack, central, folder, mesh.out / "prometheus/udpmon-rules.yml")
        assert conclusive_round(mesh).returncode == 0
        live.read_until(site.stderr, "Serving", 60)
        assert "2 pass" in words(central.run("curl -sf --noproxy * http://127.0.0.1:8233/"))

        network.plant(lab.Drop(f"ip saddr {onsala.address} numgen inc mod 10 == 5"))
        assert mesh.round(diagnose="10s").returncode == 1
        assert live.wait_for(told, 60) == [("firing", "UdpmonPathFailing", "Onsala")]
        assert mesh.round(diagnose="10s").returncode == 1
        (diagnosis,) = (run for run in mesh.runs() if run["measurement"] == "diagnose")
        assert (diagnosis["ends"], diagnosis["verdict"]["state"]) == (("Onsala", "Corr"), "fail")

        network.mend()
        mesh.command("hold", "--until", "1h", env=mesh.station_env("Onsala"))
        assert "1 idle" in mesh.round().stdout
        assert (
            mesh.command("check", "--stations", mesh.list, "--archive", mesh.archive).returncode
            == 2
        )
        mesh.command("hold", "--release", env=mesh.station_env("Onsala"))
        assert len(told()) == 1

        assert conclusive_round(mesh).returncode == 0
        assert live.wait_for(lambda: told()[1:], 60) == [
            ("resolved", "UdpmonPathFailing", "Onsala")
        ]
