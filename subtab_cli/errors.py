"""The errors that users can cause, each with its exit code."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from subtab_cli.redaction import redact


class SubtabError(Exception):
    """A problem whose message is one line that names the cause and, if it can, the remedy."""

    exit_code = 4

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class UsageError(SubtabError):
    """The options, or the SQL in them, are wrong."""

    exit_code = 2


class InputError(SubtabError):
    """An input cannot be read, or an output cannot be written."""

    exit_code = 3


class LimitError(InputError):
    """The work would pass a stated limit."""


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """For the imports of a package that only an optional extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{purpose} needs {error.name}; install subtab with its extra `{extra}`"
        ) from error


def explained(error: Exception) -> tuple[str, int]:
    """The one line that tells a user of an error, and its exit code."""
    if isinstance(error, SubtabError):
        return str(error), error.exit_code
    if isinstance(error, MemoryError):
        return "out of memory", InputError.exit_code
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}", InputError.exit_code
    cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
    return f"internal error ({cause}); set SUBTAB_DEBUG=1 for a traceback", 4


def did_you_mean(word: str, choices: Iterable[str], quote: str = '"') -> str:
    """The end of a message that offers the nearest spelling, or nothing if none is near.

    >>> did_you_mean("agee", ["name", "Age"])
    '; did you mean "Age"?'
    """
    from difflib import get_close_matches

    spelled = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), spelled, n=1)
    return f"; did you mean {quote}{spelled[nearest[0]]}{quote}?" if nearest else ""


def one_of(name: str, choices: Collection[str], noun: str) -> str:
    """`name`, unless it is none of the choices."""
    if name not in choices:
        hint = did_you_mean(name, choices) or f"; choose from {', '.join(choices)}"
        raise UsageError(f'no {noun} "{name}"{hint}')
    return name
