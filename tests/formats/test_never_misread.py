"""A table in any dress gives its own chain or an error, and never another chain."""

import io
import random

import sympy as sp

import exactmarkov as em

LABELS = [
    list("0123"),
    list("1234"),
    list("ABCD"),
    ["dry", "wet", "snow", "fog"],
    ["10", "20", "30", "40"],
    ["AA", "Aa", "aa", "A"],
]


def amounts(chance, size, kind):
    """The entries to write, and the matrix that they mean."""
    rows = [[chance.choice([0, 0, 1, 1, 2, 5]) for _ in range(size)] for _ in range(size)]
    for i, row in enumerate(rows):
        row[(i + 1) % size] += 1
        if kind == "rates":
            row[i] = 0
    if kind == "rates":
        matrix = [[-sum(row) if i == j else x for j, x in enumerate(row)] for i, row in enumerate(rows)]
        return chance.choice([rows, matrix]), matrix
    matrix = [[sp.Rational(x, sum(row)) for x in row] for row in rows]
    return rows if kind == "counts" else matrix, matrix


def dressed(chance):
    """A file, the options to read it with, and its states and matrix."""
    size, kind = chance.randint(2, 4), chance.choice(["counts", "rates", "probabilities"])
    rows, matrix = amounts(chance, size, kind)
    labels, where = chance.choice(LABELS)[:size], chance.choice(["both", "both", "both", "columns", "rows", "none"])
    order = chance.sample(range(size), size) if where == "both" and chance.random() < 0.5 else range(size)
    delimiter = chance.choice([",", ";", "\t", "  "])
    zero = "0" if delimiter == "  " else chance.choice(["0", ""])
    grid = [[str(row[j] or zero) for j in order] for row in rows]
    top, side = [labels[j] for j in order], list(labels)
    if where == "both" and chance.random() < 0.3:
        top.append("Total")
        grid = [[*cells, str(sum(row))] for cells, row in zip(grid, rows)]
        if chance.random() < 0.5:
            side.append("Total")
            grid.append([*(str(sum(row[j] for row in rows)) for j in order), str(sum(map(sum, rows)))])
    if where in ("both", "rows"):
        grid = [[label, *cells] for label, cells in zip(side, grid)]
    if where in ("both", "columns"):
        grid.insert(0, [*(chance.choice([[""], [""], ["state"], ["P"], []]) if where == "both" else []), *top])
    padding = "" if delimiter == "  " else chance.choice(["", delimiter * (len(grid[-1]) - 1)])
    lines = list(map(delimiter.join, grid))
    if chance.random() < 0.3:
        lines[:0] = [chance.choice(["Weather", "Table 1: moves of the weather in a year"]) + padding, padding]
    if chance.random() < 0.2:
        lines += [padding, "Source: made up for this test of reading" + padding]
    options = {"counts": {"normalize": "rows"}, "rates": {"continuous": True}}.get(kind, {})
    return "\n".join(lines) + "\n", options, list(map(str, range(size))) if where == "none" else labels, matrix


def outcome(text, options, labels, matrix):
    try:
        chain = em.read(io.StringIO(text), **options)
    except em.InputError:
        return "refused"
    return "right" if (list(map(str, chain.states)), chain.matrix.tolist()) == (labels, matrix) else "wrong"


def test_never_another_chain():
    chance = random.Random(6)
    files = [dressed(chance) for _ in range(1500)]
    outcomes = [outcome(*file) for file in files]
    assert [file for file, result in zip(files, outcomes) if result == "wrong"] == []
    assert outcomes.count("right") > 0.9 * len(files)
