"""State diagrams, as TikZ and as Graphviz DOT."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from exactmarkov.analysis.numerics import evaluate
from exactmarkov.core.chain import Chain, as_chain
from exactmarkov.core.states import State, named
from exactmarkov.documents.extent import extent
from exactmarkov.documents.geometry import Points
from exactmarkov.documents.layout import THIN, Arrow, Contents, Layout, lay_out
from exactmarkov.documents.placement import Link
from exactmarkov.errors import InputError
from exactmarkov.notation.display import formula, latex
from exactmarkov.notation.printer import label_latex

THINNEST, THICKEST = 0.3, 2.5
_LONGEST_BEND = 900  # TikZ overflows when it works out the control points of one past 1,024 points.


@dataclass(frozen=True)
class Diagram:
    """A layout, with the LaTeX of each state's name and each arrow's label."""

    layout: Layout
    names: list[str]
    labels: dict[Link, str]


def transitions(chain: Chain) -> dict[Link, sp.Expr]:
    """The entries that get an arrow. A generator's diagonal gets none."""
    rows = enumerate(chain.entries)
    return {(i, j): row[j] for i, row in rows for j in sorted(row) if i != j or not chain.continuous}


def numeric(chain: Chain, purpose: str) -> Chain:
    """The chain, if it has no parameters."""
    if chain.parameters:
        names = ", ".join(map(str, chain.parameters))
        raise InputError(f"{purpose} needs numbers, but the chain has the parameters {names}. Use subs to set them.")
    return chain


def arrow_widths(chain: Chain, widths: bool | Mapping[Any, Any]) -> dict[Link, float]:
    """Line widths in points. They grow with the probability, or with the rate as a share of the largest."""
    if not widths:
        return dict.fromkeys(transitions(chain), THIN)
    at_values = numeric(chain.subs(widths) if isinstance(widths, Mapping) else chain, "Drawing arrow widths")
    values = {key: evaluate(entry, 15) for key, entry in transitions(at_values).items()}
    full = max(values.values(), default=1) if chain.continuous else 1
    shares = {key: float(values.get(key, 0) / full) for key in transitions(chain)}
    return {key: round(THINNEST + (THICKEST - THINNEST) * share, 2) for key, share in shares.items()}


def diagram(
    chain: Chain,
    widths: Mapping[Link, float],
    positions: Mapping[State, Any] | None = None,
    where: Mapping[str, Any] | None = None,
    digits: int | None = None,
) -> Diagram:
    """Lay out a chain's state diagram."""
    names = [label_latex(state) for state in chain.states]
    labels = _labels(chain, latex, where, digits)
    sizes = {key: extent(label) for key, label in labels.items()}
    contents = Contents(chain.states, [extent(name) for name in names], sizes, widths)
    return Diagram(lay_out(contents, None if positions is None else _points(chain, positions)), names, labels)


def _labels(chain: Chain, printer: Any, where: Mapping[str, Any] | None, digits: int | None) -> dict[Link, str]:
    def label(entry: sp.Expr) -> str:
        if digits is None or entry.free_symbols:
            return str(printer(entry, where=where) if where else printer(entry))
        return f"{Decimal(mpmath.nstr(evaluate(entry, digits), digits)).normalize():f}"

    entries = transitions(chain)
    printed = {entry: label(entry) for entry in set(entries.values())}
    return {key: printed[entry] for key, entry in entries.items()}


def _points(chain: Chain, positions: Mapping[State, Any]) -> Points:
    """The user's positions, scaled so that the closest two are one unit apart."""
    if not isinstance(positions, Mapping):
        raise InputError("positions must be a mapping, as in {state: (x, y)}.")
    points = np.full(len(chain.states), np.nan, complex)
    for state, position in positions.items():
        i = chain.index.position(state, "state in positions:")
        try:
            x, y = map(float, position)
        except (TypeError, ValueError):
            raise InputError(f"The position of {named(state)} is {position!r}. Give two numbers, (x, y).") from None
        points[i] = complex(x, y)
    if missing := [state for state, point in zip(chain.states, points) if not np.isfinite(point)]:
        raise InputError(f"positions has no finite (x, y) for {named(missing[0])}. Give one for every state.")
    distances = np.abs(points[:, None] - points) + np.diag([np.inf] * len(points))
    if distances.min() <= np.abs(points - points[0]).max() / 100:
        first, second = (named(chain.states[i]) for i in divmod(int(distances.argmin()), len(points)))
        raise InputError(f"positions puts {first} and {second} at the same place, or nearly. Move them apart.")
    return points / float(distances.min())


def tikz(
    chain: Any,
    *,
    widths: bool | Mapping[Any, Any] = False,
    positions: Mapping[State, Any] | None = None,
    where: Mapping[str, Any] | None = None,
    digits: int | None = None,
) -> str:
    r"""The state diagram as a ``tikzpicture``. It needs the TikZ libraries ``automata`` and ``arrows.meta``.

    ``widths=True`` draws likelier transitions thicker; for a chain with parameters, pass their values instead.
    ``positions`` maps each state to (x, y), in any unit. ``digits`` labels arrows with decimals.

    >>> print(tikz("1-p, p; 0, 1").splitlines()[-3])
      \path (s0) edge node[above] {$p$} (s1);
    """
    chain = as_chain(chain)
    return tikz_picture(diagram(chain, arrow_widths(chain, widths), positions, where, digits))


