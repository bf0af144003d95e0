"""Reading and writing. No peer builds an exact, checked chain from these files: the rows show how time grows."""

import atexit
import random
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import exactmarkov as em
from tests.benchmarks.row import Row

SPLITS = [("0.5", "0.25", "0.125", "0.125"), ("0.1", "0.2", "0.3", "0.4"), ("0.97", "0.01", "0.01", "0.01")]


@cache
def folder():
    path = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, path)
    return Path(path)


def edges(seed, count):
    chance, size = random.Random(seed), count // 4
    for i in range(size):
        targets = sorted([(i + 1) % size, *((i + k) % size for k in chance.sample(range(2, size), 3))])
        yield from ((i, j, entry) for j, entry in zip(targets, chance.choice(SPLITS)))


def drn(seed, count, parameters=""):
    lines = [f"@type: DTMC\n@parameters\n{parameters}\n@reward_models\n\n@nr_states\n{count // 4}\n@model"]
    formulas = ["(p)/(2)", "(-1 * (p+(-1)))/(2)", "(q)/(2)", "(-1 * (q+(-1)))/(2)"]
    for k, (i, j, entry) in enumerate(edges(seed, count)):
        if k % 4 == 0:
            lines.append(f"state {i}{'' if i else ' init'}\n\taction 0")
        lines.append(f"\t\t{j} : {formulas[k % 4] if parameters else entry}")
    return "\n".join(lines) + "\n"


def square(seed, count):
    chance, size = random.Random(seed), round(count**0.5)
    names = [f"s{i}" for i in range(size)]
    rows = ([name, *(str(chance.randint(1, 9)) for _ in names)] for name in names)
    return "".join(",".join(row) + "\n" for row in (["", *names], *rows))


TEXTS = {
    "edges.csv": lambda *given: "from,to,probability\n" + "".join(f"s{i},s{j},{x}\n" for i, j, x in edges(*given)),
    "storm.tra": lambda *given: "dtmc\n" + "".join(f"{i} {j} {x}\n" for i, j, x in edges(*given)),
    "storm.drn": drn,
    "parametric.drn": partial(drn, parameters="p q"),
    "counts.csv": square,
}


@cache
def file(seed, name, count):
    path = folder() / f"{count}-{name}"
    if name in TEXTS:
        path.write_text(TEXTS[name](seed, count))
    else:
        em.write(chain(seed, count), path)
    return path


@cache
def chain(seed, count):
    return em.read(file(seed, "storm.tra", count))


def read(seed, name, count):
    return em.read(file(seed, name, count), normalize="rows" if name == "counts.csv" else None)


def write(seed, name, count):
    em.write(chain(seed, count), folder() / name)


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def rows(seed):
    for count, size in (10**5, "10^5"), (10**6, "10^6"):
        for name in (*TEXTS, "stored.json"):
            job = seed, name, count
            yield Row(f"read {name}, {size} transitions", partial(read, *job), prepare=partial(file, *job))
        for name in "stored.json", "edges.csv":
            yield Row(
                f"write {name}, {size} transitions",
                partial(write, seed, name, count),
                prepare=partial(chain, seed, count),
            )
    job = seed, "book.xlsx", 400
    yield Row("read xlsx, 100 states", partial(read, *job), prepare=partial(file, *job))
    yield Row(
        "NetworkX and back, 10^5 transitions",
        lambda: em.from_networkx(em.to_networkx(chain(seed, 10**5))),
        prepare=partial(chain, seed, 10**5),
    )
    yield Row(
        "sympy.stats and back, 25 states",
        lambda: em.from_sympy(em.to_sympy(chain(seed, 100))),
        prepare=partial(chain, seed, 100),
    )
    start = {"import sympy": partial(python, "-c", "import sympy")}
    command = partial(python, "-m", "exactmarkov")
    yield Row(
        "command: stationary of a CSV file",
        lambda: command("stationary", file(seed, "counts.csv", 9), "--normalize", "rows"),
        start,
        1 / 1.5,
    )
    yield Row("command: convert an inline matrix", partial(command, "convert", "1/2 1/2; 1 0"), start, 1 / 1.5)
