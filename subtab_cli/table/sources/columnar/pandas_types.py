"""Converting pandas' periods and intervals to the text that pandas shows, without pandas.

Arrow stores them as extension types that hold only numbers.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow
from pyarrow import types

_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
#: NumPy's unit for each frequency, under its present and its former name.
_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m"}
_UNITS |= {"s": "s", "S": "s", "ms": "ms", "L": "ms", "us": "us", "U": "us", "ns": "ns", "N": "ns"}


def text_converter(field: Any) -> Callable[[Any], Any] | None:
    """A function that converts the field's arrays to text, if they hold periods or intervals."""
    type_ = field.type.value_type if types.is_dictionary(field.type) else field.type
    if isinstance(type_, pyarrow.ExtensionType):  # pandas is loaded, and has registered it
        name, details = type_.extension_name.encode(), type_.__arrow_ext_serialize__()
    else:
        metadata = field.metadata or {}
        name, details = (metadata.get(b"ARROW:extension:" + k, b"") for k in (b"name", b"metadata"))
    if name == b"pandas.period":
        return partial(_to_text, partial(_period, json.loads(details)["freq"]))
    if name == b"pandas.interval":
        return partial(_to_text, partial(_interval, json.loads(details)["closed"]))
    return None


def _to_text(convert: Callable[[Any], str | None], array: Any) -> Any:
    if types.is_dictionary(array.type):
        return _to_text(convert, array.dictionary).take(array.indices)
    values = getattr(array, "storage", array)
    if types.is_integer(values.type) and len(distinct := values.dictionary_encode()) > len(
        distinct.dictionary
    ):
        return _to_text(convert, distinct)
    texts = [None if value is None else convert(value) for value in values.to_pylist()]
    return pyarrow.array(texts, pyarrow.string())


def _period(frequency: str, ordinal: int) -> str:
    """
    >>> _period("M", 648), _period("Q-DEC", 216), _period("W-SUN", 1)
    ('2024-01', '2024Q1', '1969-12-29/1970-01-04')
    """
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit in ("Q", "QE"):
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    # The ordinals count from 1970-01-01, which was a Thursday.
    if unit == "W":
        last = 7 * ordinal - 4 + _WEEKDAYS.index(anchor or "SUN")
        return f"{_period('D', last - 6)}/{_period('D', last)}"
    if unit == "B":
        weeks, days = divmod(ordinal + 3, 5)
        return _period("D", 7 * weeks + days - 3)
    unit = _UNITS[unit.removesuffix("E")]
    text = str(np.array(ordinal).astype(f"datetime64[{unit}]")).replace("T", " ")
    return f"{text}:00" if unit == "h" else text


def _interval(closed: str, ends: dict[str, Any]) -> str | None:
    if ends["left"] is None:
        return None
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    return f"{opening}{ends['left']}, {ends['right']}{closing}"
