"""First-step analysis: hitting probabilities, mean hitting times, their variances, and rewards."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import sympy as sp

from exactmarkov.analysis.passage import read_target, unsure
from exactmarkov.core.arguments import (
    optional_start,
    read_reward,
    read_transition_rewards,
    read_value,
    state_set,
)
from exactmarkov.core.results import Vector
from exactmarkov.documents.solutions.elimination import CONSTANT, System
from exactmarkov.documents.solutions.maths import Form, Node, equal, minus, named, power, times, total
from exactmarkov.documents.solutions.sheet import Sheet

Values = dict[int, sp.Expr]


def first_step(
    sheet: Sheet,
    unknown: Callable[[int], Node],
    known: Mapping[int, sp.Expr],
    earned: Mapping[int, sp.Expr],
    step: Callable[[str], Any],
    discount: sp.Expr | None = None,
) -> Values:
    """Write and solve x = earned + P x, or -Q x = earned, where x is not ``known``."""
    extra = {} if discount is None else {0: discount}
    generator = sheet.chain.generator_with(earned, extra, {i: x for i, x in known.items() if not x.is_infinite})
    field, states = generator.field, [i for i in range(generator.size) if i not in known]
    if not states:
        sheet.say("That settles every state.")
        return dict(known)
    factor = field.one if discount is None or sheet.continuous else field.element(discount)
    killing = field.element(discount) if discount is not None and sheet.continuous else field.zero
    left = {i: generator.exit_rate(i) + killing if sheet.continuous else field.one for i in states}
    moves = {i: {j: factor * p for j, p in generator.rows[i].items() if j != i or not sheet.continuous} for i in states}
    right = {i: {CONSTANT: field.element(earned.get(i, sp.S.Zero)), **moves[i]} for i in states}
    system = System(sheet, field, unknown, left, right)
    stated = {i: system.equation(i) for i in states}
    for terms in right.values():
        for j in terms.keys() & known.keys():
            weight = terms.pop(j)
            terms[CONSTANT] += weight * field.element(known[j]) if weight else field.zero
    if sheet.continuous:
        sheet.say("For the other states, condition on the first jump, and multiply by the rate of leaving:")
    else:
        sheet.say("For the other states, condition on the first step:")
    sheet.show(*(equal(*stated[i].sides, system.equation(i).sides[1]) for i in states))
    if any(terms.keys() - {CONSTANT} or left[i] != 1 for i, terms in right.items()):
        step("Elimination")
    return {**known, **{i: field.expression(terms[CONSTANT]) for i, terms in system.solve().items()}}


def _fixed(sheet: Sheet, unknown: Callable[[int], Node], states: Collection[int], value: sp.Expr, *why: Any) -> Values:
    if states:
        sheet.item(*why, ", so ", equal(*map(unknown, sorted(states)), value), ".")
    return dict.fromkeys(states, value)


def probabilities(
    sheet: Sheet, targets: set[int], avoided: set[int], number: int | None, step: Callable[[str], Any]
) -> Values:
    """The probability from each state of reaching the targets. ``number`` is that of a closed class."""
    h = lambda i: named("hitting probability", sheet.letter("h", "u", "g"), sheet.state(i), sub=number)  # noqa: E731
    hopeless = set(range(len(sheet.chain.states))) - sheet.chain.structure.reaching(targets, avoided) - avoided
    before = [" before ", sheet.states(sorted(avoided))] if avoided else []
    general = named("any", sheet.letter("h", "u", "g"), sheet.symbol("i", "x", "y"), sub=number)
    sheet.say(
        "Let ",
        general,
        " be the probability of reaching ",
        sheet.states(sorted(targets)),
        *before,
        " from ",
        general.arguments[-1],
        ".",
    )
    known = _fixed(sheet, h, targets, sp.S.One, "In the target the chain has arrived")
    known |= _fixed(sheet, h, avoided, sp.S.Zero, "In a state to avoid it has failed")
    known |= _fixed(sheet, h, hopeless, sp.S.Zero, "From ", sheet.states(sorted(hopeless), "list"), " no path arrives")
    return first_step(sheet, h, known, {}, step)


def hitting_probability(sheet: Sheet, result: Any) -> None:
    """The minimal solution, which the zeros pick."""
    targets = read_target(sheet.chain, sheet.arguments["target"])
    avoided = state_set(sheet.chain, sheet.arguments.get("avoid", set()), "avoid state")
    sheet.step("First-step equations")
    values = probabilities(sheet, targets, avoided, None, sheet.step)
    _answer(sheet, lambda i: named("hitting probability", sheet.letter("h", "u", "g"), sheet.state(i)), values, result)


def _mean(sheet: Sheet, i: int) -> Node:
    return named("hitting time", sheet.letter("m", "k", "M"), sheet.state(i))


def _means(sheet: Sheet) -> tuple[Values, Values]:
    """The mean times, and those among them that need no equation."""
    targets, mean = read_target(sheet.chain, sheet.arguments["target"]), partial(_mean, sheet)
    never, general = (
        unsure(sheet.chain, targets),
        named("any", sheet.letter("m", "k", "M"), sheet.symbol("i", "x", "y")),
    )
    sheet.step("First-step equations")
    sheet.say(
        "Let ",
        general,
        " be the mean time to reach ",
        sheet.states(sorted(targets)),
        " from ",
        general.arguments[0],
        ".",
    )
    known = _fixed(sheet, mean, targets, sp.S.Zero, "In the target no time passes")
    known |= _fixed(sheet, mean, never, sp.oo, "From ", sheet.states(sorted(never), "list"), " it may never be reached")
    return first_step(sheet, mean, known, dict.fromkeys(range(len(sheet.chain.states)), sp.S.One), sheet.step), known


def hitting_time(sheet: Sheet, result: Any) -> None:
    """The mean time."""
    _answer(sheet, partial(_mean, sheet), _means(sheet)[0], result)


def hitting_time_variance(sheet: Sheet, result: Any) -> None:
    """The mean, the mean square, and their difference."""
    means, known = _means(sheet)
    letter, state = sheet.letter("s", "v", "w"), sheet.symbol("i", "x", "y")
    mean = named("any", sheet.letter("m", "k", "M"), state)
    sheet.step("The second moment")
    sheet.say(
        "Let ",
        named("any", letter, state),
        " be the mean square of that time. It is 0 or infinite where the mean is. Squaring the first step and the "
        "time that remains gives the same equations, with ",
        times(2, mean) if sheet.continuous else minus(times(2, mean), 1),
        " in place of 1.",
    )
    earned = {i: 2 * x - int(not sheet.continuous) for i, x in means.items() if i not in known}
    squares = first_step(sheet, lambda i: named("mean square", letter, sheet.state(i)), known, earned, lambda _: None)
    sheet.step("The variance")
    sheet.say("The variance of the time ", named("any", "T"), " is its mean square less the square of its mean:")
    start = optional_start(sheet.chain, sheet.arguments.get("start"))
    cases = [({i: sp.S.One}, x) for i, x in enumerate(result)] if start is None else [(start, result)]
    equations = []
    for weights, value in cases:
        square, first = (total(*(times(w, x[i]) for i, w in weights.items())) for x in (squares, means))
        middle = (
            []
            if any(means[i] in (0, sp.oo) for i in weights) and len(weights) == 1
            else [minus(square, power(first, 2))]
        )
        place = [sheet.state(*weights)] if len(weights) == 1 else []
        time = named("any", "T", *place)
        equations.append(
            equal(
                Form("hitting variance", "Var({0})", r"\operatorname{{Var}}({0})", (time, *place)),
                *([] if value.has(sp.oo) else middle),
                value,
            )
        )
    sheet.show(*equations)


def expected_reward(sheet: Sheet, result: Any) -> None:
    """What is earned now, plus the mean of what is earned later."""
    chain, arguments = sheet.chain, sheet.arguments
    targets = state_set(chain, arguments.get("target", set()), "target state")
    earned = read_reward(chain, arguments["reward"]) if "reward" in arguments else {}
    for (i, j), value in read_transition_rewards(chain, arguments.get("transitions", {})).items():
        if i != j or not sheet.continuous:
            earned[i] = earned.get(i, 0) + sheet.entries[i].get(j, 0) * value
    discount = read_value(chain, arguments["discount"], "discount") if "discount" in arguments else None
    discount = None if discount == int(not sheet.continuous) else discount
    letter, state = sheet.letter("v", "w", "V"), sheet.symbol("i", "x", "y")
    unknown = lambda i: named("reward to come", letter, sheet.state(i))  # noqa: E731
    sheet.step("First-step equations")
    until = [" until ", sheet.states(sorted(targets)), " is reached"] if targets else []
    fading = (
        [] if discount is None else [", discounted at the rate " if sheet.continuous else ", discounted by ", discount]
    )
    sheet.say("Let ", named("any", letter, state), " be the mean total reward from ", state, *until, *fading, ".")
    known = _fixed(sheet, unknown, targets, sp.S.Zero, "In the target nothing more is earned")
    if discount is None:
        totals = list(sheet.call.changed(start=None).result())
        traps = {i for k in chain.structure.closed if targets.isdisjoint(c := chain.structure.classes[k]) for i in c}
        for value, why in (sp.oo, "gains"), (-sp.oo, "loses"), (sp.S.Zero, "earns nothing"):
            states = [i for i, x in enumerate(totals) if x == value and (value != 0 or i in traps)]
            words = " the chain may stay for ever where it" if value != 0 else " the chain stays for ever where it"
            known |= _fixed(sheet, unknown, states, value, "From ", sheet.states(states, "list"), f"{words} {why}")
    _answer(sheet, unknown, first_step(sheet, unknown, known, earned, sheet.step, discount), result)


def _answer(sheet: Sheet, unknown: Callable[[int], Node], values: Values, result: Any) -> None:
    sheet.step("The answer")
    if isinstance(result, Vector):
        sheet.show(*(equal(unknown(i), values[i]) for i in sorted(values)))
        return
    start = optional_start(sheet.chain, sheet.arguments["start"]) or {}
    sheet.say("From the given start,")
    average = total(*(times(mass, unknown(i)) for i, mass in start.items()))
    sheet.show(equal(average, result))
