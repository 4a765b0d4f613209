"""Deciding whether a column or a cell holds personal data or a secret."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby

from subtab_cli.columns.name_hints.sensitive import is_sensitive_name
from subtab_cli.columns.name_hints.special_categories import names_special_category
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.redaction import redact
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind
from subtab_cli.words import fold

EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"

#: To bound the time, only this many distinct values are searched, and only the start of each.
_SEARCHED_VALUES, _SEARCHED_LENGTH = 3000, 300
#: Telephone, card and account numbers have nine digits or more.
_LONG_CODE = 1e8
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
#: The known formats of credentials: HTTP schemes, PEM, JWT, password hashes and the prefixes
#: of well-known API keys.
_CREDENTIAL = re.compile(
    r"(?i:\bbearer) \S{6}|\b(Basic|Token) \S*[\d=]\S*$(?<=\S{8})|-----BEGIN |\beyJ[\w-]{5}"
    r"|^\$(2[abxy]|argon2\w*|[156y])\$[^$]+\$|\b[a-z]{2,5}[_-](live|test|proj)[_-]\w{4}"
    r"|\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|hf_|npm_|whsec_|AKIA|ASIA|AIza)[\w-]{10}"
    r'|(?i:"\w*(password|secret|token|api_?key)"\s*:)'
)
#: Text that may be a generated token: 12 or more letters and digits, or the start of a UUID.
_TOKEN = re.compile(r"[A-Za-z0-9+/]{12,}|[\da-f]{8}(?:-[\da-f]{4}){3}")
#: Random text switches between capitals, small letters and digits more often than words do: the
#: mean length of its runs of one class is below this.
_MEAN_RUN = 4
#: A password that meets the usual rules: 8 or more characters and no space, with small letters, a
#: capital, a digit and a symbol. `50%`, `$10`, `Brand#12` and URLs use symbols in ordinary ways.
_STRONG_PASSWORD = re.compile(
    r"(?![A-Za-z]+#\d+$|.*://)(?=.*[a-z])(?=.*[A-Z])(?=.*\d)"
    r"(?=.*([!#&*?@^~]|(?<!\d)%|\$(?!\d)|[A-Za-z]\$))\S{8,64}"
)
#: The part of a URL after its host, and the segments of that which are long enough for a token.
_URL_PATH = re.compile(r"://[^/?\s]+(\S+)")
_LONG_SEGMENT = re.compile(r"[\w-]{16,}", re.ASCII)
#: What stands between the hyphens of a readable segment: a word, an acronym, a number or `v2`.
_SLUG_WORD = re.compile(r"[A-Z]?[a-z]{1,18}\d{0,4}|[A-Z]{1,5}\d?|\d{0,8}")
#: A handle or a password that someone chose: a word and digits, such as `jsmith42`.
_HANDLE = re.compile(r"([A-Za-z][A-Za-z._@$#-]{3,})\d+[A-Za-z\d]*[!?#$%&*]*")
#: A column lists people if this share of its distinct values contain a known name. The share is
#: low because the list of names is incomplete, and no lower because places and brands use them too.
_NAMED_SHARE = 0.4
#: A column of many values also lists people if this share of them are shaped like a full name.
_FULL_NAME_SHARE = 0.9


def looks_personal(cells: EncodedColumn) -> bool:
    """Whether a column's name, its role or its sampled values suggest personal data or a secret."""
    name, kind = cells.column.name, cells.column.kind
    if kind in (Kind.NESTED, Kind.BINARY) or role_of(cells) is not Role.PLAIN:
        return True
    if names_special_category(name):
        return True
    if kind is not Kind.BOOLEAN and is_sensitive_name(name, text=kind is Kind.TEXT):
        return True
    if kind is Kind.INTEGER:
        return len(cells.values) > 0 and (not cells.ordered or cells.values[0] >= _LONG_CODE)
    if kind is not Kind.TEXT:
        return False
    if len(cells.values) > 1 and cells.counts.max() == 1:
        return True
    return holds_personal(cells.values[:: len(cells.values) // _SEARCHED_VALUES + 1].tolist())


def is_secret(text: str) -> bool:
    """Whether text holds a credential, a random token or a password.

    >>> [is_secret(text) for text in ("postgres://app:pw@db/x", "51Hq8ZkLmN3pQr7T", "NotFound")]
    [True, True, False]
    """
    if _CREDENTIAL.search(text) or any(map(_is_random, _TOKEN.findall(text))):
        return True
    if _STRONG_PASSWORD.fullmatch(text) or _has_opaque_url(text):
        return True
    return ("=" in text or "@" in text) and redact(text) != text


def _has_opaque_url(text: str) -> bool:
    """Whether a URL has a long segment that is not made of words, as a webhook's token is.

    >>> [_has_opaque_url(f"http://x.io/{end}") for end in ("abcdEFGH1234ijkl", "annual-report-v2")]
    [True, False]
    """
    segments = (each for path in _URL_PATH.findall(text) for each in _LONG_SEGMENT.findall(path))
    return any(not _SLUG_WORD.fullmatch(w) for each in segments for w in re.split("[-_]", each))


def _is_random(token: str) -> bool:
    # The first capital of a word, as in `PaymentFailed`, counts as one of its small letters.
    runs = sum(1 for _ in groupby(re.sub("(?<![A-Z])[A-Z](?=[a-z]{2})", "a", token), _class_of))
    return len(token) / runs < _MEAN_RUN or bool(re.fullmatch(r"(?i)[\da-f-]{24,}", token))


def _class_of(character: str) -> tuple[bool, bool]:
    return character.isdigit(), character.isupper()


def is_sensitive(text: str) -> bool:
    """Whether a single cell holds a secret, contact details or a known full name."""
    text = text[:_SEARCHED_LENGTH]
    known = _is_full_name(text) and _person_names().issuperset(_name_parts(text))
    return known or bool(_CONTACT.search(text)) or is_secret(text)


def holds_personal(texts: Sequence[str]) -> bool:
    """Whether any of a column's distinct texts is sensitive, or many are names or handles."""
    if not texts:
        return False
    if any(map(is_sensitive, texts)):
        return True
    if len(texts) > FEW_VALUES and sum(map(_is_full_name, texts)) >= _FULL_NAME_SHARE * len(texts):
        return True
    # Handles count once for each distinct word, so that `zone1` and `zone2` stay categories.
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
