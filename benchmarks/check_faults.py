"""Ways to spoil a batch. Each takes a frame and a generator, and gives a frame or None.

The column is drawn at random from all in which the fault changes at least one row in twenty.
"""

import numpy as np
import pandas as pd

SHARE, LEAST = 0.1, 0.05


def _differing(a, b):
    return (a.astype(object).where(a.notna(), None) != b.astype(object).where(b.notna(), None)) & (
        a.notna() | b.notna()
    )


def _one_column(frame, rng, suits, change, share=SHARE):
    for name in rng.permutation(frame.columns):
        old = frame[name]
        if suits(old):
            rows = rng.permutation(len(old)) < round(share * len(old))
            new = old.mask(rows, change(old))
            if _differing(old, new).mean() >= LEAST:
                return frame.assign(**{name: new}), name
    return None


def _numeric(column):
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _text(column):
    return pd.api.types.is_string_dtype(column)


def _scaled(factor):
    def change(column):
        # Whole numbers stay whole, or the type alone would give the fault away.
        scaled = column.astype("Float64") * factor
        whole = pd.api.types.is_integer_dtype(column)
        return (scaled.round() if whole else scaled).astype(column.dtype)

    return lambda frame, rng: _one_column(frame, rng, _numeric, change)


def _texts(change):
    return lambda frame, rng: _one_column(frame, rng, _text, change)


def shuffled(frame, rng):
    """One column is sorted apart from the others, as in a spreadsheet."""

    def change(column):
        return column.sample(frac=1, random_state=rng).set_axis(column.index)

    return _one_column(frame, rng, lambda _: True, change, share=1)


def rounded(frame, rng):
    return _one_column(frame, rng, pd.api.types.is_float_dtype, lambda c: c.round(), share=1)


def capped(frame, rng):
    def change(column):
        return column.clip(upper=column.quantile(0.7, interpolation="lower"))

    return _one_column(frame, rng, lambda c: _numeric(c) and c.notna().any(), change, share=1)


def repeated(frame, rng):
    return pd.concat([frame, frame.sample(frac=SHARE, random_state=rng)]), ""


def letter_case(frame, rng):
    case = rng.choice(["upper", "lower"])
    return _one_column(frame, rng, _text, lambda column: getattr(column.str, case)())


def gaps(frame, rng):
    return _one_column(frame, rng, lambda _: True, lambda column: column.shift(len(column)))


def stuck(frame, rng):
    def change(column):
        return column.mask(column.notna(), column.dropna().sample(random_state=rng).iloc[0])

    return _one_column(frame, rng, lambda column: column.notna().any(), change, share=1)


def crossed(frame, rng):
    for a, b in rng.choice(frame.columns, (200, 2)):
        if frame[a].dtype == frame[b].dtype and _differing(frame[a], frame[b]).mean() >= LEAST:
            return frame.assign(**{a: frame[b], b: frame[a]}), f"{a}, {b}"
    return None


def broken_dependency(frame, rng):
    """A tenth of the rows get another row's value, where a second column fixed it in 99%."""
    names = list(frame.columns)
    pairs = [(a, b) for a in names[:60] for b in names[:60] if a != b]
    few = frame.sample(min(len(frame), 20_000), random_state=rng)
    codes = {name: pd.factorize(few[name])[0] for name in names[:60]}
    for key, value in rng.permutation(pairs):
        if _fixes(codes[key], codes[value]):
            old = frame[value]
            others = old.sample(frac=1, random_state=rng).set_axis(old.index)
            rows = rng.permutation(np.flatnonzero(_differing(old, others) & others.notna()))
            if len(rows := rows[: round(SHARE * len(old))]) >= LEAST * len(old):
                new = old.mask(np.isin(np.arange(len(old)), rows), others)
                return frame.assign(**{value: new}), f"{key} fixes {value}"
    return None


def _fixes(keys, values):
    both = (keys >= 0) & (values >= 0)
    pairs, counts = np.unique(keys[both] * len(keys) + values[both], return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // len(keys), prepend=-1))
    if not 0 < len(starts) <= both.sum() - len(keys) / 2:
        return False
    return np.maximum.reduceat(counts, starts).sum() >= 0.99 * both.sum()


FAULTS = {
    "unit x 100 in a tenth": _scaled(100),
    "unit / 100 in a tenth": _scaled(0.01),
    "unit x 2.54 in a tenth": _scaled(2.54),
    "letter case in a tenth": letter_case,
    "trailing space in a tenth": _texts(lambda column: column + " "),
    "text reversed in a tenth": _texts(
        lambda column: column.map(lambda t: t[::-1], na_action="ignore").astype(column.dtype)
    ),
    "column rounded": rounded,
    "column capped": capped,
    "column shuffled": shuffled,
    "a tenth repeated": repeated,
    "gaps in a tenth": gaps,
    "stuck value": stuck,
    "columns crossed": crossed,
    "cut short": lambda frame, rng: (frame.head(int(len(frame) * rng.uniform(0.2, 0.7))), ""),
    "broken dependency": broken_dependency,
}
