"""Exact fields, linear solvers, recurrences, signs and numerics. Nothing here knows about chains."""
