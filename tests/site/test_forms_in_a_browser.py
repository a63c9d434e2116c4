"""The forms and the page that follows a test, in a real Chromium."""

import re
import shlex
import subprocess
import textwrap
import time
from contextlib import contextmanager

import pytest

from support import live
from support.chromium import expect, fits_a_phone, log_in
from support.forms import from_now
from support.meshes import FAST, SLOW, correlator, station, write_list
from support.site import HASH, JIVE, ONSALA, PASSWORD, USER, run_of, served, write_config
from udpmon.archive import open_archive

pytestmark = pytest.mark.slow


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_the_basic_form_through_pscheduler(tmp_path, allow_tests, node, page):
    with served(write_config(tmp_path, tests=allow_tests())) as base:
        log_in(page, base)
        page.get_by_label("From").select_option(label="Onsala")
        page.get_by_label("To", exact=True).select_option(label="JIVE")
        page.get_by_label("Observing mode").select_option(SLOW)
        node.reach("running")
        page.get_by_role("button", name="Start the test").click()
        expect(page.get_by_role("status")).to_have_text("Running")
        node.finish(run_of(reason="All is well."))
        expect(page.locator(".verdict.pass")).to_contain_text("All is well.")
        page.get_by_role("link", name="Grid").click()
        expect(page.locator("a.cell.pass")).to_have_count(1)
    spec = node.tasks[0]["test"]["spec"]
    assert (spec["source"], spec["dest"], spec["mode"]) == (ONSALA, JIVE, SLOW)


def test_the_advanced_form_corrected_and_then_refused(tmp_path, allow_tests, node, page):
    node.refusal = 403, "Task forbidden by limits:\n<udpmon> is for known requesters"
    with served(write_config(tmp_path, tests=allow_tests())) as base:
        log_in(page, base)
        page.goto(base + "/test/advanced")
        page.get_by_label("measurement").select_option("ramp")
        page.get_by_label("bandwidth").fill("1MB")
        page.get_by_label("bandwidth").press("Enter")
        expect(page.get_by_label("bandwidth")).to_have_accessible_description(
            re.compile("^'1MB' is not a rate")
        )
        page.get_by_role("alert").get_by_role("link", name="bandwidth").click()
        expect(page.get_by_label("bandwidth")).to_be_focused()
        page.get_by_label("bandwidth").fill("8G")
        press(page, "Start the test")
        expect(page.get_by_role("alert")).to_contain_text("<udpmon> is for known requesters")
        expect(page.get_by_label("bandwidth")).to_have_value("8G")
        assert fits_a_phone(page)
    assert [task["test"]["spec"]["measurement"] for task in node.tasks] == ["ramp"]


def test_the_choices_go_from_one_form_to_the_other(tmp_path, allow_tests, node, page):
    with served(write_config(tmp_path, tests=allow_tests(modes=[SLOW, FAST]))) as base:
        log_in(page, base)
        page.get_by_label("To", exact=True).select_option(label="Noto")
        page.get_by_label("Observing mode").select_option(FAST)
        press(page, "Advanced")
        expect(page.get_by_label("mode", exact=True)).to_have_value(FAST)
        page.get_by_label("duration").fill("3s")
        press(page, "Basic")
        expect(page.get_by_text("not used here: duration")).to_be_visible()
        press(page, "Start the test")
        expect(page.get_by_role("alert")).to_contain_text("does not test Onsala to Noto")
        assert fits_a_phone(page) and not node.tasks
        press(page, "Advanced")
        expect(page.get_by_label("duration")).to_have_value("3s")
        expect(page.get_by_label("To", exact=True)).to_have_value("noto")
        press(page, "Start the test")
        press(page, "Start the test anyway")
        expect(page.get_by_role("status")).to_be_visible()
    assert [task["test"]["spec"]["duration"] for task in node.tasks] == ["PT3S"]


