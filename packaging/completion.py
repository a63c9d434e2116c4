"""Writes bash completion for ``udpmon`` into a folder, from the command's own parsers."""

from __future__ import annotations

import argparse
import shlex
import sys
from pathlib import Path
from typing import Iterator

from udpmon.base import schema
from udpmon.cli import COMMANDS, command_parser
from udpmon.model.modes import STANDARD_MODES

_PATHS = {"FILE", "DIR", "LOCATION", "STATIONS", "RESULT"}

_SCRIPT = """\
# bash completion for udpmon

_udpmon() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    # bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words=@COMMANDS@
    else
        case "${COMP_WORDS[1]} $previous" in
@CASES@
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Returning nothing with this option set hands over to bash's own file names.
_udpmon_paths() {
    compopt -o default 2>/dev/null
    return 0
}

complete -F _udpmon udpmon
"""


def _offer(words: list[str]) -> str:
    return "words=" + shlex.quote(" ".join(words))


def _value(action: argparse.Action) -> str:
    # A spec's options leave their choices to its schema.
    key = action.option_strings[-1].lstrip("-") if action.option_strings else None
    choices = action.choices or schema.read("spec")["properties"].get(key, {}).get("enum")
    if choices:
        return _offer([str(choice) for choice in choices])
    if "--mode" in action.option_strings:
        return _offer([mode.name for mode in STANDARD_MODES])
    return "_udpmon_paths" if action.metavar in _PATHS else ":"


def _cases(name: str) -> Iterator[str]:
    actions = [each for each in command_parser(name)._actions if each.help != argparse.SUPPRESS]
    for action in actions:
        if action.option_strings and action.nargs != 0:
            patterns = " | ".join(f"'{name} {option}'" for option in action.option_strings)
            yield f"{patterns}) {_value(action)} ;;"
    options = [option for each in actions for option in each.option_strings if option[1] == "-"]
    offer = _offer(options)
    for action in actions:
        if not action.option_strings:
            offer = f"if [[ $current == -* ]]; then {offer}; else {_value(action)}; fi"
            break
    yield f"'{name} '*) {offer} ;;"


def script() -> str:
    cases = "\n".join(f"        {case}" for name in COMMANDS for case in _cases(name))
    commands = shlex.quote(" ".join([*COMMANDS, "--help", "--version"]))
    return _SCRIPT.replace("@COMMANDS@", commands).replace("@CASES@", cases)


if __name__ == "__main__":
    Path(sys.argv[1], "udpmon").write_text(script(), encoding="utf-8")
