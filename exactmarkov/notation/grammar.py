"""The grammar of typed mathematics. Text becomes a syntax tree here, and is never run as code."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from exactmarkov import limits
from exactmarkov.errors import InputError

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = r"""
?start: sum | relation
relation: sum (COMPARISON sum)+
sum: SIGN* term (SIGN+ term)*
term: product ((TIMES | OVER) SIGN* product)*
product: power+
?power: atom
      | atom _POWER SIGN* power
      | atom SUPERSCRIPT -> superscript
?atom: NUMBER -> number
     | NAME -> name
     | group
     | atom PERCENT -> percent
     | atom "!" -> factorial
     | _FRACTION group group -> fraction
     | _BINOMIAL group group -> binomial
     | FUNCTION [_POWER NUMBER | SUPERSCRIPT] argument -> call
     | _ROOT sum "]" group -> root
?argument: group | NUMBER -> number | NAME -> name
group: "(" sum ("," sum)* ")" | "[" sum "]" | "{" sum "}"

NUMBER: /(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/
NAME: /(\\?[A-Za-z][A-Za-z0-9]*|[Α-ωµϵϑϕ]\d*)(_\{[A-Za-z0-9, ]+\}|_\d+|_[A-Za-z][A-Za-z0-9]*|[₀-₉]+|[ₐ-ₜᵢⱼ]+)*/
FUNCTION.2: /\\?(exp|log|ln|sqrt|(arc|a)?(sin|cos|tan)|sinh|cosh|tanh|[aA]bs|[mM]in|[mM]ax|binomial)(?![A-Za-z_])|√/
_ROOT.3: /\\sqrt\s*\[/
_FRACTION.2: /\\[dtc]?frac(?![A-Za-z])/
_BINOMIAL.2: /\\[dt]?binom(?![A-Za-z])/
TIMES.2: /\*(?!\*)|[×·⋅∗]|\\(cdot|times)(?![A-Za-z])/
OVER: /[\/÷⁄∕]/
SIGN: /[-+]/
_POWER: "^" | "**"
PERCENT: /\\?%/
SUPERSCRIPT: /[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿⁱᵏᵐᵗᴺᴷ]+/
COMPARISON.2: /[<>!=]=|[<>=≤≥≠]|\\(le|ge|ne)q?(?![A-Za-z])/
SPACE.4: /\s+|\$|\\[,;:! ]|\\(left|right|[bB]igg?[lr]?)(?![A-Za-z])/
%ignore SPACE
""".replace(r"\d", "[0-9]")

_DASHES = str.maketrans(dict.fromkeys("−–‒‐‑", "-"))
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_SHORT_FRACTION = re.compile(r"(\\[dt]?frac)\s*([0-9])\s*([0-9])")


def quoted(text: str) -> str:
    """Text as an error message shows it: in quotes, on one line, and not too long."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:60])
    return f'"{shown}…"' if len(text) > 60 else f'"{shown}"'


def with_plain_minus(text: str) -> str:
    """The text with typographic minus signs and dashes replaced by the hyphen."""
    return text.translate(_DASHES)


@cache
def _parser() -> "Lark":
    from lark import Lark  # Plain numbers never need it.

    return Lark(_GRAMMAR, parser="lalr", lexer="basic", maybe_placeholders=True)


def syntax_tree(text: str) -> Any:
    """The tree of an expression or of a chain of comparisons."""
    depths = accumulate(1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    towers = (len(re.findall(r"\^|\*\*", tower)) for tower in re.findall(r"(?:(?:\^|\*\*)[-+\s]*[\w.]+\s*)+", text))
    depth = max(max(depths, default=0), max(towers, default=0))
    limits.check_input("nesting", depth, f"{quoted(text)} is nested too deeply")
    return _parsed(text)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Any:
    from lark import UnexpectedCharacters, UnexpectedToken

    plain = _SHORT_FRACTION.sub(r"\1{\2}{\3}", with_plain_minus(text))
    plain = _VULGAR_FRACTION.sub(lambda match: " ".join(unicodedata.normalize("NFKC", match[0]).join("{}")), plain)
    if re.search(r"[0-9]\s*[¼-¾⅐-⅞]", text):
        raise InputError(f"{quoted(text)} could be a sum or a product. Write + or * before the fraction.")
    try:
        return _parser().parse(plain)
    except UnexpectedCharacters as error:
        fault = f"{quoted(error.char)} has no meaning here"
    except UnexpectedToken as error:
        fault = "it ends too early" if error.token.type == "$END" else f"{quoted(error.token)} is out of place"
    raise InputError(
        f"{quoted(text)} is not mathematics: {fault}. Write a number or a formula, such as 1/3, 0.25 or 2p(1-p)."
    )
