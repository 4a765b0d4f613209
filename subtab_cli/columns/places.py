"""Reference lists of countries and US states, from pycountry's copy of ISO 3166."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

#: For each `folded` spelling of a place, its forms, such as {"code": "FR", "name": "France"}.
Gazetteer = dict[str, dict[str, str]]

#: Everyday English names that the standard does not give.
_COMMON_NAMES = {
    "BN": "Brunei",
    "CI": "Ivory Coast",
    "CV": "Cape Verde",
    "GB": "Great Britain",
    "RU": "Russia",
    "SZ": "Swaziland",
    "TL": "East Timor",
    "TR": "Turkey",
}


def folded(text: str) -> str:
    """A name in the form in which places are compared.

    >>> folded("United-States")
    'united states'
    """
    return text.lower().replace("-", " ")


def folded_sql(text: str) -> str:
    return f"replace(lower({text}), '-', ' ')"


@cache
def countries() -> Gazetteer:
    places: Gazetteer = {}
    for entry in _entries("3166-1"):
        name = entry.get("common_name", entry["name"])
        forms = {"code": entry["alpha_2"], "three-letter code": entry["alpha_3"], "name": name}
        full = [entry["name"], entry["name"].split(",")[0], entry.get("official_name", name)]
        full.append(_COMMON_NAMES.get(entry["alpha_2"], name))
        places |= dict.fromkeys(map(folded, [*forms.values(), *full]), forms)
    return places


@cache
def us_states() -> Gazetteer:
    places: Gazetteer = {}
    for entry in _entries("3166-2"):
        if entry["code"].startswith("US-"):
            forms = {"code": entry["code"][3:], "name": entry["name"].split(",")[0]}
            places |= dict.fromkeys(map(folded, forms.values()), forms)
    return places


def _entries(standard: str) -> list[dict[str, str]]:
    # Every profile needs these lists. pycountry's data file is read directly, because importing
    # the package and building its indexes takes about ten times as long.
    package = find_spec("pycountry")
    assert package is not None and package.origin is not None
    path = Path(package.origin).with_name("databases") / f"iso{standard}.json"
    return json.loads(path.read_bytes())[standard]
