"""The list of commands. Each loads when it is asked for, and `subtable` is the default."""

import os
import sys
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from typing import Any

import click

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.version import __version__

DEFAULT = "subtable"
#: The commands by their use, as help lists them.
USES = {
    "Take a first look": ("subtable", "explore", "profile", "summarize"),
    "Find out why": ("drivers", "diff", "rules", "patterns"),
    "Select rows, and gate them in CI": ("rows", "relax", "check"),
    "Build on the methods": ("bin", "tah", "embed", "evaluate"),
}
COMMANDS = sorted(name for names in USES.values() for name in names)

_HELP = """\b
Example: subtab flights.parquet
         psql -c 'SELECT * FROM orders' | subtab

Preview, profile, check and explore tables too big to read. SOURCE is a file, a glob, a folder, a
database, a URL or standard input. Run `subtab COMMAND --help` for a command's options.
"""
_OPTIONS = [
    ("--completion SHELL", "Print the completion script for bash, zsh or fish."),
    ("--version", "Show the version."),
    ("-h, --help", "Show this message."),
]


class _Commands(click.Group):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        return getattr(_module(cmd_name), cmd_name)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for use, names in USES.items():
            with formatter.section(use):
                formatter.write_dl([(name.ljust(width), _module(name).__doc__) for name in names])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] in ("--version", "--completion", "--complete"):
            print(self._about(args[0], args[1:]).rstrip("\n"))
            ctx.exit()
        if not args and sys.stdin.isatty():
            args = ["--help"]
        if args[:1] == ["help"] and not os.path.lexists("help"):
            args = [*(name for name in args[1:2] if name in COMMANDS), "--help"]
        if not args or args[0] not in (*COMMANDS, "-h", "--help"):
            _refuse_mistyped(args)
            args = [DEFAULT, *args]
        return super().parse_args(ctx, args)

    def _about(self, option: str, rest: list[str]) -> str:
        if option == "--version":
            return f"subtab {__version__}"
        from subtab_cli.cli.completion import SCRIPTS, complete

        if option == "--complete":
            return complete(self, DEFAULT, rest)
        if len(rest) != 1 or rest[0] not in SCRIPTS:
            raise UsageError(f"--completion takes a shell: {', '.join(SCRIPTS)}")
        return SCRIPTS[rest[0]]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        self.format_commands(ctx, formatter)
        with formatter.section("Options"):
            formatter.write_dl(_OPTIONS)


def _module(name: str) -> ModuleType:
    return import_module(f"subtab_cli.cli.commands.{name}")


def _refuse_mistyped(args: list[str]) -> None:
    """A mistyped or misplaced command would otherwise be reported as a missing file."""
    word = args[0] if args else ""
    is_unknown = word.replace("-", "").isalpha() and word[0] != "-" and not os.path.lexists(word)
    if is_unknown and (hint := did_you_mean(word.partition("-")[0], COMMANDS)):
        raise UsageError(f'no command or file "{word}"{hint}')
    for before, word in pairwise(args):
        is_value = before.startswith("-") and before not in ("-", "-q", "--quiet")
        if word in COMMANDS and not is_value and not os.path.lexists(word):
            raise UsageError(f"the command comes first: subtab {word} SOURCE")
    if is_unknown and args[1:] and not args[1].startswith("-"):
        raise UsageError(f'no command or file "{args[0]}"; the commands are {", ".join(COMMANDS)}')


def root() -> click.Group:
    return _Commands(
        name="subtab",
        help=_HELP,
        subcommand_metavar="[COMMAND] [SOURCE]...",
        no_args_is_help=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
