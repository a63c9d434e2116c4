"""Logging in, and starting a test through pScheduler."""

import re

import pytest
from werkzeug.datastructures import MultiDict

from support.forms import ENDS, from_now, log_in, submit, token, wait_for
from support.meshes import SLOW
from support.results import failed_result
from support.site import HASH, JIVE, NOTO, ONSALA, PASSWORD, USER, run_of, words
from udpmon.archive import open_archive
from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.network import stations as station_list
from udpmon.perfsonar import task as pscheduler_task
from udpmon.site import access
from udpmon.site.launch import forms


@pytest.fixture
def client(open_site, allow_tests):
    client = open_site(tests=allow_tests())
    log_in(client)
    return client


def sent_spec(client, node, **fields):
    node.reach("running")
    wait_for(client, submit(client, **fields), "Running")
    return node.tasks[-1]["test"]["spec"]


@pytest.mark.parametrize("address", ["/test", "/test/advanced", "/tests/1", "/login"])
def test_read_only_by_default(stations, open_site, address):
    client = open_site()
    for reply in (client.get(address), client.post(address, data=ENDS)):
        assert reply.status_code == 403
        assert "read-only" in words(reply)


def test_a_test_needs_a_login(open_site, allow_tests, node):
    client = open_site(tests=allow_tests())
    reply = client.post("/test", data={"token": token(client, "/login"), **ENDS})
    assert reply.location.startswith("/login")
    assert log_in(client, "wrong").status_code == 403
    assert log_in(client, name="nobody").status_code == 403
    assert client.get("/test").status_code == 303
    assert not node.tasks


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/test/advanced", "/test/advanced"),
        ("//example.org/", "/test"),
        ("https://a.invalid", "/test"),
    ],
)
def test_a_login_leads_only_to_this_site(open_site, allow_tests, wanted, reached):
    client = open_site(tests=allow_tests())
    assert log_in(client, address=f"/login?next={wanted}").location == reached


def test_the_cookie_is_guarded(open_site, allow_tests):
    client = open_site(tests=allow_tests(), url="https://ps.example.net/udpmon")
    cookie = client.get("/login").headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/udpmon"} <= set(cookie.split("; "))


def test_only_pages_without_buttons_may_be_framed(client):
    def policy(address):
        return client.get(address).headers["Content-Security-Policy"]

    assert "frame-ancestors" not in policy(f"/pair?sender={ONSALA}&receiver={JIVE}")
    assert "frame-ancestors 'none'" in policy("/test")


def test_a_form_from_elsewhere_is_refused(client, node):
    own, strangers = token(client, "/test"), token(client.application.test_client(), "/login")
    for form, headers in (
        ({}, {}),
        ({"token": strangers}, {}),
        ({"token": "é"}, {}),
        ({"token": own}, {"Sec-Fetch-Site": "cross-site"}),
    ):
        assert client.post("/test", data={**ENDS, **form}, headers=headers).status_code == 403
    assert not node.tasks


def test_logging_out(client):
    client.post("/logout", data={"token": token(client, "/test")})
    assert client.get("/test").status_code == 303


def test_guessing_is_slowed_and_a_login_lapses():
    now = 0
    logins = access.Logins({USER: HASH}, lambda: now)
    assert [logins.log_in(USER, "guess", "192.0.2.1") for _ in range(5)] == [None] * 5
    with pytest.raises(access.TooOften, match="try again in 5 min"):
        logins.log_in(USER, PASSWORD, "192.0.2.1")
    now = 301
    ticket = logins.log_in(USER, PASSWORD, "192.0.2.1")
    assert logins.user(ticket) == USER
    now += access.LOGIN_LIFETIME_S
    assert logins.user(ticket) is None


def test_tests_are_rate_limited(open_site, allow_tests, node):
    client = open_site(tests={**allow_tests(), "per-hour": 2})
    log_in(client)
    assert submit(client, bandwidth="junk").status_code == 400, "a slip costs no turn"
    assert [submit(client).status_code for _ in range(2)] == [303, 303]
    log_in(client)
    refused = submit(client)
    assert refused.status_code == 429
    assert "2 tests in an hour" in words(refused)


@pytest.mark.parametrize(
    "fields",
    [{"dest": "192.0.2.9"}, {"source": ""}, {"other-sources": "x.invalid"}, {"dest": "onsala"}],
)
def test_only_listed_stations(client, node, fields):
    assert submit(client, **fields).status_code == 400
    assert not node.tasks


def test_a_field_cannot_name_a_host(client, node):
    fields = {"dest-node": "x.invalid", "source-node": "x.invalid", "reservation-id": "--dest=x"}
    spec = sent_spec(client, node, **fields)
    assert (spec["source-node"], spec["dest-node"], spec["dest"]) == (node.name, JIVE, JIVE)
    assert spec["reservation"] == {"id": "--dest=x"}


