"""Cells that hold a secret, a way to reach someone, or a person's name."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby

from subtab_cli.redaction import redact
from subtab_cli.table.sampling.encoded import FEW_VALUES
from subtab_cli.words import fold

EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"

#: Only the start of a long cell is searched.
_SEARCHED_LENGTH = 300
_CONTACT = re.compile(
    r"\w@[\w-]+\.\w|^@\w+$"  # an email address or a social media handle
    r"|(?<![\d.])(\d{1,3}\.){3}\d{1,3}(?![\d.])"  # an IPv4 address
    r"|\b([\da-fA-F]{1,4}:){5}[\da-fA-F]|\b[\da-fA-F]{4}::[\da-fA-F]"  # an IPv6 or MAC address
    r"|\b\d{3}-\d\d-\d{4}\b|\b\d{3}\.\d{3}\.\d{3}-\d\d\b|\b\d{8}[A-Z]\b"  # SSN, CPF, DNI
    r"|\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|\+\d[\d ().-]{8}"  # a telephone number
    r"|^\(?0[1-9]([ ()./-]{0,2}\d){7,10}$"  # a European one, without its country
    r"|\b(\d{4}[ -]?){3}\d{3,4}\b|\b[A-Z]{2}\d\d ?[A-Z\d]{4} ?\d{4}"  # a card or an IBAN
    r"|(?i:\b\d{1,5},? (\w+ ){1,2}(st|street|ave|avenue|rd|road|lane|drive|blvd)\b"  # a street
    r"|\b\d{1,5},? (rue|avenue|boulevard) \w|\b(calle|avenida|rua|via|ul\.) \D{3,40}\d"
    r"|\w(stra(ss|ß)e|str\.|weg|straat|gatan) \d)"
)
#: The forms that announce a credential: HTTP schemes, PEM, JWT, password hashes and the prefixes
#: of well-known API keys.
_CREDENTIAL = re.compile(
    r"(?i:\bbearer) \S{6}|\b(Basic|Token) \S*[\d=]\S*$(?<=\S{8})|-----BEGIN |\beyJ[\w-]{5}"
    r"|^\$(2[abxy]|argon2\w*|[156y])\$[^$]+\$|\b[a-z]{2,5}[_-](live|test|proj)[_-]\w{4}"
    r"|\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|hf_|npm_|whsec_|AKIA|ASIA|AIza)[\w-]{10}"
    r'|(?i:"\w*(password|secret|token|api_?key)"\s*:)'
)
#: A generated token has at least so many letters and digits in a row, and its runs of capitals,
#: small letters or digits average fewer than so many characters. Words have longer runs.
_TOKEN = re.compile(r"[A-Za-z0-9+/]{12,}|[\da-f]{8}(?:-[\da-f]{4}){3}")
_MEAN_RUN = 4
#: A handle or a password that someone chose: a word and digits, such as `jsmith42`.
_HANDLE = re.compile(r"([A-Za-z][A-Za-z._@$-]{3,})\d+[A-Za-z\d]*[!?#$%&*]*")
#: A column is one of people if this share of its distinct values hold a known name. The list of
#: names is far from complete, and places and brands bear some of them too.
_NAMED_SHARE = 0.4
#: Or if nearly all of many values have the shape of a full name.
_FULL_NAME_SHARE = 0.9


def is_secret(text: str) -> bool:
    """
    >>> [is_secret(text) for text in ("postgres://app:pw@db/x", "51Hq8ZkLmN3pQr7T", "NotFound")]
    [True, True, False]
    """
    if _CREDENTIAL.search(text) or any(map(_is_random, _TOKEN.findall(text))):
        return True
    return ("=" in text or "@" in text) and redact(text) != text


def _is_random(token: str) -> bool:
    # The capital that starts a word, as in `PaymentFailed`, starts no run.
    runs = sum(1 for _ in groupby(re.sub("(?<![A-Z])[A-Z](?=[a-z]{2})", "a", token), _class_of))
    return len(token) / runs < _MEAN_RUN or bool(re.fullmatch(r"(?i)[\da-f-]{24,}", token))


def _class_of(character: str) -> tuple[bool, bool]:
    return character.isdigit(), character.isupper()


def is_sensitive(text: str) -> bool:
    """Whether one cell is enough to tell: a secret, a contact, or a known full name."""
    text = text[:_SEARCHED_LENGTH]
    known = _is_full_name(text) and _person_names().issuperset(_name_parts(text))
    return known or bool(_CONTACT.search(text)) or is_secret(text)


def holds_personal(texts: Sequence[str]) -> bool:
    """Whether any of a column's distinct texts is sensitive, or together they name people."""
    if not texts:
        return False
    if any(map(is_sensitive, texts)):
        return True
    if len(texts) > FEW_VALUES and sum(map(_is_full_name, texts)) >= _FULL_NAME_SHARE * len(texts):
        return True
    # `zone1` and `zone2` are categories, because they share their word.
    handles = {found[1] for text in texts if (found := _HANDLE.fullmatch(text))}
    named = sum(map(_has_name, texts))
    return max(named, len(handles) * (len(handles) > 1)) >= _NAMED_SHARE * len(texts)


def _is_full_name(text: str) -> bool:
    """
    >>> [_is_full_name(text) for text in ("Ngozi Okoro", "Okoro, Ngozi", "Upper East Side")]
    [True, True, False]
    """
    return text.istitle() and re.fullmatch(r"[^\W\d]+\.?,? (\w\.? )?[^\s\d]+", text) is not None


def _name_parts(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", fold(text[:80]))[:3]


def _has_name(text: str) -> bool:
    """
    >>> [_has_name(text) for text in ("GARCÍA", "jsmith", "王伟", "shipped")]
    [True, True, True, False]
    """
    names, parts = _person_names(), _name_parts(text)
    if not names.isdisjoint(parts):
        return True
    if len(parts) != 1:
        return False
    # A login is often an initial and a surname. Chinese and Korean names start with the surname,
    # and Japanese ones with a surname of two characters.
    word = parts[0]
    if word.isascii():
        return text.islower() and len(word) > 4 and word[1:] in names
    return len(word) <= 4 and not names.isdisjoint((word[:1], word[:2]))


@cache
def _person_names() -> frozenset[str]:
    """Common given names and surnames. `scripts/make_person_names.py` writes the file."""
    lines = files(__package__).joinpath("person_names.txt").read_text("utf-8").splitlines()
    return frozenset(" ".join(line for line in lines if not line.startswith("#")).split())
