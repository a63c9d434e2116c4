"""The real server in a real Chromium."""

import csv
import re

import pytest

from support.chromium import expect, fits_a_phone, log_in
from support.meshes import FAST, SLOW, correlator, station, write_list
from support.results import hops
from support.site import JIVE, ONSALA, run_of, served, store, write_config
from udpmon.demo import mesh as demo_mesh

pytestmark = pytest.mark.slow


def plots_are_drawn(page):
    page.wait_for_load_state()
    widths = page.locator(".plots img").evaluate_all("all => all.map(one => one.naturalWidth)")
    return len(widths) >= 3 and all(widths)


def test_from_the_grid_to_a_pair_a_run_and_its_report(tmp_path, stations, page):
    store(tmp_path, run_of(), run_of("fail", mode=FAST, lost=1600, reason="The path lost 1 %."))
    with served(write_config(tmp_path, url="http://127.0.0.1/udpmon")) as base:
        assert base.endswith("/udpmon")
        page.goto(base)
        page.get_by_role("link", name=re.compile("^Fail")).click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("Onsala")
        expect(page.get_by_role("link", name=FAST)).to_have_attribute("aria-current", "true")
        page.locator("a:has(.mark.fail)").click()
        expect(page.locator(".verdict")).to_contain_text("The path lost 1 %.")
        assert plots_are_drawn(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download report").click()
        download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert plots_are_drawn(page)


def test_every_page_fits_a_phone(tmp_path, allow_tests, page):
    far = "2001:db8:1234:5678:9abc:def0:1234:5678"
    before, after = ({"route": {"forward": hops(far[:-1] + last, None, far)}} for last in "12")
    run = run_of("fail", lost=1600, extra={**after, "diagnosis": {"faults": [{"kind": "loss"}]}})
    store(tmp_path, run_of(age_s=3600, extra=before), run)
    tests = allow_tests(latitude=57.4, longitude=11.9, reservations=[{"capacity": "2G"}])
    addresses = ("/", "/map", "/runs", "/reservations", "/test", "/test/advanced")
    with served(write_config(tmp_path, tests=tests)) as base:
        log_in(page, base)
        for address in (*addresses, f"/pair?sender={ONSALA}&receiver={JIVE}", f"/run/{run['id']}"):
            assert page.goto(base + address).status == 200
            assert fits_a_phone(page), address


def test_an_empty_archive(tmp_path, page):
    (tmp_path / "runs.sqlite").touch()
    with served(write_config(tmp_path)) as base:
        page.goto(base)
        for tab, text in (
            ("Grid", "No runs yet"),
            ("Map", "No station has a position"),
            ("Archive", "The archive is empty"),
            ("Reservations", "Nothing is booked"),
        ):
            page.get_by_role("link", name=tab).click()
            expect(page.get_by_role("heading", name=text)).to_be_visible()


def test_an_unreachable_archive(tmp_path, stations, closed_port, page):
    with served(write_config(tmp_path, archive=f"http://127.0.0.1:{closed_port}/")) as base:
        page.goto(base)
        expect(page.get_by_role("alert")).to_contain_text(f"127.0.0.1:{closed_port}")
        expect(page.locator("a.cell")).to_have_text([re.compile("Archive error")] * 3)


def test_a_page_that_is_left_open_goes_stale(tmp_path, stations, page):
    with served(write_config(tmp_path, **{"max-age": "8s"})) as base:
        store(tmp_path, run_of(age_s=0))
        page.goto(f"{base}/pair?sender={ONSALA}&receiver={JIVE}")
        expect(page.locator(".direction h2").first).to_contain_text("Stale")


def test_a_download_takes_the_filters_as_they_are_set(tmp_path, stations, page):
    failed = run_of("fail")
    store(tmp_path, run_of(), failed, run_of("fail", mode=FAST))
    with served(write_config(tmp_path)) as base:
        page.goto(f"{base}/runs")
        page.get_by_label("Verdict").select_option("fail")
        page.get_by_label("Series").select_option(SLOW)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        with open(download.value.path(), newline="") as rows:
            assert [row["id"] for row in csv.DictReader(rows)] == [failed["id"]]


def test_from_a_chart_to_a_slots_runs_and_the_previous_run_by_keyboard(tmp_path, page):
    def follow(text):
        for _ in range(40):
            page.keyboard.press("Tab")
            if text in page.evaluate("document.activeElement.textContent"):
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        pytest.fail(f"the Tab key does not reach {text!r}")

    first, second = run_of("fail", 86400 * 3 + 1), run_of("warn", 86400 * 3)
    store(tmp_path, first, second, run_of())
    with served(write_config(tmp_path)) as base:
        page.goto(f"{base}/pair?sender={ONSALA}&receiver={JIVE}")
        follow("the worst of 2 runs")
        expect(page.locator(".runs tbody tr")).to_have_count(2)
        follow(second["start"][:19].replace("T", " "))
        follow("Previous run")
        assert first["id"] in page.url


def test_a_long_name_leaves_room_for_the_grid_on_a_phone(tmp_path, page):
    names = ("Hartebeesthoek Radio Astronomy Observatory", "W" * 42)
    listed = [station(name, host=f"t{n}.example.net") for n, name in enumerate(names)]
    write_list(tmp_path, *listed, correlator("C" * 42, host=JIVE))
    store(tmp_path, run_of("fail", sender="t0.example.net"))
    with served(write_config(tmp_path)) as base:
        page.goto(base)
        assert fits_a_phone(page)
        for cell in page.locator("a.cell").all():
            box = cell.bounding_box()
            assert box["x"] + box["width"] <= 360


_UNDER_EACH_MARK = """() => [...document.querySelectorAll(".map svg")]
    .filter(svg => svg.checkVisibility())
    .flatMap(svg => [...svg.querySelectorAll("a circle, a .route")])
    .map(mark => {
        mark.scrollIntoView({block: "center"});
        const at = mark.tagName == "circle"
            ? new DOMPoint(mark.cx.baseVal.value, mark.cy.baseVal.value)
            : mark.getPointAtLength(mark.getTotalLength() / 2);
        const {x, y} = new DOMPoint(at.x, at.y).matrixTransform(mark.getScreenCTM());
        const hit = document.elementFromPoint(x, y).closest("a");
        return [mark.tagName, mark.closest("a").href.baseVal, hit && hit.href.baseVal];
    })"""


def test_a_click_on_the_demos_map_opens_the_path_that_was_clicked(tmp_path, page):
    demo_mesh.write_stations(tmp_path / "stations.yaml")
    (tmp_path / "runs.sqlite").touch()
    with served(write_config(tmp_path)) as base:
        page.goto(f"{base}/map")
        for width, kinds in ((1280, ("circle", "path")), (360, ("circle",))):
            page.set_viewport_size({"width": width, "height": 900})
            marks = [mark for mark in page.evaluate(_UNDER_EACH_MARK) if mark[0] in kinds]
            assert len(marks) == 8 * len(kinds)
            assert [mark for mark in marks if mark[1] != mark[2]] == []
