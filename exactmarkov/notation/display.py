"""What a result looks like, apart from what it is: a few plain shapes, each with a text and a LaTeX form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import mpmath
import sympy as sp

from exactmarkov.notation.printer import label_latex, to_latex, to_text


@dataclass(frozen=True)
class Grid:
    """A labelled table. A vector has ``columns=None`` and one column, number 0."""

    rows: Sequence[Any]
    columns: Sequence[Any] | None
    cell: Callable[[int, int], Any]
    title: str = ""
    conditions: sp.Basic = sp.true
    """What must hold, beyond the chain's domain, for the entries to be right."""
    digits: int | None = None
    """How many digits to show, if the entries are mpmath numbers."""

    def cells(self) -> list[list[Any]]:
        """Every entry, row by row."""
        width = 1 if self.columns is None else len(self.columns)
        cells = [[self.cell(i, j) for j in range(width)] for i in range(len(self.rows))]
        return cells if self.digits is None else [[rounded(cell, self.digits) for cell in row] for row in cells]


def rounded(number: Any, digits: int) -> sp.Expr:
    """An mpmath number as a SymPy float that prints that many digits."""
    real, imaginary = (
        sp.Float(sp.Float._new(part, max(part[3], 53)), digits) if part[1] else sp.S(mpmath.mpf(part))
        for part in getattr(number, "_mpc_", None) or (number._mpf_, mpmath.libmp.fzero)
    )
    return real + imaginary * sp.I


@dataclass(frozen=True)
class Prose:
    """Sentences, in pieces: strings are plain text, and anything else is mathematics."""

    pieces: Sequence[Any]


Shape: TypeAlias = Grid | Prose | Sequence["tuple[str, Any]"]
"""A grid, prose, or a list of named parts."""


class Displayed(ABC):
    """Prints as text in a terminal and as mathematics in Jupyter."""

    @abstractmethod
    def display(self) -> Shape:
        """The shape in which to show this."""

    def __repr__(self) -> str:
        return formula(self)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {latex(self)}$"


def formula(value: Any) -> str:
    """A result or a SymPy expression as readable text."""
    shape = value.display() if isinstance(value, Displayed) else value
    if isinstance(shape, Prose):
        return "".join(piece if isinstance(piece, str) else formula(piece) for piece in shape.pieces)
    if isinstance(shape, Grid):
        return _grid_text(shape)
    if isinstance(shape, list | tuple):
        parts = [part if isinstance(part, tuple) else ("", part) for part in shape]
        return "\n\n".join((f"{name}:\n" if name else "") + formula(part) for name, part in parts)
    return to_text(shape) if isinstance(shape, sp.Basic) else str(shape)


def _grid_text(grid: Grid) -> str:
    lines = [[str(label), *map(formula, row)] for label, row in zip(grid.rows, grid.cells())]
    if grid.columns is not None:
        lines.insert(0, ["", *map(str, grid.columns)])
    widths = [max(map(len, column)) for column in zip(*lines)]
    table = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines]
    provided = [] if grid.conditions is sp.true else [f"if {to_text(grid.conditions)}"]
    return "\n".join([*filter(None, [grid.title]), *table, *provided])


def latex(value: Any) -> str:
    """A result or a SymPy expression as LaTeX, for mathematics mode."""
    shape = value.display() if isinstance(value, Displayed) else value
    if isinstance(shape, Prose):
        return " ".join(label_latex(piece) if isinstance(piece, str) else latex(piece) for piece in shape.pieces)
    if isinstance(shape, Grid):
        lines = [[label_latex(label), *map(latex, row)] for label, row in zip(shape.rows, shape.cells())]
        header = "" if shape.columns is None else " & ".join(["", *map(label_latex, shape.columns)]) + r" \\ \hline "
        body = r" \\ ".join(" & ".join(line) for line in lines)
        return rf"\begin{{array}}{{c|{'c' * len(shape.columns or [0])}}} {header}{body} \end{{array}}"
    if isinstance(shape, list | tuple):
        parts = [part if isinstance(part, tuple) else ("", part) for part in shape]
        body = r" \\ ".join(f"{label_latex(name)} & {latex(part)}" for name, part in parts)
        return rf"\begin{{array}}{{ll}} {body} \end{{array}}"
    return to_latex(shape) if isinstance(shape, sp.Basic) else label_latex(shape)
