"""How messages name an option: as a keyword in Python, and as a flag on the command line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

#: The running command's flag for each keyword, or None when the caller is Python.
_flags: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)


def option(keyword: str, value: object = None) -> str:
    """An option, with a value if one is given, as the current user would type it.

    >>> option("min_support"), option("method", "rl"), option("force", True)
    ('min_support', "method='rl'", 'force=True')
    >>> with spelling_flags({}):
    ...     option("min_support"), option("method", "rl"), option("force", True)
    ('--min-support', '--method rl', '--force')
    """
    if (flags := _flags.get()) is None:
        return keyword if value is None else f"{keyword}={value!r}"
    flag = flags.get(keyword) or default_flag(keyword)
    return flag if value is None or value is True else f"{flag} {value}"


def default_flag(keyword: str) -> str:
    """
    >>> default_flag("k"), default_flag("bin_count"), default_flag("break_")
    ('-k', '--bin-count', '--break')
    """
    return f"-{keyword}" if len(keyword) == 1 else f"--{keyword.rstrip('_').replace('_', '-')}"


def current_flags() -> Mapping[str, str] | None:
    """What to pass to `spelling_flags` in another thread or process."""
    return _flags.get()


@contextmanager
def spelling_flags(flags: Mapping[str, str] | None) -> Iterator[None]:
    """Within the block, `option` gives these flags, and the default flag of other keywords."""
    token = _flags.set(flags)
    try:
        yield
    finally:
        _flags.reset(token)
