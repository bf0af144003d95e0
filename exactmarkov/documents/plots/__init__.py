"""Plots with matplotlib, which the extra ``plot`` installs."""
