"""Query relaxation, after CoBase: widening conditions along hierarchies, and finding near rows.

`constraints` reads what each conjunct of a condition asks of a column.
`levels` lists the generalizations of a constraint, and `search` picks the best combination of them.
`nearest` answers a query for a point or a row instead. `relaxer` holds what those two share.
"""
