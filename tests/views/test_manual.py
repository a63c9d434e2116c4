"""The manual's links lead somewhere, and its guide explains every reason of a bad verdict."""

import ast
import re

import pytest

from support.live import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_code_of_a_failed_or_inconclusive_verdict_is_explained():
    sources = [
        path for part in ("analysis", "procedures") for path in ROOT.glob(f"src/*/{part}/*.py")
    ]
    calls = [
        n
        for path in sources
        for n in ast.walk(ast.parse(path.read_text()))
        if isinstance(n, ast.Call)
    ]
    places = {"fail": 0, "inconclusive": 0, "finding": 1}
    given = [
        call.args[places[call.func.id]] for call in calls if getattr(call.func, "id", "") in places
    ]
    codes = {code.value for code in given if isinstance(code, ast.Constant)}
    text = (ROOT / "docs/guide/verdicts.md").read_text()
    assert len(codes) > 40
    assert {code for code in codes if f"`{code}`" not in text} == set()
