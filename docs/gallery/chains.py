"""The chains of the gallery. Each has a title, and the options with which it is drawn."""

from fractions import Fraction

from exactmarkov import ContinuousChain, MarkovChain


def walk(links):
    """The simple random walk on a graph."""
    states = sorted({state for link in links for state in link})
    neighbours = {s: [b if a == s else a for a, b in links if s in (a, b)] for s in states}
    return MarkovChain({s: dict.fromkeys(near, Fraction(1, len(near))) for s, near in neighbours.items()}, states)


def line(size, row, kind=MarkovChain):
    """The chain on 0 … size - 1 in which row(i) gives the moves from i. Moves off either end are left out."""
    return kind({i: {j: entry for j, entry in row(i).items() if 0 <= j < size} for i in range(size)}, range(size))


MAZE = [(1, 2), (2, 3), (4, 5), (5, 6), (7, 8), (8, 9), (1, 4), (4, 7), (2, 5), (5, 8), (3, 6), (6, 9)]
DEUCE = {
    "Deuce": {"Ad in": "p", "Ad out": "1-p"},
    "Ad in": {"Game": "p", "Deuce": "1-p"},
    "Ad out": {"Deuce": "p", "Break": "1-p"},
    "Game": {"Game": 1},
    "Break": {"Break": 1},
}
TANDEM = {
    (i, j): {
        (x, y): rate
        for (x, y), rate in {(i + 1, j): "lambda", (i - 1, j + 1): "mu", (i, j - 1): "nu"}.items()
        if 0 <= x <= 2 and 0 <= y <= 1
    }
    for i in range(3)
    for j in range(2)
}
CLASSES = {
    "a": {"b": "1/2", "c": "1/4", "f": "1/4"},
    "b": {"a": "1/3", "d": "1/3", "h": "1/3"},
    "c": {"d": 1},
    "d": {"e": 1},
    "e": {"c": 1},
    "f": {"f": "1/2", "g": "1/2"},
    "g": {"f": 1},
    "h": {"h": 1},
}
CREDIT = "0.9, 0.08, 0.02, 0, 0; 0.05, 0.85, 0.08, 0.02, 0; 0, 0.1, 0.8, 0.07, 0.03; 0, 0, 0.15, 0.65, 0.2; 0,0,0,0,1"
KIMURA = "0, alpha, beta, beta; alpha, 0, beta, beta; beta, beta, 0, alpha; beta, beta, alpha, 0"
METROPOLIS = "1-exp(-beta)/2, exp(-beta)/2, 0; 1/2, (1-exp(-beta))/2, exp(-beta)/2; 0, 1/2, 1/2"
WEATHER = "0.4, 0.6, 0; 0.2, 0.5, 0.3; 0.1, 0.7, 0.2"

CHAINS = {
    "onegin": ("Vowels and consonants", MarkovChain("p1, 1-p1; p0, 1-p0", ["V", "C"]), {}),
    "widths": (
        "Markov's values, with widths",
        MarkovChain("0.128, 0.872; 0.663, 0.337", ["V", "C"]),
        {"widths": True, "digits": 3},
    ),
    "weather": ("Weather", MarkovChain(WEATHER, ["Sun", "Cloud", "Rain"]), {}),
    "ruin": ("Gambler's ruin", line(6, lambda i: {i: 1} if i in (0, 5) else {i + 1: "p", i - 1: "1-p"}), {}),
    "ehrenfest": ("Ehrenfest's urn", line(12, lambda i: {i + 1: Fraction(11 - i, 11), i - 1: Fraction(i, 11)}), {}),
    "queue": (
        "The M/M/2/4 queue",
        line(5, lambda i: {i + 1: "lambda", i - 1: f"{min(i, 2)}*mu"}, ContinuousChain),
        {},
    ),
    "runs": ("Success runs", line(5, lambda i: {0: "1-p", min(i + 1, 4): "p"}), {}),
    "ring": ("A biased walk on a ring", line(6, lambda i: {(i + 1) % 6: "p", (i - 1) % 6: "1-p"}), {}),
    "maze": ("A rat in a maze", walk(MAZE), {}),
    "tandem": ("Two queues in tandem", ContinuousChain(TANDEM), {}),
    "deuce": ("Tennis from deuce", MarkovChain(DEUCE), {}),
    "classes": ("Three closed classes", MarkovChain(CLASSES, sorted(CLASSES)), {}),
    "kimura": ("Kimura's model", ContinuousChain(KIMURA, ["A", "G", "C", "T"]), {}),
    "credit": ("Credit ratings", MarkovChain(CREDIT, ["A", "B", "C", "D", "Default"]), {"digits": 2}),
    "metropolis": ("Metropolis on three levels", MarkovChain(METROPOLIS), {}),
    "star": ("A walk on a star", walk([(0, leaf) for leaf in range(1, 7)]), {}),
    "cube": (
        "A walk on the cube",
        walk([(f"{i:03b}", f"{i | b:03b}") for i in range(8) for b in (1, 2, 4) if ~i & b]),
        {},
    ),
    "scripts": ("Names in three scripts", MarkovChain(WEATHER, ["Ήλιος", "облако", "雨"]), {}),
    "specials": (
        "Names that look like LaTeX",
        MarkovChain("0, 1, 0; 0, 1/2, 1/2; 1/3, 1/3, 1/3", ["50% & up_1", r"\input{x}", "Überfluss $"]),
        {},
    ),
}
