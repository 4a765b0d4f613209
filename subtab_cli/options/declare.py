"""Declaring options in groups, and checking what a caller gives.

A group is a `TypedDict` whose keys are the keywords of a public function, so a user's type
checker knows them. Each key's `Option` adds its default, its limits, its help and its flag:

    class BinOptions(TypedDict, total=False):
        bin_count: Annotated[int, Option(help="Ranges for each column.", default=5, minimum=2)]
"""

import inspect
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, cast, get_args, get_origin

from subtab_cli import files
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.spelling import default_flag, option

Group = TypeVar("Group", bound=Mapping[str, object])
P = ParamSpec("P")
R = TypeVar("R")

#: Either flag gives the length of a list, whichever of them a command declares.
_LENGTH = ("-k", "--top")


@dataclass(frozen=True)
class Option:
    """What is known of an option besides its name and type. A `bool` is off by default."""

    #: The flags, separated by spaces. By default, `--the-keyword`.
    flags: str = ""
    _: KW_ONLY
    help: str
    default: object = None
    #: What stands for the value in help. `FILE` makes the value a path, and completes file names.
    metavar: str | None = None
    choices: Collection[str] = ()
    minimum: float | None = None
    maximum: float | None = None
    #: Whether the flag may be given several times, which gives a list.
    repeats: bool = False
    #: Turns the command line's text, or its list of texts, into the keyword's value.
    parse: Callable[[Any], object] | None = None
    #: Whether the shell completes column names, and which `words` it offers besides `choices`.
    completes: Literal["columns"] | None = None
    words: Callable[[], Iterable[str]] | None = None
    #: Whether only Python has this option.
    python_only: bool = False


@dataclass(frozen=True)
class Declared:
    """An option with its keyword and its Python type."""

    keyword: str
    type: Any
    option: Option

    @classmethod
    def of(cls, keyword: str, annotation: Any) -> "Declared":
        """From `Annotated[type, Option(...)]`."""
        return cls(keyword, annotation.__origin__, annotation.__metadata__[-1])

    @property
    def flags(self) -> list[str]:
        """The option's flags. Messages use the last."""
        own = self.option.flags.split() or [default_flag(self.keyword)]
        return [*(flag for flag in _LENGTH if flag not in own), *own] if own[0] in _LENGTH else own

    @property
    def scalar(self) -> type | None:
        """`bool`, `int` or `float`, if the value is nothing but that or None."""
        types = set(get_args(self.type) or [self.type]) - {NoneType}
        return next((each for each in (bool, int, float) if types == {each}), None)

    @property
    def default(self) -> object:
        return bool(self.option.default) if self.scalar is bool else self.option.default

    def converted(self, value: Any) -> Any:
        """A caller's value as the declared type, for an option that takes text or a list.

        A number stands for its text, as in a shell. Any iterable, such as a pandas Index, stands
        for a list.
        """
        members = (
            get_args(self.type) if get_origin(self.type) in (Union, UnionType) else [self.type]
        )
        classes = tuple(get_origin(each) or each for each in members)
        if isinstance(value, str) or not {str, Sequence}.intersection(classes):
            return value
        if Sequence in classes and isinstance(value, Iterable) and not isinstance(value, Mapping):
            texts = Sequence[str] in members
            return [str(each) if texts else each for each in value]
        if isinstance(value, classes) or (str in classes and isinstance(value, os.PathLike)):
            return value
        if str in classes and isinstance(value, Real) and self.option.metavar != "FILE":
            return str(value)
        wanted = "text" if str in classes else "a list"
        if self.option.metavar == "FILE":
            wanted = "a path" if set(classes) <= {str, Path, NoneType} else "a path or a result"
        raise UsageError(f"{option(self.keyword)} takes {wanted}, not {type(value).__name__}")

    def check(self, value: Any) -> None:
        """Raise unless a value is of the right kind and within the option's limits."""
        name, own = option(self.keyword), self.option
        if self.scalar is int and not isinstance(value, Integral):
            raise UsageError(f"{name} takes a whole number, not {value!r}")
        if self.scalar is float and (not isinstance(value, Real) or math.isnan(value)):
            raise UsageError(f"{name} takes a number, not {value!r}")
        if own.choices and value not in own.choices:
            raise UsageError(f'{name} must be one of {", ".join(own.choices)}, not "{value}"')
        low, high = own.minimum, own.maximum
        if (low is not None and value < low) or (high is not None and value > high):
            limits = f"at least {low:,}" if high is None else f"from {low:,} to {high:,}"
            raise UsageError(f"{name} must be {limits}")


@cache
def declared(group: type) -> dict[str, Declared]:
    """A group's options, with those that it inherits, by keyword."""
    return {key: Declared.of(key, own) for key, own in group.__annotations__.items()}


def reworded(group: type, keyword: str, help_: str) -> Option:
    """A group's option with another help text, for a group that inherits it."""
    return replace(declared(group)[keyword].option, help=help_)


def checked(group: type[Group], given: Mapping[str, object]) -> Group:
    """The options that were given, once they are known to be the group's and within its limits.

    None means that an option was not given, unless its type allows None and its default is not.
    """
    known, kept = declared(group), {}
    for keyword, value in given.items():
        if (own := known.get(keyword)) is None:
            raise UsageError(f'no option "{keyword}"{did_you_mean(keyword, known)}')
        if value is not None:
            own.check(value := own.converted(value))
        if value is not None or (own.default is not None and NoneType in get_args(own.type)):
            kept[keyword] = value
    return cast(Group, kept)


def with_defaults(group: type[Group], given: Mapping[str, object]) -> Group:
    """Every option of a group: as given, or else at its default. Other keys are left out."""
    return cast(Group, {key: given.get(key, own.default) for key, own in declared(group).items()})


def only(group: type[Group], given: Mapping[str, object]) -> Group:
    """Those of the given options that belong to a group."""
    return cast(Group, {key: value for key, value in given.items() if key in declared(group)})


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function of the API whose last parameter is `**options: Unpack[SomeGroup]`.

    The function gets `checked` options, and cannot write over a file that it has read. `help()`
    and notebooks show each option as a keyword.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    (group,) = get_args(rest.annotation)
    names = {parameter.name for parameter in own}

    @wraps(function)
    def checking(*arguments: Any, **keywords: Any) -> R:
        named = {key: keywords.pop(key) for key in names.intersection(keywords)}
        with files.guarding_inputs():
            return function(*arguments, **named, **checked(group, keywords))

    keywords = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=each.default)
        for key, each in sorted(declared(group).items())
    ]
    checking.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
    return checking
