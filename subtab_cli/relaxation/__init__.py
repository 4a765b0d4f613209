"""Query relaxation, after CoBase: widening conditions along hierarchies, and finding near rows."""