def tikz_picture(drawn: Diagram) -> str:
    """A diagram in TikZ, with named nodes and bends, so that it can still be edited."""
    layout = drawn.layout
    size = 2 * layout.nodes[0].half
    shape = f"minimum size={size.real:g}pt"
    if not layout.nodes[0].is_circle:
        shape = f"rectangle, rounded corners=4pt, minimum width={size.real:g}pt, minimum height={size.imag:g}pt"
    lines = [
        rf"\begin{{tikzpicture}}[x=1pt, y=1pt, line width={THIN}pt, inner sep={layout.padding:g}pt,",
        r"    ->, >={Stealth[length=4pt 2, width=3pt 1.8]}, font=\fontsize{10}{12}\selectfont,",
        f"    every state/.style={{{shape}, inner sep=0pt}}]",
    ]
    if layout.collisions:
        lines.append("  % No layout without overlaps was found. Try positions=, or shorter labels with where=.")
    for i, (node, name) in enumerate(zip(layout.nodes, drawn.names)):
        lines.append(rf"  \node[state] (s{i}) at {_coordinates(node.centre)} {{${name}$}};")
    for (i, j), arrow in layout.arrows.items():
        label = f"node{_label_options(arrow)} {{${drawn.labels[i, j]}$}}"
        lines.append(rf"  \path (s{i}) edge{_edge_options(arrow)} {label} (s{j});")
    return "\n".join([*lines, *_trimming(layout), r"\end{tikzpicture}"])


def _trimming(layout: Layout) -> list[str]:
    """TikZ leaves room for control points, which lie far outside a wide arc."""
    frame = layout.frame
    if all(frame.distance(np.array(arrow.route.curve)).max() < 6 for arrow in layout.arrows.values()):
        return []
    low, high = (_coordinates(frame.centre + sign * (frame.half + 2 + 2j)) for sign in (-1, 1))
    return [rf"  \pgfresetboundingbox \useasboundingbox {low} rectangle {high};"]


def _coordinates(point: complex) -> str:
    return f"({round(point.real, 1) + 0:g}, {round(point.imag, 1) + 0:g})"


def _edge_options(arrow: Arrow) -> str:
    route, options = arrow.route, []
    if route.loop:
        options.append("out={}, in={}, distance={}pt".format(*route.loop))
    elif route.bend and abs(route.curve[3] - route.curve[0]) > _LONGEST_BEND:
        options.append(f"controls={{{_coordinates(route.curve[1])} and {_coordinates(route.curve[2])}}}")
    elif route.bend:
        options.append(f"bend {'left' if route.bend > 0 else 'right'}={abs(route.bend)}")
    if arrow.width != THIN:
        options.append(f"line width={arrow.width:g}pt")
    return f"[{', '.join(options)}]" if options else ""


def _label_options(arrow: Arrow) -> str:
    time, side = arrow.label.time, arrow.label.side
    words = ["", "above", "below"][int(side.imag)], ["", "right", "left"][int(side.real)]
    place = " ".join(filter(None, words)) or "fill=white, inner sep=1pt"
    return f"[{place}]" if time == 0.5 else f"[pos={time:g}, {place}]"


def dot(
    chain: Any,
    *,
    widths: bool | Mapping[Any, Any] = False,
    where: Mapping[str, Any] | None = None,
    digits: int | None = None,
) -> str:
    """The state diagram in Graphviz's DOT language, for a chain of any size. The options are those of ``tikz``.

    >>> print(dot("1-p, p; 0, 1").splitlines()[-3])
      s0 -> s1 [label="p"];
    """
    chain = as_chain(chain)
    names = [str(state) for state in chain.states]
    shape = "circle" if max(map(len, names)) <= 3 else "ellipse"
    lines = ["digraph chain {", "  rankdir=LR;", f"  node [shape={shape}];"]
    lines += [f"  s{i} [label={_dot_string(name)}];" for i, name in enumerate(names)]
    thickness = arrow_widths(chain, widths)
    for (i, j), label in _labels(chain, formula, where, digits).items():
        pen = f", penwidth={2 * thickness[i, j]:g}" if widths else ""
        lines.append(f"  s{i} -> s{j} [label={_dot_string(label)}{pen}];")
    return "\n".join([*lines, "}"])


# Graphviz reads backslash codes and HTML entities even inside quotes.
_DOT_ESCAPES = str.maketrans(
    {**dict.fromkeys(map(chr, range(32)), " "), "\\": r"\\", '"': r"\"", "&": "&amp;", "\n": r"\n"}
)


def _dot_string(text: str) -> str:
    return f'"{text.translate(_DOT_ESCAPES)}"'
