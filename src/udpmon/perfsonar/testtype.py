"""The methods of the ``udpmon`` test type. Each imports only what it uses."""

from __future__ import annotations

from typing import Sequence

from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.perfsonar.method import Method, enumeration, read_input, read_object, validity

_HOST_KEYS = ("source", "source-node", "dest", "dest-node", "other-sources", "other-source-nodes")


def _enumerate(_: Sequence[str]) -> Json:
    description = "Send a paced VDIF or UDP stream and say whether the path carries it"
    return enumeration("udpmon", description, {"scheduling-class": "exclusive"})


def _cli_to_spec(arguments: Sequence[str]) -> Json:
    from udpmon.model.options import cli_to_spec

    words = arguments or read_input()
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InputError("the input is not a list of words")
    return cli_to_spec(words)


def _spec_to_cli(_: Sequence[str]) -> list[str]:
    from udpmon.model.load import load
    from udpmon.model.options import spec_to_cli

    return spec_to_cli(load(read_input(), stored=True).raw)


def _spec_is_valid(_: Sequence[str]) -> Json:
    from udpmon.model.load import load

    return validity(lambda: load(read_input()))


def _participants(_: Sequence[str]) -> Json:
    from udpmon.base.hosts import canonical_node
    from udpmon.model.load import load

    # Any other fault is left to spec-is-valid, under whose heading it makes sense.
    raw = read_object()
    spec = load({key: raw[key] for key in (*_HOST_KEYS, "single-ended") if key in raw})
    nodes = [raw.get("source-node", spec.source)]
    if not spec.single_ended:
        nodes.append(raw.get("dest-node", spec.dest))
        nodes += raw.get("other-source-nodes") or spec.other_sources
    answer: Json = {"participants": [node and canonical_node(node) for node in nodes]}
    if nodes[0] is None:
        answer["null-reason"] = "No source specified"
    return answer


def _wants_html(arguments: Sequence[str]) -> bool:
    media_type = arguments[0] if arguments else "text/plain"
    if media_type not in ("text/plain", "text/html"):
        raise InputError(f"the format {media_type!a} is not text/plain or text/html")
    return media_type == "text/html"


def _ascii_html(markup: str) -> str:
    return markup.encode("ascii", "xmlcharrefreplace").decode()


def _spec_format(arguments: Sequence[str]) -> str:
    from udpmon.model.load import load
    from udpmon.perfsonar import spec_format

    spec = load(read_input(), stored=True)
    return _ascii_html(spec_format.html(spec)) if _wants_html(arguments) else spec_format.text(spec)


def _result_format(arguments: Sequence[str]) -> str:
    result = read_object().get("result")
    if not isinstance(result, dict):
        raise InputError("the input has no result")
    if _wants_html(arguments):
        from udpmon.views import html

        return _ascii_html(html.render(result))
    from udpmon.views import text

    return text.render(result)


def _limit_is_valid(_: Sequence[str]) -> Json:
    from udpmon.perfsonar import limit

    return validity(lambda: limit.parse(read_input()))


def _limit_passes(_: Sequence[str]) -> Json:
    from udpmon.model.load import load
    from udpmon.perfsonar import limit

    request = read_object()
    ranges = limit.parse(request.get("limit"))
    try:
        errors = limit.breaches(ranges, load(request.get("spec", {})))
    except InputError as error:
        errors = [str(error)]
    return {"passes": False, "errors": errors} if errors else {"passes": True}


METHODS: dict[str, Method] = {
    "enumerate": _enumerate,
    "cli-to-spec": _cli_to_spec,
    "spec-to-cli": _spec_to_cli,
    "spec-is-valid": _spec_is_valid,
    "participants": _participants,
    "spec-format": _spec_format,
    "result-format": _result_format,
    "limit-is-valid": _limit_is_valid,
    "limit-passes": _limit_passes,
}
