"""Making training tables: ordinary ones, reshaped at random, with errors at known places."""

import random
import string
import uuid

import numpy as np

#: A table is a list of columns, and a missing cell is an empty text.
Columns = list[list[str]]

KINDS = ("typo", "gap", "other", "number", "format", "foreign")
#: The Dirichlet weights of the kinds. They are small, so a table has one or two main kinds.
_MIX = (0.7, 0.35, 0.5, 0.25, 0.15, 0.05)
_UNSPOILED = 0.45
_MOST_COLUMNS = 16


def reshaped(table: Columns, rng: random.Random) -> Columns:
    """Some rows and columns of a table, perhaps with an identifier."""
    size = len(table[0])
    wanted = min(size, int(10 ** rng.uniform(2.0, 4.5 if rng.random() < 0.15 else 3.6)))
    start = rng.randrange(size - wanted + 1)
    rows = list(range(start, start + wanted))
    if rng.random() < 0.3:
        rows = rng.sample(range(size), wanted)
    width = rng.choice([1, 2, 3, 6, 10]) if rng.random() < 0.15 else _MOST_COLUMNS
    # Text is scarce in ordinary tables, so it is kept first.
    order = sorted(table, key=lambda cells: rng.random() - 0.4 * (not _is_number(cells[start])))
    columns = [[cells[row] for row in rows] for cells in order[:width]]
    while rng.random() < 0.25:
        columns.append(_identifiers(wanted, rng))
    return columns


def joined(table: Columns, other: Columns, rng: random.Random) -> Columns:
    """A table that repeats the rows of one table and of another, as a join does."""
    size, columns = int(10 ** rng.uniform(2.4, 4.5 if rng.random() < 0.15 else 3.6)), []
    for part in (table[: rng.randint(2, 10)], other[: rng.randrange(5)]):
        if part:
            entities = min(len(part[0]), max(5, int(size / 10 ** rng.uniform(0.3, 1.6))))
            skew = rng.uniform(0, 1)
            shares = [(at + 1) ** -skew for at in range(entities)]
            rows = rng.choices(rng.sample(range(len(part[0])), entities), shares, k=size)
            if not columns and rng.random() < 0.4:
                rows.sort()
            part = [*part, _identifiers(len(part[0]), rng)] if rng.random() < 0.5 else part
            later = _moved(rows, len(part[0]), rng) if rng.random() < 0.2 else rows
            columns += [
                [cells[row] for row in own] for cells in part for own in [rng.choice([rows, later])]
            ]
    if rng.random() < 0.4:
        columns += [rng.choices(cells, k=size) for cells in other[-rng.randint(1, 3) :]]
    return columns


def _moved(rows: list[int], entities: int, rng: random.Random) -> list[int]:
    """The entity of each row, where some become another for good, as people who move house do."""
    share, moves, found = 10 ** rng.uniform(-2.3, -1), {}, []
    for row in rows:
        if row not in moves and rng.random() < share:
            moves[row] = rng.randrange(entities)
        found.append(moves.get(row, row))
    return found


def _identifiers(size: int, rng: random.Random) -> list[str]:
    start, digits = rng.choice([1, 1, 1000, rng.randrange(10**6)]), rng.randint(5, 10)
    prefixes = ["".join(rng.choices(string.ascii_uppercase, k=2)) for _ in range(rng.randint(1, 4))]
    make = rng.choice(
        [
            lambda at: str(start + at),
            lambda at: str(start + 3 * at + rng.randrange(3)),
            lambda _: str(rng.randrange(10 ** (digits - 1), 10**digits)),
            lambda _: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
            lambda at: f"{rng.choice(prefixes)}-{start + at:0{digits}}",
        ]
    )
    return list(map(make, range(size)))


