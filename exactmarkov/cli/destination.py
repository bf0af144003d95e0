"""The file that a command writes."""

import os
from pathlib import Path

from exactmarkov.errors import InputError


def destination(output: str, source: str, contents: str = "matrix") -> Path:
    """The file to write, which must not be the one that is read."""
    path, source = Path(output).expanduser(), os.path.expanduser(source)
    if os.path.exists(source) and os.path.exists(path) and path.samefile(source):
        raise InputError(f'"{path}" is the file that holds the {contents}. Name another with -o.')
    return path