def test_the_advanced_form_has_every_option(client):
    names = set(re.findall(r' name="([\w-]+)"', client.get("/test/advanced").get_data(True)))
    keys = schema.read("spec")["properties"]
    wanted = {*keys, *(f"reservation-{key}" for key in keys["reservation"]["properties"])}
    from_the_list = {"source-node", "dest-node", "other-source-nodes"}
    assert wanted - names == {"schema", "reservation", "offload", *from_the_list}
    assert "no-offload" in names


def test_fields_become_the_spec(client, node):
    fields = {"bandwidth": " 1.5G ", "no-offload": "on", "other-sources": "noto", "count": ""}
    assert sent_spec(client, node, **fields) == {
        "schema": 1,
        "source": ONSALA,
        "source-node": node.name,
        "dest": JIVE,
        "dest-node": JIVE,
        "other-sources": [NOTO],
        "other-source-nodes": [NOTO],
        "bandwidth": 1_500_000_000,
        "offload": False,
    }


def test_a_form_cannot_lift_an_observation_or_a_reservation(client, node, allow_tests):
    observed, booked = from_now(7200, 9000), from_now(-7200, 3600, capacity="2G")
    quiet, window = from_now(20_000, 30_000), from_now(-60, 9000)
    allow_tests(observing=[observed], reservations=[booked])
    fields = {
        "quiet": "{start}/{end}".format(**quiet),
        "reservation-capacity": "100G",
        "reservation-windows": "{start}/{end}".format(**window),
    }
    spec = sent_spec(client, node, mode=SLOW, **fields)
    assert spec["quiet"] == "{start}/{end},".format(**observed) + fields["quiet"]
    assert spec["reservation"] == {
        "capacity": "2000000000",
        "windows": f"{window['start']}/{booked['end']}",
    }
    assert spec["station"] == "On"


def test_nothing_starts_while_the_list_is_broken(tmp_path, client, node):
    (tmp_path / "stations.yaml").write_text("stations: [")
    assert "until the station list is mended" in words(submit(client))
    assert not node.tasks


@pytest.mark.parametrize("result", [run_of("fail", lost=1600), failed_result(series=SLOW)])
def test_a_result_is_shown_and_archived(tmp_path, client, node, result):
    started = submit(client)
    node.reach("pending")
    wait_for(client, started, "Scheduled for")
    node.finish(result)
    wait_for(client, started, f"Run {result['id']}")
    assert open_archive(str(tmp_path / "runs.sqlite")).get(result["id"]) == result


def test_a_result_that_cannot_be_archived_is_still_shown(open_site, allow_tests, node, closed_port):
    client = open_site(tests=allow_tests(), archive=f"http://127.0.0.1:{closed_port}/esmond/")
    log_in(client)
    node.finish(run_of())
    assert "160,000 sent" in wait_for(client, submit(client), "could not archive this run")


@pytest.mark.parametrize(
    ("state", "keys", "message"),
    [
        ("nonstart", {"errors": "No time available"}, "Nonstart: No time available"),
        ("failed", {"result-merged": {"succeeded": False, "error": "Broke"}}, "Failed: Broke"),
        ("finished", {"result-merged": {"verdict": "fine"}}, "udpmon result"),
        ("missed", {}, "misses runs; try again. This does not count against your tests"),
        ("canceled", {}, "Canceled"),
    ],
)
def test_a_run_without_a_result(client, node, state, keys, message):
    node.reach(state, **keys)
    assert message in wait_for(client, submit(client), "There is no result")


def test_a_run_that_never_ends_is_given_up(client, node, monkeypatch):
    monkeypatch.setattr(pscheduler_task, "GRACE_S", -pscheduler_task.SLIP_S)
    node.reach("running")
    wait_for(client, submit(client, duration="200ms"), "Gave up waiting")
    assert node.cancelled


def test_stopping_cancels_the_task(client, node):
    node.reach("running")
    started = submit(client)
    wait_for(client, started, "Running")
    client.post(started.location, data={"token": token(client, "/test")})
    wait_for(client, started, f"The test was stopped by {USER} at")
    assert node.cancelled


def test_a_node_that_is_down(client, allow_tests, closed_port):
    allow_tests(host=f"127.0.0.1:{closed_port}")
    wait_for(client, submit(client), f"pScheduler on 127.0.0.1:{closed_port} does not answer")


def test_certificates_are_verified_by_default(open_site, allow_tests, node):
    client = open_site(tests={"users": allow_tests()["users"]})
    log_in(client)
    wait_for(client, submit(client), "tests.verify-tls")
    assert not node.tasks


def test_a_local_site_leads_whichever_way_the_data_goes(stations):
    mesh = station_list.load(stations)
    here = mesh.station("onsala")
    spec = forms.spec_from(MultiDict({"source": "jive", "dest": "onsala"}), mesh, here)
    assert spec.raw == {"schema": 1, "source": ONSALA, "dest": JIVE, "reverse": True}
    with pytest.raises(InputError, match="runs tests from Onsala"):
        forms.spec_from(MultiDict({"source": "noto", "dest": "jive"}), mesh, here)
