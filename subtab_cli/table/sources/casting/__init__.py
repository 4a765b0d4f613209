"""Giving the columns of a source their stored types, with no loss."""
