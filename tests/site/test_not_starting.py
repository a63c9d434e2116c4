"""Tests that must not start, or must stop, and what the form then says."""

import html
import re
import time

import pytest

from support import live
from support.forms import ENDS, alert, from_now, log_in, marked, submit, token, typed, wait_for
from support.meshes import FAST, SLOW, correlator, station, write_list
from support.site import HASH, ONSALA, USER, run_of, words
from udpmon.archive import open_archive
from udpmon.site import access
from udpmon.site.launch import jobs


@pytest.fixture
def client(open_site, allow_tests, monkeypatch):
    monkeypatch.setattr(jobs, "GUARD_S", 0.02)
    client = open_site(tests={**allow_tests(), "users": {USER: HASH, "bob": HASH}, "per-hour": 2})
    log_in(client)
    return client


def shown(window, end):
    return window[end].replace("T", " ").replace("Z", " UTC")


def running(client, node, **fields):
    node.reach("running")
    started = submit(client, **fields)
    wait_for(client, started, "Running")
    return started


def test_a_typed_capacity_below_the_lists_is_the_ceiling(client, node, allow_tests):
    allow_tests(reservations=[{"capacity": "60M"}])
    running(client, node, measurement="ramp", **{"reservation-capacity": "10M"})
    assert node.tasks[0]["test"]["spec"]["reservation"] == {"capacity": "10000000"}


def test_a_further_sender_with_too_small_a_reservation(tmp_path, client, node):
    onsala = station("Onsala", host=node.name, circuit_address=ONSALA)
    noto = station("Noto", reservations=[{"capacity": "10M"}])
    write_list(tmp_path, onsala, noto, correlator("JIVE"))
    reply = submit(client, bandwidth="20M", **{"other-sources": "noto"})
    assert (reply.status_code, node.tasks) == (400, [])
    assert marked(reply) == {"other-sources"}
    assert re.search("Further senders : Noto to JIVE: .* has 10 Mbit/s", alert(reply))


@pytest.mark.parametrize(
    ("name", "value", "more"),
    [
        ("reservation-capacity", "10", {"mode": SLOW}),
        ("reservation-capacity", "10", {}),
        ("reservation-capacity", "10", {"measurement": "ramp"}),
        ("reservation-capacity", "10", {"measurement": "diagnose", "mode": SLOW}),
        ("reservation-capacity", "1G", {"mode": SLOW}),
        ("reservation-mtu", "900", {"mode": SLOW}),
        ("reservation-vlan", "8", {"mode": SLOW}),
        ("reservation-windows", "2020-01-01T00:00Z/P1D", {"mode": SLOW}),
        ("quiet", "2020-01-01T00:00Z/P30000D", {"mode": SLOW}),
        ("mode", FAST, {}),
    ],
)
def test_a_slip_that_would_send_nothing(client, node, allow_tests, name, value, more):
    allow_tests(reservations=[{"capacity": "2G", "vlan": 7}])
    reply = submit(client, **{name: value}, **more)
    assert (reply.status_code, node.tasks) == (400, [])
    assert marked(reply) == {name}
    assert typed(reply)[name] == value


def test_every_wrong_field_is_marked_at_once_in_the_forms_words(client):
    wrong = {
        "dest": "onsala",
        "duration": "10ms",
        "parallel": "two",
        "ip-tos": "999",
        "reservation-vlan": "5000",
        "reservation-mtu": "big",
        "mode": "VDIF_8000",
        "loss-warn": "5%",
        "loss-fail": "1%",
    }
    reply = submit(client, station="On", interval="2s", **wrong)
    assert marked(reply) == {"source", *wrong}
    assert not re.search(r"--|reservation\.|\bdest\b|PT0", alert(reply))


@pytest.mark.parametrize(
    ("fields", "sound"),
    [
        ({"mode": SLOW, "bandwidth": "1G", "count": "x"}, {}),
        ({"reservation-capacity": "10", "duration": "x"}, {"mode": SLOW}),
        ({"bandwidth": "x"}, {"reservation-capacity": "10M"}),
        ({"count": "5", "spacings": "8"}, {"measurement": "ramp"}),
        ({"bandwidth": "10"}, {"duration": "5s"}),
        ({"other-sources": "noto", "bidirectional": "on"}, {"bandwidth": "1M"}),
        ({"other-sources": "jive"}, {"mode": SLOW, "other-source-modes": FAST}),
    ],
)
def test_only_the_fields_at_fault_are_marked(client, fields, sound):
    reply = submit(client, **fields, **sound)
    assert marked(reply) == set(fields)
    assert "other-sources" not in alert(reply)


