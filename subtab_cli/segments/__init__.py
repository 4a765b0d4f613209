"""The search for segments, sets of rows that meet a few conditions, that differ from the rest.

    dimensions = dimensions_of(sample.cells)  # the columns that conditions may test
    objective = Proportion(flags)  # or Mean(numbers)
    for segment in find_segments(dimensions, objective):
        segment.predicate, segment.rows, segment.evidence

The search sees only arrays about sampled rows. Callers confirm what they report with a scan.
"""
