"""Learning checks from good batches, which Deequ calls constraint suggestion.

`candidates`, `texts`, `ranges`, `references`, `times`, `keys` and `relations` propose checks from
the batches' samples. `learn` runs them on all rows, and `calibrate` sets their tolerances.
"""