@pytest.mark.parametrize(
    ("key", "span", "sentence", "named"),
    [
        ("observing", (-60, 3600), "Onsala is observing until {}. Test after that.", "end"),
        ("observing", (30, 3600), "until {}, and the test would run into that. Make", "end"),
        ("reservations", (600, 3600), "from Onsala to JIVE opens at {}. Test after", "start"),
        ("reservations", (-600, 30), "from Onsala to JIVE ends at {}, before the test", "end"),
        ("reservations", (-600, -60), "from Onsala to JIVE ended at {}. Add a new one", "end"),
    ],
)
def test_the_list_says_who_and_until_when(client, node, allow_tests, key, span, sentence, named):
    window = from_now(*span)
    allow_tests(**{key: [window]})
    reply = submit(client, duration="1min")
    assert sentence.format(shown(window, named)) in alert(reply)
    assert (reply.status_code, typed(reply), node.tasks) == (400, {"duration": "1min"}, [])


def test_a_refusal_leads_back_to_the_filled_form_and_costs_no_turn(client, node):
    node.refusal = 403, f"{ONSALA} takes no tasks from you"
    for _ in range(3):
        started = submit(client, bandwidth="8 G")
        page = wait_for(client, started, "takes no tasks from you")
        assert f"Onsala is {node.name} and {ONSALA}." in page
        assert typed(client.get(started.location, follow_redirects=True)) == {"bandwidth": "8 G"}
    node.refusal = None
    assert [submit(client).status_code for _ in range(3)] == [303, 303, 429]


def test_a_busy_site_says_whose_test_is_in_the_way(open_site, allow_tests):
    client = open_site(tests=allow_tests())
    log_in(client)
    *started, refused = (submit(client, bandwidth="1M") for _ in range(9))
    assert {reply.status_code for reply in started} == {303}
    assert (refused.status_code, typed(refused)) == (429, {"bandwidth": "1M"})
    assert f"{USER}'s lasts until about" in alert(refused)


@pytest.mark.parametrize("how", ["lapsed", "restarted"])
def test_the_form_survives_the_end_of_a_login(client, open_site, allow_tests, node, how):
    fields = {"bandwidth": "1.5 G", "reservation-id": "a/b~c&d=é#"}
    form = {"token": token(client, "/test"), **ENDS, **fields}
    site = client.application.extensions["udpmon"]
    if how == "lapsed":
        site.logins._clock = lambda: time.monotonic() + access.LOGIN_LIFETIME_S
    else:
        client.application = open_site(tests=allow_tests()).application
    login = client.post("/test/advanced", data=form).location
    assert "Your login has lapsed" in words(client.get(login))
    back = client.get(log_in(client, address=login).location)
    assert (typed(back), node.tasks) == (fields, [])
    assert "The test was not started" in words(back)


def test_a_form_from_before_a_new_login_is_offered_again(client, node):
    form = {"token": token(client, "/test"), **ENDS, "bandwidth": "1G"}
    log_in(client)
    reply = client.post("/test/advanced", data=form)
    assert (reply.status_code, typed(reply), node.tasks) == (403, {"bandwidth": "1G"}, [])


def test_a_stop_needs_a_form_of_ours(client, node):
    started = running(client, node)
    reply = client.post(started.location, data={"token": "0"})
    assert reply.status_code == 403 and "The test was not stopped" in words(reply)
    assert "Running" in words(client.get(started.location))


def test_a_form_that_is_sent_twice_starts_one_test(client, node):
    form = {"token": token(client, "/test"), **ENDS, "mode": SLOW}
    first, *others = (client.post("/test", data=form) for _ in range(3))
    assert [reply.location for reply in others] == [first.location] * 2
    node.finish(run_of())
    wait_for(client, first, "160,000 sent")
    assert client.post("/test", data=form).location == first.location
    assert len(node.tasks) == 1


@pytest.mark.parametrize(
    ("address", "fields", "caution"),
    [
        ("/test", {"dest": "noto"}, "does not test Onsala to Noto, so the grid has no cell"),
        ("/test", {"mode": FAST}, f"Onsala to JIVE only in {SLOW}, so the grid has no cell"),
        ("/test/advanced", {"reverse": "on"}, "does not test JIVE to Onsala"),
        ("/test/advanced", {"parallel": "2"}, f"{SLOW}+flows=2, so the grid has no cell"),
        ("/test/advanced", {"loss-fail": "50%"}, "but your loss-fail may give it another verdict"),
        ("/test/advanced", {"data-port": "6000"}, "but your data-port may give"),
        ("/test/advanced", {"count": "10"}, "but your count may give"),
    ],
)
def test_a_run_that_the_grid_will_not_show_as_usual(client, node, address, fields, caution):
    form = {"token": token(client, "/test"), **ENDS, "mode": SLOW, "accepted": "", **fields}
    reply = client.post(address, data=form)
    assert caution in alert(reply) and not node.tasks
    accepted = re.search('name="accepted" value="(.*?)"', reply.get_data(True))[1]
    assert (
        client.post(address, data={**form, "accepted": html.unescape(accepted)}).status_code == 303
    )


