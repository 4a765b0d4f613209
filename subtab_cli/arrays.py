"""Names for the kinds of NumPy array that subtab passes around."""

from typing import Any, TypeAlias

import numpy as np

Ints: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
#: Sets of rows: one bit per row, 64 to a word, along the last axis.
Bits: TypeAlias = np.ndarray[Any, np.dtype[np.uint64]]
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
