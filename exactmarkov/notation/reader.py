"""Typed text and Python values as exact SymPy expressions, with one meaning for each name."""

import itertools
import numbers
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra.expressions import fraction, integer_from
from exactmarkov.errors import InputError
from exactmarkov.notation.floats import is_float, meant_number
from exactmarkov.notation.grammar import quoted, syntax_tree
from exactmarkov.notation.names import GREEK, canonical_name

_PLAIN_NUMBER = re.compile(r"\s*([-+]?)(?:([0-9]+)/([0-9]+)|(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?)\s*")
_NOT_NUMBERS = {"nan", "na", "n/a", "none", "null", "inf", "infty", "infinity", "oo", "zoo", "true", "false"}
_TRIGONOMETRIC = {"sin", "cos", "tan"}
_FUNCTIONS = {"√": sp.sqrt, "ln": sp.log, "abs": sp.Abs, "min": sp.Min, "max": sp.Max}
_COMPARISONS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!=", r"\le": "<=", r"\ge": ">=", r"\ne": "!="}
_NAME_PIECE = re.compile("(?:" + "|".join(sorted(GREEK, key=len, reverse=True)) + "|[A-Za-z])[0-9]*")
_MOST_DIGITS_UNDER_A_ROOT = 300


def plain_number(text: str) -> sp.Rational | None:
    """The value of an integer, a fraction or a decimal, or None for any other text."""
    if not (match := _PLAIN_NUMBER.fullmatch(text)):
        return None
    sign, top, bottom, whole, places, exponent = match.groups()
    if len(text) > 100 or exponent:
        size = len(text) + abs(float(exponent or 0))
        limits.check_input("digits", size / (2 if top else 1), f"{quoted(text)} has too many digits")
    if top:
        numerator, denominator = integer_from(top), integer_from(bottom)
        if not denominator:
            raise InputError(f"{quoted(text)} divides by zero. Correct its denominator.")
    else:
        shift = int(float(exponent or 0)) - len(places)
        numerator, denominator = integer_from(whole + places) * 10 ** max(shift, 0), 10 ** max(-shift, 0)
    return fraction(-numerator if sign == "-" else numerator, denominator)


