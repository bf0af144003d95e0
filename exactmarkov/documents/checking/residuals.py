"""What an answer leaves when it is put into the equations that define the right one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy as sp

from exactmarkov.analysis.passage import read_target
from exactmarkov.core.arguments import state_set
from exactmarkov.core.generator import add_multiple
from exactmarkov.documents.calls import Call
from exactmarkov.documents.checking.outcome import in_list

_MOST_SHOWN = 12
_BALANCED = "stationary", "limiting", "long_run"


class Residual(NamedTuple):
    """The name of a residual, and its value in each equation."""

    name: str
    values: tuple[sp.Expr, ...]

    def sentence(self) -> list[Any]:
        """What it shows."""
        if not any(self.values):
            return [f" The residual {self.name} is zero, but those equations have other solutions too."]
        if len(self.values) > _MOST_SHOWN or sum(map(sp.count_ops, self.values)) > 10 * _MOST_SHOWN:
            return [f" The residual {self.name} is not zero in {sum(map(bool, self.values))} of the equations."]
        return [f" The residual {self.name} is (", *in_list([x] for x in self.values), "), not zero."]


def residual_of(call: Call, values: Sequence[sp.Expr]) -> Residual | None:
    """The residual of one value for each state, if linear equations define the answer."""
    if call.name not in (*_BALANCED, "hitting_time", "hitting_probability"):
        return None
    if any(value.has(sp.oo, -sp.oo, sp.Piecewise) for value in values):
        return None
    chain = call.finite
    generator = chain.generator_with(dict(enumerate(values)))
    x, field = generator.vector(dict(enumerate(values))), generator.field
    change = generator.forward(x) if call.name in _BALANCED else generator.backward(x)
    add_multiple(change, -int(not chain.continuous), x)
    if call.name in _BALANCED:
        name = "πQ" if chain.continuous else "πP - π"
    else:
        targets, is_time = read_target(chain, call.arguments["target"]), call.name == "hitting_time"
        add_multiple(change, int(is_time), generator.constant(range(generator.size)))
        for i in targets | state_set(chain, call.arguments.get("avoid", ()), "avoid state"):
            change[i] = int(i in targets and not is_time) - x.get(i, field.zero)
        name = "of the first-step equations"
    return Residual(name, tuple(field.expression(change.get(i, field.zero)) for i in range(generator.size)))
