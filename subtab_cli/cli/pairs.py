"""Options of the form COLUMN=VALUE."""

import re
from collections.abc import Iterable

from subtab_cli.errors import UsageError


def weights(given: Iterable[str] | None) -> dict[str, float]:
    """
    >>> weights(["a=2", "b=c=0.5"])
    {'a': 2.0, 'b=c': 0.5}
    """
    found = {}
    for text in given or ():
        name, _, number = text.rpartition("=")
        try:
            found[name.strip()] = float(number if name else "")
        except ValueError:
            raise UsageError(f'--weight takes COLUMN=NUMBER, not "{text}"') from None
    return found


def value_lists(given: Iterable[str] | None, option: str) -> dict[str, list[str]]:
    """Values are separated as in a line of CSV.

    >>> value_lists(['city=Rome,"Paris, TX"', "city=Oslo"], "--reject")
    {'city': ['Rome', 'Paris, TX', 'Oslo']}
    """
    import csv

    found: dict[str, list[str]] = {}
    for text in given or ():
        name, _, values = text.partition("=")
        if not name or not values.strip():
            raise UsageError(f'{option} takes COLUMN=A,B, not "{text}"')
        for line in csv.reader(values.strip().splitlines(), skipinitialspace=True):
            found.setdefault(name.strip(), []).extend(line)
    return found


def point(given: Iterable[str] | None) -> dict[str, str]:
    """
    >>> point(["lat=40.7, lon=-74", "city=Paris, TX"])
    {'lat': '40.7', 'lon': '-74', 'city': 'Paris, TX'}
    """
    found = {}
    for part in (part for text in given or () for part in re.split(r",(?=[^,=]+=)", text)):
        name, _, value = map(str.strip, part.partition("="))
        if not name or not value:
            raise UsageError(f'--near takes COLUMN=VALUE,COLUMN=VALUE, not "{part}"')
        found[name] = value
    return found
