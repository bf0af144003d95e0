"""An analysis with its chain and its arguments, as ``explain`` and ``check`` are given them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import exactmarkov
from exactmarkov.core.chain import Chain, as_chain
from exactmarkov.errors import InputError
from exactmarkov.notation.grammar import quoted

_HOMES = ("exactmarkov.analysis.", "exactmarkov.documents.overview")


def is_analysis(function: Any) -> bool:
    """Whether a function is one of the package's questions about a chain."""
    is_ours = inspect.isfunction(function) and function.__module__.startswith(_HOMES)
    return is_ours and next(iter(inspect.signature(function).parameters)) == "chain"


@dataclass(frozen=True)
class Call:
    """``analysis(chain, **arguments)``. The chain is a finite one or a birth–death chain."""

    analysis: Callable[..., Any]
    chain: Any
    arguments: Mapping[str, Any]

    @property
    def name(self) -> str:
        """The name of the analysis."""
        return self.analysis.__name__

    @property
    def finite(self) -> Chain:
        """The chain with its states listed."""
        return as_chain(self.chain)

    def result(self) -> Any:
        """What the analysis gives."""
        return self.analysis(self.chain, **self.arguments)

    def changed(self, **arguments: Any) -> "Call":
        """The call with other values for some arguments."""
        return replace(self, arguments={**self.arguments, **arguments})


def call_of(analysis: Any, chain: Any, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Call:
    """The call of an analysis, which is given as the function or by its name."""
    function = _named(analysis.strip().replace("-", "_")) if isinstance(analysis, str) else analysis
    if not is_analysis(function):
        shown = getattr(function, "__name__", f"A {type(function).__name__}")
        raise InputError(f"{shown} is not an analysis of a chain. Give one first, uncalled, such as em.stationary.")
    signature = inspect.signature(function)
    try:
        _, *arguments = signature.bind(chain, *positional, **keywords).arguments.items()
    except TypeError as error:
        raise InputError(f"{function.__name__} takes {', '.join(signature.parameters)}: {error}.") from None
    # An iterator would be used up by the first of several calls.
    given = {name: list(x) if hasattr(x, "__next__") else x for name, x in arguments if x is not None}
    return Call(function, chain if hasattr(chain, "as_finite_chain") else as_chain(chain), given)


def _named(name: str) -> Any:
    if name in dir(exactmarkov):
        return getattr(exactmarkov, name)
    close = get_close_matches(name, dir(exactmarkov), n=1)
    hint = f"Did you mean {close[0]}?" if close else "Give one such as stationary."
    raise InputError(f"There is no analysis {quoted(name)}. {hint}")
