"""Every finding that the source can make has a sentence, and every sentence is used."""

import ast
import string
from inspect import ismodule

from support.live import ROOT
from udpmon.model.finding import note
from udpmon.views import sentences
from udpmon.views.sentences import TEMPLATES, sentence

SOURCES = [path for path in (ROOT / "src").rglob("*.py") if "sentences" not in path.parts]
NODES = [node for path in SOURCES for node in ast.walk(ast.parse(path.read_text()))]
# Where the code stands among the arguments of each function that makes a finding.
MAKERS = {
    "finding": 1,
    **dict.fromkeys(("idle", "passed", "warn", "inconclusive", "fail", "note"), 0),
}


def made():
    """The code and the names of the values, wherever the source spells a code out."""
    for node in NODES:
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in MAKERS:
            code = node.args[MAKERS[node.func.id] :][:1]
            if code and isinstance(code[0], ast.Constant):
                yield code[0].value, {keyword.arg for keyword in node.keywords}


def test_each_finding_gives_exactly_the_values_that_its_sentence_names():
    found = list(made())
    assert len(found) > 80
    for code, given in found:
        named = {name for _, name, _, _ in string.Formatter().parse(TEMPLATES[code]) if name}
        assert given == named or None in given, code


def test_no_sentence_is_left_over():
    spelt = {node.value for node in NODES if isinstance(node, ast.Constant)}
    assert set(TEMPLATES) - spelt == set()


def test_no_two_tables_have_the_same_code():
    tables = [vars(one).get("TEMPLATES", ()) for one in vars(sentences).values() if ismodule(one)]
    assert sorted(code for table in tables for code in table) == sorted(TEMPLATES)


def test_text_from_another_host_is_not_taken_for_a_template():
    why = "{host.__class__} 100 %"
    assert sentence(note("end-failed", role="sender", host="a", why=why)).endswith(why)
