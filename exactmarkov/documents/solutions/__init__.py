"""Worked solutions, each step of which is computed from the chain."""
