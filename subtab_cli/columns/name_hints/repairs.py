"""What a column's name must say before the cleaning query may drop a unit or a row."""

from pathlib import PurePath

from subtab_cli.columns.name_hints import has_word, name_words, names_key

_PRICE_WORDS = {"price", "cost", "fee", "rate"}


def names_ratio(name: str) -> bool:
    """Whether a name says that one quantity is divided by another: `cost_per_kg`, `EUR/kg`."""
    return has_word(name, {"per"}) or "/" in name


def names_price(name: str) -> bool:
    """Whether a name suggests money. In `price_kg`, the unit is then not that of the numbers."""
    return has_word(name, _PRICE_WORDS)


def names_own_key(column: str, table: str) -> bool:
    """Whether a column is named `id`, or after its table. Any other may be a foreign key.

    >>> [names_own_key("order_id", table) for table in ("data/orders.csv", "order_lines.csv")]
    [True, False]
    """
    *subject, last = name_words(column) or [""]
    entity, stem = "".join(subject), "".join(name_words(PurePath(table).name.partition(".")[0]))
    if not entity:
        # A column named just `key` is as often one half of a key and value pair.
        return names_key(last) and last != "key"
    return names_key(last) and (entity == "row" or stem in (entity, f"{entity}s", f"{entity}es"))
