"""``python -m exactmarkov`` is the same as ``exactmarkov``."""

from exactmarkov.cli.launch import launch

launch()