def spoiled(table: Columns, rng: random.Random, repeats: bool) -> Columns:
    """A copy with errors of random kinds at a random rate, or with none.

    Where rows are `repeats` of entities, they may come from sources of unlike quality.
    """
    if rng.random() < _UNSPOILED / (1 + repeats):
        return table
    draw, size = np.random.default_rng(rng.getrandbits(32)), len(table[0])
    rate = 10 ** rng.uniform(-2.7, -1.3) if rng.random() < 0.45 else rng.uniform(0.03, 0.22)
    source, copied = np.zeros(size, int), rng.choice([0, 0, 0, 0.3, 0.8])
    mixes, rates, share = [draw.dirichlet(_MIX)], np.array([rate]), rng.uniform(0.2, 1.2)
    if several := repeats and rng.random() < 0.25:
        count = rng.randint(4, 40)
        source, copied = draw.integers(count, size=size), 0.5
        mixes, rates = draw.dirichlet(_MIX, count), draw.beta(0.6, rng.uniform(0.5, 2), count)
    chosen = [rng.random() < share for _ in table]
    chosen[rng.randrange(len(table))] = True
    found = []
    for cells, spoil in zip(table, chosen, strict=True):
        own, made = list(cells), {}
        chances = np.minimum(rates * draw.lognormal(0, 0.5, len(rates)), np.maximum(rates, 0.3))
        if not several and rng.random() < 0.25:
            mixes = [draw.dirichlet(_MIX)]
        # A wrong value comes from any row, from the list of values, or from a few defaults.
        values = rng.choice(
            [cells, cells, sorted(set(cells)), rng.choices(cells, k=size // 30 + 1)]
        )
        letter = rng.choice(string.ascii_lowercase) if rng.random() < 0.1 else None
        for row in np.flatnonzero(draw.random(size) < spoil * chances[source]).tolist():
            if text := cells[row]:
                if text not in made or rng.random() >= copied:
                    (kind,) = rng.choices(KINDS, mixes[source[row]] + 1e-9)
                    made[text] = _error(kind, text, values, table, letter, rng)
                own[row] = made[text]
        found.append(own)
    return found


def _error(
    kind: str, text: str, values: list[str], table: Columns, letter: str | None, rng: random.Random
) -> str:
    if kind == "gap":
        return ""
    if kind == "other":
        return rng.choice(values) or text
    if kind == "foreign":
        return rng.choice(rng.choice(table)) or text
    if kind in ("number", "format") and _is_number(text):
        number = float(text)
        factor = rng.choice([10, 100, 1000, 0.1, 0.01, 0.001, -1, 0, rng.uniform(2, 20)])
        wrong = number * factor
        return f"{round(wrong) if number % 1 == 0 and rng.random() < 0.6 else wrong:.12g}"
    if kind == "format":
        return _reformatted(text, rng)
    if letter:
        return text.replace(rng.choice(text), letter)
    text = _typo(text, rng)
    return _typo(text, rng) if text and rng.random() < 0.12 else text


def _typo(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text))
    keys = (
        string.ascii_uppercase if text.isupper() and rng.random() < 0.5 else string.ascii_lowercase
    )
    key = rng.choice(string.digits if text[at].isdigit() and rng.random() < 0.6 else keys)
    before, char, after = text[:at], text[at], text[at + 1 :]
    edits = [after, key + after, key + char + after, after[:1] + char + after[1:], char * 2 + after]
    return before + rng.choices(edits, [3, 3, 3, 3, 1])[0]


def _reformatted(text: str, rng: random.Random) -> str:
    words, mark = text.split(), rng.choice("*#?!._-/")
    return rng.choice(
        [
            *(text.upper(), text.lower(), text.title(), " ".join(words[::-1]), "".join(words)),
            *(text[: len(text) // 2 + 1], text + mark, mark + text, mark * rng.randint(1, 3)),
            f"{text} {rng.randrange(100)}",
            "".join(filter(str.isalnum, text)),
        ]
    )


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e15
    except ValueError:
        return False
