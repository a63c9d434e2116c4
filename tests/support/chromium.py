"""A real Chromium for the tests of the site. Importing this skips them without playwright."""

import shutil

import pytest

from support.site import PASSWORD, USER

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = sync_api.expect

_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_PATIENCE_MS = 60_000


def launched():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on the PATH")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=list(_FLAGS))


def watched_page(browser):
    """It fails the test if it asks another host for anything, or breaks the pages' policy."""
    page = browser.new_page()
    page.set_default_timeout(_PATIENCE_MS)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    page.close()
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in requests)
    assert not [text for text in complaints if "Content Security Policy" in text]


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.locator("html").evaluate("root => root.scrollWidth") <= 360


def log_in(page, base):
    page.goto(base + "/")
    page.get_by_role("link", name="Test", exact=True).click()
    page.get_by_label("Name").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
