"""Declaring a command whose shared options arrive in groups.

A parameter whose type is a dataclass stands for that dataclass's fields, so a group of options
is declared once:

    app = new_app()

    @command(app)
    def rules(source: Source, output: Output, support: MinSupport = 0.1) -> None: ...
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

Command = Callable[..., None]

_PLAIN: dict[object, type] = {list[str] | None: list} | {
    annotation: type_ for type_ in (str, int, float, Path) for annotation in (type_, type_ | None)
}


class _Quick:
    """Typer loads pydantic to convert any value, which adds a tenth to a preview's time.

    Defaults, text, numbers and paths need no such help, so most command lines do without it.
    """

    def get_help_option(self, ctx: Any) -> Any:
        option = super().get_help_option(ctx)  # type: ignore[misc]
        option.default = False  # None would be converted
        return option


class Group(_Quick, TyperGroup):
    pass


class _Command(_Quick, TyperCommand):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        declared = inspect.signature(self.callback).parameters  # type: ignore[arg-type]
        for parameter in self.params:
            annotation = declared[parameter.name or ""].annotation
            plain = _PLAIN.get(getattr(annotation, "__origin__", None))
            quick = partial(_process, parameter, parameter.process_value, plain)
            parameter.process_value = quick  # type: ignore[method-assign]
            if isinstance(parameter, TyperArgument):  # help would show its Python type
                parameter.display_type_rich = lambda ctx: ""  # type: ignore[method-assign]


def _process(parameter: Any, convert: Any, plain: Any, context: Any, value: Any) -> Any:
    if value is parameter.default and not parameter.required:
        return value
    if plain is not None and not (parameter.required or parameter.type_descriptor.is_ranged):
        with suppress(ValueError):  # typer then words the error
            return (plain(value) or None) if plain is list else plain(value)
    return convert(context, value)


def new_app(name: str | None = None, help_: str | None = None) -> typer.Typer:
    # Rich help would eat bracketed text and slow the start.
    return typer.Typer(
        name=name, cls=Group, help=help_, add_completion=False, rich_markup_mode=None
    )


def command(app: typer.Typer, name: str | None = None) -> Callable[[Command], Command]:
    def register(function: Command) -> Command:
        own = inspect.signature(function).parameters
        groups: dict[str, Any] = {
            key: p.annotation for key, p in own.items() if is_dataclass(p.annotation)
        }

        @wraps(function)
        def grouped(**given: Any) -> None:
            for key, group in groups.items():
                values = {field.name: given.pop(field.name) for field in fields(group)}
                given[key] = group(**values)
            function(**given)

        # Help lists a command's own options before the shared ones.
        flat = [p for key, p in own.items() if key not in groups]
        flat += [
            p for group in groups.values() for p in inspect.signature(group).parameters.values()
        ]
        signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
        grouped.__signature__ = signature  # type: ignore[attr-defined]
        grouped.__annotations__ = {p.name: p.annotation for p in flat}
        app.command(name, cls=_Command)(grouped)
        return function

    return register
