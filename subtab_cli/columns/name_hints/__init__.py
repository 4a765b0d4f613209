"""What a column's name suggests about its meaning. Every list of such words is in this package.

A hint only supports evidence from the values. The words here are English; `sensitive` has the
words for personal data and secrets, in many languages.
"""

from collections.abc import Collection

from subtab_cli.words import name_words as name_words

#: The least and the greatest value that a part of a date can have.
Span = tuple[int, int]

_KEY_WORDS = {"id", "key", "pk", "uuid", "guid"}
#: These also name measures (`price_index`) and values that repeat, so they promise less than a key.
_IDENTIFIER_WORDS = _KEY_WORDS | {"index", "idx", "rowid", "hash", "unnamed"}
_NUMBER_WORDS = {"no", "nr", "number", "serial"}
_RECORD_NUMBER_WORDS = _NUMBER_WORDS | {"ref", "reference"}
_CODE_WORDS = _RECORD_NUMBER_WORDS | {"code", "num", "sku"}
_SEQUENCE_WORDS = _NUMBER_WORDS | {"id", "num", "offset", "seq", "sequence"}
_TITLE_WORDS = {"title", "name", "label", "headline", "subject", "desc", "descrip", "description"}
_TIME_WORDS = {"date", "time", "datetime", "timestamp", "year", "month", "week", "day"}
_BATCH_WORDS = {"batch", "build", "date", "file", "period", "release", "run", "snapshot", "version"}
_OUTCOME_WORDS = {
    *("target", "label", "class", "outcome", "result", "response", "status", "churn"),
    *("churned", "fraud", "default", "survived", "converted", "canceled", "cancelled", "price"),
}
_POSTAL_WORDS = {"zip", "zipcode", "postcode", "postal", "fips", "phone", "isbn"}
_CONTACT_WORDS = ("phone", "telephone", "tel", "mobile", "fax", "postal", "postcode", "plz")
_QUANTITY_WORDS = ("sales", "revenue", "price", "cost", "users", "count", "total", "calls")
_FLAG_WORDS = {"is", "has", "was", "can", "flag", "bool", "indicator", "active", "enabled"}
#: Prefixes of the words for the first event of a pair, and for the second.
_STARTS = ("start", "begin", "order", "creat", "open", "pickup", "admi", "hire", "depart", "first")
_ENDS = ("end", "finish", "ship", "deliver", "updat", "clos", "drop", "discharg", "arriv", "last")
#: In a column's name these are more often a word or a variable than a unit.
_AMBIGUOUS_UNITS = {"in", "min", "s", "v", "w", "h", "l"}

_YEAR = (1000, 2999)
#: The words for parts of a date, each with the spans that such a part may have.
_DATE_PARTS: dict[str, tuple[Span, ...]] = {
    **dict.fromkeys(("year", "yr", "yy", "fy"), (_YEAR, (0, 99))),
    **dict.fromkeys(("yyyy", "season"), (_YEAR,)),
    **dict.fromkeys(("month", "mo", "mon", "mnth", "mm"), ((0, 12),)),
    **dict.fromkeys(("day", "dd", "dom", "doy"), ((0, 31), (0, 366))),
    **dict.fromkeys(("week", "wk"), ((0, 53),)),
    **dict.fromkeys(("weekday", "dow"), ((0, 7),)),
    **dict.fromkeys(("quarter", "qtr"), ((0, 4),)),
}

#: Semantic types whose values look like any other numbers are tried only under these names.
ZIP_WORDS = ("zip", "zipcode", "zcta")
FIPS_WORDS = ("fips",)
LATITUDE_WORDS = ("lat", "latitude")
LONGITUDE_WORDS = ("lon", "lng", "long", "longitude")


def has_word(name: str, words: Collection[str]) -> bool:
    return any(word in words for word in name_words(name))


def names_key(name: str) -> bool:
    """Whether a name says that the column is a key, as `order_id` and `uuid` do."""
    return _ends_with(name, _KEY_WORDS)


def names_identifier(name: str) -> bool:
    """Whether a name suggests an identifier of any kind: a key, `hash`, `id_user`."""
    return _ends_with(name, _IDENTIFIER_WORDS) or name_words(name)[:1] == ["id"]


def names_code(name: str) -> bool:
    """Whether a name suggests assigned codes, which may repeat: `sku`, `zip_code`, `part_no`."""
    return _ends_with(name, _CODE_WORDS)


def names_sequence(name: str) -> bool:
    """Whether a name suggests numbers that are issued in rising order: `seq`, `ticket_no`."""
    return _ends_with(name, _SEQUENCE_WORDS)


def names_title(name: str) -> bool:
    """Whether a name suggests text by which people know a row: `title`, `product_name`."""
    return has_word(name, _TITLE_WORDS)


def names_time(name: str) -> bool:
    """Whether a name suggests a date or a time: `order_date`, `year`."""
    return _ends_with(name, _TIME_WORDS)


def names_batch(name: str) -> bool:
    """Whether a name suggests a value that changes with each delivery: `run`, `source_file`."""
    return _ends_with(name, _BATCH_WORDS)


def names_outcome(name: str) -> bool:
    """Whether a name suggests what a table was collected to explain: `churn`, `loan_status`."""
    return _ends_with(name, _OUTCOME_WORDS)


def names_label_number(name: str) -> bool:
    """Whether a name suggests numbers that are no amounts: identifiers, codes, ZIP codes, dates."""
    named = names_identifier(name) or names_code(name) or has_word(name, _POSTAL_WORDS)
    return named or _ends_with(name, {"date", "year", "timestamp"})


def names_phone_or_postcode(name: str) -> bool:
    """Whether a name suggests such a number itself: `fax`, but not `phone_sales`."""
    return has_word(name, _CONTACT_WORDS) and not has_word(name, _QUANTITY_WORDS)


def names_flag(name: str) -> bool:
    """Whether a name suggests yes or no: `is_open`, `active`."""
    return has_word(name, _FLAG_WORDS)


def names_start(name: str) -> bool:
    """Whether a name suggests the earlier of two events: `created_at`, `departure`."""
    return any(word.startswith(_STARTS) for word in name_words(name))


def names_end(name: str) -> bool:
    """Whether a name suggests the later of two events: `closed_at`, `arrival`."""
    return any(word.startswith(_ENDS) for word in name_words(name))


def names_date_part(name: str) -> bool:
    """Whether a name ends with a part of a date: `month`, `fiscal_qtr`."""
    return _ends_with(name, _DATE_PARTS)


def names_part_of_time(name: str) -> bool:
    """Whether a name is nothing but a part of a date or of a time: `month`, `minute`."""
    return len(name_words(name)) == 1 and _ends_with(name, {*_DATE_PARTS, "hour", "minute"})


def date_part_spans(name: str) -> list[Span]:
    """The spans that a column's numbers may have if it is the part of a date that its name says.

    >>> date_part_spans("day_of_month"), date_part_spans("week_no"), date_part_spans("week_total")
    ([(0, 31), (0, 366)], [(0, 53)], [])
    """
    words = [word for word in name_words(name) if word not in _SEQUENCE_WORDS]
    words = words[: words.index("of")] if "of" in words else words
    spans = list(_DATE_PARTS.get(words[-1], ())) if words else []
    return [*spans, _YEAR] if {"year", "yr"} & set(words) else spans


def unit_words(name: str) -> list[str]:
    """The words of a name that could be a unit of measure. The caller knows which ones are."""
    return [word for word in name_words(name) if word not in _AMBIGUOUS_UNITS]


def _ends_with(name: str, words: Collection[str]) -> bool:
    return any(word in words for word in name_words(name)[-1:])
