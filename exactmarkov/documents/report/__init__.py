"""A complete LaTeX document about a chain."""
