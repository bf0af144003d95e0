"""Results as the sentences and displays of a page: none runs over a margin, and none is too small to read."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy as sp

from exactmarkov.algebra.numerics import numerical
from exactmarkov.analysis.numerics import evaluate
from exactmarkov.core.chain import Chain
from exactmarkov.core.results import Matrix, Vector
from exactmarkov.core.states import named
from exactmarkov.errors import LimitError, UndecidedError, UndefinedError
from exactmarkov.notation.abbreviations import definitions_of
from exactmarkov.notation.display import Grid, latex, rounded
from exactmarkov.notation.escapes import text_latex
from exactmarkov.notation.latex_layout import width_of
from exactmarkov.notation.printer import to_latex

PREAMBLE = r"""\setlength\parindent{0pt}\setlength\parskip{1ex}\setlength\emergencystretch{3em}
\newsavebox\fitted
% Shrinks what is wider or taller than the page.
\newcommand\fit[1]{\sbox\fitted{#1}%
  \ifdim\wd\fitted>\linewidth \sbox\fitted{\resizebox{\linewidth}{!}{\usebox\fitted}}\fi
  \ifdim\dimexpr\ht\fitted+\dp\fitted>0.9\textheight \resizebox*{!}{0.9\textheight}{\usebox\fitted}%
  \else\usebox\fitted\fi}"""

# Sizes are in digits across and in lines down.
_LINE, _WIDEST, _TALLEST, _INLINE = 76, 135, 48, 30
_DIGITS = 6
_MOST_CELLS = 900


class Setter:
    """Sets results in the abbreviations of ``where``. With ``digits``, numbers are set as decimals."""

    def __init__(self, chain: Chain, where: Any, digits: int | None) -> None:
        self._chain, self._where, self._digits = chain, where, digits

    def definitions(self) -> str:
        """What each name in ``where`` stands for."""
        names = {} if self._where is None else definitions_of(self._where, self._chain.parameters)
        return " and ".join(f"${to_latex(name)} = {to_latex(value)}$" for name, value in names.items())

    def prose(self, pieces: Sequence[Any]) -> str:
        """Sentences, from plain text and formulas. A formula stays in the line if it is short."""
        text = ""
        for piece in pieces:
            if isinstance(piece, str):
                for name in (named(state) for state in self._chain.states if isinstance(state, str)):
                    piece = piece.replace(name, f"“{name[1:-1]}”")
                text += text_latex(piece.removeprefix(".") if text.endswith("\\]\n") else piece)
            else:
                source = latex(piece, self._where, width=_LINE, abbreviate=False)
                text += f"${source}$" if width_of(source) < _LINE - 10 and "\\begin" not in source else _display(source)
        return text

    def result(self, words: str, symbol: str, solve: Callable[[], Any], *, optional: bool = False) -> str:
        """A paragraph: the words, and then ``symbol = value``. Without a value it says why, unless it is optional."""
        try:
            value = solve()
        except (UndefinedError, UndecidedError, LimitError) as error:
            # The message goes on to a remedy, which is for the one at the keyboard.
            reason = re.split(r"(?<=\.) (?=Use |Pass |Give )|: the limit is", str(error))[0].removesuffix(".")
            return "" if optional else f"{words} not given here. {self.prose([reason])}."
        source = next(filter(_fits, self._forms(symbol, value)), None)
        if source is None:
            return "" if optional else f"{words} too long for a page."
        if isinstance(value, sp.Basic) and width_of(source) < _INLINE and not _is_tall(source):
            return f"{words} ${source}$."
        return words + _display(source)

    def _forms(self, symbol: str, value: Any) -> Iterator[str]:
        """The ways to write a value, best first: exactly, and in decimals."""
        if hasattr(value, "display") and isinstance(grid := value.display(), Grid):
            if len(grid.rows) * grid.width > _MOST_CELLS:
                return
            entries = [entry for row in grid.cells() for entry in row]
        else:
            entries = [value]
        is_number = isinstance(value, Vector | Matrix | sp.Expr) and not any(x.free_symbols for x in entries)
        is_whole = is_number and all(x.is_Integer or x.is_infinite for x in entries)
        if not (is_number and self._digits) or is_whole:
            exact = self._equation(symbol, "=", value)
            if is_number and not is_whole and isinstance(value, sp.Expr):
                yield rf"{exact} \approx {latex(self._decimals(value))}"
            elif not is_number or is_whole or exact.count("\\\\") <= len(value) + 2:
                yield exact
        if is_number:
            yield self._equation(symbol, r"\approx", self._decimals(value))

    def _decimals(self, value: Any) -> Any:
        digits = self._digits or _DIGITS
        return rounded(numerical(value, digits), digits) if isinstance(value, sp.Expr) else evaluate(value, digits)

    def _equation(self, symbol: str, sign: str, value: Any) -> str:
        source = latex(value, self._where, width=_LINE - width_of(symbol), abbreviate=True)
        if not symbol or "{array}{r|l}" in source:  # A list of entries is no matrix to equate it with.
            return source
        # Where notes follow on further lines, the symbol belongs to the first.
        opening = "\\begin{aligned}\n&" if source.startswith("\\begin{aligned}\n&") else ""
        return f"{opening}{symbol} {sign} {source.removeprefix(opening)}"


def _is_tall(source: str) -> bool:
    return "\\begin" in source or bool(re.search(r"\\frac\{(?!\d+\}\{\d+\})", source))


def _fits(source: str) -> bool:
    return len(source) < 200 * _WIDEST and source.count("\\\\") <= _TALLEST and width_of(source) <= _WIDEST


def _display(source: str) -> str:
    return f"\n\\[\\fit{{$\\displaystyle\n{source}\n$}}\\]\n"
