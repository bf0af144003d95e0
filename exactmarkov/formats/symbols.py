"""Formulas in files that declare their symbols, so that no name is ever guessed at or split into a product."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp

from exactmarkov.algebra.fields import is_zero
from exactmarkov.errors import ExactMarkovError, InputError
from exactmarkov.notation.grammar import quoted
from exactmarkov.notation.printer import to_text
from exactmarkov.notation.reader import Reader

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PLAIN = re.compile(rf"-?{_NUMBER}(?:/[0-9]+)?")
_WORD = re.compile(rf"{_NUMBER}|(?P<name>[A-Za-z_]\w*)(?P<call>\()?")
# In text, pi and E are ordinary symbols.
_CONSTANTS = {sp.pi: sp.Function("acos")(-1), sp.E: sp.Function("exp")(1)}


class Vocabulary:
    """The symbol for each name that a file declares."""

    def __init__(self, symbols: Mapping[str, sp.Symbol]) -> None:
        self._stand_ins = {name: sp.Symbol(f"x{k}") for k, name in enumerate(symbols)}
        self._meanings = {self._stand_ins[name]: symbol for name, symbol in symbols.items()}
        self._reader = Reader(self._meanings)

    def entry(self, text: str) -> Any:
        """The value of a formula. A number stays text, so that the rules for long decimals apply to it."""
        return text if _PLAIN.fullmatch(text) else self.expression(text)

    def expression(self, text: str) -> sp.Expr:
        """The value of a formula in the declared names."""
        renamed = _WORD.sub(self._renamed, text)
        try:
            value = self._reader.expression(renamed)
        except InputError as error:
            raise type(error)(str(error).replace(quoted(renamed), quoted(text))) from None
        return value.xreplace(self._meanings)

    def _renamed(self, word: re.Match[str]) -> str:
        if not word["name"] or word["call"]:
            return word[0]
        if word["name"] not in self._stand_ins:
            raise InputError(f"{quoted(word['name'])} is not among the parameters that the file declares. Add it.")
        return f" {self._stand_ins[word['name']]} "


def texts_of(values: Iterable[sp.Expr], names: Mapping[sp.Symbol, str] | None = None) -> dict[sp.Expr, str]:
    """Text for each distinct value, checked to read back as that value: by declared ``names``, or as typed text."""
    distinct = set(values)
    if names is None:
        reader: Any = Reader(set().union(*(value.free_symbols for value in distinct)))
        spelled = _CONSTANTS
    else:
        reader = Vocabulary({name: symbol for symbol, name in names.items()})
        spelled = _CONSTANTS | {symbol: sp.Symbol(name) for symbol, name in names.items()}
    texts = {value: to_text(value if value.is_Rational else value.xreplace(spelled)) for value in distinct}
    for value, text in texts.items():
        if not value.is_Rational and not _means(reader, text, value):
            remedy = "Give it a value with subs." if names is not None else "Rename its symbols, or write JSON."
            raise InputError(f"{quoted(text)} would not be read back as it is, so nothing was written. {remedy}")
    return texts


def _means(reader: Any, text: str, value: sp.Expr) -> bool:
    try:
        again = reader.expression(text)
        return bool(again == value or is_zero(again - value))
    except ExactMarkovError:
        return False
