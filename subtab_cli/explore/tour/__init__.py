"""Guided tours of a table, after EDA4Sum ("Guided Exploration of Data Summaries").

A *segment* is the rows that meet a few conditions, each on the bins of one column. A *summary* is
up to k segments, shown together. The *map* is a summary that divides the whole table. A *pipeline*
is a sequence of summaries, each made by applying an operator to one segment of the summary before.
A *tour* is a pipeline as its reader gets it, in words and with exact counts. Start reading at
`session`.
"""
