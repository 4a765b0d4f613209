"""Sub-tables in IPython and Jupyter."""