class Reader:
    """Reads the values of one call. A name means the symbol of that name among those already seen."""

    def __init__(self, symbols: Iterable[sp.Symbol] = ()) -> None:
        self._symbols: dict[str, sp.Symbol] = {}
        self._typed: set[str] = set()
        self.learn(symbols)

    def learn(self, values: Iterable[Any]) -> None:
        """Note the names in values that will be read later, since one value can change the meaning of another."""
        for value in values:
            if isinstance(value, str) and not _PLAIN_NUMBER.fullmatch(value):
                with suppress(InputError):  # Raised again when the value is read, where its place is known.
                    self._learn_tree(syntax_tree(value))
            elif isinstance(value, sp.Basic) and not value.is_Rational:
                for symbol in value.free_symbols:
                    if self._symbols.setdefault(canonical_name(symbol.name), symbol) != symbol:
                        raise InputError(
                            f'Two different symbols are called "{symbol.name}": their assumptions or spellings '
                            "differ. Use the same SymPy symbol throughout, or write the name as text."
                        )

    def _learn_tree(self, tree: Any) -> None:
        bases = {id(node.children[0]) for node in tree.iter_subtrees() if node.data in ("power", "superscript")}
        for node in tree.find_data("name"):
            name = canonical_name(node.children[0])
            if name != "e" or id(node) not in bases:
                self._typed.add(name)

    def symbol(self, name: str | sp.Symbol) -> sp.Symbol:
        """The symbol that a name stands for."""
        key = canonical_name(str(name))
        if key in self._symbols:
            return self._symbols[key]
        return name if isinstance(name, sp.Symbol) else sp.Symbol(key)

    def knows(self, name: str) -> bool:
        """Whether a symbol with this canonical name has been seen."""
        return name in self._symbols or name in self._typed

    def expression(self, value: Any) -> sp.Expr:
        """The exact, finite, real value of text, a number or a SymPy expression."""
        if isinstance(value, sp.Rational):
            return value
        if isinstance(value, str | Decimal):
            number = plain_number(str(value))
            expr = number if number is not None else self._read(str(value))
        elif isinstance(value, numbers.Rational):
            return fraction(int(value.numerator), int(value.denominator))
        elif is_float(value):
            return meant_number(value)
        elif isinstance(value, sp.Expr) and not value.is_Matrix:
            self.learn([value])
            expr = value.xreplace({number: meant_number(number) for number in value.atoms(sp.Float)})
        else:
            raise InputError(f"{quoted(repr(value))} is not a real number or a formula. Give one, such as 1/3 or 1-p.")
        if expr.is_Rational:
            return expr
        if not isinstance(expr, sp.Expr):
            raise InputError(f"{quoted(value)} is a comparison. Give a number or a formula, such as 1/3 or 1-p.")
        if expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) or (expr.is_number and expr.is_real is False):
            raise InputError(f"{quoted(str(value))} is not a finite real number. Correct it.")
        return expr

    def conditions(self, value: Any) -> list[Boolean]:
        """The comparisons in text such as ``"p+q=1, 0<p<1/2"``, in a SymPy condition, or in a list of either."""
        if isinstance(value, str):
            parts = [part for part in re.split(r"[;&∧\n]|\band\b|,(?![^({]*[)}])", value) if part.strip()]
            self.learn(parts)
            found = [self._read(part) for part in parts]
            if all(isinstance(part, list) for part in found):
                return [relation for part in found for relation in part]
        elif isinstance(value, bool | Boolean) and not isinstance(value, sp.Symbol):
            condition = sp.S(value)
            self.learn([condition])
            exact = condition.xreplace({number: meant_number(number) for number in condition.atoms(sp.Float)})
            return list(sp.And.make_args(exact))
        elif isinstance(value, list | tuple | set):
            return [condition for part in value for condition in self.conditions(part)]
        raise InputError(f'{quoted(str(value))} is not a condition. Write one such as "p+q=1" or "0<p<1/2".')

    def _read(self, text: str) -> Any:
        if text.strip().lower() in _NOT_NUMBERS:
            raise InputError(f"{quoted(text)} is not a finite number. Give a number, or 0 for no transition.")
        tree = syntax_tree(text)
        self._learn_tree(tree)
        return _Interpreter(self, text).value(tree)

    def check_not_a_product(self, name: str) -> None:
        """Refuse a name such as ``pq`` when ``p`` or ``q`` is a name too."""
        pieces = _NAME_PIECE.findall(name)
        if name in self._symbols or len(pieces) < 2 or "".join(pieces) != name:
            return
        if sum(not self.knows(piece) for piece in pieces) <= (1 if len(pieces) <= 3 else 0):
            product = "*".join(pieces)
            raise InputError(
                f'"{name}" could be one symbol or the product {product}. '
                f"Write {product}, or give the symbol a name such as {pieces[0]}_{''.join(pieces[1:])}."
            )