def test_a_diagnosis_from_the_basic_form_takes_its_own_time(client, node):
    node.reach("running")
    form = {"token": token(client, "/test"), **ENDS, "mode": SLOW, "measurement": "diagnose"}
    started = client.post("/test", data={**form, "accepted": "", "bandwidth": "1G"})
    assert "The grid has no cell for it" in wait_for(client, started, "Running")
    spec = node.tasks[0]["test"]["spec"]
    assert (spec["schema"], spec["measurement"], spec["mode"]) == (2, "diagnose", SLOW)
    assert not {"duration", "bandwidth"} & set(spec)


def test_a_program_that_posts_the_first_releases_fields_gets_its_test(client, node):
    node.reach("running")
    form = {"token": token(client, "/test"), **ENDS, "mode": FAST, "duration": "2s"}
    wait_for(client, client.post("/test", data=form), "Running")
    spec = node.tasks[0]["test"]["spec"]
    assert (spec["mode"], spec["duration"]) == (FAST, "PT2S")


def test_a_link_can_fill_the_form(client):
    page = client.get(f"/test?source=Noto&dest={ONSALA}&mode={FAST}&measurement=diagnose")
    chosen = re.findall(" selected>([^<:]+)", page.get_data(True))
    assert chosen == ["Noto", "Onsala", FAST, "Diagnosis"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda: {"observing": [from_now(-5, 600)]}, "Onsala is observing until"),
        (lambda: {"observing": [from_now(20, 600)]}, "Onsala observes from"),
        (lambda: {"reservations": [from_now(-600, -5)]}, "from Onsala to JIVE ended at"),
        (lambda: {"reservations": [{"capacity": "10M"}]}, "has only 10 Mbit/s"),
        (lambda: {"circuit_address": "192.0.2.7"}, "is no longer in the station list"),
        (lambda: {"observing": ["soon"]}, "The station list cannot be read"),
    ],
)
def test_a_change_of_the_list_stops_a_test(client, node, allow_tests, change, reason):
    started = running(client, node, measurement="ramp")
    allow_tests(**change())
    live.wait_for(lambda: node.cancelled)
    assert reason in wait_for(client, started, "There is no result The site stopped the test.")


def test_a_later_observation_stops_nothing(client, node, allow_tests):
    started = running(client, node)
    allow_tests(observing=[from_now(600, 900)])
    time.sleep(10 * jobs.GUARD_S)
    assert "Running" in words(client.get(started.location)) and not node.cancelled


def test_who_stopped_a_test_is_said(client, node):
    started, bob = running(client, node), client.application.test_client()
    log_in(bob, name="bob")
    bob.post(started.location, data={"token": token(bob, "/test")})
    wait_for(client, started, "There is no result The test was stopped by bob at")
    assert "stopped by bob" in words(client.get("/test"))


@pytest.mark.slow
@pytest.mark.parametrize("via", ["local", "serve"])
@pytest.mark.parametrize(
    ("trouble", "advice"),
    [
        ("held", "held for an observation until 2099-01-01T00:00:00Z"),
        ("capped", '"max-bandwidth": "3M"'),
        ("dead", "udpmon serve"),
    ],
)
def test_a_server_that_takes_no_part(tmp_path, monkeypatch, open_site, via, trouble, advice):
    here, there = live.loopback_address(), live.loopback_address()
    write_list(tmp_path, station("Onsala", host=here), correlator("JIVE", host=there), via="serve")
    near, far = live.environment(tmp_path), live.environment(tmp_path / "far")
    monkeypatch.setenv("UDPMON_HOLD", near["UDPMON_HOLD"])
    if trouble == "held":
        (tmp_path / "far/hold.json").write_text('{"schema": 1, "until": "2099-01-01T00:00:00Z"}')
    if trouble == "capped":
        (tmp_path / "far/policy.json").write_text('{"schema": 1, "max-bandwidth": "1M"}')
    local = {"via": "local", "station": "Onsala"} if via == "local" else {}
    client = open_site(tests={"users": {USER: HASH}, "per-hour": 1, **local})
    log_in(client)
    far_address = live.loopback_address() if trouble == "dead" else there
    with live.serving(here, near), live.serving(far_address, far):
        for _ in range(2):
            started = submit(client, bandwidth="2M")
            wait_for(client, started, "There is no result")
    form = client.get(started.location, follow_redirects=True)
    assert advice in alert(form) and f"JIVE is {there}." in alert(form)
    assert typed(form) == {"bandwidth": "2M"}
    with open_archive(str(tmp_path / "runs.sqlite"), missing_ok=True) as archive:
        assert not list(archive.history())
