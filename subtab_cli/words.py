"""Numbers and lists as people write them, for labels, messages and tables."""

import math
import re
import sys
import unicodedata
from collections.abc import Callable, Sequence


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """
    >>> plural(1, "row"), plural(8255, "row")
    ('1 row', '8,255 rows')
    """
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def percent(share: float) -> str:
    """A share as a percentage, never rounded to 0% or 100%.

    >>> [percent(share) for share in (0, 0.0004, 0.004, 0.256, 0.9996, 1)]
    ['0%', '<0.1%', '0.4%', '26%', '>99.9%', '100%']
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.99 < share < 1 else f"{share:.0%}"


def exact(value: float) -> str:
    """The shortest text that parses back to the same float.

    >>> exact(5.0), exact(0.1), exact(1e20)
    ('5', '0.1', '1e+20')
    """
    return repr(float(value) + 0.0).removesuffix(".0")


def rounded(value: float, digits: int = 4) -> str:
    """A figure with its whole part intact and about `digits` significant digits.

    >>> rounded(1234567.8), rounded(12.3456), rounded(0.000012345), rounded(2.5)
    ('1,234,568', '12.35', '1.234e-05', '2.5')
    """
    if math.isfinite(value) and 10**digits <= abs(value) + 0.5 < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def listing(names: Sequence[str], most: int = 5, last: str = "and") -> str:
    """
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c", "d"], most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def listable(value: str) -> str:
    """A value as it stands in a list: in quotes if it would read as several.

    >>> listable("Paris, TX"), listable("Rome")
    ('"Paris, TX"', 'Rome')
    """
    return f'"{value}"' if ", " in value or " and " in value else value


def packed(
    parts: Sequence[str], joint: str, width: int, measure: Callable[[str], int] = len
) -> list[str]:
    """Join parts into lines of at most `width`, without splitting a part.

    >>> packed(["a", "b", "long"], ", ", 5)
    ['a, b', 'long']
    """
    lines = list(parts[:1])
    for part in parts[1:]:
        if measure(joined := lines[-1] + joint + part) <= width:
            lines[-1] = joined
        else:
            lines.append(part)
    return lines


def shortened(text: str, longest: int) -> str:
    """
    >>> shortened("Gentoo", 6), shortened("Chinstrap", 6)
    ('Gentoo', 'Chins…')
    """
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def without_accents(text: str) -> str:
    """
    >>> without_accents("Dirección"), without_accents("이름")
    ('Direccion', '이름')
    """
    if text.isascii():
        return text
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(str.maketrans("łŁıøØ", "lLioO"))


def fold(text: str) -> str:
    """Text for comparing words, without accents or letter case."""
    return without_accents(text).casefold()


def needed_digits(low: float, high: float) -> int:
    """The significant digits that show the first two digits of the range's width.

    >>> needed_digits(0, 950), needed_digits(10000.25, 10000.54), needed_digits(-74.01, -74.002)
    (2, 7, 6)
    """
    size, width = max(abs(low), abs(high)), high - low
    if not 0 < width < math.inf:
        return 0
    return min(math.floor(math.log10(size)) - math.floor(math.log10(width)) + 2, sys.float_info.dig)


def name_words(name: str) -> list[str]:
    """The words of a name, in lower case.

    >>> name_words("trackID"), name_words("Track album-id")
    (['track', 'id'], ['track', 'album', 'id'])
    """
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
