"""Shell completion. Each shell's script passes the words so far to `subtab --complete`.

The answer is one candidate to a line, after a first line that says whether to offer files too.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from subtab_cli.cli.stderr import be_quiet
from subtab_cli.errors import SubtabError
from subtab_cli.options.declare import Option

SCRIPTS = {
    "bash": r"""_subtab() {
    local word=${COMP_WORDS[COMP_CWORD]} lines line
    [[ $word == = ]] && word=
    mapfile -t lines < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null)
    COMPREPLY=()
    for line in "${lines[@]:1}"; do
        [[ $word == [\"\']* ]] || printf -v line %q "$line"
        COMPREPLY+=("${line//\\,/,}")
    done
    if [[ ${lines[0]} == files ]]; then
        compopt -o default
        if ((${#COMPREPLY[@]})); then
            compopt -o filenames
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
        fi
    fi
}
complete -F _subtab subtab
""",
    "zsh": r"""#compdef subtab
_subtab() {
    local -a before lines
    before=("${(@)words[2,CURRENT-1]}")
    compset -P 1 '--*=' && before+=("${IPREFIX%=}")
    lines=("${(@f)$("$words[1]" --complete "${(@)before}" "$PREFIX" 2>/dev/null)}")
    [[ $lines[1] == files ]] && _files
    compadd -- "${(@)lines[2,-1]}"
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _subtab; else compdef _subtab subtab; fi
""",
    "fish": r"""function __subtab
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lead (string match -r -- '^--[^=]+=' "$word"; or echo)
    if test -n "$lead"
        set -a words (string trim -r -c = -- $lead)
        set word (string replace -- $lead '' "$word")
    end
    set -l lines ($words[1] --complete $words[2..] "$word" 2>/dev/null)
    test "$lines[1]" = files; and set -a lines (__fish_complete_path "$word")
    string join \n -- $lead$lines[2..]
end
complete -c subtab -f -a '(__subtab)'
""",
}


def complete(root: Any, default: str, typed: list[str]) -> str:
    """The answer for the last of the words typed after `subtab`."""
    *before, word = [_unquoted(each) for each in typed if each != "="] or [""]
    if before == ["--completion"]:
        return _answer(list(SCRIPTS), word)
    own = [] if before else ["--version", "--completion"]
    command = root
    choices: list[str] = []
    while hasattr(command, "list_commands"):
        names = command.list_commands(None)
        if before and before[0] in names:
            command = command.get_command(None, before.pop(0))
        else:
            choices = [] if before else names
            command = command.get_command(None, default)
    options = {name: each for each in getattr(command, "params", ()) for name in each.opts}
    valued = {name for name, each in options.items() if not getattr(each, "is_flag", True)}
    files = command is not None and not word.startswith("-")
    if before and before[-1] in valued:
        option = options[before[-1]]
        files, choices = (
            "FILE" in (option.metavar or "").split("|"),
            list(_values(option.declared.option, before, valued, word)),
        )
        if "--format" in option.opts:
            choices += command.formats
    elif word.startswith("-"):
        choices = [*(name for name in options if name.startswith("-")), "--help", *own]
    return _answer(choices, word, files)


def _answer(choices: list[str], word: str, files: bool = False) -> str:
    matches = (choice for choice in choices if choice.startswith(word) and choice.isprintable())
    return "\n".join(["files" if files else "words", *matches])


def _values(option: Option, before: list[str], valued: set[str], word: str) -> Iterator[str]:
    """The candidates for an option's value. After a comma, they complete the last of a list."""
    listed = word[: word.rfind(",") + 1]
    words = [*option.choices, *(option.words() if option.words else ())]
    if option.completes == "columns":
        words += _columns(before, valued)
    return (listed + each for each in words)


def _columns(before: list[str], valued: set[str]) -> list[str]:
    """The column names of the first file or folder on the command line.

    Pipes are skipped, since reading would consume them.
    """
    from subtab_cli.table.opening import open_table
    from subtab_cli.table.sampling.need import Need

    be_quiet()
    given = {name: value for name, value in pairwise(before) if name in valued}
    reading: Any = {
        key: given[f"--{key}"]
        for key in ("sheet", "table", "delimiter", "encoding")
        if f"--{key}" in given
    }
    for earlier, word in pairwise(["", *before]):
        path = next(iter(sorted(glob.glob(os.path.expandvars(os.path.expanduser(word))))), word)
        if earlier not in valued and (os.path.isfile(path) or os.path.isdir(path)):
            with suppress(SubtabError), open_table(path, reading, need=Need.ESTIMATE) as table:
                return list(dict.fromkeys([*table.names, *(f.name for f in table.fields.values())]))
    return []


def _unquoted(word: str) -> str:
    """A word without the shell's quoting, which may be unfinished."""
    if word[:1] in ("'", '"'):
        return word[1:].removesuffix(word[0])
    return re.sub(r"\\(.)", r"\1", word)
