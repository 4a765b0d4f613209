"""Placing spans of rows in Parquet files, as many as a budget of bytes allows."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from subtab_cli.notes import note
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.spread import LARGE_BYTES, Span, spread_spans
from subtab_cli.table.sources.files.ranges import CONCURRENT_REQUESTS
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.parquet import Footer
from subtab_cli.table.table import FEWEST_SAMPLE_ROWS

#: The numbers of spans to try. As multiples of ten, they keep the deciles of a sorted column.
SPAN_COUNTS = range(200, 0, -10)
#: More spans than this are taken only if their row groups are so small that it costs no more time.
_USUAL_SPANS = 80
#: Planning to read one column of a span takes as long as decoding this many bytes.
_PLANNING_BYTES = 50_000
#: So a wide table gets fewer spans: they have at most this many columns in all.
_MOST_PLANNED = 25_000
#: A span is this many times shorter than a row group, so that few spans touch two groups.
_SPANS_PER_GROUP = 16
#: From a disk, a span is half a row group, up to this many rows. Neighbouring rows are alike, so a
#: longer span makes a truer sample, and DuckDB decodes about that much to reach a short one.
_LONG_SPAN_ROWS = 1 << 16
#: From a disk, spans may lie in row groups of this size in all. Most of their pages are skipped.
_MOST_LOCAL_BYTES = 4_000_000_000
#: The number of spans where row groups are too large for any budget. Fewer would not be fair.
_SPANS_IN_LARGE_GROUPS = 20
#: The common writers end a page at this many rows or bytes.
_PAGE_ROWS, _PAGE_BYTES = 20_000, 1 << 20
#: Each column of a span takes a few requests, so at most so many such pieces are fetched.
_MOST_PAGES = 1000


def affordable_spans(
    engine: Engine, files: Sequence[File], footers: Sequence[Footer], width: int, seed: int
) -> list[Span]:
    """Evenly spread spans. A remote span's row group is fetched whole, unless it is too large."""
    sizes, is_remote = [each.rows for each in footers], any(file.url for file in files)
    group_rows = sum(each.group_rows * each.rows for each in footers) / sum(sizes)
    length = int(group_rows) // _SPANS_PER_GROUP
    if not is_remote:
        length = max(length, min(int(group_rows) // 2, _LONG_SPAN_ROWS))
        _read_by_pages(engine)

    def draw(count: int) -> list[Span]:
        return spread_spans(sizes, count, max(length, -(-FEWEST_SAMPLE_ROWS // count)), seed)

    def cost(span: Span) -> float:
        footer = footers[span.file]
        return footer.bytes * min(1, (footer.group_rows + span.size) / footer.rows)

    most = max(_MOST_PLANNED // width, _SPANS_IN_LARGE_GROUPS)
    for count in (count for count in SPAN_COUNTS if count <= most):
        spans, budget = draw(count), LARGE_BYTES if is_remote else _MOST_LOCAL_BYTES
        if count > _USUAL_SPANS:
            budget = LARGE_BYTES - count * width * _PLANNING_BYTES
        if sum(map(cost, spans)) <= budget:
            return spans
    if not is_remote:
        return draw(_SPANS_IN_LARGE_GROUPS)
    _read_by_pages(engine)
    engine.run(f"SET threads = {CONCURRENT_REQUESTS}")
    if sum(each.groups for each in footers) < _SPANS_IN_LARGE_GROUPS:
        return draw(min(SPAN_COUNTS))
    return _first_pages(engine, files, seed)


def _read_by_pages(engine: Engine) -> None:
    """Make DuckDB read only the pages that it needs, and the headers of those before them.

    Otherwise it holds the row group of every span in memory until the query ends.
    """
    engine.run("SET disable_parquet_prefetching = true")


def _first_pages(engine: Engine, files: Sequence[File], seed: int) -> list[Span]:
    """Spans at the starts of row groups. A later page costs a request for each one before it."""
    dictionary = "coalesce(data_page_offset - nullif(dictionary_page_offset, 0), 0)"
    page = f"total_compressed_size * least(1, {_PAGE_ROWS} / row_group_num_rows)"
    query = (
        f"SELECT any_value(row_group_num_rows), sum({dictionary} + least({page}, {_PAGE_BYTES})), "
        "count(*) FROM parquet_metadata({}) WHERE row_group_num_rows > 0 "
        "GROUP BY row_group_id ORDER BY row_group_id"
    )
    groups: list[Span] = []
    costs: list[float] = []  # each as a share of the budget
    for at, file in enumerate(files):
        start = 0
        for rows, size, width in engine.run(query.format(file_list([file.location]))):
            groups.append(Span(at, start, start + rows))
            start += rows
            costs.append(max(size / LARGE_BYTES, width / _MOST_PAGES))
    ends = list(accumulate(group.size for group in groups))
    for count in SPAN_COUNTS:
        places = spread_spans([ends[-1]], count, 1, seed)
        drawn = Counter(bisect_right(ends, place.start) for place in places)
        if sum(costs[at] for at in drawn) <= 1:
            break
    note(
        f"row groups are too large to fetch, so the sample is from the first rows of {len(drawn)}; "
        "it misses any order within them"
    )
    length = _PAGE_ROWS // max(drawn.values())
    return [
        groups[at]._replace(stop=min(groups[at].stop, groups[at].start + times * length))
        for at, times in drawn.items()
    ]
