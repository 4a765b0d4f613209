"""Turning a function into a click command, from the options that its parameters declare.

    @command
    def rules(options: RulesOptions, source: Source, output: Output) -> None: ...

| A parameter's type | What the function gets |
|---|---|
| A group from `subtab_cli.options` | A dict of those options that the user gave |
| A dataclass whose fields are annotated | An instance of it |
| `Annotated[type, Option or Argument]` | The value, for what only the command line has |

The first line of the docstring is an example, and the rest describes the command.
"""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any, is_typeddict

import click

from subtab_cli.options.amounts import SHARE, SHARE_OR_COUNT, share_or_number
from subtab_cli.options.declare import Declared, declared
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import spelling_flags

#: What reads an option's text, by the word that stands for it in help.
_TYPES: dict[str | None, Callable[[str], object]] = {
    "FILE": Path,
    SHARE: share_or_number,
    SHARE_OR_COUNT: share_or_number,
}


@dataclass(frozen=True)
class Argument:
    """A positional argument. It is required unless its parameter has a default."""

    metavar: str
    help: str
    repeats: bool = False


class Flag(click.Option):
    """click's form of a declared option. Its value is None unless the user gave it."""

    def __init__(self, declared: Declared) -> None:
        self.declared = declared
        own, is_flag = declared.option, declared.scalar is bool
        shown = "" if is_flag or own.default in (None, ()) else f"  [default: {own.default}]"
        super().__init__(
            [*declared.flags, declared.keyword],
            type=_TYPES.get(own.metavar) or declared.scalar or str,
            is_flag=is_flag or None,
            default=None,
            multiple=own.repeats,
            metavar=own.metavar or "|".join(own.choices) or None,
            help=own.help + shown,
        )


class Positional(click.Argument):
    def __init__(self, keyword: str, argument: Argument, *, required: bool) -> None:
        name = argument.metavar if required else f"[{argument.metavar}]"
        super().__init__(
            [keyword],
            required,
            argument.help,
            nargs=-1 if argument.repeats else 1,
            type=Path if argument.metavar == "FILE" else str,
            metavar=name + "..." * argument.repeats,
        )


class Command(click.Command):
    def __init__(self, function: Callable[..., None], formats: tuple[str, ...]) -> None:
        #: The output formats that this command has besides the usual ones.
        self.formats = formats
        found: dict[str | None, click.Parameter] = {}
        for parameter in _parameters(function):
            # If two groups declare an option, the first wins, so a command can give it other help.
            found.setdefault(parameter.name, parameter)
        if formats and isinstance(flag := found.get("format_name"), Flag):
            flag.help = f"{flag.help} Also {' or '.join(formats)}."
        # Help lists a command's own options before those for reading and for output.
        shared = [*declared(Reading), "tee", "format_name", "path", "quiet", "escape_formulas"]
        order = {name: at for at, name in enumerate(shared)}
        params = sorted(found.values(), key=lambda each: order.get(str(each.name), -1))
        super().__init__(
            function.__name__, callback=function, params=params, help=inspect.getdoc(function)
        )

    def invoke(self, ctx: click.Context) -> None:
        assert self.callback is not None
        flags = [each for each in self.params if isinstance(each, Flag)]
        with spelling_flags({each.declared.keyword: each.opts[-1] for each in flags}):
            given = {
                key: list(value) if isinstance(value, tuple) else value
                for key, value in ctx.params.items()
                if value not in (None, ())
            }
            for own in (each.declared for each in flags if each.name in given):
                if own.option.parse is not None:
                    given[own.keyword] = own.option.parse(given[own.keyword])
                own.check(given[own.keyword])
            _call(self.callback, given)


def command(function: Callable[..., None]) -> Command:
    return Command(function, ())


def command_with_formats(*formats: str) -> Callable[[Callable[..., None]], Command]:
    """As `command`, for one whose result has more output formats than the usual ones."""
    return lambda function: Command(function, formats)


def own_formats() -> tuple[str, ...]:
    """The formats that the running command has besides the usual ones."""
    context = click.get_current_context(silent=True)
    return context.command.formats if context and isinstance(context.command, Command) else ()


def _parameters(function: Callable[..., Any]) -> Iterator[click.Parameter]:
    for name, parameter in inspect.signature(function).parameters.items():
        type_ = parameter.annotation
        if is_typeddict(type_):
            yield from (Flag(own) for own in declared(type_).values() if not own.option.python_only)
        elif isinstance(type_, type) and is_dataclass(type_):
            yield from _parameters(type_)
        elif isinstance(argument := type_.__metadata__[-1], Argument):
            yield Positional(name, argument, required=parameter.default is parameter.empty)
        else:
            yield Flag(Declared.of(name, type_))


def _call(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    """Call a command's function, or make one of its dataclasses, with the values that it takes."""
    values: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        type_ = parameter.annotation
        if is_typeddict(type_):
            values[name] = {key: given[key] for key in declared(type_) if key in given}
        elif isinstance(type_, type) and is_dataclass(type_):
            values[name] = _call(type_, given)
        elif name in given:
            values[name] = given[name]
    return function(**values)
