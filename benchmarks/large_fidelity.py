"""The distortion of previews that read a sorted table in part. `large.py --fidelity` runs it."""

import sys
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pyarrow.csv
import pyarrow.parquet

from subtab_cli import subtable
from subtab_cli.api.subtable import fitted_subtable

#: The tables to enlarge, each with a time and a category.
JUDGED = {
    "taxis": ("pickup", "pickup_borough"),
    "hotel_rates": ("arrival_date", "market_segment"),
    "hotels": ("reservation_status_date", "country"),
    "spotify": ("track_album_release_date", "playlist_genre"),
}
UNEVEN = [0.002] * 20 + [0.6, 0.01, 0.25, 0.1]
#: Runs of this many rows are repeated, as if each hour or place had many more rows like its own.
RUN = 100
GROUP_ROWS = 122_880


def enlarge(small, folder, shares, suffix):
    """Write a table whose order and proportions are a small one's, in files of these `shares`.

    Each row has its position in the small table as `source_row`.
    """
    small = small.append_column("source_row", pyarrow.array(range(len(small))))
    text = pyarrow.BufferOutputStream()
    pyarrow.csv.write_csv(small, text)
    # Parquet is made larger than the size up to which every row group gives some rows.
    copies = 210e6 / text.tell() if suffix == "csv" else 510e6 / len(small) / small.num_columns
    runs = np.split(np.arange(len(small), dtype=np.int32), range(RUN, len(small), RUN))
    rows = np.concatenate([np.tile(run, int(copies) + 1) for run in runs])
    writer = pyarrow.csv.CSVWriter if suffix == "csv" else pyarrow.parquet.ParquetWriter
    ends = (round(share * len(rows)) for share in accumulate(shares, initial=0))
    for at, (start, stop) in enumerate(pairwise(ends)):
        with writer(str(Path(folder, f"{at:02}.{suffix}")), small.schema) as out:
            for first in range(start, stop, GROUP_ROWS):
                out.write_table(small.take(rows[first : min(first + GROUP_ROWS, stop)]))


def shown(folder, seed):
    """Ten rows of the small table and ten columns, as chosen for a terminal."""
    options = {"seed": seed, "k": 10, "l": 11, "label": "source_row"}
    result = fitted_subtable(folder, options, screen=SimpleNamespace(rows=10))
    assert result.partly_read
    return [row[0] for row in result.cells], result.columns[1:]


def distortions(options):
    """The mean and the greatest distortion over `runs` seeds."""
    sys.path.append(str(options.data.parent / "judge"))
    from fidelity import Judge

    seeds = range(options.runs)
    for table, (time, category) in JUDGED.items():
        layouts = {
            f"by {time}": (time, [1]),
            f"by {category}": (category, [1]),
            f"by {time}, in {len(UNEVEN)} uneven files": (time, UNEVEN),
        }
        for name, (order, shares) in layouts.items():
            small = pyarrow.parquet.read_table(options.data / "tables" / f"{table}.parquet")
            small = small.sort_by(order).replace_schema_metadata()
            judge, figures = Judge(small.to_pandas()), []
            for suffix in ("parquet", "csv"):
                with TemporaryDirectory(dir=options.work) as folder:
                    enlarge(small, folder, shares, suffix)
                    own = [judge.score(*shown(folder, seed))["distortion"] for seed in seeds]
                figures.append(f"{mean(own):.3f} ({max(own):.3f})")
            whole = (subtable(small, seed=seed, label="none") for seed in seeds)
            scores = (judge.score([row - 1 for row in each.rows], each.columns) for each in whole)
            yield table, name, *figures, f"{mean(each['distortion'] for each in scores):.3f}"