class _Interpreter:
    """The value of one syntax tree. Each method is named after the rule that it serves."""

    def __init__(self, reader: Reader, text: str) -> None:
        self._reader, self._text = reader, text
        self._inside_angle = False

    def value(self, node: Any) -> Any:
        return getattr(self, f"_{node.data}")(*node.children)

    def _ambiguous(self, first: Any, second: Any) -> InputError:
        first, second = (str(reading).replace("**", "^") for reading in (first, second))
        return InputError(f"{quoted(self._text)} could mean {first} or {second}. Add brackets or * to say which.")

    def _relation(self, *parts: Any) -> list[Boolean]:
        sides = [self.value(part) for part in parts[::2]]
        signs = [_COMPARISONS.get(sign.rstrip("q"), str(sign)) for sign in parts[1::2]]
        return [sp.Rel(left, right, sign, evaluate=False) for left, right, sign in zip(sides, sides[1:], signs)]

    def _sum(self, *parts: Any) -> sp.Expr:
        terms, sign = [], 1
        for part in parts:
            if isinstance(part, str):
                sign *= -1 if part == "-" else 1
            else:
                terms.append(sign * self.value(part))
                sign = 1
        self._check_digits(sum(_digits(term) for term in terms if not term.is_Integer) / 10)
        return sp.Add(*terms)

    def _term(self, *parts: Any) -> sp.Expr:
        factors: list[sp.Expr] = []
        divides = False
        for part in parts:
            if not isinstance(part, str):
                if divides and len(part.children) > 1:
                    first, *rest = map(self.value, part.children)
                    top, tail = sp.Mul(*factors), sp.Mul(*rest)
                    raise self._ambiguous(f"({top / first})*({tail})", f"({top})/({first * tail})")
                factors.append(1 / self.value(part) if divides else self.value(part))
            elif part.type != "SIGN":  # type: ignore[attr-defined]
                divides = part.type == "OVER"  # type: ignore[attr-defined]
            elif part == "-":
                factors.append(sp.S.NegativeOne)
        return self._multiplied(factors)

    def _product(self, *parts: Any) -> sp.Expr:
        for left, right in itertools.pairwise(parts):
            starts_with_number = (right.children[0] if right.data == "percent" else right).data == "number"
            if starts_with_number and left.data in ("number", "name", "percent", "power"):
                raise InputError(f"{quoted(self._text)} has a number with no sign before it. Write +, * or a comma.")
            if left.data == "number" and right.data == "fraction" and self.value(right).is_Rational:
                whole, part = self.value(left), self.value(right)
                raise self._ambiguous(f"{whole} + {part}", f"{whole}*({part})")
            if self._swallows_next(left):
                raise self._ambiguous(f"({self.value(left)})*{self.value(right)}", "a longer exponent or argument")
        return self._multiplied([self.value(part) for part in parts])

    @staticmethod
    def _swallows_next(node: Any) -> bool:
        """Whether a reader might take the next factor as part of this one, as in e^-2t or sin 2x."""
        if node.data not in ("call", "power") or node.children[-1].data == "group":
            return False
        return bool(node.data == "call" or len(node.children) > 2 or node.children[0].children == ["e"])

    def _multiplied(self, factors: list[sp.Expr]) -> sp.Expr:
        self._check_digits(sum(map(_digits, factors)) / 2)
        return sp.Mul(*factors)

    def _check_digits(self, size: float) -> None:
        limits.check_input("digits", size, f"{quoted(self._text)} has too many digits")

    def _power(self, base: Any, *rest: Any) -> sp.Expr:
        return self._raised(base, self._sum(*rest))

    def _superscript(self, base: Any, raised: str) -> sp.Expr:
        return self._raised(base, self._small(raised))

    def _small(self, raised: str) -> sp.Expr:
        return self._reader.expression(unicodedata.normalize("NFKC", raised))

    def _raised(self, base: Any, exponent: sp.Expr) -> sp.Expr:
        if base.children == ["e"]:
            if not self._reader.knows("e"):
                return self._applied(sp.exp, exponent)
            if not (exponent.is_Integer and exponent > 0):
                raise self._ambiguous(f"exp({exponent})", "a power of the symbol e")
        return self._bounded_power(self.value(base), exponent)

    def _bounded_power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        weights = [term.as_coeff_Mul()[0] for term in sp.Add.make_args(exponent) if term.is_finite is not False]
        size = max((abs(w.p) // w.q for w in weights if w.is_Rational), default=0)
        self._check_digits(min(size, 10**100) * _digits(base))
        if not base.is_Rational:
            limits.check_input("exponent", size, f"An exponent in {quoted(self._text)} is too large")
        if not exponent.is_Integer and _digits(base) > _MOST_DIGITS_UNDER_A_ROOT:
            self._check_digits(_digits(base) ** 2 * 2)
        return base**exponent

    def _number(self, token: str) -> sp.Expr:
        return plain_number(token)

    def _name(self, token: str) -> sp.Expr:
        name = canonical_name(token)
        if name.lower() in _NOT_NUMBERS:
            raise InputError(f"{quoted(self._text)} is not a finite number. Correct it.")
        if token.startswith("\\") and not re.match("|".join(GREEK), name):
            raise InputError(f"{quoted(self._text)} uses {token}, which is not a Greek letter or a known function.")
        if name == "pi" and self._inside_angle:
            return sp.pi
        self._reader.check_not_a_product(name)
        return self._reader.symbol(name)

    def _group(self, *parts: Any) -> sp.Expr:
        if len(parts) > 1:
            raise InputError(f"{quoted(self._text)} has a comma inside brackets. Write decimals with a point.")
        return self.value(parts[0])

    def _percent(self, number: Any, _sign: str) -> sp.Expr:
        if number.data not in ("number", "group", "name"):
            raise InputError(f"{quoted(self._text)} has a misplaced %. Put it directly after a number.")
        return self.value(number) / 100

    def _factorial(self, number: Any) -> sp.Expr:
        if number.data == "factorial":
            raise self._ambiguous("a double factorial", "(n!)!")
        return self._applied(sp.factorial, self.value(number))

    def _fraction(self, top: Any, bottom: Any) -> sp.Expr:
        return self._multiplied([self.value(top), 1 / self.value(bottom)])

    def _binomial(self, top: Any, bottom: Any) -> sp.Expr:
        return self._applied(sp.binomial, self.value(top), self.value(bottom))

    def _root(self, order: Any, radicand: Any) -> sp.Expr:
        return self._bounded_power(self.value(radicand), 1 / self.value(order))

    def _call(self, token: str, power: Any, argument: Any) -> sp.Expr:
        name = token.lstrip("\\").lower().replace("arc", "a")
        outer, self._inside_angle = self._inside_angle, self._inside_angle or name in _TRIGONOMETRIC
        values = [self.value(part) for part in (argument.children if argument.data == "group" else [argument])]
        self._inside_angle = outer
        if name not in ("min", "max") and len(values) != (wanted := 2 if name == "binomial" else 1):
            raise InputError(f"In {quoted(self._text)}, {name} needs {wanted} argument(s), not {len(values)}.")
        value = self._applied(_FUNCTIONS.get(name) or getattr(sp, name), *values)
        if power is None:
            return value
        if not ((exponent := self._small(power)).is_Integer and exponent > 0):
            raise self._ambiguous(f"a power of {name}", "its inverse")
        return self._bounded_power(value, exponent)

    def _applied(self, function: Any, *values: sp.Expr) -> sp.Expr:
        if function is sp.sqrt:
            return self._bounded_power(values[0], sp.S.Half)
        size = max((abs(w.p) // w.q for value in values for w in value.atoms(sp.Rational)), default=0)
        if function in (sp.factorial, sp.binomial) or (function is sp.exp and values[0].has(sp.log, sp.exp, sp.E)):
            limits.check_input("exponent", size, f"An argument in {quoted(self._text)} is too large")
        try:
            return function(*values)
        except (ValueError, TypeError):  # SymPy refuses to order values that are not real.
            raise InputError(f"{quoted(self._text)} is not a finite real number. Correct it.") from None


def _digits(expr: sp.Expr) -> float:
    """About how many digits the numeric factors of an expression have."""
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(expr))
    return sum((max(abs(b.p), b.q) - 1).bit_length() * 0.301 for b in bases if b.is_Rational)
