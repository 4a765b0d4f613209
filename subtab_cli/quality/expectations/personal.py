"""Which columns look personal or unique, so that their values belong in no file and no log."""

import re
from collections.abc import Sequence

from subtab_cli.columns.roles import Role, name_words, role_of
from subtab_cli.table.column import Kind
from subtab_cli.table.sample import FEW_VALUES, Cells

EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that mark a column of any type, wherever they stand in its name.
_ANY_TYPE = _words(
    """address birth birthdate birthday bsn cpf credential dob email fax firstname forename
    fullname guid iban imei ip lastname mail mobile mrn msisdn nhs nickname nino passport passwd
    password phone pin postal postcode pwd salary secret ssn surname tel telephone token username
    uuid zip zipcode"""
)
# Words that mark text, or any type if they end the name or come before a word for a number.
_PEOPLE = _words(
    """account acct actor addr alias applicant approver artist assigned assignee author beneficiary
    buyer by card cardholder client contact customer director doctor driver employee guest holder
    licence license login manager member name names nick nom nombre operator owner passenger patient
    payee payer person physician player recipient rep reporter reviewer seller sender street student
    teacher user"""
)
_NUMBERS = _words("code id ids key no nr num number ref")
# Words that make `customer_type` a category, though `customer` is a person.
_CATEGORIES = _words(
    "category class count country flag group kind level method plan role segment status tier type"
)
# Names without breaks, such as `customerid` and `EMAILADDRESS`.
_JOINED = re.compile(
    rf"e?mail(addr|address)|.+email|.*(phone|passw|birth).*|({'|'.join(sorted(_PEOPLE))})"
    rf"({'|'.join(sorted(_NUMBERS))})"
)
_GIVEN_NAMES = _words(
    """aaron abdul adam ahmed aisha alan alex alexander ali alice amanda amy ana andrea andrew
    angela ann anna anne anthony antonio ashley barbara ben bob brian carlos carol charles chen
    chris christopher daniel dave david deborah diana donald edward elena elizabeth emily emma eric
    eva fatima francesco frank george giulia hannah hans helen henry hiroshi ivan jack jacob james
    jan jane jason jean jennifer jessica joe john jonathan jorge jose joseph joshua juan julia karen
    kate kevin laura li liam linda lisa lucas luis marco margaret maria marie mark martin mary
    matthew melissa michael michelle mike mohamed mohammed muhammad nancy nicole noah olga oliver
    olivia omar patricia patrick paul pedro peter pierre priya rachel rahul raj rebecca richard
    robert ryan sam samuel sandra sara sarah scott sofia sophie stephen steve steven susan thomas
    tim tom wei william yuki"""
)
_TRACES = re.compile(
    r"\w@[\w-]+\.\w"  # an email address
    r"|(?<![\d.])(\d{1,3}\.){3}\d{1,3}(?![\d.])"  # an IP address
    r"|\b\d{3}-\d\d-\d{4}\b|\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|\+\d[\d ().-]{8}"  # SSN, telephone
    r"|\b(\d{4}[ -]?){3}\d{3,4}\b|\b[A-Z]{2}\d\d ?[A-Z\d]{4} ?\d{4}"  # a card or an account
    r"|(?i:\b\d{1,5} \w+ (\w+ )?(st|street|ave|avenue|rd|road|lane|drive|blvd)\b)"
)
_JUDGED = 3000


def looks_personal(cells: Cells) -> bool:
    """Judged by a column's name, its role and its sampled values. In doubt, it does."""
    column = cells.column
    if column.kind in (Kind.NESTED, Kind.BINARY) or role_of(cells) is not Role.PLAIN:
        return True
    if column.kind is not Kind.BOOLEAN and _named_so(column.name, column.kind is Kind.TEXT):
        return True
    if column.kind is Kind.INTEGER:
        return _are_long_codes(cells)
    if column.kind is not Kind.TEXT:
        return False
    unrepeated = len(cells.values) > 1 and cells.counts.max() == 1
    return bool(unrepeated) or holds_personal(
        cells.values[:: len(cells.values) // _JUDGED + 1].tolist()
    )


def holds_personal(texts: Sequence[str]) -> bool:
    """Whether any of some distinct texts is a contact or an account, or many are people's names."""
    if any(_TRACES.search(text[:300]) for text in texts):
        return True
    if len(texts) > FEW_VALUES and sum(map(_is_full_name, texts)) >= 0.9 * len(texts):
        return True
    words = (re.findall(r"[^\W\d]+", text[:80].lower())[:3] for text in texts)
    return sum(not _GIVEN_NAMES.isdisjoint(each) for each in words) > 0.1 * len(texts)


def _is_full_name(text: str) -> bool:
    """
    >>> [_is_full_name(text) for text in ("Ngozi Okoro", "Okoro, Ngozi", "Upper East Side")]
    [True, True, False]
    """
    return text.istitle() and re.fullmatch(r"[^\W\d]+\.?,? (\w\.? )?[^\s\d]+", text) is not None


def is_known_name(text: str) -> bool:
    """Whether it is a common given name and a surname, which needs no others like it to tell."""
    return _is_full_name(text) and not _GIVEN_NAMES.isdisjoint(text.lower().split()[:1])


def _named_so(name: str, text: bool) -> bool:
    """
    >>> [_named_so(name, True) for name in ("userName", "customer_type", "store_id", "origin")]
    [True, False, True, False]
    """
    words = name_words(name)
    if not words or words[-1] in _CATEGORIES:
        return False
    if words[-1] == "id" or not _ANY_TYPE.isdisjoint(words) or any(map(_JOINED.fullmatch, words)):
        return True
    if text:
        return (
            words in (["first"], ["last"]) or not _PEOPLE.isdisjoint(words) or "name" in words[-1]
        )
    return (words[-1] in _PEOPLE and len(words) == 1) or (
        words[-1] in _NUMBERS and not _PEOPLE.isdisjoint(words)
    )


def _are_long_codes(cells: Cells) -> bool:
    """Whether all are whole numbers of nine digits or more, as telephones and cards are."""
    return len(cells.values) > 0 and (not cells.ordered or float(cells.values[0]) >= 1e8)
