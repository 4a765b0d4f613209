"""Learning checks from good batches, which Deequ calls constraint suggestion.

Most modules here propose checks from the batches' samples. `learn` runs them on all rows,
`calibrate` sets their tolerances by the limits in `tolerance`, and `writing` makes the file.
"""
