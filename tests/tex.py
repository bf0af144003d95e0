"""Compile LaTeX in tests: `from tests.tex import typeset`. Without TeX the test is skipped."""

import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from exactmarkov.documents.typesetting import compiled, document, engine_of


def require(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")


@dataclass
class Typeset:
    pdf: bytes
    log: str

    @property
    def text(self):
        """What a reader sees on the pages."""
        require("pdftotext")
        return subprocess.run(["pdftotext", "-", "-"], input=self.pdf, capture_output=True, check=True).stdout.decode()

    @property
    def overflow(self):
        """How far, in points, the widest line runs into the margin."""
        return max(map(float, re.findall(r"Overfull \\hbox \(([\d.]+)pt", self.log)), default=0)


def typeset(source):
    """Compile a document, or a body in text mode with amsmath, amssymb and TikZ. Any TeX error is raised."""
    if r"\documentclass" not in source:
        source = document(source)
    require(engine_of(source))
    return Typeset(*compiled(source))
