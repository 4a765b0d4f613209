"""Interactive pattern mining, after LetSIP (Dzyuba and van Leeuwen).

A *pattern* is a frequent itemset, and its *cover* is the rows that hold it. Each round shows k
patterns, the user ranks them, and a model of the user's interest picks the next k. `bayes` is the
default method, and `letsip` the paper's. Start reading at `session`.
"""
