"""Learning checks from good batches, which Deequ calls constraint suggestion.

`candidates`, `ranges` and `relations` propose checks from a sample. `learn` runs them on all rows,
and `calibrate` sets their tolerances from the results.
"""
