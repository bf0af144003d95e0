"""Every public analysis as a command. Its options are the parameters of the Python function."""

import inspect
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

import exactmarkov
from exactmarkov.analysis.numerics import evaluate
from exactmarkov.cli import chain_options, output
from exactmarkov.cli.parsing import parse
from exactmarkov.cli.values import HELP, Setting, assignments, read_option
from exactmarkov.documents.calls import TIMES, is_analysis
from exactmarkov.errors import LimitError
from exactmarkov.notation.names import canonical_name


def find(name: str) -> Callable[..., Any] | None:
    """The analysis behind a command name, if there is one."""
    python_name = name.replace("-", "_")
    function = getattr(exactmarkov, python_name) if python_name in dir(exactmarkov) else None
    return function if is_analysis(function) else None


def summaries() -> dict[str, str]:
    """The first sentence of each analysis's documentation, by command name."""
    functions = {name.replace("_", "-"): find(name) for name in dir(exactmarkov)}
    return {name: _summary(function) for name, function in functions.items() if function}


def _summary(function: Callable[..., Any]) -> str:
    return re.split(r"(?<=\.)\s", (function.__doc__ or "").replace("``", ""))[0]


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [p for p in list(inspect.signature(function).parameters.values())[1:] if p.name != "digits"]


def add_options(parser: ArgumentParser, function: Callable[..., Any]) -> None:
    """Give the parser an option for each parameter of an analysis."""
    for parameter in _parameters(function):
        option = "--" + parameter.name.replace("_", "-")
        if parameter.default is False:
            parser.add_argument(option, action="store_true", default=None, help=HELP.get(parameter.name))
        else:
            parser.add_argument(option, required=parameter.default is parameter.empty, help=HELP.get(parameter.name))


def read_options(options: Namespace, function: Callable[..., Any], setting: Setting) -> dict[str, Any]:
    """The keyword arguments, with ``--set`` put in."""
    given = {parameter.name: getattr(options, parameter.name) for parameter in _parameters(function)}
    keywords = {
        name: read_option(name, text, setting.chain, setting) for name, text in given.items() if text is not None
    }
    setting.check_used()
    return keywords


def run(name: str, arguments: Sequence[str]) -> int:
    """Run an analysis and print its result."""
    function = find(name)
    assert function is not None
    parser = chain_options.new_parser(name, _summary(function))
    add_options(parser, function)
    output.add_options(parser)
    options = parse(parser, arguments)
    options.continuous |= name == "uniformized-chain"
    # A derivative is taken before its parameter gets a value.
    values, varied = assignments(options.set, "--set"), canonical_name(getattr(options, "parameter", ""))
    late = {name: value for name, value in values.items() if canonical_name(name) == varied}
    options.set = [f"{name}={value}" for name, value in values.items() if name not in late]
    output.show(answer(function, chain_options.load(options), options, late), options)
    return 0


def answer(function: Callable[..., Any], setting: Setting, options: Namespace, late: Any = None) -> Any:
    """The result of an analysis. ``late`` holds values to put into the result."""
    chain, keywords, digits = setting.chain, read_options(options, function, setting), options.digits
    if function.__name__ == "mixing_time" and not chain.continuous:
        digits = options.digits = None  # A number of steps has no decimals.
    if digits is not None and "digits" in inspect.signature(function).parameters:
        return function(chain, **keywords, digits=digits)
    try:
        result = function(chain, **keywords)
    except LimitError:
        if digits is None or not (role := next((role for role in TIMES if role in keywords), None)):
            raise
        # The exact value at a far time is too large, but its formula is not.
        time = sp.Symbol("time")
        return evaluate(function(chain, **keywords | {role: time}), digits, {time: keywords[role]})
    result = result.subs(late) if late else result
    return result if digits is None or not output.is_numeric(result) else evaluate(result, digits)
