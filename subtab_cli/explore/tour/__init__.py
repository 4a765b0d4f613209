"""Guided tours of a table, after EDA4Sum ("Guided Exploration of Data Summaries").

A *segment* is the paper's itemset: the rows that share a few bins. A *summary* is up to k segments,
shown together. A *pipeline* is a sequence of summaries, each made by applying an operator to one
segment of the summary before. A *tour* is a pipeline as its reader gets it, in words and with exact
counts. Start reading at `session`.
"""
