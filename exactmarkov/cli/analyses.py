"""Every public analysis as a command. Its options are the parameters of the Python function."""

import inspect
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

import exactmarkov
from exactmarkov.analysis.numerics import evaluate
from exactmarkov.cli import chain_options, output
from exactmarkov.cli.values import HELP, read_option
from exactmarkov.core.chain import Chain
from exactmarkov.core.results import Result
from exactmarkov.core.substitution import substitution

_HOMES = ("exactmarkov.analysis.", "exactmarkov.documents.overview")


def find(name: str) -> Callable[..., Any] | None:
    """The analysis behind a command name, if there is one."""
    python_name = name.replace("-", "_")
    function = getattr(exactmarkov, python_name) if python_name in dir(exactmarkov) else None
    if inspect.isfunction(function) and function.__module__.startswith(_HOMES):
        return function if next(iter(inspect.signature(function).parameters)) == "chain" else None
    return None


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


def read_options(options: Namespace, function: Callable[..., Any], chain: Chain) -> dict[str, Any]:
    """The keyword arguments that the options give."""
    given = {parameter.name: getattr(options, parameter.name) for parameter in _parameters(function)}
    return {name: read_option(name, text, chain) for name, text in given.items() if text is not None}


def run(name: str, arguments: Sequence[str]) -> int:
    """Run an analysis and print its result."""
    function = find(name)
    assert function is not None
    parser = chain_options.new_parser(name, _summary(function))
    add_options(parser, function)
    output.add_options(parser)
    options = chain_options.parse(parser, arguments)
    output.show(answer(function, *chain_options.load(options), options), options)
    return 0


def answer(function: Callable[..., Any], chain: Chain, others: dict[str, str], options: Namespace) -> Any:
    """The result of an analysis. ``others`` are the values of ``--set`` that name no parameter of the chain."""
    keywords = read_options(options, function, chain)
    if options.digits is not None and "digits" in inspect.signature(function).parameters and not others:
        return function(chain, **keywords, digits=options.digits)
    return _substituted(function(chain, **keywords), chain, others, options.digits)


def _substituted(result: Any, chain: Chain, values: dict[str, str], digits: int | None) -> Any:
    """``--set`` may also name a symbol of the arguments, such as the time."""
    if values:
        symbols = result.origin.symbols if isinstance(result, Result) else getattr(result, "free_symbols", set())
        exact = substitution({*symbols, *chain.parameters}, values, (), {})
        if digits is not None:
            return evaluate(result, digits, exact)
        result = result.subs(exact)
    return result if digits is None or not output.is_numeric(result) else evaluate(result, digits)


def in_command_line_terms(message: str) -> str:
    """A message with the remedies that it gives for Python rewritten as options."""
    message = re.sub(r"raised_limits\((\w+)=\.\.\.\)", r"--limit \1=...", message)
    message = re.sub(r'\bnormalize="(\w+)"', r"--normalize \1", message)
    message = re.sub(r"\b(columns|continuous)=True", r"--\1", message)
    message = re.sub(r"\b(?:ContinuousChain(?= for)|with subs|Use subs|subs(?= or))\b", _as_option, message)
    message = re.sub(r"\b(stationary_distributions|long_run)\b", lambda match: match[0].replace("_", "-"), message)
    message = re.sub(r"\bformat=", "--input-format ", message)
    names = "absorbing|assume|decimal|delimiter|digits|discount|encoding|ignore|kind|labels|rate|reward|sheet|start"
    names += "|states?|time|transitions"
    return re.sub(rf"(?<![\w-])(?<!--limit )({names})=(?:(?=[\s.,]|$)|(?=\S))", _with_space, message)


def _as_option(match: re.Match[str]) -> str:
    return match[0].replace("ContinuousChain", "--continuous").replace("subs", "--set")


def _with_space(match: re.Match[str]) -> str:
    follows = match.string[match.end() : match.end() + 1]
    return f"--{match[1]}" + ("" if follows in " .,:" else " ")