def test_a_double_click_and_then_the_keyboard_to_stop(tmp_path, allow_tests, node, page):
    node.reach("pending")
    with served(write_config(tmp_path, tests=allow_tests())) as base:
        log_in(page, base)
        start = page.get_by_role("button", name="Start the test").bounding_box()
        network, posts = page.context.new_cdp_session(page), []
        page.on("request", lambda request: request.method == "POST" and posts.append(request))
        slow = {"offline": False, "latency": 1000, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", slow)
        for _ in range(2):
            page.mouse.click(start["x"] + 10, start["y"] + 10)
            time.sleep(0.15)
        network.send("Network.emulateNetworkConditions", {**slow, "latency": 0})
        expect(page.get_by_role("status")).to_contain_text("Scheduled for")
        assert (len(posts), len(node.tasks)) == (2, 1)

        stop = page.get_by_role("button", name="Stop the test")
        for _ in range(page.get_by_role("link").count() + 1):
            page.keyboard.press("Tab")
        node.reach("running")
        expect(page.get_by_role("status")).to_have_text("Running")
        expect(stop).to_be_focused(timeout=1000)
        assert fits_a_phone(page)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(f"stopped by {USER}")
    assert node.cancelled


class Local:
    """A site at Onsala, and a real server at JIVE."""

    mode = "VDIF_1000-8-1-2"

    def __init__(self, folder):
        self.folder, self.here, self.there = folder, *(live.loopback_address() for _ in "12")
        self.write_list()

    def write_list(self, **jive):
        onsala = station("Onsala", host=self.here, modes=[self.mode])
        write_list(self.folder, onsala, correlator("JIVE", host=self.there, **jive), duration="1s")

    @contextmanager
    def running(self, page):
        tests = {"users": {USER: HASH}, "via": "local", "station": "Onsala"}
        config, environment = write_config(self.folder, tests=tests), live.environment(self.folder)
        command = [*live.UDPMON, "site", "--config", config, "--listen", "127.0.0.1:0"]
        server, site = live.serving(self.there, environment), live.process(command, environment)
        with server as self.server, site as self.site:
            self.base = live.read_until(self.site.stderr, r" at (http://\S+)/ ", 60)[1]
            log_in(page, self.base)
            yield

    def start_a_long_test(self, page, source="onsala", dest="jive"):
        """Gives the engines of both ends, once the stream flows."""
        page.goto(f"{self.base}/test/advanced?source={source}&dest={dest}")
        page.get_by_label("bandwidth").fill("1M")
        page.get_by_label("duration").fill("2min")
        press(page, "Start the test")
        ends = (self.site, self.server)
        engines = [live.wait_for(lambda end=end: live.engines_of(end.pid))[0] for end in ends]
        time.sleep(1.5)
        return engines

    def runs(self):
        with open_archive(str(self.folder / "runs.sqlite")) as archive:
            return list(archive.history())


def test_local_tests_end_by_themselves_by_hand_and_for_an_observation(tmp_path, page):
    local = Local(tmp_path)
    with local.running(page):
        press(page, "Start the test")
        expect(page.locator(".rows").first).to_contain_text(local.mode)

        local.start_a_long_test(page, "jive", "onsala")
        press(page, "Stop the test")
        expect(page.get_by_role("alert")).to_contain_text(f"stopped by {USER}")
        page.get_by_role("link", name="Open the report").click()
        expect(page.locator(".verdict")).to_contain_text("stopped from the web site")

        engines = local.start_a_long_test(page)
        local.write_list(observing=[from_now(0, 3600)])
        live.wait_for(lambda: all(map(live.is_gone, engines)))
        expect(page.get_by_role("alert")).to_contain_text("JIVE is observing until")
    observed, stopped, whole = local.runs()
    assert (whole["sender"], whole["receiver"]) == (local.here, local.there)
    assert (stopped["sender"], stopped["receiver"]) == (local.there, local.here)
    assert stopped["partial"] and USER not in str(stopped)
    assert observed["partial"] and "JIVE is observing" in live.reasons(observed)


@pytest.mark.parametrize("ends", [("onsala", "jive"), ("jive", "onsala")], ids=["out", "in"])
def test_the_traffic_ends_with_a_site_that_is_killed(tmp_path, page, ends):
    local = Local(tmp_path)
    with local.running(page):
        engines = local.start_a_long_test(page, *ends)
        local.site.kill()
        live.wait_for(lambda: all(map(live.is_gone, engines)))
        expect(page.get_by_role("status")).to_contain_text("The site does not answer")


def test_a_server_that_dies_during_a_test_is_no_refusal(tmp_path, page):
    local = Local(tmp_path)
    with local.running(page):
        local.start_a_long_test(page)
        local.server.kill()
        page.wait_for_url("**/run/*")
    assert [run["succeeded"] for run in local.runs()] == [False]


def test_the_manuals_example_starts_as_it_is_copied(tmp_path, page):
    manual = (live.ROOT / "docs/reference/site-tests.md").read_text()
    example = textwrap.dedent(re.search(r"\n(    cat > site.yaml.*?\n)\n", manual, re.S)[1])
    write_list(tmp_path, station("Onsala"), correlator("JIVE"))
    script = f'udpmon() {{ {shlex.join(live.UDPMON)} "$@"; }}\n{example}'
    environment = live.environment(tmp_path)
    subprocess.run(
        ["sh", "-ec", script], input=PASSWORD.encode(), cwd=tmp_path, env=environment, check=True
    )
    with served(tmp_path / "site.yaml") as base:
        assert page.goto(base).status == 200
        log_in(page, base)
        expect(page.get_by_role("button", name="Start the test")).to_be_visible()
