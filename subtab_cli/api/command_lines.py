"""The command line that does what a call with some sources and options does."""

import os
from collections.abc import Iterator, Mapping

from subtab_cli.options.declare import declared
from subtab_cli.options.reading import Data, Reading
from subtab_cli.shell import quoted
from subtab_cli.spelling import default_flag


def paths_of(data: Data) -> list[str] | None:
    """The sources as a command line names them, or None if one is a stream or a frame."""
    sources = [] if data is None else data if isinstance(data, list | tuple) else [data]
    paths = [str(source) for source in sources if isinstance(source, str | os.PathLike)]
    if len(paths) < len(sources):
        return None
    return [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]


def command_line(command: str, paths: list[str], options: Mapping[str, object]) -> str:
    """
    >>> command_line("rows", ["a b.csv"], {"types": {"zip": "text"}, "no_header": True, "seed": 0})
    'subtab rows "a b.csv" --type zip=text --no-header'
    """
    return " ".join(["subtab", command, *map(quoted, [*paths, *_words(options)])])


def _words(options: Mapping[str, object]) -> Iterator[str]:
    reading = declared(Reading)
    for keyword, value in options.items():
        if not value and (keyword, value) != ("skip", 0):
            continue
        flag = reading[keyword].flags[-1] if keyword in reading else default_flag(keyword)
        if isinstance(value, Mapping):
            value = [f"{column}={type_}" for column, type_ in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            yield from [flag] if each is True else [flag, str(each)]
