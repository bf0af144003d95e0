"""Results as text, LaTeX or JSON."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import fields, is_dataclass
from typing import Any

import sympy as sp

from exactmarkov.cli.values import assignments
from exactmarkov.core.chain import Chain
from exactmarkov.core.results import Matrix, Vector
from exactmarkov.core.verdict import Verdict
from exactmarkov.errors import UndecidedError
from exactmarkov.notation.display import Displayed, Grid, formula, latex, rounded
from exactmarkov.notation.printer import to_text


def add_options(parser: ArgumentParser) -> None:
    """Add the options that say how to print."""
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=["text", "latex", "json"], default="text")
    group.add_argument("--digits", type=int, help="print decimals with this many correct digits")
    group.add_argument("--where", action="append", metavar="NAME=FORMULA", help="print in these names: delta=p1-p0")
    group.add_argument("--width", type=int, help="break formulas at this width, or never if it is 0")
    group.add_argument("--plain", action="store_true", help="make up no names, such as δ and Z")
    group.add_argument("--ascii", action="store_true", help="print formulas in ASCII: p0*delta^n")


def is_numeric(result: Any) -> bool:
    """Whether ``--digits`` has a meaning for a result."""
    return all(map(is_numeric, result)) if isinstance(result, list) else isinstance(result, Vector | Matrix | sp.Expr)


def show(result: Any, options: Namespace) -> None:
    """Print a result. A verdict that varies with the parameters is printed, and then raised as undecided."""
    result = _with_digits(result, options.digits)
    where = assignments(options.where, "--where") or None
    layout = {"abbreviate": not options.plain} | ({} if options.width is None else {"width": options.width or None})
    if options.format == "json":
        print(json.dumps(_json(result), ensure_ascii=False, indent=2))
    elif options.format == "latex":
        print(latex(result, where, **layout))
    else:
        print(formula(result, where, ascii=options.ascii, **layout))
    if isinstance(result, Verdict) and result.holds is None:
        raise UndecidedError("The answer depends on the parameters. Settle it with --set or --assume.")


def _with_digits(value: Any, digits: int | None) -> Any:
    if isinstance(value, list):
        return [_with_digits(part, digits) for part in value]
    is_mpmath = hasattr(value, "context") and not isinstance(value, sp.Basic)
    return rounded(value, digits) if digits and is_mpmath else value


def _json(value: Any) -> Any:
    if isinstance(value, Verdict):
        return {"holds": value.holds, "reason": value.reason, "condition": _condition(value)}
    if isinstance(value, Vector | Matrix | Chain):
        return _grid_json(value.display())
    if isinstance(value, Displayed) and isinstance(parts := value.display(), list):
        return {name.lower().replace(" ", "_"): _json(part) for name, part in parts}
    if is_dataclass(value):
        return {field.name: _json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple):
        return [_json(part) for part in value]
    if isinstance(value, sp.Basic):
        return to_text(value)
    return value if isinstance(value, str | int | None) else str(value)


def _condition(verdict: Verdict) -> Any:
    try:
        return bool(verdict.condition) if verdict.condition in (sp.true, sp.false) else to_text(verdict.condition)
    except UndecidedError:
        return None


def _grid_json(grid: Grid) -> dict[str, Any]:
    cells = _json(grid.cells())
    result = {"states": _json(grid.rows)}
    if grid.columns is None:
        result["values"] = [row[0] for row in cells]
    else:
        result |= {"columns": _json(grid.columns), "values": cells}
    if grid.title:
        result["title"] = grid.title
    if grid.conditions is not sp.true:
        result["conditions"] = to_text(grid.conditions)
    return result
